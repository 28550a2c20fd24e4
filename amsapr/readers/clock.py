"""A column of times, from text to datetime64 or seconds."""

import re
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from amsapr.errors import InputError
from amsapr.readers import cells
from amsapr.readers.buffer import Buffer, blocks, gathered
from amsapr.readers.names import NAMES
from amsapr.readers.request import Request

Locate = Callable[[int], str]

_ISO = re.compile(r"\d{4}-\d\d(-\d\d([T ]\d.*)?)?|\d{8}T\d+.*")
_ZONE = re.compile(r":\d\d(\.\d+)? ?(Z|UTC|GMT|[-+]\d\d(:?\d\d)?)$")
_EITHER_ORDER = re.compile(r"\d{1,2}([-/])\d{1,2}\1(\d{4}|\d\d)")
_UNIT = re.compile(r"[\W_](ms|us|µs|ns|min|h)\W*$", re.IGNORECASE)
_SECONDS = {"ms": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9, "min": 60.0, "h": 3600.0}
_UNIX_YEARS = (9.5e8, 4e9)  # 2000 to 2096
_SPREADSHEET_YEARS = (25569, 73050)  # 1970 to 2099
_DAY = 86400


class Clock:
    """Parses a column block by block. The first cell settles the spelling.

    Dates that may be day-first or month-first are read both ways until one way fails.
    """

    def __init__(self, name: str, decimal: str | None, request: Request) -> None:
        self._name, self._decimal, self._request = name, decimal, request
        self._readings: dict[str, Buffer] = {}
        self._first = self._first_place = ""
        self._zones: set[str] = set()
        self.is_zoned = False
        self.zone: str | None = None

    def add(self, texts: pa.Array | list[str], locate: Locate) -> None:
        """`locate` says where cell `i` is, for a refusal."""
        texts = _arrow_strings(texts) if isinstance(texts, list) else texts
        if not self._readings:
            self._first, self._first_place = texts[0].as_py().strip(), locate(0)
            self.is_zoned = bool(_ZONE.search(self._first))
            self.zone = zone_name((match := _ZONE.search(self._first)) and match[2])
            self._readings = {form: Buffer() for form in self._forms()}
        failures = []
        for form, buffer in list(self._readings.items()):
            times = self._parse(texts, form)
            if (failed := np.flatnonzero(~np.isfinite(times))).size:
                failures.append(int(failed[0]))
                del self._readings[form]
            else:
                buffer.append(times)
        if not self._readings:
            raise InputError(
                f"{locate(max(failures))}: {self._fault(texts[max(failures)].as_py())}"
            )

    def times(self) -> np.ndarray:
        times, *others = (buffer.array() for buffer in self._readings.values())
        if others and any((times[b] != others[0][b]).any() for b in blocks(times)):
            raise InputError(
                f"{self._first_place}: {self._first!r} and all the dates below it can be read "
                "day-first or month-first; set `dates` to 'day-first' or 'month-first'"
            )
        if len(self._zones) > 1:
            self._request.remark(
                "times are in several zones, and are read as UTC", self._first_place
            )
        if "clock" in self._readings:
            return _past_midnight(times)
        return (
            from_numbers(times, self._name, self._request) if "number" in self._readings else times
        )

    def _forms(self) -> list[str]:
        first = self._first
        if _ISO.fullmatch(first):
            return ["ISO8601"]
        if cells.TIME_OF_DAY.fullmatch(first):
            return ["clock"]
        if cells.kind(first) in ("number", "missing"):
            is_date = "date" in cells.key(self._name) and re.fullmatch(r"(19|20)\d{6}", first)
            return ["%Y%m%d"] if is_date else ["number"]
        forms = _date_forms(first, self._request.options.dates)
        if not forms:
            raise InputError(
                f"{self._first_place}: {first!r} is not a time that can be read; "
                "write times like 2024-01-31 14:05:00, or as seconds"
            )
        return forms

    def _parse(self, texts: pa.Array, form: str) -> np.ndarray:
        """NaN or NaT where a cell is not in the form."""
        if form == "ISO8601" and self.is_zoned:
            ends = (
                _ZONE.search(texts[i].as_py()) for i in range(0, len(texts), len(texts) // 50 + 1)
            )
            self._zones |= {end[2] for end in ends if end}
        try:
            if form == "number" and self._decimal != ",":
                return np.from_dlpack(texts.cast(pa.float64()))
            if form == "ISO8601":
                stamps = texts.cast(pa.timestamp("us", "UTC" if self.is_zoned else None))
                return np.from_dlpack(stamps.view(pa.int64())).view("datetime64[us]")
        except pa.ArrowInvalid:
            pass  # Arrow is quick but strict, and does not say which cell it refused.
        stripped = [text.strip() for text in texts.to_pylist()]
        if form in ("number", "clock"):
            return np.array([_seconds(text, form, self._decimal) for text in stripped])
        times = _dates(stripped, form)
        differs = [bool(_ZONE.search(text)) != self.is_zoned for text in stripped]
        times[differs] = np.datetime64("NaT", "us")
        return times

    def _fault(self, text: str) -> str:
        if cells.is_missing(text.strip()):
            return "the time is missing"
        if cells.kind(text) == "date" and bool(_ZONE.search(text.strip())) != self.is_zoned:
            return f"of {text!r} and {self._first!r}, one has a time zone and the other has none"
        if text.strip() == self._first and not self._request.options.dates:
            return f"{text!r} is not a valid time"
        hint = "; check `dates`" if self._request.options.dates else ""
        return f"{text!r} is not a time like the first one, {self._first!r}{hint}"


def from_numbers(numbers: np.ndarray, name: str, request: Request) -> np.ndarray:
    """Seconds, unless the name gives a unit; Unix times and spreadsheet dates become dates."""
    first, unit = float(numbers[0]), _UNIT.search(name)
    for scale in (1.0, 1e-3, 1e-6, 1e-9):
        if _UNIX_YEARS[0] < first * scale < _UNIX_YEARS[1]:
            return _converted(numbers, partial(_from_unix, scale))
    if unit:
        return _converted(numbers, lambda x: x * _SECONDS[unit[1].lower()])
    if _SPREADSHEET_YEARS[0] < first < _SPREADSHEET_YEARS[1]:
        # Seconds since midnight look the same, so the name has a say.
        is_close = np.ptp(numbers[:20]) < 0.05 * (len(numbers[:20]) - 1)
        if "date" in name.lower() or ("stamp" in name.lower() and is_close):
            request.remark("numbers are read as spreadsheet dates", f"column {name!r}")
            return _converted(numbers, from_spreadsheet)
        request.remark(
            "numbers are read as seconds; if they are spreadsheet dates, name the column 'date'",
            f"column {name!r}",
        )
    if cells.key(name) in NAMES["time"] and (numbers[:20] % 1 == 0).all():
        request.show("time unit", "taken to be seconds; if it is not, set `rate`")
    return numbers


def zone_name(zone: Any) -> str | None:
    """An offset as "+09:00", else "UTC" or the zone's own name."""
    if zone is None:
        return None
    if offset := re.fullmatch(r"(?:UTC)?([-+]\d\d):?(\d\d)?", str(zone)):
        return f"{offset[1]}:{offset[2] or '00'}"
    return "UTC" if zone in ("Z", "GMT") else str(zone)


def seconds(times: Any) -> Any:
    """A difference of times, of either type, in seconds."""
    return times / np.timedelta64(1, "s") if times.dtype.kind == "m" else times


def _arrow_strings(texts: list[str]) -> pa.Array:
    """As `pa.array(texts)`, which would import pandas."""
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))
    return pa.LargeStringArray.from_buffers(len(texts), *buffers)


