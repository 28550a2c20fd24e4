"""Whether a text is a table at all, or else a log, or a case on each line."""

import re

import numpy as np

from amsapr.errors import InputError
from amsapr.readers.names import KNOWN, NAMES, key
from amsapr.readers.roles.numbers import are_codes
from amsapr.readers.source import Source
from amsapr.readers.tables.cells import is_digit_string, is_measurement, kind
from amsapr.readers.tables.rows import BLANKS
from amsapr.readers.tables.structure import Structure
from amsapr.readers.text import Text

_LEVEL = re.compile(r"\b(INFO|WARN(ING)?|ERROR|DEBUG|FATAL|TRACE)\b")
_TIME_OF_DAY = re.compile(r"\d\d[:.]\d\d[:.]\d")
_WORD = re.compile(r"(?<![^\s\[(=\"|])[A-Za-z][A-Za-z_.$-]+(?![^\s\]=:,;|/])")


def is_log(text: Text, source: Source) -> bool:
    """Lines of words, with times or levels or in a file named so, and under no table's header."""
    request = text.request
    if "layout" in request.given:
        return request.options.layout == "log"
    lines = [line[:1000] for line in text.top[:200] if line[:1].strip()]
    if not lines or source.suffix in (".csv", ".tsv", ".tab"):
        return False
    names = sum(key(cell) in KNOWN for cell in re.split(r"[\s,;|]", lines[0]))
    if (
        request.wants_signals
        or request.options.tokens
        or (names > 1 and not re.search(r"\d", lines[0]))
    ):
        return False
    if request.layout == "log" or request.options.session:
        return True
    worded = [line for line in lines if " " in line and len(_WORD.findall(line)) > 1]
    if len(worded) < 0.6 * len(lines):
        return False
    is_named = source.suffix in (".log", ".out") and (
        source.is_member or re.search(r"\d", "".join(worded))
    )
    if is_named or 2 * sum(map(bool, map(_LEVEL.search, worded))) > len(lines):
        return True
    is_table = any(len({line.count(s) for line in lines}) == 1 < lines[0].count(s) for s in "\t;,")
    return not is_table and 2 * sum(map(bool, map(_TIME_OF_DAY.search, worded))) > len(lines)


def lines_layout(structure: Structure, text: Text, source: Source) -> str | None:
    """ "lines" of tokens, or "series" of uneven lengths; None for a table."""
    request, options = text.request, text.request.options
    if "layout" in request.given:
        is_lines = options.layout == "lines" or (options.layout == "series" and structure.is_ragged)
        return options.layout if is_lines else None
    if not structure.is_ragged and structure.separator != BLANKS:
        is_known = options.layout == "lines" and options.tokens == structure.separator
        return "lines" if is_known and not structure.header else None
    rows = [row for _, row in structure.rows]
    cells = [cell for row in rows[:50] for cell in row[:200]]
    distinct = set(cells)
    words = sum(kind(cell) == "text" or is_digit_string(cell) for cell in distinct)
    measured = sum(is_measurement(cell) or kind(cell) == "date" for cell in distinct)
    are_tokens = "tokens" in request.given or (options.layout == "lines" and words > 0)
    if 10 * measured > len(distinct) and not are_tokens:
        if not structure.is_ragged:
            return None
        if any(kind(cell) in ("text", "date") for row in rows[:50] for cell in row[1:50]):
            raise InputError(
                f"{text.name}, line {structure.rows[0][0]} and below: the lines hold measurements "
                "but are no table, as their widths differ; set `separator` or `skip`, or set "
                "`layout` to 'lines' or 'log'"
            )
        return "series"
    if structure.is_ragged:
        return "series" if request.wants_signals and not words else "lines"
    if 2 * words >= len(distinct) or (are_tokens and words) or any(map(is_digit_string, distinct)):
        return None if _is_table_of_words(structure, rows) else "lines"
    if (
        structure.header
        or request.wants_signals
        or options.window
        or options.label not in (None, "1")
    ):
        return None
    if request.wants_symbols or any(len(row) != structure.body.width for row in rows[:-1]):
        return "lines"
    if (
        not all(cell.isdecimal() and len(cell) < 16 for row in rows for cell in row)
        or options.label
    ):
        return None
    values = np.array([row for row in rows if len(row) == structure.body.width], float)
    return "lines" if are_codes(values.T if len(rows) == 1 else values, source, request) else None


def _is_table_of_words(structure: Structure, rows: list[list[str]]) -> bool:
    """Whether the header is plainly one, or a column holds whole sequences beside short labels."""
    names, width = set(map(key, structure.header or ())), structure.body.width
    if names <= KNOWN and names.intersection(NAMES["sequence"] + NAMES["case"] + NAMES["file"]):
        return True
    columns = zip(*(row for row in rows if len(row) == width), strict=True)
    longest = max(columns, key=lambda column: len("".join(column)))
    is_long = len("".join(longest)) >= 8 * len(longest) and 2 * len(set(longest)) > len(longest)
    return 1 < width <= 3 and is_long
