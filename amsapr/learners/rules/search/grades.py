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
_LEAST_CARRIED_OVER = 0.25


class Trial(NamedTuple):
    """`[clauses, cases]` where a fold's rule fires, and `[cases]` those it was learnt without."""

    fired: np.ndarray
    held: np.ndarray


def memorised(trials: Sequence[Trial], is_positive: np.ndarray) -> bool:
    """Whether the folds found rules that were of little use on their held-out cases.

    Description length takes cases to be independent, so copies or groups can mislead it.
    """
    found = [(np.any(trial.fired, axis=0), trial.held) for trial in trials if len(trial.fired)]
    seen = sum(_separation(fired[~held], is_positive[~held]) for fired, held in found)
    unseen = sum(_separation(fired[held], is_positive[held]) for fired, held in found)
    return 2 * len(found) > len(trials) and unseen < _LEAST_CARRIED_OVER * seen


def graded(
    rule: Rule, trials: Sequence[Trial], data: Sequences, is_positive: np.ndarray
) -> RuleScorer:
    """The rule's clauses, most precise first. Scores pool training and held-out cases."""
    fired = rule.clause_matches(data)
    order = np.argsort([-_log_odds(is_positive, row) for row in fired], kind="stable")
    missed = [trial.held & ~trial.fired.any(axis=0) for trial in trials if len(trial.fired)]
    otherwise = _log_odds(is_positive, ~np.any(fired, axis=0), *missed)
    taken, reports = np.zeros(len(data), bool), []
    for index in order:
        held_out, stability = _counterparts(fired[index], trials)
        # Its score serves only the cases that no stronger clause has taken.
        score = _log_odds(is_positive, fired[index] & ~taken, held_out & ~taken)
        taken |= fired[index]
        reports.append(
            ClauseReport(
                text=clause_text(rule.clauses[index]),
                log_odds=max(score, otherwise + _LEAST_MARGIN),
                training_support=int(fired[index].sum()),
                training_precision=_share(is_positive[fired[index]]) or 0.0,
                support=int(held_out.sum()),
                precision=_share(is_positive[held_out]),
                stability=stability,
            )
        )
    return RuleScorer(Rule(tuple(rule.clauses[i] for i in order)), tuple(reports), otherwise)


def _counterparts(ours: np.ndarray, trials: Sequence[Trial]) -> tuple[np.ndarray, float]:
    """The held-out cases on which the folds' like clauses fire, and the share of folds with one."""
    held_out, recurring = np.zeros_like(ours), 0
    for theirs, held in trials:
        likeness = (theirs & ours).sum(axis=1) / np.maximum((theirs | ours).sum(axis=1), 1)
        if likeness.max(initial=0) >= _ALIKE:
            recurring += 1
            held_out |= theirs[likeness.argmax()] & held
    return held_out, recurring / max(len(trials), 1)


def _separation(fired: np.ndarray, is_positive: np.ndarray) -> float:
    """The share of positives covered, less that of negatives."""
    return (_share(fired[is_positive]) or 0.0) - (_share(fired[~is_positive]) or 0.0)


def _share(flags: np.ndarray) -> float | None:
    return float(flags.mean()) if len(flags) else None


def _log_odds(is_positive: np.ndarray, *groups: np.ndarray) -> float:
    """Among the cases of all groups, with one more case shared out as the classes are."""
    labels, prior = np.concatenate([is_positive[cases] for cases in groups]), is_positive.mean()
    return float(np.log((labels.sum() + prior) / ((~labels).sum() + 1 - prior)))
