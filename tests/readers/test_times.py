"""Timestamps, incidents and the windows of long recordings."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from amsapr import InputError, Notice, read
from amsapr.readers import read_described, read_whole
from tests.readers.helpers import noise, rows, stamps

TIMES = stamps(1000)


@pytest.fixture
def timed(write):
    def timed(times, name="time", **options):
        return read(
            write("a.csv", [f"{name},value", *rows(times, np.arange(len(times)) + 0.5)]), **options
        )

    return timed


@pytest.fixture
def recording(write):
    return write("pump.csv", ["time,value", *rows(TIMES, noise(1000))])


def test_rows_that_run_backwards_are_sorted_and_repeats_are_kept(timed):
    with pytest.warns(Notice) as notices:
        data = timed([TIMES[n] for n in (0, 1, 2, 3, 2, 4, 5, 6)])
    assert data.values[:, 0].tolist() == [0.5, 1.5, 2.5, 4.5, 3.5, 5.5, 6.5, 7.5]
    assert "backwards" in str(notices[0].message) and "line 6" in str(notices[0].message)
    assert "repeat" in str(notices[1].message)


def test_numbers_that_may_be_spreadsheet_dates_get_a_notice(timed):
    with pytest.warns(Notice, match="read as seconds.*name the column 'date'"):
        assert timed([45292, 45292.5, 45293]).rate == 2


def test_times_that_start_again_are_several_recordings(timed):
    with pytest.raises(InputError, match=r"line 12.*start again.*`case`"):
        timed(TIMES[:10] * 3)


def test_zones_are_read_as_utc(timed):
    with pytest.warns(Notice, match="several zones"):
        data = timed(
            ["2024-03-31T01:59:00+01:00", "2024-03-31T03:00:00+02:00", "2024-03-31T01:01:00Z"]
        )
    assert data.times.astype("datetime64[m]").astype(str).tolist() == [
        "2024-03-31T00:59",
        "2024-03-31T01:00",
        "2024-03-31T01:01",
    ]


def test_times_with_and_without_a_zone_are_refused(timed):
    with pytest.raises(InputError, match=r"line 3.*one has a time zone"):
        timed(["2024-03-31T01:59:00+01:00", "2024-03-31T02:00:00"])


def test_dates_that_read_both_ways_need_the_option(timed):
    dates = ["01/02/2024", "02/02/2024", "03/02/2024"]
    with pytest.raises(InputError, match=r"line 2.*'01/02/2024'.*`dates`"):
        timed(dates)
    assert str(timed(dates, dates="day-first").times[2]).startswith("2024-02-03")
    assert str(timed(dates, dates="month-first").times[2]).startswith("2024-03-02")
    assert str(timed([*dates, "13/02/2024"]).times[2]).startswith("2024-02-03")
    assert str(timed(["2024-01-02", "2024-01-03"], dates="day-first").times[0]).startswith(
        "2024-01-02"
    )


@pytest.mark.parametrize("form", ["{}/03/2024 {}:00", "03/{}/2024 {}:00"])
def test_a_clock_that_runs_through_midnight_shows_the_day(timed, form):
    with pytest.warns(Notice, match="order that leaves no gap"):
        data = timed([form.format(1 + hour // 24, hour % 24) for hour in range(30)])
    assert str(data.times[-1]).startswith("2024-03-02T05")


@pytest.mark.parametrize(
    ("name", "times", "rate", "first"),
    [
        ("time", [0, 0.25, 0.5], 4, "0.0"),
        ("time (ms)", [0, 250, 500], 4, "0.0"),
        ("timestamp", [1704067200, 1704067202, 1704067204], 0.5, "2024-01-01T00:00:00"),
        ("timestamp", [1704067200000, 1704067200010, 1704067200020], 100, "2024-01-01T00:00:00"),
        ("date", [45292, 45292.5, 45293], 2 / 86400, "2024-01-01T00:00:00"),
        ("date", [20240131, 20240201, 20240202], 1 / 86400, "2024-01-31T00:00:00"),
        ("time", ["23:59:59", "00:00:00", "00:00:01"], 1, "86399"),
        (
            "when",
            ["1/31/24 11:59 AM", "1/31/24 12:00 PM", "1/31/24 12:01 PM"],
            1 / 60,
            "2024-01-31T11:59",
        ),
        ("time", ["0 days 23:59:58", "1 days 00:00:00"], 0.5, "86398"),
        ("time", ["2024-01-01 00:00:00.25 UTC", "2024-01-01 00:00:00.5 UTC"], 4, "2024-01-01"),
        ("time", np.repeat(TIMES[:9], 5)[2:], 5, "2024-01-30"),
    ],
)
def test_spellings_of_time(timed, name, times, rate, first):
    data = timed(times, name)
    assert data.rate == pytest.approx(rate)
    assert str(data.times[0]).startswith(first)


def test_no_window_spans_a_long_gap(timed):
    with pytest.warns(Notice, match="gaps.*line 102"):
        data = timed(TIMES[:100] + TIMES[500:600], window="40s", stride=20)
    assert data.positions.tolist() == [0, 20, 40, 60, 100, 120, 140, 160]


def test_no_window_lies_in_a_run_of_missing_values(write):
    values = np.where(np.arange(100) // 20 == 2, np.nan, noise(100))
    data = read(write("a.csv", ["time,value", *rows(TIMES[:100], values)]), window=20, stride=20)
    assert data.positions.tolist() == [0, 20, 60, 80]


def test_overlapping_incidents_are_merged(recording, write):
    spans = [(100, 199), (150, 249), (700, 709)]
    incidents = write("i.csv", ["Start;End", *(f"{TIMES[a]};{TIMES[b]}" for a, b in spans)])
    with pytest.warns(Notice, match="merged"):
        assert read_whole(recording, incidents=incidents).incidents.tolist() == [
            [100, 250],
            [700, 710],
        ]


def test_a_reversed_incident_is_refused(recording, write):
    with pytest.raises(InputError, match=r"i.csv, line 2: the incident ends .* before it starts"):
        read(recording, incidents=write("i.csv", ["start,end", f"{TIMES[9]},{TIMES[3]}"]))


def test_an_incident_outside_the_data_is_reported(recording):
    with pytest.warns(Notice, match="outside the data.*incident 1"):
        found = read_whole(
            recording, incidents=[("2020-01-01", "2020-01-02"), (TIMES[5], TIMES[9])]
        )
    assert found.incidents.tolist() == [[5, 10]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("i.csv", f"{TIMES[100]},{TIMES[199]}"),
        ("i.csv", "start,end\n100,199"),
        ("i.csv", "start,end\n45322.00046296,45322.00160880"),
        ("i.csv", "onset,duration\n100,100"),
        ("i.csv", "id,start_sample,end_sample,note\n7,100,199,leak"),
        (
            "i.csv",
            f"file,start,end\nother.csv,{TIMES[0]},{TIMES[9]}\npump.csv,{TIMES[100]},{TIMES[199]}",
        ),
        ("i.csv", "start,end,label\n0,99,0\n100,199,1"),
        ("i.json", json.dumps([{"start": TIMES[100], "end": TIMES[199]}])),
        ("i.json", json.dumps({"site/pump.csv": [[TIMES[100], TIMES[199]]], "x.csv": []})),
    ],
)
def test_forms_of_incidents(recording, write, name, content):
    assert read_whole(recording, incidents=write(name, content)).incidents.tolist() == [[100, 200]]


@pytest.mark.parametrize("top", ["", "failed at\n"])
def test_a_list_of_single_times(recording, write, top):
    instants = write("i.csv", f"{top}{TIMES[100]}\n{TIMES[700]}\n")
    assert read_whole(recording, incidents=instants).incidents.tolist() == [[100, 101], [700, 701]]


@pytest.mark.parametrize("lead", [None, 40])
def test_a_test_set_leaves_out_the_windows_that_training_would(recording, lead):
    incidents = [(TIMES[400], TIMES[599])]
    data = read(recording, incidents=incidents, lead=lead)
    test, new = (read(recording, like=data, incidents=incidents, as_test=t) for t in (True, False))
    assert set(data.ids) <= set(test.ids) < set(new.ids)
    assert test.labels.sum() == data.labels.sum() and len(test) <= len(data) + 1


def test_incidents_in_seconds_must_say_which_recording(recording, write):
    other = write("other.csv", recording.read_text())
    with pytest.raises(InputError, match="which recording"):
        read(recording, other, incidents=[(1, 5)])


def test_windows_share_the_recording_and_the_default_is_shown(recording):
    reading = read_described(recording, incidents=[(TIMES[400], TIMES[599])])
    data = reading.data
    assert "window: 64 samples (64 s), every 16 samples (16 s)" in reading.summary
    assert data.windowed and data.values.shape == (1000, 1) and data.groups is None
    assert data.positions[data.labels == 1].tolist() == list(range(368, 569, 16))
    assert len(set(data.ids)) == len(data)


@given(
    st.lists(st.tuples(st.integers(30, 260), st.integers(1, 30)), min_size=1, max_size=3),
    st.integers(4, 20),
    st.sampled_from([None, 3, 9]),
)
def test_window_labels_agree_with_a_plain_loop(spans, window, lead):
    import pandas as pd

    inside = np.zeros(300, int)
    for start, length in spans:
        inside[start : start + length] = 1
    frame = pd.DataFrame({"value": noise(300), "label": inside})
    data = read(frame, window=window, stride=1, lead=lead)
    found = dict(zip(data.positions.tolist(), data.labels.tolist(), strict=True))
    for start in range(300 - window + 1):
        stop, overlap = start + window, inside[start : start + window].sum()
        if lead:
            soon = inside[stop : stop + lead].any()
            assert found.get(start) == (
                None if overlap or not (soon or stop + lead <= 300) else soon
            )
        elif not overlap or 2 * overlap >= window:
            assert found[start] == bool(overlap)
        else:
            assert found.get(start) != 0


def test_a_brief_incident_makes_its_windows_positive(recording):
    data = read(recording, incidents=[(500, 500)], window=32, stride=8)
    assert data.positions[data.labels == 1].tolist() == [472, 480, 488, 496]


def test_new_data_is_cut_alike_and_loses_no_sample(recording):
    trained = read(recording, incidents=[(400, 599)], lead="1min")
    data = read(recording, like=json.loads(json.dumps(trained.read_options)))
    assert data.labels is None and set(data.lengths) == set(trained.lengths) == {32}
    assert data.positions.tolist() == list(range(0, 969, 8))
    whole = read_whole(recording, like=trained)
    assert (whole.window, whole.stride, whole.lead, whole.data.lengths.tolist()) == (
        32,
        8,
        60,
        [1000],
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"window": "soon"}, "`window` is 'soon'"),
        ({"window": 0}, "`window` is '0'"),
        ({"window": 5000}, "longer than the longest"),
        ({"window": "1ms"}, "shorter than one sample"),
        ({"lead": "1min"}, "`lead` needs incidents"),
        ({"label": "fault"}, "no column 'fault' for `label`; it has 'time', 'value'"),
        ({"windows": 5}, "unknown option 'windows'"),
    ],
)
def test_bad_options_are_refused(recording, options, cause):
    with pytest.raises(InputError, match=cause):
        read(recording, **options)


def test_incidents_of_a_recording_that_was_not_read_are_reported(recording, write):
    with pytest.warns(Notice, match="not read.*'pmup.csv'"):
        read(recording, incidents=write("i.csv", "file,start,end\npump.csv,5,90\npmup.csv,200,300"))


def test_a_rate_that_corrects_the_time_column_carries_over_to_new_files(timed):
    milliseconds = np.arange(20) * 10
    trained = timed(milliseconds, rate=100)
    assert timed(milliseconds, like=trained).rate == 100
    assert timed(milliseconds * 2, like=trained).rate == 0.05
