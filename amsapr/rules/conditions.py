"""What a clause can ask of a case. `data` is always packed: its cases lie end to end."""

from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.data.spans import Span, spans_by_case
from amsapr.rules.ranges import reduced


class Event(Protocol):
    """Something that happens over a fixed number of steps. A frozen dataclass that prints itself.

    An event knows nothing of cases: conditions ignore occurrences that cross a case's end.
    """

    says_where: ClassVar[bool]  # whether "in sequence" is printed after it

    @property
    def size(self) -> int: ...

    def width(self, data: Sequences) -> int:
        """The steps that one occurrence covers."""

    def starts(self, data: Sequences) -> np.ndarray:
        """`[rows of data.values]` bool, true where an occurrence begins."""

    def column(self, data: Sequences) -> int | None:
        """The channel that it reads, if any."""

    def margins(self, data: Sequences) -> np.ndarray:
        """`[rows of data.values]`: by how much it occurs from each row; NaN or -inf if no room."""


class Condition(Protocol):
    """A yes-or-no question about a case. A frozen dataclass that prints itself."""

    @property
    def size(self) -> int: ...

    def holds(self, data: Sequences) -> np.ndarray:
        """`[cases]` bool."""

    def margins(self, data: Sequences) -> np.ndarray:
        """`[cases]`: by how much it holds, or if negative fails. May be infinite."""

    def spans(self, data: Sequences) -> list[list[Span]]:
        """For each case, the stretches that satisfy the condition, given that it holds."""


Clause = tuple[Condition, ...]


@dataclass(frozen=True)
class Window:
    """Steps `first` to `last`, both included. As in Python, 0 is the first step and -1 is `t`."""

    first: int = 0
    last: int = -1

    @property
    def width(self) -> int | None:
        """None where it depends on the case's length."""
        return self.last - self.first + 1 if (self.first < 0) == (self.last < 0) else None

    def rows(self, data: Sequences) -> tuple[np.ndarray, np.ndarray]:
        """Each case's first row inside the window, and the row after its last."""
        first = self.first + data.lengths if self.first < 0 else self.first
        stop = self.last + 1 + data.lengths if self.last < 0 else self.last + 1
        return (
            data.starts + np.minimum(np.maximum(first, 0), data.lengths),
            data.starts + np.minimum(np.maximum(stop, 0), data.lengths),
        )

    def __str__(self) -> str:
        if self == ANYWHERE:
            return "in sequence"
        return f"in window [{_step(self.first)}; {_step(self.last)}]"


ANYWHERE = Window()


@dataclass(frozen=True)
class Found:
    """The events occur inside the window, each after the end of the one before."""

    events: tuple[Event, ...]
    window: Window = ANYWHERE

    @property
    def size(self) -> int:
        return sum(event.size for event in self.events)

    def holds(self, data: Sequences) -> np.ndarray:
        first, stop = self.window.rows(data)
        *earlier, last = self.events
        for event in earlier:
            first = _next_start(event, data, first) + event.width(data)
        return _occurrences(last, data, first, stop) > 0

    def margins(self, data: Sequences) -> np.ndarray:
        """The best of one event's places. A chain has 0 if it holds, else -1."""
        if len(self.events) > 1:
            return self.holds(data) - 1.0
        (event,), (first, stop) = self.events, self.window.rows(data)
        best = reduced(np.fmax, event.margins(data), first, stop - event.width(data) + 1, np.nan)
        return np.fmax(best, -np.inf)

    def spans(self, data: Sequences) -> list[list[Span]]:
        if len(self.events) == 1:
            return _every_span(self.events[0], self.window, data, str(self))
        found: list[list[Span]] = [[] for _ in range(len(data))]
        first, reason = self.window.rows(data)[0], str(self)
        for event in self.events:
            width, column = event.width(data), event.column(data)
            first = _next_start(event, data, first) + width
            for spans, stop in zip(found, (first - data.starts).tolist(), strict=True):
                spans.append(Span(stop - width, stop, 1.0, reason, column))
        return found

    def __str__(self) -> str:
        text = " followed later by ".join(map(str, self.events))
        span = getattr(self.events[0], "span", None) if len(self.events) == 1 else None
        if span is not None and span == self.window.width:
            return f"{text} at {'position ' * (self.window.first >= 0)}{_step(self.window.first)}"
        return _placed(text, self.events[-1], self.window)


