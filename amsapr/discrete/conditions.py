"""The best condition for one slot of a rule."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from amsapr.discrete.catalogue import NEGATION_BITS, Catalogue, unnegated
from amsapr.discrete.score import Slot
from amsapr.discrete.source import Candidates
from amsapr.rules import Condition
from amsapr.rules.conditions import negation

TOLERANCE = 1e-6
_ESTIMATES_CHECKED = 3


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

    def exact(self, condition: Condition, slot: Slot) -> Choice:
        cost = self.catalogue.cost(condition) + slot.cost(self.catalogue.bits(condition))
        return Choice(cost if condition.size <= slot.room else np.inf, condition)

    def fresh(self, slot: Slot, tries: int) -> list[Choice]:
        """The best seeds of the `tries` most promising families, each refined; best first."""
        if slot.key not in self._started:
            leaders = (self._leaders(family, slot, 1, np.inf) for family in self._families)
            self._started[slot.key] = sorted((c for one in leaders for c in one), key=_cost)
        refined = {self.refine(seed.condition, slot) for seed in self._started[slot.key][:tries]}
        return sorted(refined, key=lambda choice: (choice.cost, str(choice.condition)))

    def refine(self, condition: Condition, slot: Slot) -> Choice:
        """Takes the best edit until none helps."""
        current, path = self.exact(condition, slot), []
        while (key := (current.condition, slot.key)) not in self._refined:
            path.append(key)
            better = self.edited(current.condition, slot, below=current.cost)
            if better is None:
                self._refined[key] = current
            else:
                current = better
        self._refined.update(dict.fromkeys(path, self._refined[key]))
        return self._refined[key]

    def edited(self, condition: Condition, slot: Slot, *, below: float) -> Choice | None:
        edits = self.catalogue.edits(unnegated(condition))
        for estimate in self._leaders(edits, slot, _ESTIMATES_CHECKED, below - TOLERANCE):
            if (choice := self.exact(estimate.condition, slot)).cost < below - TOLERANCE:
                return choice
        return None

    def _leaders(self, family: Candidates, slot: Slot, count: int, below: float) -> list[Choice]:
        costs = slot.costs(family.bits)
        costs += np.where(family.sizes <= slot.room, family.costs, np.inf)
        costs[1] += NEGATION_BITS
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


def _cost(choice: Choice) -> float:
    return choice.cost
