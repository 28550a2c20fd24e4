"""A learnt rule with what is known about each of its clauses."""

import itertools
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from amsapr.data.calibration import probability
from amsapr.data.sequences import Sequences
from amsapr.data.spans import Span
from amsapr.rules.grades import Grade, Margin, read_margin
from amsapr.rules.parser import Label
from amsapr.rules.rule import Rule
from amsapr.rules.scorecard import Scorecard
from amsapr.rules.signals.conditions import crossings
from amsapr.rules.tokens import Tokens


@dataclass(frozen=True)
class ClauseReport:
    """How far to trust one clause.

    The search is repeated without each fold of the training data. A fold's rule may hold a
    counterpart of the clause: one that fires on much the same cases.

    Attributes:
        text: The clause as the rule prints it.
        log_odds: The score of a case whose strongest clause this is, before any margins.
        training_support: Training cases on which it fires, and no clause of an earlier class.
        training_precision: The share of its class among them.
        support: Held-out cases on which its counterparts fire.
        precision: The share of its class among them; None if there are none.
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
class Candidate:
    """A condition that came near to being a rule. Chance alone may explain it.

    Attributes:
        text: The condition.
        outcome: The class that it points to.
        support: Training cases of which it holds.
        precision: The share of that class among them.
    """

    text: str
    outcome: Label
    support: int
    precision: float


@dataclass(frozen=True)
class RuleScorer:
    """Scores cases by its `scorecard`.

    Attributes:
        otherwise: Class 1's score where none of its clauses holds; with more classes, each one's.
        classes: The rule's name for each class, by number.
        margins: For each class by number, the terms that grade its score.
        cut: With two classes, the score that parts the matched cases from the rest. By default
            it is halfway from `otherwise` to the weakest clause.
        is_guess: There were too few independent cases to tell the rule from chance.
        unproven: With no rule, the nearest candidates.
    """

    rule: Rule
    clauses: tuple[ClauseReport, ...]
    otherwise: float | tuple[float, ...]
    classes: tuple[Label, ...] = (0, 1)
    margins: tuple[tuple[Margin, ...], ...] = ((), ())
    cut: float | None = None
    is_guess: bool = False
    unproven: tuple[Candidate, ...] = ()

    @property
    def threshold(self) -> float:
        """Of two classes, the log-odds that a case exceeds exactly when the rule matches it."""
        if self.cut is not None or isinstance(self.otherwise, tuple):
            return self.cut or 0.0
        weakest = min((clause.log_odds for clause in self.clauses), default=self.otherwise + 1)
        return (self.otherwise + weakest) / 2

    @property
    def scorecard(self) -> Scorecard:
        bases = self.otherwise if isinstance(self.otherwise, tuple) else (0.0, self.otherwise)
        grades = []
        for number, outcome in enumerate(self.classes):
            scores = tuple((place, self.clauses[place].log_odds) for place in self._places(number))
            grades.append(Grade(outcome, bases[number], scores, self.margins[number]))
        return Scorecard(self.rule, tuple(grades[len(grades) == 2 :]), self.threshold)

    def log_probabilities(self, data: Sequences) -> np.ndarray:
        return self.scorecard.log_probabilities(data)

    def evidence(self, data: Sequences, target: int = 1) -> list[list[Span]]:
        places = self._places(target)
        entry = Rule(tuple(self.rule.clauses[place] for place in places))
        reports = [self.clauses[place] for place in places]
        if len(self.classes) == 2:
            strengths = probability(np.array([report.log_odds for report in reports]))
        else:
            strengths = np.array([report.training_precision for report in reports])
        located = entry.locate(data, strengths)
        return [sorted(spans, key=lambda span: -span.strength) for spans in located]

    def used_channels(self, channels: tuple[str, ...] | None) -> set[int]:
        """The channels that a rule on signals reads."""
        grading = (margin.condition for terms in self.margins for margin in terms)
        conditions = itertools.chain(*self.rule.clauses, grading)
        named = {c.measure.channel for condition in conditions for c in crossings(condition)}
        return {(channels or ()).index(n) if isinstance(n, str) else n or 0 for n in named}

    def dump(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        settings = {
            "rule": str(self.rule),
            "clauses": [asdict(clause) for clause in self.clauses],
            "margins": [list(map(str, terms)) for terms in self.margins],
            "unproven": [asdict(candidate) for candidate in self.unproven],
        }
        return vars(self) | settings, {}

    @classmethod
    def restore(cls, settings: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        """Settings that are left out take their defaults."""
        readers: dict[str, Callable[[Any], Any]] = {
            "clauses": lambda clause: ClauseReport(**clause),
            "margins": lambda terms: tuple(read_margin(Tokens(text)) for text in terms),
            "unproven": lambda candidate: Candidate(**candidate),
        }
        fields = {**settings, "rule": Rule.parse(settings["rule"])}
        for name, value in settings.items():
            if isinstance(value, list | tuple):
                fields[name] = tuple(map(readers[name], value) if name in readers else value)
        return cls(**fields)

    def _places(self, number: int) -> list[int]:
        """Where in the rule a class's clauses are."""
        outcome = self.classes[number]
        return [place for place, other in enumerate(self.rule.outcomes) if other == outcome]
