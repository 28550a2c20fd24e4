"""Published files, oddities included. The expected figures are their publishers'."""

from collections import Counter

import edfio
import numpy as np
import pandas as pd
import pytest

from amsapr import InputError, read
from amsapr.readers import preview, read_whole
from benchmarks.reading import grouping_accuracy
from tests.readers.helpers import tokens

REFUSED = {
    "edfPlusD.edf": "discontinuous",
    "SC4001EC-Hypnogram.edf": "annotations but no signals",
    "Covid3Month_TRAIN.ts": "regression",
    "combined_windows.json": "`incidents`",
    **dict.fromkeys(["README.md", "LICENSE", "LICENSE.txt", "splice.names"], "documentation"),
}


def test_every_file_is_read_or_refused_with_the_true_reason(real_data):
    for path in real_data.rglob("*"):
        if path.name in REFUSED:
            with pytest.raises(InputError, match=REFUSED[path.name]):
                read(path)
        elif path.is_file() and not {"bonn", "archive", "bpi2012"} & set(path.parts):
            assert read(path).lengths.min() > 0, path


@pytest.mark.parametrize(
    ("name", "classes", "lengths", "width"),
    [
        ("splice/splice.data", {"EI": 767, "IE": 768, "N": 1655}, (60, 60), 8),
        ("promoters/promoters.data", {"+": 53, "-": 53}, (57, 57), 4),
        (
            "peptides",
            {"very active": 18, "mod. active": 98, "inactive - exp": 83, "inactive - virtual": 750},
            (5, 38),
            20,
        ),
        ("ctcf/CTCF.train.fasta", {0: 1000, 1: 1000}, (100, 100), 4),
        ("hdfs", {"normal": 4855, "abnormal": 16838}, (2, 284), 28),
        ("ibm-synthetic/dataset1.csv", {0: 858, 1: 142}, (4, 14), 6),
        ("bonn", dict.fromkeys(["A_Z", "B_O", "C_N", "D_F", "E_S"], 100), (4097, 4097), 1),
        (
            "ucr/SelfRegulationSCP1_TRAIN.ts.gz",
            {"negativity": 135, "positivity": 133},
            (896, 896),
            6,
        ),
        ("ts-format/EyesOpenShut_TRAIN.ts", {0: 33, 1: 23}, (128, 128), 14),
        ("ts-format/UnequalMinimalChinatown_TRAIN.ts", {1: 10, 2: 10}, (20, 24), 1),
        ("ts-format/UnitTestTimeStamps_TRAIN.ts", {1: 2, 2: 2}, (4, 4), 1),
    ],
)
def test_labelled_data_sets_need_no_options(real_data, name, classes, lengths, width):
    data = read(real_data / name)
    assert Counter(data.labels.tolist()) == classes
    assert (data.lengths.min(), data.lengths.max()) == lengths
    assert (len(data.vocabulary) if data.is_symbolic else data.values.shape[1]) == width


@pytest.mark.parametrize("name", ["Computers", "HouseTwenty", "Lightning2"])
def test_ucr_matches_numpy(real_data, name):
    paths = [real_data / "ucr" / f"{name}_{split}.tsv" for split in ("TRAIN", "TEST")]
    data, table = read(*paths), np.concatenate([np.loadtxt(path) for path in paths])
    np.testing.assert_array_equal(data.labels, table[:, 0])
    np.testing.assert_array_equal(data.values.ravel(), table[:, 1:].ravel())


def test_skab_matches_pandas_without_its_second_label(real_data):
    frame = pd.concat(pd.read_csv(real_data / f"skab/valve1/{n}.csv", sep=";") for n in range(16))
    whole = read_whole(real_data / "skab")
    np.testing.assert_allclose(whole.data.values, frame.iloc[:, 1:9], rtol=1e-14)
    assert np.diff(whole.incidents).sum() == frame["anomaly"].sum()
    assert read(real_data / "skab").channels == tuple(frame.columns[1:9])


def test_nab_with_a_repeated_hour(real_data):
    path = real_data / "nab/data/realKnownCause/machine_temperature_system_failure.csv"
    whole = read_whole(path, incidents=real_data / "nab/labels/combined_windows.json")
    assert whole.data.lengths.tolist() == [22695] and whole.data.rate == pytest.approx(1 / 300)
    assert np.diff(whole.incidents).ravel().tolist() == [567] * 4


def test_sepsis_is_cut_before_the_event(real_data):
    data = read(real_data / "sepsis/sepsis.csv", event="Admission IC", keep_endings=True)
    assert len(data) == 1050 and "NA" in data.ids and data.labels.sum() == 110
    assert tokens(data[0])[0][:2] == ["ER Registration", "Leucocytes"]
    assert "Admission IC" not in data.vocabulary


def test_edf_matches_edfio(real_data):
    path = real_data / "edf/S001R04.edf"
    whole = read_whole(path, positive="T2")
    np.testing.assert_array_equal(whole.data.values[:, 9], edfio.read_edf(path).signals[9].data)
    assert whole.incidents[0].tolist() == [672, 1328] and whole.data.rate == 160
    path = real_data / "edf/short_psg.edf"
    slow = edfio.read_edf(path).get_signal("Temp rectal").data
    np.testing.assert_allclose(read(path).values[:, -1], slow.repeat(100), rtol=1e-6)


def test_a_wfdb_record_has_its_published_beats(real_data):
    data = read(real_data / "wfdb")
    counts = Counter(read(real_data / "wfdb", like=data).labels.tolist())
    assert [counts[beat] for beat in "NVF"] == [1586, 992, 373]


def test_a_look_at_a_large_log_reads_a_part_and_says_so(real_data):
    reading = preview(real_data / "bpi2012")
    assert 100 < len(reading.data) < 13087 and any("only the first" in s for s in reading.summary)
    assert reading.data.case_attributes["AMOUNT_REQ"][0] == 20000


@pytest.mark.parametrize(("name", "least"), [("BGL", 0.95), ("OpenSSH", 0.8)])
def test_templates_group_lines_as_loghubs_do(real_data, name, least):
    true = pd.read_csv(real_data / f"loghub/{name}_2k.csv")["EventId"].tolist()
    data = read_whole(real_data / f"loghub/{name}_2k.log").data
    assert grouping_accuracy(data.values[:, 0].tolist(), true) >= least
    assert not any(map(str.isdigit, "".join(data.vocabulary)))


def test_a_matlab_file_of_several_vectors(real_data):
    data = read(real_data / "cwru/IR007_0.mat")
    assert data.channels == ("DE_time", "FE_time", "BA_time") and data.lengths.tolist() == [121265]
    assert read(real_data / "cwru/IR007_0.mat", channels="DE_time").values.shape == (121265, 1)
