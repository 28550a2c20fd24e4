import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from amsapr import InputError
from amsapr.data.convert import as_sequences
from amsapr.scanning import Detection, Scan, scan
from tests.workflow.doubles import PeakClassifier, spiked

MODEL = PeakClassifier().fit(*spiked(length=20)).model_


def recording(length, spikes, height=10):
    values = np.zeros(length)
    values[spikes] = height
    return values


def scanned(*recordings, **options):
    return scan(MODEL, replace(as_sequences(list(recordings)), rate=1.0), **options)


def spans(found, threshold=0):
    return [(alarm.recording, alarm.start, alarm.stop) for alarm in found.alarms(threshold)]


def test_alarms_merge_and_the_end_of_a_recording_is_covered():
    found = scanned(recording(203, [50, 60, 202]), recording(7, [0]), stride=10)
    assert spans(found) == [(0, 40, 80), (0, 183, 203), (1, 0, 7)]
    assert found.alarms(0)[0].score == pytest.approx(1 / (1 + np.exp(-5)))
    assert found.alarms(6) == []


def test_a_stretch_without_values_raises_no_alarm():
    values = recording(300, [250])
    values[20:200] = np.nan
    assert spans(scanned(values, stride=20), -100) == [(0, 0, 20), (0, 200, 300)]


def test_incidents_caught_and_false_alarms():
    found = scanned(recording(400, [50]), recording(400, [100, 300]), stride=20)
    incidents = np.array([[45, 55], [200, 210], [530, 540]])
    assert found.detection(0, incidents) == Detection(3, caught=1, false_alarms=2)
    assert found.detection(0, incidents, lead=25) == Detection(3, caught=2, false_alarms=1)
    assert found.hours(incidents) == pytest.approx(770 / 3600)


def test_the_budget_leaves_the_strongest_alarms_and_does_not_count_incidents():
    found = scanned(recording(3600, [100, 900, 1700, 2500], [9, 8, 7, 6]))
    assert len(found.alarms(found.threshold_for(0))) == 0
    assert [a.start // 800 for a in found.alarms(found.threshold_for(2))] == [0, 1]
    assert len(found.alarms(found.threshold_for(2.1, np.array([[90, 110]])))) == 3
    assert len(found.alarms(found.threshold_for(1000))) == 4


@given(st.lists(st.integers(0, 9), min_size=1), st.integers(1, 4), st.integers(0, 4))
def test_the_budget_is_kept_and_no_tighter_than_it_must_be(scores, window, allowed):
    starts, scores = np.arange(len(scores)), np.array(scores, float)
    data = replace(as_sequences([np.zeros(3600)]), rate=1.0)
    found = Scan(data, starts * 0, starts, starts + window, scores)
    threshold = found.threshold_for(allowed)
    assert len(found.alarms(threshold)) <= allowed
    if threshold > np.median(scores):
        assert len(found.alarms(scores[scores < threshold].max())) > allowed


def test_memory_is_bounded_even_when_channels_are_reordered(tmp_path):
    values = np.memmap(tmp_path / "long", np.float32, "w+", shape=(1 << 24, 2))
    values[-3, 1] = 10
    model = replace(MODEL, schema=replace(MODEL.schema, width=2, channels=("a", "b")))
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
