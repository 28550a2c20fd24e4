"""`amsapr scan` and `predict` from files to printed figures."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import edfio
import numpy as np
import pandas as pd
import pytest

import amsapr
from amsapr.cli import apply, scan, thresholds
from amsapr.data.labels import Labels
from tests.workflow.doubles import PeakClassifier
from tests.workflow.streams import SpikeOrDip


def write(name, incidents=(), *, length=1500, seed=0, times=None, **columns):
    """A sample a minute. The load is high for the 40 minutes from each incident's start."""
    load, fault = np.random.default_rng(seed).normal(size=length), np.zeros(length, int)
    for start in incidents:
        load[start : start + 40] += 10
        fault[start : start + 40] = 1
    times = pd.date_range("2024-03-01", periods=length, freq="min") if times is None else times
    table = pd.DataFrame({"time": times, "load": load.round(3), "fault": fault} | columns)
    table.to_csv(name, index=False)
    return table


def table(text):
    return list(csv.DictReader(text.splitlines()))


@pytest.fixture
def run(command, monkeypatch):
    """Runs a command with a model that scores a window by its peak, fitted with these options."""

    def run(arguments, change=lambda model: model, **options):
        write("train.csv", [300, 900])
        data = amsapr.read("train.csv", **{"window": 20} | options)
        model = change(PeakClassifier().fit(data).model_)
        for module in (scan, apply):
            monkeypatch.setattr(module, "load_model", lambda path: model)
        monkeypatch.setattr(thresholds, "load_evaluation", lambda path: None)
        name, *rest = arguments.split()
        return command(name, "m", *rest)

    return run


def test_an_alarm_is_dated_when_it_could_have_been_raised(run):
    write("new.csv", [602], seed=1)
    _, out, err = run("scan new.csv")
    (alarm,) = table(out)
    assert list(alarm) == ["start", "end", "score", "class", "channel", "reason", "since"]
    times = [alarm[name][11:16] for name in ("since", "start", "end")]
    assert times == ["09:45", "10:04", "10:59"] and alarm["channel"] == "load"
    assert "caught 1 of 1 incidents; false alarms: 0 in 24.33 h" in err
    assert "median delay: 2 min" in err
    assert "caught 0 of 1" in run("scan new.csv --lead 30min")[2]


def test_a_precursor_gives_a_warning_time(run):
    frame = write("new.csv", [602], seed=1)
    frame.loc[580, "load"] = 10
    frame.to_csv("new.csv", index=False)
    err = run("scan new.csv --lead 30min")[2]
    assert "caught 1 of 1" in err and "median warning time: 18 min" in err


def test_an_alarm_that_never_stops_is_shown_as_such(run):
    write("new.csv", [300, 900], seed=1)
    err = run("scan new.csv --threshold 0")[2]
    assert "in alarm for 98.7% of ordinary time, at which chance alone would catch 2.0" in err


def test_a_budget_is_refused_with_the_hours_that_it_needs(run):
    write("new.csv", [602], seed=1)
    write("calm.csv", seed=2)
    status, _, err = run("scan new.csv --false-alarms 0.002 --normal calm.csv")
    assert status == 2 and "needs 1,500 hours" in err and "there are 25;" in err
    status, out, err = run("scan new.csv --false-alarms 0.2 --normal calm.csv")
    assert status == 0 and "caught 1 of 1" in err and len(table(out)) <= 1 + 0.2 * 25


def test_times_are_in_the_zone_of_the_file(run):
    write("new.csv", [602], times=pd.date_range("2024-03-01", None, 1500, "min", "+09:00"))
    assert table(run("scan new.csv")[1])[0]["start"] == "2024-03-01 10:04:00+09:00"


@pytest.mark.parametrize("columns", [{}, {"host": "web"}])
def test_an_incident_in_the_repeated_autumn_hour_is_caught(run, columns):
    times = pd.date_range("2024-10-27", None, 400, "min", "Europe/Berlin").tz_localize(None)
    write("new.csv", [192], length=400, times=times, **columns)
    _, out, err = run("scan new.csv")
    assert [alarm["start"] for alarm in table(out)] == ["2024-10-27 02:14:00"]
    assert "caught 1 of 1" in err and "in 6 h" in err


