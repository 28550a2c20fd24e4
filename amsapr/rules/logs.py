"""Conditions on what an event log carries beside its symbols: attributes and times."""

import itertools
import json
import operator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from amsapr.data.clock import SECONDS
from amsapr.data.sequences import Sequences
from amsapr.data.spans import Span, spans_by_case
from amsapr.errors import InputError, listing
from amsapr.rules.patterns import Pattern, name_text
from amsapr.rules.ranges import reduced
from amsapr.rules.signals.amounts import Amount, number_text

_OPERATORS = {">": operator.gt, "≥": operator.ge, "<": operator.lt, "≤": operator.le}
_OPERATORS["="] = operator.eq


@dataclass(frozen=True)
class Attribute:
    """An attribute of the case against a number, or equal to some text. Missing, it is false."""

    name: str
    comparison: str
    value: float | str

    size: ClassVar[int] = 1

    def holds(self, data: Sequences) -> np.ndarray:
        return self.met_by(self.column(data.case_attributes, "case"))

    def margins(self, data: Sequences) -> np.ndarray:
        return self.excess(self.column(data.case_attributes, "case"))

    def spans(self, data: Sequences) -> list[list[Span]]:
        return [[] for _ in range(len(data))]

    def column(self, attributes: dict[str, np.ndarray] | None, owner: str) -> np.ndarray:
        if attributes is None or self.name not in attributes:
            has = listing(attributes or ()) or "none"
            raise InputError(
                f"the rule needs the {owner} attribute {self.name!r}; the data has {has}"
            )
        column, wants_text = attributes[self.name], isinstance(self.value, str)
        if wants_text == (column.dtype.kind in "OUT"):
            return column
        if not any(value == value and value != "" for value in column.tolist()):
            return np.full(len(column), "" if wants_text else np.nan)  # no value shows its kind
        raise InputError(
            f"the rule says {self}, but that holds {'numbers' if wants_text else 'text'}"
        )

    def met_by(self, values: np.ndarray) -> np.ndarray:
        return _OPERATORS[self.comparison](values, self.value)

    def excess(self, values: np.ndarray) -> np.ndarray:
        """How far past the value; for `=`, 0 if equal and else -1."""
        if self.comparison == "=":
            return self.met_by(values) - 1.0
        return _beyond(values, self.comparison, float(self.value))

    def __str__(self) -> str:
        if isinstance(self.value, str):
            value = json.dumps(self.value, ensure_ascii=not self.value.isprintable())
        else:
            value = number_text(self.value)
        return f"{name_text(self.name)} {self.comparison} {value}"


@dataclass(frozen=True)
class Where:
    """The pattern occurs, and the attribute of its first step passes the test."""

    pattern: Pattern
    test: Attribute

    @property
    def size(self) -> int:
        return self.pattern.size + 1

    def holds(self, data: Sequences) -> np.ndarray:
        return np.bincount(data.row_cases()[self._rows(data)], minlength=len(data)) > 0

    def margins(self, data: Sequences) -> np.ndarray:
        rows, best = occurrences(self.pattern, data), np.full(len(data), -np.inf)
        values = self.test.column(data.step_attributes, "event")[rows]
        np.maximum.at(best, data.row_cases()[rows], self.test.excess(values))
        return best

    def spans(self, data: Sequences) -> list[list[Span]]:
        rows = self._rows(data)
        return _marked(data, rows, rows + self.pattern.span, str(self))

    def _rows(self, data: Sequences) -> np.ndarray:
        rows = occurrences(self.pattern, data)
        return rows[self.test.met_by(self.test.column(data.step_attributes, "event")[rows])]

    def __str__(self) -> str:
        return f"{self.pattern} where {self.test}"


@dataclass(frozen=True)
class Elapsed:
    """The time from a case's first step to its last, against a length of time."""

    comparison: str
    limit: Amount

    size: ClassVar[int] = 1

    def holds(self, data: Sequences) -> np.ndarray:
        return _OPERATORS[self.comparison](durations(data), in_seconds(self.limit))

    def margins(self, data: Sequences) -> np.ndarray:
        return _beyond(
            durations(data) / SECONDS[self.limit.unit], self.comparison, self.limit.number
        )

    def spans(self, data: Sequences) -> list[list[Span]]:
        return [[] for _ in range(len(data))]

    def __str__(self) -> str:
        return f"elapsed time {self.comparison} {self.limit}"


