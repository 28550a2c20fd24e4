"""What the rows of a table are: files, events, sequences, whole series or samples."""

import re
from collections import Counter
from itertools import groupby
from pathlib import Path

import numpy as np

from amsapr.errors import InputError
from amsapr.readers.files import suffix
from amsapr.readers.names import may_be_id
from amsapr.readers.registry import SUFFIXES
from amsapr.readers.request import Request
from amsapr.readers.roles.columns import SEARCHED, assign, candidates, holds_classes
from amsapr.readers.roles.events import find_events
from amsapr.readers.roles.lines import roughness
from amsapr.readers.source import Source
from amsapr.readers.tables.cells import kind
from amsapr.readers.tables.column import Column
from amsapr.readers.tables.table import Table

_CHANNEL_WORD = re.compile(r"ch|s$|e$|sensor|eeg|emg|ecg|electrode|lead|axis|acc|signal|metric")
_MANY_MEASUREMENTS, _LONG_TEXT, _FEWEST_STEPS, _SERIES_WIDTH = 8, 8, 4, 24
_SMOOTHER = 0.7  # by this factor one direction must beat the other


def layout_of(table: Table, source: Source) -> str:
    """Also gives out the roles that make the layout what it is."""
    given = table.request.given_layout or ("series" if table.is_ragged else None)
    if given == "manifest" or (not (given or source.is_member) and _find_files(table)):
        return "manifest"
    if given in (None, "events", "log") and (find_events(table, is_sure=bool(given)) or given):
        return "events"
    if given in (None, "sequences", "lines") and (_find_sequences(table) or given):
        return "sequences"
    return given or ("series" if _is_series(table, source) else "samples")


def are_rows_series(
    corner: np.ndarray, rows: int, width: int, source: Source, request: Request
) -> bool:
    """Whether a row of bare numbers is a case rather than a sample, by the way that they vary."""
    options = request.options
    if request.given_layout:
        return request.given_layout == "series"
    if width == 1 or request.whole or options.window or options.incidents is not None:
        return False
    if options.layout in ("series", "samples"):
        # A model of whole series or of one channel has no use for this many channels.
        trained = request.facts.get("width", 0)
        is_wide = width >= _SERIES_WIDTH or (width > 3 and abs(width - trained) <= 1)
        return is_wide and (options.layout == "series" or trained == 1)
    if source.is_member or width < _SERIES_WIDTH or (rows < 10 and width > 200 * rows):
        return False
    if request.layout in ("series", "samples") or options.labels is not None:
        return request.layout != "samples"
    down, along = roughness(corner), roughness(corner.T)
    is_series = not (rows > 2 * width and down < _SMOOTHER * along)
    if is_series and rows > 20 * width and not along < _SMOOTHER * down:
        raise InputError(
            f"{source.name} may be one recording of {width} channels, or a series of {width} "
            "samples on each row; set `layout` to 'samples' or 'series'"
        )
    what = "a series" if is_series else "a sample, as values run smoothly down"
    request.remark(f"each row is read as {what}; see `layout`", source.name)
    return is_series


def step_runs(columns: list[Column]) -> list[list[Column]]:
    """The longest runs of names that count up: x0, x1... and y0, y1... are two."""

    def series(column: Column) -> tuple[str, int] | None:
        if kind(column.header) in ("number", "date"):  # such as wavelengths or days
            return "", 0
        match = re.fullmatch(r"(\D*)(\d{1,9})", column.key or column.name)
        return match and (match[1], int(match[2]) - column.index)

    runs = [list(run) for name, run in groupby(columns, series) if name]
    longest = max([_FEWEST_STEPS, *map(len, runs)])
    return [run for run in runs if len(run) == longest]


def _find_files(table: Table) -> bool:
    """A column of file names. In a long table or an event log they would repeat."""

    def lists_files(column: Column) -> bool:
        ends = (suffix(Path(cell[-200:].replace("\0", ""))) for cell in column.cells[:3])
        is_named = column.key in ("file", "filename", "path", "filepath") and not table.clock
        is_unique = len(set(column.cells)) == len(column.cells)
        is_list = is_named and is_unique and len(table.columns) <= 4
        return is_list or (not column.recurs and all(end and end in SUFFIXES for end in ends))

    if not candidates(table, "sequence"):
        assign(table, "file", list(filter(lists_files, table.named("file") + table.free[:8]))[:1])
    return "file" in table.roles


