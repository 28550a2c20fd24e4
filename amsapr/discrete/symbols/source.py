"""Puts the seeds, edits and costs of symbol conditions behind the `Source` protocol."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.discrete import bitsets
from amsapr.discrete.source import Candidates
from amsapr.discrete.symbols import costs
from amsapr.discrete.symbols.corpus import Corpus
from amsapr.discrete.symbols.count_edits import CountEdits, bounds
from amsapr.discrete.symbols.pattern_edits import PatternEdits
from amsapr.discrete.symbols.place_edits import insertions, window_edits
from amsapr.discrete.symbols.seeds import seeds
from amsapr.discrete.symbols.sites import leeway, pattern_of
from amsapr.rules import Clause, Condition, Count, Element, Found, Length, Not, Pattern, Window


class SymbolSource:
    def __init__(self, data: Sequences, is_positive: np.ndarray) -> None:
        """`data` is packed. The labels serve only to shortlist a large vocabulary."""
        self.data = data
        self.corpus = Corpus(data, is_positive)

    def cost(self, condition: Condition) -> float:
        return costs.condition_cost(self.corpus, condition)

    def seeds(self) -> list[Candidates]:
        return list(seeds(self.corpus))

    def edits(self, condition: Condition) -> list[Candidates]:
        if isinstance(condition, Length):
            near = (condition.low, condition.high)
            return list(bounds(self.data.lengths, near, costs.LENGTH, 1, Length))
        if isinstance(condition, Count):
            edits = CountEdits(self.corpus, condition)
            return [*edits.bounds(), edits.windows(), *edits.elements()]
        assert isinstance(condition, Found)
        return [*self._found_edits(condition), *map(self._exactly, self._recast(condition))]

    def blends(self, first: Condition, second: Condition) -> list[Condition]:
        if not (isinstance(first, Found) and isinstance(second, Found)):
            return []
        if _is_placed(first) and _is_placed(second):
            return _merged(first, second)
        orders = (first.events + second.events, second.events + first.events)
        return [Found(events) for events in orders]

    def tidy(self, clause: Clause) -> Clause:
        return tuple(part for condition in clause for part in _readable(condition))

    def _found_edits(self, found: Found) -> Iterator[Candidates]:
        corpus, chain = self.corpus, costs.patterns(found)
        gaps = leeway(corpus, chain, found.window)
        for index in range(len(chain)):
            yield from PatternEdits(
                corpus, found, index, (gaps[index][0], gaps[index + 1][1])
            ).all()
        yield from window_edits(corpus, found, gaps)
        if not _is_placed(found):
            yield from insertions(corpus, found, gaps)
            if len(chain) == 1:
                yield from CountEdits(corpus, Count(chain[0], 1, None, found.window)).bounds()

    def _recast(self, found: Found) -> Iterator[Found]:
        """The few edits that are not worth estimating."""
        chain = costs.patterns(found)
        for index, pattern in enumerate(chain):
            variants: list[tuple[Pattern, ...]] = [()] if len(chain) > 1 else []
            for mismatches in (pattern.mismatches - 1, pattern.mismatches + 1):
                if 0 <= mismatches < pattern.size:
                    variants.append((replace(pattern, mismatches=mismatches),))
            if self.corpus.is_dna and pattern.size > 2 and not _is_placed(found):
                variants.append((replace(pattern, either_strand=not pattern.either_strand),))
            for variant in variants:
                yield replace(found, events=chain[:index] + variant + chain[index + 1 :])
        if found.window != Window():
            yield Found(chain)

    def _exactly(self, condition: Condition) -> Candidates:
        bits = bitsets.pack(condition.holds(self.data))[None]
        return Candidates.grid(bits, self.cost(condition), condition.size, lambda _: condition)


def _is_placed(found: Found) -> bool:
    """Whether it is one pattern at one position."""
    return len(found.events) == 1 and found.window.width == costs.patterns(found)[0].span


def _placed(elements: list[Element], mismatches: int) -> Found:
    """From elements whose offsets are steps as a `Window` counts them."""
    pattern, first = pattern_of(elements, Pattern(()), mismatches)
    return Found((pattern,), Window(first, first + pattern.span - 1))


def _steps(found: Found) -> list[Element]:
    elements = costs.patterns(found)[0].elements
    return [element._replace(offset=element.offset + found.window.first) for element in elements]


def _merged(first: Found, second: Found) -> list[Condition]:
    (one,), (other,) = costs.patterns(first), costs.patterns(second)
    if (first.window.first < 0) != (second.window.first < 0):
        return []
    return [_placed(_steps(first) + _steps(second), one.mismatches + other.mismatches)]


def _readable(condition: Condition) -> list[Condition]:
    """`not ... ≥ 3` becomes `... ≤ 2`, and `A-*-C at t-6` becomes `A at t-6 and C at t-4`."""
    match condition:
        case Not(Count(low=low, high=None) | Length(low=low, high=None) as bounded):
            return [replace(bounded, low=0, high=low - 1)]
        case Found((Pattern(mismatches=0, either_strand=False),)) if _is_placed(condition):
            runs = itertools.groupby(enumerate(_steps(condition)), lambda e: e[1].offset - e[0])
            return [_placed([element for _, element in run], 0) for _, run in runs]
    return [condition]
