"""Fits the bank to some signals, without their labels. This is done once, on the host."""

from functools import cache, partial
from typing import Any

import jax
import numpy as np

from amsapr.pyramid import filters, levels
from amsapr.pyramid.batching import batch_size, in_batches
from amsapr.pyramid.filters import FILTERS, VIEWS, WIDTH
from amsapr.pyramid.params import Bank

_PATCHES = 2000
_MOST_VIEWS = 16  # over all channels, though each gets at least two


def scale_count(lengths: np.ndarray) -> int:
    """Enough scales for all but the longest tenth of the cases."""
    return 1 + max(0, int(np.log2(np.quantile(lengths, 0.9) / levels.SHORTEST)))


def fit_bank(
    rng: np.random.Generator,
    x: np.ndarray,
    lengths: np.ndarray,
    *,
    centre: np.ndarray,
    spread: np.ndarray,
    scales: int,
) -> Bank:
    """Filters scaled to a sample of the signals, `[cases, time, channels]`."""
    channels = len(centre)
    views = VIEWS[: np.clip(_MOST_VIEWS // channels, 2, len(VIEWS))]
    makers = [make for make, _ in views for _ in range(channels)]
    rows = filters.view_rows(len(makers), channels)
    shape = scales, len(rows)
    bank = Bank(
        centre, spread, np.empty((*shape, WIDTH, FILTERS), "f4"), np.empty((*shape, FILTERS), "f4")
    )
    x, lengths = levels.standardised(bank, x, lengths)
    pyramid = in_batches(_values(scales), (), x, lengths, size=batch_size(x.shape[1] * channels))
    for scale, values in enumerate(pyramid):
        patches = _patches(values, -(-lengths // 2**scale), rng)
        for view, (make, some) in enumerate(zip(makers, patches[rows], strict=True)):
            fitted = filters.fitted(make(some, rng), some, rng)
            bank.filters[scale, view], bank.thresholds[scale, view] = fitted
    return bank


@cache
def _values(scales: int) -> Any:
    """One function for each number of scales, so that compiled code is found again."""
    return partial(_level_values, scales)


def _level_values(scales: int, _: tuple, x: jax.Array, lengths: jax.Array) -> list[jax.Array]:
    return [level.values for level in levels.pyramid(x, lengths, scales)]


def _patches(values: np.ndarray, lengths: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """`[rows, count, WIDTH]` around random steps of each case."""
    case = np.resize(np.arange(len(values)), _PATCHES)[:, None]
    steps = rng.integers(lengths[case]) + np.arange(WIDTH) - WIDTH // 2
    return values[case, np.clip(steps, 0, values.shape[1] - 1)].transpose(2, 0, 1).astype(float)
