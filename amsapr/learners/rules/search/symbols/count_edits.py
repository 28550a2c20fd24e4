"""Candidates that put bounds on a number: a count of occurrences, or the length."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from amsapr.learners.rules.search import bitsets
from amsapr.learners.rules.search.space import Candidates
from amsapr.learners.rules.search.symbols import costs
from amsapr.learners.rules.search.symbols.corpus import Corpus
from amsapr.learners.rules.search.symbols.sites import (
    Sites,
    members,
    pattern_of,
    satisfying,
    starts,
    toggle,
)
from amsapr.rules import Condition, Count, Element, Found

_DEVIATIONS = np.array([-2, -1.4, -0.9, -0.5, -0.1, 0.3, 0.7, 1.1, 1.5, 2, 2.6, 3.4])
_EDGE_MOVES = np.array([-16, -8, -4, -2, -1, 1, 2, 4, 8, 16])
_LEVELS = 16
_MARGIN = 3


def simplest(count: Count) -> Condition:
    return Found((count.event,), count.window) if (count.low, count.high) == (1, None) else count


def bounds(
    numbers: np.ndarray,
    near: tuple[int, int | None],
    cost: float,
    size: int,
    build: Callable[[int, int | None], Condition],
) -> Iterator[Candidates]:
    """Lower bounds and ranges on `[cases]` numbers, at a spread of levels and all those `near`."""
    distinct = np.unique(numbers)[1:]
    spread = np.linspace(0, len(distinct) - 1, min(len(distinct), _LEVELS)).astype(int)
    close = (
        np.searchsorted(distinct, [n for n in near if n is not None])[:, None]
        + np.arange(-3, 5)[None]
    )
    levels = distinct[np.intersect1d(np.r_[spread, close.ravel()], np.arange(len(distinct)))]
    above = bitsets.pack(numbers >= levels[:, None])
    yield Candidates.grid(
        above, cost + costs.number_cost(levels), size, lambda i: build(int(levels[i]), None)
    )
    low, stop = np.triu_indices(len(levels), 1)
    yield Candidates.grid(
        above[low] & ~above[stop],
        cost
        + costs.number_cost(levels[low])
        + costs.RANGE
        + costs.number_cost(levels[stop] - levels[low]),
        size,
        lambda i: build(int(levels[low[i]]), int(levels[stop[i]]) - 1),
    )


def thresholds(
    counts: np.ndarray, cost: np.ndarray | float, size: int, build: Callable[[int], Count]
) -> Candidates:
    """Lower bounds across the range of each of `[kinds, cases]` counts."""
    counts = counts.astype(np.min_scalar_type(counts.max(initial=0) + 2 * len(_DEVIATIONS)))
    sample = counts[:, :: max(counts.shape[1] // 256, 1)]
    aims = sample.mean(axis=1)[:, None] + sample.std(axis=1)[:, None] * _DEVIATIONS[None, :]
    rising = np.arange(len(_DEVIATIONS))[None, :]
    levels = np.maximum.accumulate(np.maximum(aims.round(), 1) - rising, axis=1) + rising
    levels = np.minimum(levels, np.iinfo(counts.dtype).max).astype(counts.dtype)
    return Candidates.grid(
        bitsets.pack(counts[:, None, :] >= levels[:, :, None]),
        np.reshape(cost, (-1, 1)) + costs.number_cost(levels.astype(int)),
        size,
        lambda kind, level: simplest(replace(build(kind), low=int(levels[kind, level]), high=None)),
    )


def tally(corpus: Corpus, ids: np.ndarray, case: np.ndarray) -> np.ndarray:
    """`[sites, slots], [sites] -> [alphabet, cases]`: how often each case has each symbol."""
    kinds = len(corpus.alphabet)
    index = ids * np.intp(corpus.cases) + case[:, None]
    counts = np.bincount(index.ravel(), minlength=(kinds + 2) * corpus.cases)
    return counts.reshape(-1, corpus.cases)[:kinds]


class CountEdits:
    """Each edit to what is counted, or where, comes with a fresh choice of bound.

    Builders outlive this object in a cache, so they must not hold on to it and its arrays.
    """

    def __init__(self, corpus: Corpus, count: Count) -> None:
        self.corpus, self.count = corpus, count
        self.pattern = costs.patterns(count)[0]
        self.ranges = count.window.rows(corpus.data)
        self.before = np.zeros(len(corpus.case) + 1, np.int32)
        flags = starts(corpus, self.pattern)
        np.cumsum(flags, out=self.before[1 : len(flags) + 1])
        self.counts = self._between(*self.ranges)
        self.cost = costs.condition_cost(corpus, replace(count, low=1, high=None))

    def bounds(self) -> Iterator[Candidates]:
        count = self.count

        def build(low: int, high: int | None) -> Condition:
            return simplest(replace(count, low=low, high=high))

        return bounds(self.counts, (count.low, count.high), self.cost, count.size, build)

    def windows(self) -> Candidates:
        corpus, count, window = self.corpus, self.count, self.count.window
        moved = [replace(window, first=step) for step in self._edges(window.first, 0)]
        moved += [replace(window, last=step) for step in self._edges(window.last, -1)]
        moved = [w for w in moved if w.width is None or w.width > self.pattern.span] or [window]
        counts = np.array([self._between(*w.rows(corpus.data)) for w in moved])
        prices = np.array([costs.window_cost(corpus, w, self.pattern.span) for w in moved])
        cost = self.cost - costs.window_cost(corpus, window, self.pattern.span) + prices
        return thresholds(
            counts, cost, count.size, lambda index: replace(count, window=moved[index])
        )

    def elements(self) -> Iterator[Candidates]:
        """One symbol more or less in an element's class."""
        corpus, pattern, elements = self.corpus, self.pattern, self.pattern.elements
        sites = Sites.of(corpus, pattern, self.ranges, 1)
        for place, element in enumerate(elements):
            ids = sites.symbols(corpus, np.array([element.offset]), self.ranges)[0]
            others_hold = np.flatnonzero(sites.misses == ~members(corpus, element, ids))
            each = tally(corpus, ids[others_hold], sites.case[others_hold])
            counts = self.counts + np.where(satisfying(corpus, element)[:-2], -1, 1)[:, None] * each
            changed = [toggle(element, symbol) for symbol in corpus.alphabet]
            rest = [*elements[:place], *elements[place + 1 :]]
            usable = [index for index, new in enumerate(changed) if new.symbols]
            if usable:
                saved, new = costs.class_cost(corpus, element), [changed[i] for i in usable]
                yield self._recounted(np.maximum(counts[usable], 0), rest, new, -saved)

    def extensions(self) -> Candidates:
        """With a new element in or near the pattern."""
        corpus, elements = self.corpus, self.pattern.elements
        sites = Sites.of(corpus, self.pattern, self.ranges, self.pattern.mismatches)
        taken = np.array([element.offset for element in elements])
        free = np.setdiff1d(np.arange(-_MARGIN, self.pattern.span + _MARGIN), taken)
        counts = [
            tally(corpus, ids, sites.case) for ids in sites.symbols(corpus, free, self.ranges)
        ]
        new = [Element(offset, (symbol,)) for offset in free.tolist() for symbol in corpus.alphabet]
        spacing = np.repeat(costs.insertion_cost(corpus, taken, free), len(corpus.alphabet))
        return self._recounted(np.concatenate(counts), elements, new, spacing)

    def _recounted(
        self,
        counts: np.ndarray,
        kept: Sequence[Element],
        new: list[Element],
        extra: np.ndarray | float,
    ) -> Candidates:
        count, old = self.count, self.pattern

        def build(index: int) -> Count:
            return replace(count, event=pattern_of([*kept, new[index]], old, old.mismatches)[0])

        cost = self.cost + extra + np.array([costs.class_cost(self.corpus, e) for e in new])
        return thresholds(counts, cost, len(kept) + 1, build)

    def _edges(self, step: int, unnamed: int) -> list[int]:
        """Steps near an edge that is named; a spread of steps for one that is not."""
        corpus = self.corpus
        if step != unnamed:
            near = (step + _EDGE_MOVES).tolist()
            return [unnamed, *(other for other in near if (other < 0) == (step < 0))]
        typical = min(int(np.median(corpus.data.lengths)), corpus.reach)
        depths = sorted({max(typical * eighths // 8, 1) for eighths in range(1, 8)})
        return [-1 - d if from_end else d for from_end in corpus.anchors for d in depths]

    def _between(self, first: np.ndarray, stop: np.ndarray) -> np.ndarray:
        end = np.maximum(stop - self.pattern.span + 1, 0)
        return self.before[end] - self.before[np.minimum(first, end)]
