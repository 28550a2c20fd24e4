"""Edits to the elements of a pattern that a `Found` looks for."""

import itertools
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from amsapr.learners.rules.search.space import Candidates
from amsapr.learners.rules.search.symbols import costs
from amsapr.learners.rules.search.symbols.corpus import Corpus, per_corpus
from amsapr.learners.rules.search.symbols.sites import (
    Ranges,
    Sites,
    members,
    pattern_of,
    satisfying,
    stretched,
    toggle,
)
from amsapr.rules import Element, Found

MAX_GAP = 32
_LOOKUPS = 50_000  # sites times offsets: a pattern with many sites looks less far
_FEW_SYMBOLS = 4


class Classes(NamedTuple):
    """Elements at offset 0, with their costs and `[most parts, classes]` rows for `_unions`."""

    elements: list[Element]
    parts: np.ndarray
    costs: np.ndarray


class PatternEdits:
    """Whether a case has a site with some symbol at some offset is found once, as a bitset.

    Every class of symbols at that offset is then a union of those bitsets.
    """

    def __init__(self, corpus: Corpus, found: Found, index: int, ranges: Ranges) -> None:
        self.corpus, self.found = corpus, found
        # Builders outlive this object in a cache, so they must not hold on to it and its sites.
        self.rebuilt = partial(_rebuilt, found, index)
        self.pattern = pattern = costs.patterns(found)[index]
        self.offsets = np.array([element.offset for element in pattern.elements])
        self.sites = Sites.of(corpus, pattern, ranges, pattern.mismatches + 1)
        self.class_costs = np.array([costs.class_cost(corpus, e) for e in pattern.elements])
        own = costs.mismatch_cost(pattern.size, pattern.mismatches)
        self.cost_if_exact = costs.condition_cost(corpus, found) - own
        # The window's edges move with the pattern; the chain's other events do not.
        self.limits = (
            ranges[0] if index > 0 else corpus.whole[0],
            ranges[1] if index < len(found.events) - 1 else corpus.whole[1],
        )

    def all(self) -> Iterator[Candidates]:
        most = self.pattern.mismatches
        yield self._tolerating(
            [m for m in (most - 1, most, most + 1) if 0 <= m < self.pattern.size]
        )
        yield from self._changed()
        yield self._added(most)
        if len(self.sites.origin) <= 8 * self.corpus.cases:
            yield self._added(most + 1)

    def _tolerating(self, levels: list[int]) -> Candidates:
        sites, size = self.sites, self.pattern.size
        tolerating = partial(self.rebuilt, self.pattern.elements)
        exactly = self.corpus.scatter(size + 1, sites.misses, sites.case)
        return Candidates.grid(
            np.bitwise_or.accumulate(exactly)[levels],
            np.array([self._cost(size, level) for level in levels]),
            self.found.size,
            lambda index: tolerating(levels[index]),
        )

    def _added(self, mismatches: int) -> Candidates:
        corpus, pattern, sites = self.corpus, self.pattern, self.sites.within(mismatches)
        margin = max(min(_LOOKUPS // (2 * len(sites.origin) + 1), MAX_GAP), 3)
        margin = min(margin, max(corpus.reach - pattern.span, 1))
        free = np.arange(-margin, pattern.span + margin)
        free = free if corpus.several else np.delete(free, self.offsets + margin)
        ids = sites.symbols(corpus, free, self.limits)
        planes, spare = self._planes(sites, ids, sites.misses[None, :], mismatches)
        classes = _new_classes(corpus)
        bits = _unions(planes, classes) | spare[:, None, :]
        spacing, rebuilt = costs.insertion_cost(corpus, self.offsets, free), self.rebuilt

        def build(place: int, kind: int) -> Found:
            new = classes.elements[kind]._replace(offset=int(free[place]))
            return rebuilt([*pattern.elements, new], mismatches)

        cost = self._cost(pattern.size + 1, mismatches) + spacing[:, None] + classes.costs[None, :]
        return Candidates.grid(bits, cost, self.found.size + 1, build)

    def _changed(self) -> Iterator[Candidates]:
        """Each element with one symbol more, less or other, or dropped."""
        corpus, pattern, sites = self.corpus, self.pattern, self.sites
        elements, rebuilt = pattern.elements, self.rebuilt
        ids = sites.symbols(corpus, self.offsets, self.limits)
        fails = np.array([~members(corpus, e, at) for e, at in zip(elements, ids, strict=True)])
        planes, spare = self._planes(sites, ids, sites.misses - fails, pattern.mismatches)
        near = [_near_classes(corpus, element._replace(offset=0)) for element in elements]
        place = np.repeat(np.arange(len(near)), [len(classes.elements) for classes in near])
        listed = [element for classes in near for element in classes.elements]
        unions = [_unions(p, c) for p, c in zip(planes, near, strict=True)]
        change = np.concatenate([classes.costs for classes in near]) - self.class_costs[place]

        def build(index: int) -> Found:
            new = listed[index]._replace(offset=elements[place[index]].offset)
            return rebuilt([*_without(elements, place[index]), new], pattern.mismatches)

        cost = self._cost(pattern.size, pattern.mismatches) + change
        yield Candidates.grid(np.concatenate(unions) | spare[place], cost, self.found.size, build)
        if len(elements) > 1:
            yield self._dropped(np.bitwise_or.reduce(planes, axis=1) | spare, spare)

    def _dropped(self, looser: np.ndarray, stricter: np.ndarray) -> Candidates:
        """Without each element; the second time with one mismatch fewer."""
        size, most = self.pattern.size, self.pattern.mismatches
        elements, rebuilt = self.pattern.elements, self.rebuilt
        levels = [most, most - 1] if most else [0]
        saved = self.class_costs + costs.removal_saving(self.corpus, self.offsets)
        return Candidates.grid(
            np.array([looser, stricter][: len(levels)]),
            np.array([self._cost(size - 1, level) - saved for level in levels]),
            self.found.size - 1,
            lambda level, place: rebuilt(_without(elements, place), levels[level]),
        )

    def _planes(
        self, sites: Sites, ids: np.ndarray, misses: np.ndarray, mismatches: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The cases that match if an offset holds a symbol, and those that match whatever it holds.

        `misses` leaves the offset out. `-> [offsets, alphabet + 1, words], [offsets, words]`.
        """
        outside = np.int16(len(self.corpus.alphabet) + 1)
        spare, kinds = outside + 1, int(outside) + 2
        # Arithmetic, since a masked write is several times slower on an irregular mask.
        inside = (misses[:, :, None] <= mismatches) & (ids != outside)
        ids = np.maximum(ids, (misses < mismatches)[:, :, None] * spare)
        which = (
            outside
            + inside * (ids - outside)
            + np.arange(0, len(ids) * kinds, kinds)[:, None, None]
        )
        planes = self.corpus.scatter(len(ids) * kinds, which, sites.case[None, :, None])
        planes = planes.reshape(len(ids), kinds, -1)
        return planes[:, :outside], planes[:, spare]

    def _cost(self, size: int, mismatches: int) -> float:
        return self.cost_if_exact + costs.mismatch_cost(size, mismatches)


def _without(elements: Sequence[Element], place: int) -> list[Element]:
    return [*elements[:place], *elements[place + 1 :]]


def _rebuilt(found: Found, index: int, elements: Sequence[Element], mismatches: int) -> Found:
    like = costs.patterns(found)[index]
    return stretched(found, index, *pattern_of(elements, like, mismatches))


@per_corpus
def _new_classes(corpus: Corpus) -> Classes:
    return _described(corpus, _simple(corpus))


@per_corpus
def _near_classes(corpus: Corpus, element: Element) -> Classes:
    toggled = (toggle(element, symbol) for symbol in corpus.alphabet)
    rest = tuple(sorted(set(corpus.alphabet) - set(element.symbols)))
    others = [*_simple(corpus), *toggled, Element(0, rest, not element.negated)]
    return _described(corpus, [other for other in dict.fromkeys(others) if other.symbols])


def _simple(corpus: Corpus) -> list[Element]:
    alphabet = corpus.alphabet
    singles = [Element(0, (symbol,), negated) for negated in (False, True) for symbol in alphabet]
    pairs = itertools.combinations(sorted(alphabet), 2) if len(alphabet) == _FEW_SYMBOLS else ()
    return singles + [Element(0, symbols) for symbols in (*pairs, *corpus.classes)]


def _described(corpus: Corpus, elements: list[Element]) -> Classes:
    kinds, rows = len(corpus.alphabet) + 1, []
    # An element from another shortlist may name no symbol of this alphabet.
    elements = [element for element in elements if satisfying(corpus, element).any()]
    for element in elements:
        flags = satisfying(corpus, element)[:kinds]
        all_but_one = flags.sum() == kinds - 1
        rows.append(
            [kinds + int(flags.argmin())] if all_but_one else np.flatnonzero(flags).tolist()
        )
    most = max(map(len, rows))
    parts = np.array([row + row[:1] * (most - len(row)) for row in rows]).T
    return Classes(elements, parts, np.array([costs.class_cost(corpus, e) for e in elements]))


def _unions(planes: np.ndarray, classes: Classes) -> np.ndarray:
    """`[..., alphabet + 1, words] -> [..., classes, words]`."""
    # Row `s` of `lacking` is the union of all planes but `s`, from a scan in each direction.
    lacking = np.zeros_like(planes)
    lacking[..., 1:, :] = np.bitwise_or.accumulate(planes[..., :-1, :], axis=-2)
    lacking[..., :-1, :] |= np.bitwise_or.accumulate(planes[..., :0:-1, :], axis=-2)[..., ::-1, :]
    parts = np.concatenate([planes, lacking], axis=-2)
    return np.bitwise_or.reduce(parts[..., classes.parts, :], axis=-3)