def test_uneven_samples_at_another_rate_are_refused(run):
    seconds = np.random.default_rng(0).exponential(1, 1500).cumsum()
    write("new.csv", times=pd.Timestamp("2024-03-01") + pd.to_timedelta(seconds, "s"))
    status, _, err = run("scan new.csv")
    assert status == 2 and "resample" in err


@pytest.mark.parametrize("is_uneven", [False, True])
@pytest.mark.parametrize("is_windowed", [False, True])
def test_a_gap_is_not_spanned_and_not_watched(run, is_uneven, is_windowed):
    rng = np.random.default_rng(0)
    minutes = (rng.uniform(0.1, 1.9, 1500) if is_uneven else np.ones(1500)).cumsum()
    minutes[620:] += 30 * 1440
    write("new.csv", [600], times=pd.Timestamp("2024-03-01") + pd.to_timedelta(minutes, "min"))
    _, out, err = run("scan new.csv", lambda m: m if is_windowed else replace(m, read_options=None))
    days = [(alarm["since"][8:10], alarm["end"][8:10]) for alarm in table(out)]
    assert days == [("01", "01"), ("31", "31")]
    assert float(err.partition("false alarms: 0 in ")[2].split()[0]) == pytest.approx(24.3, abs=1)


def test_a_model_fitted_with_a_stride_above_its_window_scans_every_sample(run):
    write("new.csv", [602], seed=1)
    assert "caught 1 of 1" in run("scan new.csv", stride=30)[2]


def test_json_lines_give_each_alarm_raised_and_ended_by_machine(run):
    frames = [write("a.csv", [100 * n], length=400, machine=name) for n, name in enumerate("ab", 1)]
    pd.concat(frames).sort_values("time", kind="stable").to_csv("new.csv", index=False)
    lines = map(json.loads, run("scan new.csv --json --case machine")[1].splitlines())
    assert [(line["recording"], line["event"], line["start"][11:16]) for line in lines] == [
        (name, event, time)
        for name, time in (("a", "01:44"), ("b", "03:24"))
        for event in ("raised", "ended")
    ]


def test_a_dead_channel_is_never_all_clear(run):
    frame = write("new.csv", [40], length=120)
    assert list(table(run("predict new.csv")[1])[0]) == ["id", "score", "label"]
    frame.loc[40:59, "load"] *= 1000
    frame.loc[100:, "load"] = 0
    frame.to_csv("new.csv", index=False)
    _, out, err = run("predict new.csv --stride 20")
    assert [(row["label"], row["unlike"]) for row in table(out)] == [
        ("0", ""),
        ("0", ""),
        ("1", "load is far outside the training range"),
        ("1", ""),
        ("0", ""),
        ("", "load is flat"),
    ]
    assert "2 of 6 cases are unlike the training data" in err
    _, out, err = run("scan new.csv")
    assert [(row["class"], row["channel"]) for row in table(out)] == [("1", "load"), ("", "load")]
    assert "load is flat" in out and "unlike the training data" in err


def test_each_of_many_classes_has_a_column_and_alarms_of_its_own(run):
    def with_three(model):
        labels = Labels(("calm", "spike", "=dip"))
        return replace(model, scorer=SpikeOrDip(), labels=labels, offsets=np.zeros(3))

    frame = write("new.csv", length=120)
    frame.loc[[10, 90], "load"] = 10, -10
    frame.to_csv("new.csv", index=False)
    rows = table(run("predict new.csv --stride 20", with_three)[1])
    assert list(rows[0]) == ["id", "score", "label", "p(calm)", "p(spike)", "p(=dip)"]
    assert [row["label"] for row in rows] == ["spike", "calm", "calm", "calm", "'=dip", "calm"]
    assert float(rows[0]["score"]) == pytest.approx(1 - float(rows[0]["p(calm)"]))
    alarms = table(run("scan new.csv", with_three)[1])
    assert [alarm["class"] for alarm in alarms] == ["spike", "'=dip"]


