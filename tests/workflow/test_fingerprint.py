import json
from dataclasses import replace

import numpy as np
import pytest

from amsapr.data.convert import as_sequences
from amsapr.evaluation.fingerprint import Fingerprint
from benchmarks.null_data import DNA, string
from tests.data.test_splits import windows


def saved(data):
    return Fingerprint.restore(json.loads(json.dumps(Fingerprint.of(data).dump())))


@pytest.mark.parametrize("kind", ["8-mers", "bits", "short signals"])
def test_nothing_is_saved_of_cases_that_could_be_guessed(kind):
    rng = np.random.default_rng(0)
    X = {
        "8-mers": [string(rng, DNA, 8) for _ in range(60)],
        "bits": rng.integers(2, size=(60, 40)),
        "short signals": rng.integers(100, size=(60, 5)),
    }[kind]
    data, others = as_sequences(X[:50]), as_sequences(X[50:])
    kept = Fingerprint.of(data).dump()
    assert not any(kept["digests"]) and not kept["marks"]
    assert saved(data).match(data).rows.tolist() == list(range(50))
    assert not saved(data).match(data[3:]).is_new.any()
    assert not saved(data).match(others).is_seen.any()
    # Before it is saved, it knows each case.
    assert Fingerprint.of(data).match(data[3:]).rows.tolist() == list(range(3, 50))
    assert Fingerprint.of(data).match(others).is_new.all()


def test_signals_are_known_one_by_one_even_when_trimmed():
    X = np.random.default_rng(0).normal(size=(30, 80, 2))
    found = saved(as_sequences(X[:20])).match(as_sequences([X[7], X[25], X[3, :50]]))
    assert found.rows.tolist() == [7, -1, -1]
    assert found.is_seen.tolist() == [True, False, True] == (~found.is_new).tolist()


@pytest.mark.parametrize("window", [16, 50])
def test_a_training_recording_less_three_rows_is_known(window):
    data, _ = windows(1000, [(0, 1)], window=window)
    other = np.random.default_rng(1).normal(size=(1000, 1))
    whole = as_sequences([data.values[3:], other])
    assert saved(data).match(whole).is_seen.tolist() == [True, False]
    recut = replace(data[:-1], values=data.values[3:])
    assert not saved(data).match(recut).is_new.any()
    assert saved(data).match(replace(data, values=other)).is_new.all() == (window > 16)
