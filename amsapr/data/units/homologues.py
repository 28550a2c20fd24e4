"""Near-copies and homologues among symbol sequences.

Cases that share a rare word are aligned around it. They are related if one reads better as a
mutated copy of the other, along their whole overlap, than as a fresh draw. A shared motif is too
short for that, and what most of a class shares counts for nothing.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from amsapr.data.dna import COMPLEMENT, is_dna
from amsapr.data.sequences import NO_SYMBOL, Sequences
from amsapr.data.units.background import CLASS_WIDE, Background
from amsapr.data.units.links import NO_LINKS, discoveries, without_class_wide
from amsapr.data.words import batches, places, scrambled, word_hashes

_STEPS_AT_ONCE = 1 << 18
_SEEDS_A_CASE, _FEWEST_SEEDS, _ENOUGH_SEEDS = 96, 8, 4_000_000
_PARTNERS = 4
_LONGEST_ALIGNMENT, _BLOCK, _BAND = 192, 12, 6
_INDEL_BITS = 7.0
_KEPT = (0.5, 0.9)  # the share of symbols that a distant and a close relative inherit


def homologues(data: Sequences, y: np.ndarray) -> np.ndarray:
    """`[links, 2]` between related cases; DNA is compared on both strands."""
    count = len(data)
    if data.lengths.max() < 8:
        return NO_LINKS
    background = Background.of(data, y)
    data = _with_other_strand(data) if is_dna(data) else data
    pairs, offsets = _candidates(data, background, count)
    if not len(pairs):
        return NO_LINKS
    width = min(_LONGEST_ALIGNMENT, -(-int(data.lengths.max()) // _BLOCK) * _BLOCK)
    parts = np.array_split(np.arange(len(pairs)), len(pairs) * width // _STEPS_AT_ONCE + 1)
    bits = np.hstack([_bits(data, background, pairs[p], offsets[p], width) for p in parts])
    needed = background.bits_needed(count * len(data) / 2)
    distant, close = bits
    is_close = close > np.maximum(
        needed - np.log2(discoveries(np.exp2(np.minimum(needed - close, 64)))), distant
    )
    # If distant relatives run through a whole class, its close ones may still stand out.
    tiers = (is_close | (distant > needed), is_close)
    return np.vstack([without_class_wide(pairs[kept] % count, y, CLASS_WIDE) for kept in tiers])


def _with_other_strand(data: Sequences) -> Sequences:
    """The cases, followed by their reverse complements."""
    data, vocabulary = data.compact(), data.vocabulary or ()
    index = {symbol: number for number, symbol in enumerate(vocabulary)}
    opposite = [index.get(COMPLEMENT.get(symbol, symbol), index[symbol]) for symbol in vocabulary]
    mirrored = np.array([*opposite, NO_SYMBOL], data.values.dtype)[data.values[::-1]]
    values = np.vstack([data.values, mirrored])
    starts = np.r_[data.starts, len(values) - data.starts - data.lengths]
    lengths = np.tile(data.lengths, 2)
    return Sequences(values=values, starts=starts, lengths=lengths, vocabulary=vocabulary)


def _candidates(
    data: Sequences, background: Background, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """`[pairs, 2]` cases that share most rare words in line, and where one such lies in each."""
    words, case, offset = _seeds(data, background)
    order = np.argsort(words, kind="stable")
    words = words[order]
    # Only near neighbours in the sorted list are paired, so a family of any size forms a chain.
    seeds = np.vstack(
        [order[np.argwhere(words[lag:] == words[:-lag]) + np.array([0, lag])] for lag in (1, 2)]
    )
    pairs = case[seeds]
    is_wanted = (pairs[:, 0] < count) & (pairs[:, 0] != pairs[:, 1] % count)
    seeds, pairs = seeds[is_wanted], pairs[is_wanted].astype(np.int64)
    diagonal = np.round((offset[seeds[:, 1]] - offset[seeds[:, 0]]) / (2 * _BAND)).astype(np.int64)
    keys = scrambled(pairs @ [len(data), 1]) + diagonal.astype(np.uint64)
    _, first, shared = np.unique(keys, return_index=True, return_counts=True)
    first = first[np.lexsort((-shared, pairs[first, 0]))]
    rank = np.arange(len(first)) - np.searchsorted(pairs[first, 0], pairs[first, 0])
    first = first[rank < _PARTNERS]
    return pairs[first], offset[seeds[first]].astype(np.int64)


def _seeds(data: Sequences, background: Background) -> tuple[np.ndarray, ...]:
    """The hash, case and offset of some words; the same words are chosen wherever they occur."""
    each = np.clip(_ENOUGH_SEEDS // len(data), _FEWEST_SEEDS, _SEEDS_A_CASE)
    highest = np.uint64(2**64 - 1) // np.uint64(np.ceil(data.lengths.mean() / each))
    found = []
    for batch in batches(data, _STEPS_AT_ONCE):
        part = data[batch]
        place, case, offset = places(part, background.word)
        words = word_hashes(part.values[part.rows(), 0], background.word)[place]
        kept = np.flatnonzero(words <= highest)
        kept = kept[~np.isin(words[kept], background.common)]
        found.append((words[kept], batch[case[kept]].astype("i4"), offset[kept].astype("i4")))
    return tuple(map(np.concatenate, zip(*found, strict=True)))


def _bits(
    data: Sequences, background: Background, pairs: np.ndarray, offsets: np.ndarray, width: int
) -> np.ndarray:
    """`[kinds of relative, pairs]`: log2 odds of kinship, from the best alignment in a band."""
    lengths, shift = data.lengths[pairs], offsets[:, 1] - offsets[:, 0]
    low, high = np.maximum(-shift, 0), np.minimum(lengths[:, 0], lengths[:, 1] - shift)
    start = np.maximum(low, np.minimum(offsets[:, 0] - width // 2, high - width))
    steps = start[:, None] + np.arange(max(width, background.word))
    first = _symbols(data, pairs[:, 0], steps)
    is_inside = (steps < high[:, None])[:, :width]
    chance = background.chances(first)[:, :width]
    wider = (start + shift)[:, None] + np.arange(-_BAND, width + _BAND)
    second = sliding_window_view(_symbols(data, pairs[:, 1], wider), width, axis=1)
    matches = (second == first[:, None, :width]).reshape(len(pairs), 2 * _BAND + 1, -1, _BLOCK)

    kept = np.array(_KEPT, np.float32)
    gains = np.log2(1 + kept / (1 - kept) / chance[..., None]) * is_inside[..., None]
    blocks = matches.transpose(0, 2, 1, 3).astype(np.float32) @ gains.reshape(
        len(pairs), -1, _BLOCK, len(kept)
    )
    bits = _best_path(blocks) + is_inside.sum(axis=1)[:, None] * np.log2(1 - kept)
    bits -= np.where(shift == 0, 0, np.log2(2 * lengths[:, 0]))[:, None]
    is_covered = 2 * (high - low) >= np.minimum(lengths.min(axis=1), width)
    return np.where(is_covered, bits.T, 0)


def _symbols(data: Sequences, cases: np.ndarray, steps: np.ndarray) -> np.ndarray:
    is_inside = (steps >= 0) & (steps < data.lengths[cases, None])
    rows = data.starts[cases, None] + steps * is_inside
    return np.where(is_inside, data.values[rows, 0], NO_SYMBOL)


def _best_path(blocks: np.ndarray) -> np.ndarray:
    """The most that `[pairs, blocks, diagonals, kinds]` add up to, paying to change diagonal."""
    blocks = np.ascontiguousarray(blocks.transpose(1, 2, 0, 3))
    total = np.full(blocks.shape[1:], -_INDEL_BITS, np.float32)
    total[_BAND] = 0
    for block in blocks:
        total = np.maximum(total, total.max(axis=0) - _INDEL_BITS) + block
    return total.max(axis=0)
