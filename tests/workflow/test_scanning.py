import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from amsapr import InputError
from amsapr.data.convert import as_sequences
from amsapr.data.labels import Labels, examples_of
from amsapr.data.paging import Paging, choose_paging
from amsapr.data.windows import cut_windows
from amsapr.scanning import intervals, scan
from amsapr.scanning.budget import lowest_threshold
from amsapr.scanning.trigger import Firing, Trigger, episodes
from tests.workflow.doubles import rule_model
from tests.workflow.streams import MODEL, THREE, recording


def scanned(*recordings, **options):
    return scan(MODEL, replace(as_sequences(list(recordings)), rate=1.0), **options)


def spans(found, threshold=0, persistence=None):
    return [(a.recording, a.start, a.stop) for a in found.alarms(threshold, persistence)]


def test_alarms_merge_and_the_end_of_a_recording_is_covered():
    found = scanned(recording(203, [50, 60, 202]), recording(7, [0]), stride=10)
    assert spans(found) == [(0, 40, 80), (0, 183, 203), (1, 0, 7)]
    first = found.alarms(0)[0]
    assert first.score == pytest.approx(1 / (1 + np.exp(-5)))
    assert (first.raised, first.time, first.since, first.end) == (59, "59", "40", "79")
    assert first.reason.startswith("the peak, from 48 to 52, with values of")
    assert found.alarms(6) == []


def test_persistence_delays_an_alarm_and_drops_a_brief_one():
    found = scanned(recording(300, [50, 150, 160]), stride=10)
    assert [(a.start, a.raised, a.stop) for a in found.alarms(0, 3)] == [(140, 179, 180)]


def test_the_models_own_setting_waits_unless_a_window_is_urgent():
    model = replace(MODEL, paging=Paging(0, hold=10, urgent=10))
    found = scan(model, [recording(300, [50, 150], [10, 20])])
    assert [alarm.raised for alarm in found.alarms()] == [64, 154]
    assert [alarm.raised for alarm in found.alarms(0)] == [54, 154]


@given(st.lists(st.booleans(), max_size=30), st.integers(1, 4), st.integers(1, 3))
def test_alarms_are_those_of_a_plain_loop(fired, window, persistence):
    expected = []
    for start in np.flatnonzero(fired).tolist():
        if expected and start <= expected[-1][1]:
            expected[-1][1] = start + window
        elif start + 1 >= persistence and all(fired[start + 1 - persistence : start + 1]):
            expected.append([start + 1 - persistence, start + window])
    firings = [Firing(0, start, start, start + window) for start in np.flatnonzero(fired)]
    assert [[e.start, e.stop] for e in episodes(firings, Trigger(persistence))] == expected


@given(*[st.lists(st.tuples(st.integers(0, 20), st.integers(0, 20)), max_size=5)] * 2)
def test_intervals_behave_as_sets_of_rows(first, second):
    def rows(pairs):
        return {row for pair in pairs for row in range(*pair)}

    a, b = (np.array(pairs, int).reshape(-1, 2) for pairs in (first, second))
    assert rows(intervals.without(a, b)) == rows(a) - rows(b)
    assert intervals.size(a) == len(rows(a))
    assert intervals.overlaps(a, b).tolist() == [bool(rows([pair]) & rows(b)) for pair in a]


def test_a_blank_stretch_is_not_watched_and_not_all_clear():
    values = recording(300, [250])
    values[20:200] = np.nan
    found = scanned(values, stride=20)
    assert [(a.start, a.stop, a.label) for a in found.alarms(-100)] == [
        (0, 20, True),
        (20, 200, None),
        (200, 300, True),
    ]
    assert found.alarms()[0].reason == "unlike the training data: the signal is blank"
    assert found.hours() == pytest.approx(120 / 3600)


def test_a_fault_that_is_merely_large_raises_one_alarm():
    (alarm,) = scanned(recording(200, [100], 1e5)).alarms()
    assert alarm.label and alarm.unlike == {"the signal": "far outside the training range"}


