"""Tables of any origin: a look at their first rows, then whole columns, each read by its role."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from amsapr.data.buffer import Buffer, taken
from amsapr.errors import InputError, listing
from amsapr.readers.names import NAMES, distinct, matching
from amsapr.readers.request import Request
from amsapr.readers.tables import cells as cell
from amsapr.readers.tables.clock import Clock
from amsapr.readers.tables.coded import Coded, as_coded
from amsapr.readers.tables.column import Column
from amsapr.readers.text import tidy

_NAMING = ("label", "group", "case", "metric", "file", "activity", "start", "end")
_CLOCK = ("time", "time of day", "half of day")
_ALWAYS_USED = ("channel", "step", "chain", "order", "attribute", "ignored", *_CLOCK[1:])
_CONTENTS = {"text": "text", "date": "dates", "number": "numbers", "missing": "empty"}

# Some rows' lines, and by its index each column: an array, a `Coded`, or Arrow's text.
Block = tuple[np.ndarray, dict[int, Any]]


@dataclass(frozen=True)
class Loaded:
    """Whole columns. `numbers` is `[rows, columns]`, and `lines` count from 1."""

    numbers: np.ndarray
    texts: dict[Column, Coded]
    times: np.ndarray | None
    lines: np.ndarray
    zone: str | None = None

    def __getitem__(self, rows: np.ndarray) -> "Loaded":
        return replace(
            self,
            numbers=taken(self.numbers, rows),
            texts={c: Coded(taken(t.codes, rows), t.values) for c, t in self.texts.items()},
            times=None if self.times is None else taken(self.times, rows),
            lines=taken(self.lines, rows),
        )


@dataclass
class Table:
    """Columns, and the roles that they have been given so far.

    Attributes:
        rows: About how many there are.
        blocks: Reads columns as "number", "text", "time" or ISO "stamp", given the decimal mark.
        is_ragged: The rows have any lengths, and the columns are as many as the longest has.
        lists: The cells of those columns that hold a list or an array in each.
        standard: The columns to which the file's format gives a role.
        rate: Samples a second, where the file says so apart from its rows; `start` likewise.
    """

    name: str
    columns: list[Column]
    has_header: bool
    rows: int
    blocks: Callable[[dict[int, str], str | None], Iterator[Block]]
    request: Request
    row_word: str = "line"
    is_ragged: bool = False
    lists: dict[int, list[Any]] | None = None
    standard: dict[str, str] | None = None
    rate: float | None = None
    start: np.datetime64 | None = None

    def __post_init__(self) -> None:
        self.roles: dict[str, Column] = {}
        self.names = distinct([column.header or column.name for column in self.columns])
        for column, name in zip(self.columns, self.names, strict=True):
            column.name = name

    @property
    def free(self) -> list[Column]:
        return [column for column in self.columns if not column.role]

    @property
    def clock(self) -> list[Column]:
        """The column of times, or those that a time is split over."""
        return [self.roles[role] for role in _CLOCK if role in self.roles]

    @property
    def is_as_trained(self) -> bool:
        """Whether the column numbers that a model remembers hold in this table."""
        facts, options = self.request.facts, self.request.options
        if (facts.get("width"), facts.get("headed")) != (len(self.columns), self.has_header):
            return False
        # After `sequence,label`, new files often come as `id,sequence`.
        label = self.find(options.label or "") if options.layout == "sequences" else None
        labels = label.distinct if label else set()
        return not (labels and labels.isdisjoint(facts.get("classes", ())))

    @property
    def chosen_channels(self) -> tuple[str, ...]:
        """Those that the user names, or that a model remembers if they can hold here."""
        names = self.request.options.channels
        if "channels" in self.request.given or self.has_header:
            return names
        return names if self.is_as_trained and all(map(str.isdecimal, names)) else ()

    def chosen(self, option: str) -> Column | None:
        """The column that the user names for a role, or that a model remembers, if present."""
        options = self.request.options
        name = getattr(options, option)
        name = next(iter(name), None) if isinstance(name, tuple) else name
        if name is None:
            return None
        if option in ("label", "group") and self.request.has_side_labels:  # it may be there instead
            return self.find(name) if option == "group" or options.labels is None else None
        if option in self.request.given:
            return self.require(name, option)
        return None if name.isdecimal() and not self.is_as_trained else self.find(name)

    def take(self, role: str, column: Column | None, why: str) -> Column | None:
        """Gives the role to the column, unless another has it. Returns the one that has it."""
        if column is not None and role not in self.roles:
            self.roles[role] = column
            column.give(role, why)
        return self.roles.get(role)

    def named(self, role: str) -> list[Column]:
        """The free columns whose names hint at the role, best first."""
        found = [column for column in self.free if column.key in NAMES[role]]
        return sorted(found, key=lambda column: NAMES[role].index(column.key))

    def find(self, name: str) -> Column | None:
        """The column with this name, else this name in another spelling, else this number."""
        found = matching(name, self.names)
        if len(found) > 1:
            raise InputError(f"{self.name} has {len(found)} columns named {name!r}")
        return self.columns[found[0]] if found else None

    def require(self, name: str, option: str) -> Column:
        if (column := self.find(name)) is None:
            has = listing(self.names, 40) if self.has_header else f"{len(self.names)}, unnamed"
            need = f" for `{option}`" if option in self.request.given else ", which the model needs"
            raise InputError(f"{self.name} has no column {name!r}{need}; it has {has}")
        if option != "channels" and [c.header for c in self.columns].count(name) > 1:
            raise InputError(f"{self.name} has several columns named {name!r}; give a number")
        return column

    def report(self, *roles: str) -> None:
        """Shows the roles that the layout uses, remembers them, and names the columns left over."""
        request, unused = self.request, []
        request.infer(width=len(self.columns), headed=self.has_header)
        for role in (role for role in roles if role in self.roles):
            request.use(role)
            request.show(role, f"column {self.roles[role].title}")
            request.infer(**{role: self.roles[role].name})
        for column in (c for c in self.columns if c.role not in (*roles, *_ALWAYS_USED)):
            if column.role or not column.why:
                column.why = _CONTENTS[column.kind]
            column.role = "unused"
            if column.header or (column.kind != "missing" and not self.has_header):
                unused.append(f"column {column.title} ({column.why})")
        if unused and request.training:
            shown = ", ".join(unused[:12]) + f" and {len(unused) - 12} more" * (len(unused) > 12)
            request.remark(f"left out: {shown}", self.name)
        if not request.columns:
            request.columns += [(column.name, column.role, column.why) for column in self.columns]

    def check_names(self, loaded: Loaded, *roles: str) -> None:
        """Among the names of cases or groups, "NA" is one, but an empty cell is refused."""
        for role in (role for role in roles if role in self.roles):
            names = loaded.texts[self.roles[role]]
            if "" in names.values and (is_bare := names.codes == names.values.index("")).any():
                place = self.place(loaded.lines[is_bare.argmax()], self.roles[role])
                raise InputError(f"{place}: the {role} is missing")

    def texts(self, loaded: Loaded, role: str, rows: Any = slice(None)) -> Any:
        """The cells of the column that has the role, or None."""
        return loaded.texts[self.roles[role]].at(rows) if role in self.roles else None

    def place(self, line: int, column: Column | None = None) -> str:
        where = f"{self.name}, {self.row_word} {line}"
        return where if column is None else f"{where}, column {column.title}"

    def load(
        self,
        *,
        numbers: Sequence[Column] = (),
        texts: Iterable[Column] = (),
        time: Sequence[Column] = (),
    ) -> Loaded:
        """Labels and names come too. `time` is one column, or the parts of a time."""
        named = [column for role, column in self.roles.items() if role in _NAMING]
        request, coded = self.request, list(dict.fromkeys([*named, *texts]))
        request.use("decimal", "dates")
        shown = [text for c in [*numbers[:100], *time] if c.kind == "number" for text in c.cells]
        decimal = request.options.decimal or cell.decimal_mark(shown, self.name)
        wanted = {column.index: "number" for column in numbers}
        wanted |= {c.index: "text" for c in numbers if c.cell_unit or c.cells[0].isalpha()}
        for column in time:  # 20240131 may be a date
            is_count = column.kind == "number" and "date" not in column.key
            is_stamp = len(time) == 1 and re.fullmatch(r"\d{4}-\d\d-\d\d[T \d:.]*", column.cells[0])
            wanted[column.index] = "number" if is_count else "stamp" if is_stamp else "time"
        wanted |= {column.index: "text" for column in coded}
        values, lines = Buffer(), Buffer()
        codes, seen = {c: Buffer() for c in coded}, {c: dict[str, int]() for c in coded}
        clock = Clock(f"{time[0].header} {time[0].unit}".strip() if time else "", decimal, request)
        for at, cells in self.blocks(wanted, decimal):
            lines.append(at)
            block = np.empty((len(numbers), len(at)))
            for index, column in enumerate(numbers):
                block[index] = self._numbers(cells[column.index], at, column, decimal)
            values.append(block.T)
            for column, known in seen.items():
                text = as_coded(cells[column.index])
                recoded = [known.setdefault(tidy(value), len(known)) for value in text.values]
                codes[column].append(np.array(recoded, np.int32)[text.codes])
            if time:
                stamps = _joined([cells[column.index] for column in time])
                clock.add(stamps, partial(self._place_of, at, time[0]))
        if not lines.rows:
            raise InputError(f"{self.name} has no rows of data")
        found = {c: Coded(codes[c].array(), _names(c, seen[c])) for c in coded}
        times, zone = (clock.times(), clock.zone or time[0].zone) if time else (None, None)
        return Loaded(values.array(), found, times, lines.array(), zone)

    def _numbers(self, values: Any, lines: np.ndarray, column: Column, decimal: str | None) -> Any:
        are_parsed = isinstance(values, np.ndarray) and values.dtype.kind != "M"
        if are_parsed and not np.isinf(values).any():
            return values
        text = as_coded(values)

        def locate(code: int) -> str:
            return self.place(lines[np.argmax(text.codes == code)], column)

        parsed = cell.to_numbers(text.values, decimal, locate, column.cell_unit)
        for code in np.flatnonzero(np.isnan(parsed)).tolist():
            if cell.is_error(text.values[code]):
                self.request.remark("spreadsheet errors are read as gaps", locate(code))
        return parsed[text.codes]

    def _place_of(self, lines: np.ndarray, column: Column, row: int) -> str:
        return self.place(lines[row], column)


def _names(column: Column, texts: Iterable[str]) -> list[str]:
    """A spreadsheet or pandas may write every id as 7.0."""
    is_id = column.role in ("case", "group") or column.key in NAMES["case"]
    are_whole = is_id and all(re.fullmatch(r"\d+\.0", text) for text in texts)
    return [text.removesuffix(".0") for text in texts] if are_whole else list(texts)


def _joined(columns: list[Any]) -> Any:
    """Times as a clock takes them: already typed, or as text."""
    first, *others = columns
    is_faulty = isinstance(first, np.ndarray) and not np.isfinite(first).all()
    if not (others or is_faulty or isinstance(first, Coded)):
        return first
    return list(map(" ".join, zip(*(as_coded(column).at() for column in columns), strict=True)))
