"""Folders, manifests, long-form tables, rows of series, arrays and EDF."""

import gzip
from types import SimpleNamespace

import edfio
import numpy as np
import pandas as pd
import pytest
import scipy.io

from amsapr import InputError, Notice, read
from amsapr.readers import read_whole
from tests.readers.helpers import noise, numbers, rows, stamps

CLIPS = noise(6, 40, 2)
NAMES = [f"{'quiet' if n < 4 else 'storm'}/{n}" for n in range(6)]
LABELS = [name[:5] for name in NAMES]


def save_edf(path, clip, annotations=None):
    signals = [
        edfio.EdfSignal(v, 10, label=n, physical_range=(-5, 5))
        for v, n in zip(clip.T, "ab", strict=True)
    ]
    edfio.Edf(signals, annotations=annotations).write(path)


SAVERS = {
    "csv": lambda path, clip: np.savetxt(path, clip, delimiter=",", header="a,b", comments=""),
    "TXT": lambda path, clip: np.savetxt(path, clip),
    "dat": lambda path, clip: np.savetxt(path, clip.T),
    "npy": lambda path, clip: np.save(path, clip.T),
    "npz": lambda path, clip: np.savez(path, data=clip, fs=10),
    "mat": lambda path, clip: scipy.io.savemat(
        path,
        {
            "clip": {
                "data": clip.T,
                "sampling_frequency": 10,
                "channels": np.array(["a", "b"], object),
            }
        },
    ),
    "edf": save_edf,
}


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("suffix", SAVERS)
def test_a_folder_per_class(tmp_path, write, suffix, zipped):
    write("README.md", "About these clips")
    for name, clip in zip(NAMES, CLIPS, strict=True):
        SAVERS[suffix](path := write(f"{name}.{suffix}", ""), clip)
        if zipped:
            path.rename(f"{path}.gz").write_bytes(
                gzip.compress(path.with_name(path.name + ".gz").read_bytes())
            )
    data = read(tmp_path)
    np.testing.assert_allclose(list(data), CLIPS, atol=2e-4)
    assert data.labels.tolist() == LABELS and not data.windowed
    assert data.rate == (10 if suffix in ("npz", "mat", "edf") else None)
    assert data.channels == (("a", "b") if suffix in ("csv", "mat", "edf") else None)
    new = read(next((tmp_path / "storm").glob("4.*")), like=data)
    np.testing.assert_allclose(list(new), CLIPS[4:5], atol=2e-4)


@pytest.mark.parametrize("pattern", ["{label}/s{label}{n}/a.txt", "s{n}/{label}/a.txt"])
def test_subject_folders_are_groups(tmp_path, write, pattern):
    for label in ("ill", "well"):
        for n in range(3):
            write(pattern.format(label=label, n=n), noise(9).tolist())
    data = read(tmp_path)
    assert sorted(data.labels) == ["ill"] * 3 + ["well"] * 3
    assert all(
        group in name and group[0] == "s" for group, name in zip(data.groups, data.ids, strict=True)
    )


@pytest.mark.parametrize("header", [["File,Label,Subject"], []])
def test_a_manifest(write, header):
    for name, clip in zip(NAMES, CLIPS, strict=True):
        SAVERS["csv"](write(f"{name}.csv", ""), clip)
    lines = [
        *header,
        *rows([f"{name}.csv" for name in NAMES], [1, 0] * 3, ["ann", "007", "NA"] * 2),
    ]
    data = read(write("list.csv", lines))
    np.testing.assert_allclose(list(data), CLIPS)
    assert data.labels.tolist() == [1, 0] * 3 and data.groups.tolist() == ["ann", "007", "NA"] * 2
    assert data.ids[0] == "quiet/0.csv"
    with pytest.raises(InputError, match=r"list.csv, line \d.*there is no file .*gone.csv"):
        read(write("list.csv", [*lines, "gone.csv,1,ann"]))


def test_channels_are_matched_by_name_across_files(write):
    first = write("a/1.csv", "left,right\n1.5,2\n3,4\n")
    assert (
        numbers(read(first, write("b/1.csv", "Right,LEFT\n2,1.5\n4,3\n")))
        == [[[1.5, 2], [3, 4]]] * 2
    )
    with pytest.raises(InputError, match="lacks the channels 'right'"):
        read(first, write("b/1.csv", "left,middle\n2,1.5\n4,3\n"))


