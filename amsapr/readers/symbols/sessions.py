"""The cases of a log: sessions that its lines name, or windows."""

import re
from dataclasses import replace

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.data.windows import cut_windows
from amsapr.errors import InputError
from amsapr.readers.request import Request
from amsapr.readers.timing import in_seconds, seconds
from amsapr.readers.windows import as_own_sources, placed

USUAL_WINDOW = "20"  # lines
_MOST_OVERLAP = 100
_AFTER_KEY = (r'"? ?[=:] ?["\']?', r"\[", " ", "_")


def sessions_of(
    lines: list[str], request: Request, name: str
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """The rows that name a session, each one's session, and the names. A row may name several."""
    given = str(request.options.session)
    request.use("session")
    request.show("sessions", f"by {given!r}")
    pattern = _pattern(given, lines)
    rows, cases, known = [], [], dict[str, int]()
    for row, line in enumerate(lines):
        for session in dict.fromkeys(m[min(pattern.groups, 1)] for m in pattern.finditer(line)):
            rows.append(row)
            cases.append(known.setdefault(str(session), len(known)))
    if not rows:
        raise InputError(f"`session` is {given!r}, which no line of {name} holds")
    if bare := len(lines) - len(set(rows)):
        request.remark("lines that name no session are left out", f"{bare:,} in {name}")
    return np.array(rows), np.array(cases), list(known)


def windowed(data: Sequences, request: Request) -> Sequences:
    """Windows of lines or of time. Unless `stride` is set they do not overlap."""
    window = request.options.window or USUAL_WINDOW
    stride = request.options.stride or window
    request.use("window", "stride")
    request.infer(window=window, stride=stride)
    length, step = in_seconds(window, "window"), in_seconds(stride, "stride")
    if (length is None) != (step is None):
        raise InputError("in a log, `window` and `stride` must both be times, or both count lines")
    data = as_own_sources(data)
    if length is None or step is None:
        request.show("window", f"{window} lines, every {stride}")
        windows, _, offsets = cut_windows(data, int(window), int(stride))
    else:
        request.show("window", f"{window}, every {stride}")
        windows, offsets = _by_time(data, length, step)
    return placed(windows, offsets)


def _pattern(session: str, lines: list[str]) -> re.Pattern[str]:
    """A plain word is a key, which stands before its value in the way that most lines have."""
    if re.fullmatch(r"[\w.-]+", session):
        forms = (rf"\b{re.escape(session)}{link}([\w.:@/-]*\w)" for link in _AFTER_KEY)
        patterns = list(map(re.compile, forms))
        return max(patterns, key=lambda pattern: sum(map(bool, map(pattern.search, lines[:5000]))))
    try:
        return re.compile(session)
    except re.error as error:
        raise InputError(f"`session` is no regular expression: {error}") from None


def _by_time(data: Sequences, length: float, step: float) -> tuple[Sequences, np.ndarray]:
    """Windows start at whole multiples of `step`. Those with no line in them are no cases."""
    if data.times is None:
        raise InputError("`window` is a time, but the lines have no times; give a number of lines")
    if length > _MOST_OVERLAP * step:
        raise InputError(f"`window` may be at most {_MOST_OVERLAP} times as long as `stride`")
    zero = np.datetime64(0, "us") if data.times.dtype.kind == "M" else 0.0
    cases, firsts, stops = [], [], []
    for case, (start, size) in enumerate(zip(data.starts, data.lengths, strict=True)):
        times = np.maximum.accumulate(seconds(data.times[start : start + size] - zero))
        latest = np.unique(times // step)
        opens = np.unique(latest[:, None] - np.arange(np.ceil(length / step))) * step
        first, stop = np.searchsorted(times, opens), np.searchsorted(times, opens + length)
        bounds = np.unique(np.c_[first, stop][first < stop], axis=0)
        cases.append(np.full(len(bounds), case))
        firsts.append(bounds[:, 0])
        stops.append(bounds[:, 1])
    windows, offsets = data[np.concatenate(cases)], np.concatenate(firsts)
    lengths = np.concatenate(stops) - offsets
    return replace(windows, starts=windows.starts + offsets, lengths=lengths), offsets
