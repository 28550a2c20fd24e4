"""Tables with a row for each sample: one recording, or many in long form."""

from dataclasses import dataclass, replace

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.errors import InputError, listing
from amsapr.readers.buffer import run_starts, taken
from amsapr.readers.cells import TIME_OF_DAY, key, number
from amsapr.readers.labelling import checked_labels, checked_names, is_discrete, label_column
from amsapr.readers.names import is_about_labels, is_identifier
from amsapr.readers.parts import Part, Runs, repeated
from amsapr.readers.sources import Source
from amsapr.readers.table import Coded, Columns, Table
from amsapr.readers.timing import rate_of, steps_outside

_CHANNEL_NAMES = ("channel", "variable", "dimension", "dim", "sensor", "metric", "signal")
_TINY = 1e-12


@dataclass(frozen=True)
class _Roles:
    """`is_clock` is false where `time` is only a count of steps."""

    label: int | None
    group: int | None
    case: int | None
    time: list[int]
    is_clock: bool
    channels: list[int]


def read_samples(table: Table, source: Source) -> Part:
    roles = _roles(table)
    texts = [roles.label, roles.group, roles.case]
    columns = table.load(numbers=roles.channels, texts=texts, time=roles.time)
    checked_names(table, columns, roles.group, "group")
    checked_names(table, columns, roles.case, "case")
    columns, starts = _by_case(columns, roles)
    if columns.times is not None:
        columns = _in_time_order(columns, starts, table, roles)
    ids = _ids(columns, starts, roles, source)
    data = Sequences(
        values=columns.numbers,
        starts=starts,
        lengths=np.diff(starts, append=len(columns.lines)),
        channels=_channel_names(table, roles.channels),
        times=columns.times if roles.is_clock else None,
        ids=ids,
        groups=None if roles.group is None else columns.texts[roles.group].at(starts),
        sources=repeated(source.name, len(starts)),
        positions=columns.lines[starts],
    )
    if roles.is_clock:
        data = replace(data, rate=_rate(columns, starts, table))
    labels = checked_labels(table, columns, roles.label)
    return Part("recordings", data, runs=labels and _runs(labels), is_zoned=columns.is_zoned)


def time_columns(table: Table, taken: list[int | None]) -> list[int]:
    """The column of times, or a column of dates and one of times of day."""
    dated = [c for c in range(min(table.width, 200)) if table.kind(c) == "date" and c not in taken]
    named = [
        c for c in table.named("time", taken) if table.kind(c) == "date" or _counts_time(table, c)
    ]
    chosen = table.chosen("time")
    time = chosen if chosen is not None else next(iter(named or dated), None)
    clocks = [c for c in dated if TIME_OF_DAY.fullmatch(table.head[c][0])]
    days = [c for c in dated if ":" not in table.head[c][0]]
    if len(clocks) == len(days) == 1 and time in (*clocks, *days):
        return days + clocks
    return [] if time is None else [time]


def _counts_time(table: Table, column: int) -> bool:
    """A T that wanders is a temperature."""
    if table.kind(column) == "missing":
        return False
    if key(table.names[column]) not in ("t", "ts"):
        return True
    steps = np.diff(_head_numbers(table, column))
    return table.names[column] != "T" or bool(np.mean(steps > 0) > 0.9)


def _roles(table: Table) -> _Roles:
    label = label_column(table)
    wanted = _wanted_channels(table)
    group = table.role("group", [label, *wanted])
    if group is not None and "group" not in table.request.given and _is_counter(table, group):
        group = None
    time = time_columns(table, [label, group, *wanted])
    case = _case_column(table, [label, group, *time, *wanted], time)
    is_clock = bool(time)
    used = [label, group, case, *wanted]
    if not time and case is not None:
        time = [c for c in table.named("order", used) if table.kind(c) == "number"][:1]
    if not time and table.width > 1 and 0 not in used and _rises_evenly(table, 0):
        table.request.show("left out", f"column {table.title(0)}, which only counts up")
        used.append(0)
    channels = wanted or _channels(table, [*used, *time])
    table.report(label=label, group=group, case=case, time=time[0] if is_clock else None)
    return _Roles(label, group, case, time, is_clock, channels)


def _wanted_channels(table: Table) -> list[int]:
    request = table.request
    if "channels" not in request.given and not table.has_header:
        return []
    if "channels" not in request.given and table.width == len(request.options.channels) == 1:
        return [0]
    return [table.require(name, "channels") for name in request.options.channels]


def _case_column(table: Table, taken: list[int | None], time: list[int]) -> int | None:
    if (chosen := table.chosen("case")) is not None:
        return chosen
    free = [c for c in range(table.width) if c not in taken and table.kind(c) != "missing"]
    named = [*table.named("case", taken), *(c for c in free if is_identifier(table.names[c]))]
    for column in named:
        cells = table.head[column]
        recurs = 2 * len(set(cells)) <= len(cells) and not _is_counter(table, column)
        if recurs and (time or column not in table.named("order")) and any(cells):
            return column
    stamps = list(zip(*(table.head[column] for column in time), strict=True))
    if 2 * len(set(stamps)) <= len(stamps) > 0:  # several series share the same times
        for column in (c for c in free if table.kind(c) == "text"):
            if len(set(zip(stamps, table.head[column], strict=True))) == len(stamps):
                return column
    return None


