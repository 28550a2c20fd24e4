"""Text of no stated format: a table, a log, or a case on each line."""

import re

from amsapr.readers.formats import log
from amsapr.readers.layouts import sequences, series
from amsapr.readers.parts import Part
from amsapr.readers.registry import FORMATS
from amsapr.readers.request import Request
from amsapr.readers.roles.lines import is_log, lines_layout
from amsapr.readers.source import Source
from amsapr.readers.tables.delimited import structure_of, text_table
from amsapr.readers.tables.precedent import Precedent
from amsapr.readers.tables.start_lines import with_start_lines
from amsapr.readers.tables.table import Table
from amsapr.readers.text import Text


def read(source: Source, request: Request) -> Part | Table:
    text = Text(source.origin, source.name, request)
    if (
        request.layout == "samples"
        and request.precedents
        and (table := request.precedents[-1].table(text))
    ):
        return table
    top = "\n".join(line.strip()[:1000] for line in text.top[:100]).lstrip()
    for kind in (kind for kind in FORMATS if kind.starts):
        if re.match(str(kind.starts), top, re.MULTILINE):
            return kind.load(source.name).read(source, request)
    if is_log(text, source):
        return log.read(text, source)
    structure = structure_of(text)
    match lines_layout(structure, text, source):
        case "lines":
            return sequences.read_lines(text, structure.separator, source)
        case "series":
            return series.read_lines(text, structure, source)
    table = text_table(text, structure) if request.as_sent else with_start_lines(text, structure)
    if source.is_member and table.rate is None:
        request.precedents[:] = [
            Precedent(text.top[: structure.rows[0][0] - 1], structure, table.columns)
        ]
    return table
