"""Puts the seeds, edits and costs of symbol conditions behind the `ConditionSpace` protocol."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.learners.rules.search.score import LabelCode, Slot
from amsapr.learners.rules.search.space import Candidates, exactly
from amsapr.learners.rules.search.symbols import costs
from amsapr.learners.rules.search.symbols.consensus import consensus
from amsapr.learners.rules.search.symbols.corpus import MAX_ALPHABET, Corpus
from amsapr.learners.rules.search.symbols.count_edits import CountEdits, bounds
from amsapr.learners.rules.search.symbols.pattern_edits import PatternEdits
from amsapr.learners.rules.search.symbols.place_edits import (
    insertions,
    sliding_windows,
    window_edits,
)
from amsapr.learners.rules.search.symbols.point_edits import point_edits
from amsapr.learners.rules.search.symbols.seeds import seeds
from amsapr.learners.rules.search.symbols.sites import leeway, placed
from amsapr.rules import Clause, Condition, Count, Element, Found, Length, Not, Pattern, Window
from amsapr.rules.named_sets import AMINO_ACID_CLASSES, IUPAC


class SymbolSpace:
    def __init__(self, data: Sequences, sides: np.ndarray | None = None) -> None:
        """`data` is packed. `sides` serves only to shortlist a large vocabulary."""
        self.data = data
        self.corpus = Corpus(data, sides)

    def narrowed(self, code: LabelCode) -> "SymbolSpace":
        return SymbolSpace(self.data, code.sides) if self.corpus.choices > MAX_ALPHABET else self

    def holds(self, condition: Condition) -> np.ndarray:
        return condition.holds(self.data)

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
            return [*edits.bounds(), edits.windows(), *edits.elements(), edits.extensions()]
        assert isinstance(condition, Found)
        if _is_weighted(condition):
            return list(point_edits(self.corpus, condition))
        return [*self._found_edits(condition), *exactly(self, self._recast(condition))]

    def suggestions(self, slot: Slot) -> list[Candidates]:
        anchors = self.corpus.anchors if self.corpus.alphabet else ()
        return [family for end in anchors for family in consensus(self.corpus, slot, end)]

    def quantities(self) -> list[Condition]:
        """The length, and how often each symbol or named class occurs, both ways."""
        corpus, length = self.corpus, int(np.median(self.data.lengths))
        strong = [corpus.alphabet[1:3]] if corpus.is_dna else []
        found: list[Condition] = [Length(length), Length(0, length)]
        for symbols in (*zip(corpus.alphabet), *corpus.classes, *strong):
            pattern = Pattern((Element(0, symbols),))
            usual = int(np.median(Count(pattern).margins(self.data)))
            found += [Found((pattern,)), Not(Found((pattern,)))]
            found += [Count(pattern, usual + 1), Count(pattern, 0, usual)]
        return list(map(self._named, found))

    def blends(self, first: Condition, second: Condition) -> list[Condition]:
        if not (isinstance(first, Found) and isinstance(second, Found)):
            return []
        if _is_weighted(first) or _is_weighted(second):
            return []
        if _is_placed(first) and _is_placed(second):
            return _merged(first, second)
        orders = (first.events + second.events, second.events + first.events)
        return [Found(events) for events in orders]

    def finish(self, rule: Sequence[Clause], code: LabelCode) -> tuple[Clause, ...]:
        anchored = (map(self._anchored, clause) for clause in rule)
        readable = (itertools.chain(*map(_readable, clause)) for clause in anchored)
        return tuple(tuple(map(self._named, clause)) for clause in readable)

    def _named(self, condition: Condition) -> Condition:
        """Its sets go by the names of the data's field, if it has one."""
        fields = (IUPAC, self.corpus.is_dna), (AMINO_ACID_CLASSES, self.corpus.classes)
        names = frozenset(name for sets, applies in fields if applies for name in sets)
        match condition:
            case Not(inner):
                return Not(self._named(inner))
            case Found():
                chain = costs.patterns(condition)
                return replace(condition, events=tuple(replace(p, names=names) for p in chain))
            case Count(Pattern() as pattern):
                return replace(condition, event=replace(pattern, names=names))
        return condition

    def _anchored(self, condition: Condition) -> Condition:
        """Where all cases have one length, every position counts from the same end."""
        if isinstance(condition, Not):
            return Not(self._anchored(condition.condition))
        if len(self.corpus.anchors) > 1 or not isinstance(condition, Found | Count):
            return condition
        length, window = self.corpus.reach, condition.window
        first, last = (s + length if s < 0 else s for s in (window.first, window.last))
        first, last = max(first, 0), min(last, length - 1)
        if last < first:
            return condition
        shift = length * self.corpus.anchors[0]
        is_whole = (first, last) == (0, length - 1)
        return replace(
            condition, window=Window() if is_whole else Window(first - shift, last - shift)
        )

    def _found_edits(self, found: Found) -> Iterator[Candidates]:
        corpus, chain = self.corpus, costs.patterns(found)
        first, stop = found.window.rows(corpus.data)
        gaps = (
            [(first, first), (stop, stop)]
            if _is_placed(found)
            else leeway(corpus, chain, found.window)
        )
        for index in range(len(chain)):
            yield from PatternEdits(
                corpus, found, index, (gaps[index][0], gaps[index + 1][1])
            ).all()
        if len(chain) == 1 and not (_is_placed(found) and chain[0].mismatches > 1):
            yield from (sliding_windows(corpus, chain[0], end) for end in corpus.anchors)
        if not _is_placed(found):
            yield from window_edits(corpus, found, gaps)
            yield from insertions(corpus, found, gaps)
            if len(chain) == 1:
                yield from CountEdits(corpus, Count(chain[0], 1, None, found.window)).bounds()

    def _recast(self, found: Found) -> Iterator[Found]:
        """The few edits that are not worth estimating."""
        chain = costs.patterns(found)
        for index, pattern in enumerate(chain):
            variants: list[tuple[Pattern, ...]] = [()] if len(chain) > 1 else []
            if self.corpus.is_dna and pattern.size > 2 and not _is_placed(found):
                variants.append((replace(pattern, either_strand=not pattern.either_strand),))
            for variant in variants:
                yield replace(found, events=chain[:index] + variant + chain[index + 1 :])
        if found.window != Window() and len(chain) > 1:
            yield Found(chain)


