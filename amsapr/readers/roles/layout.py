"""What the rows of a table are: files, events, sequences, whole series or samples."""

import re
from pathlib import Path

import numpy as np

from amsapr.readers.files import suffix
from amsapr.readers.registry import SUFFIXES
from amsapr.readers.roles.columns import first, holds_classes
from amsapr.readers.roles.events import find_events
from amsapr.readers.roles.numbers import are_rows_series
from amsapr.readers.roles.sequences import find_sequences, step_runs
from amsapr.readers.source import Source
from amsapr.readers.tables.column import Column
from amsapr.readers.tables.table import Table

_CHANNEL_WORD = re.compile(r"ch|s$|e$|sensor|eeg|emg|ecg|electrode|lead|axis|acc|signal|metric")


def layout_of(table: Table, source: Source) -> str:
    """Also gives out the roles that make the layout what it is."""
    given = table.request.options.layout if "layout" in table.request.given else None
    if given == "manifest" or (not (given or source.is_member) and file_column(table)):
        return "manifest"
    if given in (None, "events", "log") and (find_events(table, is_sure=bool(given)) or given):
        return "events"
    if given in (None, "sequences", "lines") and (find_sequences(table) or given):
        return "sequences"
    return given or ("series" if _is_series(table, source) else "samples")


def file_column(table: Table) -> Column | None:
    """A column of file names. In a long table or an event log they would repeat."""
    if table.named("sequence") or "sequence" in table.roles:
        return None
    for column in [*table.named("file"), *table.columns[:8]]:
        names = (suffix(Path(cell[-200:].replace("\0", ""))) for cell in column.cells[:3])
        if not column.recurs and all(name and name in SUFFIXES for name in names):
            return column
    if len(table.columns) > 4 or "time" in table.roles:
        return None
    named = (c for c in table.named("file") if c.key.startswith(("file", "path")))
    return first(column for column in named if len(set(column.cells)) == len(column.cells))


def _is_series(table: Table, source: Source) -> bool:
    request, columns = table.request, table.columns
    time, label = table.roles.get("time"), table.roles.get("label")
    if request.whole or (time and (table.has_header or time.kind == "date" or len(columns) < 200)):
        return False
    if table.has_header:
        runs = step_runs(table.columns)
        if request.layout in ("series", "samples") or not runs:
            return bool(runs) and request.layout == "series"
        if source.is_member or request.options.window:
            return False
        columns, prefix = runs[0], runs[0][0].key.rstrip("0123456789")
        if prefix in ("t", "step", "time") or (label and label.changes_often):
            return True
        if _CHANNEL_WORD.match(prefix) and len(runs) == 1:
            return False
    elif len(columns) >= 4 and table.rows > 1 and not (request.options.window or source.has_class):
        # A label that jumps about from row to row does not label samples.
        ends = [] if request.options.layout else [columns[0], columns[-1]]
        ends = [column for column in ends if holds_classes(column, request)]
        if columns[1].has_fractions and any(column.changes_often for column in ends):
            return True
        if len(columns) >= 8 and columns[0] in ends and len(columns[0].distinct) > 1:
            return True
    head = [c.numbers for c in columns[:300] if len(c.numbers) and c is not label]
    return are_rows_series(np.array(head).T, table.rows, len(columns), source, request)