@pytest.mark.parametrize("rate", [1.0, None])
def test_no_window_or_alarm_spans_a_gap_which_is_not_watched(rate):
    times = np.arange(200.0) + 30 * 86400 * (np.arange(200) >= 103)
    data = replace(as_sequences([recording(200, [102, 103])]), times=times, rate=rate)
    found = scan(MODEL, data)
    assert spans(found) == [(0, 83, 103), (0, 103, 123)]
    assert found.hours() == pytest.approx(200 / 3600)
    assert found.detection(0, np.array([[103, 110]]), lead=50).caught == 0


def test_incidents_caught_false_alarms_delay_and_chance():
    found = scanned(recording(400, [50]), recording(400, [100, 300]), stride=20)
    incidents = np.array([[45, 55], [200, 210], [530, 540]])
    result = found.detection(0, incidents)
    assert (result.incidents, result.caught, result.false_alarms, result.delay) == (3, 1, 2, 14)
    # Each alarm is on for a stride, 9 rows of the second in an incident. Ten ordinary rows touch
    # a false alarm's window from 29 places, and the true one's from 10.
    assert result.in_alarm == pytest.approx((20 + 11 + 20) / 770)
    assert result.by_chance == pytest.approx(3 * (10 + 29 + 29) / (770 - 4 * 9))
    warned = found.detection(0, incidents, lead=25)
    assert (warned.caught, warned.false_alarms, warned.delay) == (1, 1, -11)
    assert found.hours(incidents) == pytest.approx(770 / 3600)


def test_an_alarm_that_never_stops_is_no_better_than_chance():
    result = scanned(recording(4000, [])).detection(-100, np.array([[900, 950], [3000, 3010]]))
    assert (result.caught, result.false_alarms) == (2, 0)
    assert result.in_alarm > 0.99 and result.by_chance == pytest.approx(2)


def test_the_budget_leaves_room_for_luck_and_does_not_count_incidents():
    found = scanned(recording(3600, [100, 900, 1700, 2500], [9, 8, 7, 6]))
    # As many false alarms again stay within 3, 5 and 7 in 93 runs of 100, after 0, 1 and 2.
    assert [len(found.alarms(found.threshold_for(n))) for n in (3, 4, 5, 7)] == [0, 0, 1, 2]
    assert len(found.alarms(found.threshold_for(5.1, np.array([[90, 110]])))) == 2
    assert found.threshold_for(1e6) >= np.median(found.log_odds)
    with pytest.raises(InputError, match=r"needs 1,500 hours .* there are 1;"):
        found.threshold_for(0.002)
    with pytest.raises(InputError, match="never"):
        found.threshold_for(0)


@pytest.mark.parametrize("allowed", [3, 30])
def test_the_budget_holds_on_fresh_scores_in_nine_runs_of_ten(allowed):
    rng, starts = np.random.default_rng(0), np.arange(1000)
    windows, kept = np.stack([0 * starts, starts, starts, starts + 4], axis=1), 0
    for normal, fresh in rng.normal(size=(200, 2, 1000)):
        threshold = lowest_threshold(windows, normal, 1, allowed, 1)
        firings = [Firing(*row) for row in windows[fresh > threshold]]
        kept += len(episodes(firings, Trigger())) <= allowed
    assert 180 <= kept < 200


def test_many_classes_raise_alarms_of_their_own():
    values = recording(400, [100, 110, 300], [10, -10, -10])
    assert [(a.label, a.raised) for a in scan(THREE, [values]).alarms()] == [
        ("spike", 104),
        ("dip", 124),
        ("dip", 304),
    ]
    no_ordinary = replace(THREE, labels=Labels(THREE.labels.classes, has_ordinary=False))
    labels = [alarm.label for alarm in scan(no_ordinary, [values]).alarms()]
    assert labels == ["calm", "spike", "dip", "calm", "dip", "calm"]


def test_windows_that_waver_between_two_faults_still_persist():
    values = recording(200, [50, 70, 90], [10, -10, 10])
    assert [a.raised for a in scan(THREE, [values], stride=20).alarms(persistence=3)] == [99]


def test_motifs_are_found_at_their_places_along_a_long_sequence():
    trained = replace(as_sequences(["ACGT" * 10, "CCGT" * 10]), labels=np.array([0, 1]))
    model = rule_model("if G-A-T-T-A in sequence then class = 1 else class = 0", trained)
    found = scan(model, ["c" * 1000 + "gatta" + "c" * 45 + "gatta" + "c" * 900]).alarms()
    assert [(a.time, a.end) for a in found] == [("1000", "1004"), ("1050", "1054")]


