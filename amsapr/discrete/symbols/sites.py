"""Where a pattern occurs or nearly does, and which symbols lie around those places."""

from dataclasses import dataclass, replace

import numpy as np

from amsapr.discrete.symbols.corpus import Corpus
from amsapr.rules import Element, Found, Pattern, Window

Ranges = tuple[np.ndarray, np.ndarray]  # each case's first row, and the row after its last


@dataclass(frozen=True)
class Sites:
    """Places of a pattern, on both strands if it has two.

    Attributes:
        origin: `[sites]` the row of the pattern's offset 0.
        direction: `[sites]` -1 on the other strand, else 1.
        misses: `[sites]` the elements that fail there.
    """

    origin: np.ndarray
    direction: np.ndarray
    misses: np.ndarray

    @classmethod
    def of(cls, corpus: Corpus, pattern: Pattern, ranges: Ranges, tolerance: int) -> "Sites":
        """The places inside `ranges` where at most `tolerance` elements fail."""
        count = max(len(corpus.case) - pattern.span + 1, 0)
        inside = corpus.rows_within(ranges[0], ranges[1] - pattern.span + 1)[:count]
        parts = []
        for turned, strand in enumerate(pattern.strands()):
            agreeing = strand.agreeing(corpus.data)
            rows = np.flatnonzero((agreeing >= max(pattern.size - tolerance, 0)) & inside)
            origin, direction = (
                rows + turned * (pattern.span - 1),
                np.full(len(rows), 1 - 2 * turned),
            )
            parts.append((origin, direction, pattern.size - agreeing[rows].astype(np.int16)))
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def within(self, tolerance: int) -> "Sites":
        keep = self.misses <= tolerance
        return Sites(self.origin[keep], self.direction[keep], self.misses[keep])

    def symbols(self, corpus: Corpus, offsets: np.ndarray, ranges: Ranges) -> np.ndarray:
        """`[offsets, sites, slots]` ids; `len(alphabet) + 1` outside `ranges`."""
        other = len(corpus.alphabet)
        turned = self.direction < 0
        rows = self.origin + offsets[:, None] * (self.direction if turned.any() else 1)
        case = corpus.case[self.origin]
        ids = corpus.ids.take(rows, axis=0, mode="clip")
        if turned.any():
            ids = np.where(turned[:, None] & (ids < other), other - 1 - ids, ids)
        ids[(rows < ranges[0][case]) | (rows >= ranges[1][case])] = other + 1
        return ids


def members(corpus: Corpus, element: Element) -> np.ndarray:
    """`[alphabet + 1]` bool: the ids that satisfy the element where a step has one symbol."""
    return np.array([s in element.symbols for s in (*corpus.alphabet, None)]) != element.negated


def occurrences(corpus: Corpus, pattern: Pattern, ranges: Ranges) -> np.ndarray:
    """The rows where the pattern starts, inside `ranges`."""
    inside = corpus.rows_within(ranges[0], ranges[1] - pattern.span + 1)
    return np.flatnonzero(pattern.starts(corpus.data) & inside)


def leeway(corpus: Corpus, chain: tuple[Pattern, ...], window: Window) -> list[Ranges]:
    """For each gap of a chain, its ends included, the rows that the rest of the chain leaves."""
    first, stop = window.rows(corpus.data)
    firsts, stops = [first], [stop]
    places = [np.flatnonzero(pattern.starts(corpus.data)) for pattern in chain]
    for pattern, rows in zip(chain, places, strict=True):
        beyond = np.append(rows, len(corpus.case))
        firsts.append(beyond[np.searchsorted(rows, firsts[-1])] + pattern.span)
    for pattern, rows in zip(chain[::-1], places[::-1], strict=True):
        before = np.append(-1, rows)
        stops.append(before[np.searchsorted(rows, stops[-1] - pattern.span, side="right")])
    return list(zip(firsts, stops[::-1], strict=True))


def pattern_of(elements: list[Element], like: Pattern, mismatches: int) -> tuple[Pattern, int]:
    """The pattern of these elements, and the offset that became its 0."""
    shift = min(element.offset for element in elements)
    moved = sorted({element._replace(offset=element.offset - shift) for element in elements})
    mismatches = min(mismatches, len(moved) - 1)
    return replace(like, elements=tuple(moved), mismatches=mismatches), shift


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
    return Found(events, Window(first, last))


def _moved(step: int, by: int) -> int:
    return min(step + by, -1) if step < 0 else max(step + by, 0)