def _is_placed(found: Found) -> bool:
    """Whether it is one pattern at one position."""
    return len(found.events) == 1 and found.window.width == costs.patterns(found)[0].span


def _is_weighted(found: Found) -> bool:
    """The gradient stage proposes a weighted pattern alone and anywhere, and it stays so."""
    return costs.patterns(found)[0].least_points > 0


def _steps(found: Found) -> list[Element]:
    elements = costs.patterns(found)[0].elements
    return [element._replace(offset=element.offset + found.window.first) for element in elements]


def _merged(first: Found, second: Found) -> list[Condition]:
    (one,), (other,) = costs.patterns(first), costs.patterns(second)
    if (first.window.first < 0) != (second.window.first < 0):
        return []
    return [placed(_steps(first) + _steps(second), one.mismatches + other.mismatches)]


def _readable(condition: Condition) -> list[Condition]:
    """`not ... ≥ 3` becomes `... ≤ 2`, and `A-*-C at t-6` becomes `A at t-6 and C at t-4`."""
    match condition:
        case Not(Count(low=low, high=None) | Length(low=low, high=None) as bounded):
            return [replace(bounded, low=0, high=low - 1)]
        case Found((Pattern(mismatches=0, either_strand=False),)) if _is_placed(condition):
            runs = itertools.groupby(enumerate(_steps(condition)), lambda e: e[1].offset - e[0])
            return [placed([element for _, element in run], 0) for _, run in runs]
    return [condition]
