"""Windows that overlap, given as separate cases: finds where each lay in its recording.

If two windows overlap, the later one's opening lies somewhere in the earlier. So the openings go in
a table, and every case is searched for them. Signals are compared by their second differences, up
to a gain, so windows that were standardised one by one are found too.
"""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.sparse import coo_array
from scipy.sparse.csgraph import breadth_first_order

from amsapr.data.sequences import Sequences
from amsapr.data.units.background import Background
from amsapr.data.units.links import joined
from amsapr.data.words import Lookup, batches, places, word_hashes

_STEPS_AT_ONCE = 1 << 18
_SUCCESSORS = 3
_LEVELS = 32
_CHECKED = 48  # steps of an overlap
_MISMATCH = 1e-4  # one less the correlation
_ORDER, _LEAST_NOISE = 4, 1e-5  # of an autoregression, and the share of variance that it leaves


def recordings_of(
    data: Sequences, y: np.ndarray, group: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """Each case's recording and its first step there; None if no two groups overlap."""
    size = 16 if np.median(data.lengths) >= 64 else 8
    shortest = size + (1 if data.is_symbolic else 4)
    # Symbols repeat by nature, so they are taken for windows only if they are cut alike.
    if data.lengths.max() < shortest or (data.is_symbolic and np.ptp(data.lengths)):
        return None
    data = replace(data, values=data.values[:, _liveliest_channel(data), None])
    cases = np.random.default_rng(0).permutation(np.flatnonzero(data.lengths >= shortest))
    openings, owners = _openings(data, cases, size)
    background = Background.of(data, y) if data.is_symbolic else None
    # Only the end of a very long case is searched.
    skipped = np.maximum(data.lengths - _STEPS_AT_ONCE, 0)
    ends = replace(data, starts=data.starts + skipped, lengths=data.lengths - skipped)[cases]
    found: list[np.ndarray] = []
    for batch in batches(ends, _STEPS_AT_ONCE):
        case, offset, opening = _hits(ends[batch], openings, size)
        earlier = cases[batch[case]]
        links = np.stack([earlier, owners[opening], offset + skipped[earlier]], axis=1)
        # Equally long cases that start together are copies, not windows.
        links = _nearest(
            links[(links[:, 2] > 0) | (np.ptp(data.lengths[links[:, :2]], axis=1) > 0)]
        )
        links = links[links[:, 0] != links[:, 1]]
        if background is None:
            links = links[_share_noise(data, links)]
        else:
            links = links[_share_symbols(data, links, background)]
        # The first batch is a random one: if nothing in it overlaps, too little does to matter.
        if not found and (group[links[:, 0]] == group[links[:, 1]]).all():
            return None
        found.append(links)
    return _laid_out(np.concatenate(found), len(data))


def _liveliest_channel(data: Sequences) -> int:
    rows = np.linspace(0, len(data.values) - 1, 256).astype(np.int64)
    sample = np.sort(np.nan_to_num(data.values[rows].astype(np.float64)), axis=0)
    return int(np.count_nonzero(np.diff(sample, axis=0), axis=0).argmax())


def _bends(x: np.ndarray) -> np.ndarray:
    """Second differences along the last axis; zero at gaps."""
    return np.nan_to_num(np.diff(x.astype(np.float64), 2), posinf=0, neginf=0)


def _codes(x: np.ndarray, is_symbolic: bool) -> np.ndarray:
    """Whole numbers along the last axis that a signal's level and gain do not change."""
    if is_symbolic:
        return x
    bends = _bends(x)
    sizes = np.abs(bends[..., :-1]) + np.abs(bends[..., 1:])
    ratios = bends[..., 1:] / np.maximum(sizes, np.finfo(float).tiny)
    # The odd offset keeps the ratios of small whole numbers off the edges between levels.
    return ((ratios + 1) * _LEVELS + 0.382).astype(np.uint8)


def _openings(data: Sequences, cases: np.ndarray, size: int) -> tuple[Lookup, np.ndarray]:
    """The openings that are varied enough to tell, and whose they are."""
    hashes, owners = [], []
    for part in np.array_split(cases, len(cases) * size // _STEPS_AT_ONCE + 1):
        steps = np.arange(size if data.is_symbolic else size + 3)
        codes = _codes(data.values[data.starts[part, None] + steps, 0], data.is_symbolic)
        kinds = 1 + np.count_nonzero(np.diff(np.sort(codes)), axis=1)
        is_varied = kinds >= (2 if data.is_symbolic else 5)
        hashes.append(word_hashes(codes[is_varied], size)[:, 0])
        owners.append(part[is_varied])
    openings, first = np.unique(np.concatenate(hashes), return_index=True)
    return Lookup(openings), np.concatenate(owners)[first]


def _hits(data: Sequences, openings: Lookup, size: int) -> tuple[np.ndarray, ...]:
    """The case and offset of each run that reads as an opening, and which opening."""
    place, case, offset = places(data, size if data.is_symbolic else size + 3)
    words = word_hashes(_codes(data.values[data.rows(), 0], data.is_symbolic), size)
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
    a, b = (_bends(data.values[row[:, None, None] + steps, 0])[..., 0] for row in (first, second))
    norms = np.linalg.norm(a, axis=1) * np.linalg.norm(b, axis=1)
    agree = (a * b).sum(axis=1) > (1 - _MISMATCH) * norms
    agree &= 2 * np.count_nonzero(a, axis=1) > _CHECKED  # a few spikes agree by chance

    later_lengths = data.lengths[links[:, 1], None]
    steps = np.minimum(np.arange(_CHECKED), later_lengths - 1)
    runs = sliding_window_view(_bends(data.values[second[:, None] + steps, 0]), _ORDER + 1, axis=1)
    runs = runs * (np.arange(runs.shape[1]) < later_lengths - _ORDER - 2)[..., None]
    variances = np.linalg.eigvalsh(runs.transpose(0, 2, 1) @ runs)
    return agree & (variances[:, 0] > _LEAST_NOISE * variances[:, -1])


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
    graph = coo_array((np.ones(len(links)), tuple(links[:, :2].T)), (count + 1, count + 1))
    order, parent = breadth_first_order(graph.tocsr(), count, directed=False)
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
