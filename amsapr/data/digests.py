"""Checksums of cases."""

import hashlib
import zlib
from dataclasses import replace

import numpy as np

from amsapr.data.sequences import NO_SYMBOL, Sequences

_ROWS_AT_ONCE = 1 << 16
_OPENING = 256


def digests(data: Sequences) -> np.ndarray:
    """`[cases]` int64 checksums of the values, the same whatever the vocabulary or number type."""
    codes = np.array([zlib.crc32(ascii(symbol).encode()) for symbol in data.vocabulary or ()])

    def content(rows: np.ndarray) -> memoryview:
        if data.is_symbolic:
            return codes[rows[rows != NO_SYMBOL]].data
        return np.ascontiguousarray(rows, np.float64).data

    def digest(case: np.ndarray) -> bytes:
        state = hashlib.sha1()
        for start in range(0, len(case), _ROWS_AT_ONCE):
            state.update(content(case[start : start + _ROWS_AT_ONCE]))
        return state.digest()[:8]

    return np.frombuffer(b"".join(map(digest, data)), "<i8")


def contents(data: Sequences) -> np.ndarray:
    """`[cases]`, equal for equal cases. Reads a long case whole only if another opens alike."""
    keys = digests(replace(data, lengths=np.minimum(data.lengths, _OPENING))).copy()
    _, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True)
    is_unsettled = (counts[inverse] > 1) & (data.lengths > _OPENING)
    keys[is_unsettled] = digests(data[is_unsettled])
    return keys
