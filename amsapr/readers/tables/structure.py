"""Where a table lies among its file's lines: first the data, then the header above it."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import dropwhile, takewhile

from amsapr.readers.names import KNOWN, key
from amsapr.readers.tables.cells import column_kind, is_unit, kind
from amsapr.readers.tables.separator import BLANKS, split_rows

Row = list[str]

_JUDGED = 40  # columns, and lower rows
_COMMENT = re.compile(r"$|sep=|#(?![A-Z/0]+[!?]|N/A)")  # but no spreadsheet's error
_FIELDS = re.compile(r"(?i)(fields|columns):?$")
_TOTAL = re.compile(r"(grand)?totals?|sum|average")
_STATISTIC = re.compile(r"(?i)\W*(grand|total|sum|mean|av(era)?ge?|median|min|max|std|count|end\b)")


class Body:
    """The width of most of the lower rows, and the type of each column that is not text."""

    def __init__(self, rows: list[Row]) -> None:
        lower = rows[len(rows) // 2 :][-_JUDGED:] if len(rows) > 8 else rows
        counts = Counter(map(len, lower))
        self.width = width = max(counts, key=lambda width: (counts[width], width))
        below = list(dropwhile(lambda row: len(row) != width, lower))
        self.is_even = counts[width] >= 0.7 * len(below if len(below) > 2 else lower)
        full = [row for row in rows if len(row) == width]
        self.typed: dict[int, str] = {}
        for column in sorted({*range(min(width, _JUDGED)), width - 1}):
            cells = [row[column] for row in full]
            found = column_kind(cells[len(cells) // 2 :][-_JUDGED:])
            # Beside a first column of text no setting stands out, so the upper rows count too.
            is_mixed = column and 0 not in self.typed and [*map(kind, cells)].count("text") >= 8
            if found in ("number", "date") and not is_mixed:
                self.typed[column] = found

    def values_and_words(self, row: Row) -> tuple[int, int]:
        """In the typed columns: how many cells have the type, and how many another."""
        kinds = [(kind(row[c]), wanted) for c, wanted in self.typed.items() if c < len(row)]
        values = sum(found == wanted for found, wanted in kinds)
        return values, sum(found != "missing" for found, _ in kinds) - values

    def fits(self, row: Row) -> bool:
        if self.typed:
            return len(row) >= self.width and not self.values_and_words(row)[1]
        return len(row) == self.width and (self.width == 1 or sum(map(bool, row)) > 1)

    def is_footer(self, row: Row) -> bool:
        """Whether a row at the end is a total or a remark. A row that is cut off is neither."""
        first = next(filter(None, row))
        if 0 not in self.typed:
            is_remark = len(row) == 1 and (first[0] in "#(*`" or first.count(" ") > 1)
            return self.width > 1 and (is_remark or bool(_TOTAL.fullmatch(key(first))))
        if kind(first) != "text" or (first[0] in "-0123456789" and not re.search(r" \w{3}", first)):
            return False
        has_no_values = self.width > 1 and not self.values_and_words(row)[0]
        return has_no_values or len(row) < self.width or bool(_STATISTIC.match(first))


@dataclass(frozen=True)
class Structure:
    """The first `rows` of data by their lines, and `preamble`, the other text above them."""

    separator: str
    body: Body
    rows: dict[int, Row]
    header: Row | None = None
    header_line: int = 0
    units: Row | None = None
    preamble: tuple[str, ...] = ()

    @property
    def is_ragged(self) -> bool:
        return not (self.body.is_even or self.header)


def find_structure(
    lines: list[str], separator: str, has_header: bool | None, expected: set[str], is_whole: bool
) -> Structure | None:
    """`expected` are further column names, as keys. None if there are no rows."""
    comments = list(takewhile(_COMMENT.match, lines[:-1]))
    numbered = split_rows([""] * len(comments) + lines[len(comments) :], separator)
    if not (rows := list(numbered.values())):
        return None
    body, known = Body(rows), KNOWN | expected
    while is_whole and len(rows) > 2 and body.is_footer(rows[-1]):
        rows.pop()
        body = Body(rows)
    if not body.is_even and (separator == BLANKS or not _known_names(rows[0], rows, known)):
        return Structure(separator, body, numbered)
    if separator == BLANKS:
        rows = [_as_names(row) if len(row) > body.width else row for row in rows]
    at = None if has_header is False else _header_row(rows, body, known, bool(has_header))
    # Between blanks, a lone line holds tokens, and names with blanks cannot be told apart.
    is_unusable = at is not None and (at == len(rows) - 1 or len(rows[at]) > body.width)
    if separator == BLANKS and is_unusable and not has_header:
        at = None
    below = 0 if at is None else at + 1
    start = below + _data_start(rows[below:], body, has_header=at is not None)
    header, line = None, 0
    if at is not None:
        header, line = _aligned(rows[at], rows[start:], body), list(numbered)[at]
        names = {header[column] for column in body.typed}
        if len(names) == 1 and kind(names.pop()) == "date":  # the last setting: when each began
            header = None
    elif has_header is not False and body.width > 1:  # as numpy.savetxt writes one
        last = split_rows([text.lstrip("# ") for text in comments if text][-2:], separator).values()
        full = [
            row[-body.width :]
            for row in last
            if len(row) == body.width + bool(_FIELDS.match(row[0]))
        ]
        header = min(reversed(full), key=lambda row: sum(map(is_unit, row)), default=None)
    units = next(filter(_is_units, rows[below:start]), None) if header else None
    above = tuple(" ".join(row).strip() for index, row in enumerate(rows[:start]) if index != at)
    data = dict(list(numbered.items())[start : len(rows)])
    return Structure(separator, body, data, header, line, units, above)


def _data_start(rows: list[Row], body: Body, *, has_header: bool) -> int:
    """The first row that fits. Faulty rows just above it are data too, so that they are refused."""

    def is_data(row: Row) -> bool:
        if re.fullmatch(r"[-+=:]*--[-+=:]*", "".join(row)):  # a rule
            return False
        if not body.typed:
            return body.fits(row) or (has_header and len(row) < body.width)
        values, words = body.values_and_words(row)
        is_setting = 0 in body.typed and kind(row[0]) == "text"
        if not has_header:
            return len(row) >= body.width and not is_setting and (values > 0 or not words)
        if is_setting and body.width > 1:
            return values > 0 and row[0][-1] not in "=:"
        if 0 in body.typed and not row[0] and len({*row} - {""}) == 1 < values:
            return False  # each channel's count of samples
        return values > 0 or not (words > 1 or _is_units(row) or (is_setting and is_unit(row[0])))

    start = next((i for i, row in enumerate(rows) if body.fits(row) and is_data(row)), len(rows))
    while start and is_data(rows[start - 1]):
        start -= 1
    return start


def _header_row(rows: list[Row], body: Body, known: set[str], is_sure: bool) -> int | None:
    """Of the rows that could name the columns, the one nearest the data that does so best."""
    scores: dict[int, tuple] = {}
    data: list[int] = []  # rows so far that fit; or settings, if the first column is text
    with_values = 0
    for index, row in enumerate(rows):
        if data and 0 in body.typed and (scores or len(data) > 2):
            break
        names, (values, words) = _known_names(row, rows, known), body.values_and_words(row)
        is_amid_data = data[-1:] == [index - 1] or len(data) > 4
        is_plain = names + bool(words) > 1 or (names and not body.typed and len(data) == 1)
        is_late = data and (row in rows[:index] or (is_amid_data and not is_plain))
        is_units = index - 1 in scores and _is_units(row)
        if not (is_late or is_units) and _could_name(row, rows[index + 1 : index + 3], body, names):
            is_text = all(kind(cell) in ("text", "missing") for cell in row[:_JUDGED])
            distinct = len(set(row[: body.width]) - {""})
            scores[index] = with_values, len(row) >= body.width, is_text, names > 0, distinct, names
        elif body.fits(row) and (values or not body.typed):
            data.append(index)
        with_values += values > 0 and index not in scores
    if scores:
        return max(reversed(scores), key=scores.__getitem__)
    first = next(iter(data), 0)
    return first if is_sure or (not body.typed and _stands_out(rows[first], rows)) else None


def _could_name(row: Row, below: list[Row], body: Body, names: int) -> bool:
    values, words = body.values_and_words(row)
    is_over_index = not row[0] and [other[0] for other in below] == ["0", "1"] and values < 2
    is_one_name = (names or is_over_index) and len(row) == body.width == 2
    is_title = len(set(row) - {""}) == 1 < body.width and not is_one_name
    if is_title or len(row) < body.width - 1 or len(_trimmed(row)) > body.width + 3:
        return False
    if is_over_index or _counts_up(row, below):
        return True
    if values:  # such as time,1,2,3
        is_above_units = bool(below) and _is_units(below[0])
        are_names = words > values and len(set(row)) == len(row)
        return body.width > 2 and names + bool(words) + is_above_units + are_names > 1
    return names > 0 or words > 0


def _known_names(row: Row, rows: list[Row], known: set[str]) -> int:
    """How many cells are usual names, and recur nowhere below. T or Y alone may be a symbol."""
    if len(row) > 3 and all(len(cell) == 1 for cell in row[1:-1]):
        return 0
    named = [c for c, cell in enumerate(row) if cell[:1] > "9" and key(cell[:60]) in known]
    others = [other for other in rows[-60:] if other != row] if named else []
    return sum(all(row[c] not in other[c : c + 1] for other in others) for c in named)


def _counts_up(row: Row, below: list[Row]) -> bool:
    """Whether the row is 0, 1, 2... as pandas names columns, but for a label at either end."""
    numbers = [cell for cell in row if kind(cell) == "number"] if "1" in row[:4] else []
    first = int(len(numbers) > 7 and numbers[0] == "1")
    if len(numbers) < max(len(row) - 2, 2) or not below:
        return False
    is_count = numbers == [str(first + n) for n in range(len(numbers))]
    return is_count and (len(numbers) > 3 or "." in "".join(below[0]))


def _stands_out(row: Row, rows: list[Row]) -> bool:
    """In a table of text: whether the row is spelt unlike a column of sequences below it."""
    others = [other for other in rows if other is not row and len(other) == len(row)]
    columns = ["".join(other[c] for other in others).casefold() for c in range(len(row))]
    longest = max(columns, key=len)
    letters = set(longest)
    is_alphabet = len(longest) > 30 * len(letters) and len(letters) < 28 and " " not in letters
    return is_alphabet and len(set(row[columns.index(longest)].casefold()) - letters) >= 2


def _is_units(row: Row) -> bool:
    return len(row) > 1 and sum(map(is_unit, row)) > min(sum(map(bool, row)) / 2, 2)


def _aligned(header: Row, data: list[Row], body: Body) -> Row:
    """One name may span a date and its time, and R names no row names. Else the last lack one."""
    if len(header) < body.width and any(row[-1] for row in data):
        if spanned := [c for c in body.typed if body.typed[c] == body.typed.get(c - 1) == "date"]:
            return [*header[: spanned[0]], "", *header[spanned[0] :]]
        firsts = [row[0] for row in data[:20]]
        are_names = 0 not in body.typed and len(set(firsts)) == len(firsts)
        if are_names or all(first == str(n) for n, first in enumerate(firsts, 1)):
            return ["", *header]
    names = _trimmed(header)
    return names + [""] * (body.width - len(names))


def _as_names(row: Row) -> Row:
    """Between blanks, "Time (s)" is one name, and a first mark such as "~A" or "%" is none."""
    row = row[1:] if re.fullmatch(r"~A\w*|[%!*]+", row[0]) else row
    return re.sub(r"\n(?=[(\[])", " ", "\n".join(row)).split("\n")


def _trimmed(row: Row) -> Row:
    return row[: max((index + 1 for index, cell in enumerate(row) if cell), default=0)]
