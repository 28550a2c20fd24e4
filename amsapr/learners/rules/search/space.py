"""What the search needs from a kind of data."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.learners.rules.search import bitsets
from amsapr.learners.rules.search.score import LabelCode, Slot
from amsapr.rules import Clause, Condition


@dataclass(frozen=True)
class Candidates:
    """Many conditions, of which only the promising ones are ever built.

    These are estimates: the search evaluates exactly whatever it builds. It also tries every
    candidate's negation, so a space deals only in conditions without `not`.

    Attributes:
        bits: `[count, words]` the cases where each holds.
        costs: `[count]` description lengths in bits.
        sizes: `[count]` what each adds to a rule's size.
        build: The condition at an index.
    """

    bits: np.ndarray
    costs: np.ndarray
    sizes: np.ndarray
    build: Callable[[int], Condition]

    @classmethod
    def grid(
        cls, bits: np.ndarray, costs: np.ndarray | float, size: int, build: Callable[..., Condition]
    ) -> "Candidates":
        """From `[*axes, words]` bits. `costs` broadcasts; `build` takes an index an axis."""
        axes = bits.shape[:-1]
        flat_costs = (np.zeros(axes) + costs).ravel()
        return cls(
            bits.reshape(-1, bits.shape[-1]),
            flat_costs,
            np.full(len(flat_costs), size),
            lambda index: build(*map(int, np.unravel_index(index, axes))),
        )

    @classmethod
    def listed(
        cls, conditions: Sequence[Condition], bits: np.ndarray, cost: Callable[[Condition], float]
    ) -> "Candidates":
        sizes = np.array([condition.size for condition in conditions], int)
        return cls(bits, np.array(list(map(cost, conditions))), sizes, conditions.__getitem__)

    @classmethod
    def joined(cls, families: Sequence["Candidates"]) -> "Candidates":
        """Laid out word by word, in which order they are counted several times faster."""
        ends = np.cumsum([len(family.costs) for family in families])
        builders = [family.build for family in families]

        def build(index: int) -> Condition:
            family = int(np.searchsorted(ends, index, side="right"))
            return builders[family](index - int(ends[family - 1] if family else 0))

        return cls(
            np.asfortranarray(np.concatenate([family.bits for family in families])),
            np.concatenate([family.costs for family in families]),
            np.concatenate([family.sizes for family in families]),
            build,
        )


class ConditionSpace(Protocol):
    """The conditions that can be asked of some cases. It knows no label but those it is given."""

    @property
    def data(self) -> Sequences:
        """The cases. Bitsets follow their order."""

    def narrowed(self, code: LabelCode) -> "ConditionSpace":
        """With whatever must be shortlisted chosen by these labels alone; itself if nothing is."""

    def holds(self, condition: Condition) -> np.ndarray:
        """`[cases]` bool, exactly."""

    def cost(self, condition: Condition) -> float:
        """Bits to describe the condition: about log2 of the number of its like to choose from."""

    def seeds(self) -> Sequence[Candidates]:
        """Simple conditions to start from, in families. The best of each family is refined."""

    def edits(self, condition: Condition) -> Sequence[Candidates]:
        """The conditions one change away."""

    def suggestions(self, slot: Slot) -> Sequence[Candidates]:
        """Conditions made for the labels of one slot's cases, if the space has a way.

        Their costs stand in for `cost`, and may be lower where there was little to choose from.
        """

    def quantities(self) -> Sequence[Condition]:
        """Plain conditions, as they read best, whose margins may grade a rule's scores."""

    def blends(self, first: Condition, second: Condition) -> Sequence[Condition]:
        """Single conditions that might replace two of one clause."""

    def finish(self, rule: Sequence[Clause], code: LabelCode) -> tuple[Clause, ...]:
        """A rule learnt on these labels, no larger, as it reads best. It may hold `not`."""


def exactly(space: ConditionSpace, conditions: Iterable[Condition]) -> list[Candidates]:
    """A family of one for each condition, for the few that are not worth estimating."""
    return [
        Candidates.listed([condition], bitsets.pack(space.holds(condition))[None], space.cost)
        for condition in conditions
    ]


def least_cost(slot: Slot, family: Candidates) -> float:
    """In bits, of the family's best condition, or its negation, and the labels."""
    return float((slot.costs(family.bits).min(axis=0) + family.costs).min())
