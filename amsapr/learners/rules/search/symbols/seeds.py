"""Every condition of one or two symbols, and the commonest longer words, as bitsets."""

import math
from collections.abc import Iterator

import numpy as np

from amsapr.learners.rules.search import bitsets
from amsapr.learners.rules.search.space import Candidates
from amsapr.learners.rules.search.symbols import costs
from amsapr.learners.rules.search.symbols.corpus import Corpus, per_corpus
from amsapr.learners.rules.search.symbols.count_edits import bounds, tally, thresholds
from amsapr.learners.rules.search.symbols.pattern_edits import MAX_GAP
from amsapr.learners.rules.search.symbols.sites import placed, satisfying, single
from amsapr.rules import Count, Element, Found, Length, Pattern

_MAX_PAIRS = 4096
_MAX_PLACED = 16_384
_MAX_SPELLINGS = 1 << 21
_WORD_BITS = 4_000_000  # words kept times cases
_WORD_RANGE = (512, 16_384)


def seeds(corpus: Corpus) -> Iterator[Candidates]:
    yield Candidates.joined(list(bounds(corpus.data.lengths, (0, None), costs.LENGTH, 1, Length)))
    if not corpus.alphabet:
        return
    symbol = costs.symbol_cost(corpus)
    counts = tally(corpus, corpus.ids, corpus.case)
    singles = [single(name) for name in corpus.alphabet]
    yield Candidates.grid(
        bitsets.pack(counts > 0), costs.FOUND + symbol, 1, lambda s: Found((singles[s],))
    )
    yield thresholds(counts, costs.COUNT + symbol, 1, lambda s: Count(singles[s]))
    if corpus.classes:
        yield _class_counts(corpus, counts)
    yield Candidates.joined([_placed(corpus, from_end, symbol) for from_end in corpus.anchors])
    yield _pairs(corpus, symbol)
    yield Candidates.grid(
        _ordered(corpus),
        costs.FOUND + costs.LINK + 2 * symbol,
        2,
        lambda first, second: Found((singles[first], singles[second])),
    )
    if words := [_words(corpus, width, symbol) for width in _word_widths(corpus)]:
        yield Candidates.joined(words)


def _class_counts(corpus: Corpus, counts: np.ndarray) -> Candidates:
    """Bounds on each named class, from `[alphabet, cases]` counts."""
    elements = [Element(0, symbols) for symbols in corpus.classes]
    totals = np.array([counts[satisfying(corpus, e)[:-2]].sum(axis=0) for e in elements])
    cost = costs.COUNT + costs.class_cost(corpus, elements[0])
    return thresholds(totals, cost, 1, lambda index: Count(Pattern((elements[index],))))


@per_corpus
def placed_planes(corpus: Corpus, from_end: bool) -> tuple[np.ndarray, int]:
    """`[steps, alphabet, words]` each symbol at each step near one end, and the first such step."""
    kinds, rows = len(corpus.alphabet) + 1, np.arange(len(corpus.case))
    depth = min(corpus.reach, _MAX_PLACED // kinds)
    skipped = (corpus.reach - depth) * from_end
    column = np.clip(corpus.columns(rows, from_end) - skipped, 0, depth + 1)
    which = column[:, None] * kinds + corpus.ids
    bits = corpus.scatter((depth + 2) * kinds, which, corpus.case[:, None])
    return bits.reshape(depth + 2, kinds, -1)[1:-1, :-1], corpus.step(skipped, from_end)


def _placed(corpus: Corpus, from_end: bool, symbol: float) -> Candidates:
    planes, first = placed_planes(corpus, from_end)

    def build(column: int, index: int) -> Found:
        return placed([Element(first + column, (corpus.alphabet[index],))], 0)

    return Candidates.grid(planes, costs.FOUND + symbol + costs.position_cost(corpus), 1, build)


def _pairs(corpus: Corpus, symbol: float) -> Candidates:
    """Two symbols a fixed distance apart."""
    kinds, ids, case = len(corpus.alphabet) + 1, corpus.ids, corpus.case
    distances = range(1, 1 + max(min(MAX_GAP, _MAX_PAIRS // kinds**2, corpus.reach - 1), 1))
    bits = np.zeros((len(distances), kinds * kinds, bitsets.padded(corpus.cases) // 64), np.uint64)
    for planes, distance in zip(bits, distances, strict=True):
        later = np.where((case[distance:] == case[:-distance])[:, None], ids[distance:], kinds - 1)
        for slot in ids.T:
            which = slot[:-distance, None] * kinds + later
            planes |= corpus.scatter(kinds * kinds, which, case[:-distance, None])

    def build(index: int, first: int, second: int) -> Found:
        pair = ((0, first), (distances[index], second))
        return Found((Pattern(tuple(Element(o, (corpus.alphabet[s],)) for o, s in pair)),))

    spacing = costs.gap_cost(corpus, np.array(distances))
    cost = costs.FOUND + 2 * symbol + spacing[:, None, None]
    return Candidates.grid(bits.reshape(len(bits), kinds, kinds, -1)[:, :-1, :-1], cost, 2, build)


def _word_widths(corpus: Corpus) -> list[int]:
    """From the width at which a case no longer holds nearly every word, so that words can tell."""
    kinds = len(corpus.alphabet)
    if corpus.several or kinds < 2:
        return []
    least = math.ceil(math.log(max(corpus.data.lengths.mean(), 1), kinds))
    return [width for width in range(max(least, 3), least + 3) if kinds**width <= _MAX_SPELLINGS]


def _words(corpus: Corpus, width: int, symbol: float) -> Candidates:
    """Runs of `width` symbols. They are picked without the labels, which each fold must hide."""
    kinds, ids = len(corpus.alphabet), corpus.ids[:, 0]
    rows = max(len(ids) - width + 1, 0)
    case, codes = corpus.case[:rows], np.zeros(rows, np.int32)
    is_word = case == corpus.case[width - 1 :]
    for step in (ids[offset:][:rows] for offset in range(width)):
        codes = codes * kinds + step
        is_word &= step < kinds
    counts = np.bincount(codes[is_word], minlength=1)
    repeated = np.flatnonzero(counts > 1)
    most = np.clip(_WORD_BITS // corpus.cases, *_WORD_RANGE)
    kept = repeated[np.argsort(-counts[repeated], kind="stable")[:most]]
    rank = np.full(len(counts), len(kept))
    rank[kept] = np.arange(len(kept))
    bits = corpus.scatter(len(kept) + 1, rank[codes[is_word]], case[is_word])[:-1]

    def build(index: int) -> Found:
        letters = enumerate(np.unravel_index(kept[index], (kinds,) * width))
        return Found((Pattern(tuple(Element(o, (corpus.alphabet[s],)) for o, s in letters)),))

    cost = costs.FOUND + width * symbol + (width - 1) * costs.gap_cost(corpus, 1)
    return Candidates.grid(bits, cost, width, build)


def _ordered(corpus: Corpus) -> np.ndarray:
    """`[alphabet, alphabet, words]`: the first symbol comes before the second."""
    shape, steps = (len(corpus.alphabet) + 1, corpus.cases), len(corpus.case)
    first, last = np.full(shape, steps, np.int32), np.full(shape, -1, np.int32)
    for slot in corpus.ids.T:
        index = slot * np.intp(corpus.cases) + corpus.case
        np.minimum.at(first.ravel(), index, np.arange(steps, dtype=np.int32))
        np.maximum.at(last.ravel(), index, np.arange(steps, dtype=np.int32))
    return np.array([bitsets.pack(row < last[:-1]) for row in first[:-1]])
