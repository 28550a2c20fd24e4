"""Tables of any origin: a look at their first rows, then whole columns, each read by its role."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from amsapr.data.buffer import Buffer, taken
from amsapr.errors import InputError, listing
from amsapr.readers.names import NAMES, matching
from amsapr.readers.request import Request
from amsapr.readers.tables import cells as cell
from amsapr.readers.tables.clock import Clock, from_numbers
from amsapr.readers.tables.coded import Coded, as_coded
from amsapr.readers.tables.column import Column
from amsapr.readers.text import tidy


@dataclass(frozen=True)
class Block:
    """Some rows.

    Attributes:
        cells: By column index: a `Coded`, a sequence of text, or an array that is already typed.
        numbers: The columns asked for as numbers, if they came as such.
    """

    lines: np.ndarray
    cells: dict[int, Any]
    numbers: np.ndarray | None = None
    zone: str | None = None


@dataclass(frozen=True)
class Wanted:
    numbers: Sequence[Column]
    texts: Sequence[Column]
    time: Sequence[Column]
    decimal: str | None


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
        lists: The cells of those columns that hold a list or an array in each.
        standard: The columns to which the file's format gives a role.
        rate: Samples a second, where the file says so apart from its rows; `start` likewise.
    """

    name: str
    columns: list[Column]
    has_header: bool
    rows: int
    blocks: Callable[[Wanted], Iterator[Block]]
    request: Request
    row_word: str = "line"
    lists: dict[int, list[Any]] | None = None
    standard: dict[str, str] | None = None
    rate: float | None = None
    start: np.datetime64 | None = None

    def __post_init__(self) -> None:
        self.roles: dict[str, Column] = {}
        self.names = [column.header for column in self.columns]

    @property
    def free(self) -> list[Column]:
        return [column for column in self.columns if not column.role]

    def take(self, role: str, column: Column | None, why: str) -> Column | None:
        """Gives the role to the column, unless another has it. Returns the one that has it."""
        if column is not None and role not in self.roles:
            self.roles[role] = column
            column.role, column.why = column.role or role, column.why or why
        return self.roles.get(role)

    def guess(self, role: str, column: Column | None, why: str) -> Column | None:
        """As `take`, and tells the user."""
        if column is not None and role not in self.roles and self.request.training:
            oddity = f"column {column.title} is taken for the {role}, as {why}; see `{role}`"
            self.request.remark(oddity, self.name)
        return self.take(role, column, why)

    def named(self, role: str) -> list[Column]:
        """The free columns whose names hint at the role, best first."""
        found = [column for column in self.free if column.key in NAMES[role]]
        return sorted(found, key=lambda column: NAMES[role].index(column.key))

    def find(self, name: str) -> Column | None:
        """The column with this name, else this name in another spelling, else this number."""
        found = matching(name, self.names) if name else []
        if len(found) > 1:
            raise InputError(f"{self.name} has {len(found)} columns named {name!r}")
        if not found and name.isdecimal() and 0 < int(name) <= len(self.columns):
            found = [int(name) - 1]
        return self.columns[found[0]] if found else None

    def require(self, name: str, option: str) -> Column:
        if (column := self.find(name)) is None:
            has = listing(self.names, 40) if self.has_header else f"{len(self.names)}, unnamed"
            need = f" for `{option}`" if option in self.request.given else ", which the model needs"
            raise InputError(f"{self.name} has no column {name!r}{need}; it has {has}")
        return column

    def place(self, line: int, column: Column | None = None) -> str:
        where = f"{self.name}, {self.row_word} {line}"
        return where if column is None else f"{where}, column {column.title}"

    def load(
        self,
        *,
        numbers: Sequence[Column] = (),
        texts: Iterable[Column | None] = (),
        time: Sequence[Column] = (),
    ) -> Loaded:
        """`time` is one column, or a date column and a time-of-day column."""
        self.request.use("decimal", "dates")
        coded = [column for column in dict.fromkeys(texts) if column]
        shown = list(chain(*(c.cells for c in [*numbers[:100], *time] if c.kind == "number")))
        decimal = self.request.options.decimal or cell.decimal_mark(shown, self.name)
        values, lines, typed_times, zone = Buffer(), Buffer(), None, None
        codes, seen = {c: Buffer() for c in coded}, {c: dict[str, int]() for c in coded}
        clock_name = f"{time[0].header} {time[0].unit}".strip() if time else ""
        clock = Clock(clock_name, decimal, self.request)
        for block in self.blocks(Wanted(numbers, coded, time, decimal)):
            lines.append(block.lines)
            values.append(self._numbers(block, numbers, decimal))
            for column, known in seen.items():
                text = as_coded(block.cells[column.index])
                recoded = [known.setdefault(tidy(value), len(known)) for value in text.values]
                codes[column].append(np.array(recoded, np.int32)[text.codes])
            stamps = [block.cells[column.index] for column in time]
            if (
                len(stamps) == 1
                and isinstance(stamps[0], np.ndarray)
                and np.isfinite(stamps[0]).all()
            ):
                typed_times, zone = stamps[0], block.zone  # such a table is a single block
            elif stamps:
                clock.add(_joined(stamps), lambda row, at=block.lines: self.place(at[row], time[0]))  # type: ignore[misc]
        if not lines.rows:
            raise InputError(f"{self.name} has no rows of data")
        times = typed_times
        if time and typed_times is None:
            times, zone = clock.times(), clock.zone
        elif typed_times is not None and typed_times.dtype.kind != "M":
            times = from_numbers(typed_times.astype(float), clock_name, self.request)
        found = {column: Coded(codes[column].array(), list(seen[column])) for column in coded}
        return Loaded(values.array(), found, times, lines.array(), zone)

    def _numbers(self, block: Block, columns: Sequence[Column], decimal: str | None) -> np.ndarray:
        if block.numbers is not None:
            return block.numbers
        numbers = np.empty((len(block.lines), len(columns)))
        for index, column in enumerate(columns):
            values = block.cells[column.index]
            if (
                isinstance(values, np.ndarray)
                and values.dtype.kind != "M"
                and not np.isinf(values).any()
            ):
                numbers[:, index] = values
                continue
            is_plain = isinstance(values, list | tuple)
            text = Coded(np.arange(len(values)), values) if is_plain else as_coded(values)

            def locate(code: int, text: Coded = text, column: Column = column) -> str:
                return self.place(block.lines[np.argmax(text.codes == code)], column)

            parsed = cell.to_numbers(text.values, decimal, locate, column.cell_unit)
            for code in np.flatnonzero(np.isnan(parsed)).tolist():
                if cell.is_error(text.values[code]):
                    self.request.remark("spreadsheet errors are read as gaps", locate(code))
                    break
            numbers[:, index] = parsed[text.codes]
        return numbers


def _joined(columns: list[Any]) -> Any:
    if len(columns) == 1 and not isinstance(columns[0], Coded | np.ndarray):
        return columns[0]
    if len(columns) == 1:
        return as_coded(columns[0]).at().tolist()
    return [" ".join(parts) for parts in zip(*(as_coded(c).at() for c in columns), strict=True)]
