"""Sets of rows, each as `[intervals, 2]` first and past-the-last rows."""

import numpy as np


def merged(intervals: np.ndarray) -> np.ndarray:
    """The same rows in order, in intervals that neither touch nor are empty."""
    intervals = intervals[intervals[:, 0] < intervals[:, 1]]
    starts, stops = np.sort(intervals, axis=0).T
    is_apart = starts[1:] > stops[:-1]
    firsts, lasts = np.r_[True, is_apart][: len(starts)], np.r_[is_apart, True][: len(starts)]
    return np.stack([starts[firsts], stops[lasts]], axis=1)


def without(intervals: np.ndarray, others: np.ndarray) -> np.ndarray:
    edges = np.unique(np.concatenate([intervals, others]))
    pieces = np.stack([edges[:-1], edges[1:]], axis=1)
    return merged(pieces[overlaps(pieces, intervals) & ~overlaps(pieces, others)])


def size(intervals: np.ndarray) -> int:
    return int(np.diff(merged(intervals)).sum())


def overlaps(intervals: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Whether each interval shares a row with any of the others."""
    others = others[others[:, 0] < others[:, 1]]
    begun = np.searchsorted(np.sort(others[:, 0]), intervals[:, 1], "left")
    ended = np.searchsorted(np.sort(others[:, 1]), intervals[:, 0], "right")
    return (begun > ended) & (intervals[:, 0] < intervals[:, 1])
