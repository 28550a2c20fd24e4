"""From what the user names to the files to read, with the classes that their places suggest."""

import itertools
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from amsapr.errors import InputError
from amsapr.readers.request import Request
from amsapr.readers.text import numbered_lines, stem, suffix

FASTA = {".fasta", ".fa", ".fna", ".faa", ".fas", ".ffn"}
DATA = FASTA | {".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".log", ".asc", ".seq", ""}
DATA |= {".ts", ".npy", ".npz", ".mat", ".edf", ".bdf", ".parquet"}
_DOCUMENT = re.compile(
    r"(readme|licen[cs]e|copying|notes?)(\.\w+)?|.*\.(md|rst|names)", re.IGNORECASE
)
_MANY_FILES = 6
_MANIFESTS = ("manifest", "labels", "metadata", "index", "files")
_SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation", "dev"}


@dataclass(frozen=True)
class Source:
    """A file or a data frame.

    Attributes:
        name: For messages; `short` is for ids.
        label: Given by a manifest.
        folder: The class that the file's folder suggests; `stem` is what its name suggests.
        is_member: The file is one of many, and so likely to be a single case.
    """

    origin: Any
    name: str
    short: str
    label: str | None = None
    group: str | None = None
    folder: str | None = None
    stem: str | None = None
    is_member: bool = False

    @property
    def has_class(self) -> bool:
        return self.label is not None or self.folder is not None


def find_sources(named: tuple[Any, ...], request: Request) -> list[Source]:
    if len(named) == 1 and isinstance(named[0], list | tuple):
        named = tuple(named[0])
    if not named:
        raise InputError("there is nothing to read: name a file, a folder or a data frame")
    if all(hasattr(item, "iloc") or hasattr(item, "to_pandas") for item in named):
        names = [f"frame {n + 1}" if len(named) > 1 else "frame" for n in range(len(named))]
        return [Source(frame, name, name) for frame, name in zip(named, names, strict=True)]
    for item in named:
        if not isinstance(item, str | os.PathLike):
            raise InputError(
                f"expected paths, or else data frames, but got a {type(item).__name__}"
            )
    paths = [path for item in named for path in _files(Path(item), request)]
    return _with_classes(paths, request)


def existing(path: Path) -> Path:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if not (path.is_file() or path.is_dir()):
        raise InputError(f"{path} is a pipe or a device; save the data to a file first")
    return path


def is_document(path: Path) -> bool:
    return bool(_DOCUMENT.fullmatch(path.name))


def _files(path: Path, request: Request) -> list[Path]:
    if not existing(path).is_dir():
        return [path]
    sides = (request.options.labels, request.options.incidents)
    apart = {Path(side).resolve() for side in sides if isinstance(side, str | os.PathLike)}
    found = []
    for folder, folders, names in os.walk(path, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith((".", "__"))]
        for file in (Path(folder, name) for name in names if not name.startswith(".")):
            if is_document(file) or (apart and file.resolve() in apart):
                continue
            if suffix(file) in DATA:
                found.append(file)
            else:
                request.remark("files of other kinds are passed over", str(file))
    if not found:
        raise InputError(f"{path} holds no data files")
    manifests = [file for file in found if file.parent == path and _is_manifest(file, found)]
    return manifests or sorted(found, key=_natural_order)


def _is_manifest(path: Path, files: list[Path]) -> bool:
    """Whether the file is named like a list of the others, and does name one of them."""
    if stem(path).lower() not in _MANIFESTS or suffix(path) not in (".csv", ".tsv", ".txt"):
        return False
    top = "\n".join(text for _, text in itertools.islice(numbered_lines(path), 20))
    return any(file.name in top for file in files if file != path)


def _natural_order(path: Path) -> list[list[Any]]:
    """2.csv comes before 10.csv."""
    pieces = (re.split(r"([0-9]+)", part) for part in path.parts)
    return [[int(p) if i % 2 else p for i, p in enumerate(piece)] for piece in pieces]


def _with_classes(paths: list[Path], request: Request) -> list[Source]:
    full = [Path(os.path.abspath(path)) for path in paths]
    root = os.path.commonpath([path.parent for path in full])
    below = [path.relative_to(root) for path in full]
    sources = [
        Source(path, str(path), short.as_posix(), is_member=len(paths) >= _MANY_FILES)
        for path, short in zip(paths, below, strict=True)
    ]
    folders = [path.parts[:-1] for path in below]
    if not any(folders):
        return [
            replace(s, stem=name) for s, name in zip(sources, _stems(paths, request), strict=True)
        ]
    if not all(folders):
        loose = [source for source, parts in zip(sources, folders, strict=True) if not parts]
        if request.training and len(set(folders)) > 2 and not request.options.label:
            raise InputError(
                f"{loose[0].name} lies beside the class folders, so its class is unknown. If it "
                "lists the files, read it instead; otherwise name only the class folders"
            )
        return sources
    classes, groups = _classes_and_groups(folders)
    return [
        replace(source, folder=label, group=group, is_member=source.is_member or bool(label))
        for source, label, group in zip(sources, classes, groups, strict=True)
    ]


def _stems(paths: list[Path], request: Request) -> list[str | None]:
    """The files' names as classes: seizure_01 and seizure_02 are of one class."""
    stems = [stem(path) for path in paths]
    firsts = [re.split(r"[\W_]", name.lower())[0] for name in stems]
    if sorted(firsts) == ["x", "y"] or (len(paths) == 2 and firsts.count("labels") == 1):
        labels = paths[firsts.index("labels" if "labels" in firsts else "y")]
        if request.training and request.options.labels is None:
            raise InputError(f"{labels} seems to hold labels, not cases; give it as `labels`")
    if all(_SPLITS.intersection(re.split(r"[\W_]+", name.lower())[-1:]) for name in stems):
        stems = [re.sub(r"[A-Za-z]+$", "", name).rstrip("._- ") for name in stems]
    unnumbered = [re.sub(r"[\W_]*\d+$", "", name) for name in stems]
    if len(set(unnumbered)) > 1 and all(unnumbered):
        return list(unnumbered)
    return list(stems) if len(set(stems)) == 2 else [None] * len(stems)


def _classes_and_groups(folders: list[tuple[str, ...]]) -> tuple[list[Any], list[Any]]:
    """Folders may nest as class/subject or as subject/class, and train/test is neither."""
    folders = [tuple(name for name in path if name.lower() not in _SPLITS) for path in folders]
    nothing = [None] * len(folders)
    if not all(folders):
        return nothing, nothing
    outer = [path[0] for path in folders]
    if any(len(path) < 2 for path in folders):
        return outer, nothing
    inner = [path[1] for path in folders]
    if len(set(inner)) == 1:
        return outer, nothing
    recurs = len(set(zip(outer, inner, strict=True))) > len(set(inner))
    return (inner, outer) if recurs and len(set(inner)) <= len(set(outer)) else (outer, inner)
