"""Whether a text is a table at all, or else a log, or a case on each line."""

import re
from collections.abc import Sequence

import numpy as np

from amsapr.errors import InputError
from amsapr.readers.names import KNOWN, NAMES, key
from amsapr.readers.request import Request
from amsapr.readers.source import Source
from amsapr.readers.tables.cells import is_digit_string, is_measurement, kind
from amsapr.readers.tables.separator import BLANKS
from amsapr.readers.tables.structure import Row, Structure
from amsapr.readers.text import Text

_LEVEL = re.compile(r"\b(INFO|WARN(ING)?|ERROR|DEBUG|FATAL|TRACE)\b")
_TIME_OF_DAY = re.compile(r"\d\d[:.]\d\d[:.]\d|^\[ *\d+\.\d+\]")
_WORD = re.compile(r"(?<![^\s\[(=\"|])[A-Za-z][A-Za-z_.$-]+(?![^\s\]=:,;|/])")
# A fraction, a time or a date; a number that is signed, assigned or in brackets; padding; or
# numbers that are run together with their flags.
_FIELD = re.compile(
    r"(?<![\w.])\d+\.\d+(?![\d.])|\d:\d\d:\d\d|\d{4}-\d\d-\d\d|[\s,;|][-+]\d|.[=\[] ?-?\d|   "
    r"|\d{16}[^\d\s,;|]"
)
_CODES = re.compile(r"[-\d\s,;|\[\]]+")
_MOST_CODES = 64


