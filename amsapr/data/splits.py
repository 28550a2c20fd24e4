"""Splits that do not leak: groups stay together and duplicates share a fold."""

import hashlib

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from amsapr.data.sequences import Sequences


def units(data: Sequences) -> np.ndarray:
    """`[cases]` numbers from 0; cases with the same number must stay on one side of any split."""
    seen: dict[bytes, int] = {}
    digests = (hashlib.sha1(np.ascontiguousarray(case).data).digest() for case in data)
    content = np.array([seen.setdefault(digest, len(seen)) for digest in digests])
    if data.groups is None:
        return content
    group = np.unique(data.groups, return_inverse=True)[1] + len(seen)
    links = coo_array((np.ones(len(data)), (content, group)), shape=(group.max() + 1,) * 2)
    return connected_components(links, directed=False)[1][content]


def folds(
    data: Sequences, is_positive: np.ndarray, count: int, *, seed: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Up to `count` stratified (train, held-out) index pairs that hold each case out once."""
    unit = units(data)
    positives, sizes = np.bincount(unit, is_positive), np.bincount(unit)
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    order = shuffled[np.argsort(-(positives / sizes)[shuffled], kind="stable")]
    fold = (np.argsort(order) % count)[unit]
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]
