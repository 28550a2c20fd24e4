"""`amsapr scan` on pipes and growing files, with saved rules, which start quickly."""

import csv
import io
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from amsapr.cli import run
from amsapr.scanning import Monitor
from amsapr.scanning.rows import Rows
from amsapr.scanning.sources import Bookmark, from_file
from amsapr.storage import load_model

SPIKES = (150, 410, 700)


def lines(spikes=SPIKES, length=900, **columns):
    load = np.random.default_rng(0).normal(size=length).round(3)
    fault = np.zeros(length, int)
    for start in spikes:
        load[start : start + 30] += 10
        fault[start : start + 30] = 1
    times = pd.date_range("2024-03-01", periods=length, freq="min", tz="+09:00")
    frame = pd.DataFrame({"time": times, **columns, "load": load, "fault": fault})
    return frame.to_csv(index=False).splitlines(keepends=True)


def fitted(folder, name, text, *flags):
    (folder / name).write_text(text)
    arguments = "fit", folder / name, "--out", folder / "m", "--model", "rules", "--folds", 0
    with redirect_stdout(io.StringIO()):
        assert run([*map(str, arguments), *flags]) == 0
    return folder / "m"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    text = "".join(lines(range(100, 3000, 200), 3000))
    return fitted(tmp_path_factory.mktemp("live"), "train.csv", text, "--window", "16")


@pytest.fixture
def piped(command, monkeypatch):
    """Runs `amsapr scan MODEL - --json` on a text; gives the alarms and standard error."""

    def piped(model, text, *flags):
        Path("input").write_text("".join(text))
        with Path("input").open() as file:
            monkeypatch.setattr(sys, "stdin", file)
            status, out, err = command("scan", model, "-", "--json", *flags)
        assert status == 0, err
        return parsed(out), err

    return piped


@pytest.fixture
def whole(command):
    def whole(model, text, *flags, name="whole.csv"):
        Path(name).write_text("".join(text))
        status, out, err = command("scan", model, name, "--json", *flags)
        assert status == 0 and out, err
        return parsed(out)

    return whole


@pytest.fixture
def started(tmp_path):
    processes = []

    def started(*arguments):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [sys.executable, "-m", "amsapr", "scan", *map(str, arguments)]
        processes.append(subprocess.Popen(command, text=True, **pipes))
        return processes[-1]

    signal.alarm(120)  # a line that never comes must not hang the tests
    yield started
    signal.alarm(0)
    for process in processes:
        process.kill()
        process.wait()


def parsed(out):
    return [json.loads(line) for line in out.splitlines()]


def by_recording(alarms):
    return sorted(alarms, key=lambda alarm: alarm["recording"])


def send(process, text):
    process.stdin.write("".join(text))
    process.stdin.flush()


def test_a_pipe_gives_the_alarms_of_the_file(model, piped, whole):
    expected = whole(model, lines())
    assert [alarm["event"] for alarm in expected] == ["raised", "ended"] * 3
    assert piped(model, lines())[0] == expected
    flags = "--window", "32min", "--stride", "2min", "--threshold", "0.5", "--persistence", "2"
    assert piped(model, lines(), *flags)[0] == whole(model, lines(), *flags) != expected


def test_an_alarm_arrives_before_the_pipe_closes_and_silence_is_reported(model, started):
    process = started(model, "-", "--silence", 0.3)
    rows = csv.DictReader(process.stdout)
    send(process, lines()[:2])
    assert rows.fieldnames[:3] == ["start", "end", "score"]
    for line in lines()[2:170]:
        send(process, line)
        time.sleep(0.002)
    raised = next(rows)
    assert (raised["event"], raised["end"], raised["channel"]) == ("raised", "", "load")
    assert "2024-03-01 02:30" < raised["start"] < "2024-03-01 02:46"
    assert any("silent for" in line for line in process.stderr)
    send(process, lines()[170:300])
    ended = next(rows)
    assert (ended["event"], ended["start"]) == ("ended", raised["start"]) and ended["end"]
    process.stdin.close()
    assert list(rows) == [] and process.wait() == 0


