"""Arrays that may be larger than memory."""

import tempfile
from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np

from amsapr.errors import InputError

SPILL_BYTES = 1 << 25
BLOCK_BYTES = 1 << 23


class Buffer:
    """Rows appended block by block. Past `SPILL_BYTES` they move to a nameless temporary file."""

    def __init__(self) -> None:
        self._memory = bytearray()
        self._file: IO[bytes] | None = None
        self._empty = np.empty(0)
        self.rows = 0

    def append(self, rows: np.ndarray) -> None:
        dtype = np.result_type(rows, self._empty) if self.rows else rows.dtype.newbyteorder("=")
        if self.rows and dtype != self._empty.dtype:
            narrow = self.array()
            self._memory, self._file, self.rows = bytearray(), None, 0
            for block in blocks(narrow):
                self.append(narrow[block].astype(dtype))
        self._empty = np.empty((0, *rows.shape[1:]), dtype)
        for block in blocks(rows):
            self._write(np.ascontiguousarray(rows[block], dtype).reshape(-1).view(np.uint8).data)
        self.rows += len(rows)

    def array(self) -> np.ndarray:
        """All the rows. Nothing can be appended afterwards."""
        shape = (self.rows, *self._empty.shape[1:])
        if self._file is None:
            return np.frombuffer(self._memory, self._empty.dtype).reshape(shape)
        with self._file:
            return np.memmap(self._file, self._empty.dtype, "r", shape=shape)

    def _write(self, data: memoryview) -> None:
        if self._file is None and len(self._memory) + len(data) <= SPILL_BYTES:
            self._memory += data
            return
        try:
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
            self._file.writelines([self._memory, data])
            self._file.flush()
        except OSError as error:
            raise InputError(
                f"data this large is kept in {tempfile.gettempdir()}, which failed: "
                f"{error.strerror}; set TMPDIR to a folder with room"
            ) from None
        self._memory = bytearray()


def gathered(arrays: Iterable[np.ndarray]) -> np.ndarray:
    """`np.concatenate` in bounded memory."""
    buffer = Buffer()
    for array in arrays:
        buffer.append(array)
    return buffer.array()


def blocks(array: np.ndarray) -> Iterator[slice]:
    """Runs of rows that are small enough to work on at once; at least one, even if empty."""
    rows = max(BLOCK_BYTES // max(array[:1].nbytes, 8), 1)
    return (slice(start, start + rows) for start in range(0, max(len(array), 1), rows))


def taken(array: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return gathered(array[rows[block]] for block in blocks(array))


def with_columns(array: np.ndarray, columns: list[int]) -> np.ndarray:
    if columns == list(range(array.shape[1])):
        return array
    return gathered(array[block][:, columns] for block in blocks(array))


def run_starts(array: np.ndarray) -> np.ndarray:
    """The first row of each run of equal values."""
    later, earlier = array[1:], array[:-1]
    changes = [np.flatnonzero(later[b] != earlier[b]) + b.start + 1 for b in blocks(later)]
    return np.concatenate([[0], *changes])
