"""Fewer cases to learn from, where all of them would take too long."""

import numpy as np


def thinned(y: np.ndarray, most: int, *, units: np.ndarray | None = None, seed: int) -> np.ndarray:
    """The sorted indices of at most `most` cases, with the classes as even as they can be.

    Within a class, every unit gives one case before any gives a second, which keeps the most
    independent evidence. Cases left out may thus share a unit with cases kept: split first.
    """
    if len(y) <= most:
        return np.arange(len(y))
    order = np.random.default_rng(seed).permutation(len(y))
    y = np.asarray(y, np.int64)
    if units is not None:
        turn = _earlier_equals((units * (y.max() + 1) + y)[order])
        order = order[np.argsort(turn, kind="stable")]
    turn = _earlier_equals(y[order])
    return np.sort(order[np.argsort(turn, kind="stable")[:most]])


def _earlier_equals(keys: np.ndarray) -> np.ndarray:
    """For each key, how many times it has come before."""
    order = np.argsort(keys, kind="stable")
    counts = np.empty(len(keys), np.int64)
    counts[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return counts
