"""Text of no stated format: a table, a log, or a case on each line."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

import numpy as np

from amsapr.errors import InputError
from amsapr.readers.formats import log
from amsapr.readers.layouts.sequences import read_lines
from amsapr.readers.parts import Part
from amsapr.readers.registry import FORMATS
from amsapr.readers.request import Request
from amsapr.readers.roles.lines import is_log, lines_layout
from amsapr.readers.source import Source
from amsapr.readers.tables.clock import unix_scale
from amsapr.readers.tables.delimited import ragged_table, structure_of, text_table
from amsapr.readers.tables.separator import split_rows
from amsapr.readers.tables.structure import Structure
from amsapr.readers.tables.table import Table
from amsapr.readers.text import Text

_FEWEST_SAMPLES, _FAR = 10, 50


def read(source: Source, request: Request) -> Part | Table:
    text = Text(source.origin, source.name, request)
    if request.layout == "samples" and (table := _like_the_last(text)):
        return table
    top = "\n".join(line.strip()[:1000] for line in text.top[:100]).lstrip()
    for kind in FORMATS if request.given_layout != "lines" else ():
        if kind.starts and re.match(kind.starts, top, re.MULTILINE):
            return kind.load(source.name).read(source, request)
    if is_log(text, source):
        return log.read(text, source)
    structure = structure_of(text)
    match lines_layout(structure, source, request):
        case "lines":
            return read_lines(text, structure.separator, source)
        case "series":
            return ragged_table(text, structure)
    table = text_table(text, structure)
    if not (table.has_header or request.as_sent) and request.options.skip is None:
        table = _below_start_and_rate(table, text, structure)
    if source.is_member and table.rate is None:
        above = text.top[: min(structure.rows) - 1]
        request.precedents[:] = [(above, structure, table.columns)]
    return table


def _like_the_last(text: Text) -> Table | None:
    """Of many small recordings, one that starts like the last is read by the same first rows."""
    for above, structure, columns in text.request.precedents:
        line = min(structure.rows)
        row = split_rows(text.top[line - 1 : line], structure.separator).get(1, [])
        fits = len(row) == structure.body.width and structure.body.fits(row)
        # The first rows show the decimal mark, so they must be the file's own if it may vary.
        has_commas = "," in "".join(row + structure.rows[line])
        if fits and text.top[: line - 1] == above and not has_commas:
            return text_table(text, structure, [column.unassigned() for column in columns])
    return None


def _below_start_and_rate(table: Table, text: Text, structure: Structure) -> Table:
    """Bare numbers may have a start time and a rate above them. Any other such line is refused."""
    columns = [column.numbers for column in table.columns[:20]]
    if min(map(len, columns)) < _FEWEST_SAMPLES:
        return table
    values, rows = np.array(columns).T, list(structure.rows.items())
    start = None
    with suppress(ValueError, IndexError):
        start = np.datetime64(datetime.fromisoformat(structure.preamble[-1][:19]), "us")
    if unix_scale(values[0, 0], "s") and not unix_scale(values[3, 0], "s"):
        start, values, rows = np.datetime64(round(values[0, 0] * 1e6), "us"), values[1:], rows[1:]
    top, low, high = values[0], np.fmin.reduce(values[3:]), np.fmax.reduce(values[3:])
    distance = np.abs(top - (low + high) / 2)
    is_far = ((distance > _FAR * (high - low)) & (high > low)).any()
    is_whole = not (top % 1).any() and top.any()
    stands_out = len(top) > 1 or (values[3:] % 1).any() or is_far
    if start is not None and is_whole and (top == top[0]).all() and top[0] > 0 and stands_out:
        oddity = "the first two lines are read as a start time and a rate; see `skip`"
        text.request.remark(oddity, text.name)
        table = text_table(text, replace(structure, rows=dict(rows[1:])))
        table.rate, table.start = float(top[0]), start
    elif len(rows) < len(structure.rows) or (is_far and is_whole):
        raise InputError(
            f"{table.place(min(structure.rows))}: {table.columns[0].cells[0]!r} is far from the "
            "values below, and may describe them; set `skip` to the number of such lines, or to 0 "
            "if it is a sample"
        )
    return table
