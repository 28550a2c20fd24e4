"""Three channels of noise, with a known cause in the positives."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

from amsapr import Rule, Sequences
from amsapr.data.spans import Span
from amsapr.rules.signals import Crossing, Overall
from amsapr.rules.signals.measures import BANDED

RATE, LENGTH = 50.0, 300
CHANNELS = ("Pressure", "Current", "Flow rate")
TONE_HZ, OTHER_TONE_HZ = 10, 3


@dataclass(frozen=True)
class Place:
    """Where a cause lies, and the kinds of measure that name it rightly."""

    channel: int
    start: int
    stop: int
    kinds: tuple[str, ...]


Cause = Callable[[np.random.Generator, np.ndarray, bool], list[Place]]


def level(rng: np.random.Generator, case: np.ndarray, is_positive: bool) -> list[Place]:
    shape = np.full(40, 2.0 * is_positive)
    return [_add(case, 0, rng.integers(LENGTH - 40), shape, "mean", "value")]


def spike(rng: np.random.Generator, case: np.ndarray, is_positive: bool) -> list[Place]:
    shape = np.full(1, 8.0 * is_positive)
    return [_add(case, 1, rng.integers(1, LENGTH - 1), shape, "value", "spike")]


def tone(rng: np.random.Generator, case: np.ndarray, is_positive: bool) -> list[Place]:
    return [_add_tone(rng, case, TONE_HZ, 2.0 * is_positive)]


def pitch(rng: np.random.Generator, case: np.ndarray, is_positive: bool) -> list[Place]:
    """The negatives hold a tone too, at another pitch."""
    return [_add_tone(rng, case, TONE_HZ if is_positive else OTHER_TONE_HZ, 2.0)]


def pair(rng: np.random.Generator, case: np.ndarray, is_positive: bool) -> list[Place]:
    """Every case holds a raised level and a burst of noise; only their order differs."""
    early = rng.integers(LENGTH - 100)
    starts = [early, rng.integers(early + 60, LENGTH - 30)][:: 1 if is_positive else -1]
    return [
        _add(case, 0, starts[0], np.full(30, 3.0), "mean", "value"),
        _add(case, 1, starts[1], rng.normal(0, 4, 30), "spread", "energy"),
    ]


def nothing(rng: np.random.Generator, case: np.ndarray, is_positive: bool) -> list[Place]:
    return []


def planted(
    cause: Cause, positives: int = 60, negatives: int = 60, *, seed: int = 0, rough: bool = False
) -> tuple[Sequences, list[list[Place]]]:
    """The cases and each one's causes. `rough` noise also drifts, and differs in gain by case."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(positives + negatives) < positives
    values = rng.normal(size=(len(labels), LENGTH, len(CHANNELS)))
    if rough:
        values += lfilter([0.1], [1, -0.97], rng.normal(size=values.shape), axis=1)
    found = [cause(rng, case, label) for case, label in zip(values, labels, strict=True)]
    if rough:
        values *= rng.uniform(0.8, 1.25, (len(labels), 1, len(CHANNELS)))
    data = Sequences.packed(
        values.reshape(-1, len(CHANNELS)),
        np.full(len(labels), LENGTH),
        channels=CHANNELS,
        rate=RATE,
        labels=labels,
    )
    return data, [places if label else [] for places, label in zip(found, labels, strict=True)]


def names_the_cause(rule: Rule, places: list[Place]) -> bool:
    """The first clause has a condition with the right channels and kinds, in the right order."""
    for condition in rule.clauses[0] if rule.clauses else ():
        events = [condition.crossing] if isinstance(condition, Overall) else None
        events = events or getattr(condition, "events", [])
        if len(events) == len(places) and all(map(_names, events, places)):
            return True
    return False


def covered(spans: list[Span], places: list[Place]) -> float:
    """The share of the planted samples that are marked on their own channel."""
    marked = _marked(spans)
    return float(np.concatenate([marked[p.start : p.stop, p.channel] for p in places]).mean())


def marked_share(spans: list[Span]) -> float:
    """The share of the case's time that is marked."""
    return float(_marked(spans).any(axis=1).mean())


def _marked(spans: list[Span]) -> np.ndarray:
    marked = np.zeros((LENGTH, len(CHANNELS)), bool)
    for span in spans:
        marked[span.start : span.stop, span.channel] = True
    return marked


def _names(event: Crossing, place: Place) -> bool:
    measure = event.measure
    low, high = measure.band.cycles(RATE) if measure.band else (0, 0.5)
    in_band = "spread" in place.kinds or low <= TONE_HZ / RATE <= high
    is_right = measure.channel == CHANNELS[place.channel] and measure.kind in place.kinds
    return is_right and in_band and event.above


def _add_tone(rng: np.random.Generator, case: np.ndarray, hertz: float, height: float) -> Place:
    shape = height * np.sin(2 * np.pi * (hertz * np.arange(60) / RATE + rng.random()))
    return _add(case, 2, rng.integers(LENGTH - 60), shape, *BANDED)


def _add(case: np.ndarray, channel: int, start: int, shape: np.ndarray, *kinds: str) -> Place:
    case[start : start + len(shape), channel] += shape
    return Place(channel, int(start), int(start) + len(shape), kinds)
