"""Words with gaps that the positives hold too often: where the gradient stage starts."""

import math
from typing import NamedTuple

import numpy as np

from amsapr.learners.rules.search.symbols.corpus import Corpus

_SPELLINGS = 10_000  # about so many words of each shape are counted
_STRIDES = (1, 2, 3, 4, 5)
_SHORTLIST = 12  # for each shape
_DEVIATIONS = 5.5  # which one of 100,000 words reaches by chance in under 1 fit of 100
_NEAR = 8  # steps


class Word(NamedTuple):
    """`symbols` index the corpus's alphabet, and `rows` are where the word starts."""

    offsets: np.ndarray
    symbols: np.ndarray
    rows: np.ndarray


def enriched_words(corpus: Corpus, sides: np.ndarray, *, span: int, most: int) -> list[Word]:
    """The most telling first. Each is judged without the places of those before it."""
    words = [word for shape in _shapes(corpus, span) for word in _shortlist(corpus, sides, shape)]
    is_free, chosen = np.ones(len(corpus.case), bool), list[Word]()
    while words and len(chosen) < most:
        cases = (
            corpus.case[word.rows[is_free[word.rows + word.offsets[-1] // 2]]] for word in words
        )
        having = np.array([sides[:, np.unique(case)].sum(axis=1) for case in cases])
        merits = _deviations(having.T, sides.sum(axis=1))
        if merits.max() < _DEVIATIONS:
            break
        chosen.append(best := words.pop(int(merits.argmax())))
        around = best.rows[:, None] + np.arange(-_NEAR, best.offsets[-1] + _NEAR + 1)[None, :]
        is_free[np.clip(around, 0, len(is_free) - 1)] = False
    return chosen


def _shapes(corpus: Corpus, span: int) -> list[np.ndarray]:
    """The offsets of evenly spaced letters, and of two halves with a spacer between them."""
    steps = np.arange(max(round(math.log(_SPELLINGS, len(corpus.alphabet) + 1)), 2))
    shapes = [steps * stride for stride in _STRIDES]
    shapes += [steps + gap * (steps >= len(steps) // 2) for gap in range(1, span)]
    return [shape for shape in shapes if shape[-1] < span]


def _shortlist(corpus: Corpus, sides: np.ndarray, offsets: np.ndarray) -> list[Word]:
    """By their occurrences, which are quicker to count than their cases."""
    kinds, ids = len(corpus.alphabet) + 1, corpus.ids[:, 0]
    count = len(ids) - offsets[-1]
    codes, case = np.zeros(count, np.int32), corpus.case[:count]
    for offset in offsets:
        codes = codes * kinds + ids[offset:][:count]
    is_whole, shape = case == corpus.case[offsets[-1] :], (kinds,) * len(offsets)
    counts = np.array(
        [np.bincount(codes[is_whole & side[case]], minlength=math.prod(shape)) for side in sides]
    )
    spellings = np.array(np.unravel_index(np.arange(counts.shape[1]), shape)).T
    merits = _deviations(counts, counts.sum(axis=1)) * (spellings < kinds - 1).all(axis=1)
    best = np.argsort(-merits, kind="stable")[:_SHORTLIST]
    return [
        Word(offsets, spellings[code], np.flatnonzero(is_whole & (codes == code)))
        for code in best[merits[best] > 0]
    ]


def _deviations(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """The z statistic of the positives' share against the negatives', from `[2, words]` counts."""
    totals = np.maximum(totals, 1)
    pooled = counts.sum(axis=0) / totals.sum()
    variance = pooled * (1 - pooled) * np.sum(1 / totals)
    return (counts[0] / totals[0] - counts[1] / totals[1]) / np.sqrt(variance + 1e-18)
