"""From the top of a text file: its separator, its header, and where its data starts."""

import csv
import itertools
import re
from collections import Counter
from dataclasses import dataclass

from amsapr.readers.cells import column_kind, key, kind
from amsapr.readers.names import KNOWN, NAMES

_SEPARATORS = ("\t", ";", "|", ",")
_MOST_PREAMBLE = 40
_DECIMAL_COMMAS = re.compile(r"\s*[-+]?\d+(,\d+)?(\s+[-+]?\d+(,\d+)?)*\s*")

_DATE_AND_TIME = re.compile(r"\d+([-/.])\d+\1\d+ \d+:\d\d[\d:.+Z-]*( [AP]M)?\s*")


@dataclass(frozen=True)
class Head:
    """Rows are split into stripped cells, and blank rows are gone.

    Attributes:
        separator: " " stands for any run of blanks.
        rows: The first rows of data.
        first_line: The number of the line that `rows[0]` is on.
        titles: The text above the data that is neither header nor comment.
        ragged: The rows have no usual width.
    """

    separator: str
    header: list[str] | None
    rows: list[list[str]]
    width: int
    first_line: int
    titles: list[str]
    ragged: bool


def sniff(lines: list[str], separator: str | None, header: bool | None, names: set[str]) -> Head:
    """`names` are further column names to expect, as keys."""
    comments = list(itertools.takewhile(lambda line: line.startswith(("#", "sep=")), lines))
    comments = comments if len(comments) < len(lines) else []
    separator = separator or _separator(lines[len(comments) :])
    numbered = list(split(lines[len(comments) :], separator, len(comments) + 1))
    if not numbered:
        return Head(separator, None, [], 0, len(lines) + 1, [], False)
    rows = [row for _, row in numbered]
    width, share = _usual_width(rows)
    if share < 0.7 and not any(key(cell) in KNOWN for cell in rows[0] if len(rows[0]) == width):
        return Head(separator, None, rows, width, numbered[0][0], [], True)
    at, start = _header_and_start(rows, width, header, KNOWN | names)
    if separator == " " and start == len(rows) and not header:  # a lone line of tokens
        at, start = None, 0
    found = None if at is None else rows[at]
    if found is None and comments and header is not False:  # as numpy.savetxt writes a header
        last = [row for _, row in split([comments[-1].lstrip("# ")], separator, 0)]
        found = next((row for row in last if len(row) == width > 1), None)
    titles = [" ".join(row).strip() for index, row in enumerate(rows[:start]) if index != at]
    first_line = numbered[start][0] if start < len(rows) else len(lines) + 1
    return Head(separator, found, rows[start:], width, first_line, titles, False)


def split(lines: list[str], separator: str, first_line: int) -> list[tuple[int, list[str]]]:
    """Each row that is not blank, with the number of the line that it starts on."""
    if separator == " " or not any('"' in line for line in lines):
        cut = None if separator == " " else separator
        cells = (list(map(str.strip, line.split(cut))) for line in lines)
        return [(number, row) for number, row in enumerate(cells, first_line) if any(row)]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, done = [], 0
    for row in reader:
        row = [cell.strip() for cell in row]
        if any(row) or lines[done].strip() == '""':  # how pandas writes a lone missing value
            rows.append((first_line + done, row))
        done = reader.line_num
    return rows


def _separator(lines: list[str]) -> str:
    lines = [line for line in lines if line.strip()]
    lines = lines if len(lines) <= 50 else lines[:10] + lines[-40:]
    if _has_decimal_commas_alone(lines):
        return " "
    if lines and key(lines[0]) in NAMES["sequence"] and not any("\t" in line for line in lines):
        return "\t"  # a single column, whose cells may hold blanks and commas
    if len(lines) > 1 and all(map(_DATE_AND_TIME.fullmatch, lines[1:])):
        return "\t"
    # Tabs that pad a comma are not separators.
    lines = [re.sub(r",\t+", ",", line) if "\t" in line else line for line in lines]
    best, best_score = " ", 0.0
    for separator in _SEPARATORS:
        if 2 * sum(separator in line for line in lines) > len(lines):
            rows = [row for _, row in split(lines, separator, 1)]
            widths = Counter(len(row) for row in rows if len(row) > 1)
            score = max(widths.values(), default=0) / len(lines)
            if score > best_score:
                best, best_score = separator, score
    return best


def _has_decimal_commas_alone(lines: list[str]) -> bool:
    """Whether "12,5" is one number here, rather than two columns."""
    body = lines[1:]
    if not body or not all(map(_DECIMAL_COMMAS.fullmatch, body)) or "\t" in body[0]:
        return False
    if len({len(line.split()) for line in body}) > 1 and {line.count(",") for line in body} == {1}:
        return False  # whole numbers as tokens, and a label
    if not _DECIMAL_COMMAS.fullmatch(lines[0]):
        return "," not in lines[0]
    return any(re.search(r",0\d|\d +-?\d|^[^,]*$", line) for line in lines)


