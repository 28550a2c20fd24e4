"""Features of signals at every scale, from single samples to the whole series."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.pyramid import filters, levels, outline, pooling
from amsapr.pyramid.levels import BLOCK, WIDTH, Array, Level

# Each channel gets the first few of these views: a bank, on the signal or on the size of its steps.
_VIEWS = ((filters.plain, 0), (filters.tones, 0), (filters.plain, 1), (filters.whitened, 0))
_SHORTEST_LEVEL = 4
_SAMPLED_CASES, _SAMPLED_VALUES, _PATCHES = 64, 1 << 21, 2000


@dataclass(frozen=True, eq=False)
class SignalBank:
    """Filters for each level of the pyramid, fitted to the signals without their labels."""

    centre: np.ndarray  # [channels], float64
    spread: np.ndarray  # [channels]
    rows: np.ndarray  # [views]: a channel, or `channels` more for the size of that channel's steps
    filters: np.ndarray  # [scales, views, WIDTH, FILTERS]
    thresholds: np.ndarray  # [scales, views, FILTERS]

    @classmethod
    def fit(cls, data: Sequences, rng: np.random.Generator) -> Self:
        channels = data.values.shape[1]
        room = _SAMPLED_VALUES // (channels * int(data.lengths.mean()))
        sample = data[np.sort(rng.permutation(len(data))[: np.clip(room, 4, _SAMPLED_CASES)])]
        centre, spread = _centre_and_spread(data, rng)
        views = _VIEWS[: np.clip(16 // channels, 2, len(_VIEWS))]
        makers = [make for make, _ in views for _ in range(channels)]
        rows = np.concatenate([np.arange(channels) + channels * steps for _, steps in views])
        scales = 1 + max(0, int(np.log2(np.quantile(data.lengths, 0.9) / _SHORTEST_LEVEL)))
        pyramids = [
            _pyramid(levels.load(sample[batch], centre, spread), rows, scales)
            for batch in levels.batches(sample, channels)
        ]
        banks, thresholds = [], []
        for level in zip(*pyramids, strict=True):
            patches = np.concatenate([_patches(part, len(sample), rng) for part in level], axis=1)
            for make, some in zip(makers, patches[rows], strict=True):
                bank, threshold = filters.fitted(make(some, rng), some, rng)
                banks.append(bank)
                thresholds.append(threshold)
        shaped = (
            np.array(x, np.float32).reshape(scales, len(rows), *x[0].shape)
            for x in (banks, thresholds)
        )
        return cls(centre, spread, rows, *shaped)

    @property
    def scales(self) -> np.ndarray:
        """The samples that one step of each level stands for."""
        return 2 ** np.arange(len(self.filters))

    def features(self, data: Sequences) -> Iterator[tuple[np.ndarray, list[np.ndarray]]]:
        """Batch by batch, the cases' indices and each scale's `[cases, features]`."""
        for batch in levels.batches(data, len(self.rows)):
            signals = levels.load(data[batch], self.centre, self.spread)
            yield batch, self.of_standardised(signals, data.lengths[batch])

    def of_standardised(self, signals: Level, lengths: np.ndarray) -> list[Array]:
        xp = signals.values.__array_namespace__()
        scales, tiles, plain = zip(*self._levels(signals), strict=True)
        pooled, features = pooling.pooled(tiles, self.filters, self.thresholds), []
        for scale, filtered, channels in zip(scales, pooled, plain, strict=True):
            parts = [
                filtered,
                outline.profile(channels.values, -(-lengths // scale)),
                outline.coupling(channels),
            ]
            joined = xp.concat([part.reshape(len(lengths), -1) for part in parts], axis=1)
            is_reached = (lengths > scale * _SHORTEST_LEVEL // 2) | (scale == 1)
            features.append(xp.where(is_reached[:, None], joined, np.nan))
        return features

    def locate(self, case: Sequences, shares: list[np.ndarray], sides: list[np.ndarray]) -> Array:
        """Spreads each feature's share of one case's score over `[time, channels]`.

        A pooled feature's share goes to blocks by the square of how far they stand out towards its
        `side` of the training mean. A profile's goes to its own part of the series.
        """
        length, width = int(case.lengths[0]), len(self.centre)
        heat, time = np.zeros((length, width)), np.arange(length)
        pyramid = self._levels(levels.load(case, self.centre, self.spread))
        banks = zip(self.filters, self.thresholds, strict=True)
        for (scale, tiles, _), bank, share, side in zip(pyramid, banks, shares, sides, strict=True):
            block = time // (BLOCK * scale)
            local = pooling.by_block(tiles, *bank)[: block[-1] + 1]
            size = local[0].size
            pull = _standardised(local) * side[:size].reshape(local.shape[1:])
            # A last block of a few samples is an outlier by nature, so it pulls only as it is full.
            full = (np.bincount(block) / (BLOCK * scale))[:, None, None, None]
            weights = full * (np.square(np.maximum(pull * full, 0)) + 1e-3)
            weights /= weights.sum(axis=0, keepdims=True)
            views = np.einsum("bsvf,svf->bv", weights, share[:size].reshape(local.shape[1:]))
            by_channel = views.reshape(len(views), -1, width).sum(axis=1)
            heat += (by_channel / np.bincount(block)[:, None])[block]
            heat += outline.spread(share[size:], length, width)
        return heat

    def _levels(self, signals: Level) -> Iterator[tuple[int, Level, Level]]:
        """For each scale: itself, tiles of the rows that its views filter, and its channels."""
        pyramid = _pyramid(signals, self.rows, len(self.filters))
        for index, level in enumerate(pyramid):
            views = Level(*(x[:, self.rows] for x in level))
            channels = Level(*(x[:, : len(self.centre)] for x in level))
            yield 2**index, levels.tiles(views), channels


def without_padding(data: Sequences) -> Sequences:
    """Rows of NaN at the end of a case are padding, not part of it."""
    lengths = data.lengths.copy()
    is_padded = np.isnan(data.values[data.starts + lengths - 1]).all(axis=1)
    for index in np.flatnonzero(is_padded).tolist():
        lengths[index] = np.flatnonzero(~np.isnan(data.case(index)).all(axis=1)).max(initial=0) + 1
    return replace(data, lengths=lengths)


def _pyramid(level: Level, rows: np.ndarray, scales: int) -> Iterator[Level]:
    xp = level.values.__array_namespace__()
    if rows.max() >= level.values.shape[1]:
        x, real = level
        steps = xp.abs(x[..., 1:] - x[..., :-1])
        steps = xp.concat([steps[..., :1], steps], axis=2)
        level = Level(xp.concat([x, steps], axis=1), xp.concat([real, real], axis=1))
    for _ in range(scales):
        yield level
        level = levels.halve(level)


def _centre_and_spread(data: Sequences, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """From stretches at random places, so that data on disk is barely read."""
    cases = rng.integers(len(data), size=(256, 1))
    lengths = data.lengths[cases]
    steps = (rng.integers(lengths) + np.arange(64)) % lengths
    values = np.ma.masked_invalid(data.values[(data.starts[cases] + steps).ravel()].astype(float))
    centre = np.ma.median(values, axis=0).filled(0)
    spread = np.abs(values - centre).mean(axis=0).filled(0)
    return centre, np.where(spread > 0, spread, 1)


def _patches(level: Level, cases: int, rng: np.random.Generator) -> np.ndarray:
    """`[rows, count, WIDTH]` around random real steps of each case."""
    count, _, time = level.values.shape
    case = np.repeat(np.arange(count), _PATCHES // cases)[:, None]
    ends = time - np.argmax(level.real.max(axis=1)[:, ::-1] > 0, axis=1)
    steps = np.clip(rng.integers(ends[case]) + np.arange(WIDTH) - WIDTH // 2, 0, time - 1)
    return level.values[case, :, steps].transpose(2, 0, 1).astype(np.float64)


def _standardised(x: np.ndarray) -> np.ndarray:
    """Along the first axis, with zero for what is unknown."""
    known = ~np.isnan(x)
    count = np.maximum(known.sum(axis=0, dtype=np.float32), 1)
    centred = np.where(known, x - np.where(known, x, 0).sum(axis=0) / count, 0)
    return centred / (np.sqrt(np.square(centred).sum(axis=0) / count) + 1e-4)