def _channels(table: Table, taken: list[int | None]) -> list[int]:
    ignored = [table.find(name) for name in table.request.options.ignore]
    channels, reasons = [], {}
    for column in (c for c in range(table.width) if c not in taken and c not in ignored):
        name, kind = table.names[column], table.kind(column)
        if kind == "missing" and not (table.has_header and name):
            continue
        if table.has_header and is_about_labels(name) and is_discrete(table.head[column]):
            reasons[column] = "another label"
        elif table.has_header and is_identifier(name):
            reasons[column] = "an id"
        elif kind in ("text", "date"):
            reasons[column] = "text"
        else:
            channels.append(column)
    if len(channels) == 1 and (
        stacked := [c for c in range(table.width) if _names_channels(table, c)]
    ):
        raise InputError(
            f"{table.name}: column {table.title(stacked[0])} seems to name a channel on each row; "
            "pivot the table so that each channel is a column, or set `case` to it"
        )
    left_out = ", ".join(f"{table.title(c)} ({why})" for c, why in list(reasons.items())[:10])
    if not channels:
        raise InputError(
            f"{table.name} has no column of measurements, sequences or events"
            + (f"; it has {left_out}" if reasons else "")
            + ". Name the columns with `channels`, `sequence` or `activity`, or set `layout`"
        )
    if reasons:
        table.request.show("left out", left_out)
    return channels


def _names_channels(table: Table, column: int) -> bool:
    is_named = key(table.names[column]) in _CHANNEL_NAMES and table.kind(column) == "text"
    return is_named and "case" not in table.request.given


def _channel_names(table: Table, channels: list[int]) -> tuple[str, ...] | None:
    if not table.has_header:
        return None
    names = table.request.options.channels or tuple(table.names[c] for c in channels)
    names = tuple(
        table.names[c] if n.isdecimal() else n for n, c in zip(names, channels, strict=True)
    )
    if len(set(names)) < len(names):
        twice = {name for name in names if names.count(name) > 1}
        raise InputError(f"{table.name} has several columns named {listing(twice)}")
    return names


def _head_numbers(table: Table, column: int) -> np.ndarray:
    try:
        return np.array([number(cell.replace(",", ".")) for cell in table.head[column]])
    except ValueError:
        return np.full(2, np.nan)


def _is_counter(table: Table, column: int) -> bool:
    return len(set(table.head[column])) == len(table.head[column]) > 1


def _rises_evenly(table: Table, column: int) -> bool:
    steps = np.diff(_head_numbers(table, column))
    return len(steps) >= 15 and steps.min() > 0 and np.ptp(steps) <= 0.3 * steps.min()


def _by_case(columns: Columns, roles: _Roles) -> tuple[Columns, np.ndarray]:
    """The rows of each case together, in order of first appearance, and each case's first row."""
    keys = [columns.texts[c] for c in (roles.group, roles.case) if c is not None]
    if not keys:
        return columns, np.zeros(1, np.int64)
    starts = np.unique(np.concatenate([run_starts(coded.codes) for coded in keys]))
    pairs = np.stack([coded.codes[starts] for coded in keys], axis=1)
    _, first, case = np.unique(pairs, axis=0, return_index=True, return_inverse=True)
    if len(first) == len(starts):
        return columns, starts
    by_row = np.repeat(first[case.ravel()], np.diff(starts, append=len(columns.lines)))
    order = np.argsort(by_row, kind="stable")
    return _reordered(columns, order), run_starts(by_row[order])


def _in_time_order(columns: Columns, starts: np.ndarray, table: Table, roles: _Roles) -> Columns:
    times = np.asarray(columns.times)
    backwards = steps_outside(times, starts, 0, np.inf)
    if backwards.size:
        place = table.place(columns.lines[backwards[0]], roles.time[0])
        case = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(times)))
        # In a file written newest first, rows of one time are newest first too.
        is_reversed = not steps_outside(times, starts, -np.inf, 0).size
        ties = np.arange(len(times)) * (-1 if is_reversed else 1)
        columns = _reordered(columns, np.lexsort((ties, times, case)))
    repeats = steps_outside(np.asarray(columns.times), starts, _TINY, np.inf)
    if backwards.size and not is_reversed and 3 * len(repeats) > len(times):
        raise InputError(
            f"{place}: the times start again, as if the file held several recordings; "
            "name the column that tells them apart with `case`"
        )
    if backwards.size:
        table.request.remark("times run backwards, so the rows are put in time order", place)
    if repeats.size:
        place = table.place(columns.lines[repeats[0]])
        table.request.remark("times repeat; all such rows are kept", f"{len(repeats)} from {place}")
    return columns


def _rate(columns: Columns, starts: np.ndarray, table: Table) -> float | None:
    times = np.asarray(columns.times)
    rate = rate_of(times, starts)
    if rate is None:
        table.request.remark("samples are unevenly spaced, and are used as they are", table.name)
    elif not steps_outside(times[:1000], starts, _TINY, np.inf).size:
        if (gaps := steps_outside(times, starts, -np.inf, 1.6 / rate)).size:
            place = f"{len(gaps)} from {table.place(columns.lines[gaps[0]])}"
            table.request.remark("times have gaps, which are not filled in", place)
    return rate


def _reordered(columns: Columns, order: np.ndarray) -> Columns:
    return replace(
        columns,
        numbers=taken(columns.numbers, order),
        texts={c: Coded(taken(t.codes, order), t.values) for c, t in columns.texts.items()},
        times=None if columns.times is None else taken(columns.times, order),
        lines=taken(columns.lines, order),
    )


def _ids(columns: Columns, starts: np.ndarray, roles: _Roles, source: Source) -> np.ndarray:
    names = [columns.texts[c].at(starts) for c in (roles.group, roles.case) if c is not None]
    if not names or (len(starts) == 1 and source.is_member):
        return repeated(source.short, 1)
    return names[-1] if len(set(names[-1])) == len(starts) else names[0] + "/" + names[1]


def _runs(labels: Coded) -> Runs:
    starts = run_starts(labels.codes)
    return Runs(starts, labels.at(starts))
