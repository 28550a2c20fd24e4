"""Which margins grade a rule's scores: forward selection in a logistic regression."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from amsapr.data.labels import Examples
from amsapr.data.sequences import Sequences
from amsapr.learners.rules import regression
from amsapr.rules import Condition, Rule
from amsapr.rules.grades import Margin, repeats_of
from amsapr.rules.pieces import pieces
from amsapr.rules.rule import first_holding

Further = Mapping[int, Sequence[Condition]]  # by class, conditions that are not in the rule
_MOST_FURTHER = 6  # for each class
_TAIL = 0.01  # the share of cases at each end over which a margin is flat
# The deviations by which a margin must improve on those before it: one of the rule's own, a hint,
# and a further one, which the search picked for doing so.
_OWN_BAR, _HINT_BAR, _FURTHER_BAR = 2.0, 2.5, 4.0
_LEAST_NEW = 0.25  # the share of a further margin that those before it must leave unexplained
_LEAST_POINTS = 0.25  # from one end of a margin to the other, for it to be worth a line


class _Term(NamedTuple):
    """A margin whose `[cases]` points span 1. Its `size` is 0 if the rule has its condition."""

    margin: Margin
    points: np.ndarray
    owner: int
    size: int
    bar: float


@dataclass(frozen=True, eq=False)
class Fit:
    """A regression on which clause of each class fires first, and then on the margins."""

    rule: Rule
    margins: list[Margin]
    owners: np.ndarray
    intercepts: np.ndarray
    weights: np.ndarray

    def logits(self, data: Sequences) -> np.ndarray:
        packed = list(pieces(data))
        points = [np.concatenate([m.points(piece) for piece in packed]) for m in self.margins]
        columns = np.column_stack([_first_clauses(self.rule, packed), *points])
        return regression.logits(columns, self.owners, self.intercepts, self.weights)


def fitted(rule: Rule, examples: Examples, *, further: Further, hints: Further, room: float) -> Fit:
    """The cases have weights. Conditions outside the rule may have a size of `room` in all."""
    packed = list(pieces(examples.data))
    clauses, chosen = _first_clauses(rule, packed), list[_Term]()
    waiting = _terms(rule, further, hints, packed)
    while True:
        fit, columns = _regressed(rule, clauses, chosen, examples)
        logits = regression.logits(columns, fit.owners, fit.intercepts, fit.weights)
        probabilities, before = softmax(logits, axis=1), len(chosen)
        for owner, terms in waiting.items():
            is_full = sum(term.size > 0 for term in chosen if term.owner == owner) == _MOST_FURTHER
            left = 0 if is_full else room - sum(term.size for term in chosen)
            terms[:] = [term for term in terms if term.size <= left]
            known = columns[:, fit.owners == owner]
            scores = _deviations(terms, known, probabilities[:, owner], owner, examples)
            merits = scores - [term.bar for term in terms]
            if len(passing := np.flatnonzero(merits > 0)):
                own = [index for index in passing if not terms[index].size]
                chosen.append(terms.pop(max(own or passing, key=merits.__getitem__)))
        if len(chosen) == before:
            break
    weights = fit.weights[len(rule.clauses) :]
    kept = [term for term, weight in zip(chosen, weights, strict=True) if weight > _LEAST_POINTS]
    return fit if len(kept) == len(chosen) else _regressed(rule, clauses, kept, examples)[0]


def _terms(
    rule: Rule, further: Further, hints: Further, packed: list[Sequences]
) -> dict[int, list[_Term]]:
    """By class. A pattern holds more strongly by matching better, and also by recurring."""
    bars = {(c, k): _HINT_BAR for k, conditions in hints.items() for c in conditions}
    bars |= {(c, k): _FURTHER_BAR for k in further for c in further[k] if (c, k) not in bars}
    for outcome, clause in zip(rule.outcomes, rule.clauses, strict=True):
        degrees = (c for own in clause for c in (own, repeats_of(own)) if c)
        bars |= {(c, int(outcome)): _OWN_BAR for c in degrees}
    scaled = {c: _scaled(c, packed) for c in dict.fromkeys(c for c, _ in bars)}
    terms: dict[int, list[_Term]] = {}
    for (condition, owner), bar in bars.items():
        if found := scaled[condition]:
            size = 0 if bar == _OWN_BAR else condition.size
            terms.setdefault(owner, []).append(_Term(*found, owner, size, bar))
    return terms


def _scaled(condition: Condition, packed: list[Sequences]) -> tuple[Margin, np.ndarray] | None:
    """Its margin and points, which span 1; None if it hardly varies."""
    values = np.concatenate([condition.margins(piece) for piece in packed])
    if not len(finite := values[np.isfinite(values)]):
        return None
    ends = np.quantile(finite, [_TAIL, 1 - _TAIL], method="nearest")
    low, high = (rounded(end, 2) for end in ends)
    if not np.ptp(clipped := np.clip(values, low, high)):
        return None
    return Margin(condition, 1 / (high - low), low, high), clipped / (high - low)


def _deviations(
    terms: list[_Term], known: np.ndarray, fitted: np.ndarray, owner: int, examples: Examples
) -> np.ndarray:
    """The score test of each term, given the `known` columns and the `fitted` probabilities."""
    weights, y = np.asarray(examples.weights), examples.y == owner
    errors, spread = weights * (y - fitted), weights * fitted * (1 - fitted)
    known = np.c_[known, np.ones(len(y))]
    points = np.reshape([term.points for term in terms], (len(terms), len(y)))
    scaled = known * spread[:, None]
    new = points - points @ scaled @ np.linalg.pinv(known.T @ scaled, hermitian=True) @ known.T
    # Where the fit is nearly sure, one surprising case would otherwise pass the test alone.
    variance = np.maximum(new**2 @ spread, new**2 @ errors**2)
    is_new = new.var(axis=1) > _LEAST_NEW * points.var(axis=1)
    is_own = np.array([not term.size for term in terms], bool)
    scores = new @ errors / np.sqrt(variance + 1e-9) * (is_new | is_own)
    return np.round(scores, 6)  # the first of equals wins


def _regressed(
    rule: Rule, clauses: np.ndarray, terms: list[_Term], examples: Examples
) -> tuple[Fit, np.ndarray]:
    """With its columns. One more case a clause, shared as the classes are, keeps scores finite."""
    columns = np.column_stack([clauses, *(term.points for term in terms)])
    owners = np.array([*rule.outcomes, *(term.owner for term in terms)], int)
    group = first_holding(clauses.T > 0)
    typical = [columns[group == number].mean(axis=0) for number in np.unique(group)]
    targets = np.eye(len(examples.shares))[examples.y] * np.c_[examples.weights]
    targets = np.vstack([targets, np.tile(examples.shares + 1e-9, (len(typical), 1))])
    solution = regression.logistic(np.vstack([columns, *typical]), owners, targets)
    return Fit(rule, [term.margin for term in terms], owners, *solution), columns


def _first_clauses(rule: Rule, packed: list[Sequences]) -> np.ndarray:
    """`[cases, clauses]`: 1 for the first of each entry's clauses that fires."""
    columns = []
    for _, entry in rule.entries:
        first = np.concatenate([first_holding(entry.fired(piece)) for piece in packed])
        columns += [first == place for place in range(len(entry.clauses))]
    return np.column_stack(columns).astype(np.float64)


def rounded(number: float, digits: int) -> float:
    return float(f"{number:.{digits}g}")
