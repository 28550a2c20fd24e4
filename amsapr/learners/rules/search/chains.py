"""The conditions on cases of several sequences: each chain's own, under its name."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.learners.rules.search.score import LabelCode, Slot
from amsapr.learners.rules.search.space import Candidates
from amsapr.learners.rules.search.symbols import SymbolSpace
from amsapr.rules import Clause, Condition, Not
from amsapr.rules.chains import InChain, in_chain


class ChainSpace:
    def __init__(self, data: Sequences) -> None:
        """`data` is packed."""
        self.data = data
        chains = {name: data.chain(name).compact() for name in data.chains or ()}
        self.spaces = {name: SymbolSpace(c) for name, c in chains.items() if len(c.values)}
        self._naming_bits = float(np.log2(len(chains)))

    def narrowed(self, code: LabelCode) -> "ChainSpace":
        space = copy.copy(self)
        space.spaces = {name: own.narrowed(code) for name, own in self.spaces.items()}
        return self if space.spaces == self.spaces else space

    def holds(self, condition: Condition) -> np.ndarray:
        name, inner = _opened(condition)
        return self.spaces[name].holds(inner)

    def cost(self, condition: Condition) -> float:
        name, inner = _opened(condition)
        return self._naming_bits + self.spaces[name].cost(inner)

    def seeds(self) -> list[Candidates]:
        return [c for name, own in self.spaces.items() for c in self._named(name, own.seeds())]

    def edits(self, condition: Condition) -> list[Candidates]:
        name, inner = _opened(condition)
        return self._named(name, self.spaces[name].edits(inner))

    def suggestions(self, slot: Slot) -> list[Candidates]:
        spaces = self.spaces.items()
        return [c for name, own in spaces for c in self._named(name, own.suggestions(slot))]

    def quantities(self) -> list[Condition]:
        return [in_chain(name, c) for name, own in self.spaces.items() for c in own.quantities()]

    def blends(self, first: Condition, second: Condition) -> list[Condition]:
        (name, one), (other_name, other) = _opened(first), _opened(second)
        blends = self.spaces[name].blends(one, other) if name == other_name else []
        return [InChain(name, blend) for blend in blends]

    def finish(self, rule: Sequence[Clause], code: LabelCode) -> tuple[Clause, ...]:
        return tuple(
            tuple(
                in_chain(name, finished)
                for name, inner in map(_opened, clause)
                for finished in self.spaces[name].finish([(inner,)], code)[0]
            )
            for clause in rule
        )

    def _named(self, name: str, families: Iterable[Candidates]) -> list[Candidates]:
        def named(family: Candidates) -> Candidates:
            build, costs = family.build, family.costs + self._naming_bits
            return replace(family, costs=costs, build=lambda index: InChain(name, build(index)))

        return list(map(named, families))


def _opened(condition: Condition) -> tuple[str, Condition]:
    """The chain's name, and the condition on it, with any `not` moved inside."""
    if isinstance(condition, Not):
        name, inner = _opened(condition.condition)
        return name, Not(inner)
    assert isinstance(condition, InChain)
    return condition.chain, condition.condition
