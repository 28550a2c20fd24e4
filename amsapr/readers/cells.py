"""What the text of one cell means: a number, a date, a missing value or a column's name."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence

import numpy as np

from amsapr.errors import InputError

_MISSING_WORDS = ("na", "n/a", "#n/a", "nan", "null", "<na>", "nat")
MISSING = frozenset(
    ["", "?", "-", "None", "NaN", "NaT", *_MISSING_WORDS, *map(str.upper, _MISSING_WORDS)]
)
_NUMBER = re.compile(
    r"[-+−(]?((\d[\d.,'\xa0\u202f]*|[.,]\d+)(e[-+]?\d+)?|inf(inity)?)[-)]?", re.IGNORECASE
)
PLAIN_NUMBER = re.compile(
    r"[-+]?((0|[1-9]\d{0,14})(\.\d*)?|\d,\d+|\d([.,]\d+)?[eE][-+]\d\d?)", re.ASCII
)
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]")
_DATE = re.compile(
    r"(\d{1,4}([-/.])\d{1,2}\2\d{2,4}|\d{1,2}[-/ ][a-z]{3,9}\.?[-/ ]\d{2,4})(?![\w.,])"
    r"|\d{4}-\d\d-\d\dT|[a-z]{3,9}\.? \d{1,2},? \d{4}|\d{8}T\d{4}"
    r"|(19|20)\d\d-[01]\d$",
    re.IGNORECASE,
)
TIME_OF_DAY = re.compile(r"(?:\d+ days? )?\d+:\d\d(:\d\d)?([.,]\d+)?( ?[ap]m)?", re.IGNORECASE)
_TRUTH = {"false": 0.0, "true": 1.0}
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}


def is_missing(cell: str) -> bool:
    """For labels and times. Beside "+" or "Mild", "-" and "None" are classes."""
    is_error = cell[:1] == "#" and bool(_SPREADSHEET_ERROR.fullmatch(cell))
    return is_error or (cell in MISSING and cell not in ("-", "None"))


def tidy(text: str) -> str:
    """One form for texts that look the same."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ")
    return text.strip()


def kind(cell: str) -> str:
    """One of "missing", "date", "number" and "text"."""
    if cell in MISSING:
        return "missing"
    if cell.isdigit() or cell.lower() in _TRUTH:
        return "number"
    if _DATE.match(cell) or TIME_OF_DAY.fullmatch(cell):
        return "date"
    return "number" if _NUMBER.fullmatch(cell) else "text"


def is_digit_string(cell: str) -> bool:
    """Nobody writes a number as 00101101."""
    return len(cell) >= 8 and cell[0] == "0" and cell.isdigit()


def column_kind(cells: Sequence[str]) -> str:
    """The kind of most of the cells that are not missing, judged from a spread of them."""
    present = [cell for cell in cells if cell not in MISSING]
    if any(map(is_digit_string, present[:40])):
        return "text"
    kinds = [kind(cell) for cell in present[:: len(present) // 12 + 1]]
    return max(("number", "date", "text"), key=kinds.count) if kinds else "missing"


def has_fractions(cells: Sequence[str]) -> bool:
    return any(
        kind(cell) == "number" and "." in spelling(cell.replace(",", ".")) for cell in cells[:40]
    )


def mean_length(cells: Sequence[str]) -> float:
    return sum(map(len, cells)) / len(cells)


def number(cell: str, decimal: str | None = ".") -> float:
    """NaN for a missing value. Thousands may be grouped only where the decimal mark is known."""
    if cell in MISSING:
        return math.nan
    if cell.lower() in _TRUTH:
        return _TRUTH[cell.lower()]
    plain = cell if cell.isascii() else unicodedata.normalize("NFKC", cell).replace("−", "-")
    plain = re.sub(r"(?<=\d)[' ](?=\d{3}\b)", "", plain)
    plain = re.sub(r"^\((.+)\)$|^(.+)-$", r"-\1\2", plain)  # as accountants write negatives
    if decimal and _GROUPED[decimal].fullmatch(plain):
        plain = plain.replace("," if decimal == "." else ".", "")
    if "_" in plain or (decimal == "," and "." in plain):
        raise ValueError(cell)
    return float(plain.replace(",", ".") if decimal == "," else plain)


def row_of_numbers(row: list[str], decimal: str | None, locate: Callable[[int], str]) -> np.ndarray:
    """The cells as numbers. `locate` says where cell `i` is, for a refusal."""
    try:
        if decimal != "," and np.isfinite(numbers := np.array(row, float)).all():
            return numbers
    except ValueError:
        pass
    numbers = np.empty(len(row))
    for index, cell in enumerate(row):
        try:
            numbers[index] = number(cell.strip(), decimal)
        except ValueError:
            hint = "; check `decimal`" if kind(cell) == "number" else ""
            raise InputError(f"{locate(index)}: {cell[:60]!r} is not a number{hint}") from None
        if np.isinf(numbers[index]):
            raise InputError(f"{locate(index)}: {cell!r} is infinite; leave a gap empty or NaN")
    return numbers


def decimal_mark(cells: Sequence[str], file: str) -> str | None:
    """The decimal mark that these numbers show, if they show one."""
    commas = [cell for cell in cells if "," in cell and kind(cell) == "number"]
    if not commas:
        return "." if any("." in cell for cell in cells) else None
    if any(
        cell.rfind(",") > cell.rfind(".") and not _GROUPED["."].fullmatch(cell) for cell in commas
    ):
        return ","
    if any("." in cell and not _GROUPED[","].fullmatch(cell) for cell in cells):
        return "."
    raise InputError(
        f"{file}: in {commas[0]!r} the comma may be a decimal mark or may group thousands; "
        "set `decimal` to ',' or '.'"
    )


def unit_in(name: str) -> str:
    """The unit of a name such as "flow (l/s)" or "Fp1 [uV]"."""
    match = re.search(r"[(\[]([^()\[\]]+)[)\]]$", name)
    return match[1].strip() if match and not match[1].isdigit() else ""


def key(name: str) -> str:
    """A name without regard to case, blanks or punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFC", name).casefold())


def spelling(label: object) -> str:
    """One spelling for 1, 1.0 and "1.00". Text such as "007" stays as it is."""
    text = str(label)
    if PLAIN_NUMBER.fullmatch(text):
        return str(float(text.replace(",", "."))).removesuffix(".0")
    return text
