"""Places and spans of time in the user's own units."""

import numpy as np

from amsapr.data.sequences import Sequences

_UNITS = (("days", 86400.0), ("h", 3600.0), ("min", 60.0), ("s", 1.0), ("ms", 1e-3), ("µs", 1e-6))


def time_unit(seconds: float) -> tuple[str, float]:
    """The largest unit that fits into `seconds`, twice if it is above a second, and its length."""
    fitting = (unit for unit in _UNITS if seconds >= unit[1] * (2 if unit[1] > 1 else 1))
    return next(fitting, _UNITS[-1])


def duration(steps: float, rate: float | None, noun: str = "sample") -> str:
    if not rate:
        return f"{steps:,.0f} {noun}{'' if round(steps) == 1 else 's'}"
    name, size = time_unit(steps / rate)
    return f"{float(f'{steps / rate / size:.3g}'):g} {name}"


def first_sample(data: Sequences, index: int) -> int:
    """Where a case starts in its recording."""
    return int(data.positions[index]) if data.windowed and data.positions is not None else 0


def moment(data: Sequences, index: int, step: int) -> str:
    """A step of a case as a timestamp, else as seconds, else as a sample number from 0."""
    if data.times is not None:
        time = data.times[data.starts[index] + step]
        if data.times.dtype.kind == "M":
            unit = "s" if time == time.astype("datetime64[s]") else "us"
            return str(np.datetime_as_string(time, unit)).replace("T", " ")  # type: ignore[call-overload]
        return _seconds(time)
    sample = first_sample(data, index) + step
    return _seconds(sample / data.rate) if data.rate else str(sample)


def _seconds(value: float) -> str:
    return np.format_float_positional(value, precision=6, trim="-")
