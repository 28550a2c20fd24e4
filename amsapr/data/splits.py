"""Splits that do not leak: groups and duplicates share a fold, and time is split with a gap."""

import hashlib

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from amsapr.data.sequences import Sequences

_ENOUGH_RECORDINGS = 4
_PLACED_ONE_BY_ONE = 1000


def units(data: Sequences, is_positive: np.ndarray | None = None) -> np.ndarray:
    """`[cases]` numbers from 0; cases with the same number must stay on one side of any split.

    Windows without groups go by recording, or by block of time where recordings are few; given
    `is_positive`, the blocks keep incidents whole. Only `folds` leaves a gap between blocks.
    """
    group = None if data.groups is None else _numbered(data.groups)
    if not data.windowed:
        content = _contents(data)
        return content if group is None else _joined(content, group)
    if group is not None and group.any():
        return group
    return _blocks(data, np.zeros(len(data), bool) if is_positive is None else is_positive)


def folds(
    data: Sequences, is_positive: np.ndarray, count: int, *, seed: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Up to `count` stratified (train, held-out) index pairs that hold each case out once.

    There are fewer when a class has fewer units than `count`. If a class has a single unit, the
    training side that it is held out from lacks that class.
    """
    is_positive = np.asarray(is_positive, bool)
    unit = units(data, is_positive)
    sizes = np.stack([np.bincount(unit, ~is_positive), np.bincount(unit, is_positive)], axis=1)
    count = min(count, max(2, int(np.count_nonzero(sizes, axis=0).min())))
    fold = _balanced(sizes, count, np.random.default_rng(seed))[unit]
    pairs = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]
    if not data.windowed:
        return pairs
    first = _timeline(data)
    return [(_apart(train, held, first, data.lengths, is_positive), held) for train, held in pairs]


def _numbered(keys: np.ndarray) -> np.ndarray:
    seen: dict[object, int] = {}
    return np.array([seen.setdefault(key, len(seen)) for key in keys.tolist()], np.int64)


def _contents(data: Sequences) -> np.ndarray:
    """`[cases]`, equal for cases with the same values."""
    seen: dict[bytes, int] = {}
    digests = (hashlib.sha1(np.ascontiguousarray(case).data).digest() for case in data)
    return np.array([seen.setdefault(digest, len(seen)) for digest in digests], np.int64)


def _joined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The finest numbering that splits neither of two others."""
    second = second + first.max() + 1
    links = coo_array((np.ones(len(first)), (first, second)), shape=(second.max() + 1,) * 2)
    return connected_components(links, directed=False)[1][first].astype(np.int64)


def _recordings(data: Sequences) -> np.ndarray:
    """`[cases]`; copies of one recording under two names count as one."""
    if data.sources is None or not (source := _numbered(data.sources)).any():
        return np.zeros(len(data), np.int64)
    content, order = _contents(data), np.argsort(source, kind="stable")
    windows = np.split(content[order], np.flatnonzero(np.diff(source[order])) + 1)
    return _numbered(np.array([part.tobytes() for part in windows], object))[source]


def _timeline(data: Sequences, recording: np.ndarray | None = None) -> np.ndarray:
    """Each window's first sample, on an axis where the recordings lie far apart."""
    recording = _recordings(data) if recording is None else recording
    first = data.starts if data.positions is None else data.positions
    return first + recording * (first.max() + 4 * data.lengths.max())


def _blocks(data: Sequences, is_positive: np.ndarray) -> np.ndarray:
    recording = _recordings(data)
    classes = [is_positive == value for value in np.unique(is_positive)]
    if min(len(np.unique(recording[mask])) for mask in classes) >= _ENOUGH_RECORDINGS:
        return recording
    first, window = _timeline(data, recording), int(data.lengths.max())
    order = np.argsort(first, kind="stable")
    first, positive = first[order], is_positive[order]
    opens = np.r_[True, (np.diff(first) > 2 * window) | (positive[1:] != positive[:-1])]
    run = np.cumsum(opens) - 1
    offset = first - first[opens][run]
    spans = np.maximum.reduceat(offset, np.flatnonzero(opens)) + 1
    pieces = _pieces(spans, positive[opens], window)
    block = (np.cumsum(pieces) - pieces)[run] + offset * pieces[run] // spans[run]
    return np.unique(block, return_inverse=True)[1][np.argsort(order)]


def _pieces(spans: np.ndarray, is_incident: np.ndarray, window: int) -> np.ndarray:
    """Into how many blocks each run of like windows is cut. Each cut costs a gap."""
    ordinary = spans[~is_incident].sum()
    size = max(ordinary / 20, min(8 * window, ordinary / 5), 1)
    pieces = np.maximum(1, np.round(spans / size)).astype(np.int64)
    alone = is_incident.sum() == 1
    pieces[is_incident] = np.clip(spans[is_incident] // (4 * window), 2, 5) if alone else 1
    return pieces


def _apart(
    train: np.ndarray,
    held: np.ndarray,
    first: np.ndarray,
    lengths: np.ndarray,
    is_positive: np.ndarray,
) -> np.ndarray:
    """The training windows at least one window away from every held-out one.

    A class that this would wipe out keeps those of its windows that merely share no sample.
    """
    held = held[np.argsort(first[held])]
    ends = np.r_[-np.inf, np.maximum.accumulate(first[held] + lengths[held])]
    starts = np.r_[first[held], np.inf]
    after = np.searchsorted(first[held], first[train])
    gap = np.minimum(first[train] - ends[after], starts[after] - first[train] - lengths[train])
    keep = gap >= lengths.max()
    for mask in (is_positive[train], ~is_positive[train]):
        if not keep[mask].any():
            keep |= mask & (gap >= 0)
    return train[keep]


def _balanced(sizes: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """A fold for each unit, given its `[units, 2]` cases of each class, evening out both."""
    shares = sizes / np.maximum(sizes.sum(axis=0), 1)
    order = rng.permutation(len(shares))
    order = order[np.argsort(-shares.max(axis=1)[order], kind="stable")]
    fold, load = np.empty(len(shares), np.int64), np.zeros((count, 2))
    for unit in order[:_PLACED_ONE_BY_ONE]:
        # Least growth in the squared loads; the tiny term breaks ties towards the smallest fold.
        fold[unit] = (load @ (shares[unit] + 1e-12)).argmin()
        load[fold[unit]] += shares[unit]
    # The rest are each too small to matter, and fill what every fold still lacks.
    rest = rng.permutation(order[_PLACED_ONE_BY_ONE:])
    for column, part in ((1, rest[sizes[rest, 1] > 0]), (0, rest[sizes[rest, 1] == 0])):
        if len(part):
            room = np.cumsum(np.maximum(1 / count - load[:, column], 1e-12))
            filled = np.cumsum(shares[part, column]) - shares[part, column] / 2
            fold[part] = np.searchsorted(room / room[-1], filled / shares[part, column].sum())
            np.add.at(load, fold[part], shares[part])
    return fold
