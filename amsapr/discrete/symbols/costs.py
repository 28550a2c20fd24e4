"""Description lengths of symbol conditions, in bits."""

import functools
import math

import numpy as np

from amsapr.discrete.symbols.corpus import Corpus
from amsapr.rules import Condition, Count, Found, Length, Pattern, Window

FOUND, LINK, COUNT, LENGTH = 2.0, 2.0, 4.0, 4.0
_NEVER = 1e4


def condition_cost(corpus: Corpus, condition: Condition) -> float:
    match condition:
        case Found(events, window):
            own = FOUND + LINK * (len(events) - 1)
            span = patterns(condition)[0].span if len(events) == 1 else None
        case Count(_, low, high, window):
            own, span = COUNT + bounds_cost(low, high), None
        case Length(low, high):
            return LENGTH + bounds_cost(low, high)
    described = sum(pattern_cost(corpus, pattern) for pattern in patterns(condition))
    return own + described + window_cost(corpus, window, span)


def patterns(condition: Condition) -> tuple[Pattern, ...]:
    events = condition.events if isinstance(condition, Found) else (condition.event,)  # type: ignore[attr-defined]
    return events  # type: ignore[return-value]


def pattern_cost(corpus: Corpus, pattern: Pattern) -> float:
    offsets = [element.offset for element in pattern.elements]
    classes = sum(class_cost(corpus.choices, len(e.symbols), e.negated) for e in pattern.elements)
    return classes + spacing_cost(offsets) + mismatch_cost(pattern.size, pattern.mismatches)


@functools.cache
def class_cost(choices: int, members: int, negated: bool) -> float:
    if members >= choices:
        return _NEVER
    which = math.log2(math.comb(choices, members))
    return which + (1 + math.log2(members) if members > 1 else 0) + 2 * negated


def spacing_cost(offsets: list[int]) -> float:
    """Of sorted offsets. Neighbours are cheapest."""
    gaps = (after - before for before, after in zip(offsets, offsets[1:], strict=False))
    return sum(1 + 1.5 * math.log2(max(gap, 1)) for gap in gaps)


def mismatch_cost(size: int, mismatches: int) -> float:
    return 1 + math.log2(size) if mismatches else 0.0


def window_cost(corpus: Corpus, window: Window, span: int | None) -> float:
    """Each edge that is named costs a position; `at` names one for both."""
    if window.width == span and span is not None:
        return position_cost(corpus)
    edges = (window.first != 0) + (window.last != -1)
    mixed = edges == 2 and window.width is None
    return edges * (position_cost(corpus) + 0.5) + 2 * mixed


def position_cost(corpus: Corpus) -> float:
    return math.log2(corpus.reach * len(corpus.anchors))


def bounds_cost(low: int, high: int | None) -> float:
    return float(number_cost(low) + (0 if high is None else 2 + number_cost(high - low + 1)))


def number_cost(number: np.ndarray | int) -> np.ndarray:
    return 1.5 * np.log2(np.maximum(number, 1))
