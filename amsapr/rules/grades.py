"""The lines after a rule that say how its cases are scored: one `Grade` for each class."""

import json
from dataclasses import dataclass

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.rules import parser
from amsapr.rules.conditions import Condition
from amsapr.rules.parser import Label
from amsapr.rules.signals.amounts import number_text
from amsapr.rules.tokens import Tokens


@dataclass(frozen=True)
class Margin:
    """`weight` times by how much a condition holds, which counts only from `low` to `high`."""

    condition: Condition
    weight: float
    low: float
    high: float

    def points(self, data: Sequences) -> np.ndarray:
        return self.weight * np.clip(self.condition.margins(data), self.low, self.high)

    def __str__(self) -> str:
        weight, low, high = map(number_text, (self.weight, self.low, self.high))
        return f"{weight} × margin of ({self.condition}) from {low} to {high}"


@dataclass(frozen=True)
class Grade:
    """A class's score is the highest of `base` and its clauses that hold, plus its margins.

    Attributes:
        clauses: Pairs of a clause's place in the rule, from 0, and its score.
    """

    outcome: Label
    base: float
    clauses: tuple[tuple[int, float], ...] = ()
    margins: tuple[Margin, ...] = ()

    def scores(self, data: Sequences, fired: np.ndarray) -> np.ndarray:
        """`[cases]`, for packed cases and their `[clauses, cases]` matches."""
        scores = np.full(len(data), self.base, np.float64)
        for place, score in self.clauses:
            np.maximum(scores, score, out=scores, where=fired[place])
        for margin in self.margins:
            scores += margin.points(data)
        return scores

    def __str__(self) -> str:
        first = f"score of class {label_text(self.outcome)} = {number_text(self.base)}"
        first += "".join(f", or {number_text(s)} if clause {i + 1}" for i, s in self.clauses)
        return "\n  + ".join([first, *map(str, self.margins)])


def label_text(label: Label) -> str:
    return json.dumps(label, ensure_ascii=not str(label).isprintable())


def read(tokens: Tokens, clauses: int) -> tuple[tuple[Grade, ...], float]:
    """The grades and the threshold, which end the text of a rule with so many clauses."""
    grades = []
    while tokens.accept("score of class"):
        grades.append(_grade(tokens, clauses))
    threshold = tokens.number() if grades and tokens.accept("threshold =") else 0.0
    if tokens.peek():
        tokens.expected("the end")
    return tuple(grades), threshold


def read_margin(tokens: Tokens) -> Margin:
    weight = tokens.number()
    tokens.expect("* margin of (")
    condition = parser.condition(tokens)
    tokens.expect(") from")
    low = tokens.number()
    tokens.expect("to")
    if (high := tokens.number()) < low:
        tokens.fail("the range ends before it starts", tokens.index - 1)
    return Margin(condition, weight, low, high)


def _grade(tokens: Tokens, clauses: int) -> Grade:
    outcome = parser.label(tokens)
    tokens.expect("=")
    base, scores, margins = tokens.number(), [], []
    while tokens.accept(", or"):
        score = tokens.number()
        tokens.expect("if clause")
        if not 1 <= (number := tokens.integer()) <= clauses:
            tokens.fail(f"the rule has no clause {number}", tokens.index - 1)
        scores.append((number - 1, score))
    while tokens.accept("+"):
        margins.append(read_margin(tokens))
    return Grade(outcome, base, tuple(scores), tuple(margins))
