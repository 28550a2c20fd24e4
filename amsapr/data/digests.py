"""Checksums of cases."""

import hashlib
import zlib

import numpy as np

from amsapr.data.sequences import NO_SYMBOL, Sequences

_ROWS_AT_ONCE = 1 << 16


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
