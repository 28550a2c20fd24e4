"""A measure against a threshold: at some time, at all times, or over the whole case."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.data.spans import Span
from amsapr.rules.conditions import Condition, Found, Not
from amsapr.rules.ranges import reduced
from amsapr.rules.signals.amounts import Amount, number_text
from amsapr.rules.signals.measures import AVERAGES, Measure

_PROBES = 8  # a case is marked by stretches of about this share of it


@dataclass(frozen=True)
class Crossing:
    """The event that a measure is strictly above, or below, a level."""

    measure: Measure
    above: bool
    level: float

    says_where: ClassVar[bool] = False
    size: ClassVar[int] = 1

    @property
    def comparison(self) -> str:
        return f"{'>' if self.above else '<'} {number_text(self.level)}"

    def width(self, data: Sequences) -> int:
        return self.measure.width(data.rate)

    def column(self, data: Sequences) -> int:
        return self.measure.column(data)

    def starts(self, data: Sequences) -> np.ndarray:
        return self.met_by(self.measure.of(data))

    def margins(self, data: Sequences) -> np.ndarray:
        values = self.measure.of(data)
        return values - self.level if self.above else self.level - values

    def met_by(self, values: np.ndarray) -> np.ndarray:
        return values > self.level if self.above else values < self.level

    def __str__(self) -> str:
        return f"{self.measure} {self.comparison}"


class _Beyond(Crossing):
    """Its level counts from the measure of the whole case."""

    def starts(self, data: Sequences) -> np.ndarray:
        whole = replace(self.measure, over=None).of(data)
        return self.met_by(self.measure.of(data) - np.repeat(whole, data.lengths))


@dataclass(frozen=True)
class Sometime(Found):
    """Crossings occur, each after the end of the one before."""

    events: tuple[Crossing, ...]

    def spans(self, data: Sequences) -> list[list[Span]]:
        found = super().spans(data)
        if len(self.events) == 1:
            return found
        # The earliest stretch only touches its cause, so a mark goes on while the crossing lasts.
        for index, event in enumerate(self.events):
            width, starts = event.width(data), np.flatnonzero(event.starts(data))
            lasts = starts[np.diff(starts, append=len(data.values) + width) >= width]
            rows = data.starts + [spans[index].start for spans in found]
            ends = np.append(lasts, 0)[np.searchsorted(lasts, rows)] + width - data.starts
            for spans, stop in zip(found, ends.tolist(), strict=True):
                spans[index] = Span(spans[index].start, stop, 1.0, str(event), event.column(data))
        return found


@dataclass(frozen=True)
class Overall:
    """The crossing holds of the case taken as one stretch."""

    crossing: Crossing

    size: ClassVar[int] = 1

    def holds(self, data: Sequences) -> np.ndarray:
        return self.margins(data) > 0

    def margins(self, data: Sequences) -> np.ndarray:
        return np.fmax(self.crossing.margins(data), -np.inf)

    def spans(self, data: Sequences) -> list[list[Span]]:
        """The parts that go further than the case as a whole; failing that, all of it."""
        reason, column, measure = str(self), self.crossing.column(data), self.crossing.measure
        found = [[Span(0, length, 1.0, reason, column)] for length in data.lengths.tolist()]
        if not (measure.is_whole and measure.kind in AVERAGES):
            return found
        shares = np.exp2(np.floor(np.log2(np.maximum(data.lengths / _PROBES, 1))))
        widths = np.maximum(shares, 2 * measure.fewest_samples(data.rate))
        for width in np.unique(widths).tolist():
            cases = np.flatnonzero(widths == width)
            probe = _Beyond(replace(measure, over=Amount(width, "samples")), self.crossing.above, 0)
            parts = Found((probe,)).spans(data[cases].compact())
            for case, spans in zip(cases, parts, strict=True):
                if spans:
                    found[case] = [Span(s.start, s.stop, 1.0, reason, column) for s in spans]
        return found

    def __str__(self) -> str:
        return str(self.crossing)


@dataclass(frozen=True)
class Always(Overall):
    """The case has a stretch that can be measured, and the crossing holds of every such stretch."""

    def margins(self, data: Sequences) -> np.ndarray:
        stops = data.starts + data.lengths
        worst = reduced(np.fmin, self.crossing.margins(data), data.starts, stops, np.nan)
        return np.fmax(worst, -np.inf)

    def __str__(self) -> str:
        return f"{self.crossing.measure} always {self.crossing.comparison}"


def crossings(condition: Condition) -> tuple[Crossing, ...]:
    """Those that a condition asks about, in order."""
    match condition:
        case Not(inner):
            return crossings(inner)
        case Overall(crossing):
            return (crossing,)
        case Sometime(events):
            return events
    return ()
