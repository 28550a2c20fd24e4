"""What each case counts for as evidence: copies, and the cases of one subject, share theirs."""

from dataclasses import dataclass

import numpy as np
from scipy.special import entr

from amsapr.data.labels import Examples
from amsapr.data.sequences import Sequences

_FULLY_COUNTED = 200
_LEAST_CLASS_WEIGHT = 1 / 3
_BITS_TO_SEARCH_WITH, _STEP = 100.0, 2**0.25  # enough for a few conditions


@dataclass(frozen=True, eq=False)
class Sample:
    """Some cases' classes, and what makes them count for more or less than one.

    Attributes:
        y: `[cases]` class numbers.
        units: `[cases]` independent units.
        importance: `[cases]` the user's weights.
        overlap: In how many cases a step lies, on average.
    """

    y: np.ndarray
    units: np.ndarray
    importance: np.ndarray
    overlap: float = 1.0

    @classmethod
    def of(cls, examples: Examples) -> "Sample":
        data, y, weights = examples.data, examples.y, examples.weights
        assert data.units is not None
        return cls(y, data.units, np.ones(len(y)) if weights is None else weights, _overlap(data))

    def cells(self, target: int, included: np.ndarray) -> np.ndarray:
        """For each included case, a number shared by its unit's cases on its side of the label."""
        keys = 2 * self.units[included] + (self.y[included] == target)
        return np.unique(keys, return_inverse=True)[1]

    def strict_weights(self, target: int, included: np.ndarray) -> np.ndarray:
        """`[cases]`. A unit counts as at most one positive and one negative, as proof demands."""
        cells = self.cells(target, included)
        importance = np.minimum(self._importance(included), 1)
        return self._spread(1 / np.bincount(cells)[cells], importance, included)

    def search_weights(self, target: int, included: np.ndarray) -> np.ndarray:
        """`[cases]`, by the design effect; but few units get enough for a rule to be tried."""
        is_positive = self.y[included] == target
        weights = 1 / self.design_effects(is_positive, included)
        importance = self._importance(included)
        while weights.min() < 1 and _bits(is_positive, weights * importance) < _BITS_TO_SEARCH_WITH:
            weights = np.minimum(weights * _STEP, 1)
        return self._spread(weights, importance, included)

    def design_effects(self, is_positive: np.ndarray, included: np.ndarray) -> np.ndarray:
        """For each included case, how many like it are worth one independent case (Kish).

        That is all of its unit where a unit has one label, and 1 where labels vary freely in it.
        """
        unit = np.unique(self.units[included], return_inverse=True)[1]
        sizes, positives = np.bincount(unit), np.bincount(unit, is_positive)
        within = np.sum(positives * (1 - positives / sizes)) / max(len(unit) - len(sizes), 1)
        correlation = max(1 - within / (is_positive.var() or 1), 0)
        return np.maximum(1 + (sizes[unit] - 1) * correlation, self.overlap)

    def _importance(self, included: np.ndarray) -> np.ndarray:
        """Scaled to add up to the effective number of cases."""
        relative = self.importance[included] / self.importance[included].max()
        return relative * relative.sum() / np.square(relative).sum()

    def _spread(
        self, weights: np.ndarray, importance: np.ndarray, included: np.ndarray
    ) -> np.ndarray:
        """Over all cases. A commoner class counts for less, which favours balanced accuracy."""
        y = np.unique(self.y[included], return_inverse=True)[1]
        sizes = np.maximum(np.bincount(y, weights), 1)
        by_class = np.clip(max(sizes.min(), _FULLY_COUNTED) / sizes, _LEAST_CLASS_WEIGHT, 1)
        spread = np.zeros(len(self.y))
        spread[included] = weights * importance * by_class[y]
        return spread


def _bits(is_positive: np.ndarray, weights: np.ndarray) -> float:
    sizes = np.bincount(is_positive, weights, 2)
    return float(sizes.sum() * entr(sizes / sizes.sum()).sum() / np.log(2))


def _overlap(data: Sequences) -> float:
    """In how many cases a step lies, on average."""
    order = np.argsort(data.starts)
    starts, lengths = data.starts[order], data.lengths[order]
    distinct = np.minimum(np.diff(starts, append=np.inf), lengths).sum()
    return float(max(lengths.sum() / max(distinct, 1), 1))