@pytest.mark.parametrize("at", [1, 2, 300])
def test_bad_rows_are_reported_and_change_no_alarm(model, piped, whole, at):
    text = lines()
    stamp = text[at].partition(",")[0]
    bad = ["garbage\n", f"{stamp},high,0\n", "never,1.0,0\n", '"\n', "\0\1\2\n", "1,2,3,4,5,6\n"]
    spoilt = [*text[:at], *bad, *text[at:500], text[499], text[480], text[0], *text[500:]]
    alarms, err = piped(model, spoilt)
    assert alarms == whole(model, text), err
    assert all(count in err for count in ("malformed rows: 6", "late rows: 1", "repeated rows: 1"))


@pytest.mark.parametrize("dress", ["json", "semicolons", "numbers alone"])
def test_other_kinds_of_line_one_at_a_time(model, whole, dress):
    frame = pd.read_csv(io.StringIO("".join(lines(length=200, spikes=[150]))))
    text = {
        "json": frame.to_json(orient="records", lines=True),
        "semicolons": "Pump 4\n" + frame.to_csv(sep=";", decimal=",", index=False),
        "numbers alone": frame.load.to_csv(index=False, header=False),
    }[dress]
    loaded, said = load_model(model), []
    monitor = Monitor(loaded)
    rows = Rows(monitor.plan, loaded.like, {}, said.append)
    chunks = (chunk for line in text.splitlines() for chunk in rows.chunks([line]))
    alarms = [alarm for chunk in chunks for alarm in monitor.feed(chunk)]
    assert [(alarm.time, alarm.reason) for alarm in alarms] == [
        (alarm["start"], alarm["reason"]) for alarm in whole(model, text, name="whole.txt")[:1]
    ]
    assert all("Pump 4" in message for message in said)


def test_machines_in_one_stream(model, piped, whole):
    first, second = lines(SPIKES, host="a"), lines([300], host="b")
    text = [first[0], *(line for pair in zip(first[1:], second[1:], strict=True) for line in pair)]
    alarms = by_recording(piped(model, text, "--case", "host")[0])
    assert alarms == whole(model, text, "--case", "host")
    assert [alarm["recording"] for alarm in alarms] == ["a"] * 6 + ["b"] * 2
    assert by_recording(piped(model, text)[0]) == alarms


@pytest.mark.parametrize(("cut", "resent"), [(5, 0), (160, 0), (160, 159), (430, 20)])
def test_a_restart_neither_loses_nor_repeats_an_alarm(model, piped, whole, cut, resent):
    text = lines()
    first = piped(model, text[:cut], "--state", "state")[0]
    rest = [text[0]] * bool(resent) + text[cut - resent :]
    second, err = piped(model, rest, "--state", "state")
    assert first + second == whole(model, text) and "note" not in err


def test_a_followed_file_is_rotated_and_the_scan_killed(model, started, whole):
    text, path = lines(), Path("today.csv")
    expected = whole(model, text)
    path.write_text("".join(text[:170]) + text[170][:12])
    process = started(model, path, "--follow", "--json", "--state", "state")
    alarms = parsed(process.stdout.readline())
    with path.open("a") as file:
        file.write(text[170][12:] + "".join(text[171:200]))
    path.rename("today.csv.1")
    path.write_text("".join([text[0], *text[200:430]]))
    alarms += parsed(process.stdout.readline() + process.stdout.readline())
    process.kill()
    process.wait()
    with path.open("a") as file:
        file.writelines(text[430:720])
    path.rename("today.csv.2")
    path.write_text("".join([text[0], *text[720:]]))
    process = started(model, path, "--follow", "--json", "--state", "state")
    alarms += parsed("".join(process.stdout.readline() for _ in range(3)))
    process.terminate()
    assert process.wait() == 0 and alarms + parsed(process.stdout.read()) == expected


def test_an_alarm_that_could_not_be_written_comes_after_the_restart(
    model, command, whole, monkeypatch
):
    class Full(io.StringIO):
        def write(self, text):
            if text:
                raise OSError("no space left")

    expected = whole(model, lines())
    arguments = "scan", model, "whole.csv", "--json", "--state", "state"
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", Full())
        assert command(*arguments)[0] == 2
    assert parsed(command(*arguments)[1]) == expected
    assert command(*arguments)[1] == ""


