"""Places and spans of time in the user's own units."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np

from amsapr.data.sequences import Sequences

SECONDS = {"days": 86400.0, "h": 3600.0, "min": 60.0, "s": 1.0, "ms": 1e-3, "µs": 1e-6}
_CASES_TIMED, _STEPS_TIMED = 16, 4096
_GAP = 10  # usual steps


def time_unit(seconds: float) -> tuple[str, float]:
    """The largest unit that fits into `seconds`, twice if it is above a second, and its length."""
    fitting = (name for name, size in SECONDS.items() if seconds >= size * (2 if size > 1 else 1))
    name = next(fitting, "µs")
    return name, SECONDS[name]


def duration(steps: float, rate: float | None, noun: str = "sample") -> str:
    if not rate:
        return f"{steps:,.0f} {noun}{'' if round(steps) == 1 else 's'}"
    name, size = time_unit(steps / rate)
    return f"{float(f'{steps / rate / size:.3g}'):g} {name}"


def first_sample(data: Sequences, index: int) -> int:
    """Where a case starts in its recording."""
    return int(data.positions[index]) if data.windowed and data.positions is not None else 0


def moment(data: Sequences, index: int, step: int, *, marked: bool = False) -> str:
    """A step of a case as a timestamp, else as seconds, else as a sample number from 0.

    A timestamp is in the file's zone, and ends with that zone's offset if `marked`.
    """
    if data.times is not None:
        time = data.times[data.starts[index] + step]
        return _timestamp(time, data.zone, marked) if time.dtype.kind == "M" else _seconds(time)
    sample = first_sample(data, index) + step
    return _seconds(sample / data.rate) if data.rate else str(sample)


def elapsed(times: np.ndarray) -> np.ndarray:
    """The seconds from each time to the next."""
    steps = np.diff(times)
    return steps / np.timedelta64(1, "s") if steps.dtype.kind == "m" else steps


def clock_kind(times: np.ndarray | None) -> str:
    return "none" if times is None else "timestamps" if times.dtype.kind == "M" else "seconds"


def microseconds(times: np.ndarray) -> np.ndarray:
    """Either type of time as float64, with NaN for none."""
    if times.dtype.kind == "M":
        return (times - np.datetime64(0, "us")) / np.timedelta64(1, "us")
    return times * 1e6


def spacing(data: Sequences) -> float | None:
    """The mean seconds between the first samples of some cases, gaps apart; None without times."""
    if data.times is None or not len(data):
        return None
    some = data[:: len(data) // _CASES_TIMED + 1]
    stops = some.starts + np.minimum(some.lengths, _STEPS_TIMED)
    runs = zip(some.starts, stops, strict=True)
    return usual_step(np.concatenate([elapsed(data.times[start:stop]) for start, stop in runs]))


def usual_step(steps: np.ndarray) -> float | None:
    """A mean, since a clock may tick more slowly than the samples come."""
    if not (steps > 0).any():
        return None
    is_usual = (steps >= 0) & (steps <= _GAP * np.median(steps[steps > 0]))
    return float(steps[is_usual].mean())


def _timestamp(time: np.datetime64, zone: str | None, marked: bool) -> str:
    stamp = time.astype("datetime64[us]").item()
    if zone:
        local = datetime.strptime(zone, "%z").tzinfo if zone[0] in "+-" else ZoneInfo(zone)
        stamp = stamp.replace(tzinfo=UTC).astimezone(local)
    return (stamp if marked else stamp.replace(tzinfo=None)).isoformat(" ")


def _seconds(value: float) -> str:
    return np.format_float_positional(value, precision=6, trim="-")