def is_log(text: Text, source: Source) -> bool:
    """Lines of words, with times or levels or in a file named so, and under no table's header."""
    request = text.request
    lines = [line[:1000] for line in text.top[:200] if line[:1].strip()]
    first = next(iter(lines), "")
    names = sum(key(cell) in KNOWN for cell in re.split(r"[\s,;|]", first))
    is_header = names > 1 and not re.search(r"\d", first)
    is_told = request.given_layout or request.wants_signals or request.options.tokens
    if is_told or is_header or not lines or source.suffix in (".csv", ".tsv", ".tab"):
        return request.given_layout == "log"
    if request.layout == "log" or request.options.session:
        return True
    worded = [line for line in lines if " " in line and len(_WORD.findall(line)) > 1]
    is_named = source.suffix in (".log", ".out") and len(worded) >= 0.6 * len(lines)
    if is_named and (source.is_member or re.search(r"\d", "".join(worded))):
        return True
    lower = lines[len(lines) // 2 : -2] or lines
    marks = [_LEVEL] if _are_rows(lower) else [_LEVEL, _TIME_OF_DAY]
    return any(2 * sum(map(bool, map(mark.search, worded))) > len(lines) for mark in marks)


def lines_layout(structure: Structure, source: Source, request: Request) -> str | None:
    """ "lines" of tokens, or "series" of uneven lengths; None for a table."""
    options, is_ragged = request.options, structure.is_ragged
    if given := request.given_layout:
        return given if given == "lines" or (given == "series" and is_ragged) else None
    if not is_ragged and structure.separator != BLANKS:
        is_known = options.layout == "lines" and options.tokens == structure.separator
        return "lines" if is_known and not structure.header else None
    rows = list(structure.rows.values())
    distinct = {cell for row in rows[:50] for cell in row[:200]}
    words = sum(kind(cell) == "text" for cell in distinct)
    measured = sum(is_measurement(cell) or kind(cell) == "date" for cell in distinct)
    are_tokens = "tokens" in request.given or (options.layout == "lines" and words > 0)
    is_numeric = 10 * measured > len(distinct) and not are_tokens
    if is_ragged:
        is_worded = any(kind(cell) in ("text", "date") for row in rows[:50] for cell in row[1:50])
        return "series" if (is_numeric or request.wants_signals) and not is_worded else "lines"
    if is_numeric:
        return None
    full = [row for row in rows if len(row) == structure.body.width]
    if 2 * words >= len(distinct) or (are_tokens and words) or any(map(is_digit_string, distinct)):
        return None if _is_table_of_words(structure.header, full) else "lines"
    is_told = request.wants_signals or options.window or options.label not in (None, "1")
    if structure.header or is_told:
        return None
    if request.wants_symbols or full[: len(rows) - 1] != rows[:-1]:
        return "lines"
    are_whole = all(cell.isdecimal() and len(cell) < 16 for row in rows for cell in row)
    are_codes = are_whole and not options.label and _are_codes(full, source, request)
    return "lines" if are_codes else None


def check_symbols(texts: Sequence[str], name: str, request: Request) -> None:
    """Nothing falls back to tokens: words beside values, or in padded columns, are a record."""
    if request.has_model or request.given & {"layout", "tokens", "sequence"}:
        return
    texts = [text[:1000].rstrip() for text in texts[:: len(texts) // 200 + 1] if text.strip()]
    records = [text for text in texts if _FIELD.search(text) and not _CODES.fullmatch(text)]
    if 3 * len(records) > len(texts):
        raise InputError(
            f"{name} has measurements or fields among its words, as in {records[0][:60]!r}, but "
            "is no table. Save it as CSV or FASTA, or set `separator` or `skip`; if it is a log "
            "or symbols, set `layout` to 'log' or 'lines'"
        )


def _are_rows(lines: list[str]) -> bool:
    """Whether the lines have the same separators, or differ only in their measurements."""
    if any(len({line.count(s) for line in lines}) == 1 < lines[0].count(s) for s in "\t;,"):
        return True
    shapes = {re.sub(r"[-\d\s]+|[AP]M", " ", line) for line in lines}
    return len(shapes) == 1 and sum(map(is_measurement, lines[0].split())) > 1


def _is_table_of_words(header: Row | None, rows: list[Row]) -> bool:
    """Whether the header is plainly one, or a column holds whole sequences beside short labels."""
    names = set(map(key, header or ()))
    if names <= KNOWN and names.intersection(NAMES["sequence"] + NAMES["case"] + NAMES["file"]):
        return True
    longest = max(zip(*rows, strict=True), key=lambda column: len("".join(column)))
    is_long = len("".join(longest)) >= 8 * len(longest) and 2 * len(set(longest)) > len(longest)
    return 1 < len(rows[0]) <= 3 and is_long


def _are_codes(rows: list[Row], source: Source, request: Request) -> bool:
    """Whether whole numbers from 0 up are tokens rather than measurements."""
    values = np.array(rows, float).T if len(rows) == 1 else np.array(rows, float)
    (steps, width), distinct = values.shape, np.unique(values)
    is_few, is_wide = len(distinct) <= _MOST_CODES, width >= 8 and not source.is_member
    if steps < 20 and not source.is_member:
        return width > 1 and is_few
    if len(distinct) < 4:
        return is_wide
    shuffled = np.random.default_rng(0).permutation(values.ravel())
    if roughness(values) < 0.5 * roughness(shuffled):
        return False
    # Measurements fill their range and crowd its middle. Codes recur, and leave holes.
    low, high = np.quantile(values, [0.05, 0.95])
    gaps = np.diff(distinct[(low <= distinct) & (distinct <= high)])
    has_holes = len(gaps) > 2 and gaps.mean() > 2 and gaps.std() > 0.5 * gaps.mean()
    if (has_holes and values.size >= 4 * len(distinct)) or (is_wide and is_few):
        request.remark("whole numbers are read as tokens, as they recur; see `layout`", source.name)
        return True
    if values.std() < 0.25 * np.ptp(values) or steps < 20 or not is_few:
        return False
    raise InputError(
        f"{source.name} holds whole numbers that may be measurements, or codes of events; set "
        "`layout` to 'samples' or 'lines'"
    )


def roughness(values: np.ndarray) -> float:
    """The usual size of a change down the columns."""
    moves = np.abs(np.diff(values, axis=0))
    return float(np.median(moves[moves > 0])) if (moves > 0).any() else 0.0
