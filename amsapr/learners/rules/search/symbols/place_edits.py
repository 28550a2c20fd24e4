"""Edits to where a `Found` looks, and to the chain of its events."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from amsapr.learners.rules.search.space import Candidates
from amsapr.learners.rules.search.symbols import costs
from amsapr.learners.rules.search.symbols.corpus import Corpus
from amsapr.learners.rules.search.symbols.sites import Ranges, inside, occurrences, single
from amsapr.rules import Found, Pattern, Window

_SLIDING_WIDTHS = (1, 2, 4, 8, 16)


def window_edits(corpus: Corpus, found: Found, gaps: list[Ranges]) -> Iterator[Candidates]:
    """Either edge of the window anywhere else."""
    chain, span = costs.patterns(found), costs.span_of(found)
    rest = costs.condition_cost(corpus, found) - costs.window_cost(corpus, found.window, span)
    heads = occurrences(corpus, chain[0], (corpus.whole[0], gaps[1][1]))
    tails = occurrences(corpus, chain[-1], (gaps[-2][0], corpus.whole[1])) + chain[-1].span - 1
    for from_end in corpus.anchors:
        steps = [corpus.step(column, from_end) for column in range(corpus.reach)]
        later = np.bitwise_or.accumulate(_by_column(corpus, heads, from_end)[::-1])[::-1]
        earlier = np.bitwise_or.accumulate(_by_column(corpus, tails, from_end))
        for bits, edge in ((later, "first"), (earlier, "last")):
            cost = rest + _edge_costs(corpus, found.window, span, edge, from_end)
            yield Candidates.grid(
                bits[1:-1],
                cost,
                found.size,
                lambda column, edge=edge, steps=steps: inside(
                    found, replace(found.window, **{edge: steps[column]})
                ),
            )


def sliding_windows(corpus: Corpus, pattern: Pattern, from_end: bool) -> Candidates:
    """The pattern anywhere, and in windows of a few widths at every position."""
    span, rest = pattern.span, costs.condition_cost(corpus, Found((pattern,)))
    bits = _by_column(corpus, occurrences(corpus, pattern, corpus.whole), from_end)
    anywhere = np.bitwise_or.reduce(bits, keepdims=True)
    families = [Candidates.grid(anywhere, rest, pattern.size, lambda _: Found((pattern,)))]
    bits = bits[1 : max(corpus.reach + 2 - span, 1)]
    for width in _SLIDING_WIDTHS:
        half = width // 2
        bits = bits[half:] | bits[: max(len(bits) - half, 0)]
        cost = rest + costs.window_cost(corpus, Window(1, width + span - 1), span)

        def build(column: int, extent: int = width + span - 2) -> Found:
            first = corpus.step(column, from_end)
            return Found((pattern,), Window(first, first + extent))

        families.append(Candidates.grid(bits, cost, pattern.size, build))
    return Candidates.joined(families)


def insertions(corpus: Corpus, found: Found, gaps: list[Ranges]) -> Iterator[Candidates]:
    """With one more symbol in each gap of the chain."""
    rest = costs.condition_cost(corpus, found) + costs.LINK + costs.symbol_cost(corpus)
    cost = rest + np.array([costs.link_cost(corpus, single(name)) for name in corpus.alphabet])
    for index, gap in enumerate(gaps):
        rows = corpus.within(np.ones(len(corpus.case), bool), *gap)
        bits = corpus.scatter(len(corpus.alphabet) + 1, corpus.ids[rows], corpus.case[rows, None])

        def build(symbol: int, index: int = index) -> Found:
            new = single(corpus.alphabet[symbol])
            return replace(found, events=(*found.events[:index], new, *found.events[index:]))

        yield Candidates.grid(bits[:-1], cost, found.size + 1, build)


def _edge_costs(corpus: Corpus, window: Window, span: int, edge: str, from_end: bool) -> np.ndarray:
    """`[reach]` the window's cost with one edge at each column."""
    steps = np.arange(corpus.reach) + corpus.step(0, from_end)
    first, last = (steps, window.last) if edge == "first" else (window.first, steps)
    return costs.edges_cost(corpus, first, last, span)


def _by_column(corpus: Corpus, rows: np.ndarray, from_end: bool) -> np.ndarray:
    return corpus.scatter(corpus.reach + 2, corpus.columns(rows, from_end), corpus.case[rows])
