"""How likely each symbol is in an unrelated case, so that a match is weighed by its surprise."""

from dataclasses import dataclass, replace

import numpy as np

from amsapr.data.sampling import thinned
from amsapr.data.sequences import Sequences
from amsapr.data.units.links import FEW
from amsapr.data.words import cells, places, word_hashes

CLASS_WIDE = 0.6  # a likeness among more of a class than this belongs to the class
_SAMPLE_STEPS = 100_000
_SAMPLE_CASES = (20, 400)  # with more, the chain would learn the families themselves
_TABLE_BITS = 18
_SMOOTHING = 4  # counts for each symbol
_RAREST = 1 / 64
# There are so many more possible words than steps: few where chance hits are cheap to check.
_WORD_MARGIN, _STEPS_A_MARGIN = (2, 32), 8000
_FALSE_JOINS = 0.05  # expected in a whole data set
_SHORTEST_WORD, _LONGEST_WORD = 3, 16


@dataclass(frozen=True, eq=False)
class Background:
    """A second-order Markov chain, and the words that most cases of some class hold.

    Attributes:
        word: So many symbols seldom come twice by chance.
        shares: `[symbols + 1]`; the last is for `NO_SYMBOL`.
        pairs, triples: Counts, by hash.
        common: The hashes of the class-wide words.
        regularity: How many times fewer bits a symbol takes with the chain than without.
    """

    word: int
    shares: np.ndarray
    pairs: np.ndarray
    triples: np.ndarray
    common: np.ndarray
    regularity: float = 1.0

    @classmethod
    def of(cls, data: Sequences, y: np.ndarray) -> "Background":
        count = np.clip(_SAMPLE_STEPS / max(data.lengths.mean(), 1), *_SAMPLE_CASES)
        chosen = thinned(y, int(count), seed=0)
        sample, y = data[chosen], y[chosen]
        ids = sample.values[sample.rows(), 0].astype(np.int64)
        symbols = len(data.vocabulary or ()) + 1
        shares = np.bincount(ids % symbols, minlength=symbols) / max(len(ids), 1)
        bits = -np.log2(np.clip(np.square(shares).sum(), _RAREST, 0.9))
        steps = max(data.lengths.sum(), 1)
        word = np.ceil(np.log2(np.clip(steps / _STEPS_A_MARGIN, *_WORD_MARGIN) * steps) / bits)
        word = min(word, (np.median(data.lengths) - 1) // 2)  # one word avoids any one change
        word = int(np.clip(word, _SHORTEST_WORD, _LONGEST_WORD))
        pairs, triples = (np.bincount(_cells(ids, n), minlength=1 << _TABLE_BITS) for n in (2, 3))
        chain = cls(word, shares, pairs, triples, common=np.empty(0, np.uint64))
        alone, in_context = shares[ids].clip(_RAREST), chain.chances(ids[None])
        regularity = (np.log2(alone).sum() - 1) / (np.log2(in_context).sum() - 1)
        common = _class_wide_words(sample, ids, y, word)
        return replace(chain, common=common, regularity=max(1.0, float(regularity)))

    def bits_needed(self, comparisons: float) -> float:
        """The evidence that chance gives in none of so many comparisons.

        Where the chain finds much order, as in a log, there is more that it cannot see.
        """
        return float(np.log2(comparisons / _FALSE_JOINS)) * self.regularity**2

    def chances(self, ids: np.ndarray) -> np.ndarray:
        """For `[cases, steps]` symbols, the chance that an unrelated case has the same one."""
        chance = self.shares[ids]
        prior = _SMOOTHING * len(self.shares)
        seen = self.triples[_cells(ids, 3)] + prior * chance[:, 2:]
        chance[:, 2:] = seen / (self.pairs[_cells(ids[:, :-1], 2)] + prior)
        if len(self.common):
            starts_common = np.isin(word_hashes(ids, self.word), self.common)
            for shift in range(self.word):
                chance[:, shift : shift + starts_common.shape[1]][starts_common] = 1
        return chance.clip(_RAREST, 1).astype(np.float32)


def _cells(ids: np.ndarray, size: int) -> np.ndarray:
    return cells(word_hashes(ids, size), _TABLE_BITS)


def _class_wide_words(data: Sequences, ids: np.ndarray, y: np.ndarray, size: int) -> np.ndarray:
    place, case, _ = places(data, size)
    words, word = np.unique(word_hashes(ids, size)[place], return_inverse=True)
    case, word = np.divmod(np.unique(case * len(words) + word), max(len(words), 1))
    keys, holders = np.unique(y[case] * len(words) + word, return_counts=True)
    k, word = np.divmod(keys, max(len(words), 1))
    return np.unique(words[word[holders > np.maximum(CLASS_WIDE * np.bincount(y)[k], FEW)]])
