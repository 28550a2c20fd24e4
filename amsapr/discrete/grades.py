"""Each clause's score, and its support, precision and stability on held-out cases."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.rules import Rule
from amsapr.rules.conditions import clause_text
from amsapr.rules.scorer import ClauseReport, RuleScorer

_ALIKE = 0.5  # of the cases on which either of two clauses fires, the share on which both do
_LEAST_MARGIN = 0.01


class Trial(NamedTuple):
    """The rule that a search found without seeing the `held` cases."""

    rule: Rule
    held: np.ndarray


def graded(
    rule: Rule,
    trials: Sequence[Trial],
    data: Sequences,
    is_positive: np.ndarray,
    chosen: np.ndarray,
) -> RuleScorer:
    """The rule's clauses, most precise first. The search saw only the `chosen` cases."""
    fired = rule.clause_matches(data)
    unseen = np.ones(len(data), bool)
    unseen[chosen] = False
    held_out, recurs = np.zeros_like(fired), np.zeros(len(fired))
    missed = np.zeros(len(data), bool)
    for number, trial in enumerate(trials):
        held = np.r_[trial.held, np.flatnonzero(unseen)[number :: len(trials)]]
        theirs = trial.rule.clause_matches(data)
        missed[held] = ~theirs[:, held].any(axis=0)
        for index, ours in enumerate(fired):
            likeness = (theirs & ours).sum(axis=1) / np.maximum((theirs | ours).sum(axis=1), 1)
            if likeness.max(initial=0) >= _ALIKE:
                recurs[index] += 1 / len(trials)
                held_out[index, held] = theirs[likeness.argmax(), held]

    order = np.argsort([-_log_odds(is_positive, row) for row in fired], kind="stable")
    taken, otherwise = np.zeros(len(data), bool), _log_odds(is_positive, ~fired.any(axis=0))
    reports = []
    for index in order:
        # Its score serves only the cases that no stronger clause has taken.
        score = _log_odds(is_positive, fired[index] & ~taken, held_out[index] & ~taken)
        taken |= fired[index]
        reports.append(
            ClauseReport(
                text=clause_text(rule.clauses[index]),
                log_odds=max(score, otherwise + _LEAST_MARGIN),
                training_support=int(fired[index].sum()),
                training_precision=_share(is_positive, fired[index]) or 0.0,
                support=int(held_out[index].sum()),
                precision=_share(is_positive, held_out[index]),
                stability=float(recurs[index]),
            )
        )
    return RuleScorer(
        Rule(tuple(rule.clauses[index] for index in order)), tuple(reports), otherwise
    )


def _share(is_positive: np.ndarray, cases: np.ndarray) -> float | None:
    return float(is_positive[cases].mean()) if cases.any() else None


def _log_odds(is_positive: np.ndarray, *groups: np.ndarray) -> float:
    """Among the cases of all groups, with one more case shared out as the classes are."""
    labels, prior = np.concatenate([is_positive[cases] for cases in groups]), is_positive.mean()
    return float(np.log((labels.sum() + prior) / ((~labels).sum() + 1 - prior)))
