"""The range of each channel in training, and the cases that lie far outside it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from amsapr.data.moments import FILL
from amsapr.data.sequences import Sequences

# What is wrong with a channel, by the codes that `departures` gives.
DEPARTURES = ("", "blank", "flat", "far outside the training range", "far weaker than in training")
BLANK = DEPARTURES.index("blank")

_MARGIN = 20
_RARE = 0.01  # so few dead training cases do not make a dead channel ordinary
_ENOUGH_CHANGES = 8
_VALUES_AT_ONCE, _VALUES_LEARNT_FROM = 1 << 18, 1 << 24


class Range(NamedTuple):
    """One channel's training cases.

    Attributes:
        centre: The median of their means.
        farthest: The most that a case strayed from the centre, on average.
        quietest: About the least mean deviation of a case that was not flat.
        sparsest: About the least share of a case's samples that had a value.
        flat_after: A flat case of this many samples is unlike them; 0 if some were flat.
    """

    centre: float
    farthest: float
    quietest: float
    sparsest: float
    flat_after: float


class _Summary(NamedTuple):
    """`[cases, channels]`. `known` counts values, and `present` is their share of the samples."""

    level: np.ndarray
    spread: np.ndarray
    changes: np.ndarray
    known: np.ndarray
    present: np.ndarray


def ranges_of(data: Sequences) -> tuple[Range | None, ...]:
    """None for a channel that never varies, from which nothing can be learnt."""
    step = int(data.lengths.sum()) * data.values.shape[1] // _VALUES_LEARNT_FROM + 1
    summary = _summary(data[:: max(1, min(step, len(data) // 100))])
    channels = zip(*(column.T for column in summary), strict=True)
    return tuple(_range(_Summary(*channel)) for channel in channels)


def departures(data: Sequences, ranges: tuple[Range | None, ...], length: int) -> np.ndarray:
    """`[cases, channels]` indices into `DEPARTURES`. `length` is that of a training case."""
    codes = np.zeros((len(data), len(ranges)), np.int8)
    watched = [channel for channel, bounds in enumerate(ranges) if bounds]
    if not watched:
        return codes
    bounds = Range(*np.array([ranges[channel] for channel in watched]).T)
    cases = _Summary(*(column[:, watched] for column in _summary(data)))
    # A smooth signal moves less in a shorter case.
    quietest = bounds.quietest * np.minimum(cases.known / length, 1)
    tests = [
        cases.present < bounds.sparsest / 2,
        (cases.changes == 0) & (bounds.flat_after > 0) & (cases.known >= bounds.flat_after),
        np.abs(cases.level - bounds.centre) + cases.spread > _MARGIN * bounds.farthest,
        (cases.changes > 2) & (cases.spread < quietest / _MARGIN),
    ]
    codes[:, watched] = np.select(tests, range(1, len(DEPARTURES)))
    return codes


def _range(cases: _Summary) -> Range | None:
    sparsest = _low(cases.present)
    cases = _Summary(*(column[cases.known > 0] for column in cases))
    if not cases.changes.any() and len(np.unique(cases.level)) < 2:
        return None
    centre = float(np.median(cases.level))
    farthest = float((np.abs(cases.level - centre) + cases.spread).max())
    quietest = _low(cases.spread[cases.changes > 0])
    rates = cases.changes / cases.known
    flat_after = _ENOUGH_CHANGES / _low(rates) if _low(rates) else 0.0
    if 2 * _low(rates) >= np.median(rates):  # few changes will do, if every case has about as many
        flat_after = min(flat_after, float(np.median(cases.known)))
    return Range(centre, farthest, quietest, sparsest, flat_after)


def _low(values: np.ndarray) -> float:
    return float(np.quantile(values, _RARE, method="lower")) if len(values) else 0.0


def _summary(data: Sequences) -> _Summary:
    columns = np.zeros((len(_Summary._fields), len(data), data.values.shape[1]))
    for cases, values in _batches(data):
        columns[:, cases] = _summarised(values)
    return _Summary(*columns)


def _batches(data: Sequences) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Indices of cases, and their `[cases, channels, time]` padded with NaN.

    A case too long for a batch gives evenly spaced samples.
    """
    width = data.values.shape[1]
    steps = -(-data.lengths // max(_VALUES_AT_ONCE // width, 1024))
    counts = -(-data.lengths // np.maximum(steps, 1))
    sizes = np.ceil(2 * np.log2(np.maximum(counts, 1)))
    for size in np.unique(sizes):
        alike = np.flatnonzero(sizes == size)
        time = np.arange(counts[alike].max())
        at_once = max(1, _VALUES_AT_ONCE // max(1, len(time) * width))
        for cases in np.split(alike, np.arange(at_once, len(alike), at_once)):
            places = np.minimum(time, counts[cases, None] - 1) * steps[cases, None]
            values = data.values[data.starts[cases, None] + places].transpose(0, 2, 1)
            values = values.astype(np.float64, order="C")
            values.transpose(0, 2, 1)[time >= counts[cases, None]] = np.nan
            yield cases, values


def _summarised(values: np.ndarray) -> _Summary:
    is_known = np.abs(values) < FILL
    known = np.count_nonzero(is_known, axis=2)
    count = np.maximum(known, 1)
    level = values.sum(axis=2, where=is_known) / count
    spread = np.abs(values - level[..., None]).sum(axis=2, where=is_known) / count
    # Each gap holds the value before it, so that a channel sampled less often still changes.
    if not is_known.all():
        last = np.maximum.accumulate(is_known * np.arange(values.shape[2]), axis=2)
        values = np.take_along_axis(np.where(is_known, values, np.nan), last, axis=2)
    changes = np.count_nonzero(np.abs(np.diff(values)) > 0, axis=2)
    # Rows of NaN at the end are padding.
    length = values.shape[2] - np.argmax(is_known.any(axis=1)[:, ::-1], axis=1)
    return _Summary(np.where(known, level, np.nan), spread, changes, known, known / length[:, None])
