"""What the text of one cell means: a number, a date, a unit or a missing value."""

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
PLAIN_NUMBER = re.compile(
    r"[-+]?((0|[1-9]\d{0,14})(\.\d*)?|\d,\d+|\d([.,]\d+)?[eE][-+]\d\d?)", re.ASCII
)
TIME_OF_DAY = re.compile(r"(?:\d+ days? )?\d+:\d\d(:\d\d)?([.,]\d+)?( ?[ap]m)?", re.IGNORECASE)
_UNIT = (
    r"(?:[pnuµμmcdhkKMG]?(?:V|A|Wh?|VA|Hz|Pa|Nm?|g|m|s|l|L|S|T|J|i?B|Ω|[oO]hms?|bar|mol)[23²³]?"
    r"|°[CFK]?|[Dd]eg ?[CF]?|%(?: ?RH)?|[‰℃KCFh€$£]|rad|[rbp]pm|ppb|psi|dB[mA]?|lu?x|mmHg|mph"
    r"|min|m?sec|[Ss]econds?|[Vv]olts?|[Aa]mps?|counts?|yr|mo|dy|hr|a\.u\.)(?:/[\w^²³]{1,5})?"
)
_DIGITS = r"(?:\d[\d.,'\xa0\u202f]*+|[.,]\d+)(?:[eE][-+]?\d+)?"
_NUMBER = re.compile(rf"[-+−(]?(?:{_DIGITS}|(?i:inf(?:inity)?))[-)]?")
# A letter set against a whole number, as in 5A, is more often a code than a unit.
_WITH_UNIT = re.compile(
    rf"(?!\d+[A-Za-z]$)(?P<before>[-+−]?)(?P<money>[$€£])? ?(?P<number>[-+−]?{_DIGITS})"
    rf"(?(money)|\s?(?P<unit>{_UNIT}))"
)
_UNIT_ALONE = re.compile(
    rf"{_UNIT}|[(\[].*[)\]]|-|TS|RN|Min|Max|Avg|Smp|Tot|(?i:[dmyhs:/. -]{{8,}})"
)
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DATE = re.compile(
    rf"([a-z]{{3,9}},? )?(\d{{1,4}}([-/.])\d{{1,2}}\3\d{{1,4}}|\d{{1,4}}[-/ ]{_MONTH}[-/ ]\d{{2,4}}"
    rf"|{_MONTH} +\d{{1,2}}(,? \d{{4}}|(?= \d+:))|\d{{8}}(?=[T:]\d{{4}}| \d\d:)"
    r"|(19|20)\d\d-[01]\d$)"
    r"($|(, |[ T_:-]+)\d[\d:.]*(,\d+)?( ?[AP]M)? ?[A-Z]{0,4}( ?[-+][\d:]+)?"
    r"( UTC| \d{4}| ?\[[\w/]+\])?$)",
    re.IGNORECASE,
)
_ADDRESS = re.compile(r"(\d{1,3}\.){3}\d{1,3}")
_TRUTH = {"false": 0.0, "true": 1.0}
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}


def is_error(cell: str) -> bool:
    """Such as #DIV/0!."""
    return cell[:1] == "#" and bool(_SPREADSHEET_ERROR.fullmatch(cell))


def is_missing(cell: str) -> bool:
    """For labels and times. Beside "+" or "Mild", "-" and "None" are classes."""
    return is_error(cell) or (cell in MISSING and cell not in ("-", "None"))


def is_unit(cell: str) -> bool:
    return bool(_UNIT_ALONE.fullmatch(cell))


def kind(cell: str) -> str:
    """One of "missing", "date", "number" and "text"."""
    if cell.lstrip("-").replace(".", "", 1).isdecimal() or cell.lower() in _TRUTH:
        return "number"
    if cell in MISSING or is_error(cell):
        return "missing"
    if len(cell) > 400 or _ADDRESS.fullmatch(cell):
        return "text"
    cell = cell.replace("．", ".")
    if _DATE.match(cell) or TIME_OF_DAY.fullmatch(cell):
        return "date"
    return "number" if _NUMBER.fullmatch(cell) or _WITH_UNIT.fullmatch(cell) else "text"


