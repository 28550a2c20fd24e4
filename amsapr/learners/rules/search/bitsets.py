"""Sets of cases, 64 to a word along the last axis. Bits past the last case mean nothing."""

import numpy as np


def padded(cases: int) -> int:
    return -(-cases // 64) * 64


def pack(flags: np.ndarray) -> np.ndarray:
    """`[..., cases]` bool -> `[..., words]` uint64."""
    packed = np.packbits(flags, axis=-1, bitorder="little")
    words = np.zeros((*flags.shape[:-1], padded(flags.shape[-1]) // 8), np.uint8)
    words[..., : packed.shape[-1]] = packed
    return words.view(np.uint64)


def unpack(bits: np.ndarray, cases: int) -> np.ndarray:
    return np.unpackbits(bits.view(np.uint8), axis=-1, count=cases, bitorder="little").view(bool)


def count(bits: np.ndarray) -> np.ndarray:
    """`[..., words] -> [...]`."""
    return np.bitwise_count(bits).sum(axis=-1, dtype=np.uint32).astype(np.intp)


def scatter(sets: int, which: np.ndarray, case: np.ndarray, cases: int) -> np.ndarray:
    """`[sets, words]`, with each `case` in set `which`. The two index arrays broadcast."""
    flags = np.zeros(sets * padded(cases), bool)
    flags[which * np.intp(padded(cases)) + case] = True
    return np.packbits(flags, bitorder="little").view(np.uint64).reshape(sets, -1)