def test_files_at_different_rates_are_refused(write):
    paths = [
        write(f"{step}/a.csv", ["time,v", *rows(stamps(9, step), noise(9))]) for step in (1, 2)
    ]
    with pytest.raises(InputError, match=r"1 Hz but .* at 0.5 Hz"):
        read(*paths)


def test_one_long_recording_per_class_is_cut_into_windows(write):
    data = read(*(write(f"{name}.txt", noise(2048).tolist()) for name in ("normal", "worn")))
    assert data.windowed and data.groups is None and set(data.lengths) == {64}
    assert (data.labels == "worn").tolist() == (data.starts >= 2048).tolist()


@pytest.fixture
def long_form():
    case = np.repeat(np.arange(6), 40)
    columns = {"case": case, "time": np.tile(np.arange(40) / 4, 6), "age": case * 7}
    columns |= {"x": CLIPS[..., 0].ravel(), "y": CLIPS[..., 1].ravel()}
    return pd.DataFrame(columns | {"subject": case // 2, "label": np.repeat(LABELS, 40)})


@pytest.mark.parametrize("order", [["case", "time"], ["time", "case"], ["x"]])
@pytest.mark.parametrize("as_file", [False, True])
def test_a_long_form_table_in_any_order(long_form, write, order, as_file):
    frame = long_form.sort_values(order)
    with pytest.warns(Notice, match="constant within each case.*'age'"):
        data = read(write("long.csv", frame.to_csv(index=False)) if as_file else frame)
    data = data[np.argsort(data.ids)]
    assert numbers(data) == CLIPS.tolist() and data.channels == ("x", "y") and data.rate == 4
    assert data.labels.tolist() == LABELS and data.groups.tolist() == list("001122")


def test_a_long_form_table_with_labels_in_a_second_table(long_form):
    data = read(long_form.drop(columns="label"), labels=dict(enumerate(LABELS)))
    assert data.labels.tolist() == LABELS


@pytest.fixture
def pump():
    state = (np.arange(400) // 100) % 2
    columns = {"row_id": np.arange(400), "flow": noise(400), "valve": np.arange(400) // 7 % 2}
    columns |= {"code": state * 3, "changepoint": np.diff(state, prepend=0) != 0, "broken": state}
    return pd.DataFrame(columns, pd.date_range("2024-01-01", periods=400, freq="s")).astype(float)


def test_ids_and_second_labels_are_not_channels(pump):
    with pytest.warns(Notice, match="gives the label away.*'code'"):
        data = read(pump, label="broken")
    assert data.channels == ("flow", "valve") and data.rate == 1
    assert read(pump, label="broken", channels=["code", "flow"]).channels == ("code", "flow")


def test_new_data_has_the_training_channels_with_or_without_labels(pump):
    trained = read(pump, label="broken")
    for new in (pump[pump.columns[::-1]], pump[["valve", "flow"]], pump.assign(broken=np.nan)):
        np.testing.assert_array_equal(read(new, like=trained).values, trained.values)
    assert read_whole(pump, like=trained).incidents.tolist() == [[100, 200], [300, 400]]
    with pytest.raises(InputError, match="no column 'flow'"):
        read(pump.drop(columns="flow"), like=trained)


def test_a_model_says_how_to_read(pump):
    trained = read(pump, label="broken")
    model = SimpleNamespace(model_=SimpleNamespace(like=trained.read_options))
    assert read(pump[["valve", "flow"]], like=model).channels == trained.channels


def test_a_missing_row_label_is_never_a_negative(pump):
    pump.loc[pump.index[17], "broken"] = np.nan
    with pytest.raises(InputError, match="row 18, column 'broken': the label is missing"):
        read(pump, label="broken")


def test_a_slip_in_one_label_is_refused_and_not_dropped_with_its_windows(pump):
    pump["broken"] = np.where(pump["broken"], "yes", "no")
    pump.loc[pump.index[17], "broken"] = "n0"
    with pytest.raises(InputError, match=r"3 labels.*'n0' fill no window"):
        read(pump, label="broken")


SERIES = noise(6, 30)


@pytest.mark.parametrize(
    "lines",
    [
        rows([1, 2] * 3, *SERIES.T, separator="\t"),
        [
            "  " + row
            for row in rows(["1.0000000e+00", "2.0000000e+00"] * 3, *SERIES.T, separator="   ")
        ],
        rows(*SERIES.T, [1, 2] * 3),
        [
            "id," + ",".join(f"X{n + 1}" for n in range(30)) + ",y",
            *rows("abcdef", *SERIES.T, [1, 2] * 3),
        ],
        ["label," + ",".join(map(str, range(30))), *rows([1, 2] * 3, *SERIES.T)],
    ],
)
def test_a_series_on_each_row(write, lines):
    data = read(write("rows.tsv", lines))
    assert numbers(data) == SERIES[..., None].tolist() and data.labels.tolist() == [1, 2] * 3
    for new in (lines, rows(*SERIES.T), rows(*SERIES[:1].T)):
        assert numbers(read(write("new.tsv", new), like=data))[0] == numbers(data)[0]


def test_whole_numbers_in_an_unlabelled_series_are_not_taken_for_a_label(write):
    steps = np.random.default_rng(0).integers(1, 3, (8, 30))
    trained = read(write("train.tsv", rows([1, 2] * 4, *steps.T, separator="\t")))
    new = read(write("new.tsv", rows(*steps.T, separator="\t")), like=trained)
    assert numbers(new) == numbers(trained) and new.labels is None


@pytest.mark.parametrize("padding", ["", ",NaN"])
def test_series_of_different_lengths(write, padding):
    lengths = [30, 11, 25, 18, 14, 9]
    lines = [
        ",".join(map(str, [n % 2, *SERIES[n, :size]])) + padding * (30 - size)
        for n, size in enumerate(lengths)
    ]
    data = read(write("rows.csv", lines))
    assert data.lengths.tolist() == lengths and data.labels.tolist() == [0, 1] * 3
    assert data.case(5)[:, 0].tolist() == SERIES[5, :9].tolist()


TS = "# note\n@problemName p\n@classLabel true Malignant NA2\n@data\n"


def test_ts_keeps_gaps_lengths_and_the_spelling_of_labels(write):
    data = read(write("a.ts.gz", TS + "1,?,3:4,5,6:Malignant\n7,8:9,10:NA2\n"))
    np.testing.assert_array_equal(data.values, [[1, 4], [np.nan, 5], [3, 6], [7, 9], [8, 10]])
    assert data.lengths.tolist() == [3, 2] and data.labels.tolist() == ["Malignant", "NA2"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1,2:3,4", "line 6: the label is missing"),
        ("1,2:NA2", "line 6: the case has 1 channels"),
        ("1,x:3,4:NA2", "line 6, channel 1, value 2: 'x'"),
    ],
)
def test_a_faulty_ts_line_is_refused(write, line, cause):
    with pytest.raises(InputError, match=cause):
        read(write("a.ts", f"{TS}1,2:3,4:NA2\n{line}"))


def test_arrays_of_many_cases(tmp_path):
    np.save(tmp_path / "X.npy", CLIPS.transpose(0, 2, 1))
    np.save(tmp_path / "y.npy", [0, 1] * 3)
    np.savez(tmp_path / "both.npz", X=CLIPS, y=[0, 1] * 3)
    for data in (read(tmp_path / "X.npy", labels=tmp_path / "y.npy"), read(tmp_path / "both.npz")):
        assert numbers(data) == CLIPS.tolist() and data.labels.tolist() == [0, 1] * 3


def test_one_array_is_mapped_not_copied(tmp_path):
    np.save(tmp_path / "a.npy", CLIPS[0].astype(np.float32))
    assert read(tmp_path / "a.npy", window=10).values.filename == tmp_path / "a.npy"


def test_a_pickle_is_never_loaded(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{}], object), allow_pickle=True)
    with pytest.raises(InputError, match="never loaded"):
        read(tmp_path / "a.npy")


@pytest.mark.parametrize("suffix", ["npy", "npz", "mat", "edf"])
@pytest.mark.parametrize("kept", [0, 100, -30])
def test_a_cut_off_binary_file_is_refused(write, suffix, kept):
    SAVERS[suffix](path := write(f"a.{suffix}", ""), CLIPS[0])
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match=rf"a.{suffix} is (not a whole|cut off)"):
        read(path)


