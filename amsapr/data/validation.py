"""Folds for a learner's own choices, which must exist however little data there is."""

from dataclasses import replace

import numpy as np

from amsapr.data import splits
from amsapr.data.digests import contents
from amsapr.data.numbering import numbered
from amsapr.data.sequences import Sequences
from amsapr.data.units import unit_counts, with_units
from amsapr.errors import notify

_WINDOWS_A_PIECE = 4


def validation_folds(
    data: Sequences, y: np.ndarray, count: int, *, seed: int
) -> list[splits.Split]:
    """`splits.folds`, except that every training side holds every class.

    A class that lies in one unit is split regardless; one that is a single case is trained on
    even while it is held out.
    """
    y = np.asarray(y, np.int64)
    data = with_units(data, y)
    units = np.array(data.units)
    lone_classes = np.flatnonzero(unit_counts(units, y) == 1)
    if len(lone_classes):
        notify(
            "one class has too few independent cases to hold any out, "
            "so the probabilities and the threshold are likely to be too confident"
        )
    for k in lone_classes:
        units[y == k] = units.max() + 1 + _pieces(data[y == k], count)
    return [
        (np.union1d(train, np.flatnonzero(~np.isin(y, y[train]))), held)
        for train, held in splits.folds(replace(data, units=units), y, count, seed=seed)
    ]


def _pieces(unit: Sequences, most: int) -> np.ndarray:
    """One unit's cases, numbered by stretch of time or else by content."""
    if unit.timeline is None:
        return numbered(contents(unit))
    count = np.clip(np.ptp(unit.timeline) // (_WINDOWS_A_PIECE * unit.lengths.max()), 2, most)
    return np.argsort(np.argsort(unit.timeline)) * count // len(unit)
