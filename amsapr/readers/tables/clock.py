"""A column of times, from text or numbers to datetime64 or seconds."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa

from amsapr.data.buffer import Buffer, blocks, gathered
from amsapr.errors import InputError
from amsapr.readers.names import key, words
from amsapr.readers.request import Request
from amsapr.readers.tables import cells
from amsapr.readers.timing import ONE_CASE, SECONDS, UNIT_OF, steps_outside

Locate = Callable[[int], str]

_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d.*)?")
_ZONES = {"Z": 0, "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "KST": 9}
_ZONES |= {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
# Any text matches; what is no time of day is left in `date`, where it fails to parse.
_PARTS = (
    r"(?is)^\s*(?P<date>.*?)(?:(?:^|[\sT,_:-]+)(?P<hours>\d{1,3}):(?P<minutes>\d\d)"
    r"(?::(?P<seconds>\d\d))?(?:[.,:](?P<fraction>\d+))? ?(?P<half>[AP]M)?"
    rf" ?(?P<zone>{'|'.join(_ZONES)}|(?:UTC|GMT)?[-+]\d\d(?::?\d\d)?)?"
    r"(?: UTC| ?\[[\w/]+\])?(?P<year> \d{4})?)?\s*$"
)
_WITHOUT_COLONS = {
    r"T(\d\d)(\d\d)(\d\d)": r" \1:\2:\3",
    r"[ T-](\d\d)\.(\d\d)\.(\d\d)\b": r" \1:\2:\3",
    r"^(\d{8})[:T](\d\d)(\d\d)$": r"\1 \2:\3",
}
_WEEKDAY = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*", re.IGNORECASE)
_DAY_FIRST, _MONTH_FIRST = ("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y")
_PLAIN_FORMS = ("%Y %m %d", "%d %b %Y", "%d %b %y", "%b %d %Y", "%Y %b %d", "%Y%m%d", "%Y %m")
_UNIX_YEARS = (9.5e8, 4e9)  # 2000 to 2096
_SPREADSHEET_YEARS = (25569, 73050)  # 1970 to 2099
_DAY_ZERO_IN_MATLAB = 693960  # its number for a spreadsheet's day 0
_ROUND_STEPS = (2, 5, 10, 15, 20, 30, 60, 120, 300, 600, 900, 1200, 1800, 3600, 7200, 14400)
_DAY = 86400


class Clock:
    """Parses a column block by block, in every spelling that its first cell allows.

    A spelling is given up where it fails. If two last to the end and differ, that is refused.
    """

    def __init__(
        self, name: str, decimal: str | None, request: Request, *, are_instants: bool = False
    ) -> None:
        """`are_instants`: the times are no clock's ticks, so their steps say nothing."""
        self._name, self._decimal, self._request = name, decimal, request
        self._are_instants = are_instants
        self._readings: dict[str, Buffer] = {}
        self._first = self._first_place = ""
        self._zones: set[str | None] = set()
        self.zone: str | None = None

    def add(self, texts: pa.Array | np.ndarray | Sequence[str], locate: Locate) -> None:
        """`locate` says where cell `i` is, for a refusal."""
        if isinstance(texts, np.ndarray):
            form = "%Y %m %d" if texts.dtype.kind == "M" else "number"
            times = texts.astype(float) if form == "number" else texts
            self._first = self._first or str(times[0])
            self._readings.setdefault(form, Buffer()).append(times)
            return
        texts = texts if isinstance(texts, pa.Array) else _arrow_strings(texts)
        if not self._readings:
            self._first, self._first_place = texts[0].as_py().strip(), locate(0)
            self.zone = _zone_of(self._first)
            self._readings = {form: Buffer() for form in self._forms()}
        if self.zone:
            some = range(0, len(texts), len(texts) // 50 + 1)
            self._zones.update(_zone_of(texts[row].as_py()) for row in [*some, -1])
        failed_at = 0
        for form, times in self._parsed(texts).items():
            if (failed := np.flatnonzero(~np.isfinite(times))).size:
                failed_at = max(failed_at, int(failed[0]))
                del self._readings[form]
            else:
                self._readings[form].append(times)
        if not self._readings:
            fault = self._fault(texts[failed_at].as_py().strip())
            raise InputError(f"{locate(failed_at)}: {fault}")

    def times(self) -> np.ndarray:
        readings = [buffer.array() for buffer in self._readings.values()]
        # Samples that run on through midnight show which number counts the days.
        is_choice = len(readings) > 1 and not self._are_instants
        if is_choice and len(unbroken := list(filter(_is_unbroken, readings))) == 1:
            oddity = "day and month are read in the order that leaves no gap; see `dates`"
            self._request.remark(oddity, self._first_place)
            readings = unbroken
        times, *others = readings
        if others and any((times[b] != others[0][b]).any() for b in blocks(times)):
            raise InputError(
                f"{self._first_place}: {self._first!r} and all the dates below it can be read "
                "day-first or month-first; set `dates` to 'day-first' or 'month-first'"
            )
        if len(self._zones) > 1:
            self._request.remark("times in several zones are read as UTC", self._first_place)
        if "clock" in self._readings:  # a fall of nearly a day is the next day
            return times + _DAY * np.cumsum(np.diff(times, prepend=times[0]) < -0.9 * _DAY)
        if "number" in self._readings:
            return _from_numbers(times, self._name, self._request, self._are_instants)
        return times

    def _forms(self) -> list[str]:
        first, order = self._first, self._request.options.dates
        if cells.TIME_OF_DAY.fullmatch(first):
            return ["clock"]
        if cells.kind(first) in ("number", "missing"):
            is_date = "date" in key(self._name) and re.fullmatch(r"(19|20)\d{6}", first)
            return ["%Y%m%d"] if is_date else ["number"]
        if _ISO.fullmatch(first):
            return ["%Y %m %d"]
        is_day_first = order == "day-first" or (not order and re.match(r"\d+\.\d+\.", first))
        either = _DAY_FIRST * (order != "month-first") + _MONTH_FIRST * (not is_day_first)
        return [*_PLAIN_FORMS, *either]

    def _parsed(self, texts: pa.Array) -> dict[str, np.ndarray]:
        """For each spelling that is left, the times: NaN or NaT where a cell is not so spelt."""
        try:
            if "number" in self._readings and self._decimal != ",":
                return {"number": np.from_dlpack(texts.cast(pa.float64()))}
            if _ISO.fullmatch(self._first):
                stamps = texts.cast(pa.timestamp("us", self.zone and "UTC"))
                return {"%Y %m %d": np.from_dlpack(stamps.view(pa.int64())).view("M8[us]")}
        except pa.ArrowInvalid:
            pass  # Arrow is quick but strict, and does not say which cell it refused.
        if "number" in self._readings:
            return {"number": np.array([_number(t, self._decimal) for t in texts.to_pylist()])}
        is_clock = "clock" in self._readings
        dates, codes, seconds = _dates_and_seconds(texts, bool(self.zone), is_clock)
        if is_clock:
            matches = [re.fullmatch(r"(?:(\d+) days?)?", date) for date in dates]
            days = np.array([int(match[1] or 0) if match else np.nan for match in matches])
            return {"clock": _DAY * days[codes] + seconds}
        of_day = np.rint(seconds * 1e6).astype("m8[us]")
        return {form: _days(dates, form)[codes] + of_day for form in self._readings}

    def _fault(self, text: str) -> str:
        if cells.is_missing(text):
            return "the time is missing; remove the row, or leave the column out with `ignore`"
        if cells.kind(text) == "date" and bool(_zone_of(text)) != bool(self.zone):
            return f"of {text!r} and {self._first!r}, one has a time zone and the other has none"
        hint = "; check `dates`" if self._request.options.dates else ""
        if text != self._first:
            return f"{text!r} is not a time like the first one, {self._first!r}{hint}"
        advice = hint or "; write it like 2024-01-31 14:05:00, or leave it out with `ignore`"
        return f"{text!r} is not a time that can be read{advice}"


def _is_unbroken(times: np.ndarray) -> bool:
    return len(times) > 20 and not steps_outside(times, ONE_CASE, -3600, 3 * 3600).size


def _from_numbers(
    numbers: np.ndarray, name: str, request: Request, are_instants: bool
) -> np.ndarray:
    """Seconds, unless the name gives a unit; Unix times and spreadsheet dates become dates."""
    request.use("time_unit")
    unit, first = request.options.time_unit or time_unit_in(name), float(numbers[0])
    may_be_days = not unit and (not are_instants or "date" in name.lower())
    if unit == "spreadsheet" or (may_be_days and _are_days(numbers[:200], name, request)):
        return gathered(from_spreadsheet(numbers[block]) for block in blocks(numbers))
    if scale := unix_scale(first, unit):
        micros = (np.rint(numbers[block] * (scale * 1e6)) for block in blocks(numbers))
        return gathered(block.astype("M8[us]") for block in micros)
    if not (unit or are_instants or "s" in map(UNIT_OF.get, words(name))):
        unit = _likely_unit(numbers, name, request)
    return gathered(numbers[b] * SECONDS[unit] for b in blocks(numbers)) if unit else numbers


def _likely_unit(numbers: np.ndarray, name: str, request: Request) -> str | None:
    """Whole numbers are seconds, unless samples would then come weeks apart."""
    steps = np.abs(np.diff(numbers[:200]))
    if not name or not steps.any() or (numbers[:200] % 1).any():
        return None
    step = np.median(steps[steps > 0])
    unit = "ns" if step >= 10**6 and step % _DAY else None
    request.show("time unit", f"taken to be {unit or 'seconds'}; if it is not, set `time_unit`")
    if step > 1 and not (request.has_model or request.options.rate):
        oddity = f"times are taken to count {unit or 'seconds'}; see `time_unit`"
        request.remark(oddity, f"column {name!r}")
    return unit


def time_unit_in(name: str) -> str | None:
    """A unit other than seconds. In "time (m)" or "d", one letter may mean anything."""
    last = re.sub("^time(stamp)?", "", "".join(words(name)[-1:]))
    return UNIT_OF[last] if UNIT_OF.get(last, "s") not in ("s", "d", "w") and last != "m" else None


def unix_scale(number: float, unit: str | None = None) -> float | None:
    """The seconds in one count, if the number can be a Unix time of our years."""
    scales = [SECONDS[unit]] if unit else (1.0, 1e-3, 1e-6, 1e-9)
    return next((s for s in scales if _UNIX_YEARS[0] < number * s < _UNIX_YEARS[1]), None)


def from_spreadsheet(days: np.ndarray) -> np.ndarray:
    days = np.where(days > _DAY_ZERO_IN_MATLAB, days - _DAY_ZERO_IN_MATLAB, days)
    milliseconds = np.rint((days - _SPREADSHEET_YEARS[0]) * _DAY * 1000)
    return milliseconds.astype("M8[ms]").astype("M8[us]")


def zone_name(zone: Any) -> str | None:
    """An offset as "+09:00", else "UTC" or the zone's own name."""
    if not zone:
        return None
    if offset := re.fullmatch(r"(?:UTC|GMT)?([-+]\d\d):?(\d\d)?", str(zone)):
        return f"{offset[1]}:{offset[2] or '00'}"
    if isinstance(zone, str) and zone.upper() in _ZONES:
        return f"{_ZONES[zone.upper()]:+03}:00".replace("+00:00", "UTC")
    return str(zone)


def _are_days(numbers: np.ndarray, name: str, request: Request) -> bool:
    """Seconds since midnight look like a spreadsheet's dates, but seldom step by a round time."""
    low, high = _SPREADSHEET_YEARS
    if not any(low < numbers[0] - zero < high for zero in (0, _DAY_ZERO_IN_MATLAB)):
        return False
    moves = np.diff(np.unique(numbers)) if np.ptp(numbers) else np.ones(1)
    step = moves[moves < 1.5 * np.median(moves)].mean()
    is_round = np.isclose(step * _DAY, _ROUND_STEPS, rtol=0.005).any() or step < 2e-5
    are_days = is_round or "date" in name.lower() or ("stamp" in name.lower() and step < 0.05)
    doubt = "seconds; if they are spreadsheet dates, set `time_unit` or name the column 'date'"
    reading = "spreadsheet dates; see `time_unit`" if are_days else doubt
    request.remark(f"numbers are read as {reading}", f"column {name!r}")
    return bool(are_days)


def _dates_and_seconds(
    texts: pa.Array, is_zoned: bool, is_clock: bool
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The distinct dates, each cell's date among them, and its seconds from midnight in UTC."""
    import pyarrow.compute as pc

    for form in (form for form in _WITHOUT_COLONS if re.search(form, texts[0].as_py())):
        texts = pc.replace_substring_regex(texts, form, _WITHOUT_COLONS[form])
    parts = pc.extract_regex(texts, _PARTS)

    def mapped(field: str, convert: Callable[[str], float]) -> np.ndarray:
        coded = parts.field(field).dictionary_encode()
        values = np.array([convert(text) for text in coded.dictionary.to_pylist()], float)
        return values[np.from_dlpack(coded.indices).astype(int)]

    hours, minutes = (mapped(field, lambda text: int(text or 0)) for field in ("hours", "minutes"))
    seconds = mapped("seconds", lambda text: int(text) if text else np.nan)
    fraction = mapped("fraction", lambda text: float(f"0.{text}") if text else np.nan)
    half = mapped("half", lambda text: {"am": 0, "pm": 12}.get(text.lower(), np.nan))
    hours = np.where(np.isnan(half), hours, hours % 12 + half)
    total = 3600 * hours + 60 * minutes
    total = np.where(np.isnan(seconds) & ~np.isnan(fraction), total / 60, total)  # 05:31.2
    total += np.nan_to_num(seconds) + np.nan_to_num(fraction)
    total[np.isnan(mapped("minutes", lambda text: 0 if text or not is_clock else np.nan))] = np.nan
    total[(minutes > 59) | (seconds > 60) | ((hours > 24) & (not is_clock))] = np.nan
    total -= mapped("zone", lambda zone: _offset(zone) if bool(zone) == is_zoned else np.nan)
    dates = parts.field("date").dictionary_encode()
    names, codes = dates.dictionary.to_pylist(), np.from_dlpack(dates.indices).astype(int)
    if (years := mapped("year", lambda text: int(text or 0))).any():  # Mon Jan 1 08:00:00 2024
        pairs, codes = np.unique(np.c_[codes, years].astype(int), axis=0, return_inverse=True)
        names = [f"{names[code]} {year}" for code, year in pairs]
    return names, codes.ravel(), total


def _days(dates: list[str], form: str) -> np.ndarray:
    days = np.full(len(dates), "NaT", "M8[us]")
    for index, date in enumerate(dates):
        pieces = re.findall(r"\d+|[^\W\d_]+", _WEEKDAY.sub("", date))
        plain = " ".join(piece if piece.isdigit() else piece[:3] for piece in pieces)
        try:
            days[index] = datetime.strptime(plain, form)
        except ValueError:
            break
    return days


def _zone_of(text: str) -> str | None:
    return zone_name(len(text) < 80 and (match := re.match(_PARTS, text)) and match["zone"])


def _offset(zone: str) -> float:
    hours, _, minutes = (zone_name(zone.upper()) or "UTC").partition(":")
    return 3600 * int(hours) + 60 * int(hours[0] + minutes) if minutes else 0.0


def _number(text: str, decimal: str | None) -> float:
    try:
        return cells.number(text.strip(), decimal)
    except ValueError:
        return np.nan


def _arrow_strings(texts: Sequence[str]) -> pa.Array:
    """As `pa.array(texts)`, which would import pandas."""
    encoded = list(map(str.encode, texts))
    offsets = np.cumsum(np.fromiter(map(len, [b"", *encoded]), np.int64))
    buffers = pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))
    return pa.LargeStringArray.from_buffers(len(texts), *buffers)
