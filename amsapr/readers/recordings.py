"""Tables with a row for each sample: one recording, or many in long form."""

from dataclasses import replace

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.errors import InputError
from amsapr.readers.buffer import run_starts, taken
from amsapr.readers.cells import unit_in
from amsapr.readers.channels import SampleColumns, channel_names, sample_columns
from amsapr.readers.labelling import checked_labels, checked_names
from amsapr.readers.parts import Part, Runs, repeated
from amsapr.readers.sources import Source
from amsapr.readers.table import Coded, Columns, Table
from amsapr.readers.timing import hour_repeats, rate_of, steps_outside

_TINY = 1e-12


def read_samples(table: Table, source: Source) -> Part:
    roles = sample_columns(table)
    texts = [roles.label, roles.group, roles.case]
    columns = table.load(numbers=roles.channels, texts=texts, time=roles.time)
    table.refuse_totals(columns)
    checked_names(table, columns, roles.group, "group")
    checked_names(table, columns, roles.case, "case")
    columns, starts = _by_case(columns, roles)
    if columns.times is not None:
        columns = _in_time_order(columns, starts, table, roles)
    if len(starts) == len(columns.lines) > 1 and roles.case is not None:
        raise InputError(
            f"{table.name}: each case in column {table.title(roles.case)} has only one row; "
            "check `case`, or name a column of whole sequences with `sequence`"
        )
    ids = _ids(columns, starts, roles, source)
    data = Sequences(
        values=columns.numbers,
        starts=starts,
        lengths=np.diff(starts, append=len(columns.lines)),
        channels=channel_names(table, roles.channels),
        channel_units=tuple(unit_in(table.names[column]) for column in roles.channels),
        times=columns.times if roles.is_clock else None,
        ids=ids,
        groups=None if roles.group is None else columns.texts[roles.group].at(starts),
        sources=repeated(source.name, len(starts)),
        positions=columns.lines[starts],
    )
    if roles.is_clock:
        data = replace(data, rate=_rate(columns, starts, table))
    labels = checked_labels(table, columns, roles.label)
    runs = _runs(labels) if labels else None
    return Part("recordings", replace(data, zone=columns.zone), runs=runs)


def _by_case(columns: Columns, roles: SampleColumns) -> tuple[Columns, np.ndarray]:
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


def _in_time_order(
    columns: Columns, starts: np.ndarray, table: Table, roles: SampleColumns
) -> Columns:
    times = np.asarray(columns.times)
    backwards = steps_outside(times, starts, 0, np.inf)
    if backwards.size:
        place = table.place(columns.lines[backwards[0]], roles.time[0])
        if columns.zone is None and hour_repeats(times, starts, backwards):
            table.request.remark("an hour repeats, as in autumn; the file's order is kept", place)
            return columns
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
    if (rate := rate_of(times, starts)) is None:
        table.request.remark("samples are unevenly spaced, and are used as they are", table.name)
        return None
    is_coarse = steps_outside(times[:1000], starts, _TINY, np.inf).size > len(times[:1000]) / 4
    if not is_coarse and (gaps := steps_outside(times, starts, -np.inf, 1.6 / rate)).size:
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


def _ids(columns: Columns, starts: np.ndarray, roles: SampleColumns, source: Source) -> np.ndarray:
    names = [columns.texts[c].at(starts) for c in (roles.group, roles.case) if c is not None]
    if not names or (len(starts) == 1 and source.is_member):
        return repeated(source.short, 1)
    return names[-1] if len(set(names[-1])) == len(starts) else names[0] + "/" + names[1]


def _runs(labels: Coded) -> Runs:
    starts = run_starts(labels.codes)
    return Runs(starts, labels.at(starts))
