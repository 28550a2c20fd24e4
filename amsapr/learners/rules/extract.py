"""Reading a network's weights as a rule, and as patterns worth trying."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from amsapr.rulenet import Weights
from amsapr.rules import Clause, Condition, Element, Found, Length, Not, Pattern, Rule, Window

_MAX_CLAUSES = 10_000
_TELLING = 0.6  # the log-odds by which a position must prefer some symbols, to be in a pattern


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
    return from_zero(elements)


def leanings(
    weights: Weights, scale: int, names: tuple[str, ...], several: bool
) -> Iterator[Pattern]:
    """What each soft pattern leans towards, even where no weight has reached a half."""
    required, forbidden = (-np.log1p(-0.999 * leaf[..., : len(names)]) for leaf in weights[:2])
    for preference in required - forbidden:
        elements = [
            element
            for slot, row in enumerate(preference)
            for element in (_features if several else _symbols)(row, slot * scale, names)
        ]
        if elements:
            yield from_zero(elements)


def _symbols(preference: np.ndarray, offset: int, names: tuple[str, ...]) -> list[Element]:
    """The symbols above the widest gap in preference, if that gap is telling."""
    order = np.argsort(-preference)
    gaps = -np.diff(preference[order])
    if not len(gaps):
        return []
    count = int(gaps.argmax()) + 1
    if preference[order[:count]].mean() - preference[order[count:]].mean() < _TELLING:
        return []
    negated = 2 * count > len(names)
    listed = order[count:] if negated else order[:count]
    return [Element(offset, tuple(sorted(names[index] for index in listed)), negated)]


def _features(preference: np.ndarray, offset: int, names: tuple[str, ...]) -> list[Element]:
    telling = np.flatnonzero(np.abs(preference) > _TELLING)
    return [Element(offset, (names[index],), bool(preference[index] < 0)) for index in telling]


def from_zero(elements: list[Element]) -> Pattern:
    lead = min(element.offset for element in elements)
    return Pattern(tuple(sorted(e._replace(offset=e.offset - lead) for e in elements)))
