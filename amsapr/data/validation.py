"""Folds for a learner's own choices, which must exist however little data there is."""

from dataclasses import replace

import numpy as np

from amsapr.data import splits
from amsapr.data.sequences import Sequences
from amsapr.errors import notify


def validation_folds(
    data: Sequences, is_positive: np.ndarray, count: int, *, seed: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """`splits.folds`, except that every training side holds both classes.

    A class that lies in one group is split regardless; one that is a single case is trained on
    even while it is held out.
    """

    def lacking(training: np.ndarray) -> np.ndarray:
        return np.flatnonzero(~np.isin(is_positive, is_positive[training]))

    pairs = splits.folds(data, is_positive, count, seed=seed)
    if not any(len(lacking(training)) for training, _ in pairs):
        return pairs
    notify(
        "one class has too few independent cases to hold any out, "
        "so the probabilities and the threshold are likely to be too confident"
    )
    pairs = splits.folds(replace(data, groups=None), is_positive, count, seed=seed)
    return [(np.union1d(training, lacking(training)), held) for training, held in pairs]
