"""Where a table lies among its file's lines: first the data, then the header above it."""

import itertools
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from amsapr.readers.names import KNOWN, NAMES, key
from amsapr.readers.tables.cells import column_kind, is_unit, kind
from amsapr.readers.tables.rows import BLANKS, Rows, split

_COLUMNS_JUDGED = 40
_TOTAL = re.compile(r"(grand)?totals?|sum|average")
_STATISTIC = re.compile(
    r"\W*(grand|total|sum|mean|av(era)?ge?|median|min|max|std|count|end\b)", re.I
)
_SETTINGS = {*NAMES["rate"], *NAMES["channels"], *NAMES["duration"], "samples"}


@dataclass(frozen=True)
class Body:
    """The width and the types that most rows have.

    Attributes:
        typed: "number" or "date", for the columns that are not text.
        share: Of the lower rows, those that have the width.
    """

    width: int
    typed: dict[int, str]
    share: float

    @classmethod
    def of(cls, rows: list[list[str]]) -> "Body":
        lower = rows[len(rows) // 2 :][-40:] if len(rows) > 8 else rows
        counts = Counter(map(len, lower))
        width = max(counts, key=lambda width: (counts[width], width))
        full = [row for row in lower if len(row) == width]
        full = full[len(full) // 2 :] if len(rows) <= 8 else full
        judged = sorted({*range(min(width, _COLUMNS_JUDGED)), width - 1})
        kinds = {column: column_kind([row[column] for row in full]) for column in judged}
        typed = {column: found for column, found in kinds.items() if found in ("number", "date")}
        if 0 not in typed:  # no setting's name shows where such data starts, so all rows count
            full = [row for row in rows if len(row) == width]
            typed = {
                c: k for c, k in typed.items() if sum(kind(row[c]) == "text" for row in full) < 8
            }
        below = list(itertools.dropwhile(lambda row: len(row) != width, lower))
        return cls(width, typed, counts[width] / len(below if len(below) > 2 else lower))

    def values_and_words(self, row: list[str]) -> tuple[int, int]:
        """In the typed columns: how many cells have the type, and how many another."""
        kinds = [(kind(row[c]), wanted) for c, wanted in self.typed.items() if c < len(row)]
        values = sum(found == wanted for found, wanted in kinds)
        return values, sum(found != "missing" for found, _ in kinds) - values

    def fits(self, row: list[str]) -> bool:
        if len(row) < self.width or row[0].startswith(("# ", "sep=")):
            return False
        if not self.typed:
            return len(row) == self.width and (self.width == 1 or sum(map(bool, row)) > 1)
        return not self.values_and_words(row)[1]

    def is_footer(self, row: list[str]) -> bool:
        """Whether a row at the end is a total or a remark. A row that is cut off is neither."""
        first = next((cell for cell in row if cell), "")
        if 0 not in self.typed:
            is_remark = len(row) == 1 < self.width and (first[0] in "#(*" or first.count(" ") > 1)
            return is_remark or (self.width > 1 and bool(_TOTAL.fullmatch(key(first))))
        if kind(first) != "text" or (first[0] in "-0123456789" and not re.search(r" \w{3}", first)):
            return False
        has_no_values = self.width > 1 and not self.values_and_words(row)[0]
        return has_no_values or len(row) < self.width or bool(_STATISTIC.match(first))


@dataclass(frozen=True)
class Structure:
    """What the top of a file shows.

    Attributes:
        rows: The first rows of data, with their lines.
        preamble: The text above the data that is not header, units or comment.
    """

    separator: str
    body: Body
    rows: Rows
    header: list[str] | None = None
    units: list[str] | None = None
    preamble: tuple[str, ...] = ()

    @cached_property
    def is_ragged(self) -> bool:
        return self.body.share < 0.7 and self.header is None

    @cached_property
    def width(self) -> int:
        """With any last columns that most rows lack."""
        return max(self.body.width, len(self.header or ()))


def find_structure(
    lines: list[str], separator: str, has_header: bool | None, expected: set[str], is_whole: bool
) -> Structure | None:
    """`expected` are further column names, as keys. None if there are no rows."""
    comments = list(itertools.takewhile(lambda line: line[:1] in ("#", ""), lines))
    comments = comments if len(comments) < len(lines) else []
    numbered = split(lines[len(comments) :], separator, len(comments) + 1)
    numbered = [(line, row) for line, row in numbered if not row[0].startswith("sep=")]
    if not numbered:
        return None
    rows = [row for _, row in numbered]
    body = Body.of(rows)
    while is_whole and len(rows) > 2 and body.is_footer(rows[-1]):
        rows.pop()
        body = Body.of(rows) if len(rows) < 40 else body
    if separator == BLANKS:
        rows[:60] = [
            row if len(row) <= body.width else _with_units_joined(row) for row in rows[:60]
        ]
    known = expected | (KNOWN - _SETTINGS)
    if body.share < 0.7 and (separator == BLANKS or not _known_names(rows[0], rows, known)):
        return Structure(separator, body, numbered)
    at = None if has_header is False else _header_row(rows, body, known, bool(has_header))
    if separator == BLANKS and at == len(rows) - 1 and not has_header:  # a lone line of tokens
        at = None
    header = None if at is None else _aligned(rows[at], rows[at + 1 :], body)
    if header and separator == BLANKS and len(header) > body.width and not has_header:
        header = at = None  # names with blanks in them, which cannot be told apart
    below = 0 if at is None else at + 1
    start = next((i for i in range(below, len(rows)) if _is_data(rows[i], body, header)), len(rows))
    if header is None and has_header is not False:  # as numpy.savetxt writes one
        last = [row for _, row in split([c.lstrip("# ") for c in comments if c][-2:], separator)]
        last = last if last[1:] and any(map(is_unit, last[1])) else last[-1:]
        header = next((row for row in last if len(row) == body.width > 1), None)
    units = next((row for row in rows[below:start] if header and _is_units(row)), None)
    above = (" ".join(row).strip() for i, row in enumerate(rows[:start]) if i != at)
    return Structure(separator, body, numbered[start : len(rows)], header, units, tuple(above))


def _is_data(row: list[str], body: Body, header: list[str] | None) -> bool:
    """Whether the data starts here. A faulty first row is data too, so that it is refused."""
    if not body.typed:
        return body.fits(row) or (header is not None and len(row) < len(header))
    values, words = body.values_and_words(row)
    if header is None:
        is_setting = 0 in body.typed and kind(row[0]) == "text"
        return len(row) >= body.width and not is_setting and (values > 0 or body.fits(row))
    if 0 in body.typed and not row[0] and values > 1 and len(set(row) - {""}) == 1:
        return not row[1].isdecimal()  # each channel's count of samples
    return values > 0 or not (_is_units(row) or (words > 1 and words == len(body.typed)))


def _header_row(rows: list[list[str]], body: Body, known: set[str], is_sure: bool) -> int | None:
    """Of the rows above the data that could name its columns, the one that does so best."""
    first, earlier = _first_of_run(rows, body), 0
    scores = {}
    # Settings may pass for data if its first column is text, so all rows are then looked at.
    for index, row in enumerate(rows[: first + 1] if 0 in body.typed else rows):
        names = _known_names(row, rows, known)
        is_possible = (
            _could_name(row, rows[index + 1 : index + 3], body, names)
            if index <= first
            else names >= 2
        )
        is_late = earlier and (
            not names or row in rows[:index] or (0 in body.typed and earlier > 2)
        )
        if is_possible and not is_late and len(row) >= body.width - 1:
            scores[index] = (
                not any(body.values_and_words(r)[0] for r in rows[index + 1 : first]),
                not (index - 1 in scores and _is_units(row)),
                len(row) >= body.width,
                all(kind(cell) in ("text", "missing") for cell in row[:_COLUMNS_JUDGED]),
                names > 0,
                len(set(row[: body.width]) - {""}),
                names,
                index,
            )
        earlier += index <= first and body.fits(row) and any(row[c] for c in body.typed)
    if scores:
        return max(scores, key=scores.__getitem__)
    return first if is_sure or (not body.typed and _stands_out(rows[first], rows)) else None


def _first_of_run(rows: list[list[str]], body: Body) -> int:
    """Where the first few rows in a row fit; in a short table, where the longest run starts."""
    best = (0, 0)
    for fits, run in itertools.groupby(range(len(rows)), lambda index: body.fits(rows[index])):
        if fits and len(first := list(itertools.islice(run, 8))) > best[0]:
            best = len(first), first[0]
        if best[0] == 8:
            break
    return best[1]


def _could_name(row: list[str], below: list[list[str]], body: Body, names: int) -> bool:
    width = len(_trimmed(row))
    is_title = width == 1 < body.width and not (names and len(row) == body.width == 2)
    if is_title or width > body.width + 3:
        return False
    if _counts_up(row, below):
        return True
    values, words = body.values_and_words(row)
    if values:  # such as time,1,2,3
        return body.width > 2 and (names > 1 or (names > 0 and words > 0))
    is_index_unnamed = not row[0] and len(below) > 1 and [r[0] for r in below[:2]] == ["0", "1"]
    return names > 0 or words > 0 or is_index_unnamed


def _known_names(row: list[str], rows: list[list[str]], known: set[str]) -> int:
    """How many cells are usual names, and recur nowhere below. T or Y alone may be a symbol."""
    named = [
        (column, cell)
        for column, cell in enumerate(row[:_COLUMNS_JUDGED] + row[_COLUMNS_JUDGED:][-2:])
        if len(cell) < 60 and not cell[:1].isdigit() and key(cell) in known
    ]
    if not named or (len(row) > 3 and all(len(cell) == 1 for cell in row[1:-1])):
        return 0
    others = [other for other in rows[-60:] if other != row]
    return sum(all(cell not in other[c : c + 1] for other in others) for c, cell in named)


def _counts_up(row: list[str], below: list[list[str]]) -> bool:
    """Whether the row is 0, 1, 2... as pandas names columns, but for a label at either end."""
    numbers = [int(cell) for cell in row if cell.isdecimal() and len(cell) < 9]
    first = int(len(numbers) > 7 and numbers[0] == 1)
    counts = len(numbers) >= max(len(row) - 2, 2) and numbers == [
        *range(first, first + len(numbers))
    ]
    counts = counts and len(numbers) == sum(kind(cell) == "number" for cell in row)
    return counts and bool(below) and (len(numbers) > 3 or "." in "".join(below[0]))


def _stands_out(row: list[str], rows: list[list[str]]) -> bool:
    """In a table of text: whether the row is spelt unlike a column of sequences below it."""
    columns = zip(*(other for other in rows if other is not row and len(other) == len(row)))  # noqa: B905
    pairs = zip(map("".join, columns), row, strict=False)
    below, cell = max(pairs, key=lambda pair: len(pair[0]), default=("", ""))
    letters = set(below.casefold())
    is_alphabet = len(below) > 30 * len(letters) and len(letters) < 28 and " " not in letters
    return is_alphabet and len(set(cell.casefold()) - letters) >= 2


def _is_units(row: list[str]) -> bool:
    cells = [cell for cell in row if cell]
    return len(row) > 1 and 2 * sum(map(is_unit, cells)) > len(cells)


def _aligned(header: list[str], below: list[list[str]], body: Body) -> list[str]:
    """R writes no name above the row names. Any other name that is lacking is the last."""
    firsts = [row[0] for row in below[:20]]
    are_row_names = firsts == [str(n + 1) for n in range(len(firsts))] or 0 not in body.typed
    if len(header) < body.width and are_row_names and any(row[-1] for row in below):
        return ["", *header]
    names = _trimmed(header)
    return names + [""] * (body.width - len(names))


def _with_units_joined(row: list[str]) -> list[str]:
    """Between blanks, "Time (s)" is one name."""
    return re.sub(r"\n(?=[(\[])", " ", "\n".join(row)).split("\n")


def _trimmed(row: list[str]) -> list[str]:
    return row[: max((index + 1 for index, cell in enumerate(row) if cell), default=0)]
