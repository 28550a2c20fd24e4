"""The order and spacing of samples, and durations as users write them."""

import re
from typing import Any

import numpy as np

from amsapr.data.buffer import blocks
from amsapr.data.clock import duration, elapsed, usual_step
from amsapr.errors import InputError

SECONDS = {
    "ns": 1e-9,
    "us": 1e-6,
    "ms": 1e-3,
    "s": 1,
    "min": 60,
    "h": 3600,
    "d": 86400,
    "w": 604800,
}
_SPELLINGS = (
    *("ns nsec nanos nanoseconds", "us µs μs usec micros microseconds"),
    *("ms msec millis milliseconds", "s sec secs second seconds", "min m mins minute minutes"),
    *("h hr hrs hour hours", "d day days", "w week weeks"),
)
UNIT_OF = {word: words.split()[0] for words in _SPELLINGS for word in words.split()}
ONE_CASE = np.zeros(1, np.int64)  # as the `starts` of one recording
_RATE_SAMPLE = 1 << 18
_LONGEST_HOLD = 8  # ticks


def seconds(times: Any) -> Any:
    """A difference of times, of either type, in seconds."""
    return times / np.timedelta64(1, "s") if times.dtype.kind == "m" else times


def after(times: Any, seconds: np.ndarray) -> np.ndarray:
    """Times of either type, so many seconds later."""
    return times + (np.rint(seconds * 1e6).astype("m8[us]") if times.dtype.kind == "M" else seconds)


def steps_outside(times: np.ndarray, starts: np.ndarray, low: float, high: float) -> np.ndarray:
    """The rows that follow the row before by under `low` or over `high` seconds, within a case."""
    later, earlier, found = times[1:], times[:-1], []
    for block in blocks(later):
        steps = seconds(later[block] - earlier[block])
        found.append(np.flatnonzero((steps < low) | (steps > high)) + block.start + 1)
    rows = np.concatenate(found)
    return rows[~np.isin(rows, starts)] if rows.size else rows


def hour_repeats(times: np.ndarray, starts: np.ndarray, backwards: np.ndarray) -> bool:
    """Whether the only steps back are those of a clock put back an hour, at most once a year."""
    if times.dtype.kind != "M" or backwards[0] < 2 or backwards[-1] == len(times) - 1:
        return False
    steps = np.stack([seconds(times[backwards + n] - times[backwards + n - 1]) for n in (-1, 0, 1)])
    steps[1] += 3600
    usual = spacing_of(times, starts) or 0
    is_rare = np.diff(times[backwards]) > np.timedelta64(300, "D")
    is_rare |= np.diff(np.searchsorted(starts, backwards, "right")) > 0
    longest = max(1.5 * usual, min(10 * usual, 900))
    return bool(is_rare.all() and (steps >= 0).all() and (steps <= longest).all())


def spacing_of(times: np.ndarray, starts: np.ndarray) -> float | None:
    return usual_step(_steps(times, starts))


def on_even_ticks(
    times: np.ndarray, starts: np.ndarray, rate: float
) -> tuple[np.ndarray, np.ndarray]:
    """The latest row at each tick of an even clock, and the ticks' times. Gaps stay gaps."""
    firsts = np.repeat(times[starts], np.diff(starts, append=len(times)))
    ticks = np.ceil(seconds(times - firsts) * rate - 1e-6).astype(np.int64)
    counts = np.diff(ticks, append=0)
    counts[(counts < 0) | (counts > _LONGEST_HOLD)] = 1
    counts[np.append(starts[1:], len(times)) - 1] = 1
    rows = np.repeat(np.arange(len(times)), counts)
    held = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
    return rows, after(firsts[rows], (ticks[rows] + held) / rate)


def _steps(times: np.ndarray, starts: np.ndarray) -> np.ndarray:
    steps = elapsed(times[:_RATE_SAMPLE])
    return np.delete(steps, starts[(starts > 0) & (starts <= len(steps))] - 1)


def rate_of(times: np.ndarray, starts: np.ndarray = ONE_CASE) -> float | None:
    """Samples a second, gaps apart, or None if the samples are not evenly spaced."""
    steps = _steps(times, starts)
    moving = steps[steps > 0]
    if not moving.size:
        return None
    usual = np.sort(moving)[len(moving) // 2]
    regular = moving[np.abs(moving - usual) <= 0.5 * usual]
    if len(regular) < 0.7 * len(moving):
        return None
    # A clock that ticks more slowly than the samples come repeats itself all the time.
    per_tick = len(steps) / len(moving) if len(moving) < 0.75 * len(steps) else 1
    if per_tick > 1 and len(ticks := np.flatnonzero(steps > 0)) > 2:
        per_tick = np.diff(ticks).mean()
    rate = per_tick / regular.mean()
    # Whichever of the rate and the period is the round number stays one.
    return float(f"{rate:.9g}") if rate >= 1 else 1 / float(f"{1 / rate:.9g}")


def in_seconds(text: str, option: str) -> float | None:
    """A duration with a unit, in seconds. None for a bare whole number, which counts steps."""
    text = text.strip().lower()
    if text.isdecimal() and int(text):
        return None
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+) ?([a-z]+)", text)
    unit = match and UNIT_OF.get(match[2])
    if not match or not unit or not float(match[1]):
        raise InputError(
            f"`{option}` is {text!r}; expected a number of samples, or a time such as 30s or 2h"
        )
    return float(match[1]) * SECONDS[unit]


def in_samples(text: str | None, rate: float | None, option: str) -> int | None:
    if text is None:
        return None
    if (length := in_seconds(text, option)) is None:
        return int(text)
    if rate is None:
        raise InputError(
            f"`{option}` is a time, {text}, but the sampling rate is unknown; "
            "set `rate`, or give a number of samples"
        )
    if not round(length * rate):
        raise InputError(f"`{option}`, {text}, is shorter than one sample, {duration(1, rate)}")
    return round(length * rate)
