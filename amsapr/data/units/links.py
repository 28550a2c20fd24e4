"""From pairs of related cases to numbered sets of them."""

import numpy as np
import scipy  # its submodules are slow to import, and load on first use

NO_LINKS = np.empty((0, 2), np.int64)
FEW = 4  # so few cases show nothing of what a class is like
_MOST_DISCOVERIES = 32


def links_of(numbers: np.ndarray) -> np.ndarray:
    """`[links, 2]` that join each case to the first one with its number."""
    _, first, inverse = np.unique(numbers, return_index=True, return_inverse=True)
    return np.stack([first[inverse], np.arange(len(numbers))], axis=1)


def joined(numbers: np.ndarray, links: np.ndarray) -> np.ndarray:
    """The finest numbering from 0 that splits neither a given number nor a linked pair."""
    numbers = np.unique(numbers, return_inverse=True)[1]
    graph = scipy.sparse.coo_array(
        (np.ones(len(links)), tuple(numbers[links].T)), (numbers.max() + 1,) * 2
    )
    _, components = scipy.sparse.csgraph.connected_components(graph, directed=False)
    return components[numbers].astype(np.int64)


def without_class_wide(links: np.ndarray, y: np.ndarray, share: float) -> np.ndarray:
    """The links less those of any set that holds more than `share` of a class.

    A likeness that runs through so much of a class is what there is to learn.
    """
    family = joined(np.arange(len(y)), links)
    _, cell, sizes = np.unique(family * (y.max() + 1) + y, return_inverse=True, return_counts=True)
    is_wide = sizes[cell] > np.maximum(share * np.bincount(y)[y], FEW)
    return links[~np.isin(family[links[:, 0]], family[is_wide])]


def discoveries(ratios: np.ndarray) -> int:
    """By how many times a limit on chance may be raised, given each link's chance over that limit.

    Among many true links a few false ones do no harm: this is Benjamini and Hochberg's rule.
    """
    lowest = np.sort(ratios)[:_MOST_DISCOVERIES]
    ranks = np.arange(1, len(lowest) + 1)
    return int(ranks[lowest < ranks].max(initial=1))