def test_the_default_model_from_fit_to_alarms(command):
    frame = write("march.csv", range(200, 3000, 500), length=3000)
    write("april.csv", [600, 1100], seed=1)
    frame.drop(index=range(3)).to_csv("trimmed.csv", index=False)
    assert command("fit", "march.csv", "--window", "32min", "--out", "m", "--folds", 2)[0] == 0
    status, out, err = command("scan", "m", "april.csv")
    assert status == 0 and "caught 2 of 2 incidents; false alarms: 0" in err
    assert [alarm["channel"] for alarm in table(out)] == ["load", "load"] and "flatter" not in err
    assert "flatter" in command("scan", "m", "trimmed.csv")[2]
    err = command("scan", "m", "april.csv", "--false-alarms", 0.1, "--normal", "march.csv")[2]
    assert "held-out scores count as well" in err and "caught 2 of 2" in err


def test_three_classes_from_fit_to_alarms_and_figures(command):
    for name, seed in (("march.csv", 0), ("april.csv", 1)):
        frame = write(name, range(100, 3000, 300), length=3000, seed=seed)
        is_dip = (frame.index // 300 % 2 == 1) & (frame.fault == 1)
        frame.loc[is_dip, "load"] -= 20
        frame["fault"] = np.select([is_dip, frame.fault == 1], ["dip", "surge"], "calm")
        frame.to_csv(name, index=False)
    fit = "fit march.csv --negative calm --window 32min --folds 0 --out m"
    assert command(*fit.split())[0] == 0
    _, out, err = command("scan", "m", "april.csv")
    assert [alarm["class"] for alarm in table(out)] == ["surge", "dip"] * 5
    assert "caught 10 of 10 incidents; false alarms: 0" in err
    explain = "explain m april.csv --out page.html --figures figures --figure-format pdf"
    assert command(*explain.split())[0] == 0
    assert {path.suffix for path in Path("figures").iterdir()} == {".pdf"}


def test_one_signal_scores_alike_in_microvolts_and_millivolts(command):
    def write_edf(name, unit, size):
        load = write("load.csv", range(200, 3000, 500), length=3000).load.to_numpy()
        signal = edfio.EdfSignal(load * size, 1, label="Fp1", physical_dimension=unit)
        marks = [edfio.EdfAnnotation(start, 40, "spike") for start in range(200, 3000, 500)]
        edfio.Edf([signal], annotations=marks).write(name)

    write_edf("micro.edf", "uV", 1)
    write_edf("milli.edf", "mV", 1e-3)
    assert command("fit", "micro.edf", "--window", 32, "--folds", 0, "--out", "m")[0] == 0
    for name in ("predict", "scan"):
        micro, milli = (table(command(name, "m", f"{unit}.edf")[1]) for unit in ("micro", "milli"))
        expected = pytest.approx([float(row["score"]) for row in micro], abs=0.02)
        assert [float(row["score"]) for row in milli] == expected and "unlike" not in milli[0]


def test_a_string_in_python_is_read_in_the_case_of_the_training_file(command):
    rng = np.random.default_rng(0)
    texts = [
        "".join(rng.choice(list("acgt"), 20)) + ("gattaca" if n % 2 else "ccccccc")
        for n in range(60)
    ]
    Path("train.fa").write_text("".join(f">{n % 2}\n{text}\n" for n, text in enumerate(texts)))
    assert command("fit", "train.fa", "--folds", 0, "--out", "m")[0] == 0
    model = amsapr.load("m")
    for spelt in (texts, [text.upper() for text in texts]):
        np.testing.assert_array_equal(model.predict(spelt), model.predict(amsapr.read("train.fa")))
        assert len(set(model.predict(spelt))) == 2
