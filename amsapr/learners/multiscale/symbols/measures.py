"""Numbers about a whole case: its make-up, its times and its attributes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from amsapr.data import proteins
from amsapr.data.sequences import NO_SYMBOL, Sequences
from amsapr.errors import InputError, listing, notify

_MOST_SYMBOLS, _MOST_PAIRED, _MOST_VALUES = 48, 12, 32
_FEWEST_CASES = 5  # a rarer value teaches nothing, and might name someone
_TURNS = (1, 2, 3, 4, 7)  # residues this far apart face the same way in a sheet or a helix

Values = list[str] | None


@dataclass(frozen=True, eq=False)
class Measures:
    """What is measured, settled without the labels.

    Attributes:
        symbols: The commonest.
        case_attributes, step_attributes: By name, the commonest values; None for numbers.
    """

    is_protein: bool
    has_times: bool
    symbols: list[str]
    case_attributes: dict[str, Values]
    step_attributes: dict[str, Values]

    @classmethod
    def fit(cls, data: Sequences) -> Self | None:
        """None where there is nothing to measure that words do not count."""
        steps = _Steps(data)
        counts = np.bincount(steps.ids[steps.ids != NO_SYMBOL])
        commonest = np.argsort(-counts, kind="stable")[:_MOST_SYMBOLS]
        measures = cls(
            proteins.is_protein(data),
            data.times is not None and bool((steps.seconds() > 0).any()),
            [(data.vocabulary or ())[index] for index in commonest if counts[index]],
            _varying(data.case_attributes, np.arange(len(data)), np.arange(len(data))),
            _varying(data.step_attributes, steps.rows, steps.case),
        )
        has_attributes = measures.case_attributes or measures.step_attributes
        has_details = measures.has_times or has_attributes or data.chains
        return measures if measures.is_protein or has_details else None

    def __call__(self, data: Sequences) -> list[np.ndarray]:
        """Groups of `[cases, measures]`, NaN where unknown or without meaning for a case."""
        steps = _Steps(data)
        chains = [_Steps(data.chain(name)) for name in data.chains or ()] or [steps]
        groups = [
            _make_up(own) if self.is_protein else _tallies(own, own.holding(self.symbols))
            for own in chains
        ]
        if self.has_times:
            groups += _times(steps, steps.holding(self.symbols))
        if self.case_attributes:
            groups.append(np.hstack(list(self._of_cases(data))))
        if self.step_attributes:
            groups.append(np.hstack(list(self._of_steps(steps))))
        return groups

    def notify_lacking(self, data: Sequences) -> None:
        lacking = [n for n in self.case_attributes if n not in (data.case_attributes or ())]
        lacking += [n for n in self.step_attributes if n not in (data.step_attributes or ())]
        parts = ["times"] * (self.has_times and data.times is None)
        parts += [f"the attributes {listing(lacking)}"] * bool(lacking)
        if parts:
            notify(
                f"the model was trained with {' and '.join(parts)}, which this data lacks; "
                "they count as unknown, so the scores are less accurate than in training"
            )

    def _of_cases(self, data: Sequences) -> Iterator[np.ndarray]:
        for name, values in self.case_attributes.items():
            x = _column(data.case_attributes, name, values, np.arange(len(data)))
            yield x
            if values is None:
                is_given = name in (data.case_attributes or ())
                yield np.isnan(x) + (0.0 if is_given else np.nan)

    def _of_steps(self, steps: "_Steps") -> Iterator[np.ndarray]:
        holds = steps.holding(self.symbols[:_MOST_PAIRED])
        for name, values in self.step_attributes.items():
            x = _column(steps.data.step_attributes, name, values, steps.rows)
            yield steps.latest(x)
            if values is None:
                known = steps.reduce(np.add, 1.0 - np.isnan(x))
                total = steps.reduce(np.add, np.nan_to_num(x)) * np.where(known > 0, 1, np.nan)
                by_symbol = np.where(holds, x, np.nan)
                yield from (total, total / np.maximum(known, 1))
                yield from (steps.reduce(f, np.c_[x, by_symbol]) for f in (np.fmin, np.fmax))
            else:
                yield steps.reduce(np.add, x)


class _Steps:
    """The steps of the cases, end to end."""

    def __init__(self, data: Sequences) -> None:
        self.data, self.rows = data, data.rows()
        self.ids = data.values[self.rows]
        self.case = np.repeat(np.arange(len(data)), data.lengths)
        self.firsts = np.cumsum(data.lengths) - data.lengths

    def holding(self, symbols: list[str]) -> np.ndarray:
        """`[steps, symbols]`, true where the step has the symbol."""
        place = {symbol: index for index, symbol in enumerate(symbols)}
        table = np.array([*(place.get(symbol, -1) for symbol in self.data.vocabulary or ()), -1])
        return (table[self.ids][..., None] == np.arange(len(symbols))).any(axis=1)

    def seconds(self) -> np.ndarray:
        """`[steps]`, since the case began."""
        times = self.data.times
        if times is None:
            return np.full(len(self.rows), np.nan)
        taken = times[self.rows] - times[self.data.starts[self.case]]
        return taken / np.timedelta64(1, "s") if taken.dtype.kind == "m" else taken

    def reduce(self, function: np.ufunc, x: np.ndarray) -> np.ndarray:
        """`[steps, n] -> [cases, n]`, NaN for an empty case."""
        is_filled = self.data.lengths > 0
        result = np.full((len(self.data), x.shape[1]), np.nan)
        result[is_filled] = function.reduceat(x, self.firsts[is_filled], dtype=float)
        return result

    def back(self, x: np.ndarray, steps: int = 1) -> np.ndarray:
        """`[steps, n]` values from so many steps earlier in the same case; NaN before its start."""
        is_inside = np.arange(len(x)) - steps >= self.firsts[self.case]
        return np.where(is_inside[:, None], np.roll(x, steps, axis=0), np.nan)

    def carried(self, x: np.ndarray) -> np.ndarray:
        """`[steps, n]`, each NaN replaced by the case's latest known value."""
        known = np.where(np.isnan(x), 0, np.arange(len(x))[:, None])
        source = np.maximum(np.maximum.accumulate(known), self.firsts[self.case, None])
        return np.take_along_axis(x, source, axis=0)

    def last(self, x: np.ndarray) -> np.ndarray:
        """`[steps, n] -> [cases, n]`."""
        is_filled = self.data.lengths > 0
        result = np.full((len(self.data), x.shape[1]), np.nan)
        result[is_filled] = x[(self.firsts + self.data.lengths - 1)[is_filled]]
        return result

    def latest(self, x: np.ndarray) -> np.ndarray:
        """`[steps, n] -> [cases, n]`, the last known values."""
        return self.last(self.carried(x))


