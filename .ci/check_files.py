"""Checks an installed amsapr's own files and its formats, and writes cases.csv for the commands."""

import importlib.metadata
import sys
import zipfile
from pathlib import Path

import edfio
import numpy as np
import pandas as pd
import scipy.io

import amsapr

WAVE = np.sin(np.arange(1000) / 10).round(3)


def check_package():
    assert Path(amsapr.__file__).is_relative_to(sys.prefix), amsapr.__file__
    files = importlib.metadata.files("amsapr")
    assert {file.parts[0] for file in files if file.suffix == ".py"} == {"amsapr"}
    assert any(file.name == "py.typed" for file in files)


def write_cases():
    rng = np.random.default_rng(0)
    sequences = ["".join(rng.choice(list("ABCDE"), 12)) for _ in range(300)]
    labels = [int("BD" in sequence) for sequence in sequences]
    pd.DataFrame({"sequence": sequences, "label": labels}).to_csv("cases.csv", index=False)


def write_usual_formats():
    edfio.Edf([edfio.EdfSignal(WAVE, 100, label="C3")]).write("wave.edf")
    pd.DataFrame({"C3": WAVE}).to_parquet("wave.parquet")
    scipy.io.savemat("wave.mat", {"C3": WAVE})
    return ["wave.edf", "wave.parquet", "wave.mat"]


def write_extra_formats():
    import mne
    import wfdb

    wfdb.wrsamp("wave", 100, ["mV"], ["II"], p_signal=WAVE[:, None], fmt=["16"])
    mne.io.RawArray(WAVE[None], mne.create_info(["C3"], 100, "eeg")).save("wave_raw.fif")
    write_workbook("wave.ods")
    return ["wave.hea", "wave_raw.fif", "wave.ods"]


def write_workbook(name):
    """By hand, since no extra brings a library that writes one."""
    cells = ['office:value-type="string" office:string-value="C3"']
    cells += [f'office:value-type="float" office:value="{value}"' for value in WAVE]
    rows = "".join(f"<table:table-row><table:table-cell {c}/></table:table-row>" for c in cells)
    with zipfile.ZipFile(name, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="wave">{rows}</table:table>')


def check_read(names):
    for name in names:
        np.testing.assert_allclose(amsapr.read(name).values[:, 0], WAVE, atol=1e-3)


def check_refused():
    """A format whose extra is missing says what to install."""
    for name in ("wave.hea", "wave_raw.fif", "wave.ods"):
        Path(name).write_text("wave 1 100 1000\n")
        with np.testing.assert_raises_regex(amsapr.InputError, "pip install"):
            amsapr.read(name)


if __name__ == "__main__":
    check_package()
    write_cases()
    check_read(write_usual_formats())
    if "--extras" in sys.argv:
        check_read(write_extra_formats())
    else:
        check_refused()
