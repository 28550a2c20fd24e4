"""One figure for a whole case: its length, gaps, level, spread, trend or largest step."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from amsapr.data.clock import duration
from amsapr.data.sequences import Sequences
from amsapr.report.charts import Chart
from amsapr.report.findings import pictures
from amsapr.report.findings.contrast import Measure, Sign, gain
from amsapr.report.findings.traces import Traces
from amsapr.wording import percent


class Length(Measure):
    family, preference = "length", 0.1

    def __init__(self, data: Sequences) -> None:
        self.values, self._data = data.lengths[:, None].astype(float), data

    def name(self, column: int) -> str:
        return "the length of a case"

    def spelt(self, value: float) -> str:
        return duration(value, self._data.rate, "symbol" if self._data.is_symbolic else "sample")

    def words(self, sign: Sign) -> str:
        return f"the length is {sign.either('greater', 'smaller')}: {sign.figures}"


class OfChannel(Measure):
    def __init__(self, traces: Traces) -> None:
        self.traces, self.channel = traces, traces.channel

    def picture(self, sign: Sign) -> Chart | None:
        return pictures.typical_pair(sign, self.traces)


class Missing(OfChannel):
    family, preference = "gaps", 0.1

    def __init__(self, traces: Traces) -> None:
        super().__init__(traces)
        self.values = traces.missing[:, None]

    def name(self, column: int) -> str:
        return f"the part of {self.traces.name} that is missing"

    def spelt(self, value: float) -> str:
        return percent(value)

    def words(self, sign: Sign) -> str:
        ours, theirs = map(percent, sign.typical)
        return f"{self.traces.name} is missing for {ours} of a case, against {theirs}"

    def picture(self, sign: Sign) -> None:
        return None


class Statistic(NamedTuple):
    """`high` and `low` say what a signal does when the figure is so. See `Measure` for the rest."""

    noun: str
    figure: Callable[[np.ndarray], float]
    high: str
    low: str
    family: str
    preference: float = 0.0


def _trend(x: np.ndarray) -> float:
    time = np.linspace(-0.5, 0.5, len(x))
    return time @ (x - x.mean()) / (time @ time)


_STATISTICS = [
    Statistic("mean", np.mean, "is higher", "is lower", "level"),
    Statistic("maximum", np.max, "goes higher", "stays lower", "level", -0.12),
    Statistic("minimum", np.min, "stays higher", "goes lower", "level", -0.12),
    Statistic("change over a case", _trend, "rises more", "falls more", "trend"),
    Statistic("standard deviation", np.std, "swings more widely", "is steadier", "activity", -0.2),
]


class Summary(OfChannel):
    def __init__(self, traces: Traces, statistic: Statistic) -> None:
        super().__init__(traces)
        self._noun, figure, *self._verbs, self.family, self.preference = statistic
        self.values = traces.measured(figure, shortest=2)

    @property
    def kind(self) -> str:
        return self._noun

    def name(self, column: int) -> str:
        return f"the {self._noun} of {self.traces.name}"

    def spelt(self, value: float) -> str:
        digits = 3 + int(np.clip(np.log10(abs(value) / (np.nanstd(self.values) or 1) + 1), 0, 9))
        return f"{value:.{digits}g}"

    def words(self, sign: Sign) -> str:
        pair = self.traces.pair(*sign.typical)
        return f"{self.traces.name} {sign.either(*self._verbs)}: its {self._noun} is {pair}"


class Step(Summary):
    directions = (1,)

    def __init__(self, traces: Traces, side: int, noun: str, verb: str) -> None:
        def largest(x: np.ndarray) -> float:
            return (side * np.diff(x)).max()

        noun, verb = f"largest {noun} in one step", f"{verb} suddenly"
        super().__init__(traces, Statistic(noun, largest, verb, "", "activity", -0.15))

    def is_apt(self, ours: np.ndarray, theirs: np.ndarray, direction: int) -> np.ndarray:
        usual = self.traces.measured(lambda x: np.abs(np.diff(x)).mean() or np.nan, shortest=2)
        return gain(np.log((self.values / usual).clip(0.1)), ours, theirs) > 0.3


def measures_of_level(traces: Traces) -> Iterator[Measure]:
    yield from (Summary(traces, statistic) for statistic in _STATISTICS)
    yield from (Step(traces, -1, "fall", "drops"), Step(traces, 1, "rise", "jumps"))
    yield Missing(traces)
