"""A whole series on each row: UCR tables, and lines of numbers of different lengths."""

import re

import numpy as np

from amsapr.data.buffer import blocks, gathered
from amsapr.data.sequences import Sequences
from amsapr.errors import InputError
from amsapr.readers.channels import with_chosen_channels
from amsapr.readers.labels.values import row_details
from amsapr.readers.names import may_be_id, may_be_label
from amsapr.readers.parts import Part
from amsapr.readers.roles.columns import assign, candidates, holds_classes
from amsapr.readers.roles.layout import step_runs
from amsapr.readers.source import Source
from amsapr.readers.tables.column import Column
from amsapr.readers.tables.table import Table


def read(table: Table, source: Source) -> Part:
    request = table.request
    for column in table.columns:  # here `channels` names runs of columns, and a clock is a step
        is_step = column.role == "time" and column.kind == "number" and not table.has_header
        if is_step or column.role == "channel":
            column.role = column.why = ""
    if not table.has_header and "label" not in request.given:
        _find_label(table, source)
    found = candidates(table, "case") or [c for c in table.free[:1] if c.kind == "text"]
    assign(table, "case", found, "it is the first text", tell=False)
    runs = _steps(table)
    loaded = table.load(numbers=[column for run in runs for column in run])
    table.report("label", "group", "case")
    details = row_details(table, source, loaded)
    if len(runs) > 1:
        details["channels"] = tuple(re.sub(r"[\W_]*\d+\W*$", "", run[0].name) for run in runs)
    values = loaded.numbers.reshape(len(loaded.lines), len(runs), -1).swapaxes(1, 2)
    part = Part("series", from_rows(values)).with_data(**details)
    is_choice = len(runs) > 1 or "channels" in request.given
    return with_chosen_channels(part, request.without("ignore")) if is_choice else part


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


def _find_label(table: Table, source: Source) -> None:
    """With no header, the label comes first, as in the UCR archive, or last."""
    request, columns = table.request, table.columns
    if (remembered := table.roles.get("label")) and remembered.is_discrete:
        return
    if remembered:
        table.roles.pop("label").role = ""
    is_unlabelled = request.facts.get("width") == len(columns) + bool(request.options.label)
    if source.has_class or request.options.labels is not None:
        return
    if is_unlabelled and not table.is_ragged:
        return
    ends = [columns[:2]] if table.is_ragged else [columns[:2], columns[:-3:-1]]
    for column, beside in ends if len(columns) > 1 else ():
        # Series of small whole numbers start with few values, but so do their next steps.
        stands_out = 1 < len(column.distinct) <= len(beside.distinct) / 2 or not beside.is_discrete
        if holds_classes(column, request) and (source.stem is None or stands_out):
            assign(table, "label", [column], "it has few values", tell=not stands_out)


def _steps(table: Table) -> list[list[Column]]:
    """For each channel, the columns of its steps."""
    runs = [table.free]
    if table.has_header:
        plain = [c for c in table.free if not (may_be_id(c.header) or may_be_label(c.header))]
        runs = [[c for c in run if not c.role] for run in step_runs(table.columns)] or [plain]
    if not runs[0]:
        raise InputError(f"{table.name} has no columns of values; check `layout`")
    if len(set(map(len, runs))) > 1:
        raise InputError(f"{table.name}: `ignore` leaves the channels with different lengths")
    for column in (column for run in runs for column in run):
        column.role, column.why = "step", "one of a run of numbers"
    return runs
