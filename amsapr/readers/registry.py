"""The formats, and the one list of their suffixes. Each module loads when it is needed."""

import importlib
import importlib.util
from dataclasses import dataclass
from types import ModuleType

from amsapr.errors import InputError


@dataclass(frozen=True)
class Format:
    """A kind of file, and the module that reads it.

    Attributes:
        companions: The suffixes of files that belong to one with the first of `suffixes`.
        needs: A package that only one of amsapr's extras installs.
        in_folders: Such a file is read when its folder is, and not only by its name.
        starts: A pattern that marks the top of such a file, whatever text file it is named as.
    """

    module: str
    suffixes: tuple[str, ...]
    companions: tuple[str, ...] = ()
    needs: str | None = None
    in_folders: bool = True
    starts: str | None = None

    def load(self, file: str) -> ModuleType:
        if self.needs and not importlib.util.find_spec(self.needs):
            raise InputError(f"to read {file}, run: pip install {self.needs}")
        return importlib.import_module(f"amsapr.readers.formats.{self.module}")


TEXT = Format(
    "text", (".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".log", ".asc", ".seq", ".lvm", "")
)
MNE = Format("mne", (".fif", ".gdf"), needs="mne")
WFDB_ANNOTATIONS = (".atr", ".apn", ".st", ".qrs", ".ann", ".ecg")
FORMATS = (
    TEXT,
    Format("fasta", (".fasta", ".fa", ".fna", ".faa", ".fas", ".ffn"), starts=r">(\w|.*\n+\w+$)"),
    Format("fastq", (".fastq", ".fq"), starts=r"@.*\n[A-Za-z]+\n\+"),
    Format("ts", (".ts",), starts=r"([#%].*\n+)*@(?i:problemName|timeStamps|classLabel|univar)"),
    Format("spmf", (".spmf",), starts=r"(.*\n)*?((\d+ )+-1 )+-2$"),
    Format("json", (".jsonl", ".ndjson"), starts=r'\{ *"'),
    Format("json", (".json",), in_folders=False),
    Format("xes", (".xes",), starts=r"<\?xml|<log\b"),
    Format("xes", (".xml",), in_folders=False),
    Format("parquet", (".parquet",)),
    Format("excel", (".xlsx", ".xlsm", ".xls", ".ods"), needs="python_calamine"),
    Format("numpy", (".npy", ".npz")),
    Format("matlab", (".mat",)),
    Format("wav", (".wav",)),
    Format("edf", (".edf", ".bdf")),
    Format("wfdb", (".hea",), (".dat", ".mat", ".xws", *WFDB_ANNOTATIONS), needs="wfdb"),
    MNE,
    Format("mne", (".vhdr",), (".eeg", ".vmrk", ".dat"), needs=MNE.needs),
    Format("mne", (".set",), (".fdt",), needs=MNE.needs),
)
SUFFIXES = {suffix: kind for kind in FORMATS for suffix in kind.suffixes}
_ARCHIVES = (".zip", ".tar", ".tgz", ".7z", ".bz2", ".xz")
_UNREAD = (".arff", ".gb", ".gbk", ".gff", ".bed", ".vcf", ".sam", ".aln", ".html", ".h5", ".tdms")
ADVICE = dict.fromkeys(_UNREAD, "is in a format that is not read; export it as CSV or FASTA")
ADVICE[".cnt"] = "is not read by name; open it with MNE, and read the `Raw` or save it as .fif"
ADVICE |= dict.fromkeys(_ARCHIVES, "is an archive; unpack it first")
ADVICE |= dict.fromkeys(WFDB_ANNOTATIONS, "holds annotations; give them as a record's `incidents`")
