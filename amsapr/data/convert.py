"""From whatever a user passes as `X` to `Sequences`."""

import itertools
import re
from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from typing import Any

import numpy as np

from amsapr.data.buffer import blocks, gathered
from amsapr.data.moments import without_fill_values
from amsapr.data.sequences import NO_SYMBOL, Sequences
from amsapr.errors import InputError, listing

MAX_VOCABULARY = 100_000
_FAR_MORE_CHANNELS = 8
_SEVERAL = (Set, tuple, list)
_RESIDUES = re.compile(r"[ACDEFGHIKLMNPQRSTVWYX*-]*|[ACGTUNacgtun-]*")
_MOST_CHAINS, _CHAIN_STEPS = 8, 8
_READ = "for a file, pass amsapr.read(path), with like=model if the model is fitted"


def as_sequences(cases: Any, *, channels_first: bool = False) -> Sequences:
    """Arrays or lists of series become signals; strings or token lists become symbols.

    A mapping gives several sequences for each case, by name.
    """
    if isinstance(cases, Sequences):
        return cases
    if hasattr(cases, "tocsr"):
        raise InputError("sparse input is not supported; pass X.toarray()")
    if isinstance(cases, Mapping) or _is_frame_of_chains(cases):
        return from_chains({str(name): list(cells) for name, cells in cases.items()})
    if hasattr(cases, "__array__"):
        cases = np.asarray(cases)
    if isinstance(cases, str | bytes) or not np.iterable(cases):
        raise InputError(
            f"expected a list or array of cases, got one {type(cases).__name__}; {_READ}"
        )
    if isinstance(cases, np.ndarray) and cases.dtype.kind not in "OUT":
        return from_array(cases, channels_first=channels_first)
    if isinstance(cases, np.ndarray) and cases.shape[1:] == (1,):
        is_column = all(isinstance(cell, str) for cell in cases.flat)
        cases = cases[:, 0] if is_column else cases
    cases = cases.tolist() if isinstance(cases, np.ndarray) else list(cases)
    if not cases:
        raise InputError("there are no cases")
    if isinstance(cases[0], str):
        return from_strings(cases)
    if _holds_text(cases):
        return from_tokens(cases)
    return from_series(cases, channels_first=channels_first)


def training_sequences(cases: Any, *, channels_first: bool = False) -> Sequences:
    """`as_sequences`, with fill values as gaps. Signals that seem transposed are refused."""
    data = as_sequences(cases, channels_first=channels_first)
    if data is not cases and not (channels_first or data.is_symbolic) and _is_transposed(data):
        raise InputError(
            f"cases have {data.lengths.max()} steps of {data.values.shape[1]} channels. If X is "
            "[cases, channels, time], pass channels_first=True. If it is as it should be, say so "
            "by passing X.swapaxes(1, 2) with channels_first=True"
        )
    return without_fill_values(data)


