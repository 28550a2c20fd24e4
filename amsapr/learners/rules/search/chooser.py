"""The best condition for one slot of a rule."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from amsapr.learners.rules.search.catalogue import NEGATION_BITS, Catalogue, unnegated
from amsapr.learners.rules.search.descent import descend
from amsapr.learners.rules.search.score import ONE_CASE, Slot
from amsapr.learners.rules.search.space import Candidates
from amsapr.rules import Condition
from amsapr.rules.conditions import negation

TOLERANCE = 1e-6
_ESTIMATES_CHECKED = 3
_SEED_PRICE = 0.5
_DETOUR_PRICES = (0.5, 3.0)
_DETOURS = 10
_WEAK_STARTS = 8
_WEAK_STARTS_A_FAMILY = 3
_cost = attrgetter("cost")


class Choice(NamedTuple):
    """A condition, with its own cost plus that of the labels when it fills the slot."""

    cost: float
    condition: Condition


class Chooser:
    def __init__(self, catalogue: Catalogue, proposals: Sequence[Condition]) -> None:
        self.catalogue = catalogue
        self._families = [*catalogue.seeds, *([catalogue.listed(proposals)] if proposals else [])]
        self._refined: dict[tuple[object, ...], Choice] = {}
        self._started: dict[tuple[object, ...], list[Choice]] = {}
        self._suggested: dict[tuple[object, ...], list[Choice]] = {}
        self.suggested_costs: dict[Condition, float] = {}

    def cost(self, condition: Condition) -> float:
        return self.suggested_costs.get(condition) or self.catalogue.cost(condition)

    def suggested(self, slot: Slot) -> list[Choice]:
        """The best of the space's suggestions, if it has any."""
        if slot.key not in self._suggested:
            self._suggested[slot.key] = []
            if families := self.catalogue.space.suggestions(slot):
                family = Candidates.joined(families)
                own = np.where(family.sizes <= slot.room, family.costs, np.inf)
                costs = slot.costs(family.bits)[0] + own
                condition = family.build(int(costs.argmin()))
                self.suggested_costs.setdefault(condition, family.costs[costs.argmin()])
                self._suggested[slot.key] = [self.exact(condition, slot)]
        return self._suggested[slot.key]

    def exact(self, condition: Condition, slot: Slot) -> Choice:
        cost = slot.price * self.cost(condition) + slot.cost(self.catalogue.bits(condition))
        return Choice(cost if condition.size <= slot.room else np.inf, condition)

    def fresh(self, slot: Slot, tries: int) -> list[Choice]:
        """The best seeds of the `tries` most promising families, each refined; best first."""
        refined = dict.fromkeys(self.refine(seed, slot) for seed in self._seeds(slot, 1)[:tries])
        return sorted([*refined, *self.suggested(slot)], key=_cost)

    def weak_starts(self, slot: Slot) -> Iterator[Condition]:
        """More seeds, refined while conditions are cheap, so that a weak start can grow."""
        discounted = replace(slot, price=_SEED_PRICE)
        none = slot.cost(slot.open)
        for seed in self._seeds(slot, _WEAK_STARTS_A_FAMILY)[:_WEAK_STARTS]:
            if (choice := self.refine(seed, discounted)).cost < none:
                yield choice.condition

    def refine(self, condition: Condition, slot: Slot) -> Choice:
        """Takes the best edit until none helps."""
        return descend(
            self.exact(condition, slot),
            lambda choice: self._edited(choice, slot),
            self._refined,
            key=lambda choice: (choice.condition, slot.key),
        )

    def detours(self, condition: Condition, slot: Slot) -> Iterator[Condition]:
        """Where refining leads at another price, or after the best edit of each kind."""
        for price in _DETOUR_PRICES:
            yield self.refine(condition, replace(slot, price=price)).condition
        families = self.catalogue.space.edits(unnegated(condition))
        firsts = (self._leaders(f, slot, 2) for f in families if len(f.costs))
        others = [first for pair in firsts for first in pair if first.condition != condition]
        for first in sorted(others, key=_cost)[:_DETOURS]:
            yield self.refine(first.condition, slot).condition

    def purest(self, condition: Condition, slot: Slot) -> Condition:
        """The edit of best precision, among those that keep a good share of the positives."""
        edits = self.catalogue.edits(condition)
        positives, negatives = slot.held(edits.bits)
        usable = (3 * positives >= positives[0]) & (edits.sizes <= slot.room)
        return edits.build(
            int(np.argmax(usable * positives / (negatives + ONE_CASE) / edits.costs))
        )

    def _seeds(self, slot: Slot, each: int) -> list[Condition]:
        if (key := (slot.key, each)) not in self._started:
            discounted = replace(slot, price=_SEED_PRICE)
            leaders = (self._leaders(family, discounted, each) for family in self._families)
            self._started[key] = sorted(itertools.chain(*leaders), key=_cost)
        return [seed.condition for seed in self._started[key]]

    def _edited(self, current: Choice, slot: Slot) -> Choice | None:
        edits, bar = self.catalogue.edits(unnegated(current.condition)), current.cost - TOLERANCE
        for estimate in self._leaders(edits, slot, _ESTIMATES_CHECKED, bar):
            if (choice := self.exact(estimate.condition, slot)).cost < bar:
                return choice
        return None

    def _leaders(
        self, family: Candidates, slot: Slot, count: int, below: float = np.inf
    ) -> list[Choice]:
        costs = slot.costs(family.bits)
        costs += np.where(family.sizes <= slot.room, slot.price * family.costs, np.inf)
        costs[1] += slot.price * NEGATION_BITS
        leaders = []
        for _ in range(count):
            negated, index = divmod(int(costs.argmin()), costs.shape[1])
            if costs[negated, index] >= below:
                break
            condition = family.build(index)
            leaders.append(
                Choice(costs[negated, index], negation(condition) if negated else condition)
            )
            costs[negated, index] = np.inf
        return leaders
