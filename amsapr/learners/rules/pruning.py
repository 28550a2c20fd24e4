"""Cost-complexity pruning: a rule is simplified as far as the folds' held-out cases allow."""

from collections.abc import Sequence

import numpy as np

from amsapr.learners.rules.search import bitsets
from amsapr.learners.rules.search.score import LabelCode
from amsapr.learners.rules.search.search import Clauses, Search

# The `[cases]` that a fold's rule covers at each level of pruning, and those that it held out.
Fold = tuple[Sequence[np.ndarray], np.ndarray]
_REPRODUCED = 0.25  # of the cases that only one clause covers
_PRICES = (1.4, 2.0)  # of a bit of the rule, in bits of the labels


def pruned(search: Search, code: LabelCode, rule: Clauses, folds: Sequence[Fold]) -> Clauses:
    return _reproduced(search, path(search, rule, _held_out_level(folds, code))[-1], folds)


def path(search: Search, rule: Clauses, levels: int = len(_PRICES)) -> list[Clauses]:
    """The rule, and what is left of it at each higher price. It never vanishes."""
    rules = [rule]
    for price in _PRICES[:levels]:
        rules.append(search.simplified(rules[-1], price) or rules[-1])
    return rules


def _held_out_level(folds: Sequence[Fold], code: LabelCode) -> int:
    """The highest level at which the folds' rules changed, and did best on held-out cases."""
    is_wrong = np.zeros((len(_PRICES) + 1, len(code.weights)))
    changed = np.zeros(len(_PRICES) + 1, bool)
    for covered, held in folds:
        is_wrong[:, held] = (np.array(covered) != code.sides[0])[:, held]
        changed[1:] |= np.diff(np.array(covered), axis=0).any(axis=1)
    losses = is_wrong @ code.weights
    is_as_good = losses <= losses.min() + 1e-9
    return int(np.flatnonzero(changed & is_as_good).max(initial=0))


def _reproduced(search: Search, rule: Clauses, folds: Sequence[Fold]) -> Clauses:
    """Without the clauses that the folds miss on held-out cases, unless they pay twice over."""
    if not folds:
        return rule
    answered = bitsets.pack(np.any([covered[0] & held for covered, held in folds], axis=0))
    for clause in rule[::-1]:
        others = tuple(other for other in rule if other != clause)
        own_cases = search.covered((clause,)) & ~search.covered(others)
        is_missed = bitsets.count(own_cases & answered) < _REPRODUCED * bitsets.count(own_cases)
        saving = search.cost(others) - search.cost(rule)
        if others and is_missed and saving < search.own_bits((clause,)):
            rule = others
    return rule
