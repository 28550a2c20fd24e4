"""A table in text, from what its first lines show."""

import csv
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from amsapr.errors import InputError
from amsapr.readers.names import key
from amsapr.readers.tables.column import Column
from amsapr.readers.tables.parser import Parser
from amsapr.readers.tables.separator import BLANKS, find_separator, split_rows
from amsapr.readers.tables.structure import Body, Structure, find_structure
from amsapr.readers.tables.table import Table
from amsapr.readers.text import Text, tidy

_HEAD_LINES = 200


def structure_of(text: Text) -> Structure:
    options = text.request.options
    text.request.use("header", "separator", "skip")
    roles = (options.label, options.case, options.time, *options.sequence, options.activity)
    expected = {key(name) for name in (*roles, *options.channels) if name}
    given = {"\\t": "\t", "tab": "\t"}.get(options.separator or "", options.separator)
    if given and not re.fullmatch(r"[\t !#-~]", given):
        raise InputError(f"`separator` must be one ASCII character or 'tab', got {given!r}")
    top = list(map(_dialect(text.top), text.top))
    # A preamble may be longer than the usual look at the top.
    for count in (_HEAD_LINES + (options.skip or 0), len(top)):
        lines, is_whole = top[:count], text.is_all_in_top and count >= len(top)
        try:
            separator = given or find_separator(lines)
            found = find_structure(lines, separator, options.header, expected, is_whole)
            later = list(split_rows(top[count:][-30:][:10], separator).values())
        except csv.Error as error:
            raise InputError(f"{text.name}: a quotation mark is never closed ({error})") from None
        if count >= len(top) or (found and _goes_on(found, later)):
            break
    if not (found and found.rows):
        raise InputError(f"{text.name} has no rows of data")
    return found


def text_table(
    text: Text, structure: Structure | None = None, columns: list[Column] | None = None
) -> Table:
    structure = structure or structure_of(text)
    if structure.preamble:
        example = f"{text.name}: {structure.preamble[0][:60]!r} to line {min(structure.rows) - 1}"
        text.request.remark("text above the data is passed over", example)
    columns = columns or _columns(structure, max(structure.body.width, len(structure.header or ())))
    some = text.top[-_HEAD_LINES:]
    count = text.size * len(some) // (sum(map(len, some)) + len(some))
    blocks = Parser(text, _dialect(text.top), structure, columns).blocks
    return Table(text.name, columns, bool(structure.header), count, blocks, text.request)


def ragged_table(text: Text, structure: Structure) -> Table:
    """Lines of any widths, as wide as the widest."""
    separator = None if structure.separator == BLANKS else structure.separator
    width = max(len(line.split(separator)) for _, line in text.numbered_lines())
    return replace(text_table(text, structure, _columns(structure, width)), is_ragged=True)


def _goes_on(found: Structure, later: list[list[str]]) -> bool:
    """Whether rows far below are like those that were taken for the data."""
    if found.is_ragged and not found.body.typed:
        return True
    body = Body(later) if later else None
    return body is not None and (body.width, body.typed) == (found.body.width, found.body.typed)


def _columns(structure: Structure, width: int) -> list[Column]:
    rows = [row[:width] + [""] * (width - len(row)) for row in structure.rows.values()]
    header, units = structure.header, [*(structure.units or ()), *[""] * width]
    return [
        Column(index, tidy(header[index]) if header else None, cells, units[index])
        for index, cells in enumerate(zip(*rows[:_HEAD_LINES], strict=True))
    ]


def _dialect(lines: list[str]) -> Callable[[str], str]:
    """What rids such text of a semicolon that only ends each row, or of single quotes."""
    lower = [line.rstrip() for line in lines[-30:] if line.strip()]
    ended = sum(line[-1] == ";" and line.count(";") == 1 < line.count(",") for line in lower)
    if ended > 0.7 * len(lower):
        return partial(re.sub, r"(?m);[ \t]*$", "")
    if re.fullmatch(r"('[^']*'[,;\t] ?)+'[^']*'", lines[0].strip()):
        return partial(re.sub, "'", '"')
    return str
