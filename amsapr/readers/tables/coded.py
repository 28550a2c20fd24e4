"""Columns of text as small numbers."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Coded:
    """A column of text: row `i` holds `values[codes[i]]`."""

    codes: np.ndarray
    values: list[str]

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Coded":
        texts = list(texts)
        values = list(dict.fromkeys(texts))
        if len(values) == len(texts):  # as times are
            return cls(np.arange(len(texts), dtype=np.int32), values)
        places = dict(zip(values, range(len(values)), strict=True))
        return cls(np.fromiter(map(places.__getitem__, texts), np.int32, len(texts)), values)

    def at(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        return np.array(self.values, object)[self.codes[rows]]


def as_coded(values: Any) -> Coded:
    """A block's column, in any of its forms, as text."""
    if isinstance(values, Coded):
        return values
    if isinstance(values, np.ndarray):
        distinct, codes = np.unique(values, return_inverse=True)
        return Coded(codes, [as_text(value) for value in distinct])
    return Coded.of(values.to_pylist() if hasattr(values, "to_pylist") else values)


def as_text(value: Any) -> str:
    text = str(value)
    if isinstance(value, np.datetime64):
        text = text.replace("T", " ").removesuffix(".000000").removesuffix(" 00:00:00")
    return "" if text in ("nan", "Na") and not isinstance(value, str) else text


def combined(keys: list[Coded], rows: int) -> np.ndarray:
    """A number for each row's values of the keys, in order of first appearance."""
    codes, count = np.zeros(rows, np.int64), 1
    for key in keys:
        codes, count = codes * len(key.values) + key.codes, count * len(key.values)
        if count > rows:
            codes, count = ranks(codes), rows
    order = np.argsort(first_rows(codes, count), kind="stable")
    return np.argsort(order)[codes]


def first_rows(codes: np.ndarray, count: int | None = None) -> np.ndarray:
    """For each code, the first row that has it, or past the last if none does."""
    firsts = np.full(count or codes.max() + 1, len(codes))
    np.minimum.at(firsts, codes, np.arange(len(codes)))
    return firsts


def ranks(values: np.ndarray) -> np.ndarray:
    """Each value's place among the distinct ones."""
    return np.unique(values, return_inverse=True)[1]
