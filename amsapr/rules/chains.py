"""A condition on one of a case's several sequences."""

from dataclasses import dataclass

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.data.spans import Span
from amsapr.rules.conditions import Condition, Not
from amsapr.rules.patterns import name_text


@dataclass(frozen=True)
class InChain:
    """The condition holds of the named chain, as if that were the whole case."""

    chain: str
    condition: Condition

    @property
    def size(self) -> int:
        return self.condition.size

    def holds(self, data: Sequences) -> np.ndarray:
        return self.condition.holds(data.chain(self.chain).compact())

    def margins(self, data: Sequences) -> np.ndarray:
        return self.condition.margins(data.chain(self.chain).compact())

    def spans(self, data: Sequences) -> list[list[Span]]:
        """Steps count through the whole case."""
        own, reason = data.chain(self.chain), str(self)
        found = zip(self.condition.spans(own.compact()), own.starts - data.starts, strict=True)
        return [
            [Span(s.start + int(shift), s.stop + int(shift), s.strength, reason) for s in spans]
            for spans, shift in found
        ]

    def __str__(self) -> str:
        return f"chain {name_text(self.chain)} has {self.condition}"


def in_chain(chain: str, condition: Condition) -> Condition:
    """With any `not` outside."""
    if isinstance(condition, Not):
        return Not(InChain(chain, condition.condition))
    return InChain(chain, condition)
