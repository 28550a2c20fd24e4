"""Where a pattern occurs or nearly does, and which symbols lie around those places."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from amsapr.learners.rules.search.symbols.corpus import Corpus, per_corpus
from amsapr.rules import Element, Found, Pattern, Window

Ranges = tuple[np.ndarray, np.ndarray]  # each case's first row, and the row after its last
_PLAIN = Pattern(())


@dataclass(frozen=True)
class Sites:
    """Places of a pattern, on both strands if it has two.

    Attributes:
        origin: `[sites]` the row of the pattern's offset 0.
        direction: `[sites]` -1 on the other strand, else 1.
        misses: `[sites]` the points of the elements that fail there.
        case: `[sites]`.
    """

    origin: np.ndarray
    direction: np.ndarray
    misses: np.ndarray
    case: np.ndarray

    @classmethod
    def of(cls, corpus: Corpus, pattern: Pattern, ranges: Ranges, tolerance: int) -> "Sites":
        """The places inside `ranges` where at most `tolerance` points are missed."""
        parts = []
        for turned, agreeing in enumerate(
            _agreeing(corpus, pattern.elements, pattern.either_strand)
        ):
            near = agreeing >= max(pattern.total - tolerance, 0)
            rows = corpus.within(near, ranges[0], ranges[1] - pattern.span + 1)
            misses = pattern.total - agreeing[rows].astype(np.int16)
            origin = rows + turned * (pattern.span - 1)
            parts.append((origin, np.full(len(rows), 1 - 2 * turned), misses, corpus.case[rows]))
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def within(self, tolerance: int) -> "Sites":
        keep = np.flatnonzero(self.misses <= tolerance)
        return Sites(self.origin[keep], self.direction[keep], self.misses[keep], self.case[keep])

    def symbols(self, corpus: Corpus, offsets: np.ndarray, ranges: Ranges) -> np.ndarray:
        """`[offsets, sites, slots]` ids; `len(alphabet) + 1` outside `ranges`."""
        other = np.int16(len(corpus.alphabet))
        turned = self.direction < 0
        rows = self.origin + offsets[:, None] * (self.direction if turned.any() else 1)
        ids = corpus.ids.take(rows, axis=0, mode="clip")
        if turned.any():
            ids += (turned[:, None] & (ids < other)) * (other - 1 - 2 * ids)
        outside = (rows < ranges[0][self.case]) | (rows >= ranges[1][self.case])
        return np.maximum(ids, outside[:, :, None] * (other + 1), out=ids)


@per_corpus
def _agreeing(
    corpus: Corpus, elements: tuple[Element, ...], either_strand: bool
) -> list[np.ndarray]:
    return [
        strand.agreeing(corpus.data) for strand in Pattern(elements, 0, either_strand).strands()
    ]


def starts(corpus: Corpus, pattern: Pattern) -> np.ndarray:
    """As `Pattern.starts`, less the last rows, where it has no room."""
    strands = _agreeing(corpus, pattern.elements, pattern.either_strand)
    return functools.reduce(np.maximum, strands) >= pattern.needed


def satisfying(corpus: Corpus, element: Element) -> np.ndarray:
    """`[alphabet + 2]` bool: the ids that satisfy the element where a step has one symbol."""
    return (
        np.array([s in element.symbols for s in (*corpus.alphabet, None, None)]) != element.negated
    )


def members(corpus: Corpus, element: Element, ids: np.ndarray) -> np.ndarray:
    """`[sites, slots] -> [sites]` bool: whether the element holds."""
    listed = satisfying(corpus, element._replace(negated=False))
    return listed.take(ids).any(axis=1) != element.negated


def toggle(element: Element, symbol: str) -> Element:
    return element._replace(symbols=tuple(sorted(set(element.symbols) ^ {symbol})))


def occurrences(corpus: Corpus, pattern: Pattern, ranges: Ranges) -> np.ndarray:
    """The rows where the pattern starts, inside `ranges`."""
    return corpus.within(starts(corpus, pattern), ranges[0], ranges[1] - pattern.span + 1)


def leeway(corpus: Corpus, chain: tuple[Pattern, ...], window: Window) -> list[Ranges]:
    """For each gap of a chain, its ends included, the rows that the rest of the chain leaves."""
    first, stop = window.rows(corpus.data)
    firsts, stops = [first], [stop]
    places = [np.flatnonzero(starts(corpus, pattern)) for pattern in chain]
    for pattern, rows in zip(chain, places, strict=True):
        beyond = np.append(rows, len(corpus.case))
        firsts.append(beyond[np.searchsorted(rows, firsts[-1])] + pattern.span)
    for pattern, rows in zip(chain[::-1], places[::-1], strict=True):
        before = np.append(-1, rows)
        stops.append(before[np.searchsorted(rows, stops[-1] - pattern.span, side="right")])
    return list(zip(firsts, stops[::-1], strict=True))


def pattern_of(
    elements: Sequence[Element], like: Pattern = _PLAIN, mismatches: int = 0
) -> tuple[Pattern, int]:
    """The pattern of these elements, and the offset that became its 0."""
    shift = min(element.offset for element in elements)
    moved = sorted({element._replace(offset=element.offset - shift) for element in elements})
    mismatches = min(mismatches, len(moved) - 1)
    return replace(like, elements=tuple(moved), mismatches=mismatches), shift


def placed(elements: Sequence[Element], mismatches: int) -> Found:
    """From elements whose offsets are steps as a `Window` counts them."""
    pattern, first = pattern_of(elements, mismatches=mismatches)
    return Found((pattern,), Window(first, first + pattern.span - 1))


def single(symbol: str) -> Pattern:
    return Pattern((Element(0, (symbol,)),))


def stretched(found: Found, index: int, pattern: Pattern, shift: int) -> Found:
    """With one event edited, and the window's edges moved with the pattern's."""
    growth = shift + pattern.span - found.events[index].span  # type: ignore[attr-defined]
    first, last = found.window.first, found.window.last
    placed = len(found.events) == 1 and found.window.width == found.events[0].span  # type: ignore[attr-defined]
    if index == 0 and (first != 0 or placed):
        first = _moved(first, shift)
    if index == len(found.events) - 1 and (last != -1 or placed):
        last = _moved(last, growth)
    events = (*found.events[:index], pattern, *found.events[index + 1 :])
    return inside(Found(events, found.window), Window(first, last))


def inside(found: Found, window: Window) -> Found:
    """A window that ends before it starts cannot be written, so it is no edit."""
    return found if window.width is not None and window.width < 1 else replace(found, window=window)


def _moved(step: int, by: int) -> int:
    return min(step + by, -1) if step < 0 else max(step + by, 0)
