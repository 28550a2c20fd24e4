"""Windows that overlap, given as separate cases: finds where each lay in its recording.

If two windows overlap, the later one's opening lies somewhere in the earlier. So the openings go in
a table, and every case is searched for them. Signals are compared by their second differences, up
to a gain, so windows that were standardised one by one are found too.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from amsapr.data.sequences import Sequences
from amsapr.data.units.background import Background
from amsapr.data.units.links import joined
from amsapr.data.words import Lookup, batches, places, word_hashes

_STEPS_AT_ONCE = 1 << 18
_SUCCESSORS = 3
_FINE, _COARSE = 64, 4  # fine levels tell smooth curves apart, and coarse ones outlast rounding
_CHECKED = 48  # steps of an overlap
_FEWEST_KINDS = 8  # of second differences, in a shorter overlap
_ORDER = 4  # of an autoregression
_MISMATCH = 0.1  # as a share of what that cannot predict
_LARGEST_MISMATCH, _ROUNDING = 2e-3, 1e-13


class _Key(NamedTuple):
    """How an opening is read: as `size` codes, for signals of so many `levels`."""

    size: int
    levels: int = 0

    @property
    def steps(self) -> int:
        return self.size + 3 * bool(self.levels)

    def codes(self, x: np.ndarray) -> np.ndarray:
        """Whole numbers along the last axis that a signal's level and gain do not change."""
        if not self.levels:
            return x
        bends = _second_differences(x)
        sizes = np.abs(bends[..., :-1]) + np.abs(bends[..., 1:])
        ratios = bends[..., 1:] / np.maximum(sizes, np.finfo(float).tiny)
        # The odd offset keeps the ratios of small whole numbers off the edges between levels.
        return ((ratios + 1) * self.levels / 2 + 0.382).astype(np.uint8)


