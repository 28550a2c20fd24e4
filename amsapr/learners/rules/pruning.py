"""Cost-complexity pruning: a rule is simplified as far as the folds' held-out cases allow."""

from collections.abc import Sequence

import numpy as np

from amsapr.learners.rules.search.score import LabelCode
from amsapr.learners.rules.search.search import Clauses, Search

_PRICES = (1.4, 2.0)  # of a bit of the rule, in bits of the labels


def path(search: Search, rule: Clauses, levels: int = len(_PRICES)) -> list[Clauses]:
    """The rule, and what is left of it at each higher price. It never vanishes."""
    rules = [rule]
    for price in _PRICES[:levels]:
        rules.append(search.simplified(rules[-1], price) or rules[-1])
    return rules


def held_out_level(folds: Sequence[tuple[list[np.ndarray], np.ndarray]], code: LabelCode) -> int:
    """The highest level at which the folds' rules changed, and did best on held-out cases.

    Each fold gives the `[cases]` that its rule covers at each level, and those that it held out.
    """
    is_wrong = np.zeros((len(_PRICES) + 1, len(code.weights)))
    changed = np.zeros(len(_PRICES) + 1, bool)
    for covered, held in folds:
        is_wrong[:, held] = (np.array(covered) != code.sides[0])[:, held]
        changed[1:] |= np.diff(covered, axis=0).any(axis=1)
    losses = is_wrong @ code.weights
    is_as_good = losses <= losses.min() + 1e-9
    return int(np.flatnonzero(changed & is_as_good).max(initial=0))
