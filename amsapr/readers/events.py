"""Event logs, and cutting a case before the event that is to be predicted."""

from dataclasses import replace

import numpy as np

from amsapr.data.convert import symbol_dtype
from amsapr.data.prefixes import running_prefixes
from amsapr.data.sequences import NO_SYMBOL, Sequences
from amsapr.errors import InputError, listing
from amsapr.readers.cells import is_missing, spelling
from amsapr.readers.clock import seconds
from amsapr.readers.labelling import checked_names, label_column
from amsapr.readers.parts import Part, repeated
from amsapr.readers.request import Request
from amsapr.readers.roles import event_columns, order_columns, time_columns
from amsapr.readers.sources import Source
from amsapr.readers.table import Columns, Table
from amsapr.readers.timing import in_seconds, steps_outside


def read_events(table: Table, source: Source) -> Part:
    case, activity = event_columns(table)
    if case is None or activity is None:
        raise InputError(
            f"{table.name}: name the log's columns with `case` and `activity`; "
            f"it has {listing(table.names, 40)}"
        )
    label, group = label_column(table, [case, activity]), table.role("group", [case, activity])
    clock = time_columns(table, [case, activity, label])
    time = clock or order_columns(table, [case, activity])
    columns = table.load(texts=[case, activity, label, group], time=time)
    for column, role in ((case, "case"), (activity, "activity"), (group, "group")):
        checked_names(table, columns, column, role)
    table.report(
        case=case, activity=activity, time=next(iter(clock), None), label=label, group=group
    )
    cases, times = _in_order_of_appearance(columns.texts[case].codes), columns.times
    order, lengths = np.argsort(cases, kind="stable"), np.bincount(cases)
    starts = np.cumsum(lengths) - lengths
    firsts = order[starts]
    if times is not None and (back := steps_outside(times[order], starts, 0, np.inf)).size:
        place = table.place(columns.lines[order[back[0]]])
        table.request.remark("times run backwards, so the rows are put in time order", place)
        order = np.lexsort((times, cases))
    ids = columns.texts[case].at(firsts)
    data = Sequences.packed(
        columns.texts[activity].codes[order][:, None],
        lengths,
        vocabulary=tuple(columns.texts[activity].values),
        times=times[order] if clock and times is not None else None,
        zone=columns.zone,
        ids=ids,
        labels=None if label is None else _case_labels(table, columns, label, cases, ids),
        groups=None if group is None else columns.texts[group].at(firsts),
        sources=repeated(source.name, len(ids)),
        positions=columns.lines[firsts],
    )
    return Part("events", data)


def cut_before_event(data: Sequences, request: Request) -> Sequences:
    """Cases end before their first named event, and before all else that happens at its time."""
    names, vocabulary = request.options.event, data.vocabulary
    if vocabulary is None:
        raise InputError("`event` is for event logs and symbols; for signals, use `incidents`")
    if request.training and (unknown := [name for name in names if name not in vocabulary]):
        known = listing(sorted(vocabulary), 40)
        raise InputError(f"the event {listing(unknown)} never occurs; there are {known}")
    wanted = [index for index, symbol in enumerate(vocabulary) if symbol in names]
    rows = np.append(np.flatnonzero(np.isin(data.values, wanted).any(axis=1)), len(data.values))
    first = rows[np.searchsorted(rows, data.starts)]
    occurs = first < data.starts + data.lengths
    lengths = data.lengths.copy()
    lengths[occurs] = _steps_before(data[occurs], first[occurs], request.options.lead)
    labels = data.labels
    if labels is None and occurs.any():  # where it never occurs, the cases may still be running
        labels = np.where(occurs, "1", "0").astype(object)
    ahead = f"{request.options.lead} " if request.options.lead else ""
    request.show(
        "event", f"{listing(names)} occurs in {occurs.sum():,} cases, each cut {ahead}before it"
    )
    data = replace(data, lengths=lengths, labels=labels)
    if request.training and not lengths.all():
        empty = data[lengths == 0]
        request.remark(
            "cases with nothing before the event are left out",
            f"{len(empty)}, such as {empty.name(0)}",
        )
        data, occurs = data[lengths > 0], occurs[lengths > 0]
    data = compacted(data)
    if (request.training or request.as_test) and occurs.any() and not request.options.keep_endings:
        request.show("cases", f"prefixes of {len(data):,} cases, as seen while they ran")
        data = replace(running_prefixes(data, occurs), running=True)
    return data


def compacted(data: Sequences) -> Sequences:
    """Symbols with a sorted vocabulary, which holds only those that remain in some case."""
    rows, vocabulary = data.rows(), data.vocabulary or ()
    values = data.values[rows]
    used = np.flatnonzero(np.bincount(values[values != NO_SYMBOL], minlength=1)).tolist()
    used.sort(key=vocabulary.__getitem__)
    recoded = np.full(len(vocabulary) + 1, NO_SYMBOL, symbol_dtype(len(used)))
    recoded[used] = np.arange(len(used))
    return replace(
        data,
        values=recoded[values],
        starts=np.cumsum(data.lengths) - data.lengths,
        vocabulary=tuple(vocabulary[index] for index in used),
        times=None if data.times is None else data.times[rows],
    )


def _steps_before(data: Sequences, event_rows: np.ndarray, lead: str | None) -> np.ndarray:
    duration = in_seconds(lead, "lead") if lead else None
    if data.times is None:
        if duration:
            raise InputError(f"`lead` is a time, {lead}, but the events have no times")
        steps = event_rows - data.starts
    else:
        case = np.repeat(np.arange(len(data)), data.lengths)
        ahead = seconds(data.times[event_rows][case] - data.times[data.rows()])
        steps = np.bincount(case[ahead > (duration or 0)], minlength=len(data))
    return np.maximum(steps - (int(lead) if lead and not duration else 0), 0)


def _in_order_of_appearance(codes: np.ndarray) -> np.ndarray:
    _, firsts, inverse = np.unique(codes, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[inverse]


def _case_labels(
    table: Table, columns: Columns, column: int, cases: np.ndarray, ids: np.ndarray
) -> np.ndarray | None:
    """A case's label may stand on all of its rows, or on just some."""
    labels = columns.texts[column]
    meaning = np.unique([spelling(value) for value in labels.values], return_inverse=True)[1][
        labels.codes
    ]
    rows = np.flatnonzero(~np.array([is_missing(value) for value in labels.values])[labels.codes])
    row_of = np.full(len(ids), -1)
    row_of[cases[rows[::-1]]] = rows[::-1]
    clashes = rows[meaning[rows] != meaning[row_of[cases[rows]]]]
    if clashes.size and table.request.training:
        raise InputError(
            f"{table.place(columns.lines[clashes[0]], column)}: the case "
            f"{ids[cases[clashes[0]]]!r} has two different labels"
        )
    if (row_of < 0).any() and table.request.training:
        bare = np.argmax(row_of < 0)
        place = table.place(columns.lines[np.argmax(cases == bare)], column)
        raise InputError(f"{place}: the label of the case {ids[bare]!r} is missing")
    return None if clashes.size or (row_of < 0).any() else labels.at(row_of)
