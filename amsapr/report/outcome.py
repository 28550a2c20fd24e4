"""Which scores may honestly be held against the labels."""

from dataclasses import dataclass

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.evaluation.result import Evaluation, digests

HELD_OUT, NEW, UNKNOWN = "held-out", "new cases", "may be training data"


@dataclass(frozen=True, eq=False)
class Outcome:
    """Scores of some of the given cases, and what they are worth.

    Attributes:
        basis: `HELD_OUT`: training cases, each with its score from cross-validation. `NEW`: cases
            that the model was not trained on. `UNKNOWN`: no evaluation tells which they are.
        cases: Their indices. The other columns follow this order.
    """

    basis: str
    cases: np.ndarray
    is_positive: np.ndarray
    log_odds: np.ndarray
    predicted: np.ndarray

    @property
    def has_both_classes(self) -> bool:
        return bool(self.is_positive.any() and not self.is_positive.all())

    def mistakes(self, *, missed: bool) -> np.ndarray:
        """Places in the columns of the missed positives or the false alarms, worst first."""
        wrong = np.flatnonzero((self.is_positive == missed) & (self.predicted != missed))
        return wrong[np.argsort(self.log_odds[wrong] * (1 if missed else -1), kind="stable")]


def outcome(
    data: Sequences,
    is_positive: np.ndarray,
    log_odds: np.ndarray,
    threshold: float,
    evaluation: Evaluation | None,
) -> Outcome:
    """Judges the new cases where they are the majority, and otherwise the training ones."""
    if evaluation is None:
        return Outcome(UNKNOWN, np.arange(len(data)), is_positive, log_odds, log_odds > threshold)
    own, order = digests(data), np.argsort(evaluation.digests)
    twin = order[np.searchsorted(evaluation.digests[order], own).clip(max=len(order) - 1)]
    known = touched = evaluation.digests[twin] == own
    if data.windowed and data.sources is not None:
        # The other windows of a training recording overlap the ones that were learnt from.
        touched = np.isin(data.sources, np.unique(data.sources[known]))
    if touched.mean() <= 0.5:
        new = np.flatnonzero(~touched)
        return Outcome(NEW, new, is_positive[new], log_odds[new], log_odds[new] > threshold)
    held = evaluation.log_odds[twin[known]], evaluation.predicted[twin[known]]
    return Outcome(HELD_OUT, np.flatnonzero(known), is_positive[known], *held)
