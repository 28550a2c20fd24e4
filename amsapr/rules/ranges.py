"""Reductions over ranges of rows."""

import numpy as np


def reduced(
    operation: np.ufunc, values: np.ndarray, first: np.ndarray, stop: np.ndarray, empty: float
) -> np.ndarray:
    """`operation` over each `values[first:stop]`. The ranges are in order and do not overlap."""
    result = np.full(len(first), empty)
    filled = stop > first
    if filled.any():
        edges = np.stack([first[filled], stop[filled]], axis=1).ravel()
        result[filled] = operation.reduceat(values[: edges[-1]], edges[:-1])[::2]
    return result
