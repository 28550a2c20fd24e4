"""In a table of samples: which columns are channels, and what the others are for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from amsapr.errors import InputError, listing
from amsapr.readers.cells import has_fractions, key
from amsapr.readers.labelling import is_discrete, label_column
from amsapr.readers.names import NAMES, is_identifier, is_label, may_be_label
from amsapr.readers.roles import head_steps, order_columns, time_columns
from amsapr.readers.table import Table

_WITH_UNIT = re.compile(r"[$€£]? ?-?\d[\d.,]* ?[^\d\s]{0,5}")
_STACKED = ("channel", "variable", "dimension", "dim", "sensor", "metric", "signal")


@dataclass(frozen=True)
class SampleColumns:
    """`is_clock` is false where `time` is only a count of steps."""

    label: int | None
    group: int | None
    case: int | None
    time: list[int]
    is_clock: bool
    channels: list[int]


def sample_columns(table: Table) -> SampleColumns:
    wanted = _wanted_channels(table)
    label = label_column(table)
    group = table.role("group", [label, *wanted])
    clock = time_columns(table, [label, group, *wanted])
    case = _case_column(table, [label, group, *clock, *wanted], clock)
    used = [group, case, *wanted]
    time = clock or ([] if case is None else order_columns(table, [label, *used]))
    if not (time or 0 in (label, *used)) and table.width > 1 and _rises_evenly(table, 0):
        table.request.show("left out", f"column {table.title(0)}, which only counts up")
        used.append(0)
    used += time
    if "label" not in table.request.given and set(range(table.width)) <= {label, *used}:
        label = None if not wanted else label  # the only column of values is no label
        wanted = wanted or [column for column in range(table.width) if column not in used]
    channels = wanted or _channels(table, [label, *used])
    table.report(label=label, group=group, case=case, time=next(iter(clock), None))
    return SampleColumns(label, group, case, time, bool(clock), channels)


def channel_names(table: Table, channels: list[int]) -> tuple[str, ...] | None:
    """As the user or the model spells them."""
    if not table.has_header:
        return None
    names = [table.names[column] for column in channels]
    for index, name in enumerate(table.request.options.channels):
        names[index] = names[index] if name.isdecimal() else name
    if twice := {name for name in names if names.count(name) > 1}:
        raise InputError(f"{table.name} has several columns named {listing(twice)}")
    return tuple(names)


def _wanted_channels(table: Table) -> list[int]:
    request, names = table.request, table.request.options.channels
    if "channels" not in request.given and not table.has_header:
        is_alike = table.is_as_trained and all(map(str.isdecimal, names))
        names = names if is_alike else ()
    return [table.require(name, "channels") for name in names]


def _case_column(table: Table, taken: list[int | None], time: list[int]) -> int | None:
    if (chosen := table.chosen("case")) is not None:
        return chosen
    stamps = list(zip(*(table.head[column] for column in time), strict=True))
    are_times_shared = 2 * len(set(stamps)) <= len(stamps) > 0
    free = [c for c in range(table.width) if c not in taken and table.kind(c) != "missing"]
    ids = [c for c in free if is_identifier(table.names[c]) and table.names[c]]
    for column in [*(c for c in table.named("case") if c in free), *ids]:
        cells, name = table.head[column], key(table.names[column])
        recurs = 2 * len(set(cells)) <= len(cells)
        if name in NAMES["order"]:
            is_case = recurs and bool(time) and table.kind(column) == "number"
        elif name in NAMES["case"] and name != "id":
            is_case = are_times_shared or not _rises_evenly(table, column)
        else:
            is_case = recurs or (name == "id" and len(set(stamps)) == 1)
        if is_case:
            return column
    for column in free if are_times_shared else ():
        is_key = len(set(zip(stamps, table.head[column], strict=True))) == len(stamps)
        if is_key and table.kind(column) == "text":
            return column
    return next((c for c in free[:50] if _marks_cases(table, c, stamps)), None)


def _marks_cases(table: Table, column: int, stamps: list[tuple[str, ...]]) -> bool:
    """Whether the column has a new value just where times start again or the label may change."""
    cells = table.head[column]
    starts = _changes(cells)
    if not starts or len(starts) + 1 != len(set(cells)) or 4 * len(starts) > len(cells):
        return False
    if stamps and all(stamps[start] == stamps[0] for start in starts):
        return not has_fractions(cells)
    label = label_column(table)
    is_id = table.kind(column) == "text" or set(head_steps(table, column)) == {0, 1}
    return is_id and len(starts) > 1 and label is not None and _changes(table.head[label]) <= starts


def _changes(cells: Sequence[str]) -> set[int]:
    return {row for row in range(1, len(cells)) if cells[row] != cells[row - 1]}


def _channels(table: Table, taken: list[int | None]) -> list[int]:
    passed = {*taken, *map(table.find, table.request.options.ignore)}
    free = [c for c in range(table.width) if c not in passed and not _is_void(table, c)]
    reasons = {column: reason for column in free if (reason := _no_channel(table, column))}
    channels = [column for column in free if column not in reasons]
    left_out = ", ".join(f"{table.title(c)} ({why})" for c, why in list(reasons.items())[:10])
    if not channels and not table.request.training and table.request.wants_signals:
        raise InputError(f"the model was trained on numeric signals, but {table.name} has none")
    if not channels:
        raise InputError(
            f"{table.name} has no column of measurements, sequences or events"
            + (f"; it has {left_out}" if reasons else "")
            + ". Name the columns with `channels`, `sequence` or `activity`, or set `layout`"
        )
    if len(channels) == 1 and "case" not in table.request.given:
        _refuse_stacked(table)
    for column in (
        c for c in reasons if reasons[c] == "text" and _WITH_UNIT.fullmatch(table.head[c][0])
    ):
        example = f"{table.head[column][0]!r} in column {table.title(column)} of {table.name}"
        table.request.remark("numbers with units are text, and are left out", example)
    if reasons:
        table.request.show("left out", left_out)
    return channels


def _is_void(table: Table, column: int) -> bool:
    return table.kind(column) == "missing" and not (table.has_header and table.names[column])


def _no_channel(table: Table, column: int) -> str | None:
    name, cells = table.names[column], table.head[column]
    if is_label(name) or (may_be_label(name) and is_discrete(cells) and len(set(cells)) <= 4):
        return None if key(name) == "y" and table.find("x") is not None else "another label"
    if is_identifier(name):
        return "an id"
    return "text" if table.kind(column) in ("text", "date") else None


def _refuse_stacked(table: Table) -> None:
    for column, name in enumerate(table.names):
        if key(name) in _STACKED and table.kind(column) == "text":
            raise InputError(
                f"{table.name}: column {name!r} seems to name a channel on each row; pivot the "
                "table so that each channel is a column, or set `case` to it"
            )


def _rises_evenly(table: Table, column: int) -> bool:
    steps = head_steps(table, column)
    return len(steps) >= 15 and steps.min() > 0 and np.ptp(steps) <= 0.3 * steps.min()
