"""Which scores may honestly be held against the labels."""

from dataclasses import dataclass

import numpy as np

from amsapr.data.calibration import log_odds_of
from amsapr.data.sequences import Sequences
from amsapr.evaluation.metrics import confusion
from amsapr.evaluation.result import Evaluation

HELD_OUT, NEW = "held-out", "new cases"
TRAINING, UNKNOWN = "training data", "may be training data"


@dataclass(frozen=True, eq=False)
class Outcome:
    """Scores of some cases, and what they are worth.

    Attributes:
        basis: `HELD_OUT`: training cases, each with its score from cross-validation. `NEW`: cases
            that the model was surely not trained on. `TRAINING`: training data, cut otherwise.
            `UNKNOWN`: nothing tells which they are.
        cases: Their indices. The other columns follow this order.
        y, answers: Class numbers.
    """

    basis: str
    cases: np.ndarray
    y: np.ndarray
    log_probabilities: np.ndarray
    answers: np.ndarray

    @classmethod
    def of(cls, evaluation: Evaluation) -> "Outcome":
        cases = np.arange(len(evaluation.y))
        return cls(HELD_OUT, cases, evaluation.y, evaluation.log_probabilities, evaluation.answers)

    @property
    def log_odds(self) -> np.ndarray:
        return log_odds_of(self.log_probabilities)

    @property
    def has_two_classes(self) -> bool:
        return len(np.unique(self.y)) > 1

    @property
    def confusion(self) -> np.ndarray:
        return confusion(self.y, self.answers, self.log_probabilities.shape[1])

    def mistakes(self) -> np.ndarray:
        """Places in the columns of the wrong answers, the most confident first."""
        wrong = np.flatnonzero(self.y != self.answers)
        return wrong[np.argsort(self.log_probabilities[wrong, self.y[wrong]], kind="stable")]


def outcome(
    data: Sequences,
    y: np.ndarray,
    log_probabilities: np.ndarray,
    answers: np.ndarray,
    evaluation: Evaluation | None,
) -> Outcome:
    """Judges the new cases where they are the majority, and otherwise the training ones."""

    def own(basis: str, is_chosen: np.ndarray | bool) -> Outcome:
        cases = np.flatnonzero(is_chosen & (y >= 0))
        return Outcome(basis, cases, y[cases], log_probabilities[cases], answers[cases])

    if evaluation is None:
        return own(UNKNOWN, True)
    match = evaluation.fingerprint.match(data)
    if match.is_new.mean() >= 0.5:
        return own(NEW, match.is_new)
    if match.is_seen.mean() <= 0.5:
        return own(UNKNOWN, ~match.is_seen)
    cases = np.flatnonzero((match.rows >= 0) & (y >= 0))
    if not len(cases):
        return own(TRAINING, True)
    rows = match.rows[cases]
    return Outcome(
        HELD_OUT, cases, y[cases], evaluation.log_probabilities[rows], evaluation.answers[rows]
    )
