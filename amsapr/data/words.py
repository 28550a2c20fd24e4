"""Hashes of runs of consecutive steps, for finding what cases share without comparing all pairs."""

from collections.abc import Iterator

import numpy as np

from amsapr.data.sequences import Sequences

_ODD = np.uint64(0x9E3779B97F4A7C15)
_TABLE_BITS = 22


def scrambled(codes: np.ndarray) -> np.ndarray:
    """uint64 in which every bit of each whole number has a say in every other."""
    bits = (codes.astype(np.uint64) + _ODD) * _ODD
    bits ^= bits >> np.uint64(32)
    bits *= _ODD
    return bits ^ (bits >> np.uint64(29))


def word_hashes(codes: np.ndarray, size: int) -> np.ndarray:
    """`[..., steps - size + 1]` uint64, one for each run of `size` along the last axis."""
    hashes, covered = scrambled(codes), 1
    while covered < size:
        step = min(covered, size - covered)
        early, late = hashes[..., :-step], hashes[..., step:]
        hashes = (early ^ (early >> np.uint64(31))) * _ODD + late
        covered += step
    return hashes


def cells(hashes: np.ndarray, bits: int) -> np.ndarray:
    """Each hash's place in a table of `2**bits`."""
    return (hashes >> np.uint64(64 - bits)).astype(np.int64)


class Lookup:
    """Finds a few known hashes among very many; a table rules out most without a search."""

    def __init__(self, known: np.ndarray) -> None:
        self._known = known  # sorted
        self._table = np.zeros(1 << _TABLE_BITS, bool)
        self._table[cells(known, _TABLE_BITS)] = True

    def find(self, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The indices of the `hashes` that are known, and their indices among the known."""
        likely = np.flatnonzero(self._table[cells(hashes, _TABLE_BITS)])
        known = np.searchsorted(self._known, hashes[likely]).clip(max=len(self._known) - 1)
        is_found = self._known[known] == hashes[likely]
        return likely[is_found], known[is_found]


def batches(data: Sequences, steps: int) -> Iterator[np.ndarray]:
    """The indices of the cases, in runs of about `steps` steps in all."""
    batch = (np.cumsum(data.lengths) - data.lengths) // steps
    yield from np.split(np.arange(len(data)), np.flatnonzero(np.diff(batch)) + 1)


def places(data: Sequences, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The runs of `size` steps inside one case: each one's index in `rows()`, case and offset."""
    counts = np.maximum(data.lengths - size + 1, 0)
    case = np.repeat(np.arange(len(data)), counts)
    offset = np.arange(len(case)) - (np.cumsum(counts) - counts)[case]
    return (np.cumsum(data.lengths) - data.lengths)[case] + offset, case, offset
