"""Description lengths of symbol conditions, in bits."""

import functools
import itertools
import math

import numpy as np

from amsapr.learners.rules.search.symbols.corpus import Corpus, per_corpus
from amsapr.rules import Condition, Count, Element, Found, Length, Pattern, Window
from amsapr.rules.conditions import ANYWHERE

Steps = np.ndarray | int
FOUND, LINK, COUNT, LENGTH = 3.0, 5.0, 4.0, 4.0
RANGE = 3.0
_NEVER = 1e4
# These pay for the reader's effort, beyond the choice.
_MEMBER, _MISMATCH = 1.5, 1.0
_WEIGHTED, _POINTS = 12.0, 0.5  # for the points needed, and for those of each symbol
_MOLECULE_POSITION, _POSITION = 1.0, 8.0
_NEGATED_BASE, _NEGATED = 2.0, 5.0
_TOKEN_GAP = 6.0
_NAMED = 0.2  # so that a class never stands in for the one member that the cases show
_COMMON, _COMMON_LINK = 8, 4.0  # occurrences a case, and bits for each one more


def condition_cost(corpus: Corpus, condition: Condition) -> float:
    match condition:
        case Found(events, window):
            own = FOUND + LINK * (len(events) - 1)
            if len(events) > 1:
                own += sum(link_cost(corpus, pattern) for pattern in patterns(condition))
        case Count(_, low, high, window):
            own = COUNT + bounds_cost(low, high)
        case Length(low, high):
            return LENGTH + bounds_cost(low, high)
    described = sum(pattern_cost(corpus, pattern) for pattern in patterns(condition))
    return own + described + window_cost(corpus, window, span_of(condition))


def patterns(condition: Condition) -> tuple[Pattern, ...]:
    events = condition.events if isinstance(condition, Found) else (condition.event,)  # type: ignore[attr-defined]
    return events  # type: ignore[return-value]


def pattern_cost(corpus: Corpus, pattern: Pattern) -> float:
    offsets = [element.offset for element in pattern.elements]
    classes = sum(class_cost(corpus, element) for element in pattern.elements)
    spacing = sum(_gap_cost(corpus, b - a) for a, b in itertools.pairwise(offsets))
    if pattern.least_points:
        return classes + spacing + _WEIGHTED + _POINTS * len(pattern.elements)
    return classes + spacing + mismatch_cost(pattern.size, pattern.mismatches)


def class_cost(corpus: Corpus, element: Element) -> float:
    if element.symbols in corpus.classes:
        return symbol_cost(corpus) + _NAMED + 2 * element.negated
    members = len(element.symbols)
    negation = element.negated * (_NEGATED_BASE if corpus.is_dna else _NEGATED)
    return set_cost(corpus.choices, members) + members_cost(corpus, members) + negation


@per_corpus
def link_cost(corpus: Corpus, pattern: Pattern) -> float:
    """In a chain, a letter that occurs all over a case only says that the rest is not at an end."""
    if pattern.size > 1 or not corpus.is_molecular:
        return 0.0
    occurrences = np.count_nonzero(pattern.starts(corpus.data)) / corpus.cases
    return _COMMON_LINK * max(occurrences - _COMMON, 0)


def members_cost(corpus: Corpus, members: int) -> float:
    """For reading a list of symbols. Any set of bases is one IUPAC letter."""
    return 0.0 if corpus.is_dna else _MEMBER * (members - 1)


def symbol_cost(corpus: Corpus) -> float:
    return set_cost(corpus.choices, 1)


@functools.cache
def set_cost(choices: int, members: int) -> float:
    if members >= choices:
        return _NEVER
    return math.log2(math.comb(choices, members)) + (1 + math.log2(members) if members > 1 else 0)


def gap_cost(corpus: Corpus, distance: Steps) -> np.ndarray:
    """From one element to the next. Between a log's events, a fixed distance seldom means much."""
    base = 1.5 + _TOKEN_GAP * (not corpus.is_letters)
    return np.where(distance > 1, base + 1.5 * np.log2(np.maximum(distance, 1)), 0.4)


@per_corpus
def _gap_cost(corpus: Corpus, distance: int) -> float:
    return float(gap_cost(corpus, distance))


def insertion_cost(corpus: Corpus, offsets: np.ndarray, new: np.ndarray) -> np.ndarray:
    """What each new offset adds to the spacing of sorted `offsets`."""
    after = np.searchsorted(offsets, new)
    left, right = offsets[np.maximum(after - 1, 0)], offsets[np.minimum(after, len(offsets) - 1)]
    return (
        gap_cost(corpus, new - left)
        + gap_cost(corpus, right - new)
        - gap_cost(corpus, right - left)
    )


def removal_saving(corpus: Corpus, offsets: np.ndarray) -> np.ndarray:
    """What leaving out each of the sorted `offsets` saves on spacing."""
    around = np.concatenate([offsets[:1], offsets, offsets[-1:]])
    left, right = around[:-2], around[2:]
    bridged = gap_cost(corpus, right - left)
    bridged[[0, -1]] = gap_cost(corpus, 0)
    return gap_cost(corpus, offsets - left) + gap_cost(corpus, right - offsets) - bridged


def mismatch_cost(size: int, mismatches: int) -> float:
    return 1 + math.log2(size) + _MISMATCH * mismatches if mismatches else 0.0


def window_cost(corpus: Corpus, window: Window, span: int) -> float:
    return _window_cost(corpus, window.first, window.last, span) if window != ANYWHERE else 0.0


@per_corpus
def _window_cost(corpus: Corpus, first: int, last: int, span: int) -> float:
    return float(edges_cost(corpus, first, last, span))


def edges_cost(corpus: Corpus, first: Steps, last: Steps, span: int) -> np.ndarray:
    """For patterns of `span` steps in all: a position, then the slack or a second position."""
    position, slack = position_cost(corpus), last - first + 1 - span
    edges = 1 * (first != 0) + (last != -1)
    stretch = np.where(edges == 1, 1, np.minimum(3 + np.log2(np.maximum(slack, 1)), position + 1))
    one_anchor = (first < 0) == (last < 0)
    two_anchors = np.where(first < 0, _NEVER, edges * (position + edges))
    return np.where(one_anchor, position + stretch * (slack > 0), two_anchors)


def span_of(condition: Condition) -> int:
    return sum(pattern.span for pattern in patterns(condition))


def position_cost(corpus: Corpus) -> float:
    """A position means less where cases differ in length, unless they are molecules, with ends."""
    unaligned = _MOLECULE_POSITION if corpus.is_molecular else _POSITION
    return math.log2(corpus.reach * len(corpus.anchors)) + unaligned * (len(corpus.anchors) > 1)


def bounds_cost(low: int, high: int | None) -> float:
    return float(number_cost(low) + (0 if high is None else RANGE + number_cost(high - low + 1)))


def number_cost(number: np.ndarray | int) -> np.ndarray:
    return 1.5 * np.log2(np.maximum(number, 1))