def _converted(numbers: np.ndarray, convert: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    return gathered(convert(numbers[block]) for block in blocks(numbers))


def _from_unix(scale: float, ticks: np.ndarray) -> np.ndarray:
    return np.rint(ticks * (scale * 1e6)).astype("M8[us]")


def from_spreadsheet(days: np.ndarray) -> np.ndarray:
    milliseconds = np.rint((days - _SPREADSHEET_YEARS[0]) * _DAY * 1000)
    return milliseconds.astype("M8[ms]").astype("M8[us]")


def _date_forms(first: str, order: str | None) -> list[str]:
    from pandas.tseries.api import guess_datetime_format

    date, _, rest = first.partition(" ")
    either = _EITHER_ORDER.fullmatch(date.rstrip(","))
    dotted = re.fullmatch(r"\d{1,2}(\.)\d{1,2}\.(\d{4}|\d\d)", date.rstrip(","))
    with warnings.catch_warnings(action="ignore"):
        if not (match := either or dotted):
            return [form] if (form := guess_datetime_format(first)) else []
        # A date that pandas cannot mistake leaves it only the time of day to guess.
        whole = guess_datetime_format(f"2001-12-31 {re.sub('(?i)[ap]m', 'AM', rest)}".strip())
    if not whole:
        return []
    if "%p" in whole:
        whole = whole.replace("%H", "%I")
    year = ("%Y" if len(match[2]) == 4 else "%y") + date[match.end() :]
    forms = {"day-first": ("%d", "%m", year), "month-first": ("%m", "%d", year)}
    orders = [order] if order else list(forms) if either else ["day-first"]
    return [match[1].join(forms[name]) + whole.removeprefix("%Y-%m-%d") for name in orders]


def _dates(texts: list[str], form: str) -> np.ndarray:
    import pandas as pd

    if form == "ISO8601":
        texts = [re.sub(r" ?(UTC|GMT)$", "Z", text.replace(",", ".")) for text in texts]
    parsed = pd.to_datetime(texts, format=form, errors="coerce", utc=True)
    return parsed.tz_localize(None).to_numpy().astype("datetime64[us]")


def _seconds(text: str, form: str, decimal: str | None) -> float:
    if form == "number":
        try:
            return cells.number(text, decimal)
        except ValueError:
            return np.nan
    if not (match := cells.TIME_OF_DAY.fullmatch(text)):
        return np.nan
    days, _, clock = re.sub("s? ", "", text.lower()).rstrip("apm").rpartition("day")
    parts = [float(part) for part in clock.replace(",", ".").split(":")]
    parts[0] += 24 * int(days or 0)
    if match[3]:
        parts[0] = parts[0] % 12 + 12 * ("p" in match[3].lower())
    is_minutes_first = len(parts) == 2 and match[2]  # 05:31.2
    return float(np.dot(parts, (60, 1) if is_minutes_first else (3600, 60, 1)[: len(parts)]))


def _past_midnight(times: np.ndarray) -> np.ndarray:
    """Times of day that fall back by nearly a day have moved on to the next."""
    return times + _DAY * np.cumsum(np.diff(times, prepend=times[0]) < -0.9 * _DAY)
