import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import amsapr
from amsapr.cli import _keep_compiled_code, apply, learn
from amsapr.data.synthetic import motif_sequences
from tests.workflow.saved import make

KEPT_RULES = make.FOLDER / "rules.amsapr"


def write_table(path, ids=None, *, labelled=True, cases=600):
    data = motif_sequences(cases).data
    texts = ["".join(np.array(data.vocabulary)[case[:, 0]]) for case in data]
    rows = [("id", "sequence", "label"), *zip(ids or data.ids, texts, data.labels, strict=True)]
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows(row[: 2 + labelled] for row in rows)
    return texts


def write_recording(path, incidents, *, seed, length=3000):
    """A sample a minute; the level is higher during incidents."""
    is_incident = np.zeros(length, int)
    for start in incidents:
        is_incident[start : start + 100] = 1
    values = np.random.default_rng(seed).normal(size=length) + 4 * is_incident
    times = np.datetime64("2024-03-01T00:00:00") + np.arange(length).astype("m8[m]")
    rows = zip(times, values, is_incident, strict=True)
    Path(path).write_text("time,load,label\n" + "".join(f"{t},{v:.3f},{y}\n" for t, v, y in rows))


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_fit_predict_and_explain(command):
    texts = write_table("train.csv")
    write_table("new.csv", labelled=False)
    status, out, _ = command("fit", "train.csv", "--out", "m", "--folds", 2, "--report", "a.html")
    assert status == 0 and "Positive class: bound (200 of 600 cases)" in out
    assert "2-fold" in out and "symbol counts" in out and str(amsapr.load("m").rule_) in out

    status, out, _ = command("predict", "m", "new.csv")
    rows, model = table(out), amsapr.load("m")
    assert status == 0 and list(rows[0]) == ["id", "score", "label"]
    assert [row["id"] for row in rows] == [f"read-{index}" for index in range(600)]
    assert [row["label"] for row in rows] == model.predict(texts).tolist()
    assert [float(row["score"]) for row in rows] == pytest.approx(model.predict_proba(texts)[:, 0])

    assert command("explain", "m", "train.csv", "--out", "b.html")[0] == 0
    assert Path("a.html").read_text() == Path("b.html").read_text()
    assert "held out in turn" in command("explain", "m", "new.csv", "--out", "b.html")[1]


def test_evaluate_prints_json_alone(command):
    write_table("train.csv")
    arguments = "evaluate train.csv --json --folds 2 --set max_size=3 --report a.html"
    status, out, err = command(*arguments.split())
    result = json.loads(out)
    assert status == 0 and (result["cases"], result["folds"]) == (600, 2) and "bound" in err
    assert set(result["baselines"]) == {"majority", "length alone", "symbol counts"}
    assert [0 < amsapr.Rule.parse(rule).size <= 3 for rule in result["rules"]] == [True, True]
    assert f"{result['model']['auroc']['value']:.3f}" in Path("a.html").read_text()


def test_a_setting_keeps_the_letters_of_its_labels():
    given = ['class_weight={"Fault": 2, "none": 1}', "train=False", "strength=None"]
    expected = {"class_weight": {"Fault": 2, "none": 1}, "train": False, "strength": None}
    assert learn._settings(given, expected) == expected


def test_fit_still_saves_when_nothing_can_be_held_out(command):
    Path("one.csv").write_text("sequence,label\nXAB,1\nXAB,1\nABA,0\nBBA,0\nBAB,0\n")
    status, _, err = command("fit", "one.csv", "--out", "m")
    assert status == 0 and "no held-out estimate" in err and Path("m").exists()
    assert command("evaluate", "one.csv")[0] == 2


def test_a_report_on_a_very_long_recording_skips_only_overlap(tmp_path, monkeypatch):
    write_recording(tmp_path / "load.csv", [], seed=0, length=3200)
    data = amsapr.read(tmp_path / "load.csv", like={}, window=64)
    assert len(apply._thinned(data)) == len(data)
    monkeypatch.setattr(apply, "_ENOUGH_VALUES", 100)
    assert sorted(apply._thinned(data).rows()) == list(range(3200))


