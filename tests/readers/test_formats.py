"""The formats of each field, on files that the tests write."""

import datetime
import gzip
import importlib.util
import json
import re
import time
import zipfile
from pathlib import Path

import edfio
import h5py
import mne
import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
import wfdb
from scipy.io import wavfile

from amsapr import InputError, read
from amsapr.readers import read_whole
from tests.readers.helpers import noise, numbers, stamps, tokens

SIGNAL = noise(1000, 2)
# `noise`, as xlwt, odfpy, eeglabio and BioSig save it; the last with a header of GDF 2.20.
FILES = Path(__file__).with_name("files")
BEATS, KINDS = np.arange(20, 1000, 80), list("NNVNNVNNVNNVN")


def write_edf(path, values=SIGNAL, names=("a", "b"), unit="uV", **details):
    signals = [
        edfio.EdfSignal(column, 10, label=name, physical_dimension=unit)
        for column, name in zip(values.T, names, strict=True)
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    edfio.Edf(signals, **details).write(path)
    return path


@pytest.fixture
def record(tmp_path):
    order = np.argsort([*BEATS, 0, 500], kind="stable")
    notes = wfdb.Annotation(
        "r",
        "atr",
        np.array([*BEATS, 0, 500])[order],
        np.array([*KINDS, "+", "+"])[order].tolist(),
        aux_note=np.array([""] * 13 + ["(N", "(AFIB"])[order].tolist(),
    )
    about = {"formats": ["16"] * 2, "channel_names": ["II", "V1"], "units": ["mV"] * 2}
    wfdb.write_signals(
        tmp_path / "r", SIGNAL, fs=100, kind="physical", annotations={"atr": notes}, **about
    )
    return tmp_path / "r"


@pytest.mark.parametrize("named", ["r", "r.hea", "r.dat", "r.atr", "."])
def test_a_case_around_each_beat(record, named):
    data = read(record.parent / named, window=50)
    assert data.labels.tolist() == KINDS[1:-1] and data.positions.tolist() == [*BEATS[1:-1] - 25]
    np.testing.assert_allclose(data.case(0), SIGNAL[75:125], atol=1e-3)
    assert (data.channels, data.channel_units, data.rate) == (("II", "V1"), ("mV", "mV"), 100)
    assert read(record, like=data).labels.tolist() == KINDS


def test_beats_and_rhythms_as_incidents(record):
    assert read_whole(record, positive="V").incidents[:, 0].tolist() == BEATS[2::3].tolist()
    assert read_whole(record, positive="AFIB").incidents.tolist() == [[500, 1000]]


@pytest.mark.parametrize(
    ("suffix", "step", "symbols", "notes"),
    [("apn", 600, "NAANN", [""] * 5), ("st", 300, '"' * 10, ["W", "1 H", "2", "2 OA", "R"] * 2)],
)
def test_a_label_for_each_epoch_of_a_record(tmp_path, suffix, step, symbols, notes):
    samples = np.maximum(np.arange(len(notes)) * step, 1)
    marks = {suffix: wfdb.Annotation("r", suffix, samples, list(symbols), aux_note=notes)}
    about = {"formats": ["16"], "channel_names": ["ECG"], "units": ["mV"], "kind": "physical"}
    wfdb.write_signals(tmp_path / "r", noise(3000, 1), fs=10, annotations=marks, **about)
    expected = [note[:1] or symbol for note, symbol in zip(notes, symbols, strict=True)]
    assert read(tmp_path / "r", window=step, stride=step).labels.tolist() == expected


def test_a_missing_extra_is_named(record, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="pip install wfdb"):
        read(record)


@pytest.fixture
def raw():
    info = mne.create_info(["a", "b", "STI"], 100, ["eeg", "eeg", "stim"])
    raw = mne.io.RawArray(np.c_[SIGNAL, np.zeros(1000)].T, info, first_samp=300, verbose=False)
    return raw.set_annotations(mne.Annotations([2, 7], [1.5, 1], ["fit", "BAD_blink"]))


def test_mne_raw_and_its_file(raw, tmp_path):
    raw.save(tmp_path / "a_raw.fif", verbose=False)
    for source in (raw, tmp_path / "a_raw.fif"):
        whole = read_whole(source)
        np.testing.assert_allclose(whole.data.values, SIGNAL, atol=1e-6)
        assert whole.incidents.tolist() == [[200, 350]] and whole.data.channel_units == ("V", "V")


def test_mne_epochs(raw, tmp_path):
    events = np.c_[[400, 500, 600, 700], [0] * 4, [1, 2, 2, 1]]
    about = {"metadata": pd.DataFrame({"who": list("aabb")}), "baseline": None, "verbose": False}
    epochs = mne.Epochs(raw, events, {"left": 1, "right": 2}, 0, 0.49, **about)
    data = read(epochs, group="who")
    np.testing.assert_allclose(list(data), SIGNAL[100:500].reshape(4, 100, 2)[:, :50])
    assert data.labels.tolist() == ["left", "right", "right", "left"]
    assert data.groups.tolist() == list("aabb") and data.rate == 100
    epochs.save(tmp_path / "a-epo.fif", verbose=False)
    assert read(tmp_path).labels.tolist() == data.labels.tolist()


def test_brainvision(tmp_path, write):
    write("a.eeg", SIGNAL.astype("<f4").tobytes())
    common = "[Common Infos]\nDataFile=a.eeg\n"
    marks = "".join(f"Mk{n + 1}=Stimulus,S  {n % 2},{101 + 100 * n},1,0\n" for n in range(6))
    write(
        "a.vmrk",
        f"Brain Vision Data Exchange Marker File, Version 1.0\n{common}[Marker Infos]\n{marks}",
    )
    write(
        "a.vhdr",
        f"Brain Vision Data Exchange Header File Version 1.0\n{common}MarkerFile=a.vmrk\n"
        "DataFormat=BINARY\nDataOrientation=MULTIPLEXED\nNumberOfChannels=2\n"
        "SamplingInterval=10000\n[Binary Infos]\nBinaryFormat=IEEE_FLOAT_32\n"
        "[Channel Infos]\nCh1=a,,1,uV\nCh2=b,,1,uV\n",
    )
    data = read(tmp_path, window=20)
    assert data.positions.tolist() == list(range(90, 600, 100)) and len(set(data.labels)) == 2
    np.testing.assert_allclose(data.case(0), 1e-6 * SIGNAL[90:110], rtol=1e-5)


def test_a_bids_folder(tmp_path, write):
    write("dataset_description.json", "{}")
    write("participants.tsv", "participant_id\tstate\nsub-01\till\nsub-02\twell\n")
    write_edf(tmp_path / "derivatives/sub-01/eeg/sub-01_task-x_eeg.edf")
    for subject, last in (("sub-01", "sz"), ("sub-02", "bckg")):
        name = f"{subject}/ses-1/eeg/{subject}_ses-1_task-x"
        write_edf(tmp_path / f"{name}_eeg.edf")
        write(f"{name}_channels.tsv", "name\ttype\na\tEEG\nb\tEEG\n")
        write(f"{name}_events.tsv", f"onset\tduration\ttrial_type\n0\t60\tbckg\n60\t20\t{last}\n")
    data = read(tmp_path, window="10s", stride="10s")
    assert data.labels.tolist() == ["bckg"] * 6 + ["sz"] * 2 + ["bckg"] * 12
    assert data.groups.tolist() == ["sub-01"] * 10 + ["sub-02"] * 10
    assert (
        read(tmp_path, label="state", window=500, stride=500).labels.tolist()
        == ["ill"] * 2 + ["well"] * 2
    )


def test_recordings_with_their_hypnograms_and_no_dates(tmp_path):
    for night, onset in (("SC4001E", 20), ("SC4002E", 50)):
        write_edf(tmp_path / f"{night}0-PSG.edf", starttime=datetime.time(23, 59, 50))
        notes = [edfio.EdfAnnotation(onset, 30, "REM")]
        late = edfio.Edf([], annotations=notes, starttime=datetime.time(0, 0, 5))
        late.write(tmp_path / f"{night}C-Hypnogram.edf")
    assert read_whole(tmp_path).incidents.tolist() == [[350, 650], [1650, 1950]]


def test_annotation_files_in_a_folder_of_their_own(tmp_path, write):
    for name in "ab":
        write_edf(tmp_path / f"signals/{name}.edf")
    write("marks/b.csv", "start_time,stop_time,label\n10,19.9,seiz\n")
    found = read_whole(tmp_path / "signals", incidents=tmp_path / "marks")
    assert found.incidents.tolist() == [[1100, 1200]]


def test_edf_files_in_different_units(tmp_path):
    paths = (
        write_edf(tmp_path / "a/1.edf"),
        write_edf(tmp_path / "b/1.edf", SIGNAL / 1000, unit="mV"),
    )
    data = read_whole(*paths).data
    np.testing.assert_allclose(list(data), [SIGNAL, SIGNAL], atol=2e-3)
    assert data.channel_units == ("uV", "uV")


def test_edf_signals_of_one_name_are_ignored_together(tmp_path):
    path = write_edf(tmp_path / "a.edf", noise(100, 4), ["C3", "-", "C4", "-"])
    assert read(path, ignore="-").channels == ("C3", "C4")


def test_edf_records_whose_onsets_are_rounded(tmp_path):
    notes = [edfio.EdfAnnotation(0, 1, "x")]
    path = write_edf(tmp_path / "a.edf", data_record_duration=0.1, annotations=notes)
    path.write_bytes(re.sub(rb"\+0\.3(\x14\x14)\0", rb"+0.31\1", path.read_bytes()))
    np.testing.assert_allclose(read_whole(path).data.values, SIGNAL, atol=1e-3)


@pytest.mark.parametrize(
    ("dtype", "full", "middle"), [("u1", 128, 128), ("i2", 2**15, 0), ("f4", 1, 0)]
)
def test_wav_with_labels_beside_it(tmp_path, write, dtype, full, middle):
    wavfile.write(tmp_path / "a.wav", 100, (SIGNAL / 5 * full + middle).astype(dtype))
    write("a.txt", "1.000000\t2.000000\tknock\n")
    whole = read_whole(tmp_path)
    np.testing.assert_allclose(whole.data.values, SIGNAL / 5, atol=0.01)
    assert whole.data.rate == 100 and whole.incidents.tolist() == [[100, 201]]
    with pytest.raises(InputError, match="not a whole WAV"):
        read(write("cut.wav", (tmp_path / "a.wav").read_bytes()[:-40]))


def test_a_workbook(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "a.xlsx"
    book.active.append(["About this book"])
    sheet = book.create_sheet("Pump")
    times = pd.to_datetime(stamps(90)).to_pydatetime()
    body = ([None, time, *row] for time, row in zip(times, SIGNAL.tolist(), strict=False))
    for row in [[None, "Pump 7"], [], [None, "Time", "a", "b"], *body, [None, "Total", 1, 2]]:
        sheet.append(row)
    book.save(path)
    data = read(path)
    assert numbers(data) == [SIGNAL[:90].tolist()] and data.times.tolist() == times.tolist()
    book.copy_worksheet(sheet)["C9"] = "oops"
    book.save(path)
    with pytest.raises(InputError, match="'Pump', 'Pump Copy'; name one with `sheet`"):
        read(path)
    with pytest.raises(InputError, match="row 9, column 'a': 'oops'"):
        read(path, sheet="pump copy")


@pytest.mark.parametrize("name", ["pump.xls", "pump.ods"])
def test_other_workbooks(name):
    data = read(FILES / name)
    assert data.channels == ("a", "b") and numbers(data) == [noise(20, 2).tolist()]
    assert data.rate == 1 and str(data.times[10]).startswith("2024-01-31T00:00:00")


def test_eeglab_epochs():
    data = read(FILES / "epochs.set")
    np.testing.assert_allclose(list(data), 1e-6 * noise(6, 2, 50).swapaxes(1, 2), rtol=1e-5)
    assert data.labels.tolist() == ["left", "right"] * 3 and data.channels == ("C3", "C4")


def test_gdf(write):
    whole = read_whole(FILES / "fit.gdf")
    np.testing.assert_allclose(whole.data.values, 1e-6 * noise(400, 2), atol=1e-9)
    assert whole.incidents[:, 0].tolist() == [100] and whole.data.rate == 20
    with pytest.raises(InputError, match="newer than GDF"):
        read(write("new.gdf", (FILES / "fit.gdf").read_bytes().replace(b"2.20", b"2.51")))


def test_json_lines(write):
    pairs = zip(stamps(40), SIGNAL.tolist(), strict=False)
    lines = [
        json.dumps({"ts": time, "acc": {"x": x, "y": y}, "ok": None}) for time, (x, y) in pairs
    ]
    for name, content in (("a.jsonl", lines), ("a.log", lines), ("a.json", f"[{','.join(lines)}]")):
        data = read(write(name, content))
        assert data.channels == ("acc.x", "acc.y") and numbers(data) == [SIGNAL[:40].tolist()]
    cases = [{"tokens": ["a b", "007"], "label": 1}, {"tokens": ["NA"], "label": 0}]
    data = read(write("b.jsonl", list(map(json.dumps, cases))))
    assert tokens(data) == [["a b", "007"], ["NA"]] and data.labels.tolist() == [1, 0]
    with pytest.raises(InputError, match="line 41, column 8"):
        read(write("c.jsonl", [*lines, '{"ts": ']))


def xes(*traces, top=""):
    def event(number, name):
        stamp = f"2024-01-01T0{number}:00:00.000+02:00"
        return (
            f'<event><string key="concept:name" value="{name}"/><int key="cost" value="{number}">'
            f'<string key="concept:name" value="nested"/></int>'
            f'<date key="time:timestamp" value="{stamp}"/></event>\n'
        )

    body = "".join(
        f'<trace><string key="concept:name" value="t"/><float key="amount" value="{n}.5"/>\n'
        + "".join(event(*item) for item in enumerate(names))
        + "</trace>"
        for n, names in enumerate(traces)
    )
    defaults = '<global scope="event"><string key="concept:name" value="none"/></global>'
    return f'<?xml version="1.0"?>{top}<log xmlns="http://www.xes-standard.org/">{defaults}{body}</log>'


def test_xes(write):
    data = read(write("a.xes.gz", xes(["open", "pay &amp; go"], [], ["open"])))
    assert tokens(data) == [["open", "pay & go"], ["open"]] and data.zone == "+02:00"
    assert data.case_attributes["amount"].tolist() == [0.5, 2.5]
    assert data.step_attributes["cost"].tolist() == [0, 1, 0] and data.lines.tolist() == [2, 3, 6]


def far_corner(path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1000000"] = 1
    book.save(path)


def zeros_in_a_zip(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.npy", bytes(40 << 20))


def repeated_cells(path):
    cell = '<table:table-cell table:number-columns-repeated="16000" office:value-type="float"/>'
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(
            "content.xml", f'<table:table-row table:number-rows-repeated="9999">{cell}'
        )


def zeros_in_matlab(path):
    scipy.io.savemat(path, {"x": np.zeros(5 << 20)}, appendmat=False, do_compression=True)


def zeros_in_hdf5(path):
    with h5py.File(path, "w", userblock_size=512) as file:
        file.create_dataset("x", (10**6, 1000), float)


PAST_LIMITS = {
    "a.ods": (repeated_cells, "more cells than the limit"),
    "a.mat": (zeros_in_matlab, "expands"),
    "b.mat": (zeros_in_hdf5, "expands"),
    "a.set": (zeros_in_matlab, "expands"),
    "a.csv.gz": (lambda p: p.write_bytes(gzip.compress(b"1.5,2.5\n" * (1 << 19)) * 500), "expands"),
    "a.txt.gz": (lambda p: p.write_bytes(gzip.compress(b"a" * (1 << 22)) * 500), "expands"),
    "a.edf.gz": (lambda p: p.write_bytes(gzip.compress(bytes(1 << 22)) * 500), "expands"),
    "a.npz": (zeros_in_a_zip, "expands"),
    "b.xlsx": (zeros_in_a_zip, "expands"),
    "a.xlsx": (far_corner, "more cells than the limit"),
    "a.jsonl": (lambda p: p.write_text('{"a":' + "[" * 10**6), "nesting"),
    "b.jsonl": (lambda p: p.write_text('{"a":' * 40 + "1" + "}" * 40), "nesting"),
    "c.jsonl": (lambda p: p.write_text('{"a":' + "[" * 40 + "]" * 40 + "}"), "nesting"),
    "a.xes": (lambda p: p.write_text("<log><trace>" + "<list>" * 10**6), "nesting"),
    "b.xes": (
        lambda p: p.write_text(xes(["&e;"], top='<!DOCTYPE log [<!ENTITY e SYSTEM "b.xes">]>')),
        "DOCTYPE",
    ),
}


@pytest.mark.parametrize("name", PAST_LIMITS)
def test_input_past_a_limit_is_refused_quickly(tmp_path, name):
    make, cause = PAST_LIMITS[name]
    make(tmp_path / name)
    start = time.process_time()
    with pytest.raises(InputError, match=cause):
        read(tmp_path / name)
    assert time.process_time() - start < 3


def test_matlab_trials(tmp_path):
    path, trials = tmp_path / "a.mat", noise(6, 40, 3)
    cells = np.empty(6, object)
    cells[:] = [trial[: 40 - n].T for n, trial in enumerate(trials)]
    scipy.io.savemat(path, {"trials": cells, "label": [0, 1] * 3})
    data = read(path)
    assert (
        numbers(data) == [cell.T.tolist() for cell in cells] and data.labels.tolist() == [0, 1] * 3
    )
    scipy.io.savemat(path, {"eeg": trials.T, "label": np.array(["up", "down"] * 3)})
    data = read(path)
    assert numbers(data) == trials.tolist() and data.labels.tolist() == ["up", "down"] * 3
    names = np.array(["C3", "Cz", "C4"], object)
    scipy.io.savemat(
        path, {"data": {"trial": cells, "label": names, "fsample": 9, "trialinfo": [1, 2] * 3}}
    )
    data = read(path)
    assert (data.channels, data.rate, data.labels.tolist()) == (("C3", "Cz", "C4"), 9, [1, 2] * 3)


def test_parquet_as_spark_writes_it_or_gzipped(tmp_path, write):
    frame = pd.DataFrame({"time": stamps(40), "a": SIGNAL[:40, 0]})
    write("out/_SUCCESS", "")
    for n in range(2):
        frame[20 * n : 20 * n + 20].to_parquet(tmp_path / f"out/part-0000{n}-x.snappy.parquet")
    for source in (tmp_path / "out", write("a.parquet.gz", frame.to_parquet())):
        assert numbers(read(source)) == [SIGNAL[:40, :1].tolist()]


def test_an_array_with_time_last_is_not_copied_into_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("amsapr.data.buffer.SPILL_BYTES", 1000)
    np.save(tmp_path / "a.npy", noise(6, 2, 40))
    assert isinstance(read(tmp_path / "a.npy").values, np.memmap)


def test_eeglab(tmp_path):
    fields = [("type", "O"), ("latency", "O"), ("duration", "O")]
    events = np.array([("ab"[n % 2], 101.0 + 100 * n, 0.0) for n in range(8)], fields)
    sizes = {"nbchan": 2.0, "pnts": 1000.0, "trials": 1.0, "srate": 100.0, "xmin": 0.0}
    names = np.array([("C3",), ("C4",)], [("labels", "O")])
    content = {"data": SIGNAL.T, "chanlocs": names, "event": events, **sizes}
    scipy.io.savemat(tmp_path / "a.set", {"EEG": content}, appendmat=False)
    data = read(tmp_path, window=20)
    assert data.channels == ("C3", "C4") and data.labels.tolist() == list("abababab")
    np.testing.assert_allclose(data.case(0), 1e-6 * SIGNAL[90:110], rtol=1e-5)
