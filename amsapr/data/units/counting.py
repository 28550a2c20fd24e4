"""How much evidence cases hold, counted in units."""

import numpy as np


def unit_weights(units: np.ndarray, y: np.ndarray) -> np.ndarray:
    """`[cases]` weights that sum to 1 over the cases of one class in one unit."""
    y = np.asarray(y, np.int64)
    _, cell, sizes = np.unique(units * (y.max() + 1) + y, return_inverse=True, return_counts=True)
    return 1 / sizes[cell]


def unit_counts(units: np.ndarray, y: np.ndarray) -> np.ndarray:
    """`[classes]`, the number of units that hold each class."""
    return np.bincount(y, unit_weights(units, y)).round().astype(np.int64)
