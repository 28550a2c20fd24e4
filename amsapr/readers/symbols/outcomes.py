"""Cases labelled by an event that is to be predicted, and cut before it."""

from dataclasses import replace

import numpy as np

from amsapr.data.convert import symbol_dtype
from amsapr.data.hindsight import known_afterwards
from amsapr.data.prefixes import running_prefixes
from amsapr.data.sequences import NO_SYMBOL, Sequences
from amsapr.errors import InputError, listing
from amsapr.readers.request import Request
from amsapr.readers.symbols.attributes import without, without_telling_attributes
from amsapr.readers.timing import in_seconds, seconds


def cut_before_event(data: Sequences, request: Request) -> Sequences:
    """Cases end before their first named event, and before all else that happens at its time."""
    names, vocabulary = request.options.event, data.vocabulary or ()
    request.use("lead", "keep_endings")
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
    if request.training and (data.case_attributes or data.step_attributes):
        reasons = known_afterwards(data, occurs if labels is None else labels, lengths)
        data = without(data, reasons, request)
    if labels is None and occurs.any():  # where it never occurs, the cases may still be running
        labels = np.where(occurs, "1", "0").astype(object)
    ahead = f"{request.options.lead} " if request.options.lead else ""
    request.show(
        "event", f"{listing(names)} occurs in {occurs.sum():,} cases, each cut {ahead}before it"
    )
    data = replace(data, lengths=lengths, labels=labels)
    if request.training and not lengths.all():
        empty = data[lengths == 0]
        example = f"{len(empty)}, such as {empty.name(0)}"
        request.remark("cases with nothing before the event are left out", example)
        data, occurs = data[lengths > 0], occurs[lengths > 0]
    data = without_telling_attributes(compacted(data), request)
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
        lines=None if data.lines is None else data.lines[rows],
        step_attributes={k: v[rows] for k, v in (data.step_attributes or {}).items()} or None,
    )


def _steps_before(data: Sequences, event_rows: np.ndarray, lead: str | None) -> np.ndarray:
    duration = in_seconds(lead, "lead") if lead else None
    if data.times is None:
        if duration:
            raise InputError(f"`lead` is a time, {lead}, but the events have no times")
        steps = event_rows - data.starts
    else:
        case = data.row_cases()
        ahead = seconds(data.times[event_rows][case] - data.times[data.rows()])
        steps = np.bincount(case[ahead > (duration or 0)], minlength=len(data))
    return np.maximum(steps - (int(lead) if lead and not duration else 0), 0)