def test_explain_cuts_an_event_log_as_fit_did(command):
    sizes = np.random.default_rng(0).integers(2, 12, 80)
    ends = ["retry fail", "step step close"] * 40
    lines = [f"{'step ' * size}{end}\n" for size, end in zip(sizes, ends, strict=True)]
    Path("log.txt").write_text("".join(lines))
    command("fit", "log.txt", "--event", "fail", "--out", "m", "--folds", 2, "--report", "a.html")
    assert command("explain", "m", "log.txt", "--out", "b.html")[0] == 0
    assert Path("a.html").read_text() == Path("b.html").read_text()


def test_ids_stay_text_in_a_spreadsheet(command):
    ids = ["=1+1", "@SUM(A1)", "-2+3", "+x", 'a,"b"', "-12"]
    write_table("new.csv", ids, cases=6)
    found = [row["id"] for row in table(command("predict", KEPT_RULES, "new.csv")[1])]
    assert found == ["'=1+1", "'@SUM(A1)", "'-2+3", "'+x", 'a,"b"', "-12"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit absent.csv --out m", "absent.csv"),
        ("fit train.csv --out .", "holds other files"),
        ("fit train.csv --out train.csv", "is not an amsapr model"),
        ("fit train.csv --out m --report train.csv", "is not an amsapr report"),
        ("fit train.csv --out m --report m", "the same file"),
        ("fit train.csv --out new.csv/m", "cannot be written"),
        ("fit new.csv --out m", "--label"),
        ("fit train.csv --out m --positive stuck", "'stuck'"),
        ("fit train.csv --out m --set colour=red", "'max_size'"),
        ("fit train.csv --out m --set max_size=small", "max_size"),
        ("evaluate train.csv --folds 0", "--folds must be"),
        ("predict train.csv new.csv", "not an amsapr model"),
        ("scan m new.csv --normal new.csv", "--false-alarms"),
    ],
)
def test_bad_input_gives_one_message_and_touches_nothing(command, arguments, message):
    write_table("train.csv", cases=30)
    write_table("new.csv", cases=30, labelled=False)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, _, err = command(*arguments.split())
    errors = [line for line in err.splitlines() if line.startswith("amsapr: error: ")]
    assert status == 2 and len(errors) == 1 and message in errors[0]
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_each_command_imports_only_what_it_needs(tmp_path):
    def imported(*arguments):
        slow = {"jax", "matplotlib", "numpy", "orbax", "pandas", "scipy.sparse", "sklearn"}
        script = f"import atexit, sys; atexit.register(lambda: print(*{slow} & set(sys.modules)))"
        command = [sys.executable, "-c", f"{script}; import amsapr.__main__", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        return set(done.stdout.splitlines()[-1].split())

    write_table(cases := tmp_path / "cases.csv", cases=60)
    assert imported("fit", "--help") == set()
    assert (
        imported("predict", KEPT_RULES, cases) == imported("scan", KEPT_RULES, cases) == {"numpy"}
    )
    assert not imported("fit", cases, "--out", tmp_path / "m") & {"jax", "matplotlib", "orbax"}


@pytest.mark.skipif(os.name != "posix", reason="uses POSIX permissions")
def test_a_cache_that_others_can_write_to_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    tmp_path.chmod(0o777)
    _keep_compiled_code(tmp_path)
    assert os.environ == {}
    _keep_compiled_code(tmp_path / "private")
    assert os.environ["JAX_COMPILATION_CACHE_DIR"] == str(tmp_path / "private")


def test_the_demo_finds_what_it_planted(command):
    status, out, _ = command("demo", "--out", "here")
    signals, sequences = (part.partition("marks:")[0] for part in out.split("found:")[1:])
    assert status == 0 and "vibration" in signals and " Hz" in signals
    rule = amsapr.Rule.parse(sequences)
    assert rule.matches(["CCGATTACACC", "CCGATCCCACC"]).tolist() == [True, False]
    assert sorted(os.listdir("here")) == ["report.html", "rules.html"]


@pytest.mark.parametrize(("cases", "folds"), [(300, 5), (1200, 3)])
def test_large_data_gets_a_quicker_estimate(command, cases, folds):
    write_table("train.csv", cases=cases)
    status, out, _ = command("fit", "train.csv", "--out", "m")
    assert status == 0 and f"{folds}-fold" in out
