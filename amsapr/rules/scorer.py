"""A learnt rule with what is known about each of its clauses."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from amsapr.data.calibration import probability, two_classes
from amsapr.data.sequences import Sequences
from amsapr.data.spans import Span
from amsapr.rules.rule import Rule


@dataclass(frozen=True)
class ClauseReport:
    """How far to trust one clause.

    The search is repeated without each fold of the training data. A fold's rule may hold a
    counterpart of the clause: one that fires on much the same cases.

    Attributes:
        text: The clause as the rule prints it.
        log_odds: The score of a case whose strongest clause this is.
        training_support: Training cases on which it fires.
        training_precision: The share of positives among them.
        support: Held-out cases on which its counterparts fire.
        precision: The share of positives among them; None if there are none.
        stability: The share of folds whose rule has a counterpart.
    """

    text: str
    log_odds: float
    training_support: int
    training_precision: float
    support: int
    precision: float | None
    stability: float


@dataclass(frozen=True)
class RuleScorer:
    """A case scores as its strongest clause, or `otherwise`, which is lower, if none fires."""

    rule: Rule
    clauses: tuple[ClauseReport, ...]
    otherwise: float

    @property
    def threshold(self) -> float:
        """The log-odds that a case exceeds exactly when the rule matches it."""
        weakest = min((clause.log_odds for clause in self.clauses), default=self.otherwise + 1)
        return (self.otherwise + weakest) / 2

    def log_probabilities(self, data: Sequences) -> np.ndarray:
        return two_classes(self.log_odds(data))

    def log_odds(self, data: Sequences) -> np.ndarray:
        scores = np.full(len(data), self.otherwise)
        for clause, fired in zip(self.clauses, self.rule.clause_matches(data), strict=True):
            np.maximum(scores, clause.log_odds, out=scores, where=fired)
        return scores

    def evidence(self, data: Sequences, target: int = 1) -> list[list[Span]]:
        strengths = probability(np.array([clause.log_odds for clause in self.clauses]))
        located = self.rule.locate(data, strengths)
        return [sorted(spans, key=lambda span: -span.strength) for spans in located]

    def dump(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        clauses = [asdict(clause) for clause in self.clauses]
        return {"rule": str(self.rule), "clauses": clauses, "otherwise": self.otherwise}, {}

    @classmethod
    def restore(cls, settings: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        clauses = tuple(ClauseReport(**clause) for clause in settings["clauses"])
        return cls(Rule.parse(settings["rule"]), clauses, settings["otherwise"])