def _usual_width(rows: list[list[str]]) -> tuple[int, float]:
    """The commonest width and its share, not counting titles above the first row to have it."""
    widths = [len(row) for row in rows]
    counts = Counter(widths[len(widths) // 2 :] if len(widths) > 8 else widths)
    width = max(counts, key=lambda width: (counts[width], width))
    first = widths.index(width)
    below = widths[first:] if len(widths) > 2 * first + 2 else widths
    return width, below.count(width) / len(below)


def _header_and_start(
    rows: list[list[str]], width: int, header: bool | None, known: frozenset[str]
) -> tuple[int | None, int]:
    """The indices of the header row, if there is one, and of the first row of data."""
    if header is False:
        return None, 0
    full = [row for row in rows if len(row) == width]
    lower = list(zip(*full[len(full) // 2 :], strict=True))
    kinds = {c: column_kind(lower[c]) for c in sorted({*range(min(width, 40)), width - 1})}
    typed = {c: found for c, found in kinds.items() if found in ("number", "date")}

    def is_data(row: list[str]) -> bool:
        if len(row) != width:
            return all(kind(cell) != "text" for cell in row)
        if any(cell.startswith("#") for cell in row[:40]) and row is not rows[0]:
            return True  # a spreadsheet's error value
        if typed:
            return any(kind(row[c]) == found for c, found in typed.items())
        return width == 1 or sum(map(bool, row)) > 1

    def names_in(row: list[str]) -> int:
        cells = [(c, cell) for c, cell in enumerate(row[:width]) if cell[:1] and len(cell) < 60]
        named = [(c, cell) for c, cell in cells if not cell[0].isdigit() and key(cell) in known]
        if not typed and all(len(cell) == 1 for _, cell in named):  # T or Y is a symbol
            return 0
        if not named or (typed and is_data(row) and not any(c in typed for c, _ in named)):
            return 0
        return sum(all(other is row or other[c] != cell for other in full) for c, cell in named)

    top = rows[:_MOST_PREAMBLE]
    start = next((index for index, row in enumerate(top) if is_data(row)), 0)
    # A header lies above the data, give or take some export details that look like data.
    above = [i for i, row in enumerate(top[: start + 6]) if _spans(row, width)]
    scores = {i: (names_in(top[i]), i < start, len(set(top[i]) - {""})) for i in above}
    scores = {i: score for i, score in scores.items() if typed or i <= start or score[0] >= 2}
    at = max(scores, key=scores.__getitem__, default=None)
    if at is None or not (scores[at][0] or at < start):
        first = rows[start]
        is_header = header or _counts_up(first, full) or (not typed and _stands_out(first, full))
        if not is_header:
            return None, start
        at = start
    elif _counts_up(rows[start], full):
        at = start
    below_units = at + 2 < len(rows) and _is_units(rows[at + 1], typed)
    return at, at + 1 + below_units


def _spans(row: list[str], width: int) -> bool:
    """Whether the row names about every column, and not just the first as a title does."""
    filled = sum(map(bool, row))
    return len(row) >= width and not any(row[width:]) and (filled > 1 or width == 1 or not row[0])


def _counts_up(row: list[str], rows: list[list[str]]) -> bool:
    """Whether the row is 0, 1, 2... as pandas names columns, but for a label at either end."""
    numbers = [int(cell) for cell in row if cell.isdecimal() and len(cell) < 9]
    counts = len(numbers) >= max(len(row) - 2, 2) and numbers == list(range(len(numbers)))
    return counts and len(rows) > 1 and (len(numbers) > 3 or "." in "".join(rows[1]))


def _stands_out(row: list[str], rows: list[list[str]]) -> bool:
    """In a table of text: whether the row is spelt unlike a column of sequences below it."""
    columns = zip(*(other for other in rows if other is not row), strict=True)
    below, cell = max(
        zip(map("".join, columns), row, strict=False),
        key=lambda pair: len(pair[0]),
        default=("", ""),
    )
    letters = set(below.casefold())
    is_alphabet = len(below) > 30 * len(letters) and len(letters) < 28 and " " not in letters
    return is_alphabet and len(set(cell.casefold()) - letters) >= 2


def _is_units(row: list[str], typed: dict[int, str]) -> bool:
    """Whether the row, which is just below the header, has units where the others have numbers."""
    cells = [row[column] for column in typed if column < len(row)]
    if not any(cells) or any(kind(c) in ("number", "date") or c[:1] == "#" for c in cells):
        return False
    has_words = any(kind(cell) == "text" for cell in cells)
    return len(row) > 1 and (set(row) <= {"", "-"} or (has_words and len(cells) == len(row)))
