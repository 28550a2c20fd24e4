"""Measures of a classifier, for each class against the rest and over all classes."""

from collections.abc import Sequence

import numpy as np

from amsapr.data.units import unit_counts
from amsapr.evaluation.intervals import (
    FEWEST_UNITS,
    CannotSplit,
    Estimate,
    Measured,
    unseen_share,
)

METRICS = {
    "auroc": "AUROC",
    "average_precision": "Average precision",
    "balanced_accuracy": "Balanced accuracy",
    "f1": "F1",
}
CLASS_METRICS = {
    "auroc": "AUROC",
    "average_precision": "Average precision",
    "recall": "Recall",
    "precision": "Precision",
    "f1": "F1",
}
_MOST_POOLS = 300
_MOST_LEVELS = 500

Row = dict[str, Measured]


def figures(
    y: np.ndarray, log_probabilities: np.ndarray, predicted: np.ndarray, units: np.ndarray
) -> tuple[dict[str, Estimate], dict[int, dict[str, Estimate]]]:
    """`METRICS`, and each class's `CLASS_METRICS`, of one fitted model on cases new to it."""
    overall, by_class = Jackknife(y, units).measure(log_probabilities, predicted)
    return estimates(overall), {k: estimates(row) for k, row in by_class.items()}


def confusion(y: np.ndarray, answers: np.ndarray, classes: int) -> np.ndarray:
    """`[true class, answer]` numbers of cases."""
    return np.bincount(y * classes + answers, minlength=classes**2).reshape(classes, classes)


def estimates(row: Row) -> dict[str, Estimate]:
    return {name: measured.estimate() for name, measured in row.items()}


def judged_classes(y: np.ndarray, units: np.ndarray, names: Sequence[str] = ()) -> list[int]:
    """The classes with enough units for a figure. There must be two."""
    counts = unit_counts(units, y)
    judged = np.flatnonzero(counts >= FEWEST_UNITS).tolist()
    if len(judged) >= 2:
        return judged
    counts = np.pad(counts, (0, max(0, 2 - len(counts))))
    k = int(np.argsort(-counts, kind="stable")[1])
    cases = f"the {names[k]} cases" if names else "the cases of one class"
    raise CannotSplit(
        f"no held-out estimate is possible: {cases} count as only {counts[k]} independent, and "
        f"each class needs at least {FEWEST_UNITS} (subjects, recordings, incidents or families)"
    )