def recordings_of(
    data: Sequences, y: np.ndarray, group: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """Each case's recording and its first step there; None if no two groups overlap."""
    size = 16 if np.median(data.lengths) >= 48 else 8
    # Symbols repeat by nature, so they are taken for windows only if they are cut alike.
    if data.lengths.max() <= size + 3 or (data.is_symbolic and np.ptp(data.lengths)):
        return None
    data = replace(data, values=data.values[:, _liveliest_channel(data), None])
    if data.is_symbolic:
        agree = partial(_share_symbols, background=Background.of(data, y))
        links = _links(data, group, _Key(size), agree)
    else:
        links = _links(data, group, _Key(size, _FINE), _share_noise)
        if size == 16 and len(links) < len(data):
            links = np.vstack([links, _links(data, group, _Key(size, _COARSE), _share_noise)])
    return _laid_out(links, len(data)) if len(links) else None


def _links(
    data: Sequences, group: np.ndarray, key: _Key, agree: Callable[..., np.ndarray]
) -> np.ndarray:
    """`[links, 3]`: an earlier case, a later one, and how many steps later it starts."""
    cases = np.random.default_rng(0).permutation(np.flatnonzero(data.lengths >= key.steps))
    openings, owners = _openings(data, cases, key)
    # Only the end of a very long case is searched.
    skipped = np.maximum(data.lengths - _STEPS_AT_ONCE, 0)
    ends = replace(data, starts=data.starts + skipped, lengths=data.lengths - skipped)[cases]
    found: list[np.ndarray] = []
    for batch in batches(ends, _STEPS_AT_ONCE):
        case, offset, opening = _hits(ends[batch], openings, key)
        earlier = cases[batch[case]]
        links = np.stack([earlier, owners[opening], offset + skipped[earlier]], axis=1)
        # Equally long cases that start together are copies, not windows.
        is_trimmed = np.ptp(data.lengths[links[:, :2]], axis=1) > 0
        links = _nearest(links[(links[:, 0] != links[:, 1]) & ((links[:, 2] > 0) | is_trimmed)])
        links = links[agree(data, links)]
        # The first batch is a random one: if nothing in it overlaps, too little does to matter.
        if not found and (group[links[:, 0]] == group[links[:, 1]]).all():
            return links[:0]
        found.append(links)
    return np.concatenate(found)


def _liveliest_channel(data: Sequences) -> int:
    rows = np.linspace(0, len(data.values) - 1, 256).astype(np.int64)
    sample = np.sort(np.nan_to_num(data.values[rows].astype(np.float64)), axis=0)
    return int(np.count_nonzero(np.diff(sample, axis=0), axis=0).argmax())


def _second_differences(x: np.ndarray) -> np.ndarray:
    """Second differences along the last axis; zero at gaps."""
    return np.nan_to_num(np.diff(x.astype(np.float64), 2), posinf=0, neginf=0)


def _kinds(x: np.ndarray) -> np.ndarray:
    """The number of distinct values in each row."""
    return 1 + np.count_nonzero(np.diff(np.sort(x)), axis=1)


def _openings(data: Sequences, cases: np.ndarray, key: _Key) -> tuple[Lookup, np.ndarray]:
    """The openings that are varied enough to tell, and whose they are."""
    hashes, owners = [], []
    for part in np.array_split(cases, len(cases) * key.steps // _STEPS_AT_ONCE + 1):
        codes = key.codes(data.values[data.starts[part, None] + np.arange(key.steps), 0])
        is_varied = _kinds(codes) >= (2 if data.is_symbolic else 3)
        hashes.append(word_hashes(codes[is_varied], key.size)[:, 0])
        owners.append(part[is_varied])
    openings, first = np.unique(np.concatenate(hashes), return_index=True)
    return Lookup(openings), np.concatenate(owners)[first]


def _hits(data: Sequences, openings: Lookup, key: _Key) -> tuple[np.ndarray, ...]:
    """The case and offset of each run that reads as an opening, and which opening."""
    place, case, offset = places(data, key.steps)
    words = word_hashes(key.codes(data.values[data.rows(), 0]), key.size)
    hits, opening = openings.find(words[place])
    return case[hits], offset[hits], opening


def _nearest(links: np.ndarray) -> np.ndarray:
    """Of `[links, 3]` (earlier case, later case, shift), each earlier case's first few."""
    is_first = np.ones(len(links), bool)
    is_first[_SUCCESSORS:] = links[_SUCCESSORS:, 0] != links[:-_SUCCESSORS, 0]
    return links[is_first]


def _overlapping_rows(data: Sequences, links: np.ndarray) -> tuple[np.ndarray, ...]:
    """The row at which each overlap starts in either case, and its length."""
    earlier, later, shift = links.T
    lengths = np.minimum(data.lengths[earlier] - shift, data.lengths[later])
    return data.starts[earlier] + shift, data.starts[later], lengths


def _share_noise(data: Sequences, links: np.ndarray) -> np.ndarray:
    """Whether the overlaps agree throughout, in more than a clean tone or curve would."""
    first, second, lengths = _overlapping_rows(data, links)
    spread = np.arange(_CHECKED) * (lengths[:, None] - 2) // _CHECKED
    steps = spread[..., None] + np.arange(3)
    a, b = (
        _second_differences(data.values[row[:, None, None] + steps, 0])[..., 0]
        for row in (first, second)
    )
    norms = np.linalg.norm(a, axis=1) * np.linalg.norm(b, axis=1)
    mismatch = 1 - (a * b).sum(axis=1) / np.maximum(norms, np.finfo(float).tiny)
    noise = _unpredictable_share(data[links[:, 1]])
    # A few spikes, or a short run of few values, agree by chance.
    is_busy = 3 * np.count_nonzero(a, axis=1) > _CHECKED
    is_rich = is_busy & ((lengths >= _CHECKED) | (_kinds(a) >= _FEWEST_KINDS))
    return is_rich & (mismatch + _ROUNDING < np.minimum(_MISMATCH * noise, _LARGEST_MISMATCH))


def _unpredictable_share(data: Sequences) -> np.ndarray:
    """`[cases]`: the share of variance that a linear recurrence leaves in the opening's bends."""
    lengths = data.lengths[:, None]
    rows = data.starts[:, None] + np.minimum(np.arange(_CHECKED), lengths - 1)
    runs = sliding_window_view(_second_differences(data.values[rows, 0]), _ORDER + 1, axis=1)
    runs = runs * (np.arange(runs.shape[1]) < lengths - _ORDER - 2)[..., None]
    variances = np.linalg.eigvalsh(runs.transpose(0, 2, 1) @ runs)
    return variances[:, 0] / np.maximum(variances[:, -1], np.finfo(float).tiny)


def _share_symbols(data: Sequences, links: np.ndarray, background: Background) -> np.ndarray:
    """Whether the overlaps are equal, and too long to be so by chance."""
    first, second, lengths = _overlapping_rows(data, links)
    steps = np.minimum(np.arange(4 * _CHECKED), lengths[:, None] - 1)
    a, b = (data.values[row[:, None] + steps, 0] for row in (first, second))
    is_inside = np.arange(steps.shape[1]) < lengths[:, None]
    bits = -(np.log2(background.chances(a)) * is_inside).sum(axis=1)
    needed = background.bits_needed(len(data) * data.lengths.sum())
    return (a == b).all(axis=1) & (bits > needed)


def _laid_out(links: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each case's chain, and its first step counted from the chain's."""
    recording = joined(np.arange(count), links[:, :2])
    roots = np.unique(recording, return_index=True)[1]
    # One more node, tied to a case of every chain, lets a single search reach them all.
    links = np.vstack([links, np.stack(np.broadcast_arrays(count, roots, 0), axis=1)])
    graph = scipy.sparse.coo_array(
        (np.ones(len(links)), tuple(links[:, :2].T)), (count + 1, count + 1)
    )
    order, parent = scipy.sparse.csgraph.breadth_first_order(graph.tocsr(), count, directed=False)
    step = np.zeros(count + 1, np.int64)
    for sign, (source, target) in ((1, links[:, :2].T), (-1, links[:, 1::-1].T)):
        is_in_tree = parent[target] == source
        step[target[is_in_tree]] = sign * links[is_in_tree, 2]
    first = np.zeros(count + 1, np.int64)
    for case in order[1:].tolist():
        first[case] = first[parent[case]] + step[case]
    lowest = np.zeros(len(roots), np.int64)
    np.minimum.at(lowest, recording, first[:count])
    return recording, first[:count] - lowest[recording]