def test_a_file_emptied_and_written_afresh_is_read_from_its_start(tmp_path):
    path, bookmark = tmp_path / "log", Bookmark()
    for content, expected in (
        ("a\nb", ["a"]),
        ("a\nbb\n", ["bb"]),
        ("c\ndd\ne\n", ["c", "dd", "e"]),
    ):
        path.write_text(content)
        texts = from_file(path, bookmark, follow=False)
        assert [line for text in texts for line in text.lines] == expected


def test_running_cases_in_an_event_log(tmp_path, piped, whole):
    def log(cases, seed):
        rng, rows = np.random.default_rng(seed), []
        for case in range(cases):
            events = rng.choice(["open", "check", "call", "pay"], rng.integers(4, 9)).tolist()
            if case % 3 == 0:
                events[1:] = ["complain", *events[1:3], "cancel"]
            times = pd.date_range("2024-03-01", periods=len(events), freq="17min")
            rows += [
                (time + pd.Timedelta(minutes=case), f"c{case}", event)
                for time, event in zip(times, events, strict=True)
            ]
        return "time,case,activity\n" + "".join(f"{t},{c},{e}\n" for t, c, e in sorted(rows))

    model = fitted(tmp_path, "log.csv", log(150, 0), "--event", "cancel")
    alarms = by_recording(piped(model, log(9, 1))[0])
    assert alarms == by_recording(whole(model, log(9, 1)))
    raised = [(a["recording"], a["start"][11:16]) for a in alarms if a["event"] == "raised"]
    assert raised == [("c0", "00:17"), ("c3", "00:20"), ("c6", "00:23")]


@pytest.mark.parametrize("window", ["20", "2min"])
def test_a_raw_log(tmp_path, piped, whole, window):
    def log(length, seed):
        rng, text = np.random.default_rng(seed), []
        for n, time_ in enumerate(pd.date_range("2024-03-01", periods=length, freq="7s")):
            usual = rng.choice([f"served page {n} in {n % 97} ms", f"user u{n} logged in from web"])
            tag, message = ("FATAL", f"disk {n} has failed") if n % 100 == 50 else ("-", usual)
            text.append(f"{tag} {time_} app INFO {message}\n")
        return "".join(text)

    model = fitted(tmp_path, "app.log", log(3000, 0), "--window", window)
    alarms = piped(model, log(300, 1))[0]
    assert alarms == whole(model, log(300, 1), name="new.log") and len(alarms) == 6
    assert "has failed" in alarms[0]["reason"]
    assert alarms[0]["start"] == "2024-03-01 00:05:50"


def test_motifs_along_a_fasta_record(tmp_path, piped, whole):
    rng, motif = np.random.default_rng(0), "GATTACAGG"

    def dna(length):
        return "".join(rng.choice(list("ACGT"), length))

    cases = (
        f"{dna(n % 20)}{motif if n % 2 else dna(9)}{dna(31 - n % 20)},{n % 2}\n" for n in range(200)
    )
    model = fitted(tmp_path, "train.csv", "sequence,label\n" + "".join(cases))
    long = ("c" * 595 + motif.lower() + "c" * 300) * 2
    record = "".join(long[start : start + 60] + "\n" for start in range(0, len(long), 60))
    text = f">one\n{record}>two\n{record}"
    alarms = piped(model, text)[0]
    assert alarms == whole(model, text, name="long.fa")
    places = [(a["recording"], int(a["start"]), int(a["end"])) for a in alarms if a["end"]]
    for (name, start, end), expected in zip(places, [595, 1499] * 2, strict=True):
        assert name in ("one", "two") and expected <= start < end < expected + len(motif)


def test_refusals(model, command, monkeypatch):
    Path("notes").write_text("mine")
    Path("other.csv").write_text("".join(lines()).replace("load", "heat"))
    status, _, err = command("scan", model, "other.csv", "--state", "notes")
    assert status == 2 and "left as it is" in err and Path("notes").read_text() == "mine"
    status, _, err = command("scan", model, "other.csv", "--follow")
    assert status == 2 and "'load'" in err
    assert command("scan", model, "-", "other.csv")[0] == 2
    with open(os.devnull) as nothing:
        monkeypatch.setattr(sys, "stdin", nothing)
        assert "no rows" in command("scan", model, "-")[2]
