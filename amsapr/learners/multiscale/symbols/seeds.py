"""Where the motif filters start: the words that most mark a class, and what lies around them."""

import numpy as np

from amsapr.data.labels import Examples
from amsapr.data.sampling import thinned
from amsapr.data.words import places
from amsapr.learners.multiscale.symbols.motifs import Alphabet

_SAMPLED_STEPS = 1 << 20
_BASES_IN_A_WORD, _OTHERS_IN_A_WORD = 6, 3
_IMAGINED_SITES = 8  # of the background; they keep a word of few sites from a sharp start


def seeds(examples: Examples, alphabet: Alphabet, count: int, width: int) -> np.ndarray:
    """`[count, width, symbols]`: how much commoner than usual each symbol is around each word.

    A word's sites are put aside once it is taken, so that the next is not a shift of it.
    """
    most = max(_SAMPLED_STEPS * len(examples.y) // max(examples.data.lengths.sum(), 1), 16)
    examples = examples[thinned(examples.y, most, units=examples.data.units, seed=0)]
    data, kinds, is_dna = examples.data, len(alphabet.symbols), alphabet.kind == "dna"
    size = _BASES_IN_A_WORD if is_dna else _OTHERS_IN_A_WORD
    channels = alphabet.channels(data)[data.values[data.rows(), 0]]
    usual = np.bincount(channels[channels >= 0], minlength=kinds) + 1.0
    usual /= usual.sum()

    start, case, offset = places(data, size)
    letters, powers = channels[start[:, None] + np.arange(size)], kinds ** np.arange(size)
    forward = letters @ powers
    word = np.minimum(forward, (kinds - 1 - letters[:, ::-1]) @ powers) if is_dna else forward
    # A word counts once in a case, at its first site.
    known = np.flatnonzero((letters >= 0).all(axis=1))
    sites = known[np.unique(word[known] * len(data) + case[known], return_index=True)[1]]

    found, around = np.zeros((count, width, kinds)), np.arange(width) - (width - size) // 2
    for profile in found:
        if not len(sites):
            break
        y = examples.y[case[sites]]
        best, k = _strongest(word[sites], y, np.bincount(examples.y) / len(data))
        own = sites[(word[sites] == best) & (y == k)]
        steps = offset[own, None] + around
        is_inside = (steps >= 0) & (steps < data.lengths[case[own], None])
        seen = np.where(is_inside, channels.take(start[own, None] + around, mode="clip"), -1)
        one_hot = seen[..., None] == np.arange(kinds)
        is_reversed = (word[own] != forward[own])[:, None, None]
        counts = np.where(is_reversed, one_hot[:, ::-1, ::-1], one_hot).sum(axis=0)
        known_sites = counts.sum(axis=1, keepdims=True)
        profile[:] = (counts - known_sites * usual) / (len(own) + _IMAGINED_SITES)
        is_near = np.isin(start[sites], start[own, None] + np.arange(1 - size, size), kind="table")
        sites = sites[~is_near & (word[sites] != best)]
    return found


def _strongest(words: np.ndarray, y: np.ndarray, shares: np.ndarray) -> tuple[int, int]:
    """The word and class of the highest z-score, given each site's word and class."""
    distinct, index = np.unique(words, return_inverse=True)
    counts = np.zeros((len(distinct), len(shares)))
    np.add.at(counts, (index, y), 1)
    totals = counts.sum(axis=1, keepdims=True)
    z = (counts - totals * shares) / np.sqrt((totals + _IMAGINED_SITES) * shares * (1 - shares))
    best, k = np.unravel_index(z.argmax(), z.shape)
    return distinct[best], int(k)
