"""How often the report claims a finding where the labels mean nothing.

python -m benchmarks.findings [RUNS]
"""

import sys
import warnings
from dataclasses import replace

import numpy as np

from amsapr.data.convert import as_sequences
from amsapr.data.windows import cut_windows
from amsapr.errors import Notice
from amsapr.report.findings import Study


def shared_of(data, y):
    return Study(data, y).shared(1, [0], ("positive", "negative"))


def heartbeats(cases, seconds=3, *, ectopic=False, irregular=False, seed=0):
    """Beats at 200 Hz. In odd cases the middle beat may be early and wide, or all be uneven."""
    rng, y = np.random.default_rng(seed), np.arange(cases) % 2
    time = np.arange(-seconds / 2, seconds / 2, 1 / 200)
    X = rng.normal(0, 0.02, (cases, len(time)))
    for x, label in zip(X, y, strict=True):
        unevenness = 0.2 if label and irregular else 0.02
        intervals = rng.uniform(0.6, 0.8) * rng.lognormal(0, unevenness, 4 * seconds)
        widths, middle = np.full(len(intervals), 0.012), 2 * seconds
        if label and ectopic:
            intervals[middle : middle + 2] *= 0.65, 1.35
            widths[middle] = 0.035
        places = np.cumsum(intervals) - intervals[: middle + 1].sum()
        for place, width in zip(places, widths, strict=True):
            x += np.exp(-0.5 * ((time - place) / width) ** 2)
            x += 0.2 * np.exp(-0.5 * ((time - place - 0.22) / 0.04) ** 2)
    return replace(as_sequences(X), rate=200.0), y


def noise(seed):
    rng = np.random.default_rng(seed)
    return as_sequences(rng.normal(size=(80, 128, 3))), rng.integers(2, size=80)


def subjects(seed):
    """Each has its own gain and tone and one random label."""
    rng, subject = np.random.default_rng(seed), np.arange(240) // 10
    phases = rng.uniform(0.2, 3, (24, 1))[subject] * np.arange(128) + rng.uniform(0, 7, (240, 1))
    X = (rng.normal(size=(240, 128)) + np.sin(phases)) * rng.lognormal(size=(24, 1))[subject]
    return replace(as_sequences(X), groups=subject), rng.permutation(24)[subject] % 2


def random_walk(seed):
    """Overlapping windows, with twelve brief incidents at random times."""
    rng = np.random.default_rng(seed)
    walk = as_sequences(rng.normal(size=(1, 12_000, 2)).cumsum(axis=1))
    windows, _, offsets = cut_windows(walk, 32, 8)
    is_incident = np.isin(offsets // 60, rng.choice(200, 12, replace=False))
    return replace(windows, windowed=True, positions=offsets), is_incident.astype(int)


def beats(seed):
    data, y = heartbeats(60, ectopic=True, seed=seed)
    return data, np.random.default_rng(seed).permutation(y)


def dna(seed):
    rng = np.random.default_rng(seed)
    rows = rng.choice(list("ACGT"), (200, 60))
    return as_sequences(list(map("".join, rows))), rng.integers(2, size=200)


def logs(seed):
    rng, events = np.random.default_rng(seed), [f"event {number}" for number in range(40)]
    cases = [rng.choice(events, rng.integers(5, 30)).tolist() for _ in range(200)]
    return as_sequences(cases), rng.integers(2, size=200)


NULLS = {make.__name__: make for make in (noise, subjects, random_walk, beats, dna, logs)}

if __name__ == "__main__":
    warnings.simplefilter("ignore", Notice)
    runs = int(sys.argv[1]) if sys.argv[1:] else 200
    for name, make in NULLS.items():
        results = [shared_of(*make(seed)) for seed in range(runs)]
        claimed, tested = sum(bool(r.causes) for r in results), sum(r.could_test for r in results)
        print(f"{name:12} a finding in {claimed} of {runs} runs ({tested} had enough units)")
