"""Properties of a whole train of beats: its rate, its evenness, and the wave before each."""

from abc import abstractmethod

import numpy as np

from amsapr.data.clock import time_unit
from amsapr.report.charts import Axis, Chart, Line
from amsapr.report.findings import pictures
from amsapr.report.findings.contrast import Sign
from amsapr.report.findings.levels import OfChannel
from amsapr.report.findings.trains import Beats, Train
from amsapr.wording import percent

FEWEST_FOR_RHYTHM = 6  # beats
_INTERVALS_DRAWN = 80


class OfBeats(OfChannel):
    preference = 0.25

    def __init__(self, beats: Beats) -> None:
        super().__init__(beats.traces)
        self.beats = beats
        pairs = zip(beats.trains, beats.traces.cases, strict=True)
        self.values = np.array([[self.figure(*pair)] for pair in pairs])

    @abstractmethod
    def figure(self, train: Train, x: np.ndarray) -> float: ...

    def spelt(self, value: float) -> str:
        return percent(max(value, 0))

    def picture(self, sign: Sign) -> Chart:
        return pictures.typical_pair(sign, self.traces, int(12 * self.beats.interval))


class Rate(OfBeats):
    family = "beat rate"

    def figure(self, train: Train, x: np.ndarray) -> float:
        return float(1 / train.intervals.mean()) if len(train.places) > 2 else np.nan

    def name(self, column: int) -> str:
        return f"the rate of {self.beats.noun}s"

    def spelt(self, value: float) -> str:
        if self.beats.noun == "beat" and (rate := self.traces.rate):
            return f"{60 * rate * value:.0f} a minute"
        return f"one in {self.traces.lasting(1 / max(value, 1e-9))}"

    def words(self, sign: Sign) -> str:
        return f"the {self.beats.noun}s come {sign.either('faster', 'more slowly')}: {sign.figures}"


class Irregularity(OfBeats):
    family = "beat rhythm"

    def figure(self, train: Train, x: np.ndarray) -> float:
        return train.irregularity if len(train.places) >= FEWEST_FOR_RHYTHM else np.nan

    def name(self, column: int) -> str:
        return "the median change from one interval to the next"

    def words(self, sign: Sign) -> str:
        ours, theirs = map(self.spelt, sign.typical)
        return (
            f"the rhythm is {sign.either('irregular', 'more regular')}: the interval changes by "
            f"{ours} from one {self.beats.noun} to the next, against {theirs}"
        )

    def picture(self, sign: Sign) -> Chart:
        rate, lines = self.traces.rate, []
        unit, seconds = time_unit(self.beats.interval / rate) if rate else ("samples", 1.0)
        looks = zip(sign.typical_cases, pictures.BOLD, sign.contrast.names, strict=True)
        for case, style, name in looks:
            train = self.beats.trains[case]
            intervals = train.intervals[:_INTERVALS_DRAWN] / (rate or 1) / seconds
            lines.append(Line(train.places[1:][:_INTERVALS_DRAWN], intervals, style, name))
        across = Axis.steps(0, max(line.x[-1] for line in lines), rate)
        up = Axis.around(np.concatenate([line.y for line in lines]), unit).with_headroom()
        return Chart(across, up, lines[::-1], title="The intervals in a typical case of each")


class WaveBefore(OfBeats):
    """The small wave that comes at a fixed time before each beat, as an ECG's P wave does."""

    family = "beat wave"

    def __init__(self, beats: Beats) -> None:
        self._steps = np.arange(-int(0.3 * beats.interval), -int(0.09 * beats.interval))
        super().__init__(beats)

    def figure(self, train: Train, x: np.ndarray) -> float:
        if len(train.places) < FEWEST_FOR_RHYTHM or len(self._steps) < 8:
            return np.nan
        before = x.take(train.places[1:, None] + self._steps[None], mode="clip")
        wave = np.median(before - before.mean(axis=1, keepdims=True), axis=0)
        height = np.median(train.heights)
        wave = np.sign(height) * (wave - np.linspace(wave[0], wave[-1], len(wave)))
        return wave.max() / (abs(height) or np.nan)

    def name(self, column: int) -> str:
        return f"the wave before each {self.beats.noun}, as a share of its height"

    def words(self, sign: Sign) -> str:
        (ours, theirs), noun = map(self.spelt, sign.typical), self.beats.noun
        return (
            f"the small wave before each {noun}{self.beats.where} is "
            f"{sign.either('larger', 'weaker')}: {ours} of the {noun}'s height against {theirs}"
        )

    def picture(self, sign: Sign) -> Chart:
        reach = int(0.45 * self.beats.interval)
        offsets = np.arange(-reach, reach + 1)
        rows = [np.array([self._average(c, offsets) for c in cases]) for cases in sign.examples]
        across = Axis.steps(-reach, reach, self.traces.rate)
        title = f"Each case's median {self.beats.noun}{self.beats.where}"
        return pictures.beside(sign, rows, offsets, across, "share of its height", title)

    def _average(self, case: int, offsets: np.ndarray) -> np.ndarray:
        train = self.beats.trains[case]
        cut = self.traces.cases[case].take(train.places[:, None] + offsets[None], mode="clip")
        cut = cut - np.median(cut, axis=1, keepdims=True)
        return np.median(cut, axis=0) / np.median(train.heights)
