"""Values decide, names break ties, and two plausible readings are refused."""

import json
import time

import numpy as np
import pandas as pd
import pytest

from amsapr import InputError, Notice, read
from amsapr.readers import read_described, read_text, read_whole
from tests.readers.helpers import noise, numbers, rows, stamps, strings, tokens

RNG = np.random.default_rng(0)
A, B = noise(60), noise(60, seed=1)
TICKS = np.arange(60)


def walk(*shape):
    return noise(*shape).cumsum(axis=0).round(4)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"ignore": "c"}, "`ignore` names 'c'"),
        ({"positive": "zzz"}, "'zzz'"),
        ({"negative": "zzz"}, "'zzz'"),
        ({"keep_case": True}, "`keep_case` has nothing to apply to"),
        ({"keep_endings": True}, "`keep_endings` has nothing"),
        ({"sheet": "a"}, "`sheet` has nothing"),
        ({"folder_level": 1}, "`folder_level` has nothing"),
        ({"label": ["a", "b"]}, "takes one value"),
    ],
)
def test_an_option_that_matches_nothing_is_refused(write, options, cause):
    with pytest.raises(InputError, match=cause):
        read(write("a.csv", ["a,b,label", *rows(A, B, TICKS // 30)]), **options)


@pytest.mark.parametrize(
    ("name", "values", "rate"),
    [
        ("timestamps", (1710400000 + TICKS / 250).round(3), 250),
        ("k", 1710400000000 + TICKS * 10, 100),
        ("Elapsed Time (ms)", TICKS * 20, 50),
        ("time_us", 1_200_000_000 + TICKS * 1000, 1000),
        ("time", (45292 + TICKS / 1440).round(6), 1 / 60),
        ("packet", TICKS % 16, None),
        ("odometer", np.abs(B).cumsum().round(3), None),
        ("left", 600 - TICKS, None),
    ],
)
def test_a_clock_or_a_counter_is_no_channel(write, name, values, rate):
    data = read(write("a.csv", [f"TP9,{name}", *rows(A, values)]))
    assert data.channels == ("TP9",) and data.rate == (rate and pytest.approx(rate, rel=1e-3))


def test_a_second_clock_and_bookkeeping_are_named_and_left_out(write):
    columns = [1710400000 * 10**9 + TICKS * 10**7, TICKS / 100, A, [""] * 60, [7] * 60, B]
    path = write("a.csv", ["time,seconds_elapsed,z,spare,gain,position", *rows(*columns)])
    with pytest.warns(Notice) as notices:
        data = read(path)
    assert data.channels == ("z", "position") and data.rate == pytest.approx(100)
    said = " ".join(str(notice.message) for notice in notices)
    assert all(name in said for name in ("'seconds_elapsed'", "'spare'", "'gain'"))
    assert numbers(read(path, like=data)) == numbers(data)


def test_a_channel_that_is_idle_in_one_file_stays(write):
    idle = write("a/1.csv", ["a,b", *rows(A, [0] * 60)])
    assert read(idle, write("b/1.csv", ["a,b", *rows(A, B)])).channels == ("a", "b")


def test_what_is_left_out_of_a_headerless_table_carries_over(write):
    path = write("a.csv", rows(TICKS, A, [1] * 60, B))
    data = read(path)
    assert numbers(data) == numbers(read(path, like=data)) == [np.c_[A, B].tolist()]


@pytest.mark.parametrize("name", ["host", "rack"])
@pytest.mark.parametrize("order", ["by time", "by host", "jittered"])
def test_hosts_are_recordings(name, order):
    frame = pd.DataFrame({"timestamp": np.repeat(np.arange(300.0), 2), name: ["a", "b"] * 300})
    frame["cpu"] = noise(600)
    frame["timestamp"] += (order == "jittered") * np.tile([0, 0.25], 300)
    data = read(frame.sort_values(name, kind="stable") if order == "by host" else frame)
    assert data.ids.tolist() == ["a", "b"] and data.rate == 1
    assert data.case(1)[:, 0].tolist() == noise(600)[1::2].tolist()


VALUES = noise(2, 30, 2)  # host, time, metric
LONG = [
    (host, stamps(30)[step], metric, VALUES[h, step, m])
    for h, host in enumerate(["web1", "web2"])
    for m, metric in enumerate(["cpu", "mem"])
    for step in range(30)
]
INFLUX = "#group,false,false,true,true,false,false,true,true,true\n#default,_result,,,,,,,,\n"
INFLUX += ",result,table,_start,_stop,_time,_value,_field,_measurement,host\n"
EXPORTS = {
    "prometheus.csv": "timestamp,__name__,value,instance,job\n"
    + "".join(f"{t},{m},{v},{h},node\n" for h, t, m, v in sorted(LONG, key=lambda row: row[1])),
    "units.csv": "time,host,metric,unit,value\n"
    + "".join(f"{t},{h},{m},{'%' if m == 'cpu' else 'MB'},{v}\n" for h, t, m, v in LONG),
    "influx.csv": "".join(
        ("\n" + INFLUX) * (n % 60 == 0)
        + f",,{n // 30},2024-01-01T00:00:00Z,2024-02-01T00:00:00Z,{t}Z,{v},{m},system,{h}\n"
        for n, (h, t, m, v) in enumerate(LONG)
    ),
    "metrics.jsonl": "".join(
        json.dumps({"time": t, "host": h, "metric": m, "value": v}) + "\n" for h, t, m, v in LONG
    ),
    "query.json": json.dumps(
        {
            "status": "success",
            "data": {
                "result": [
                    {
                        "metric": {"__name__": LONG[n][2], "instance": LONG[n][0]},
                        "values": [[1.7e9 + k, str(LONG[n + k][3])] for k in range(30)],
                    }
                    for n in range(0, 120, 30)
                ]
            },
        }
    ),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_metrics_become_channels_and_hosts_recordings(write, name):
    path = write(name, EXPORTS[name])
    data = read(path)
    assert data.channels == ("cpu", "mem") and data.ids.tolist() == ["web1", "web2"]
    assert numbers(data) == numbers(read(path, like=data)) == VALUES.tolist() and data.rate == 1
    chosen = read(path, channels="mem")
    assert numbers(chosen) == numbers(read(path, like=chosen)) == VALUES[..., 1:].tolist()


def test_grafanas_series_are_channels(write):
    lines = ["sep=;", "Series;Time;Value", *(f'"{m}";{t};{v}' for _, t, m, v in LONG[:60])]
    data = read(write("a.csv", lines))
    assert data.channels == ("cpu", "mem") and numbers(data) == VALUES[:1].tolist()


def test_a_slower_metric_holds_its_value():
    fast = pd.DataFrame({"time": np.arange(30.0), "metric": "cpu", "value": A[:30]})
    slow = pd.DataFrame({"time": np.arange(0.1, 30, 3), "metric": "disk", "value": B[:10]})
    data = read(pd.concat([fast, slow], ignore_index=True))
    assert numbers(data) == [np.c_[A[:30], B[:10].repeat(3)].tolist()]


@pytest.mark.parametrize(("keys", "flags"), [(["a", "b"], "`metric`.*`case`"), ([3, 8], "`case`")])
def test_a_key_that_could_be_either_is_refused(keys, flags):
    frame = pd.DataFrame({"time": np.repeat(range(30), 2), "what": keys * 30, "value": A})
    with pytest.raises(InputError, match=flags):
        read(frame)
    assert len(read(frame, case="what")) == 2 == len(read(frame, metric="what").channels)


def test_with_no_header_words_in_turn_may_be_metrics(write):
    path = write("a.csv", rows(np.repeat(stamps(30), 2), ["load", "queue"] * 30, A))
    with pytest.raises(InputError, match=r"`metric`.*`case`"):
        read(path)
    assert numbers(read(path, metric=2)) == [A.reshape(30, 2).tolist()]


def test_with_no_header_the_run_is_the_case_and_the_word_is_its_label(write):
    data = read(write("a.csv", rows(TICKS % 30, TICKS // 30, A, np.repeat(["ok", "bad"], 30))))
    assert numbers(data) == A.reshape(2, 30, 1).tolist() and data.labels.tolist() == ["ok", "bad"]


def test_a_name_gives_no_role_that_the_values_deny():
    frame = pd.DataFrame({"x": TICKS * 7 % 61, "y": TICKS * 9 % 61, "seq": "ACGTAC"})
    assert read(frame).labels is None


def test_names_that_differ_by_a_sign(write):
    first = write("a/1.csv", ["V+,V-", *rows(A, B)])
    data = read(first, write("b/1.csv", ["v-,v+", *rows(B, A)]))
    assert numbers(data) == [np.c_[A, B].tolist()] * 2
    assert read(first, ignore="V-").channels == ("V+",)


def test_rows_that_end_in_a_semicolon(write):
    moves = np.repeat(["Walking", "Jogging"], 30)
    lines = rows([33] * 60, moves, 49105962326000 + TICKS * 5 * 10**7, A, B, -A)
    data = read(write("a.txt", [f"{line};" for line in lines]), window=10)
    assert data.values.tolist() == np.c_[A, B, -A].tolist() and set(data.labels) == set(moves)


@pytest.mark.parametrize("values", [walk(300, 3) + 500, 3 * noise(300, 3) + 50, 9 * noise(300, 3)])
def test_whole_numbers_between_blanks_that_are_channels(write, values):
    data = read(write("a.txt", rows(*values.astype(int).T, separator=" ")))
    assert numbers(data) == [values.astype(int).tolist()]


@pytest.mark.parametrize("between", [" ", "\n"])
def test_system_calls_are_tokens(tmp_path, write, between):
    calls = RNG.choice([3, 4, 5, 6, 33, 45, 91, 102, 168, 192, 197, 240, 265], (8, 120)).astype(str)
    for n, trace in enumerate(calls):
        write(f"{'ab'[n // 4]}/{n}.txt", between.join(trace))
    assert tokens(read(tmp_path)) == calls.tolist()


def test_whole_numbers_that_could_be_either_are_refused(write):
    path = write("a.txt", rows(*RNG.integers(0, 20, (3, 200)), separator=" "))
    with pytest.raises(InputError, match="'samples' or 'lines'"):
        read(path)
    assert read(path, layout="lines").is_symbolic and not read(path, layout="samples").is_symbolic


def test_which_way_time_runs_in_a_bare_matrix(write):
    assert read(write("a.csv", rows(*walk(2000, 32).T))).lengths.tolist() == [2000]
    assert read(write("b.csv", rows(*walk(32, 2000)))).lengths.tolist() == [32] * 2000
    with pytest.raises(InputError, match="'samples' or 'series'"):
        read(write("c.csv", rows(*noise(32, 2000))))


def test_nothing_falls_back_to_tokens(write):
    ts = "# note\n@problemName p\n@classLabel true a b\n@data\n1,2:a\n3,4:b\n"
    assert numbers(read(write("a.txt", ts))) == [[[1], [2]], [[3], [4]]]
    with pytest.raises(InputError, match="no table"):
        read(write("b.txt", ["run 1.5 2.5", "2.5 x", "0.5 1.5 7.5 y 8.5", "4.5"]))


@pytest.mark.parametrize("ids", [1000 + TICKS // 5, [f"T-{n // 5}" for n in TICKS]])
def test_an_event_log_under_other_names(ids):
    steps = np.tile(["new", "check", "fix", "check", "done"], 12)
    frame = pd.DataFrame({"Vorgang": ids, "Schritt": steps, "Wann": stamps(60), "Preis": 5})
    with pytest.warns(Notice, match="'Schritt' is taken for the activity"):
        assert tokens(read(frame)) == steps.reshape(12, 5).tolist()
    with pytest.raises(InputError, match=r"`activity`.*'samples'"):
        read(frame.assign(Preis=A))


def test_an_event_log_with_a_window_is_still_one():
    frame = pd.DataFrame({"case": TICKS // 6, "activity": list("abcdef") * 10, "time": stamps(60)})
    assert strings(read(frame, window=3)) == ["abc", "def"] * 10


def test_attributes_of_cases_and_events():
    frame = pd.DataFrame({"case": TICKS // 3, "activity": list("abc") * 20, "time": stamps(60)})
    frame = frame.assign(age=TICKS // 3 + 20, dose=["", "1.5", ""] * 20, final_cost=TICKS // 3)
    with pytest.warns(Notice, match="known only at a case's end.*'final_cost'"):
        data = read(frame.assign(ward=np.where(TICKS % 3, "", "east")))
    assert data[1:3].case_attributes["age"].tolist() == [21, 22]
    assert list(data.case_attributes) == ["age", "ward"]
    np.testing.assert_array_equal(data.step_attributes["dose"][:3], [np.nan, 1.5, np.nan])
    assert list(read(frame[:1].rename(columns=str.upper), like=data).step_attributes) == ["dose"]


@pytest.mark.parametrize(
    "header", ["{kind}|P{n}|N{n}_HUMAN x OS=Homo", "Y:{n}03-{n}63", "{x}:1{n}-2{n}"]
)
def test_a_fasta_header_that_holds_no_label(write, header):
    names = (header.format(kind=["sp", "tr"][n % 2], x="XY"[n % 2], n=n) for n in range(1, 13))
    assert read(write("a.fa", [f">{name}\nMKVLA" for name in names])).labels is None


def test_crossed_folders(tmp_path, write):
    for root, classes in (("known", ["seizure", "normal"]), ("other", ["left", "right"])):
        for name in (f"{label}/{person}" for label in classes for person in ("alice", "bob")):
            write(f"{root}/{name}/1.txt", A.tolist())
    data = read(tmp_path / "known")
    assert set(data.labels) == {"seizure", "normal"} and set(data.groups) == {"alice", "bob"}
    with pytest.raises(InputError, match="`folder_level`"):
        read(tmp_path / "other")
    assert set(read(tmp_path / "other", folder_level=1).labels) == {"left", "right"}
    assert set(read(tmp_path / "other", positive="left").labels) == {"left", "right"}


@pytest.mark.parametrize(("positive", "first"), [(None, "AMP"), ("AMP.tr", "AMP.tr")])
def test_test_files_are_labelled_as_the_training_files_were(write, positive, first):
    files = {n: write(f"{n}.fa", ">a\nMKV\n") for n in ("AMP.tr", "DECOY.tr", "AMP.te", "DECOY.te")}
    trained = read(files["AMP.tr"], files["DECOY.tr"], positive=positive)
    new = read(files["AMP.te"], files["DECOY.te"], like=trained)
    assert new.labels.tolist() == trained.labels.tolist() and new.labels[0] == first
    assert read(files["AMP.te"], like=trained).labels.tolist() == [first]


def test_a_start_and_a_rate_above_the_samples(write):
    with pytest.warns(Notice, match="a start time and a rate"):
        data = read(write("EDA.csv", ["1710400000.0", "4.0", *(1 + A / 9)]))
    assert data.rate == 4 and data.values[:, 0].tolist() == (1 + A / 9).tolist()
    path = write("b.csv", ["4096", *A])
    with pytest.raises(InputError, match=r"line 1: '4096' is far.*`skip`"):
        read(path)
    assert [len(read(path, skip=skip).values) for skip in (0, 1)] == [61, 60]


LOGGERS = {
    "station.dat": [
        '"TOA5","Hill","CR1000","1234","CR1000.Std.32","CPU:x.CR1","5678","Table1"',
        '"TIMESTAMP","RECORD","a","b"',
        '"TS","RN","Volts","Deg C"',
        '"","","Min","Avg"',
        *rows([f'"{time}"' for time in stamps(60)], TICKS, A, B),
    ],
    "scope.lvm": [
        "LabVIEW Measurement\t\nWriter_Version\t2\nSeparator\tTab\nDate\t2024/01/30",
        "Time\t10:00:00.5\n***End_of_Header***\t\n\t\nChannels\t2\t\t\nSamples\t60\t60\t",
        "Date\t2024/01/30\t2024/01/30\t\nY_Unit_Label\tVolts\tVolts\t\nX_Dimension\tTime\tTime\t",
        "X0\t0.0E+0\t0.0E+0\t\nDelta_X\t1.0\t1.0\t\n***End_of_Header***\t\t\t",
        "X_Value\ta\tb\tComment",
        *rows(TICKS * 1.0, A, B, separator="\t"),
    ],
    "r.txt": ['"time" "a" "b"', *rows([f'"{n + 1}"' for n in TICKS], TICKS, A, B, separator=" ")],
    "meter.csv": ["Model,X9", "Rate,1", "Time,10:00:00", "", "t,a,b", "s,V,V", *rows(TICKS, A, B)],
}


@pytest.mark.parametrize("name", LOGGERS)
def test_what_instruments_write(write, name):
    data = read(write(name, LOGGERS[name]))
    assert data.channels == ("a", "b") and data.rate == 1
    assert data.values.tolist() == np.c_[A, B].tolist()


@pytest.mark.parametrize(
    "times",
    [
        ["31-May-2023", "01-Jun-2023"],
        ["2023/05/31 12:00:00 AM", "2023/06/01 12:00:00 AM"],
        ["Wed May 31 00:00:00 2023", "Thu Jun  1 00:00:00 2023"],
        ["31/May/2023:09:00:00 +0900", "01/Jun/2023:09:00:00 +0900"],
        ["2023-05-31 01:00:00+0100 [Europe/London]", "2023-06-01T01:00+01:00[Europe/London]"],
        ["May 31, 2023", "June 1, 2023"],
        ["20230531T000000", "20230601T000000.0"],
        pd.array(pd.to_datetime(["2023-05-31", "2023-06-01"]), "timestamp[ns][pyarrow]"),
    ],
)
def test_dates(times):
    data = read(pd.DataFrame({"when": times, "value": [1.5, 0.5]}))
    assert data.times.tolist() == np.array(["2023-05-31", "2023-06-01"], "M8[us]").tolist()


@pytest.mark.parametrize(
    "table",
    [
        "Nr,Von,Bis\n1,10,19\n2,40,44",
        "raised at,cleared at,severity\n10,19,3\n40,44,1",
        "onset (ms),duration (ms)\n10000,10000\n40000,5000",
        "onset\tduration\ttrial_type\n0\t10\tbckg\n10\t10\tsz\n20\t20\tbckg\n40\t5\tsz\n50\tn/a\tn/a",
        "10\t19\tcough\n40\t44\tcough",
    ],
)
def test_tables_of_incidents(write, table):
    frame = pd.DataFrame({"time": TICKS, "value": A})
    found = read_whole(frame, incidents=write("i.txt", table)).incidents
    assert found.tolist() == [[10, 20], [40, 45]]


def test_time_is_linear_in_cases_and_incidents():
    def seconds(cases):
        frame = pd.DataFrame({"case": np.arange(cases).repeat(4), "value": noise(4 * cases)})
        listed = pd.DataFrame({"case": range(0, cases, 2), "start": 1, "end": 2})
        start = time.process_time()
        assert len(read_whole(frame, incidents=listed).incidents) == cases // 2
        return time.process_time() - start

    assert seconds(8000) < 24 * seconds(1000)


@pytest.mark.parametrize("encoding", ["utf-16-be", "utf-16-le", "cp1252", "utf-8"])
def test_an_accent_far_down_a_file(write, encoding):
    text = "sequence,label\n" + "ABABABABABABABAB,a\n" * 20_000 + "BA,é\n"
    text = "\ufeff" + text if "16" in encoding else text
    assert read(write("a.csv", text.encode(encoding))).labels[-1] == "é"


def test_the_role_of_each_column_is_given_with_its_reason(write):
    reading = read_described(
        write("a.csv", ["when,a,note", *rows(stamps(60), A, TICKS.astype(str) + "x!")])
    )
    assert reading.columns == (
        ("when", "time", "it holds dates"),
        ("a", "channel", "it holds measurements"),
        ("note", "unused", "text"),
    )


def test_rows_of_a_stream_stay_as_they_are_sent():
    frame = pd.DataFrame({"time": stamps(60), "a": A, "b": B, "label": TICKS // 30})
    trained = read(frame)
    one = read_text(f"time,a,b,label\n{stamps(1)[0]},1.5,,\n", like=trained)
    np.testing.assert_array_equal(one.data.values, [[1.5, np.nan]])
    assert one.data.ids is None and one.window == 4 and one.data.rate == 1
    lines = ["time,b,a", *rows(stamps(3, 600)[::-1], [1, 1, 1], [1, 2, 3])]
    assert read_text("\n".join(lines), like=trained).data.values.tolist() == [
        [1, 1],
        [2, 1],
        [3, 1],
    ]


def test_files_that_start_alike_but_differ(tmp_path, write):
    texts = [f"a;b\n{'1;2' if n else '1.5;2'}\n3{',' if n == 3 else '.'}5;4\n" for n in range(6)]
    texts[4] = "b;a\n2;1\n4;3.5\n"
    for n, text in enumerate(texts):
        write(f"{'ab'[n // 3]}/{n}.csv", text)
    assert numbers(read(tmp_path))[1:] == [[[1, 2], [3.5, 4]]] * 5


def test_a_model_that_remembers_no_channels_still_gets_no_counter(write):
    like = {"layout": "samples", "width": 3, "headed": False}
    data = read(write("a.csv", rows(TICKS, A, [1] * 60)), like=like)
    assert data.values.tolist() == np.c_[A, [1] * 60].tolist()


@pytest.mark.parametrize(
    "listed", [[(10, 19)], pd.DataFrame({"start": [10], "end": [19], "label": ["jam"]})]
)
def test_a_models_ordinary_class_carries_over_to_a_list_of_incidents(listed):
    frame = pd.DataFrame({"time": TICKS, "value": A})
    trained = read(frame.assign(label=np.repeat(["leak", "idle", "jam"], 20)), negative="idle")
    assert read_whole(frame, like=trained, incidents=listed).incidents.tolist() == [[10, 20]]


@pytest.mark.parametrize("blank", [",", ""])
def test_a_column_that_is_filled_only_far_down(write, blank):
    values = noise(400)
    lines = [
        "a,b,late,note",
        *(f"{v},{-v},{n if n > 398 else ''}{blank}" for n, v in enumerate(values)),
    ]
    first = write("a/1.csv", lines)
    lines[300] = lines[300].removesuffix(blank) + ",pump serviced"
    data = read_whole(first, write("b/1.csv", lines)).data
    assert data.channels == ("a", "b") and data.values[:, 0].tolist() == values.tolist() * 2
