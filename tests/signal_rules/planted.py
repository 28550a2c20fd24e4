"""Three channels of noise, with a known cause in the positives."""

from dataclasses import dataclass

import numpy as np

from amsapr import Sequences

RATE, LENGTH = 50.0, 300
CHANNELS = ("Pressure", "Current", "Flow rate")


@dataclass(frozen=True)
class Planted:
    """`places[case]` lists each cause's channel, start and stop; it is empty for a negative."""

    data: Sequences
    places: list


def level(rng, case, is_positive):
    return _add(case, 0, rng.integers(LENGTH - 40), np.full(40, 1.5 * is_positive))


def spike(rng, case, is_positive):
    return _add(case, 1, rng.integers(LENGTH), np.full(1, 8.0 * is_positive))


def tone(rng, case, is_positive):
    """The negatives hold a tone too, at another pitch."""
    phase = 2 * np.pi * ((10 if is_positive else 3) * np.arange(60) / RATE + rng.random())
    return _add(case, 2, rng.integers(LENGTH - 60), 2 * np.sin(phase))


def pair(rng, case, is_positive):
    """Every case holds both events; only their order differs."""
    early = rng.integers(LENGTH - 100)
    starts = early, rng.integers(early + 60, LENGTH - 30)
    first, second = starts if is_positive else starts[::-1]
    return _add(case, 0, first, np.full(30, 3.0)) + _add(case, 1, second, rng.normal(0, 4, 30))


def noise(rng, case, is_positive):
    return []


def planted(cause, cases=120, positives=None, *, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(cases, LENGTH, len(CHANNELS)))
    labels = rng.permutation(cases) < (positives or cases // 2)
    places = [
        cause(rng, case, label) * int(label) for case, label in zip(values, labels, strict=True)
    ]
    data = Sequences.packed(
        values.reshape(-1, len(CHANNELS)),
        np.full(cases, LENGTH),
        channels=CHANNELS,
        rate=RATE,
        labels=labels,
    )
    return Planted(data, places)


def _add(case, channel, start, shape):
    case[start : start + len(shape), channel] += shape
    return [(channel, int(start), int(start) + len(shape))]
