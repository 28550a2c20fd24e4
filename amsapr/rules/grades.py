"""The lines after a rule that say how its cases are scored: one `Grade` for each class."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.rules import parser
from amsapr.rules.chains import InChain
from amsapr.rules.conditions import Clause, Condition, Count, Found
from amsapr.rules.parser import Label
from amsapr.rules.patterns import Pattern
from amsapr.rules.signals.amounts import number_text
from amsapr.rules.tokens import Tokens

_LONGEST_SPELT_OUT = 60  # characters


@dataclass(frozen=True)
class Margin:
    """`weight` times by how much a condition holds, which counts only from `low` to `high`."""

    condition: Condition
    weight: float
    low: float
    high: float

    def points(self, data: Sequences) -> np.ndarray:
        return self.weight * np.clip(self.condition.margins(data), self.low, self.high)

    def text(self, references: Mapping[str, Condition]) -> str:
        """A long condition goes by its name in `references`, if it has one."""
        term = f"margin of ({self.condition})"
        if len(term) > _LONGEST_SPELT_OUT:
            term = next((name for name, c in references.items() if c == self.condition), term)
        weight, low, high = map(number_text, (self.weight, self.low, self.high))
        return f"{weight} × {term} from {low} to {high}"

    def __str__(self) -> str:
        return self.text({})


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

    def text(self, clauses: Sequence[Clause]) -> str:
        references = _references(clauses)
        first = f"score of class {label_text(self.outcome)} = {number_text(self.base)}"
        first += "".join(f", or {number_text(s)} if clause {i + 1}" for i, s in self.clauses)
        return "\n  + ".join([first, *(margin.text(references) for margin in self.margins)])


def label_text(label: Label) -> str:
    return json.dumps(label, ensure_ascii=not str(label).isprintable())


def read(tokens: Tokens, clauses: Sequence[Clause]) -> tuple[tuple[Grade, ...], float]:
    """The grades and the threshold, which end the text of a rule with these clauses."""
    grades = []
    while tokens.accept("score of class"):
        grades.append(_grade(tokens, clauses))
    threshold = tokens.number() if grades and tokens.accept("threshold =") else 0.0
    if tokens.peek():
        tokens.expected("the end")
    return tuple(grades), threshold


def read_margin(tokens: Tokens, clauses: Sequence[Clause] = ()) -> Margin:
    weight = tokens.number()
    tokens.expect("*")
    if tokens.accept("margin of ("):
        condition = parser.condition(tokens)
        tokens.expect(")")
    else:
        condition = _referred(tokens, clauses)
    tokens.expect("from")
    low = tokens.number()
    tokens.expect("to")
    if (high := tokens.number()) < low:
        tokens.fail("the range ends before it starts", tokens.index - 1)
    return Margin(condition, weight, low, high)


def repeats_of(condition: Condition) -> Condition | None:
    """For a pattern that has room to recur, the condition whose margin is its further places."""
    match condition:
        case Found((Pattern() as pattern,), window) if window.width != pattern.span:
            return Count(pattern, 1, None, window)
        case InChain(chain, inner) if count := repeats_of(inner):
            return InChain(chain, count)
    return None


def _references(clauses: Sequence[Clause]) -> dict[str, Condition]:
    """The short names of a rule's conditions, and of how often their patterns recur."""
    references = {}
    for number, clause in enumerate(clauses, 1):
        for place, condition in enumerate(clause, 1):
            name = f"condition {place} of " * (len(clause) > 1) + f"clause {number}"
            references[f"margin of {name}"] = condition
            if repeats := repeats_of(condition):
                references[f"repeats of {name}"] = repeats
    return references


def _referred(tokens: Tokens, clauses: Sequence[Clause]) -> Condition:
    for name, condition in _references(clauses).items():
        if tokens.accept(name):
            return condition
    tokens.expected("'margin of' and a condition in brackets, or its place in the rule")


def _grade(tokens: Tokens, clauses: Sequence[Clause]) -> Grade:
    outcome = parser.label(tokens)
    tokens.expect("=")
    base, scores, margins = tokens.number(), [], []
    while tokens.accept(", or"):
        score = tokens.number()
        tokens.expect("if clause")
        if not 1 <= (number := tokens.integer()) <= len(clauses):
            tokens.fail(f"the rule has no clause {number}", tokens.index - 1)
        scores.append((number - 1, score))
    while tokens.accept("+"):
        margins.append(read_margin(tokens, clauses))
    return Grade(outcome, base, tuple(scores), tuple(margins))
