"""Numbers above a headerless recording that are no samples, such as its start and its rate."""

from dataclasses import replace

import numpy as np

from amsapr.errors import InputError
from amsapr.readers.tables.clock import is_unix
from amsapr.readers.tables.delimited import text_table
from amsapr.readers.tables.structure import Structure
from amsapr.readers.tables.table import Table
from amsapr.readers.text import Text

_MOST_LINES, _FEWEST_SAMPLES, _FAR = 3, 10, 50


def with_start_lines(text: Text, structure: Structure) -> Table:
    """The table, without a Unix time and a rate on its first two lines. Other such are refused."""
    table = text_table(text, structure)
    columns = [column.numbers for column in table.columns[:20]]
    if (
        table.has_header
        or text.request.options.skip is not None
        or min(map(len, columns)) < _FEWEST_SAMPLES
    ):
        return table
    top, rest = np.split(np.array(columns).T, [_MOST_LINES])
    # Far outside all that follows.
    low, high = np.fmin.reduce(rest), np.fmax.reduce(rest)
    is_far = ((np.abs(top - (low + high) / 2) > _FAR * (high - low)) & (high > low)).any(axis=1)
    is_even = (top == top[:, :1]).all(axis=1) & (top[:, 0] > 0)
    is_start = is_unix(top[0, 0]) and is_even[0] and not is_unix(rest[0, 0])
    if (
        is_start
        and is_even[1]
        and (top[1, 0] % 1 == 0)
        and (len(columns) > 1 or (rest % 1).any() or is_far[1])
    ):
        text.request.remark(
            "the first two lines are read as a start time and a rate; see `skip`", text.name
        )
        table = text_table(text, replace(structure, rows=structure.rows[2:]))
        table.rate, table.start = float(top[1, 0]), np.datetime64(round(top[0, 0] * 1e6), "us")
    elif is_start or (is_far[0] and not (top[0] % 1).any() and top[0].any()):
        line, row = structure.rows[0]
        raise InputError(
            f"{text.name}, line {line}: {row[0]!r} is far from the values below, and may describe "
            "them; set `skip` to the number of such lines, or to 0 if it is a sample"
        )
    return table
