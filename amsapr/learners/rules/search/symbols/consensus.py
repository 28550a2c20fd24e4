"""Patterns with mismatches at a fixed position, built from each position's own evidence.

Growing such a pattern by the errors that it makes fits noise, since only the few cases near its
threshold have a say. Here every case has a say in every element.
"""

import numpy as np

from amsapr.learners.rules.search.score import ONE_CASE, Slot
from amsapr.learners.rules.search.space import Candidates
from amsapr.learners.rules.search.symbols import costs
from amsapr.learners.rules.search.symbols.corpus import Corpus
from amsapr.learners.rules.search.symbols.seeds import placed_planes
from amsapr.learners.rules.search.symbols.sites import placed
from amsapr.rules import Element, Found

_MOST_ELEMENTS = 14
_FEWEST_ELEMENTS = 3
_ELEMENT_BITS = 2.0  # for an element that has paid for its choice with its own evidence
_EVIDENCE_SHARE = 0.6


def consensus(corpus: Corpus, slot: Slot, from_end: bool) -> list[Candidates]:
    """The most telling few positions of the slot's cases, with each number of mismatches."""
    planes, first = placed_planes(corpus, from_end)
    columns, classes, charges = _telling(corpus, planes, slot)
    if len(columns) < _FEWEST_ELEMENTS:
        return []
    holds = [np.bitwise_or.reduce(planes[c, ids]) for c, ids in zip(columns, classes, strict=True)]
    elements = [_element(corpus, first + c, ids) for c, ids in zip(columns, classes, strict=True)]
    # Row m holds the cases with at most m mismatches so far.
    within = np.full((len(holds), planes.shape[-1]), ~np.uint64(0))
    families = []
    for size, bits in enumerate(holds, 1):
        within = (within & bits) | np.concatenate([np.zeros_like(within[:1]), within[:-1]])
        if size >= _FEWEST_ELEMENTS:
            tolerances = np.array([costs.mismatch_cost(size, m) for m in range(1, size - 1)])
            cost = costs.FOUND + costs.position_cost(corpus) + tolerances

            def build(index: int, size: int = size) -> Found:
                return placed(elements[:size], index + 1)

            families.append(
                Candidates.grid(within[1 : size - 1], cost + charges[:size].sum(), size, build)
            )
    return families


def _telling(
    corpus: Corpus, planes: np.ndarray, slot: Slot
) -> tuple[list[int], list[np.ndarray], np.ndarray]:
    """The columns whose best class of symbols says enough about the label, best first.

    Each is charged for as much of its description as its own evidence does not pay for.
    """
    positives, negatives = slot.held(planes)
    total = slot.code.counts(slot.open)
    prior = (total[0] + ONE_CASE) / (sum(total) + 2 * ONE_CASE)
    precisions = (positives + prior * ONE_CASE) / (positives + negatives + ONE_CASE)
    order = np.argsort(-precisions, axis=1, kind="stable")
    caught, false = (
        np.minimum(np.take_along_axis(counts, order, axis=1).cumsum(axis=1), most)
        for counts, most in zip((positives, negatives), total, strict=True)
    )
    gains = slot.code.side(*total) - slot.code.cost(caught, false, total)
    sets = [costs.set_cost(corpus.choices, n + 1) for n in range(len(corpus.alphabet))]
    prices = np.array(sets) + costs.position_cost(corpus)
    reading = np.array([costs.members_cost(corpus, n + 1) for n in range(len(corpus.alphabet))])
    gains -= (_EVIDENCE_SHARE * prices + reading)[None, :]
    last, best = gains.argmax(axis=1), gains.max(axis=1) + _ELEMENT_BITS
    columns = [int(c) for c in np.argsort(-best, kind="stable")[:_MOST_ELEMENTS] if best[c] > 0]
    unpaid = (1 - _EVIDENCE_SHARE) * prices[last] - gains.max(axis=1)
    charges = _ELEMENT_BITS + np.maximum(unpaid[columns], 0) + reading[last[columns]]
    return columns, [order[column, : last[column] + 1] for column in columns], charges


def _element(corpus: Corpus, step: int, ids: np.ndarray) -> Element:
    listed = {corpus.alphabet[index] for index in ids}
    rest = set(corpus.alphabet) - listed
    negated = 0 < 2 * len(rest) < len(listed) and len(corpus.alphabet) == corpus.choices
    return Element(step, tuple(sorted(rest if negated else listed)), negated)