def test_edf_annotations_label_the_recording(tmp_path):
    notes = [edfio.EdfAnnotation(20, 10, "seizure"), edfio.EdfAnnotation(25, 20, "artefact")]
    save_edf(tmp_path / "a.edf", noise(600, 2), notes)
    save_edf(tmp_path / "b.edf", noise(600, 2, seed=1))
    data = read(tmp_path, positive="seizure", window="4s", stride="2s")
    assert data.ids[data.labels == "seizure"].tolist() == [
        f"a.edf@{n}" for n in range(180, 281, 20)
    ]
    assert read_whole(tmp_path / "a.edf", like=data).incidents.tolist() == [[200, 300]]
    with pytest.raises(InputError, match=r"no sample has the label 'fit'.*'seizure'"):
        read(tmp_path / "a.edf", positive="fit")


def test_edf_files_of_which_only_some_have_annotations(tmp_path):
    save_edf(tmp_path / "night1.edf", noise(600, 2))
    save_edf(tmp_path / "night2.edf", noise(600, 2), [edfio.EdfAnnotation(20, 10, "seizure")])
    data = read(tmp_path)
    assert {name[:6] for name in data.ids[data.labels == "seizure"]} == {"night2"}


@pytest.mark.parametrize(
    ("name", "cause"),
    [("a.xlsx", "not a whole workbook"), ("a.zip", "unpack"), ("README.md", "documentation")],
)
def test_other_files_are_refused_with_advice(write, name, cause):
    with pytest.raises(InputError, match=cause):
        read(write(name, "PK"))


