"""Sudden changes in a window of a signal, beyond those of ordinary time."""

from collections.abc import Sequence

import numpy as np

from amsapr.data.sequences import Sequences

_ORDINARY = 0.95  # of ordinary windows keep within all the limits


def changes(windows: Sequences) -> np.ndarray:
    """`[windows, 3 * channels]`: each channel's range, and its largest rise and fall in a step."""
    rows = np.zeros((len(windows), 3, windows.values.shape[1]))
    for row, window in zip(rows, windows, strict=True):
        x = np.asarray(window, float)
        steps = np.diff(x, axis=0, prepend=x[:1])
        row[:] = (
            np.fmax.reduce(x) - np.fmin.reduce(x),
            np.fmax.reduce(steps),
            np.fmax.reduce(-steps),
        )
    return np.nan_to_num(rows).reshape(len(windows), -1)


def limits_of(ordinary: np.ndarray) -> np.ndarray:
    """One for each column of `changes`, all equally far out for their own spread."""
    usual = np.median(ordinary, axis=0, keepdims=True)
    spread = np.quantile(ordinary, 0.98, axis=0) - usual[0] + 0.1 * ordinary.std(axis=0)
    excess = (ordinary - usual) / np.where(spread > 0, spread, 1)[None]
    return usual[0] + spread * np.quantile(excess.max(axis=1), _ORDINARY)


def is_sudden(found: np.ndarray, limits: Sequence[float] | np.ndarray) -> np.ndarray:
    return (found > np.asarray(limits)[None]).any(axis=1)
