"""Units for windows of long recordings: whole recordings if there are enough, else blocks of time.

A timeline holds each window's first sample, on an axis where the recordings lie far apart.
"""

import numpy as np

from amsapr.data.units.counting import unit_counts

_ENOUGH_RECORDINGS = 4
_LARGEST_SHARE = 2 / 3  # of a class, in one of those recordings
_SHORTEST_RUN = 2  # windows, on average; the gaps around shorter runs would leave nothing
_BLOCKS = 20
_BLOCK_WINDOWS = 8


def timeline_of(recording: np.ndarray, first: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    return first + recording * (first.max() + 4 * lengths.max())


def are_enough(recording: np.ndarray, y: np.ndarray) -> bool:
    """Whether every class is spread over enough recordings to hold whole ones out."""
    for k in np.unique(y):
        sizes = np.unique(recording[y == k], return_counts=True)[1]
        if len(sizes) < _ENOUGH_RECORDINGS or sizes.max() > _LARGEST_SHARE * sizes.sum():
            return False
    return True


def blocks(recording: np.ndarray, timeline: np.ndarray, y: np.ndarray, window: int) -> np.ndarray:
    """`[cases]` numbers. An incident is one block, and so is a recording of a single class.

    Only the commonest class is cut, since it alone is known to come back in like form.
    """
    order = np.argsort(timeline, kind="stable")
    first, classes = timeline[order], y[order]
    is_one_class = unit_counts(y, recording)[recording[order]] == 1
    is_new_recording = np.r_[True, np.diff(recording[order]) != 0]
    breaks = is_new_recording | (np.r_[0, np.diff(first) > 2 * window] > 0) & ~is_one_class
    opens = breaks | np.r_[True, classes[1:] != classes[:-1]]
    watched = np.diff(first, prepend=first[0])[~breaks & ~is_one_class].sum()
    is_restless = watched < _SHORTEST_RUN * window * (opens & ~breaks).sum()
    opens = breaks if is_restless else opens
    run = np.cumsum(opens) - 1
    offset = first - first[opens][run]
    spans = np.maximum.reduceat(offset, np.flatnonzero(opens)) + 1
    is_cut = ~is_one_class[opens] & (is_restless | (classes[opens] == np.bincount(y).argmax()))
    pieces = np.where(is_cut, _pieces(spans, spans[is_cut].sum(), window), 1)
    block = (np.cumsum(pieces) - pieces)[run] + offset * pieces[run] // spans[run]
    return block[np.argsort(order)]


def _pieces(spans: np.ndarray, total: int, window: int) -> np.ndarray:
    """Into how many blocks each run is cut. Each cut costs a gap."""
    size = max(total / _BLOCKS, min(_BLOCK_WINDOWS * window, total / 5), 1)
    return np.maximum(1, np.round(spans / size)).astype(np.int64)
