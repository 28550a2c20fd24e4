"""From the lines of a stream to rows, read as a file of them would be, less the malformed ones."""

import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from amsapr.data.clock import clock_kind
from amsapr.data.sequences import Sequences
from amsapr.errors import InputError, Notice
from amsapr.readers import read_text
from amsapr.readers.names import NAMES, key
from amsapr.scanning.plan import Plan

INPUT = "the input"
_LONGEST_HEAD = 12  # lines
_WORD = re.compile(r"(?i)\b(?!nan|inf|utc|gmt)[a-z]{3}")
_EITHER_ORDER = re.compile(r"(?<![\d/-])\d\d?([-/])\d\d?\1\d{2,4}\b")


@dataclass
class Rows:
    """Each batch of lines is read below the stream's head: its header, with any lines about it.

    Attributes:
        like, options: As `read` takes them.
        report: Is told of each line that cannot be read, and why.
        head: None until a row has been read.
    """

    plan: Plan
    like: dict[str, Any]
    options: dict[str, Any]
    report: Callable[[str], None]
    head: list[str] | None = None
    _top: list[str] | None = field(default_factory=list)  # the lines so far above any row
    _fault: InputError | None = None
    _clock: str | None = None
    _latest: np.ndarray | None = None
    _settled: dict[str, Any] = field(default_factory=dict)

    def begin_again(self) -> None:
        """Another file or pipe may bring another header, the same one, or none."""
        self._top = []

    def chunks(self, lines: list[str]) -> Iterator[Sequences]:
        pending = (line for line in lines if line.strip())
        while self._top is not None and (line := next(pending, None)) is not None:
            yield from self._first_row(line)
        yield from self._halves([line for line in pending if line not in (self.head or ())])

    def finish(self) -> None:
        """Refuses a stream that ended before any row could be read."""
        if self.head is None:
            raise self._fault or InputError("the input has no rows")

    def _first_row(self, line: str) -> Iterator[Sequences]:
        """The head is the lines above under which this one reads as a row."""
        top, earlier = self._top or [], [self.head] if self.head else []
        heads = [top[:count] for count in range(len(top), 0, -1)]
        heads += [[header] for header in top[1:]] + earlier + [[]]
        for head in () if self._is_header(line) else heads:
            self._settled = self._settled_by(head, line)
            try:
                chunk = self._read(head, [line])
            except InputError as error:
                self._fault = error if head == top[:1] else self._fault
                continue
            is_by_place = not (head or chunk.channels or chunk.is_symbolic)
            if is_by_place and (_WORD.search(line) or any(map(_WORD.search, top))):
                break  # a title; or the columns would be taken against a header that did not fit
            is_dated = chunk.times is not None and self.plan.kind != "log"
            if is_dated and _EITHER_ORDER.search(line) and not self._option("dates"):
                raise InputError("a stream's dates may be day-first or month-first; set `dates`")
            kept = head if head == self.head else self._least(head, line, chunk)
            for passed in (passed for passed in top if passed not in kept):
                self.report(f"the line {passed[:80]!r} is left out: it is no header and no row")
            self.head, self._top, self._clock = kept, None, clock_kind(chunk.times)
            yield chunk
            return
        self._top = [*top, line]
        if len(self._top) > _LONGEST_HEAD:
            self.finish()
            self.report(f"the first {len(self._top)} lines are left out: {self._fault}")
            self._top, self._settled = None, self._settled_by(self.head or [], line)

    def _settled_by(self, head: list[str], line: str) -> dict[str, Any]:
        """Options for what a file shows by its values, and a few rows cannot."""
        if self.plan.kind != "signal":
            return {}
        if self._option("metric"):
            raise InputError("a live scan needs a column for each channel, not a row for each")
        names = _cells(line if line.startswith("{") else ",".join(head))
        hosts = (name for name in names if key(name) in NAMES["host"])
        settled = {"layout": "samples", "case": None if self._option("case") else next(hosts, None)}
        return settled | {"decimal": "," if ";" in line and "," in line else None}

    def _least(self, head: list[str], line: str, chunk: Sequences) -> list[str]:
        """Without the last lines if they change nothing, as bad rows below a header do not."""
        for count in range(1, len(head)):
            try:
                other = self._read(head[:count], [line])
            except InputError:
                continue
            if (other.channels, other.channel_units) == (chunk.channels, chunk.channel_units):
                return head[:count]
        return head

    def _is_header(self, line: str) -> bool:
        """Alone, a header could pass for a line of tokens."""
        options = ("sequence", "activity", "message")
        names = {name for option in options for name in np.ravel(self._option(option) or [])}
        is_named = not line.startswith("{") and names.intersection(_cells(line))
        return bool(is_named) or line in (self.head or ())

    def _halves(self, lines: list[str]) -> Iterator[Sequences]:
        if not lines:
            return
        try:
            chunk = self._read(self.head or [], lines)
        except InputError as error:
            if len(lines) > 1:
                yield from self._halves(lines[: len(lines) // 2])
                yield from self._halves(lines[len(lines) // 2 :])
            elif not self._option("session"):  # many lines of a log belong to no session
                self.report(f"the row {lines[0][:80]!r} is left out: {error}")
        else:
            yield chunk

    def _read(self, head: list[str], lines: list[str]) -> Sequences:
        """Of a few lines the reader may make another kind of file, or take one for a remark."""
        text = "\n".join([*head, *lines, ""])
        options = self._settled | {
            name: value for name, value in self.options.items() if value is not None
        }
        # The monitor says what is odd, since it sees across batches.
        with warnings.catch_warnings(action="ignore", category=Notice):
            data = read_text(text, INPUT, like=self.like, **options).data
            self.plan.model.schema.aligned(replace(data, times=None))
        rows = len(data) if has_whole_cases(data) else data.lengths.sum()
        if rows != len(lines) and not self._option("session"):
            raise InputError("it does not read as one row")
        if (data.read_options or {}).get("layout") == "log":
            data = self._on_the_logs_clock(data)
        if self._clock not in (None, clock_kind(data.times)):
            raise InputError("its time is not like those before it")
        return as_one_log(self.plan, data)

    def _on_the_logs_clock(self, data: Sequences) -> Sequences:
        """Lines with no time, as in a stack trace, have that of the line before."""
        if self._clock == "none":
            return replace(data, times=None, zone=None)
        if data.times is not None:
            self._latest = data.times.max(keepdims=True)
        elif self._latest is not None:
            return replace(data, times=self._latest.repeat(len(data.values)))
        elif self.plan.seconds:
            raise InputError("it has no time")
        return data

    def _option(self, name: str) -> Any:
        return self.options.get(name) or self.like.get(name)


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in re.findall(r'[^,;|\t"]+', line)]


def has_whole_cases(data: Sequences) -> bool:
    """Whether each line was a case of its own."""
    layout = (data.read_options or {}).get("layout")
    return data.ids is not None and layout in ("lines", "sequences", "series")


def as_one_log(plan: Plan, data: Sequences) -> Sequences:
    """Lines of one token each are the events of a log, not so many cases of one event."""
    are_tokens = has_whole_cases(data) and (data.lengths == 1).all()
    if not (are_tokens and plan.kind == "log" and plan.model.schema.length > 1):
        return data
    firsts = np.sort(np.unique(np.asarray(data.sources), return_index=True)[1])
    return replace(data[firsts], lengths=np.diff(firsts, append=len(data)), ids=None)
