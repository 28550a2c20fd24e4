"""Splits that do not leak: a unit stays in one fold, and time is split with a gap."""

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.data.units import with_units

Split = tuple[np.ndarray, np.ndarray]
_PLACED_ONE_BY_ONE = 1000


def folds(data: Sequences, y: np.ndarray, count: int, *, seed: int) -> list[Split]:
    """Up to `count` stratified (train, held-out) index pairs that hold each case out once.

    `y` holds class numbers or booleans. There are fewer folds when only one class has `count`
    units. If a class has a single unit, the training side that it is held out from lacks it.
    """
    y = np.asarray(y, np.int64)
    data = with_units(data, y)
    unit = np.unique(np.asarray(data.units), return_inverse=True)[1]
    sizes = np.zeros((unit.max() + 1, max(2, y.max() + 1)), np.float32)
    np.add.at(sizes, (unit, y), 1)
    count = min(count, max(2, np.sort(np.count_nonzero(sizes, axis=0))[-2]))
    fold = _balanced(sizes, count, np.random.default_rng(seed))[unit]
    pairs = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]
    if data.timeline is None:
        return pairs
    return [(_apart(train, held, data, y), held) for train, held in pairs]


def _apart(train: np.ndarray, held: np.ndarray, data: Sequences, y: np.ndarray) -> np.ndarray:
    """The training windows at least one window away from every held-out one.

    Symbols, and a class that this would wipe out, keep the windows that merely share no step.
    """
    first, lengths = np.asarray(data.timeline), data.lengths
    held = held[np.argsort(first[held])]
    ends = np.r_[-np.inf, np.maximum.accumulate(first[held] + lengths[held])]
    starts = np.r_[first[held], np.inf]
    after = np.searchsorted(first[held], first[train])
    gap = np.minimum(first[train] - ends[after], starts[after] - first[train] - lengths[train])
    keep = gap >= (0 if data.is_symbolic else lengths.max())
    is_wiped_out = ~np.isin(y[train], y[train][keep])
    return train[keep | (is_wiped_out & (gap >= 0))]


def _balanced(sizes: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """A fold for each unit, given its `[units, classes]` cases, evening out every class."""
    shares = sizes / np.maximum(sizes.sum(axis=0, dtype=float), 1)
    order = rng.permutation(len(shares))
    order = order[np.argsort(-shares.max(axis=1)[order], kind="stable")]
    fold, load = np.empty(len(shares), np.int64), np.zeros((count, shares.shape[1]))
    for unit in order[:_PLACED_ONE_BY_ONE]:
        # Least growth in the squared loads; the tiny term breaks ties towards the smallest fold.
        fold[unit] = (load @ (shares[unit] + 1e-12)).argmin()
        load[fold[unit]] += shares[unit]
    # The rest are each too small to matter, and fill what every fold still lacks of a class.
    rest = rng.permutation(order[_PLACED_ONE_BY_ONE:])
    main_class = shares.argmax(axis=1)[rest]
    for k in np.unique(main_class)[::-1]:
        part = rest[main_class == k]
        room = np.cumsum(np.maximum(1 / count - load[:, k], 1e-12))
        filled = np.cumsum(shares[part, k]) - shares[part, k] / 2
        fold[part] = np.searchsorted(room / room[-1], filled / shares[part, k].sum())
        np.add.at(load, fold[part], shares[part])
    return fold
