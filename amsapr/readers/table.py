"""Tables of any origin: a look at their first rows, then whole columns, each read by its role."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from amsapr.errors import InputError, listing
from amsapr.readers.cells import column_kind, is_missing, key, spelling
from amsapr.readers.names import NAMES
from amsapr.readers.request import Request

_TOTALS = ("total", "totals", "sum", "grandtotal")


@dataclass(frozen=True)
class Coded:
    """A column of text: row `i` holds `values[codes[i]]`."""

    codes: np.ndarray
    values: list[str]

    def at(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        return np.array(self.values, object)[self.codes[rows]]


@dataclass(frozen=True)
class Columns:
    """`numbers` is `[rows, columns]`, `texts` is by column index, and `lines` count from 1."""

    numbers: np.ndarray
    texts: dict[int, Coded]
    times: np.ndarray | None
    lines: np.ndarray
    zone: str | None = None


class Table(ABC):
    """Columns are known by their index.

    Attributes:
        name: What messages call the table.
        names: The header's cells, or "1", "2"... where there is no header.
        head: For each column, the text of its first cells.
    """

    row_word = "line"

    def __init__(
        self, name: str, header: list[str] | None, head: list[Sequence[str]], request: Request
    ) -> None:
        self.name, self.head, self.request = name, head, request
        self.has_header = header is not None
        self.names = header or [str(number + 1) for number in range(len(head))]
        self.width = len(head)
        self.kind = cache(lambda column: column_kind(head[column]))

    @abstractmethod
    def load(
        self,
        *,
        numbers: Sequence[int] = (),
        texts: Iterable[int | None] = (),
        time: Sequence[int] = (),
    ) -> Columns:
        """`time` is one column, or a date column and a time-of-day column."""

    def place(self, line: int, column: int | None = None) -> str:
        where = f"{self.name}, {self.row_word} {line}"
        return where if column is None else f"{where}, column {self.title(column)}"

    def title(self, column: int) -> str:
        named = self.has_header and self.names[column]
        return repr(named) if named else str(column + 1)

    def find(self, name: str) -> int | None:
        """The column with this name, else this name in another spelling, else this number."""
        if self.has_header and name:
            for spell in (str, key):
                found = [c for c, other in enumerate(self.names) if spell(other) == spell(name)]
                if len(found) > 1:
                    raise InputError(f"{self.name} has {len(found)} columns named {name!r}")
                if found:
                    return found[0]
        return int(name) - 1 if name.isdecimal() and 0 < int(name) <= self.width else None

    def require(self, name: str, option: str) -> int:
        if (column := self.find(name)) is None:
            has = listing(self.names, 40) if self.has_header else f"no header, {self.width} columns"
            need = f" for `{option}`" if option in self.request.given else ", which the model needs"
            raise InputError(f"{self.name} has no column {name!r}{need}; it has {has}")
        return column

    def chosen(self, option: str) -> int | None:
        """The column that the user names for this role, or that a model remembers, if present."""
        name = getattr(self.request.options, option)
        if name is None:
            return None
        if option in ("label", "group") and self.request.options.labels is not None:
            return self.find(name)  # it may be in the table of labels instead
        if option in self.request.given:
            return self.require(name, option)
        return None if name.isdecimal() and not self.is_as_trained else self.find(name)

    @cached_property
    def is_as_trained(self) -> bool:
        """Whether the column numbers that a model remembers hold in this table."""
        facts, options = self.request.facts, self.request.options
        if (facts.get("width"), facts.get("headed")) != (self.width, self.has_header):
            return False
        # After `sequence,label`, new files often come as `id,sequence`.
        label = self.find(options.label or "") if options.layout == "sequences" else None
        cells = () if label is None else self.head[label]
        labels = {spelling(cell) for cell in cells if not is_missing(cell)}
        return not labels or not labels.isdisjoint(facts.get("classes", ()))

    def named(self, role: str, taken: Iterable[int | None] = ()) -> list[int]:
        """The columns whose names suggest the role, best first."""
        if not self.has_header:
            return []
        rank = {name: index for index, name in enumerate(NAMES[role])}
        passed = {*taken, *map(self.find, self.request.options.ignore)}
        ranked = ((rank.get(key(name)), column) for column, name in enumerate(self.names))
        return [c for _, c in sorted(r for r in ranked if r[0] is not None) if c not in passed]

    def role(self, role: str, taken: Iterable[int | None] = ()) -> int | None:
        chosen = self.chosen(role)
        return chosen if chosen is not None else next(iter(self.named(role, taken)), None)

    def refuse_totals(self, columns: Columns) -> None:
        """A spreadsheet's last row of sums would pass for one more case."""
        if len(columns.lines) > 2 and (first := columns.texts.get(0)):
            last = first.values[first.codes[-1]]
            if key(last) in _TOTALS and first.codes[-1] not in first.codes[:-1]:
                place = self.place(columns.lines[-1])
                raise InputError(f"{place}: {last!r} starts a row of totals, not a case; remove it")

    def report(self, **roles: int | None) -> None:
        """Shows the user each role's column, and remembers it for new files."""
        self.request.infer(width=self.width, headed=self.has_header)
        for role, column in roles.items():
            if column is not None:
                self.request.show(role, f"column {self.title(column)}")
                self.request.infer(**{role: self.names[column] or str(column + 1)})
