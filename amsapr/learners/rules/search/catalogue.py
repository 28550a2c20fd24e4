"""A space's answers, remembered. They depend on no labels, so every fold's search shares them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from amsapr.learners.rules.search import bitsets
from amsapr.learners.rules.search.space import Candidates, ConditionSpace
from amsapr.rules import Clause, Condition, Not

NEGATION_BITS = 1.0
_BYTES_KEPT = 200_000_000


class Catalogue:
    """`work` counts the neighbourhoods made so far, which take most of a search's time."""

    def __init__(self, space: ConditionSpace) -> None:
        self.space = space
        self.work = 0
        self._bits: dict[Condition, np.ndarray] = {}
        self._costs: dict[Condition, float] = {}
        self._edits: dict[Condition, Candidates] = {}
        self._bytes = 0

    @cached_property
    def seeds(self) -> list[Candidates]:
        return [Candidates.joined([family]) for family in self.space.seeds() if len(family.costs)]

    def bits(self, condition: Condition) -> np.ndarray:
        if isinstance(condition, Not):
            return ~self.bits(condition.condition)
        if (bits := self._bits.get(condition)) is None:
            bits = self._bits[condition] = bitsets.pack(self.space.holds(condition))
        return bits

    def covered(self, rule: Sequence[Clause]) -> np.ndarray:
        """`[cases]` bool."""
        cases = len(self.space.data)
        held = (np.bitwise_and.reduce([self.bits(c) for c in clause]) for clause in rule)
        return np.any([np.zeros(cases, bool), *(bitsets.unpack(b, cases) for b in held)], axis=0)

    def cost(self, condition: Condition) -> float:
        if isinstance(condition, Not):
            return NEGATION_BITS + self.cost(condition.condition)
        if (cost := self._costs.get(condition)) is None:
            cost = self._costs[condition] = self.space.cost(condition)
        return cost

    def edits(self, condition: Condition) -> Candidates:
        """The condition itself, then its neighbours. The least recently used are forgotten."""
        if (edits := self._edits.pop(condition, None)) is None:
            edits = Candidates.joined([self.listed([condition]), *self.space.edits(condition)])
            self.work += 1
            self._bytes += edits.bits.nbytes
            while self._edits and self._bytes > _BYTES_KEPT:
                self._bytes -= self._edits.pop(next(iter(self._edits))).bits.nbytes
        self._edits[condition] = edits
        return edits

    def listed(self, conditions: Sequence[Condition]) -> Candidates:
        return Candidates.listed(conditions, np.stack(list(map(self.bits, conditions))), self.cost)


def unnegated(condition: Condition) -> Condition:
    return condition.condition if isinstance(condition, Not) else condition
