"""Patterns of symbols, such as `B-*-[C,D]` or `B:3-*-[C:2,D:1] with at least 4 points`."""

import itertools
import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from amsapr.data.dna import COMPLEMENT
from amsapr.data.sequences import Sequences
from amsapr.errors import InputError
from amsapr.rules.named_sets import SET_NAMES
from amsapr.rules.tokens import RESERVED

_WILDCARDS_SPELT_OUT = 3
_KEYWORDS = RESERVED | {"the", "channel", "over", "always", "true", "false"}


class Element(NamedTuple):
    """The step `offset` after a pattern's start holds one of `symbols`, or if `negated` none."""

    offset: int
    symbols: tuple[str, ...]
    negated: bool = False
    points: int = 1

    def __str__(self) -> str:
        return self.text(frozenset())

    def text(self, names: frozenset[str]) -> str:
        """Its set goes by name if that is among `names`."""
        if (name := SET_NAMES.get(self.symbols)) in names:
            return f"{{{'^' * self.negated}{name}}}"
        listed = ",".join(map(quoted, self.symbols))
        if self.negated:
            return f"[^{listed}]"
        return listed if len(self.symbols) == 1 else f"[{listed}]"

    def present(self, data: Sequences) -> np.ndarray:
        """`[rows of data.values]` bool."""
        if data.vocabulary is None:
            raise InputError(f"the rule looks for the symbol {self}, but the data is numeric")
        found = np.zeros(len(data.values), bool)
        for index in [data.vocabulary.index(s) for s in self.symbols if s in data.vocabulary]:
            for slot in data.values.T:
                found |= slot == index
        return ~found if self.negated else found


@dataclass(frozen=True)
class Pattern:
    """All but at most `mismatches` of the elements hold. They are sorted, the first at offset 0.

    Attributes:
        least_points: If set, the pattern is weighted: the elements that hold must earn so many.
        names: The named sets that it may print, which change nothing in what it matches.
    """

    elements: tuple[Element, ...]
    mismatches: int = 0
    either_strand: bool = False
    least_points: int = 0
    names: frozenset[str] = field(default=frozenset(), compare=False, repr=False)

    says_where: ClassVar[bool] = True

    @cached_property
    def size(self) -> int:
        """The letters that a weighted pattern lists for one step count as one."""
        return len({e.offset for e in self.elements} if self.least_points else self.elements)

    @cached_property
    def total(self) -> int:
        """The points of all its elements."""
        return sum(element.points for element in self.elements)

    @property
    def needed(self) -> int:
        """The points at which it occurs."""
        return self.least_points or len(self.elements) - self.mismatches

    @property
    def span(self) -> int:
        return self.elements[-1].offset + 1

    def width(self, data: Sequences) -> int:
        return self.span

    def column(self, data: Sequences) -> None:
        return None

    def strands(self) -> list["Pattern"]:
        """The one-stranded patterns of which any may occur."""
        if not self.either_strand:
            return [self]
        mirrored = sorted(
            e._replace(offset=self.span - 1 - e.offset, symbols=_complements(e.symbols))
            for e in self.elements
        )
        forward = replace(self, either_strand=False)
        return [forward, replace(forward, elements=tuple(mirrored))]

    def starts(self, data: Sequences) -> np.ndarray:
        found = np.zeros(len(data.values), bool)
        for strand in self.strands():
            agreeing = strand.agreeing(data)
            found[: len(agreeing)] |= agreeing >= self.needed
        return found

    def margins(self, data: Sequences) -> np.ndarray:
        """The mismatches or points to spare."""
        best = np.full(len(data.values), -np.inf, np.float32)
        for strand in self.strands():
            agreeing = strand.agreeing(data)
            np.maximum(best[: len(agreeing)], agreeing, out=best[: len(agreeing)])
        return best - self.needed

    def agreeing(self, data: Sequences) -> np.ndarray:
        """The points earned from each row at which the whole pattern has room to start."""
        count = max(len(data.values) - self.span + 1, 0)
        agreeing = np.zeros(count, np.min_scalar_type(self.total))
        for element in self.elements:
            holds = element.present(data)[element.offset :][:count].view(np.uint8)
            agreeing += (
                holds if element.points == 1 else holds * agreeing.dtype.type(element.points)
            )
        return agreeing

    def __str__(self) -> str:
        parts, reached = [], 0
        for offset, together in itertools.groupby(self.elements, lambda element: element.offset):
            gap = offset - reached
            parts += ["*"] * gap if gap <= _WILDCARDS_SPELT_OUT else [f"*{{{gap}}}"]
            parts.append(self._step_text(list(together)))
            reached = offset + 1
        text = "-".join(parts)
        if self.mismatches:
            text += f" with at most {self.mismatches} mismatch{'es' * (self.mismatches > 1)}"
        if self.least_points:
            text += f" with at least {self.least_points} point{'s' * (self.least_points > 1)}"
        return text + " on either strand" * self.either_strand

    def _step_text(self, together: list[Element]) -> str:
        if not self.least_points:
            return "&".join(element.text(self.names) for element in together)
        together.sort(key=lambda element: -element.points)
        texts = [f"{element.text(self.names)}:{element.points}" for element in together]
        are_symbols = all(len(e.symbols) == 1 and not e.negated for e in together)
        return f"[{','.join(texts)}]" if are_symbols and len(texts) > 1 else "&".join(texts)


def _complements(symbols: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted(COMPLEMENT[symbol] for symbol in symbols))


def quoted(symbol: str) -> str:
    """A single letter stands bare; anything else is a JSON string."""
    if len(symbol) == 1 and symbol.isalpha():
        return symbol
    return json.dumps(symbol, ensure_ascii=not symbol.isprintable())


def name_text(name: str) -> str:
    """A channel or an attribute stands bare if it is a plain word."""
    is_plain = name.isascii() and name.isidentifier() and name.lower() not in _KEYWORDS
    return name if is_plain else quoted(name)
