"""Any input as packed `Sequences`, a few cases at a time, which is what conditions take."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from amsapr.data.convert import as_sequences
from amsapr.data.sequences import Sequences
from amsapr.data.words import batches

# Pieces that stay in the processor's cache, and bound the memory used.
_VALUES_AT_ONCE = 1 << 19
_STRINGS_AT_ONCE = 1 << 13
_ASCII = tuple(map(chr, range(128)))


def pieces(sequences: Any) -> Iterator[Sequences]:
    """The cases in order, a few at a time, each piece packed."""
    if isinstance(sequences, list) and sequences and isinstance(sequences[0], str):
        for start in range(0, len(sequences), _STRINGS_AT_ONCE):
            piece = _ascii_piece(sequences[start : start + _STRINGS_AT_ONCE])
            if piece is None:
                yield from _packed_pieces(as_sequences(sequences)[start:])
                return
            yield piece
    else:
        yield from _packed_pieces(as_sequences(sequences))


def packed(data: Sequences) -> Sequences:
    """As `compact`, but events keep their times and attributes."""
    cases = data.compact()
    if not data.is_symbolic:
        return cases
    if data.times is not None or data.step_attributes:
        rows = data.rows()
        by_step = {name: column[rows] for name, column in (data.step_attributes or {}).items()}
        times = None if data.times is None else data.times[rows]
        cases = replace(cases, times=times, step_attributes=by_step or None)
    return replace(cases, case_attributes=data.case_attributes)


def _ascii_piece(strings: list[str]) -> Sequences | None:
    """Bytes serve as symbol indices as they are, which saves most of the time of a match."""
    try:
        values = np.frombuffer("".join(strings).encode("ascii"), np.int8)
    except (TypeError, UnicodeEncodeError):
        return None
    lengths = np.fromiter(map(len, strings), np.int64, len(strings))
    return Sequences.packed(values[:, None], lengths, vocabulary=_ASCII)


def _packed_pieces(data: Sequences) -> Iterator[Sequences]:
    for cases in batches(data, max(_VALUES_AT_ONCE // data.values.shape[1], 1)):
        yield packed(data[cases])
