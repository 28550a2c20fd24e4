import json
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from amsapr import InputError
from amsapr.data.convert import as_sequences
from amsapr.data.paging import Paging
from amsapr.scanning import Monitor, scan
from tests.workflow.doubles import rule_model
from tests.workflow.streams import MODEL, THREE, recording

TIMED = replace(MODEL, schema=replace(MODEL.schema, rate=1.0))
START = np.datetime64("2024-10-27T02:00:00", "us")
CUTS = st.lists(st.integers(0, 300), max_size=12).map(sorted)
RULE = "if a-b in sequence then class = 1 else class = 0"


def symbol_model(rule=RULE, **read_options):
    trained = replace(as_sequences(["abcabcab", "ccccccc!"]), labels=np.array([0, 1]))
    return replace(rule_model(rule, trained), read_options=read_options)


def stamps(seconds):
    return START + np.asarray(seconds) * np.timedelta64(1, "s")


def in_chunks(model, rows, times, cuts, *, restart=False, **options):
    monitor, alarms = Monitor(model, **options), []
    for start, stop in zip([0, *cuts], [*cuts, len(rows)], strict=True):
        if restart:
            monitor = Monitor(model, state=json.loads(json.dumps(monitor.state())), **options)
            start = start if times is None else max(0, start - 30)  # the source sends rows again
        alarms += monitor.feed(rows[start:stop], None if times is None else times[start:stop], 0)
    return alarms + monitor.close()


def watched(rows, times, model=TIMED):
    said = []
    monitor = Monitor(model, say=said.append)
    alarms = monitor.feed(rows, times) + monitor.close()
    return [alarm.time for alarm in alarms if alarm.end], said


@settings(max_examples=150)
@given(st.integers(0, 999), CUTS, st.integers(1, 20), st.integers(1, 3), *[st.booleans()] * 3)
def test_live_and_file_scans_are_equal_however_a_signal_is_cut(
    seed, cuts, stride, persistence, is_timed, has_three, restart
):
    rng = np.random.default_rng(seed)
    values = recording(rng.integers(1, 300), [])
    values[rng.random(len(values)) < 0.03] = 10
    values[rng.random(len(values)) < 0.01] = -10
    first = rng.integers(300)
    values[first : first + rng.integers(50)] = rng.choice([0, np.nan])
    steps = rng.choice([1, 3, 500], len(values), p=[0.96, 0.02, 0.02])
    times = stamps(steps.cumsum()) if is_timed else None
    paging = Paging(0, 0, 99, seed % 3 * 20, [5, 5, 5] * (seed % 2), -99)
    model = THREE if has_three else replace(TIMED, paging=paging)
    data = replace(as_sequences([values]), times=times)
    expected = scan(model, data, stride=stride).changes(persistence=persistence)
    options = {"stride": stride, "persistence": persistence, "restart": restart}
    assert in_chunks(model, values, times, cuts, **options) == expected


@given(
    st.text("abccccccd!", min_size=1, max_size=120),
    CUTS,
    st.sampled_from([{}, {"tokens": "words"}, {"activity": "x"}, {"event": ["!"]}]),
    st.booleans(),
)
def test_live_and_file_scans_are_equal_however_symbols_are_cut(text, cuts, read_options, restart):
    model = symbol_model(**read_options)
    expected = scan(model, [text]).changes()
    assert in_chunks(model, list(text), None, cuts, restart=restart) == expected


@given(st.integers(0, 999), CUTS, st.booleans())
def test_a_log_is_cut_by_time_if_it_was_in_training(seed, cuts, restart):
    rule = "if count of a >= 3 then class = 1 else class = 0"
    model, rng = symbol_model(rule, tokens="words", window="10s"), np.random.default_rng(seed)
    lines, seconds = rng.choice(list("ac"), 100).tolist(), rng.choice([1, 2, 4, 30], 100).cumsum()
    found = scan(model, replace(as_sequences([lines]), times=stamps(seconds)))
    recent = (seconds <= seconds[:, None]) & (seconds > seconds[:, None] - 10)
    expected = recent @ (np.array(lines) == "a").astype(int) >= 3
    np.testing.assert_array_equal(found.fired(None), expected)
    assert in_chunks(model, lines, stamps(seconds), cuts, restart=restart) == found.changes()


def test_an_alarm_comes_with_the_row_that_raises_it_and_once():
    monitor = Monitor(MODEL)
    changes = {row: monitor.feed(value) for row, value in enumerate(recording(120, [50]))}
    assert {row: [a.end for a in some] for row, some in changes.items() if some} == {
        54: [None],
        89: ["69"],
    }


