"""A rule with its graded scores: the whole model, as text."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from amsapr.data.calibration import log_softmax
from amsapr.data.sequences import Sequences
from amsapr.errors import InputError, listing
from amsapr.rules import grades
from amsapr.rules.grades import Grade
from amsapr.rules.parser import Label
from amsapr.rules.pieces import pieces
from amsapr.rules.rule import Rule, first_holding
from amsapr.rules.signals.amounts import number_text
from amsapr.rules.tokens import Tokens

LEAST_LEAD = 0.001


@dataclass(frozen=True, repr=False)
class Scorecard:
    """The probabilities are the softmax of the classes' scores.

    The class that the rule gives is first raised, if need be, to just above every other.

    Attributes:
        grades: One for each class. A two-class rule has only class 1's, and class 0 scores 0.
        threshold: For a two-class rule, the score that class 1 exceeds exactly where it matches.
    """

    rule: Rule
    grades: tuple[Grade, ...]
    threshold: float = 0.0

    @classmethod
    def parse(cls, text: str) -> "Scorecard":
        tokens = Tokens(text)
        rule = Rule.read(tokens)
        card = cls(rule, *grades.read(tokens, rule.clauses))
        if missing := {*rule.outcomes, rule.default} - set(card.classes):
            raise InputError(f"no `score of class` line follows for {listing(missing)}")
        return card

    @property
    def classes(self) -> tuple[Label, ...]:
        """In the order of the columns."""
        return tuple(grade.outcome for grade in self._grades)

    @property
    def offsets(self) -> np.ndarray:
        """`[classes]`: the rule's class is the one whose score most exceeds its offset."""
        return np.array([0.0] * (len(self._grades) - 1) + [self.threshold])

    def log_probabilities(self, sequences: Any) -> np.ndarray:
        """`[cases, classes]`."""
        return log_softmax(np.concatenate([self._scores(piece) for piece in pieces(sequences)]))

    def __str__(self) -> str:
        lines = [str(self.rule), *(grade.text(self.rule.clauses) for grade in self.grades)]
        if len(self.grades) == 1:
            lines.append(f"threshold = {number_text(self.threshold)}")
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"Scorecard.parse({str(self)!r})"

    @property
    def _grades(self) -> tuple[Grade, ...]:
        return (Grade(0, 0.0), *self.grades) if len(self.grades) == 1 else self.grades

    def _scores(self, piece: Sequences) -> np.ndarray:
        fired = self.rule.fired(piece)
        scores = np.stack([grade.scores(piece, fired) for grade in self._grades], axis=1)
        columns = np.array([*map(self.classes.index, (*self.rule.outcomes, self.rule.default))])
        answer = columns[first_holding(fired)]
        is_answer = answer[:, None] == np.arange(scores.shape[1])
        rival = np.where(is_answer, -np.inf, scores - self.offsets).max(axis=1)
        least = rival + self.offsets[answer] + LEAST_LEAD
        return np.where(is_answer, np.maximum(scores, least[:, None]), scores)
