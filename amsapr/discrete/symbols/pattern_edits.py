"""Edits to the elements of a pattern that a `Found` looks for."""

import functools
import itertools
from collections.abc import Iterator

import numpy as np

from amsapr.discrete.source import Candidates
from amsapr.discrete.symbols import costs
from amsapr.discrete.symbols.corpus import Corpus
from amsapr.discrete.symbols.sites import Ranges, Sites, members, pattern_of, stretched
from amsapr.rules import Element, Found

MAX_GAP = 32
_LOOKUPS = 60_000  # sites times offsets: a pattern with many sites looks less far
_FEW_SYMBOLS = 4


class PatternEdits:
    """Whether a case has a site with some symbol at some offset is found once, as a bitset.

    Every class of symbols at that offset is then a union of those bitsets.
    """

    def __init__(self, corpus: Corpus, found: Found, index: int, ranges: Ranges) -> None:
        self.corpus, self.found, self.index = corpus, found, index
        self.pattern = costs.patterns(found)[index]
        self.sites = Sites.of(corpus, self.pattern, ranges, self.pattern.mismatches + 1)
        self.rest = costs.condition_cost(corpus, found) - costs.pattern_cost(corpus, self.pattern)
        # The window's edges move with the pattern; the chain's other events do not.
        data = corpus.data
        self.limits = (
            ranges[0] if index > 0 else data.starts,
            ranges[1] if index < len(found.events) - 1 else data.starts + data.lengths,
        )

    def all(self) -> Iterator[Candidates]:
        yield from self._changed()
        yield self._added(self.pattern.mismatches)
        looser = self.sites.misses > self.pattern.mismatches
        if looser.sum() <= 8 * self.corpus.cases:
            yield self._added(self.pattern.mismatches + 1)

    def _added(self, mismatches: int) -> Candidates:
        corpus, pattern, sites = self.corpus, self.pattern, self.sites.within(mismatches)
        margin = int(np.clip(_LOOKUPS // (2 * len(sites.origin) + 1), 3, MAX_GAP))
        margin = min(margin, max(corpus.reach - pattern.span, 1))
        taken = [element.offset for element in pattern.elements]
        free = [
            o for o in range(-margin, pattern.span + margin) if corpus.several or o not in taken
        ]
        ids = sites.symbols(corpus, np.array(free), self.limits)
        planes, spare = self._planes(sites, ids, sites.misses[None, :], mismatches)
        classes, membership, class_costs = _new_classes(corpus.alphabet, corpus.choices)
        bits = _unions(planes, membership) | spare[:, None, :]
        fixed = self._cost(pattern.elements, pattern.size + 1, mismatches)
        spacing = np.array([costs.spacing_cost(sorted([*taken, offset])) for offset in free])

        def build(place: int, kind: int) -> Found:
            return self._built(
                [*pattern.elements, Element(free[place], *classes[kind])], mismatches
            )

        total = fixed + spacing[:, None] + class_costs[None, :]
        return Candidates.grid(bits, total, self.found.size + 1, build)

    def _changed(self) -> Iterator[Candidates]:
        """Each element with one symbol more, less or other, or dropped."""
        corpus, pattern, sites = self.corpus, self.pattern, self.sites
        elements, offsets = pattern.elements, [element.offset for element in pattern.elements]
        ids = sites.symbols(corpus, np.array(offsets), self.limits)
        listed = np.array([[*members(corpus, e._replace(negated=False)), False] for e in elements])
        negated = np.array([element.negated for element in elements])[:, None]
        fails = listed[np.arange(len(elements))[:, None, None], ids].any(axis=2) == negated
        planes, spare = self._planes(sites, ids, sites.misses - fails, pattern.mismatches)
        whole = self.rest + costs.pattern_cost(corpus, pattern)
        for place, element in enumerate(elements):
            classes, membership, class_costs = _near_classes(
                corpus.alphabet, corpus.choices, element
            )
            others = [*elements[:place], *elements[place + 1 :]]
            own = costs.class_cost(corpus.choices, len(element.symbols), element.negated)
            yield Candidates.grid(
                _unions(planes[place], membership) | spare[place],
                whole - own + class_costs,
                self.found.size,
                lambda kind, others=others, offset=element.offset, classes=classes: self._built(
                    [*others, Element(offset, *classes[kind])], pattern.mismatches
                ),
            )
        if len(elements) > 1:
            yield self._dropped(np.bitwise_or.reduce(planes, axis=1) | spare, spare)

    def _dropped(self, looser: np.ndarray, stricter: np.ndarray) -> Candidates:
        """Without each element; the second time with one mismatch fewer."""
        elements, most = self.pattern.elements, self.pattern.mismatches
        kept = [[*elements[:place], *elements[place + 1 :]] for place in range(len(elements))]
        levels = [most, most - 1] if most else [0]
        total = [
            [
                self._cost(rest, len(rest), level) + costs.spacing_cost([e.offset for e in rest])
                for rest in kept
            ]
            for level in levels
        ]
        return Candidates.grid(
            np.array([looser, stricter][: len(levels)]),
            np.array(total),
            self.found.size - 1,
            lambda level, place: self._built(kept[place], levels[level]),
        )

    def _planes(
        self, sites: Sites, ids: np.ndarray, misses: np.ndarray, mismatches: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The cases that match if an offset holds a symbol, and those that match whatever it holds.

        `misses` leaves the offset out. `-> [offsets, alphabet + 1, words], [offsets, words]`.
        """
        outside = len(self.corpus.alphabet) + 1
        spare, kinds = outside + 1, outside + 2
        ids = np.where(misses[:, :, None] > mismatches, outside, ids)
        ids[(misses[:, :, None] < mismatches) & (ids != outside)] = spare
        which = ids + (kinds * np.arange(len(ids)))[:, None, None]
        case = self.corpus.case[sites.origin][None, :, None]
        planes = self.corpus.scatter(len(ids) * kinds, which, case).reshape(len(ids), kinds, -1)
        return planes[:, :outside], planes[:, spare]

    def _cost(self, elements: "list[Element] | tuple[Element, ...]", size: int, most: int) -> float:
        """All but the spacing, and the class of any element not listed."""
        classes = (
            costs.class_cost(self.corpus.choices, len(e.symbols), e.negated) for e in elements
        )
        return self.rest + sum(classes) + costs.mismatch_cost(size, most)

    def _built(self, elements: list[Element], mismatches: int) -> Found:
        return stretched(self.found, self.index, *pattern_of(elements, self.pattern, mismatches))


Class = tuple[tuple[str, ...], bool]  # an element's symbols, and whether it is negated
Classes = tuple[list[Class], np.ndarray, np.ndarray]


@functools.lru_cache(8)
def _new_classes(alphabet: tuple[str, ...], choices: int) -> Classes:
    classes = [((symbol,), negated) for negated in (False, True) for symbol in alphabet]
    if len(alphabet) == _FEW_SYMBOLS:
        classes += [(pair, False) for pair in itertools.combinations(sorted(alphabet), 2)]
    return _described(classes, alphabet, choices)


@functools.lru_cache(1024)
def _near_classes(alphabet: tuple[str, ...], choices: int, element: Element) -> Classes:
    toggled = [toggle(element, symbol) for symbol in alphabet]
    classes = [(near.symbols, near.negated) for near in toggled if near.symbols]
    if rest := tuple(sorted(set(alphabet) - set(element.symbols))):
        classes.append((rest, not element.negated))
    return _described([*_new_classes(alphabet, choices)[0], *classes], alphabet, choices)


def toggle(element: Element, symbol: str) -> Element:
    return element._replace(symbols=tuple(sorted(set(element.symbols) ^ {symbol})))


def _described(classes: list[Class], alphabet: tuple[str, ...], choices: int) -> Classes:
    """With `[classes, alphabet + 1]` words of ones for the members of each, and its cost."""
    flags = [[(s in listed) != negated for s in (*alphabet, None)] for listed, negated in classes]
    prices = [costs.class_cost(choices, len(listed), negated) for listed, negated in classes]
    return classes, np.array(flags), np.array(prices)


def _unions(planes: np.ndarray, membership: np.ndarray) -> np.ndarray:
    """`[..., symbols, words], [classes, symbols] -> [..., classes, words]`."""
    which = np.nonzero(membership)[1]
    starts = np.cumsum(membership.sum(axis=1)) - membership.sum(axis=1)
    return np.bitwise_or.reduceat(planes[..., which, :], starts, axis=-2)