def test_nothing_to_read(tmp_path):
    for source, cause in [
        (tmp_path, "no data files"),
        (tmp_path / "a", "no such file"),
        (7, "got a int"),
    ]:
        with pytest.raises(InputError, match=cause):
            read(source)


def test_one_stray_spelling_does_not_split_a_case(long_form):
    long_form.loc[3, "label"] = "Quiet"
    assert read(long_form).labels.tolist() == LABELS


def test_many_cases_sorted_by_time_are_told_apart():
    frame = pd.DataFrame(
        {"time": np.repeat(range(3), 300), "id": np.tile(range(300), 3), "v": noise(900)}
    )
    assert read(frame).lengths.tolist() == [3] * 300


def test_a_y_that_is_no_label_stays_a_channel():
    steps = np.arange(40) % 3
    assert read(pd.DataFrame({"x": steps, "y": steps % 2, "z": steps})).channels == ("x", "y", "z")
    assert read(pd.DataFrame({"ds": stamps(40), "y": steps})).channels == ("y",)


def test_a_channel_on_each_row_of_a_long_table():
    frame = pd.DataFrame(
        {"time": np.repeat(range(9), 2), "sensor": ["a", "b"] * 9, "value": noise(18)}
    )
    data = read(frame)
    assert data.channels == ("a", "b") and numbers(data) == [noise(18).reshape(9, 2).tolist()]


@pytest.mark.parametrize("dropped", [[], ["time"]])
def test_a_case_column_of_any_name(long_form, dropped):
    frame = long_form.drop(columns=["age", "subject", *dropped]).rename(columns={"case": "wafer"})
    data = read(frame)
    assert numbers(data) == CLIPS.tolist() and data.labels.tolist() == LABELS


def test_a_column_that_numbers_long_cases_is_no_channel():
    case = np.arange(1800) // 300
    frame = pd.DataFrame({"lot": case, "value": noise(1800), "label": case % 2})
    assert read(frame).channels == ("value",)


def test_a_folder_with_its_list_of_labels(tmp_path, write):
    for n in range(2):
        write(f"{n}.txt", noise(9, seed=n).tolist())
    write("labels.csv", "filename,label\n1.txt,bad\n0.txt,good\n")
    assert read(tmp_path).labels.tolist() == ["bad", "good"]
    assert read(write("list.csv", "filename,label\n1,bad\n0,good\n")).lengths.tolist() == [9, 9]


