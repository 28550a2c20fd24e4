"""What is said of each clause: its support, precision and stability on held-out cases."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from amsapr.data.labels import Examples
from amsapr.learners.rules.margins import Further
from amsapr.rules import Clause, Rule
from amsapr.rules.conditions import clause_text
from amsapr.rules.parser import Label
from amsapr.rules.rule import first_holding
from amsapr.rules.scorer import Candidate, ClauseReport

_ALIKE = 0.5  # of the cases on which either of two clauses fires, the share on which both do
_MOST_CANDIDATES = 3


class FoldRule(NamedTuple):
    """A rule whose outcomes are class numbers, with indices of its training and held-out cases."""

    rule: Rule
    train: np.ndarray
    held: np.ndarray
    hints: Further


def deciding(rule: Rule, examples: Examples) -> np.ndarray:
    """`[clauses, cases]` bool: where each clause fires, and the rule gives its class."""
    fired = rule.clause_matches(examples.data)
    outcomes = np.array([*rule.outcomes, rule.default])
    return fired & (outcomes[:-1, None] == outcomes[first_holding(fired)][None, :])


def clause_reports(
    rule: Rule, scores: Sequence[float], folds: Sequence[FoldRule], examples: Examples
) -> tuple[ClauseReport, ...]:
    theirs = [deciding(fold.rule, examples) for fold in folds] if rule.clauses else []
    reports = []
    for place, ours in enumerate(deciding(rule, examples)):
        outcome, held_out, recurring = rule.outcomes[place], np.zeros_like(ours), 0
        for fold, fired in zip(folds, theirs, strict=True):
            counterpart = _counterpart(ours, fired[np.equal(fold.rule.outcomes, outcome)])
            if counterpart is not None:
                recurring += 1
                held_out[fold.held] = counterpart[fold.held]
        reports.append(
            ClauseReport(
                text=clause_text(rule.clauses[place]),
                log_odds=scores[place],
                training_support=int(ours.sum()),
                training_precision=precision(ours, outcome, examples) or 0.0,
                support=int(held_out.sum()),
                precision=precision(held_out, outcome, examples),
                stability=recurring / max(len(folds), 1),
            )
        )
    return tuple(reports)


def candidates(
    nearest: dict[int, Sequence[tuple[Clause, ...]]], examples: Examples, names: Sequence[Label]
) -> tuple[Candidate, ...]:
    """The best few of each class's near misses."""
    found = []
    for number, rules in nearest.items():
        for (clause,) in list(dict.fromkeys(rules))[: max(_MOST_CANDIDATES // len(nearest), 1)]:
            fired = Rule((clause,)).matches(examples.data)
            share = precision(fired, number, examples) or 0.0
            found.append(Candidate(clause_text(clause), names[number], int(fired.sum()), share))
    return tuple(found)


def precision(fired: np.ndarray, outcome: Label, examples: Examples) -> float | None:
    """The class's share of the weight of the cases in `fired`; None if there are none."""
    weights = None if examples.weights is None else examples.weights[fired]
    return float(np.average(examples.y[fired] == outcome, weights=weights)) if fired.any() else None


def _counterpart(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray | None:
    likeness = (theirs & ours).sum(axis=1) / np.maximum((theirs | ours).sum(axis=1), 1)
    return theirs[likeness.argmax()] if likeness.max(initial=0) >= _ALIKE else None
