"""Reading a network's weights as a rule."""

import itertools
import math

import numpy as np

from amsapr.learners.rules.search.symbols.sites import pattern_of
from amsapr.rulenet import Weights
from amsapr.rules import Clause, Condition, Element, Found, Length, Not, Pattern, Rule, Window

_MAX_CLAUSES = 10_000


def extract(weights: Weights, scale: int, features: tuple[str, ...]) -> Rule | None:
    """The rule that hard weights compute, on cases no longer than the network.

    Features past those named must be absent from the data. None if the rule is vast.
    """
    hard = Weights(*(np.asarray(leaf, bool) for leaf in weights))
    found = [_alternatives(hard, index, scale, features) for index in range(len(hard.where))]
    literals: list[list[Clause]] = [[(condition,) for condition in either] for either in found]
    literals += [[tuple(map(Not, either))] for either in found]
    clauses: list[Clause] = []
    for included in hard.literals[hard.clauses]:
        parts = list(itertools.compress(literals, included))
        if math.prod(map(len, parts)) > _MAX_CLAUSES:
            return None
        clauses += [tuple(itertools.chain(*chosen)) for chosen in itertools.product(*parts)]
    return Rule(tuple(clauses))


def _alternatives(hard: Weights, index: int, scale: int, names: tuple[str, ...]) -> list[Condition]:
    """One pattern under the Conv-OR: a condition for each run of positions."""
    required, forbidden, where = hard.required[index], hard.forbidden[index], hard.where[index]
    used = np.flatnonzero((required | forbidden).any(axis=1))
    if not where.any() or required[:, len(names) :].any():
        return []
    if not len(used):
        return [Length(len(where) - int(np.flatnonzero(where)[-1]))]
    pattern = _pattern(required, forbidden, scale, names)
    lead, trail = ((used[[0, -1]] - len(required) // 2) * scale - len(where)).tolist()
    edges = np.flatnonzero(np.diff(where, prepend=False, append=False)).reshape(-1, 2).tolist()
    steps = [(start + lead, min(stop - 1 + trail, -1)) for start, stop in edges]
    return [
        Found((pattern,), Window(first if first > -len(where) else 0, last))
        for first, last in steps
        if last - first + 1 >= pattern.span
    ]


def _pattern(
    required: np.ndarray, forbidden: np.ndarray, scale: int, names: tuple[str, ...]
) -> Pattern:
    elements = [Element(slot * scale, (names[f],)) for slot, f in np.argwhere(required).tolist()]
    for slot in np.flatnonzero(forbidden.any(axis=1)).tolist():
        # Forbidding only a feature that never occurs still asks that the step exists.
        listed = sorted(itertools.compress(names, forbidden[slot])) or [""]
        elements.append(Element(slot * scale, tuple(listed), negated=True))
    return pattern_of(elements)[0]
