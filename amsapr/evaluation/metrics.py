"""Four measures of a classifier, with intervals from resampling whole units."""

from dataclasses import dataclass
from math import ceil, floor

import numpy as np
from scipy.sparse import coo_array

METRICS = {
    "auroc": "AUROC",
    "average_precision": "Average precision",
    "balanced_accuracy": "Balanced accuracy",
    "f1": "F1",
}
_DRAWS = 1000
_MOST_UNITS = 2000
_MOST_LEVELS = 500
_TAIL = 0.025


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% interval."""

    value: float
    low: float
    high: float

    @property
    def span(self) -> str:
        """The interval in words, rounded outwards so that it still holds the value."""
        low, high = floor(round(self.low * 100, 6)), ceil(round(self.high * 100, 6))
        return f"{low / 100:.2f}–{high / 100:.2f}"

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.span})"


class Bootstrap:
    """One set of resamples for every classifier, so that their figures can be compared in pairs.

    Whole units are drawn, since the cases of one subject or one incident are not independent.
    Units with and without positives are drawn apart, so that a resample has both classes.
    """

    def __init__(self, is_positive: np.ndarray, unit: np.ndarray, seed: int = 0) -> None:
        rng = np.random.default_rng(seed)
        self._is_positive = is_positive
        self._counts = [len(np.unique(unit[mask])) for mask in (~is_positive, is_positive)]
        has_positive = np.bincount(unit, is_positive) > 0
        pool = np.zeros(len(has_positive), np.int64)
        weights: list[np.ndarray] = []
        for members in filter(len, map(np.flatnonzero, (has_positive, ~has_positive))):
            # Pooling units at random leaves the variance as it is, and bounds the work.
            size = min(len(members), _MOST_UNITS // 2)
            pool[members] = rng.permutation(len(members)) % size + sum(w.shape[1] for w in weights)
            weights.append(rng.multinomial(size, np.full(size, 1 / size), _DRAWS))
        self._pool, self._weights = pool[unit], np.hstack(weights)

    def draws(self, scores: np.ndarray, predicted: np.ndarray) -> dict[str, np.ndarray]:
        """Each metric on the cases as they are, followed by its value in every resample."""
        ranks = np.unique(scores, return_inverse=True)[1]
        everyone = np.zeros(len(scores), np.int64), np.ones((1, 1))
        exact = _metrics(self._tally(ranks, *everyone), self._tally(predicted, *everyone))
        resampling = self._pool, self._weights
        levels = _levels(scores, self._is_positive)
        drawn = _metrics(self._tally(levels, *resampling), self._tally(predicted, *resampling))
        return {name: np.r_[exact[name], drawn[name]] for name in METRICS}

    def estimates(self, draws: dict[str, np.ndarray]) -> dict[str, Estimate]:
        # Resampling cannot imagine a mistake that it never saw. With n units all right, a share
        # of up to 1 - tail^(1/n) could still go wrong, and no interval claims more than that.
        specificity, recall = (_TAIL ** (1 / count) for count in self._counts)
        ceilings = {
            "auroc": (1 + min(recall, specificity)) / 2,
            "average_precision": recall,
            "balanced_accuracy": (1 + min(recall, specificity)) / 2,
            "f1": 2 * recall / (1 + recall),
        }
        return {name: interval(values, ceilings[name]) for name, values in draws.items()}

    def _tally(self, levels: np.ndarray, pool: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """`[2, resamples, levels]`: how many negatives and positives are at each level."""
        count = max(2, int(levels.max()) + 1)
        cells = (self._is_positive * count + levels, pool)
        table = coo_array((np.ones(len(pool)), cells), shape=(2 * count, weights.shape[1]))
        return (table.tocsr() @ weights.T).reshape(2, count, -1).transpose(0, 2, 1)


def interval(draws: np.ndarray, low_at_most: float = np.inf) -> Estimate:
    value = float(draws[0])
    low, high = np.nanquantile(draws, [_TAIL, 1 - _TAIL])
    return Estimate(value, float(min(low, value, low_at_most)), float(max(high, value)))


def _levels(scores: np.ndarray, is_positive: np.ndarray) -> np.ndarray:
    """Ranks that merge the negatives between two positives, which changes neither curve's area."""
    edges = np.unique(scores[is_positive])
    if len(edges) > _MOST_LEVELS:
        edges = np.unique(np.quantile(scores[is_positive], np.linspace(0, 1, _MOST_LEVELS)))
    return np.searchsorted(edges, scores, "left") + np.searchsorted(edges, scores, "right")


def _metrics(ranked: np.ndarray, decided: np.ndarray) -> dict[str, np.ndarray]:
    negatives, positives = ranked[:, :, ::-1]
    false_alarms, hits = negatives.cumsum(axis=1), positives.cumsum(axis=1)
    all_negatives, all_positives = false_alarms[:, -1], hits[:, -1]
    precision = hits / np.maximum(hits + false_alarms, 1)
    outranked = (negatives * (hits - positives / 2)).sum(axis=1)
    wrong, right = decided[:, :, 1]
    # Where every unit has positives, a resample may lack negatives; it is then left out as NaN.
    with np.errstate(invalid="ignore"):
        return {
            "auroc": outranked / (all_negatives * all_positives),
            "average_precision": (positives * precision).sum(axis=1) / all_positives,
            "balanced_accuracy": (right / all_positives + 1 - wrong / all_negatives) / 2,
            "f1": 2 * right / (right + wrong + all_positives),
        }
