"""Sudden changes in a window of a signal, beyond those of ordinary time."""

from collections.abc import Sequence

import numpy as np

from amsapr.data.moments import FILL
from amsapr.data.sequences import Sequences

_ORDINARY = 0.95  # of ordinary windows keep within all the limits


def extremes(window: np.ndarray) -> np.ndarray:
    """`[4, channels]`: the highest and lowest value, and the largest rise and fall in one step."""
    x = np.where(np.abs(window) < np.float64(FILL), window, np.nan).astype(float)
    steps = np.diff(x, axis=0, prepend=x[:1])
    highest = np.fmax.reduce
    return np.array([highest(x), -highest(-x), highest(steps), highest(-steps)])


def changes(windows: Sequences) -> np.ndarray:
    """`[windows, 3 * channels]`: each channel's range, then its largest rise, then its fall."""
    high, low, rise, fall = np.stack([extremes(window) for window in windows], axis=1)
    return np.nan_to_num(np.hstack([high - low, rise, fall]))


def limits_of(ordinary: np.ndarray) -> np.ndarray:
    """One for each column of `changes`, all equally far out for their own spread."""
    usual = np.median(ordinary, axis=0, keepdims=True)
    spread = np.quantile(ordinary, 0.98, axis=0) - usual[0] + 0.1 * ordinary.std(axis=0)
    excess = (ordinary - usual) / np.where(spread > 0, spread, 1)[None]
    return usual[0] + spread * np.quantile(excess.max(axis=1), _ORDINARY)


def is_sudden(found: np.ndarray, limits: Sequence[float] | np.ndarray) -> np.ndarray:
    return np.count_nonzero(found > np.asarray(limits)[None], axis=1) > 0
