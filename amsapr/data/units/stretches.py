"""Units for overlapping windows of symbols.

A signal's recording has a gain and a drift of its own, so it counts once however long it is. Chains
of symbol windows may have nothing of their own, as with tiles of one genome; then each stretch of a
window's length is as good as an unrelated sequence.
"""

from dataclasses import replace

import numpy as np
import scipy

from amsapr.data.sequences import Sequences
from amsapr.data.units.counting import unit_counts

_LEVEL = 0.01
_ENOUGH_STRETCHES = 100  # windows across a cut are lost to training, so long chains get few


def stretches(
    data: Sequences, y: np.ndarray, recording: np.ndarray, timeline: np.ndarray
) -> np.ndarray | None:
    """`[cases]` numbers; None unless the chains of each class are seen to be alike in make-up."""
    window, order = int(data.lengths.max()), np.argsort(timeline, kind="stable")
    fresh = np.diff(timeline[order], append=timeline.max() + window).clip(max=window)
    is_long = np.bincount(recording[order], fresh)[recording[order]] >= 2 * window
    cases = order[is_long]
    parts = replace(data[cases], lengths=fresh[is_long])
    if not len(cases) or unit_counts(y[cases], recording[cases]).max() > 1:
        return None
    by_class = (y[cases] == k for k in np.unique(y[cases]))
    if not all(_are_alike(parts[mask], recording[cases][mask]) for mask in by_class):
        return None
    size = max(window, parts.lengths.sum() // _ENOUGH_STRETCHES)
    first = timeline[order][np.searchsorted(recording[order], recording)]
    return first + (timeline - first) // size


def _are_alike(parts: Sequences, chain: np.ndarray) -> bool:
    """Pearson's test that the chains hold the symbols in the same shares."""
    row = np.unique(np.repeat(chain, parts.lengths), return_inverse=True)[1]
    column = np.unique(parts.values[parts.rows(), 0], return_inverse=True)[1]
    cell, counts = np.unique(row * (column.max() + 1) + column, return_counts=True)
    rows, columns = np.divmod(cell, column.max() + 1)
    expected = np.bincount(row)[rows] * np.bincount(column)[columns] / len(row)
    freedom = row.max() * column.max()
    chi_square = np.sum(counts**2 / expected) - len(row)
    return bool(freedom and scipy.special.chdtrc(freedom, chi_square) > _LEVEL)