@dataclass(frozen=True)
class Timed:
    """The patterns occur in order, and from first step to last take at most `limit`, or more.

    From each occurrence of the first pattern, the chain goes on by the next occurrence of each.
    """

    chain: tuple[Pattern, ...]
    is_within: bool
    limit: Amount

    @property
    def size(self) -> int:
        return sum(pattern.size for pattern in self.chain) + 1

    def holds(self, data: Sequences) -> np.ndarray:
        return np.bincount(data.row_cases()[self._passing(data)[0]], minlength=len(data)) > 0

    def margins(self, data: Sequences) -> np.ndarray:
        taken = extreme_times(self.chain, data)[not self.is_within] / SECONDS[self.limit.unit]
        return _beyond(taken, "≤" if self.is_within else ">", self.limit.number)

    def spans(self, data: Sequences) -> list[list[Span]]:
        """The links of each case's first chain that passes."""
        links = self._passing(data)
        links = links[:, np.unique(data.row_cases()[links[0]], return_index=True)[1]]
        stops = links + np.array([pattern.span for pattern in self.chain])[:, None]
        return _marked(data, links.T.ravel(), stops.T.ravel(), str(self))

    def _passing(self, data: Sequences) -> np.ndarray:
        (links, taken), limit = _chains(self.chain, data), in_seconds(self.limit)
        return links[:, taken <= limit if self.is_within else taken > limit]

    def __str__(self) -> str:
        chain = " followed later by ".join(map(str, self.chain))
        return f"{chain} {'within' if self.is_within else 'after more than'} {self.limit}"


def in_seconds(amount: Amount) -> float:
    return amount.number * SECONDS[amount.unit]


def occurrences(pattern: Pattern, data: Sequences) -> np.ndarray:
    """The rows at which the pattern starts and fits inside its case."""
    rows = np.flatnonzero(pattern.starts(data))
    return rows if pattern.span == 1 else rows[rows + pattern.span <= _case_stops(data, rows)]


def _seconds_between(data: Sequences, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """From some rows to others; NaN where a time is missing."""
    if data.times is None:
        raise InputError("the rule speaks of time, but the data has no timestamps")
    taken = data.times[last] - data.times[first]
    return taken / np.timedelta64(1, "s") if taken.dtype.kind == "m" else taken


def durations(data: Sequences) -> np.ndarray:
    """`[cases]` seconds from first step to last; NaN for an empty case."""
    taken, filled = np.full(len(data), np.nan), data.lengths > 0
    first = data.starts[filled]
    taken[filled] = _seconds_between(data, first, first + data.lengths[filled] - 1)
    return taken


def extreme_times(chain: tuple[Pattern, ...], data: Sequences) -> list[np.ndarray]:
    """`[cases]` the seconds of the quickest chain, and of the slowest; NaN if there is none."""
    links, taken = _chains(chain, data)
    first, stop = np.searchsorted(links[0], [data.starts, data.starts + data.lengths])
    return [reduced(extreme, taken, first, stop, np.nan) for extreme in (np.fmin, np.fmax)]


def _chains(chain: tuple[Pattern, ...], data: Sequences) -> tuple[np.ndarray, np.ndarray]:
    """`[patterns, chains]` the rows at which the links start, and `[chains]` the seconds taken."""
    links = [occurrences(chain[0], data)]
    for before, pattern in itertools.pairwise(chain):
        rows = occurrences(pattern, data)
        links.append(
            np.append(rows, len(data.values))[np.searchsorted(rows, links[-1] + before.span)]
        )
    whole = np.array(links)[:, links[-1] < _case_stops(data, links[0])]
    return whole, _seconds_between(data, whole[0], whole[-1] + chain[-1].span - 1)


def _case_stops(data: Sequences, rows: np.ndarray) -> np.ndarray:
    stops = data.starts + data.lengths
    return stops[np.searchsorted(stops, rows, side="right")]


def _beyond(values: np.ndarray, comparison: str, level: float) -> np.ndarray:
    return np.fmax(values - level if comparison in ">≥" else level - values, -np.inf)


def _marked(data: Sequences, rows: np.ndarray, stops: np.ndarray, reason: str) -> list[list[Span]]:
    case = data.row_cases()[rows]
    first = data.starts[case]
    return spans_by_case(len(data), np.c_[case, rows - first, stops - first], reason)