def _find_sequences(table: Table) -> bool:
    """Gives a column the role "sequence", or each of a run of them the role "step"."""
    request = table.request
    if "sequence" in table.roles or request.wants_signals:
        return "sequence" in table.roles
    if positions := _positions(table):
        for column in positions:
            column.give("step", "one of a run of symbols")
        return True
    ids = [c for c in table.free if table.has_header and may_be_id(c.header)]
    content = [c for c in table.free[:SEARCHED] if c not in ids or _holds_residues(c)]
    numbers = [column for column in content if column.kind == "number"]
    texts = [column for column in content if column.kind == "text"]
    if not texts and request.wants_symbols and len(numbers) < _MANY_MEASUREMENTS:
        texts = [column for column in table.free if all(map(str.isdigit, column.cells))]
    longest = sorted(texts, key=lambda c: (50 * len(c.distinct) < len(c.cells), -c.mean_length))[:1]
    if not request.wants_symbols:
        longest = [column for column in longest if _outweighs(column, numbers, table)]
    named = candidates(table, "sequence", lambda c: c.kind == "text" or numbers in ([], [c]))
    is_choice = len(texts) > 1 and table.has_header
    assign(table, "sequence", named or longest, "it is the longest text", tell=is_choice)
    return "sequence" in table.roles


def _positions(table: Table) -> list[Column]:
    """Numbered columns of text that draw on the same symbols, which a label or an id does not."""
    steps = next(iter(step_runs(table.free)), [])
    if not steps or any(column.kind != "text" for column in steps[2:-1][:2]):
        return []
    holders = Counter(cell for column in steps for cell in set(column.cells))
    shares = [np.mean([holders[cell] > 1 for cell in column.cells]) for column in steps]
    shared = [at for at, share in enumerate(shares) if table.has_header or share > 0.75]
    return steps[shared[0] : shared[-1] + 1] if len(shared) > 2 else []


def _holds_residues(column: Column) -> bool:
    are_letters = all(re.fullmatch("[A-Z*-]*", cell) for cell in column.cells)
    return are_letters and column.mean_length >= _LONG_TEXT and not column.recurs


def _outweighs(column: Column, numbers: list[Column], table: Table) -> bool:
    """Whether a column of text is the table's content, rather than a note beside measurements."""
    if "time" in table.roles or len(numbers) >= _MANY_MEASUREMENTS:
        return False
    shortest = _LONG_TEXT if any(other.has_fractions for other in numbers) else 3
    is_varied = 4 * len(set(column.cells)) > len(column.cells) and column.mean_length >= shortest
    return not numbers or is_varied


def _is_series(table: Table, source: Source) -> bool:
    request, options, columns = table.request, table.request.options, table.columns
    time, label = table.roles.get("time"), table.roles.get("label")
    if request.whole or (time and (table.has_header or time.kind == "date" or len(columns) < 200)):
        return False
    if table.has_header:
        runs = step_runs(columns)
        if request.layout in ("series", "samples") or not runs:
            return bool(runs) and request.layout == "series"
        if source.is_member or options.window:
            return False
        columns, prefix = runs[0], runs[0][0].key.rstrip("0123456789")
        if prefix in ("t", "step", "time") or (label and label.changes_often):
            return True
        if _CHANNEL_WORD.match(prefix) and len(runs) == 1:
            return False
    elif len(columns) >= 4 and not (options.window or options.layout or source.has_class):
        # A label that jumps about from row to row does not label samples.
        ends = [c for c in (columns[0], columns[-1]) if holds_classes(c, request) and c.changes]
        if columns[1].has_fractions and any(column.changes_often for column in ends):
            return True
        if len(columns) >= 8 and columns[0] in ends:
            return True
    corner = np.array([c.numbers for c in columns[:300] if len(c.numbers) and c is not label]).T
    return are_rows_series(corner, table.rows, len(columns), source, request)