@dataclass(frozen=True)
class Count:
    """The event begins at `low` to `high` different steps of the window. They may overlap."""

    event: Event
    low: int = 0
    high: int | None = None
    window: Window = ANYWHERE

    @property
    def size(self) -> int:
        return self.event.size

    def holds(self, data: Sequences) -> np.ndarray:
        counts = _occurrences(self.event, data, *self.window.rows(data))
        return _within(counts, self.low, self.high)

    def margins(self, data: Sequences) -> np.ndarray:
        counts = _occurrences(self.event, data, *self.window.rows(data))
        return _inside_by(counts, self.low, self.high)

    def spans(self, data: Sequences) -> list[list[Span]]:
        return _every_span(self.event, self.window, data, str(self))

    def __str__(self) -> str:
        quantity = _placed(f"count of {self.event}", self.event, self.window)
        return _bounded(quantity, self.low, self.high)


@dataclass(frozen=True)
class Length:
    """The case has `low` to `high` steps."""

    low: int = 0
    high: int | None = None

    size: ClassVar[int] = 1

    def holds(self, data: Sequences) -> np.ndarray:
        return _within(data.lengths, self.low, self.high)

    def margins(self, data: Sequences) -> np.ndarray:
        return _inside_by(data.lengths, self.low, self.high)

    def spans(self, data: Sequences) -> list[list[Span]]:
        return [[] for _ in range(len(data))]

    def __str__(self) -> str:
        return _bounded("length of sequence", self.low, self.high)


@dataclass(frozen=True)
class Not:
    condition: Condition

    @property
    def size(self) -> int:
        return self.condition.size

    def holds(self, data: Sequences) -> np.ndarray:
        return ~self.condition.holds(data)

    def margins(self, data: Sequences) -> np.ndarray:
        return -self.condition.margins(data)

    def spans(self, data: Sequences) -> list[list[Span]]:
        return [[] for _ in range(len(data))]

    def __str__(self) -> str:
        return f"not {self.condition}"


def negation(condition: Condition) -> Condition:
    return condition.condition if isinstance(condition, Not) else Not(condition)


def clause_text(clause: Clause) -> str:
    return " and ".join(map(str, clause)) or "true"


def _occurrences(event: Event, data: Sequences, first: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """How many occurrences lie wholly in each range of rows `first:stop`."""
    # A running total over 64-bit words costs a 64th of one over rows.
    starts = event.starts(data)
    words = np.zeros(len(starts) // 64 + 1, "<u8")
    words.view(np.uint8)[: (len(starts) + 7) // 8] = np.packbits(starts, bitorder="little")
    totals = np.cumsum(np.bitwise_count(words), dtype=np.int64)

    def before(rows: np.ndarray) -> np.ndarray:
        word = rows >> 6
        return totals[word] - np.bitwise_count(words[word] >> (rows & 63).view(np.uint64))

    end = np.maximum(stop - event.width(data) + 1, 0)
    return before(end) - before(np.minimum(first, end))


def _next_start(event: Event, data: Sequences, rows: np.ndarray) -> np.ndarray:
    """The first occurrence at or after each row; past the data's end where there is none."""
    starts = np.flatnonzero(event.starts(data))
    return np.append(starts, len(data.values))[np.searchsorted(starts, rows)]


def _every_span(event: Event, window: Window, data: Sequences, reason: str) -> list[list[Span]]:
    """Each case's occurrences in the window, joined where they overlap."""
    starts, width = np.flatnonzero(event.starts(data)), event.width(data)
    first, stop = window.rows(data)
    case = np.searchsorted(data.starts, starts, side="right") - 1
    inside = (starts >= first[case]) & (starts + width <= stop[case])
    starts, case = starts[inside], case[inside]
    opens = np.diff(starts, prepend=-width) >= width
    steps = starts - data.starts[case]
    marks = np.c_[case[opens], steps[opens], steps[np.roll(opens, -1)] + width]
    return spans_by_case(len(data), marks, reason, event.column(data))


def _within(values: np.ndarray, low: int, high: int | None) -> np.ndarray:
    return values >= low if high is None else (values >= low) & (values <= high)


def _inside_by(values: np.ndarray, low: int, high: int | None) -> np.ndarray:
    """The distance to the nearer bound that the text names."""
    above = values - float(low)
    if high is None:
        return above
    return np.minimum(above, high - values) if low else high - above


def _bounded(quantity: str, low: int, high: int | None) -> str:
    if high is None:
        return f"{quantity} ≥ {low}"
    if low == high:
        return f"{quantity} = {low}"
    return f"{low} ≤ {quantity} ≤ {high}" if low else f"{quantity} ≤ {high}"


def _placed(text: str, event: Event, window: Window) -> str:
    return f"{text} {window}" if event.says_where or window != ANYWHERE else text


def _step(index: int) -> str:
    return str(index + 1) if index >= 0 else "t" if index == -1 else f"t{index + 1}"
