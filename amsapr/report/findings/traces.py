"""A sample of signals, made ready to measure."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from amsapr.data.clock import duration
from amsapr.data.moments import FILL
from amsapr.data.sequences import Sequences
from amsapr.wording import channel_name, number

# Of a longer case, only a middle part of this many values is measured.
MOST_VALUES = 2**18


@dataclass(frozen=True, eq=False)
class Traces:
    """One channel of every case, in float64, with gaps bridged; a blank one is empty."""

    data: Sequences
    channel: int
    cases: list[np.ndarray]
    missing: np.ndarray  # [cases], the share of steps without a value

    @classmethod
    def of(cls, data: Sequences) -> list["Traces"]:
        width = data.values.shape[1]
        parts = [_middle(case, max(MOST_VALUES // width, 1024)) for case in data]
        every = []
        for channel in range(width):
            columns = [part[:, channel] for part in parts]
            missing = np.array([np.isnan(x).mean() if len(x) else 1.0 for x in columns])
            every.append(cls(data, channel, list(map(_bridged, columns)), missing))
        return every

    @property
    def length(self) -> int:
        return int(np.median([len(case) for case in self.cases]))

    @property
    def rate(self) -> float | None:
        return self.data.rate

    @property
    def name(self) -> str:
        return channel_name(self.data, self.channel, quoted=True)

    @property
    def unit(self) -> str:
        return self.data.channel_units[self.channel] if self.data.channel_units else ""

    def measured(
        self, measure: Callable[[np.ndarray], ArrayLike], columns: int = 1, *, shortest: int = 1
    ) -> np.ndarray:
        """`[cases, columns]`, NaN for a case of under `shortest` steps."""
        values = np.full((len(self.cases), columns), np.nan)
        for row, case in zip(values, self.cases, strict=True):
            if len(case) >= shortest:
                row[:] = measure(case)
        return values

    def lasting(self, steps: float) -> str:
        return duration(steps, self.data.rate)

    def pair(self, ours: float, theirs: float) -> str:
        """Two values of the signal, with its unit."""
        unit = f" {self.unit}".rstrip()
        return f"{number(ours, theirs)}{unit} against {number(theirs, ours)}{unit}"


def _middle(case: np.ndarray, most: int) -> np.ndarray:
    first = max(len(case) - most, 0) // 2
    part = np.array(case[first : first + most], float)
    part[np.abs(part) >= FILL] = np.nan
    present = np.flatnonzero(~np.isnan(part).all(axis=1))
    return part[: present[-1] + 1] if len(present) else part[:0]


def _bridged(x: np.ndarray) -> np.ndarray:
    known = np.flatnonzero(~np.isnan(x))
    if len(known) in (0, len(x)):
        return x[: len(known)]
    return np.interp(np.arange(len(x)), known, x[known])
