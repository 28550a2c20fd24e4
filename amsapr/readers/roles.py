"""Which of a table's columns hold file names, events, sequences, steps and times."""

import re
from collections.abc import Sequence

import numpy as np

from amsapr.readers.cells import TIME_OF_DAY, has_fractions, key, mean_length, number
from amsapr.readers.labelling import label_column
from amsapr.readers.names import is_identifier
from amsapr.readers.table import Table

_DATA_FILE = re.compile(r".*\.(csv|tsv|txt|dat|npy|npz|mat|edf|bdf|parquet)(\.gz)?", re.IGNORECASE)
_STEP_NAME = re.compile(r"(\D*)(\d+)")
_MANY_MEASUREMENTS, _LONG_TEXT, _FEWEST_STEPS = 8, 8, 4
_COLUMNS_SEARCHED = 200


def file_column(table: Table) -> int | None:
    """A column of file names. In a long-form table or an event log they would repeat."""
    for column in [*table.named("file"), *range(min(table.width, 8))]:
        cells = table.head[column]
        if 2 * len(set(cells)) > len(cells) and all(map(_DATA_FILE.fullmatch, cells[:3])):
            return None if table.named("sequence") else column
    named = [c for c in table.named("file") if key(table.names[c]).startswith(("file", "path"))]
    if named and table.width <= 4 and not (table.named("sequence") or table.named("time")):
        return named[0] if len(set(table.head[named[0]])) == len(table.head[0]) else None
    return None


def event_columns(table: Table) -> tuple[int | None, int | None]:
    """The case and activity columns, by name, else by place in a table of three with a date."""
    label = table.chosen("label")
    activity = table.role("activity", [label])
    case = table.role("case", [activity])
    if case is None:
        case = table.role("group", [activity])
    if activity is not None or table.width > 4:
        return case, activity
    others = [c for c in range(table.width) if table.kind(c) != "date" and c != label]
    if len(others) == 2 < table.width - (label is not None):
        case = others[0] if case is None else case
        last = next(column for column in others if column != case)
        if table.kind(last) == "text" and not has_fractions(table.head[case]):
            return case, last
    return case, None


def sequence_columns(table: Table) -> list[int]:
    """The column of whole sequences, or else a column for each position; none if neither."""
    if (chosen := table.chosen("sequence")) is not None:
        return [chosen]
    if table.request.wants_signals:
        return []
    if positions := _position_columns(table):
        return positions
    label = label_column(table)
    rest = [c for c in range(min(table.width, _COLUMNS_SEARCHED)) if c != label]
    content = [column for column in rest if not is_identifier(table.names[column])]
    measured = [column for column in content if table.kind(column) == "number"]
    for column in table.named("sequence", [label]):
        if table.kind(column) == "text" or set(measured) <= {column}:
            return [column]
    texts = [column for column in content if table.kind(column) == "text"]
    if not texts and table.request.wants_symbols and len(measured) < _MANY_MEASUREMENTS:
        texts = [c for c in rest if all(map(str.isdigit, table.head[c]))]
    longest = max(texts, key=lambda column: mean_length(table.head[column]), default=None)
    if longest is None:
        return []
    is_likely = table.request.wants_symbols or _outweighs(table, longest, measured)
    return [longest] if is_likely else []


def step_columns(table: Table) -> list[int]:
    """The longest run of names that count up, such as t0, t1, t2..., if it is long enough."""
    return next(iter(step_runs(table)), [])


def step_runs(table: Table) -> list[list[int]]:
    """All the runs of that length, as x0, x1... and y0, y1... are for two channels."""
    runs: list[list[int]] = []
    previous = None
    for column, name in enumerate(table.names):
        match = _STEP_NAME.fullmatch(key(name))
        step = match and (match[1], int(match[2]) - column)
        if step and step == previous:
            runs[-1].append(column)
        elif step:
            runs.append([column])
        previous = step
    longest = max([_FEWEST_STEPS, *map(len, runs)])
    return [run for run in runs if len(run) == longest]


def time_columns(table: Table, taken: Sequence[int | None]) -> list[int]:
    """The column of times, or a column of dates and one of times of day."""
    searched = range(min(table.width, _COLUMNS_SEARCHED))
    dated = [c for c in searched if table.kind(c) == "date" and c not in taken]
    named = [column for column in table.named("time", taken) if _tells_time(table, column)]
    chosen = table.chosen("time")
    time = chosen if chosen is not None else next(iter(named or dated), None)
    clocks = [column for column in dated if TIME_OF_DAY.fullmatch(table.head[column][0])]
    days = [column for column in dated if ":" not in table.head[column][0]]
    if len(clocks) == len(days) == 1 and time in (*clocks, *days):
        return days + clocks
    return [] if time is None else [time]


def order_columns(table: Table, taken: Sequence[int | None]) -> list[int]:
    """The column that counts steps, which orders rows as times would."""
    return [c for c in table.named("order", taken) if table.kind(c) == "number"][:1]


def head_steps(table: Table, column: int) -> np.ndarray:
    """The differences between the column's first numbers; NaN if they are not all numbers."""
    try:
        return np.diff([number(cell.replace(",", ".")) for cell in table.head[column]])
    except ValueError:
        return np.array([np.nan])


def _tells_time(table: Table, column: int) -> bool:
    if table.names[column] == "T" and table.kind(column) == "number":  # or is it a temperature?
        steps = head_steps(table, column)
        return bool(np.count_nonzero(steps > 0) >= 0.9 * len(steps))
    return table.kind(column) != "missing"


def _position_columns(table: Table) -> list[int]:
    """Numbered columns of text that draw on the same symbols, which a label or an id does not."""
    steps = step_columns(table)
    middle = steps[1:-1]
    if not middle or any(table.kind(column) != "text" for column in middle[1:3]):
        return []
    symbols = [set(table.head[column]) - {""} for column in middle[:_COLUMNS_SEARCHED]]
    if sum(map(len, symbols)) < 1.5 * len(set().union(*symbols)) and not table.has_header:
        return []
    if table.has_header:
        return steps

    def is_position(column: int) -> bool:
        others = set().union(*(set(table.head[c]) for c in middle[-40:] if c != column))
        return 4 * sum(cell in others for cell in table.head[column]) > 3 * len(table.head[column])

    apart = [table.chosen(role) for role in ("label", "case", "group")]
    ends = (steps[0], steps[1], steps[-1])
    return [c for c in steps if c not in apart and (c not in ends or is_position(c))]


def _outweighs(table: Table, column: int, measured: list[int]) -> bool:
    """Whether a column of text is the table's content, rather than a note beside measurements."""
    cells, length = table.head[column], mean_length(table.head[column])
    is_timed = table.named("time") or any(table.kind(c) == "date" for c in range(table.width)[:50])
    if is_timed or len(measured) >= _MANY_MEASUREMENTS:
        return False
    if any(has_fractions(table.head[other]) for other in measured) and length < _LONG_TEXT:
        return False
    return not measured or (4 * len(set(cells)) > len(cells) and length >= 3)
