"""Near-copies among signals: a few cases far closer to each other than to any other.

How alike two cases are says little, since a class of smooth curves may agree to three decimals.
What marks copies is the empty space around them.
"""

from collections.abc import Iterator

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.data.units.links import FEW, NO_LINKS, discoveries, joined, links_of, without_class_wide

_VALUES, _CHANNELS = 256, 4  # looked at in each case
_FEWEST_CHANGES = (7, 15)  # in short and in long cases; plainer signals agree by chance
_DIMENSIONS = 48
_CASES_AT_ONCE = 4096
_LEAF, _LANDMARKS, _TREES = 256, 32, 3
_GAP = 2.5  # the next case is at least so many times as far as the last copy
_NEIGHBOURS = 12
_FALSE_JOINS = 0.01  # expected in a whole data set
_LARGEST_SHARE = 0.25  # of a class
_ROUNDING = 1e-3  # of a case's spread


def near_copies(data: Sequences, y: np.ndarray) -> np.ndarray:
    """`[links, 2]` between cases that are one signal but for rounding, gain or a little noise."""
    rng = np.random.default_rng(0)
    directions = rng.normal(size=(_VALUES, _DIMENSIONS)) / np.sqrt(_DIMENSIONS)
    parts = range(0, len(data), _CASES_AT_ONCE)
    sketch = np.concatenate([_sketch(data[i : i + _CASES_AT_ONCE], directions) for i in parts])
    cases = np.flatnonzero(sketch.any(axis=1))
    if len(cases) < 2:
        return NO_LINKS
    class_sizes = np.bincount(y)[y]
    # A leaf may hold nothing but copies; the landmarks show the space around them.
    landmarks = rng.permutation(cases)[:_LANDMARKS]
    small, large = [], []
    for _ in range(_TREES if len(cases) > _LEAF else 1):
        for leaf in _leaves(sketch, cases, rng):
            near = np.r_[landmarks, np.setdiff1d(leaf, landmarks)]
            is_copy = _copies(sketch[near], class_sizes[near], len(cases))
            is_large = is_copy[:, :_LANDMARKS].sum(axis=1, keepdims=True) > 1
            small.append(near[_links(is_copy & ~is_large)])
            large.append(near[_links(is_copy & is_large)])
    # Apart, so that copies inside a tight class outlast the links that span the class.
    return np.vstack([without_class_wide(np.vstack(s), y, _LARGEST_SHARE) for s in (small, large)])


def _sketch(data: Sequences, directions: np.ndarray) -> np.ndarray:
    """`[cases, dimensions]`: evenly spread samples, standardised and projected, or zeros."""
    width = data.values.shape[1]
    channels = np.unique(np.linspace(0, width - 1, _CHANNELS).astype(int))
    steps = _VALUES // len(channels)
    rows = data.starts[:, None] + np.arange(steps) * data.lengths[:, None] // steps
    x = data.values[rows[:, None], channels[:, None]].astype(np.float64)
    is_known = np.isfinite(x)
    x[~is_known] = 0
    changes = np.count_nonzero(np.diff(x), axis=2)
    x -= x.sum(axis=2, keepdims=True) / np.maximum(is_known.sum(axis=2, keepdims=True), 1)
    x *= is_known & (changes > 0)[..., None]
    x[changes.sum(axis=1) < np.clip(data.lengths * len(channels) - 1, *_FEWEST_CHANGES)] = 0
    x /= np.maximum(np.linalg.norm(x, axis=2, keepdims=True), np.finfo(float).tiny)
    x = x.reshape(len(data), -1) / np.sqrt(len(channels))
    return (x @ directions[: x.shape[1]]).astype(np.float32)


def _leaves(
    sketch: np.ndarray, cases: np.ndarray, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Halves the cases along random directions, which seldom parts two that are close."""
    if len(cases) <= _LEAF:
        yield cases
        return
    along = sketch[cases] @ rng.normal(size=_DIMENSIONS).astype(np.float32)
    for half in np.array_split(cases[np.argpartition(along, len(cases) // 2)], 2):
        yield from _leaves(sketch, half, rng)


def _copies(points: np.ndarray, class_sizes: np.ndarray, cases: int) -> np.ndarray:
    """`[points, points]`: those that lie before the first wide gap in each one's distances."""
    points = points.astype(np.float64)
    norms = np.square(points).sum(axis=1)
    squares = np.maximum(norms[:, None] + norms - 2 * points @ points.T, _ROUNDING**2 / 100)
    np.fill_diagonal(squares, 2.0)  # as far as unrelated signals are
    squares = squares.astype(np.float32)
    ranked = np.sort(squares, axis=1)
    is_gap = ranked[:, 1:] > _GAP**2 * ranked[:, :-1]
    found = np.flatnonzero(is_gap.any(axis=1))
    copies = is_gap[found].argmax(axis=1) + 1
    radius = ranked[found, copies - 1]
    columns = np.minimum(copies[:, None] + np.arange(_NEIGHBOURS), len(points) - 1)
    beyond = np.log(ranked[found[:, None], columns] / radius[:, None])
    # Where cases vary in few ways, wide gaps come by chance; the next neighbours show in how many.
    growth = (beyond[:, -1:] - beyond).sum(axis=1)
    chance = (growth / (growth + beyond[:, 0])) ** (_NEIGHBOURS - 1)
    ratios = chance * cases / _FALSE_JOINS
    is_unlikely = ratios < discoveries(ratios)
    is_much_of_tiny_class = (copies < FEW) & (copies + 1 > _LARGEST_SHARE * class_sizes[found])
    is_kept = (is_unlikely & ~is_much_of_tiny_class) | (radius < _ROUNDING**2)
    radii = np.zeros(len(points), np.float32)
    radii[found[is_kept]] = radius[is_kept]
    return squares <= radii[:, None]


def _links(is_copy: np.ndarray) -> np.ndarray:
    """As few links as join the same points."""
    if not is_copy.any():
        return NO_LINKS
    return links_of(joined(np.arange(len(is_copy)), np.argwhere(is_copy)))
