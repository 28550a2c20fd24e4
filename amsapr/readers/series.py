"""Files with a whole series on each row: UCR tables, lines of numbers, and the `.ts` format."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.errors import InputError, listing
from amsapr.readers.buffer import Buffer, blocks
from amsapr.readers.cells import is_missing, row_of_numbers
from amsapr.readers.clock import Clock
from amsapr.readers.labelling import (
    are_classes,
    is_discrete,
    label_column,
    row_details,
)
from amsapr.readers.names import is_identifier, is_label, may_be_label
from amsapr.readers.parts import Part, line_details
from amsapr.readers.request import Request
from amsapr.readers.roles import step_runs
from amsapr.readers.sniff import Head
from amsapr.readers.sources import Source
from amsapr.readers.table import Table
from amsapr.readers.text import numbered_lines
from amsapr.readers.timing import rate_of


def read_series(table: Table, source: Source) -> Part:
    label = label_column(table)
    if label is None or not (table.has_header or "label" in table.request.given):
        label = _unnamed_label(table, source)
    group = table.role("group", [label])
    free = [column for column in range(table.width) if column not in (label, group)]
    case = table.role("case", [label, group])
    if case is None:
        case = next((c for c in free[:1] if table.kind(c) == "text"), None)
    runs = _steps(table, [column for column in free if column != case])
    columns = table.load(numbers=[c for run in runs for c in run], texts=[label, group, case])
    table.refuse_totals(columns)
    table.report(label=label, group=group, case=case)
    details = row_details(table, source, columns, label=label, group=group, case=case)
    if len(runs) > 1:
        details["channels"] = tuple(re.sub(r"[\W_]*\d+\W*$", "", table.names[r[0]]) for r in runs)
    values = columns.numbers.reshape(len(columns.lines), len(runs), -1).swapaxes(1, 2)
    return Part("series", from_rows(values)).with_data(**details)


def from_rows(values: np.ndarray) -> Sequences:
    """Cases from `[cases, time, channels]`, without the NaN that pads their ends."""
    cases, length = values.shape[:2]
    lengths = np.full(cases, length)
    for block in blocks(values):
        if np.isnan(values[block, -1]).any():
            lengths[block] -= np.argmax(~np.isnan(values[block, ::-1]).all(axis=2), axis=1)
    flat = values.reshape(cases * length, -1)
    return Sequences(values=flat, starts=np.arange(cases) * length, lengths=lengths)


def read_number_lines(source: Source, head: Head, request: Request) -> Part:
    """Series of different lengths, one a line, perhaps with a label first."""
    firsts = [row[0] for row in head.rows]
    is_labelled = "label" in request.given or (len(firsts) > 1 and are_classes(firsts, request))
    values, lengths, lines, labels = Buffer(), [], [], []
    for line, text in numbered_lines(source.origin):
        if line < head.first_line:
            continue
        cells = text.split(None if head.separator == " " else head.separator)
        if is_labelled:
            labels.append(cells[0].strip())
        where = f"{source.name}, line {line}, column "
        numbers = row_of_numbers(
            cells[is_labelled:],
            request.options.decimal,
            partial(_counted, where, 1 + is_labelled),
        )
        values.append(_unpadded(numbers[:, None]))
        lengths.append(values.rows)
        lines.append(line)
    if is_labelled:
        request.show("label", "column 1")
    data = Sequences.packed(
        values.array(),
        np.diff(lengths, prepend=0),
        labels=np.array(labels, object) if is_labelled else None,
        **line_details(source, np.array(lines)),
    )
    return Part("series", data)


def read_ts(source: Source, request: Request) -> Part:
    lines = numbered_lines(source.origin)
    tags = _ts_tags(lines, source)
    is_labelled, *classes = tags.get("classlabel", ["false"])
    has_target = tags.get("targetlabel", ["false"])[0] == "true"
    if has_target and request.training:
        raise InputError(
            f"{source.name} holds a regression problem (@targetLabel true): "
            "its targets are numbers, not classes"
        )
    has_label = is_labelled == "true" or has_target
    clock = Clock("", None, request) if tags.get("timestamps", [""])[0] == "true" else None
    values, ends, numbers, labels, width = Buffer(), [], [], [], 0
    for line, text in lines:
        place = f"{source.name}, line {line}"
        if has_label:
            text, _, label = text.rpartition(":")
            labels.append(_ts_label(label.strip(), text, classes, place))
        case = _ts_case(text, clock, place)
        if case.shape[1] != (width := width or case.shape[1]):
            raise InputError(
                f"{place}: the case has {case.shape[1]} channels, the first has {width}"
            )
        values.append(case if clock else _unpadded(case))
        ends.append(values.rows)
        numbers.append(line)
    if not ends:
        raise InputError(f"{source.name} has no cases after @data")
    data = Sequences.packed(
        values.array(),
        np.diff(ends, prepend=0),
        labels=np.array(labels, object) if is_labelled == "true" else None,
        **line_details(source, np.array(numbers)),
    )
    if clock:
        times = clock.times()
        data = replace(data, times=times, rate=rate_of(times, data.starts))
    return Part("series", data)


def _unnamed_label(table: Table, source: Source) -> int | None:
    """In a table with no header, the label comes first, as in the UCR archive, or last."""
    request = table.request
    if table.has_header or source.has_class or request.options.labels is not None:
        return None
    trained, remembered = request.facts.get("width"), table.chosen("label")
    if remembered is not None and is_discrete(table.head[remembered]):
        return remembered
    if trained == table.width + bool(request.options.label):
        return None
    for column in (0, table.width - 1):
        # Series of small whole numbers start with few values, but so do their next steps.
        cells, beside = table.head[column], table.head[abs(column - 1) % table.width]
        stands_out = 1 < len(set(cells)) <= len(set(beside)) / 2 or not is_discrete(beside)
        if are_classes(cells, request) and (source.stem is None or stands_out):
            return column
    return None


def _steps(table: Table, free: list[int]) -> list[list[int]]:
    """For each channel, the columns of its steps."""
    usable = set(free) - {table.find(name) for name in table.request.options.ignore}
    runs = [free]
    if table.has_header:
        tests = (is_identifier, is_label, may_be_label)
        runs = step_runs(table) or [[c for c in free if not any(t(table.names[c]) for t in tests)]]
    runs = [[column for column in run if column in usable] for run in runs]
    if not runs[0]:
        raise InputError(f"{table.name} has no columns of values; check `layout`")
    if len(set(map(len, runs))) > 1:
        raise InputError(f"{table.name}: `ignore` leaves the channels with different lengths")
    if others := [table.names[c] for c in sorted(usable.difference(*runs)) if table.names[c]]:
        table.request.show("left out", listing(others))
    return runs


def _counted(place: str, first: int, index: int) -> str:
    return f"{place}{first + index}"


def _unpadded(case: np.ndarray) -> np.ndarray:
    present = np.flatnonzero(~np.isnan(case).all(axis=1))
    return case[: present[-1] + 1] if present.size else case


def _ts_tags(lines: Iterator[tuple[int, str]], source: Source) -> dict[str, list[str]]:
    tags: dict[str, list[str]] = {}
    for line, text in lines:
        tag, *words = text.split()
        if tag.lower() == "@data":
            return tags
        if tag.startswith("@") and words:
            tags[tag[1:].lower()] = [words[0].lower(), *words[1:]]
        elif not tag.startswith(("#", "%", "@")):
            raise InputError(
                f"{source.name}, line {line}: expected an @ tag or @data, got {text[:40]!r}"
            )
    raise InputError(f"{source.name} has no @data line; is the file cut off?")


def _ts_label(label: str, values: str, classes: list[str], place: str) -> str:
    if not values or "," in label or is_missing(label):
        raise InputError(f"{place}: the label is missing; is the file cut off?")
    if classes and label not in classes and label.lower() not in map(str.lower, classes):
        raise InputError(f"{place}: {label!r} is not among the classes, {listing(classes)}")
    return label


def _ts_case(text: str, clock: Clock | None, place: str) -> np.ndarray:
    """`[time, channels]`; a channel that is shorter than the others ends in NaN."""
    if clock:
        pairs = [
            re.findall(r"\(([^()]*),([^(),]*)\)", part) for part in re.split(r"(?<=\))\s*:", text)
        ]
        stamps = [[stamp.strip() for stamp, _ in channel] for channel in pairs]
        if not stamps[0] or any(other != stamps[0] for other in stamps):
            raise InputError(
                f"{place}: expected (time,value) pairs, at the same times in each channel"
            )
        clock.add(stamps[0], lambda _: place)
        channels = [[value for _, value in channel] for channel in pairs]
    else:
        channels = [channel.split(",") for channel in text.split(":")]
    case = np.full((max(map(len, channels)), len(channels)), np.nan)
    for index, cells in enumerate(channels):
        where = f"{place}, channel {index + 1}, value "
        case[: len(cells), index] = row_of_numbers(cells, None, partial(_counted, where, 1))
    return case
