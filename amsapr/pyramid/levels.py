"""The scale pyramid: a batch of signals, halved again and again, and cut into tiles.

Functions take NumPy or JAX arrays. On the host they compile nothing, whatever the lengths; traced,
the same code makes the exported model.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from amsapr.data.sequences import Sequences

WIDTH = 9  # of a filter
BLOCK = 16  # samples over which local energy is taken
TILE = 4 * BLOCK  # samples that share one set of filters in the compiled code
_SAMPLES_AT_ONCE = 1 << 19
LARGEST = 1e9  # in standard deviations; its square must stay finite after filtering

Array = Any


class Level(NamedTuple):
    """`[cases, rows, time]` values, and how much of each is real rather than gap or padding."""

    values: Array
    real: Array


def padded_length(lengths: np.ndarray) -> np.ndarray:
    """Whole tiles, rounded up by at most a quarter so that like lengths share a batch.

    It depends on a case's own length alone, and so does its score.
    """
    step = np.maximum(TILE, 2 ** np.floor(np.log2(lengths) - 2)).astype(np.int64)
    return -(-lengths // step) * step


def batches(data: Sequences, rows: int) -> Iterator[np.ndarray]:
    """Indices of cases of one padded length, few enough to hold with `rows` rows each."""
    padded = padded_length(data.lengths)
    for length in np.unique(padded):
        alike = np.flatnonzero(padded == length)
        size = max(1, _SAMPLES_AT_ONCE // (length * rows))
        yield from np.split(alike, np.arange(size, len(alike), size))


def load(data: Sequences, centre: np.ndarray, spread: np.ndarray) -> Level:
    """One batch, standardised in float64, with gaps bridged and the last value held as padding."""
    time = np.arange(padded_length(data.lengths).max())
    rows = data.starts[:, None] + np.minimum(time, data.lengths[:, None] - 1)
    values = data.values[rows].transpose(0, 2, 1) - centre[:, None]
    values = np.clip(values / spread[:, None], -LARGEST, LARGEST).astype(np.float32, order="C")
    known = ~np.isnan(values)
    for case, channel in np.argwhere(~known.all(axis=2)):
        row, where = values[case, channel], known[case, channel]
        row[:] = np.interp(time, time[where], row[where]) if where.any() else 0
    return Level(values, (known & (time < data.lengths[:, None, None])).astype(np.float32))


def halve(level: Level) -> Level:
    """Smoothing with [1, 3, 3, 1] / 8 first keeps fast tones from aliasing into slow ones."""
    count = -(-level.values.shape[2] // 2)
    x, real = _extend(level.values, 1, 2 * count + 1), _extend(level.real, 0, 2 * count, gap=True)
    inner = x[..., 1:-1:2] + x[..., 2::2]
    outer = x[..., :-2:2] + x[..., 3::2]
    return Level(0.375 * inner + 0.125 * outer, 0.5 * (real[..., ::2] + real[..., 1::2]))


def tiles(level: Level) -> Level:
    """`[cases, rows, tiles, TILE]`; the values reach half a filter further on each side."""
    xp = level.values.__array_namespace__()
    length = -(-level.values.shape[2] // TILE) * TILE
    x = _extend(level.values, WIDTH // 2, length + WIDTH // 2)
    reach = np.arange(0, length, TILE)[:, None] + np.arange(TILE + WIDTH - 1)
    real = _extend(level.real, 0, length, gap=True).reshape(*x.shape[:2], -1, TILE)
    return Level(xp.take(x, reach, axis=2), xp.astype(real >= 0.5, np.float32))


def _extend(x: Array, before: int, end: int, *, gap: bool = False) -> Array:
    """`x` from time `-before` to `end`, holding its outer values, or zero if `gap`."""
    xp = x.__array_namespace__()
    first, last = (x[..., :1] * 0,) * 2 if gap else (x[..., :1], x[..., -1:])
    left = xp.broadcast_to(first, (*x.shape[:2], before))
    right = xp.broadcast_to(last, (*x.shape[:2], end - x.shape[2]))
    return xp.concat([left, x, right], axis=2)


def equal_lots(count: int, size: int) -> np.ndarray:
    """`[lots, size]` indices that cover `count` items, so that compiled code meets one shape."""
    return np.minimum(np.arange(count + -count % size), count - 1).reshape(-1, size)
