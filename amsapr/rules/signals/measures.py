"""What can be measured on a stretch of one channel. The manual defines each kind."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.errors import InputError, listing
from amsapr.rules.patterns import name_text
from amsapr.rules.signals.amounts import Amount, Band
from amsapr.rules.signals.trace import Sliding, Trace, Whole, filter_width, traces

BANDED = ("energy", "energy share", "energy ratio")
KINDS = ("value", "mean", "spread", "rise", "fall", "spike", "dip", *BANDED)
AVERAGES = ("mean", "spread", *BANDED)  # those to which every part of a stretch adds alike
_FEWEST_SAMPLES = {"value": 1, "mean": 1, "spread": 2, "rise": 2, "fall": 2, "spike": 3, "dip": 3}


@dataclass(frozen=True)
class Measure:
    """A number for each stretch of a channel.

    Attributes:
        kind: One of `KINDS`.
        channel: Its name, its index from 0, or None for the only one.
        over: The stretch's length. None is the whole case, or for a "value" one sample.
        band: The frequencies, for the `BANDED` kinds.
        base: The frequencies that an "energy ratio" divides by.
    """

    kind: str
    channel: str | int | None
    over: Amount | None = None
    band: Band | None = None
    base: Band | None = None

    @property
    def is_whole(self) -> bool:
        return self.over is None and self.kind != "value"

    def fewest_samples(self, rate: float | None) -> int:
        widths = [filter_width(*band.cycles(rate)) for band in (self.band, self.base) if band]
        return max(widths) if widths else _FEWEST_SAMPLES[self.kind]

    def width(self, rate: float | None) -> int:
        """The samples in a stretch, unless `is_whole`."""
        width = 1 if self.over is None else round(self.over.samples(rate))
        if width < (fewest := self.fewest_samples(rate)):
            raise InputError(f"{self} needs at least {fewest} samples, but spans {width}")
        return width

    def column(self, data: Sequences) -> int:
        count = data.values.shape[1]
        if data.is_symbolic:
            raise InputError(f"the rule measures the {self}, but the data is symbol sequences")
        if isinstance(self.channel, str):
            if self.channel not in (data.channels or ()):
                has = listing(data.channels) if data.channels else "no channel names"
                raise InputError(f"the rule needs the channel {self.channel!r}; the data has {has}")
            return (data.channels or ()).index(self.channel)
        if count != 1 if self.channel is None else self.channel >= count:
            raise InputError(f"the rule measures the {self}, but the data has {count} channels")
        return self.channel or 0

    def of(self, data: Sequences) -> np.ndarray:
        """As `on`, for the cases laid end to end."""
        return np.concatenate([self.on(t, data.rate) for t in traces(data, self.column(data))])

    def on(self, trace: Trace, rate: float | None) -> np.ndarray:
        """For each case if `is_whole`, else for the stretch that starts at each row; or NaN."""
        stretches = Whole(trace) if self.is_whole else Sliding(trace, self.width(rate))
        usable = stretches.usable() & (stretches.width >= self.fewest_samples(rate))
        result = np.full(len(trace.lengths if self.is_whole else trace.raw.values), np.nan)
        if usable.any():
            np.copyto(result[: len(usable)], self._formula(stretches, rate), where=usable)
        return result

    def _formula(self, stretches: Any, rate: float | None) -> np.ndarray:
        if self.band is not None:
            power = _power(stretches, *self.band.cycles(rate))
            if self.base is not None:
                return np.sqrt(_ratio(power, _power(stretches, *self.base.cycles(rate))))
            return np.sqrt(power) if self.kind == "energy" else _ratio(power, _variance(stretches))
        formula, sign = _FORMULAS[self.kind]
        return formula(stretches) if sign > 0 else -formula(stretches)

    def __str__(self) -> str:
        parts: list[object] = [self.kind, "of", _channel_text(self.channel), self.band]
        parts += [self.base and f"to that {self.base}", self.over and f"over {self.over}"]
        return " ".join(map(str, filter(None, parts)))


def _mean(stretches: Any) -> np.ndarray:
    return stretches.mean(stretches.trace.raw, 0, stretches.width)


def _variance(stretches: Any) -> np.ndarray:
    trace, width = stretches.trace, stretches.width
    return stretches.mean(trace.squares, 0, width) - stretches.mean(trace.centred, 0, width) ** 2


def _power(stretches: Any, low: float, high: float) -> np.ndarray:
    inner = stretches.width - filter_width(low, high) + 1
    return stretches.mean(stretches.trace.power(low, high), 0, inner)


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.where(whole > 0, whole, np.inf)


def _spread(stretches: Any) -> np.ndarray:
    return np.sqrt(np.maximum(_variance(stretches), 0))


def _rise(stretches: Any) -> np.ndarray:
    raw, half = stretches.trace.raw, stretches.width // 2
    return stretches.mean(raw, stretches.width - half, half) - stretches.mean(raw, 0, half)


def _spike(stretches: Any) -> np.ndarray:
    raw, width, third = stretches.trace.raw, stretches.width, stretches.width // 3
    sides = stretches.mean(raw, 0, third) + stretches.mean(raw, width - third, third)
    return stretches.mean(raw, third, width - 2 * third) - sides / 2


_FORMULAS = {
    "value": (_mean, 1),
    "mean": (_mean, 1),
    "spread": (_spread, 1),
    "rise": (_rise, 1),
    "fall": (_rise, -1),
    "spike": (_spike, 1),
    "dip": (_spike, -1),
}


def _channel_text(channel: str | int | None) -> str:
    if not isinstance(channel, str):
        return "the signal" if channel is None else f"channel {channel}"
    return name_text(channel)