def _is_transposed(data: Sequences) -> bool:
    """Far more channels than steps; or more, and neighbouring channels are the more alike."""
    ratio = data.values.shape[1] / data.lengths.max()
    if ratio >= _FAR_MORE_CHANNELS or ratio <= 1 or data.lengths.min() == 1:
        return ratio > 1
    some = [case.astype(float) for case in data[:: 1 + len(data) // 32]]
    across, along = (
        np.mean([np.nanmean(np.abs(np.diff(x, axis=a))) for x in some]) for a in (1, 0)
    )
    return bool(across < along / 2)


def from_array(array: np.ndarray, *, channels_first: bool = False) -> Sequences:
    """Signals from `[cases, time]` or `[cases, time, channels]`."""
    if array.ndim not in (2, 3):
        raise InputError(
            f"expected [cases, time] or [cases, time, channels], got shape {array.shape}. "
            "Reshape your data: one series is X[None]"
        )
    if array.size == 0:
        what = "feature(s)" if len(array) else "case(s)"
        raise InputError(
            f"there are no values: X has 0 {what} (shape={array.shape}) "
            "while a minimum of 1 is required."
        )
    if array.ndim == 3 and channels_first:
        array = array.transpose(0, 2, 1)
        if array.dtype.kind in "fiu" and _is_on_disk(array) and not array.flags.c_contiguous:
            array = gathered(array[block] for block in blocks(array))
    cases, length = array.shape[:2]
    values = _numbers(array, "X").reshape(cases * length, -1)
    return Sequences.packed(values, np.full(cases, length))


def from_series(cases: Sequence[Any], *, channels_first: bool = False) -> Sequences:
    """Signals from a list of `[time]` or `[time, channels]` series."""
    series: list[np.ndarray] = []
    for index, case in enumerate(cases):
        values = _numbers(case, f"case {index}")
        if values.ndim not in (1, 2):
            raise InputError(
                f"case {index} has shape {values.shape}; expected [time] or [time, channels]"
            )
        if values.size == 0:
            raise InputError(f"case {index} is empty")
        series.append(
            values[:, None] if values.ndim == 1 else values.T if channels_first else values
        )
        if series[-1].shape[1] != series[0].shape[1]:
            raise InputError(
                f"case {index} has {series[-1].shape[1]} channels and case 0 has "
                f"{series[0].shape[1]}; is channels_first={not channels_first} what you meant?"
            )
    return Sequences.packed(np.concatenate(series), [len(values) for values in series])


def from_strings(cases: Sequence[str]) -> Sequences:
    """Symbols from strings, one symbol per character."""
    try:
        text = "".join(cases)
    except TypeError:
        index = next(i for i, case in enumerate(cases) if not isinstance(case, str))
        raise InputError(f"case {index} is {cases[index]!r}, but case 0 is a string") from None
    # One byte a step keeps a million sequences small and quick.
    encoding, dtype = ("ascii", np.uint8) if text.isascii() else ("utf-32-le", np.uint32)
    points: np.ndarray = np.frombuffer(text.encode(encoding, "surrogatepass"), dtype)
    present = np.zeros(int(points.max(initial=0)) + 1, bool)
    present[points] = True
    vocabulary = tuple(map(chr, np.flatnonzero(present)))
    ids = (np.cumsum(present) - 1).astype(symbol_dtype(len(vocabulary)))[points]
    lengths = np.fromiter(map(len, cases), np.int64, len(cases))
    return Sequences.packed(ids[:, None], lengths, vocabulary=vocabulary)


def from_tokens(cases: Sequence[Any]) -> Sequences:
    """Symbols from token lists. A step may be a set, tuple or list of simultaneous tokens."""
    for index, case in enumerate(cases):
        if not np.iterable(case):
            raise InputError(f"case {index} is {case!r}; expected a list of tokens")
    steps = tokens = list(itertools.chain.from_iterable(cases))
    counts = np.ones(len(steps), np.int64)
    if any(issubclass(kind, _SEVERAL) for kind in set(map(type, steps))):
        sets = [sorted(set(s), key=str) if isinstance(s, _SEVERAL) else [s] for s in steps]
        counts = np.fromiter(map(len, sets), np.int64, len(sets))
        tokens = list(itertools.chain.from_iterable(sets))
    distinct = set(tokens)
    if strays := [token for token in distinct if not isinstance(token, str)]:
        raise InputError(f"tokens must be text, got {strays[0]!r}; {_READ}")
    vocabulary = tuple(sorted(map(str, distinct)))
    index_of = {token: index for index, token in enumerate(vocabulary)}
    slots = counts.max(initial=1)
    values = np.full((len(steps), slots), NO_SYMBOL, symbol_dtype(len(vocabulary)))
    values[np.arange(slots) < counts[:, None]] = np.fromiter(
        map(index_of.__getitem__, tokens), values.dtype, len(tokens)
    )
    return Sequences.packed(values, [len(case) for case in cases], vocabulary=vocabulary)


def from_chains(chains: Mapping[str, Sequence[Any]]) -> Sequences:
    """Several sequences for each case: by name, its strings or token lists. One may be missing."""
    counts = {name: len(cells) for name, cells in chains.items()}
    if len(set(counts.values())) != 1 or 0 in counts.values():
        raise InputError(f"each chain needs one sequence for every case; there are {counts}")
    rows = zip(*chains.values(), strict=True)
    cells: list[Any] = [cell if np.iterable(cell) else "" for row in rows for cell in row]
    are_strings = all(isinstance(cell, str) for cell in cells)
    data = from_strings(cells) if are_strings else from_tokens(cells)
    if not len(data.values):
        raise InputError(f"the chains {listing(chains)} hold no strings or lists of tokens")
    lengths = data.lengths.reshape(-1, len(chains))
    whole = Sequences.packed(data.values, lengths.sum(axis=1), vocabulary=data.vocabulary)
    return replace(whole, chains=tuple(chains), chain_lengths=lengths)


def _is_frame_of_chains(cases: Any) -> bool:
    """A few columns of DNA or protein. In any other frame of text, each cell is one token."""
    if not hasattr(cases, "dropna") or cases.ndim != 2 or not 1 < cases.shape[1] <= _MOST_CHAINS:
        return False
    cells = [cell for _, column in cases.items() for cell in column.dropna()[:1000]]
    are_residues = all(isinstance(cell, str) and _RESIDUES.fullmatch(cell) for cell in cells)
    return are_residues and max(map(len, cells), default=0) >= _CHAIN_STEPS


def symbol_dtype(vocabulary_size: int) -> np.dtype:
    """The smallest signed type that holds every index and `NO_SYMBOL`."""
    if vocabulary_size > MAX_VOCABULARY:
        raise InputError(
            f"there are {vocabulary_size:,} distinct symbols; the limit is {MAX_VOCABULARY:,}"
        )
    return np.min_scalar_type(-vocabulary_size - 1)


def _is_on_disk(array: Any) -> bool:
    return isinstance(array, np.memmap) or (hasattr(array, "base") and _is_on_disk(array.base))


def _holds_text(cases: list[Any]) -> bool:
    steps = (step for case in cases if isinstance(case, list | tuple | np.ndarray) for step in case)
    first = next(steps, None)
    if isinstance(first, tuple | list):
        return not first or isinstance(first[0], str)
    return isinstance(first, str | Set)


def _numbers(values: Any, name: str) -> np.ndarray:
    try:
        array = np.asarray(values)
        if array.dtype.kind == "c":
            raise ValueError("Complex data not supported")
        return array if array.dtype.kind in "fiu" else array.astype(np.float64)
    except ValueError as error:
        raise InputError(f"{name} is not an array of real numbers: {error}") from None