def _tallies(steps: _Steps, holds: np.ndarray) -> np.ndarray:
    """The length, each symbol's count, and the last symbol."""
    return np.c_[steps.data.lengths, steps.reduce(np.add, holds), steps.last(holds)]


def _make_up(steps: _Steps) -> np.ndarray:
    """The length, each residue's share, mean properties, and the rhythm of polarity and charge."""
    one_hot = proteins.residues(steps.data)[:, None] == np.arange(proteins.UNKNOWN)
    x = one_hot @ proteins.properties()
    sided = x[:, [proteins.PROPERTY_NAMES.index(name) for name in ("polarity", "charge")]]
    rhythms = [np.nan_to_num(sided * steps.back(sided, turn)) for turn in _TURNS]
    lengths = steps.data.lengths[:, None]
    return np.c_[lengths, steps.reduce(np.add, np.hstack([one_hot, x, *rhythms])) / lengths]


def _times(steps: _Steps, holds: np.ndarray) -> list[np.ndarray]:
    """The elapsed time and gaps; when each symbol came; the quickest way from one to another."""
    now = steps.seconds()[:, None]
    gaps, elapsed = now - steps.back(now), steps.latest(now)
    overall = np.hstack([elapsed, steps.last(gaps), steps.reduce(np.fmax, gaps)])
    when = np.where(holds, now, np.nan)
    first, last = steps.reduce(np.fmin, when), steps.reduce(np.fmax, when)
    waits = steps.reduce(np.fmax, np.where(holds, gaps, np.nan))
    since = now - steps.back(steps.carried(when[:, :_MOST_PAIRED]))
    quickest = [
        steps.reduce(np.fmin, np.where(is_there[:, None], since, np.nan))
        for is_there in holds.T[:_MOST_PAIRED]
    ]
    return [overall, np.hstack([first, elapsed - last, waits, *quickest])]


def _varying(
    attributes: dict[str, np.ndarray] | None, rows: np.ndarray, case: np.ndarray
) -> dict[str, Values]:
    """The attributes that differ between some of the `rows`, which lie in these cases."""
    kept: dict[str, Values] = {}
    for name, column in (attributes or {}).items():
        x = column[rows]
        if len(np.unique(x.astype(str) if _is_text(x) else x)) < 2:
            continue
        if not _is_text(x):
            kept[name] = None
            continue
        pairs = dict.fromkeys(zip(x.tolist(), case.tolist(), strict=True))
        commonest = Counter(str(value) for value, _ in pairs).most_common(_MOST_VALUES)
        if values := [value for value, count in commonest if count >= _FEWEST_CASES]:
            kept[name] = values
    return kept


def _column(
    attributes: dict[str, np.ndarray] | None, name: str, values: Values, rows: np.ndarray
) -> np.ndarray:
    """`[rows, 1]` numbers, or `[rows, values]` one-hot text. All NaN if there is no such column."""
    unknown = np.full((len(rows), 1 if values is None else len(values)), np.nan)
    if name not in (attributes := attributes or {}):
        return unknown
    x = attributes[name][rows]
    if _is_text(x) != (values is not None):
        if not (x == "" if _is_text(x) else np.isnan(x)).all():
            kinds = ("numbers", "text") if values is None else ("text", "numbers")
            raise InputError(f"the attribute {name!r} held {kinds[0]} in training, not {kinds[1]}")
        if values is None:  # no value shows the column's kind
            return unknown
        x = np.full(len(rows), "")
    if values is None:
        return np.where(np.isfinite(x), x, np.nan)[:, None]
    place = {value: index for index, value in enumerate(values)}
    codes = np.array([place.get(str(value), -1) for value in x.tolist()], int)
    return (codes[:, None] == np.arange(len(values))).astype(float)


def _is_text(column: np.ndarray) -> bool:
    return column.dtype.kind in "OUT"
