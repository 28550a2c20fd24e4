"""Edits to a weighted pattern. The gradient stage sets its points; the search only prunes them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from amsapr.learners.rules.search import bitsets
from amsapr.learners.rules.search.space import Candidates
from amsapr.learners.rules.search.symbols import costs
from amsapr.learners.rules.search.symbols.corpus import Corpus
from amsapr.learners.rules.search.symbols.sites import Sites, members, pattern_of
from amsapr.rules import Found, Pattern

_MOVES = np.arange(-5, 6)  # of the points needed


def point_edits(corpus: Corpus, found: Found) -> Iterator[Candidates]:
    """The pattern as it is and without each symbol, needing a few points more or fewer."""
    (pattern,) = costs.patterns(found)
    elements, levels = pattern.elements, np.maximum(pattern.least_points + _MOVES, 1)
    sites = Sites.of(corpus, pattern, corpus.whole, pattern.total - int(levels[0]))
    ids = sites.symbols(corpus, np.array([element.offset for element in elements]), corpus.whole)
    earned = pattern.total - sites.misses
    yield _at_levels(corpus, pattern, levels, sites.case, earned)
    for place, element in enumerate(elements if len(elements) > 1 else ()):
        fewer = pattern_of(elements[:place] + elements[place + 1 :], pattern)[0]
        lost = np.int16(element.points) * members(corpus, element, ids[place])
        yield _at_levels(corpus, fewer, levels, sites.case, earned - lost)


def _at_levels(
    corpus: Corpus, pattern: Pattern, levels: np.ndarray, case: np.ndarray, earned: np.ndarray
) -> Candidates:
    best = np.zeros(corpus.cases, earned.dtype)
    np.maximum.at(best, case, earned)
    levels = np.minimum(levels, pattern.total)
    return Candidates.grid(
        bitsets.pack(best[None, :] >= levels[:, None]),
        costs.condition_cost(corpus, Found((pattern,))),
        pattern.size,
        lambda index: Found((replace(pattern, least_points=int(levels[index])),)),
    )
