"""In a table of samples: the columns of measurements, and the roles that only values show."""

import numpy as np

from amsapr.data.buffer import run_starts
from amsapr.errors import InputError
from amsapr.readers.names import NAMES, is_id, is_label, may_be_label
from amsapr.readers.roles.columns import SEARCHED, first, rises, wanted_channels
from amsapr.readers.source import Source
from amsapr.readers.tables.cells import column_kind
from amsapr.readers.tables.column import MOST_CLASSES, Column
from amsapr.readers.tables.table import Loaded, Table

_SHEET_ROWS = 1 << 20


def channel_columns(table: Table) -> list[Column]:
    """Those that are asked for, else every free column of numbers that is no id or second label."""
    wanted = [table.find(name) for name in wanted_channels(table)]
    if wanted and all(wanted) and "metric" not in table.roles:
        return list(filter(None, wanted))
    found = []
    for column in table.columns:
        if column.role not in ("", "channel") or column.kind in ("text", "date"):
            continue
        is_coordinate = column.key == "y" and any(other.key == "x" for other in table.columns)
        is_flag = may_be_label(column.header) and column.is_discrete and len(column.distinct) <= 4
        if (is_label(column.header) or is_flag) and not is_coordinate:
            column.why = "another label"
        elif table.has_header and is_id(column.header) and not column.has_fractions:
            column.why = "an id"
        elif column.header or column.kind == "number":
            found.append(column)
    found = _without_notes(found, table)
    # InfluxDB numbers its tables, and Prometheus's labels may be numbers.
    if table.named("metric") or "metric" in table.roles:
        others = [c for c in found if c.key not in NAMES["value"] and c.has_fractions]
        found = found if others else [c for c in found if c.key in NAMES["value"]] or found
    return found or [c for c in table.free if c.why == "another label" and c.kind == "number"][:1]


def order_column(table: Table) -> Column | None:
    """With no clock, whole numbers that may order the rows or show where they start again."""
    named = (c for c in table.named("order") if c.kind == "number" and not c.has_fractions)
    unnamed = (c for c in table.free[:4] if c.kind == "number" and c.changes_often and rises(c))
    return first(named if table.has_header or len(table.columns) < 3 else unnamed)


def ends_in_sums(numbers: np.ndarray) -> bool:
    """A spreadsheet's row of totals may have no word to mark it."""
    above, is_filled = numbers[:-1], np.isfinite(numbers[-1])
    if not 10 <= len(above) <= _SHEET_ROWS or not (is_filled.any() and (above[:50] % 1).any()):
        return False
    return np.allclose(np.nansum(above, axis=0)[is_filled], numbers[-1, is_filled], 1e-4, 1e-12)


def unnamed_label(table: Table, loaded: Loaded, keys: list[Column], source: Source) -> None:
    """With no header, a column of a few words that last for many samples is their label."""
    options = table.request.options
    is_labelled = source.has_class or options.labels is not None or options.incidents is not None
    if table.has_header or is_labelled:
        return
    for column in (c for c in table.free if c.kind == "text" and c in loaded.texts):
        text = loaded.texts[column]
        is_steady = 5 * len(run_starts(text.codes)) < len(text.codes)
        if 1 < len(text.values) <= MOST_CLASSES and is_steady and column not in keys:
            table.guess("label", column, "its few words last for many samples")


def refuse_interleaved(table: Table) -> None:
    """Where most times repeat, whole numbers that take turns may be hosts or parts of a second."""
    if "case" in table.roles or "time" not in table.roles or "channels" in table.request.given:
        return
    for column in (c for c in table.columns[:SEARCHED] if c.role == "channel" and c.recurs):
        cycle, numbers = len(column.distinct), column.numbers
        takes_turns = (
            cycle > 1 and numbers.size and np.array_equal(numbers[cycle:], numbers[:-cycle])
        )
        if takes_turns and not column.has_fractions:
            raise InputError(
                f"{table.name}: the times repeat for each value of column {column.title}. If "
                "those are recordings, name it as `case`; if not, leave it out with `ignore`"
            )


def _without_notes(columns: list[Column], table: Table) -> list[Column]:
    """A column that starts empty may hold numbers further down, or remarks."""
    empty = [column for column in columns if column.kind == "missing" and not column.role]
    for column, text in table.load(texts=empty).texts.items() if empty else ():
        if column_kind(text.values) in ("text", "date"):
            column.why = "text"
    return [column for column in columns if column not in empty or not column.why]
