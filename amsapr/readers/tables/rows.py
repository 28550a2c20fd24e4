"""Lines split into cells, and the separator that splits them."""

import csv
import re
from collections import Counter
from collections.abc import Callable
from functools import partial

from amsapr.readers.names import NAMES, key
from amsapr.readers.tables.cells import kind

Rows = list[tuple[int, list[str]]]

BLANKS = " "  # as a separator, any run of blanks
_SEPARATORS = ("\t", ";", "|", ",")
_STARTS_NUMBER = re.compile(r"-?\d")
_DECIMAL_COMMAS = re.compile(r"\s*[-+]?\d+(,\d+)?(\s+[-+]?\d+(,\d+)?)*\s*")


def split(lines: list[str], separator: str, first_line: int = 1) -> Rows:
    """Each row that is not blank, stripped, with the number of the line that it starts on."""
    if not any('"' in line for line in lines):
        cut = None if separator == BLANKS else separator
        cells = (list(map(str.strip, line.split(cut))) for line in lines)
        return [(number, row) for number, row in enumerate(cells, first_line) if any(row)]
    if separator == BLANKS:
        lines = [line.replace("\t", " ").strip() for line in lines]
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
    rows, done = [], 0
    for row in reader:
        row = [cell.strip() for cell in row]
        if any(row) or lines[done].strip() == '""':  # how pandas writes a lone missing value
            rows.append((first_line + done, row))
        done = reader.line_num
    return rows


def find_separator(lines: list[str]) -> str:
    """The one that gives the lower lines one width, then a header, then most numbers and dates."""
    lines = [line for line in lines if line.strip()]
    upper, lower = lines[:60], lines[len(lines) // 2 * (len(lines) > 8) :][-30:]
    if _has_decimal_commas_alone(upper, lower[1:]):
        return BLANKS
    are_dates = all(kind(line.strip()) == "date" and "," not in line for line in lower[1:])
    is_one_column = are_dates or key(lines[0]) in NAMES["sequence"]
    if is_one_column and len(lines) > 1 and not any("\t" in line for line in lower):
        return "\t"  # its cells may hold blanks and commas
    # Tabs that pad a comma are not separators.
    lower = [re.sub(r",\t+", ",", line) if "\t" in line else line for line in lower]

    def score(separator: str) -> tuple[float, bool, float]:
        rows = [row for _, row in split(lower, separator)]
        widths = Counter(len(row) for row in rows if len(row) > 1) or {0: 0}
        width = max(widths, key=widths.__getitem__)
        kinds = [kind(cell) for row in rows[-5:] for cell in row[:20]] or ["text"]
        named = (row for _, row in split(upper, separator) if len(row) == width)
        has_header = any(not any(_STARTS_NUMBER.match(cell) for cell in row) for row in named)
        return round(3 * widths[width] / len(lower)), has_header, -kinds.count("text") / len(kinds)

    common = [s for s in _SEPARATORS if 2 * sum(s in line for line in lower) > len(lower)]
    if len(common) == 1 and '"' not in "".join(lower):
        return common[0]
    return max((s for s in common if score(s)[0]), key=score, default=BLANKS)


def plain_dialect(lines: list[str]) -> Callable[[str], str]:
    """What rids such text of a semicolon that only ends each row, or of single quotes."""
    lower = [line.rstrip() for line in lines[-30:] if line.strip()]
    ended = sum(line[-1] == ";" and line.count(";") == 1 < line.count(",") for line in lower)
    if ended > 0.7 * len(lower):
        return partial(re.sub, r"(?m);[ \t]*$", "")
    if re.fullmatch(r"('[^']*'[,;\t] ?)+'[^']*'", lines[0].strip()):
        return partial(re.sub, "'", '"')
    return str


def _has_decimal_commas_alone(upper: list[str], body: list[str]) -> bool:
    """Whether "12,5" is one number here, rather than two columns."""
    if not body or not all(map(_DECIMAL_COMMAS.fullmatch, body)) or "\t" in body[0]:
        return False
    if len({len(line.split()) for line in body}) > 1 and {line.count(",") for line in body} == {1}:
        return False  # whole numbers as tokens, and a label
    words = [line for line in upper if not _DECIMAL_COMMAS.fullmatch(line)]
    if words:  # the header has the last word
        return "," not in words[-1]
    return any(re.search(r",0\d|\d +-?\d|^[^,]*$", line) for line in upper + body)
