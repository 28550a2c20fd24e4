"""Edits to where a `Found` looks, and to the chain of its events."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from amsapr.discrete.source import Candidates
from amsapr.discrete.symbols import costs
from amsapr.discrete.symbols.corpus import Corpus
from amsapr.discrete.symbols.sites import Ranges, occurrences, single
from amsapr.rules import Found, Window

_SLIDING_WIDTHS = (1, 2, 4, 8, 16)


def window_edits(corpus: Corpus, found: Found, gaps: list[Ranges]) -> Iterator[Candidates]:
    """Either edge anywhere else; for a single pattern, also windows of a few widths anywhere."""
    data, chain = corpus.data, costs.patterns(found)
    whole = (data.starts, data.starts + data.lengths)
    span = chain[0].span if len(chain) == 1 else None
    rest = costs.condition_cost(corpus, found) - costs.window_cost(corpus, found.window, span)
    everywhere = {p: occurrences(corpus, p, whole) for p in dict.fromkeys([chain[0], chain[-1]])}
    heads, tails = everywhere[chain[0]], everywhere[chain[-1]]
    heads = heads[heads + chain[0].span <= gaps[1][1][corpus.case[heads]]]
    tails = tails[tails >= gaps[-2][0][corpus.case[tails]]] + chain[-1].span - 1
    for from_end in corpus.anchors:
        steps = [corpus.step(column, from_end) for column in range(corpus.reach)]
        later = np.bitwise_or.accumulate(_by_column(corpus, heads, from_end)[::-1])[::-1]
        earlier = np.bitwise_or.accumulate(_by_column(corpus, tails, from_end))
        for bits, edge in ((later, "first"), (earlier, "last")):
            sample = replace(found.window, **{edge: steps[len(steps) // 2]})
            cost = rest + costs.window_cost(corpus, sample, None)
            yield Candidates.grid(
                bits[1:-1],
                cost,
                found.size,
                lambda column, edge=edge, steps=steps: _inside(
                    found, replace(found.window, **{edge: steps[column]})
                ),
            )
        if span is not None:
            yield from _sliding(corpus, found, everywhere[chain[0]], rest, from_end)


def _sliding(
    corpus: Corpus, found: Found, rows: np.ndarray, rest: float, from_end: bool
) -> Iterator[Candidates]:
    span = costs.patterns(found)[0].span
    bits = _by_column(corpus, rows, from_end)[1 : max(corpus.reach + 2 - span, 1)]
    for width in _SLIDING_WIDTHS:
        half = width // 2
        bits = bits[half:] | bits[: max(len(bits) - half, 0)]
        cost = rest + costs.window_cost(corpus, Window(1, width + span - 1), span)

        def build(column: int, extent: int = width + span - 2) -> Found:
            first = corpus.step(column, from_end)
            return replace(found, window=Window(first, first + extent))

        yield Candidates.grid(bits, cost, found.size, build)


def insertions(corpus: Corpus, found: Found, gaps: list[Ranges]) -> Iterator[Candidates]:
    """With one more symbol in each gap of the chain."""
    cost = (
        costs.condition_cost(corpus, found)
        + costs.LINK
        + costs.class_cost(corpus.choices, 1, False)
    )
    for index, gap in enumerate(gaps):
        rows = np.flatnonzero(corpus.rows_within(*gap))
        bits = corpus.scatter(len(corpus.alphabet) + 1, corpus.ids[rows], corpus.case[rows, None])

        def build(symbol: int, index: int = index) -> Found:
            new = single(corpus.alphabet[symbol])
            return replace(found, events=(*found.events[:index], new, *found.events[index:]))

        yield Candidates.grid(bits[:-1], cost, found.size + 1, build)


def _by_column(corpus: Corpus, rows: np.ndarray, from_end: bool) -> np.ndarray:
    return corpus.scatter(corpus.reach + 2, corpus.columns(rows, from_end), corpus.case[rows])


def _inside(found: Found, window: Window) -> Found:
    """A window that ends before it starts cannot be written, so it is no edit."""
    return found if window.width is not None and window.width < 1 else replace(found, window=window)
