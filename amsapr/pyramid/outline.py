"""What filters pooled over time cannot see: where things happen, and how channels move together."""

import numpy as np

from amsapr.pyramid.levels import Array, Level

SEGMENTS = (32, 8, 2, 1)
_STATISTICS = 4
_MOST_PAIRS = 2048


def profile(values: Array, lengths: np.ndarray) -> Array:
    """Mean, extremes and roughness of equal parts of each series.

    `[cases, channels, time], [cases] -> [cases, sum(SEGMENTS), statistics, channels]`.
    """
    xp = values.__array_namespace__()
    cases, channels, time = values.shape
    count = SEGMENTS[0]
    each = -(-time // count)
    place = (np.arange(each + 1)[:, None] + each * np.arange(count) + 0.5) / (count * each)
    picks = np.minimum(place[..., None] * lengths, lengths - 1).astype(np.int64)
    rows = values.transpose(0, 2, 1).reshape(-1, channels)
    x = xp.take(rows, picks + time * np.arange(cases), axis=0)
    roughness = xp.abs(x[1:] - x[:-1]).mean(axis=0)
    finest = (x[:-1].mean(axis=0), x[:-1].max(axis=0), x[:-1].min(axis=0), roughness)
    parts = []
    for merge, statistic in zip((xp.mean, xp.max, xp.min, xp.mean), finest, strict=True):
        merged = [merge(statistic.reshape(n, -1, cases, channels), axis=1) for n in SEGMENTS]
        parts.append(xp.concat(merged))
    return xp.stack(parts).transpose(2, 1, 0, 3)


def pairs(channels: int) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of channels whose coupling is measured: all, or with very many the nearest."""
    first, second = np.triu_indices(channels, 1)
    nearest = np.argsort(second - first, kind="stable")[:_MOST_PAIRS]
    return first[nearest], second[nearest]


def coupling(level: Level) -> Array:
    """Correlation of the steps of each of `pairs`. `[cases, channels, time] -> [cases, pairs]`."""
    xp = level.values.__array_namespace__()
    steps = (level.values[..., 1:] - level.values[..., :-1]) * level.real[..., 1:]
    products = xp.matmul(steps, steps.transpose(0, 2, 1))
    first, second = pairs(steps.shape[1])
    size = xp.sqrt((steps * steps).sum(axis=2)) + 1e-9
    return products[:, first, second] / (size[:, first] * size[:, second])


def spread(shares: np.ndarray, length: int, channels: int) -> np.ndarray:
    """The shares of one scale's `profile` and `coupling`, laid over `[length, channels]`."""
    parts, couplings = np.split(shares, [sum(SEGMENTS) * _STATISTICS * channels])
    parts = parts.reshape(-1, _STATISTICS, channels).sum(axis=1)
    finest: Array = sum(
        np.repeat(part, SEGMENTS[0] // len(part), axis=0) * len(part)
        for part in np.split(parts, np.cumsum(SEGMENTS)[:-1])
    )
    coupled = sum(np.bincount(ends, couplings / 2, channels) for ends in pairs(channels))
    return ((finest + coupled) / length)[np.arange(length) * SEGMENTS[0] // length]