def test_machines_in_one_stream_are_kept_apart_and_a_silent_one_is_reported():
    values = np.stack([recording(200, [50]), recording(200, [120])], axis=1).ravel()[:300]
    names, times, said = np.tile(["a", "b"], 150), stamps(np.arange(300) // 2), []
    monitor = Monitor(TIMED, say=said.append)
    alarms = monitor.feed(values, times, names)
    assert [(a.recording, a.raised) for a in alarms if not a.end] == [("a", 54), ("b", 124)]
    monitor.feed(recording(60, []), stamps(150 + np.arange(60)), "a")
    assert said == ["b: silent for 60 s"]


def test_a_frame_gives_its_channels_by_name_and_its_zone():
    model = replace(TIMED, schema=replace(TIMED.schema, channels=("load",)))
    index = pd.date_range("2024-03-01", periods=60, freq="s", tz="Asia/Tokyo")
    frame = pd.DataFrame({"note": "x", "load": recording(60, [50])}, index)
    (alarm,) = Monitor(model).feed(frame)
    assert (alarm.time, alarm.channel) == ("2024-03-01 00:00:54+09:00", "load")
    table = frame.assign(when=index.astype(str)).reset_index(drop=True)
    assert Monitor(replace(model, read_options={"time": "when"})).feed(table) == [alarm]


def test_running_cases_alarm_once_and_end_with_their_event():
    monitor = Monitor(symbol_model(event=["!"]))
    assert monitor.feed(list("aac"), recording=["x", "y", "y"]) == []
    (raised,) = monitor.feed(list("bb"), recording=["y", "x"])
    assert (raised.recording, raised.raised, raised.end) == ("x", 1, None)
    assert [a.recording for a in monitor.feed(list("c!ab"), recording="x") if a.end] == ["x"]
    assert monitor.feed(list("ab"), recording="x") + monitor.close() == []


def test_attributes_reach_the_rule_through_a_restart():
    rule = "if amount > 9 and a where cost > 5 and b in sequence then class = 1 else class = 0"
    model = symbol_model(rule, event=["!"])

    def rows(symbol, costs):
        return replace(
            as_sequences([symbol] * 3),
            case_attributes={"amount": np.array([20.0, 20.0, 1.0])},
            step_attributes={"cost": np.array(costs)},
        )

    monitor = Monitor(model)
    assert monitor.feed(rows("a", [1.0, 7.0, 7.0])) == []
    monitor = Monitor(model, state=json.loads(json.dumps(monitor.state())))
    assert [alarm.recording for alarm in monitor.feed(rows("b", [np.nan] * 3))] == [1]


def test_a_long_condition_gives_way_to_the_symbol_that_met_it():
    rule = f"if [a, {', '.join(f'other{n}' for n in range(30))}] in sequence then class = 1"
    (alarm,) = Monitor(symbol_model(f"{rule} else class = 0", activity="x")).feed(list("cca"))
    assert alarm.reason.startswith("'a', for the condition [") and len(alarm.reason) < 120


def test_a_young_case_is_not_blamed_for_being_short():
    model = symbol_model("if length of sequence <= 3 then class = 1 else class = 0", activity="x")
    monitor = Monitor(model)
    assert monitor.feed(list("abcabc"), recording=[1, 2, 2, 2, 2, 1]) == []
    assert [a.recording for a in monitor.close() if a.end] == [1]


def test_odd_rows_are_reported_and_change_no_alarm():
    values, seconds = recording(200, [150]), np.arange(200)
    expected, said = watched(values, stamps(seconds))
    assert expected == ["2024-10-27 02:02:34"] and said == []
    order = np.r_[0:60, 59, 30:40, 60:200]
    values[5] = np.inf
    times = stamps(seconds[order])
    alarms, said = watched(np.r_[values[order], 10], np.append(times, np.datetime64("NaT")))
    assert alarms == expected
    assert said == [
        "1 infinite values count as missing",
        "1 repeated rows are left out",
        "10 late rows are left out",
        "1 untimed rows are left out",
    ]


def test_missing_rows_are_reported():
    kept = np.r_[0:60, 65:200]
    said = watched(recording(200, [])[kept], stamps(kept))[1]
    assert said == ["5 rows are missing after 2024-10-27 02:00:59"]


@pytest.mark.parametrize(
    "seconds",
    [np.r_[0:3600, 0:400], np.r_[0:50, 10**8, 51:4000], np.r_[10**6 : 10**6 + 50, 0:3950]],
    ids=["autumn", "a stray time", "a clock set back"],
)
def test_a_clock_that_goes_back_does_not_blind_the_monitor(seconds):
    assert len(watched(recording(4000, [3800]), stamps(seconds))[0]) == 1


def test_a_slow_clock_is_no_gap_and_no_repeat():
    fast = replace(MODEL, schema=replace(MODEL.schema, rate=256.0))
    alarms, said = watched(recording(2000, [1020, 1030]), stamps(np.arange(2000) // 256), fast)
    assert len(alarms) == 1 and said == []


def test_refusals():
    for step in (0.75, 60):
        with pytest.raises(InputError, match="a sample every 1 s"):
            Monitor(TIMED).feed(recording(40, []), np.arange(40) * step)
    with pytest.raises(InputError, match="several machines"):
        Monitor(TIMED).feed(recording(40, []), np.arange(40) // 2)
    with pytest.raises(InputError, match="saved state"):
        Monitor(MODEL, window=30, state=Monitor(MODEL).state())
    with pytest.raises(InputError, match="40 rows but 2 times"):
        Monitor(MODEL).feed(recording(40, []), [1, 2])


def test_memory_does_not_grow_with_the_stream():
    monitor, chunk, held = Monitor(TIMED, window=1000), recording(20_000, [500]), []
    tracemalloc.start()
    for index in range(60):
        monitor.feed(chunk, index * len(chunk) + np.arange(len(chunk)))
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] - held[10] < chunk.nbytes
