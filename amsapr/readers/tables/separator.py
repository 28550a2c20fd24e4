"""The separator of a text's columns, from its first lines."""

import csv
import re
from collections import Counter

from amsapr.readers.names import NAMES, key
from amsapr.readers.tables.cells import kind

BLANKS = " "  # as a separator, any run of blanks
_DECIMAL_COMMAS = re.compile(r"\s*[-+]?\d+(,\d+)?(\s+[-+]?\d+(,\d+)?)*\s*")


def split_rows(lines: list[str], separator: str) -> dict[int, list[str]]:
    """Each row that is not blank, by the number of the line that it starts on."""
    if separator == BLANKS:
        lines = [" ".join(line.split()) for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, line = {}, 1
    for row in reader:
        if any(cells := [cell.strip() for cell in row]):
            rows[line] = cells
        line = reader.line_num + 1
    return rows


def find_separator(lines: list[str]) -> str:
    """The one that gives the lower lines one width, then a header, then most numbers and dates."""
    lines = [line for line in lines if line.strip() and line[0] != "#"] or lines
    upper, lower = lines[:60], lines[len(lines) // 2 * (len(lines) > 8) :][-30:]
    if _has_decimal_commas(upper, lower[1:]):
        return BLANKS
    are_dates = all(kind(line.strip()) == "date" and "," not in line for line in lower[1:])
    if len(lines) > 1 and (are_dates or key(lines[0]) in NAMES["sequence"]):
        return "\t"  # one column, whose cells may hold blanks and commas
    lower = [re.sub(r",\t+", ",", line) for line in lower]  # such tabs are padding

    def score(separator: str) -> tuple[float, bool, float]:
        rows = list(split_rows(lower, separator).values())
        widths = Counter(len(row) for row in rows if len(row) > 1) or Counter([0])
        [(width, count)] = widths.most_common(1)
        kinds = [kind(cell) for row in rows[-5:] for cell in row[:20]] or ["text"]
        full = (row for row in split_rows(upper, separator).values() if len(row) == width)
        has_header = any(not any(re.match(r"-?\d", cell) for cell in row) for row in full)
        evenness = round(3 * count / len(lower)) if width else 0
        return evenness, has_header, -kinds.count("text") / len(kinds)

    common = [mark for mark in "\t;|," if 2 * sum(mark in line for line in lower) > len(lower)]
    if len(common) == 1 and '"' not in "".join(lower):
        return common[0]
    return max((mark for mark in common if score(mark)[0]), key=score, default=BLANKS)


def _has_decimal_commas(upper: list[str], body: list[str]) -> bool:
    """Whether "12,5" is one number here, rather than two columns."""
    if not body or not all(map(_DECIMAL_COMMAS.fullmatch, body)) or "\t" in body[0]:
        return False
    if len({len(line.split()) for line in body}) > 1 and {line.count(",") for line in body} == {1}:
        return False  # whole numbers as tokens, and a label
    if words := [line for line in upper if not _DECIMAL_COMMAS.fullmatch(line)]:
        return "," not in words[-1]  # the header has the last word
    return any(re.search(r",0\d|\d +-?\d|^[^,]*$", line) for line in upper + body)