def test_a_second_file_with_a_label_for_each_sample(tmp_path):
    np.save(tmp_path / "x.npy", noise(400, 2))
    np.save(tmp_path / "y.npy", np.arange(400) // 300)
    assert read_whole(tmp_path / "x.npy", labels=tmp_path / "y.npy").incidents.tolist() == [
        [300, 400]
    ]


def test_true_and_false_are_a_channel_or_a_label(write):
    lines = [
        "door,flow,is_fault",
        *rows(["TRUE", "false"] * 20, noise(40), [False] * 20 + [True] * 20),
    ]
    data = read(write("a.csv", lines))
    assert data.values[:2, 0].tolist() == [1, 0] and data.labels.dtype == bool


def test_matlab_variables_that_describe_the_signal(tmp_path):
    path, state = tmp_path / "a.mat", np.arange(400) // 300
    scipy.io.savemat(path, {"eeg": noise(3, 400), "label": state, "Fs": 250})
    whole = read_whole(path)
    assert whole.data.values.tolist() == noise(3, 400).T.tolist() and whole.data.rate == 250
    assert whole.incidents.tolist() == [[300, 400]]
    scipy.io.savemat(path, {"X": SERIES, "y": [0, 1, 0, np.nan, 0, 1]})
    with pytest.raises(InputError, match="label 4 is missing"):
        read(path)
    scipy.io.savemat(path, {"before": SERIES, "after": SERIES + 1})
    with pytest.raises(InputError, match="several arrays, 'before', 'after'"):
        read(path)
    assert numbers(read(path, like=read(path, channels="before")))[0] == SERIES[0, :, None].tolist()


def test_parquet_and_bdf(long_form, tmp_path):
    long_form.to_parquet(tmp_path / "a.parquet")
    assert numbers(read(tmp_path / "a.parquet")) == CLIPS.tolist()
    signal = edfio.BdfSignal(CLIPS[0, :, 0], 10, label="a", physical_range=(-5, 5))
    edfio.Bdf([signal]).write(tmp_path / "a.bdf")
    np.testing.assert_allclose(read(tmp_path / "a.bdf").values, CLIPS[0, :, :1], atol=1e-6)


def test_a_row_with_a_run_of_columns_for_each_channel():
    values = noise(12, 2, 30)
    names = [f"acc_{axis}_{step}" for axis in "xy" for step in range(30)]
    frame = pd.DataFrame(values.reshape(12, 60), columns=names)
    data = read(frame.assign(age=np.arange(12) + 0.5, label=np.arange(12) % 2))
    assert data.channels == ("acc_x", "acc_y") and np.array_equal(data.case(3), values[3].T)
    one = read(frame, channels="acc_y")
    assert np.array_equal(read(frame, like=one).case(3), values[3, 1:].T)


def test_channels_are_chosen_from_a_ts_file(write):
    path = write("a.ts", ["@classLabel true a b", "@data", "1,2:3,4:a", "5,6:7,8:b"])
    assert numbers(read(path, like=read(path, channels=2))) == [[[3], [4]], [[7], [8]]]


def test_a_row_of_totals_is_no_case(write):
    lines = ["case,time,a", *(f"r{n // 9},{n % 9},{n}.5" for n in range(27)), "Total,108,364.5"]
    with pytest.warns(Notice, match="totals.*line 29: 'Total"):
        assert read(write("a.csv", lines)).lengths.tolist() == [9] * 3


@pytest.mark.parametrize("names", [None, ["instances", "timepoints"]])
def test_a_frame_indexed_by_case_and_step(names):
    index = pd.MultiIndex.from_product([range(6), range(20)], names=names)
    data = read(pd.DataFrame(noise(120, 2), index, ["a", "b"]), labels=np.arange(6) % 2)
    assert data.channels == ("a", "b") and data.lengths.tolist() == [20] * 6


def test_groups_beside_an_array_are_kept(tmp_path):
    np.savez(tmp_path / "a.npz", X=noise(12, 40), y=np.arange(12) % 2, groups=np.arange(12) // 3)
    assert read(tmp_path / "a.npz").groups.tolist() == list("000111222333")
    with pytest.raises(InputError, match="no array 'site'"):
        read(tmp_path / "a.npz", group="site")


def test_a_file_of_labels_is_not_read_as_a_class(tmp_path):
    np.save(tmp_path / "X_train.npy", noise(12, 40))
    np.save(tmp_path / "y_train.npy", np.arange(12) % 2)
    with pytest.raises(InputError, match=r"y_train\.npy seems to hold labels"):
        read(tmp_path)
    assert read(tmp_path, labels=tmp_path / "y_train.npy").labels.tolist() == [0, 1] * 6
