"""A whole series on each row: UCR tables, and lines of numbers of different lengths."""

import re
from functools import partial

import numpy as np

from amsapr.data.buffer import Buffer, blocks, gathered
from amsapr.data.sequences import Sequences
from amsapr.errors import InputError
from amsapr.readers.labels.values import row_details
from amsapr.readers.names import is_label, may_be_id, may_be_label
from amsapr.readers.parts import Part, line_details
from amsapr.readers.roles.channels import with_chosen_channels
from amsapr.readers.roles.columns import first, holds_classes, report
from amsapr.readers.roles.sequences import step_runs
from amsapr.readers.source import Source
from amsapr.readers.tables.cells import decimal_mark, to_numbers
from amsapr.readers.tables.column import Column
from amsapr.readers.tables.rows import split
from amsapr.readers.tables.structure import Structure
from amsapr.readers.tables.table import Table
from amsapr.readers.text import Text


def read(table: Table, source: Source) -> Part:
    request = table.request
    for column in table.columns:  # here `channels` names runs of columns, and a clock is a step
        if column.role == "channel" or (
            column.role == "time" and column.kind == "number" and not table.has_header
        ):
            column.role = column.why = ""
    if not table.has_header and "label" not in request.given:
        _find_label(table, source)
    table.take("case", first(table.named("case")), "its name")
    table.take("case", first(c for c in table.free[:1] if c.kind == "text"), "it is the first text")
    runs = _steps(table)
    texts = map(table.roles.get, ("label", "group", "case"))
    loaded = table.load(numbers=[column for run in runs for column in run], texts=texts)
    report(table, "label", "group", "case")
    details = row_details(table, source, loaded)
    if len(runs) > 1:
        details["channels"] = tuple(re.sub(r"[\W_]*\d+\W*$", "", run[0].name) for run in runs)
    values = loaded.numbers.reshape(len(loaded.lines), len(runs), -1).swapaxes(1, 2)
    part = Part("series", from_rows(values)).with_data(**details)
    is_choice = len(runs) > 1 or "channels" in request.given
    return with_chosen_channels(part, request.without("ignore")) if is_choice else part


def read_lines(text: Text, structure: Structure, source: Source) -> Part:
    """Series of different lengths, one a line, perhaps with a label first."""
    request = text.request
    firsts = Column(0, None, [row[0] for _, row in structure.rows])
    is_labelled = request.options.label == "1" and "label" in request.given
    is_labelled |= len(firsts.cells) > 1 and holds_classes(firsts, request)
    shown = [cell for _, row in structure.rows[:20] for cell in row[:50]]
    decimal = request.options.decimal or decimal_mark(shown, text.name)
    values, ends, lines, labels = Buffer(), [], [], []
    for line, content in text.numbered_lines():
        for _, cells in (
            split([content], structure.separator) if line >= structure.rows[0][0] else ()
        ):
            where = partial(counted, f"{source.name}, line {line}, column ", 1 + is_labelled)
            values.append(unpadded(to_numbers(cells[is_labelled:], decimal, where)[:, None]))
            labels.append(cells[0])
            ends.append(values.rows)
            lines.append(line)
    request.use("decimal", "label" * is_labelled)
    if is_labelled:
        request.show("label", "column 1")
    data = Sequences.packed(
        values.array(),
        np.diff(ends, prepend=0),
        labels=np.array(labels, object) if is_labelled else None,
        **line_details(source, np.array(lines)),
    )
    return Part("series", data)


def from_rows(values: np.ndarray) -> Sequences:
    """Cases from `[cases, time, channels]`, without the NaN that pads their ends."""
    cases, length = values.shape[:2]
    lengths = np.full(cases, length)
    for block in blocks(values):
        if np.isnan(values[block, -1]).any():
            lengths[block] -= np.argmax(~np.isnan(values[block, ::-1]).all(axis=2), axis=1)
    if values.shape[2] > 1 and not values.flags.c_contiguous:  # reshaping would copy it whole
        values = gathered(values[block] for block in blocks(values))
    flat = values.reshape(cases * length, -1)
    return Sequences(values=flat, starts=np.arange(cases) * length, lengths=lengths)


def unpadded(case: np.ndarray) -> np.ndarray:
    present = np.flatnonzero(~np.isnan(case).all(axis=1))
    return case[: present[-1] + 1] if present.size else case


def counted(place: str, first: int, index: int) -> str:
    return f"{place}{first + index}"


def _find_label(table: Table, source: Source) -> None:
    """With no header, the label comes first, as in the UCR archive, or last."""
    request, columns = table.request, table.columns
    if (remembered := table.roles.get("label")) and remembered.is_discrete:
        return
    if remembered:
        table.roles.pop("label").role = ""
    is_unlabelled = request.facts.get("width") == len(columns) + bool(request.options.label)
    if source.has_class or request.options.labels is not None or is_unlabelled:
        return
    for column, beside in (
        (columns[0], columns[1 % len(columns)]),
        (columns[-1], columns[-2 % len(columns)]),
    ):
        # Series of small whole numbers start with few values, but so do their next steps.
        stands_out = 1 < len(column.distinct) <= len(beside.distinct) / 2 or not beside.is_discrete
        if holds_classes(column, request) and (source.stem is None or stands_out):
            (table.take if stands_out else table.guess)("label", column, "it has few values")


def _steps(table: Table) -> list[list[Column]]:
    """For each channel, the columns of its steps."""
    runs = [table.free]
    if table.has_header:
        tests = (may_be_id, is_label, may_be_label)
        plain = [c for c in table.free if not any(test(c.header) for test in tests)]
        runs = [[c for c in run if not c.role] for run in step_runs(table.columns)] or [plain]
    if not runs[0]:
        raise InputError(f"{table.name} has no columns of values; check `layout`")
    if len(set(map(len, runs))) > 1:
        raise InputError(f"{table.name}: `ignore` leaves the channels with different lengths")
    for column in (column for run in runs for column in run):
        column.role, column.why = "step", "one of a run of numbers"
    return runs