class Jackknife:
    """Leaves out one unit at a time, alike for every classifier, so that they compare in pairs."""

    def __init__(self, y: np.ndarray, units: np.ndarray, seed: int = 0) -> None:
        self._y = np.asarray(y, np.int64)
        self._unit = np.unique(units, return_inverse=True)[1]
        self.classes = judged_classes(self._y, self._unit)
        # Pooling units at random leaves the variance as it is, and bounds the work. Dealing them
        # in order of their share of a class keeps the weighty ones apart.
        weight = np.bincount(self._unit, 1 / np.bincount(self._y)[self._y])
        order = np.random.default_rng(seed).permutation(len(weight))
        order = order[np.argsort(weight[order], kind="stable")]
        self._pool = (np.argsort(order) % _MOST_POOLS)[self._unit]

    def measure(
        self, log_probabilities: np.ndarray, predicted: np.ndarray
    ) -> tuple[Row, dict[int, Row]]:
        """`METRICS`, which with more than two classes are means over them; and each class's."""
        is_binary = log_probabilities.shape[1] == 2
        # Log-odds still rank cases whose probabilities have rounded to 1.
        scores = log_probabilities - log_probabilities[:, ::-1] * is_binary
        rows = {
            k: self._one_class(self._y == k, scores[:, k], predicted == k) for k in self.classes
        }
        ranked = [rows[1]] if is_binary else list(rows.values())
        overall = {
            # Two classes' areas are the same one; the more there are, the less they have in common.
            "auroc": _mean([row["auroc"] for row in ranked], max(len(ranked) - 1, 1)),
            "average_precision": _mean([row["average_precision"] for row in ranked], len(ranked)),
            "balanced_accuracy": _mean([row["recall"] for row in rows.values()], len(rows)),
            "f1": _mean([row["f1"] for row in ranked], len(ranked)),
        }
        return overall, rows

    def _one_class(self, is_member: np.ndarray, scores: np.ndarray, is_chosen: np.ndarray) -> Row:
        decided = self._tally(is_member, is_chosen.astype(np.int64), self._pool)
        drawn = _metrics(self._tally(is_member, _levels(scores, is_member), self._pool), decided)
        ranks, one_pool = np.unique(scores, return_inverse=True)[1], np.zeros_like(self._pool)
        exact = _metrics(self._tally(is_member, ranks, one_pool), decided)

        members, others, chosen = map(self._effective, (is_member, ~is_member, is_chosen))
        missed, raised = (
            unseen_share(len(np.unique(self._unit[m]))) for m in (is_member, ~is_member)
        )
        area_trials = 3 * members * others / (members + others + 1)  # Mann and Whitney's variance
        limits = {
            "auroc": (area_trials, min(members, others), 1 - max(missed, raised) / 2),
            "average_precision": (members, members, 1 - missed),
            "recall": (members, members, 1 - missed),
            "precision": (chosen, chosen, 1.0),
            "f1": (members, members, 2 * (1 - missed) / (2 - missed)),
        }
        return {
            name: Measured(float(exact[name][0]), drawn[name][1:], *limits[name])
            for name in CLASS_METRICS
        }

    def _effective(self, cases: np.ndarray) -> float:
        """Kish's effective number of units: fewer, the more their sizes differ."""
        sizes = np.bincount(self._unit[cases]).astype(float)
        return float(sizes.sum() ** 2 / np.square(sizes).sum()) if len(sizes) else 1.0

    @staticmethod
    def _tally(is_member: np.ndarray, levels: np.ndarray, pool: np.ndarray) -> np.ndarray:
        """`[2, 1 + pools, levels]`: others and members at each level, in all and less each pool."""
        shape = 2, int(pool.max()) + 1, max(2, int(levels.max()) + 1)
        cells = np.ravel_multi_index((is_member, pool, levels), shape)
        counts = np.bincount(cells, minlength=np.prod(shape)).reshape(shape).astype(float)
        total = counts.sum(axis=1, keepdims=True)
        return np.concatenate([total, total - counts], axis=1)


def _mean(parts: list[Measured], independent: int) -> Measured:
    """The mean of the classes' figures, of which so many vary independently."""
    spreads = np.array([1 / part.trials for part in parts])
    return Measured(
        value=float(np.mean([part.value for part in parts])),
        replicates=np.mean([part.replicates for part in parts], axis=0),
        trials=independent / spreads.mean(),
        units=min(part.units for part in parts),
        ceiling=1 - max(1 - part.ceiling for part in parts) / len(parts),
    )


def _levels(scores: np.ndarray, is_member: np.ndarray) -> np.ndarray:
    """Ranks that merge the others between two members, which changes neither curve's area."""
    edges = np.unique(scores[is_member])
    if len(edges) > _MOST_LEVELS:
        shares = np.linspace(0, 1, _MOST_LEVELS)
        edges = np.unique(np.quantile(scores[is_member], shares, method="nearest"))
    return np.searchsorted(edges, scores, "left") + np.searchsorted(edges, scores, "right")


def _metrics(ranked: np.ndarray, decided: np.ndarray) -> dict[str, np.ndarray]:
    negatives, positives = ranked[:, :, ::-1]
    false_alarms, hits = negatives.cumsum(axis=1), positives.cumsum(axis=1)
    pairs, members = false_alarms[:, -1] * hits[:, -1], hits[:, -1]
    precision = hits / np.maximum(hits + false_alarms, 1)
    outranked = (negatives * (hits - positives / 2)).sum(axis=1)
    wrong, right = decided[:, :, 1]
    actual = decided[1].sum(axis=1)
    return {
        "auroc": outranked / np.maximum(pairs, 1),
        "average_precision": (positives * precision).sum(axis=1) / np.maximum(members, 1),
        "recall": right / actual,
        "precision": right / np.maximum(right + wrong, 1),
        "f1": 2 * right / (right + wrong + actual),
    }
