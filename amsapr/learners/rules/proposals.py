"""The gradient stage: trains soft motifs, and reads them as conditions for the search to try."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from amsapr.learners.rules.search.symbols.corpus import Corpus
from amsapr.learners.rules.search.symbols.sites import pattern_of
from amsapr.learners.rules.spaced_words import Word, enriched_words
from amsapr.rules import Condition, Element, Found, Pattern

_MOTIFS, _STEPS, _BATCH = 8, 150, 64
_LENGTHS = (64, 128, 256, 512, 1024)  # each is compiled once
_DNA_WIDTH, _WIDTH = 48, 24
_START = 1.5  # the log-odds of each letter of a word
_PENALTY = 0.15  # over the root of the cases: about the noise in a weight's gradient
_TOP_POINTS = 7
_STRONG, _NEAR = 3, 2  # points, and the steps from so many within which fewer are kept
_FEWEST_SYMBOLS = 3
_FEWEST_CASES, _FEWEST_STEPS = 100, 40  # of each class, and in a case


def propose(corpus: Corpus, sides: np.ndarray, seed: int) -> list[Condition]:
    """`sides` is `[2, cases]` bool: the positives and the negatives to learn from."""
    if not _suits(corpus, sides):
        return []
    width = _DNA_WIDTH if corpus.is_dna else _WIDTH
    words = enriched_words(corpus, sides, span=width // 2 + 2, most=_MOTIFS)
    if not words:
        return []
    from amsapr.rulenet import soft  # imports JAX, which most fits do without

    start = _start(words, width, len(corpus.alphabet))
    batches = _batches(corpus, sides, np.random.default_rng(seed))
    penalty = _PENALTY / np.sqrt(2 * sides.sum(axis=1).min())
    trained = np.asarray(
        soft.train(start, batches, np.float32(penalty), both_strands=corpus.is_dna)
    )
    patterns = (p for weights in trained[: len(words)] for p in _readings(weights, corpus))
    return [Found((_at_best_level(p, corpus, sides),)) for p in dict.fromkeys(patterns)]


def _suits(corpus: Corpus, sides: np.ndarray) -> bool:
    """Many long strings of letters; on shorter ones the search finds any motif by itself."""
    is_letters = corpus.is_letters and not corpus.several
    is_long = np.median(corpus.data.lengths) >= _FEWEST_STEPS
    is_ample = sides.sum(axis=1).min() >= _FEWEST_CASES
    return bool(is_letters and len(corpus.alphabet) > 1 and is_long and is_ample)


def _start(words: list[Word], width: int, symbols: int) -> np.ndarray:
    """`[motifs, width, symbols]` with each word in the middle of a window."""
    weights = np.zeros((_MOTIFS, width, symbols), np.float32)
    for motif, word in zip(weights, words, strict=False):
        motif[word.offsets + (width - word.offsets[-1]) // 2, word.symbols] = _START
    return weights


def _batches(corpus: Corpus, sides: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """`[steps, cases, length]` ids, positives first. A longer case shows a random stretch."""
    lengths, usual = corpus.data.lengths, np.quantile(corpus.data.lengths, 0.9)
    length = next((bucket for bucket in _LENGTHS if usual <= bucket), _LENGTHS[-1])
    ids = np.where(corpus.ids[:, 0] < len(corpus.alphabet), corpus.ids[:, 0], -1).astype(np.int8)
    halves = (np.resize(rng.permutation(np.flatnonzero(s)), (_STEPS, _BATCH // 2)) for s in sides)
    cases = np.concatenate(list(halves), axis=1)[:, :, None]
    steps = rng.integers(np.maximum(lengths[cases] - length, 0) + 1) + np.arange(length)
    return np.where(
        steps < lengths[cases], ids.take(corpus.whole[0][cases] + steps, mode="clip"), -1
    )


def _readings(weights: np.ndarray, corpus: Corpus) -> Iterator[Pattern]:
    """A motif with points, pruned more and more; then its strong letters alone, without points."""
    weights = weights - weights.min(axis=1, keepdims=True)
    points = np.round(weights * _TOP_POINTS / max(weights.max(), 1e-6)).astype(int)
    readings = [
        ([Element(o, (corpus.alphabet[s],), points=int(points[o, s])) for o, s in kept], 1)
        for kept in (_kept(points, floor) for floor in range(1, _STRONG + 1))
    ]
    strong = np.flatnonzero(points.max(axis=1) >= _STRONG).tolist()
    readings.append(([Element(o, (corpus.alphabet[points[o].argmax()],)) for o in strong], 0))
    for elements, least in readings:
        for either_strand in (False, True)[: 1 + corpus.is_dna]:
            if len(elements) >= _FEWEST_SYMBOLS:
                yield pattern_of(elements, Pattern((), 0, either_strand, least))[0]


def _kept(points: np.ndarray, floor: int) -> list[list[int]]:
    """The offset and symbol of each weight from `floor` up, but for faint ones that stand apart."""
    best = points.max(axis=1)
    is_near = np.convolve(best >= _STRONG, np.ones(2 * _NEAR + 1), "same") > 0
    return np.argwhere((points >= floor) & is_near[:, None]).tolist()


def _at_best_level(pattern: Pattern, corpus: Corpus, sides: np.ndarray) -> Pattern:
    """Needing the points that best part the positives from the negatives."""
    earned = np.maximum(Found((pattern,)).margins(corpus.data) + pattern.needed, 0).astype(int)
    positives, negatives = (
        np.cumsum(np.bincount(earned[side], minlength=pattern.total + 1)) / side.sum()
        for side in sides
    )
    needed = int(np.argmax((negatives - positives)[:-1])) + 1
    if pattern.least_points:
        return replace(pattern, least_points=needed)
    return replace(pattern, mismatches=pattern.size - needed)
