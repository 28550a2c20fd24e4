"""Features of symbol sequences: one-hot filters, each of which fires on one word."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from amsapr.data.dna import COMPLEMENT, is_dna
from amsapr.data.sequences import NO_SYMBOL, Sequences

_MIXER = np.uint64(0x9E3779B97F4A7C15)  # odd, so words collide about once in 2⁶⁴ pairs
_ANCHOR_REACH, _WORDS_IN_A_BLOCK = 256, 1440


class Shape(NamedTuple):
    """Which steps a word reads (`1`) and skips (`.`), and where it may lie."""

    steps: str
    place: str = "anywhere"  # or "start" or "end", counted from there; or "strand": on either one

    @property
    def offsets(self) -> list[int]:
        return [offset for offset, step in enumerate(self.steps) if step == "1"]


def _spaced(gaps: range) -> list[Shape]:
    return [Shape("1" + "." * gap + "1") for gap in gaps]


# For each scale: its widest word, the blocks of columns that it may fill, and its shapes.
_SCALES = (
    (1, 2, [Shape("1"), Shape("1", "start"), Shape("1", "end")]),
    (2, 2, [Shape("11"), Shape("11", "start"), Shape("11", "end")]),
    (4, 1, [*_spaced(range(1, 3)), Shape("111"), Shape("11.1"), Shape("1.11"), Shape("1111")]),
    (8, 4, [*_spaced(range(3, 7)), *(Shape(s, "strand") for s in ("11111", "111111", "111.111"))]),
    (16, 1, _spaced(range(7, 17))),
)
WIDTHS = np.array([width for width, _, _ in _SCALES])


@dataclass(frozen=True, eq=False)
class WordBank:
    """The commonest words of each scale, chosen without the labels. A feature is a word's count."""

    vocabulary: Sequence[str]
    is_dna: bool
    is_ragged: bool
    ends: np.ndarray  # [scales], where each scale's words end
    words: np.ndarray  # [features] uint64, sorted within each scale

    @classmethod
    def fit(cls, sample: Sequences, *, is_ragged: bool) -> Self:
        reader = cls(list(sample.vocabulary or ()), is_dna(sample), is_ragged, *np.zeros((2, 0)))
        kept = []
        for (_, blocks, _), found in zip(_SCALES, reader._occurrences(sample), strict=True):
            # A stand-in word that every case counts for, so that no scale is ever empty.
            words, cases = [np.zeros(1, np.uint64)], [np.array([len(sample)])]
            for _, case, _, word in found:
                distinct, index = np.unique(word, return_inverse=True)
                words.append(distinct)
                cases.append(np.bincount(np.unique(index * len(sample) + case) // len(sample)))
            counts = np.concatenate(cases)
            commonest = np.argsort(-counts, kind="stable")[: blocks * _WORDS_IN_A_BLOCK]
            kept.append(np.unique(np.concatenate(words)[commonest[counts[commonest] > 1]]))
        ends = np.cumsum([len(words) for words in kept])
        return cls(reader.vocabulary, reader.is_dna, reader.is_ragged, ends, np.concatenate(kept))

    @property
    def counts(self) -> np.ndarray:
        """The number of words at each scale."""
        return np.diff(self.ends, prepend=0)

    def features(self, data: Sequences) -> list[np.ndarray]:
        """Each scale's `[cases, words]`."""
        features = []
        for width, hits in self._hits(data):
            cells = np.concatenate([case * width + column for _, case, _, column in hits])
            counts = np.bincount(cells, minlength=len(data) * width).astype(np.float32)
            features.append(np.sqrt(counts).reshape(len(data), width))
        return features

    def locate(self, case: Sequences, shares: list[np.ndarray]) -> np.ndarray:
        """Spreads the share of each word that one case holds over its symbols. `[time]`."""
        heat = np.zeros(case.lengths[0])
        for (_, hits), share in zip(self._hits(case), shares, strict=True):
            for shape, _, step, column in hits:
                each = share[column] / np.bincount(column)[column] / len(shape.offsets)
                for offset in shape.offsets:
                    np.add.at(heat, step + offset, each)
        return heat

    def _hits(self, data: Sequences) -> Iterator[tuple[int, list[tuple]]]:
        """For each scale, its width and the occurrences of kept words, with the word's column."""
        scales = np.split(self.words, self.ends[:-1])
        for words, found in zip(scales, self._occurrences(data), strict=True):
            hits = []
            for shape, case, step, word in found:
                column = np.searchsorted(words, word) % len(words)
                hits.append((shape, *(x[words[column] == word] for x in (case, step, column))))
            yield len(words), hits

    def _occurrences(self, data: Sequences) -> Iterator[list[tuple]]:
        """For each scale and shape: the shape, and each occurrence's case, first step and word."""
        index_of = {symbol: index for index, symbol in enumerate(self.vocabulary)}
        known = np.array([*(index_of.get(s, NO_SYMBOL) for s in data.vocabulary or ()), NO_SYMBOL])
        ids = known[data.values[data.rows()]]
        case, step = _owners(data.lengths)
        # A word lies within one chain, and the same symbols in another chain are another word.
        lengths = chain_lengths(data)
        run, passed = _owners(lengths.ravel())
        left, chain = lengths.ravel()[run] - passed, run % lengths.shape[1]
        partner = np.array(
            [*(index_of.get(COMPLEMENT.get(s, ""), NO_SYMBOL) for s in self.vocabulary), NO_SYMBOL]
        )
        salts = itertools.count(1)

        def words_of(shape: Shape, salt: int) -> tuple:
            place = {"start": passed, "end": left}.get(shape.place, 0 * step)
            is_wanted = shape.place != "end" or self.is_ragged
            rows = np.flatnonzero((left >= len(shape.steps)) & (place < _ANCHOR_REACH) & is_wanted)
            symbols = [ids[rows + offset] for offset in shape.offsets]
            # Pairs take every combination of simultaneous symbols; longer words keep to one slot.
            if len(symbols) == 2:
                symbols = list(np.broadcast_arrays(symbols[0][:, :, None], symbols[1][:, None, :]))
            symbols = [x.reshape(len(rows), np.prod(x.shape[1:])) for x in symbols]
            seed = ((chain[rows] << 32) + salt * _ANCHOR_REACH + place[rows])[:, None]
            word = _hash(seed, symbols)
            if shape.place == "strand" and self.is_dna:
                word = np.minimum(word, _hash(seed, [partner[x] for x in reversed(symbols)]))
            row, slot = np.nonzero(np.minimum.reduce(symbols) != NO_SYMBOL)
            return shape, case[rows[row]], step[rows[row]], word[row, slot]

        for _, _, shapes in _SCALES:
            yield [words_of(shape, next(salts)) for shape in shapes]


def chain_lengths(data: Sequences) -> np.ndarray:
    """`[cases, chains]`; a case without chains is one."""
    return data.lengths[:, None] if data.chain_lengths is None else data.chain_lengths


def _owners(lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For runs that lie end to end, each step's run and its place there."""
    run = np.repeat(np.arange(len(lengths)), lengths)
    return run, np.arange(len(run)) - (np.cumsum(lengths) - lengths)[run]


def _hash(seed: np.ndarray, symbols: Sequence[np.ndarray]) -> np.ndarray:
    word = seed.astype(np.uint64)
    for symbol in symbols:
        word = word * _MIXER + symbol.astype(np.uint64)
    return word
