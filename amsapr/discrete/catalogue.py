"""A source's answers, remembered. They depend on no labels, so every fold's search shares them."""

import functools
from collections.abc import Sequence

import numpy as np

from amsapr.discrete import bitsets
from amsapr.discrete.source import Candidates, Source
from amsapr.rules import Condition, Not

NEGATION_BITS = 1.0
_NEIGHBOURHOODS_KEPT = 256


class Catalogue:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.seeds = [family for family in source.seeds() if len(family.costs)]
        self.bits = functools.cache(self._bits)
        self.cost = functools.cache(self._cost)
        self.edits = functools.lru_cache(_NEIGHBOURHOODS_KEPT)(self._edits)

    def listed(self, conditions: Sequence[Condition]) -> Candidates:
        return Candidates(
            np.stack([self.bits(condition) for condition in conditions]),
            np.array([self.cost(condition) for condition in conditions]),
            np.array([condition.size for condition in conditions]),
            conditions.__getitem__,
        )

    def _bits(self, condition: Condition) -> np.ndarray:
        if isinstance(condition, Not):
            return ~self.bits(condition.condition)
        return bitsets.pack(condition.holds(self.source.data))

    def _cost(self, condition: Condition) -> float:
        if isinstance(condition, Not):
            return NEGATION_BITS + self.cost(condition.condition)
        return self.source.cost(condition)

    def _edits(self, condition: Condition) -> Candidates:
        return Candidates.joined([self.listed([condition]), *self.source.edits(condition)])


def unnegated(condition: Condition) -> Condition:
    return condition.condition if isinstance(condition, Not) else condition