def test_paging_passes_over_brief_noise_and_keeps_the_incidents():
    windows = replace(cut_windows(as_sequences([np.zeros(4000)]), 20, 5)[0], windowed=True)
    y = np.arange(len(windows)) % 200 >= 187
    scores = np.where(y, 4.0, -4.0)
    assert choose_paging(examples_of(windows, y), scores, 0) == Paging(0, 0, 0, 0)
    scores[25::50] = 5
    assert choose_paging(examples_of(windows, y), scores, 0) == Paging(0, 5, 5, 40)
    scores[:187] = 1  # a long false alarm, which only a higher threshold removes
    assert choose_paging(examples_of(windows, y), scores, 0) == Paging(1, 5, 5, 40)
    y[205:207], scores[205:207] = True, 4  # a brief incident, 10 steps after another
    assert choose_paging(examples_of(windows, y), scores, 0) == Paging(1, 0, 5, 5)
    assert choose_paging(examples_of(replace(windows, windowed=False), y), scores, 0) is None


def test_paging_asks_for_a_sudden_change_where_that_tells_incidents_from_false_alarms():
    values = np.random.default_rng(0).uniform(size=4000)
    values[1000::1000] = 3
    windows = replace(cut_windows(as_sequences([values]), 20, 5)[0], windowed=True)
    y = np.array([case.max() == 3 for case in windows])
    scores = np.where(y | (np.arange(len(y)) % 7 == 0), 1.0, -30.0)
    assert not choose_paging(examples_of(windows, y), scores, 0).limits  # as a rule's are
    paging = choose_paging(examples_of(windows, y), scores + np.linspace(0, 0.01, len(y)), 0)
    assert [paging.with_change, *paging.limits] == pytest.approx([0, 1, 1, 1], abs=0.1)
    faint = np.where(y & (np.arange(len(y)) < 300), -4, scores) + np.linspace(0, 0.01, len(y))
    assert choose_paging(examples_of(windows, y), faint, 0).with_change == pytest.approx(-4, 0.01)

    values = recording(400, [300])
    values[100] = 3  # too low for the model, but sudden
    model = replace(MODEL, paging=replace(paging, with_change=-1e9, limits=[9, 2, 9]))
    change, spike = scan(model, [values]).alarms()
    assert (change.raised, spike.raised) == (104, 304) and change.score < 0.5 < spike.score
    assert change.reason.startswith("jumps by") and change.reason.endswith("ordinarily under 2")
    assert len(scan(model, [values]).alarms(threshold=0)) == 1


def test_an_alarm_lasts_through_a_pause_unless_something_urgent_follows():
    def alarms(*scores):
        firings = [Firing(0, 9 * n, 40 * n, 40 * n + 20, 1, s) for n, s in enumerate(scores) if s]
        return [(e.start, e.stop) for e in episodes(firings, Trigger(urgent=0.9, quiet=20))]

    assert alarms(0.6, 0.7, 0, 0.6) == [(0, 60), (120, 140)]
    assert alarms(0.6, 0.95, 0.99) == [(0, 20), (40, 100)]


def test_memory_is_bounded_even_when_channels_are_reordered(tmp_path):
    values = np.memmap(tmp_path / "long", np.float32, "w+", shape=(1 << 24, 2))
    values[-3, 1] = 10
    model = replace(MODEL, schema=replace(MODEL.schema, width=2, channels=("a", "b"), ranges=()))
    data = replace(as_sequences([np.zeros(1)]), values=values, channels=("b", "a"))
    tracemalloc.start()
    found = scan(model, replace(data, lengths=np.array([len(values)])), window=1 << 16)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert spans(found) == [(0, len(values) - (1 << 16), len(values))]
    assert peak < values.nbytes / 4


def test_refusals():
    with pytest.raises(InputError, match="from 1 to the window's 20"):
        scanned(recording(100, []), stride=21)
    with pytest.raises(InputError, match="sampling rate"):
        scan(MODEL, as_sequences([np.zeros(99)])).threshold_for(1)
    with pytest.raises(InputError, match="infinity"):
        scanned(recording(100, [5], np.inf))