def is_digit_string(cell: str) -> bool:
    """Nobody writes a number as 00101101."""
    return len(cell) >= 8 and cell[0] == "0" and cell.isdigit()


def is_measurement(cell: str) -> bool:
    """A number that no one would use as a code: a fraction, or one with a sign or a unit."""
    return kind(cell) == "number" and not spelling(cell).isalnum()


def column_kind(cells: Sequence[str]) -> str:
    """The kind of most of the cells that are not missing, judged from a spread of them."""
    present = [cell for cell in cells if cell not in MISSING]
    if any(map(is_digit_string, present[:40])):
        return "text"
    kinds = [kind(cell) for cell in present[:: len(present) // 12 + 1]]
    return max(("number", "date", "text"), key=kinds.count) if kinds else "missing"


def without_unit(cell: str) -> tuple[str, str]:
    """ "20.1 °C" as "20.1" and "°C"."""
    if match := _WITH_UNIT.fullmatch(cell):
        return match["before"] + match["number"], match["money"] or match["unit"]
    return cell, ""


def unit_in(name: str) -> str:
    """The unit of a name such as "flow (l/s)" or "Fp1 [uV]"."""
    match = re.search(r"[(\[]([^()\[\]]+)[)\]]$", name)
    return match[1].strip() if match and is_unit(match[1].strip()) else ""


def number(cell: str, decimal: str | None = ".") -> float:
    """NaN for a missing value. Thousands may be grouped only where the decimal mark is known."""
    if cell in MISSING or is_error(cell):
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


def to_numbers(
    cells: Sequence[str], decimal: str | None, locate: Callable[[int], str], unit: str = ""
) -> np.ndarray:
    """Cells, which may end in `unit`, as numbers. `locate` says where cell `i` is."""
    try:
        if decimal != "," and not np.isinf(numbers := np.array(cells, float)).any():
            return numbers
    except ValueError:
        pass
    numbers = np.empty(len(cells))
    for index, cell in enumerate(map(str.strip, cells)):
        digits, own_unit = without_unit(cell)
        if own_unit not in ("", unit):
            others = f"is in {unit}" if unit else "has none"
            raise InputError(f"{locate(index)}: {cell!r} has a unit, and the column {others}")
        try:
            numbers[index] = number(digits, decimal)
        except ValueError:
            hint = (
                "check `decimal`" if kind(cell) == "number" else "correct it, or leave a gap empty"
            )
            raise InputError(f"{locate(index)}: {cell[:60]!r} is not a number; {hint}") from None
        if np.isinf(numbers[index]):
            raise InputError(f"{locate(index)}: {cell!r} is infinite; leave a gap empty or NaN")
    return numbers


def decimal_mark(cells: Sequence[str], file: str) -> str | None:
    """The decimal mark that these numbers show, if they show one."""
    commas = [without_unit(cell)[0] for cell in cells if "," in cell and kind(cell) == "number"]
    if not commas:
        return "." if any("." in cell for cell in cells) else None
    if any(c.rfind(",") > c.rfind(".") and not _GROUPED["."].fullmatch(c) for c in commas):
        return ","
    if any("." in cell and not _GROUPED[","].fullmatch(cell) for cell in cells):
        return "."
    raise InputError(
        f"{file}: in {commas[0]!r} the comma may be a decimal mark or may group thousands; "
        "set `decimal` to ',' or '.'"
    )


def spelling(label: object) -> str:
    """One spelling for 1, 1.0 and "1.00". Text such as "007" stays as it is."""
    text = str(label)
    if PLAIN_NUMBER.fullmatch(text):
        return str(float(text.replace(",", "."))).removesuffix(".0")
    return text
