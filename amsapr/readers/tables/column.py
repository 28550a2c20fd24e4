"""A column, as its name and its first cells show it."""

import copy
import itertools
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from amsapr.readers.names import key
from amsapr.readers.tables import cells as cell

MOST_CLASSES = 60


class Column:
    """With no header, `name` is its number from 1. `role` is empty until it is given one."""

    def __init__(self, index: int, name: str | None, cells: Sequence[str], unit: str = "") -> None:
        self.index, self.cells, self._unit = index, cells, unit
        self.name = name or str(index + 1)
        self.header = name or ""
        self.title = repr(name) if name else str(index + 1)
        self.role = self.why = ""
        self.zone: str | None = None  # of dates that are already in UTC

    def unassigned(self) -> "Column":
        """A copy with no role, which keeps what has been worked out from the cells."""
        other = copy.copy(self)
        other.role = other.why = ""
        return other

    def give(self, role: str, why: str) -> None:
        """The first role stands."""
        if not self.role:
            self.role, self.why = role, why

    @cached_property
    def key(self) -> str:
        return key(self.header)

    @cached_property
    def kind(self) -> str:
        is_sparse = 5 * sum(map(bool, self.cells)) < len(self.cells)
        if is_sparse and "text" in map(cell.kind, self.cells):  # remarks or settings
            return "text"
        return cell.column_kind(self.cells)

    @cached_property
    def distinct(self) -> set[str]:
        return {cell.spelling(text) for text in set(self.cells) if not cell.is_missing(text)}

    @cached_property
    def changes(self) -> int:
        return sum(a != b for a, b in itertools.pairwise(self.cells))

    @cached_property
    def numbers(self) -> np.ndarray:
        """The first values, roughly; none unless they are all plain numbers."""
        try:
            return np.array([text.replace(",", ".") for text in self.cells], float)
        except ValueError:
            return np.empty(0)

    @cached_property
    def has_fractions(self) -> bool:
        texts = (cell.without_unit(text)[0].replace(",", ".") for text in self.cells[:40])
        return self.kind == "number" and any("." in cell.spelling(text) for text in texts)

    @cached_property
    def cell_unit(self) -> str:
        return cell.without_unit(next((t for t in self.cells if not cell.is_missing(t)), ""))[1]

    @property
    def unit(self) -> str:
        in_row = self._unit[1:-1] if self._unit[:1] in ("(", "[") else self._unit
        return self.cell_unit or cell.unit_in(self.name) or in_row * (in_row != "-")

    @property
    def recurs(self) -> bool:
        return 2 * len(set(self.cells)) <= len(self.cells)

    @property
    def changes_often(self) -> bool:
        return 5 * self.changes > len(self.cells)

    @cached_property
    def rises(self) -> bool:
        """Whether the numbers go up as a clock does, but for a few fresh starts."""
        steps = np.diff(self.numbers)
        return bool((steps > 0).any() and (steps >= 0).mean() >= 0.9)

    @property
    def is_filled(self) -> bool:
        return 10 * sum(map(bool, self.cells)) >= 9 * len(self.cells)

    @property
    def is_whole(self) -> bool:
        return self.kind == "number" and not self.has_fractions

    @property
    def is_discrete(self) -> bool:
        """Whether the cells could be classes: a few words or whole numbers."""
        return not self.has_fractions and len(self.distinct) <= MOST_CLASSES

    @property
    def mean_length(self) -> float:
        return sum(map(len, self.cells)) / len(self.cells)
