"""Properties of a train of beats or pulses: their rhythm, and the shape and timing of one."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import find_peaks

from amsapr.data.clock import time_unit
from amsapr.report.charts import Axis, Chart, Line
from amsapr.report.findings import pictures
from amsapr.report.findings.contrast import Measure, Sign
from amsapr.report.findings.levels import OfChannel
from amsapr.report.findings.traces import Traces
from amsapr.report.words import percent

_CASES_TRIED = 40
_SHARP = 3.0  # how many times steeper than the rest of a case its beats are
_STEADY = 0.3  # the most that the interval usually changes from one beat to the next
_FEWEST_FOR_RHYTHM, _INTERVALS_DRAWN = 6, 80
_HEART = (0.25, 2.5)  # seconds between beats


@dataclass(frozen=True, eq=False)
class Train:
    """The beats of one case, as `[beats]` arrays. Widths are taken at half height."""

    places: np.ndarray
    heights: np.ndarray
    widths: np.ndarray
    sharpness: float

    @property
    def intervals(self) -> np.ndarray:
        return np.diff(self.places)

    @property
    def irregularity(self) -> float:
        """The median change between successive intervals, as a share of the median interval."""
        if len(self.places) < 3:
            return np.nan
        return np.median(np.abs(np.diff(self.intervals))) / np.median(self.intervals)


@dataclass(frozen=True, eq=False)
class Beats:
    traces: Traces
    trains: list[Train]
    interval: float  # the usual one, in steps
    noun: str

    @classmethod
    def of(cls, traces: Traces) -> "Beats | None":
        """None unless most cases, of whatever class, are trains of sharp and fairly even beats."""
        some = [x for x in traces.cases[:: len(traces.cases) // _CASES_TRIED + 1] if len(x) >= 64]
        if len(some) < 4:
            return None
        width = max(float(np.median([_steepest_width(x) for x in some])), 1.0)
        tried = [_train(x, width) for x in some]
        is_train = [t.sharpness > _SHARP and t.irregularity < 2 * _STEADY for t in tried]
        if np.mean(is_train) < 0.7 or np.nanmedian([t.irregularity for t in tried]) > _STEADY:
            return None
        interval, rate = np.median(np.concatenate([t.intervals for t in tried])), traces.data.rate
        noun = "beat" if rate and _HEART[0] < interval / rate < _HEART[1] else "pulse"
        return cls(traces, [_train(x, width) for x in traces.cases], float(interval), noun)

    @property
    def where(self) -> str:
        return f" in {self.traces.name}" * (self.traces.data.values.shape[1] > 1)


class OfBeats(OfChannel):
    preference = 0.25

    def __init__(self, beats: Beats) -> None:
        super().__init__(beats.traces)
        self.beats = beats
        pairs = zip(beats.trains, beats.traces.cases, strict=True)
        self.values = np.array([[self.figure(*pair)] for pair in pairs])

    def figure(self, train: Train, x: np.ndarray) -> float:
        raise NotImplementedError

    def picture(self, sign: Sign) -> Chart:
        return pictures.typical_pair(sign, self.traces, int(12 * self.beats.interval))


class Rate(OfBeats):
    family = "beat rate"

    def figure(self, train: Train, x: np.ndarray) -> float:
        return float(1 / train.intervals.mean()) if len(train.places) > 2 else np.nan

    def name(self, column: int) -> str:
        return f"the rate of {self.beats.noun}s"

    def spelt(self, value: float) -> str:
        if self.beats.noun == "beat" and (rate := self.traces.data.rate):
            return f"{60 * rate * value:.0f} a minute"
        return f"one in {self.traces.lasting(1 / max(value, 1e-9))}"

    def words(self, sign: Sign) -> str:
        ours, theirs = map(self.spelt, sign.typical)
        pace = sign.either("faster", "more slowly")
        return f"the {self.beats.noun}s come {pace}: {ours} against {theirs}"


class Irregularity(OfBeats):
    family = "beat rhythm"

    def figure(self, train: Train, x: np.ndarray) -> float:
        return train.irregularity if len(train.places) >= _FEWEST_FOR_RHYTHM else np.nan

    def name(self, column: int) -> str:
        return "the median change from one interval to the next"

    def spelt(self, value: float) -> str:
        return percent(max(value, 0))

    def words(self, sign: Sign) -> str:
        ours, theirs = map(self.spelt, sign.typical)
        return (
            f"the rhythm is {sign.either('irregular', 'more regular')}: the interval changes by "
            f"{ours} from one {self.beats.noun} to the next, against {theirs}"
        )

    def picture(self, sign: Sign) -> Chart:
        rate, lines = self.traces.data.rate, []
        unit, seconds = time_unit(self.beats.interval / rate) if rate else ("samples", 1.0)
        for case, style, name in zip(
            sign.typical_cases, ("bold", "other bold"), sign.contrast.names, strict=True
        ):
            train = self.beats.trains[case]
            intervals = train.intervals[:_INTERVALS_DRAWN] / (rate or 1) / seconds
            lines.append(Line(train.places[1:][:_INTERVALS_DRAWN], intervals, style, name))
        across = Axis.steps(0, max(line.x[-1] for line in lines), rate)
        up = Axis.around(np.concatenate([line.y for line in lines]), unit)
        return Chart(across, up, lines[::-1], title="The intervals in a typical case of each")


class WaveBefore(OfBeats):
    """The small wave that comes at a fixed time before each beat, as an ECG's P wave does."""

    family = "beat wave"

    def __init__(self, beats: Beats) -> None:
        self._steps = np.arange(-int(0.3 * beats.interval), -int(0.09 * beats.interval))
        super().__init__(beats)

    def figure(self, train: Train, x: np.ndarray) -> float:
        if len(train.places) < _FEWEST_FOR_RHYTHM or len(self._steps) < 8:
            return np.nan
        before = x.take(train.places[1:, None] + self._steps[None], mode="clip")
        wave = np.median(before - before.mean(axis=1, keepdims=True), axis=0)
        height = np.median(train.heights)
        wave = np.sign(height) * (wave - np.linspace(wave[0], wave[-1], len(wave)))
        return wave.max() / (abs(height) or np.nan)

    def name(self, column: int) -> str:
        return f"the wave before each {self.beats.noun}, as a share of its height"

    def spelt(self, value: float) -> str:
        return percent(max(value, 0))

    def words(self, sign: Sign) -> str:
        (ours, theirs), noun = map(self.spelt, sign.typical), self.beats.noun
        return (
            f"the small wave before each {noun}{self.beats.where} is "
            f"{sign.either('larger', 'weaker')}: {ours} of the {noun}'s height against {theirs}"
        )

    def picture(self, sign: Sign) -> Chart:
        reach, rows = int(0.45 * self.beats.interval), []
        offsets = np.arange(-reach, reach + 1)
        for cases in sign.examples:
            rows.append(np.array([self._average(case, offsets) for case in cases]))
        across = Axis.steps(-reach, reach, self.traces.data.rate)
        title = f"Each case's median {self.beats.noun}{self.beats.where}"
        return pictures.beside(sign, rows, offsets, across, "share of its height", title)

    def _average(self, case: int, offsets: np.ndarray) -> np.ndarray:
        train = self.beats.trains[case]
        cut = self.traces.cases[case].take(train.places[:, None] + offsets[None], mode="clip")
        cut = cut - np.median(cut, axis=1, keepdims=True)
        return np.median(cut, axis=0) / np.median(train.heights)


class OfOneBeat(OfBeats):
    """A property of the beat that `which` picks: "middle", "widest", "earliest" or "typical"."""

    def __init__(self, beats: Beats, which: str) -> None:
        self.which = which
        self.preference += 0.05 * (which == "middle")  # one beat for all of a cause's findings
        super().__init__(beats)
        pairs = zip(beats.trains, beats.traces.cases, strict=True)
        self._places = np.array(
            [t.places[self._pick(t, x)] if len(t.places) else 0 for t, x in pairs]
        )

    def figure(self, train: Train, x: np.ndarray) -> float:
        return self.of_beat(train, self._pick(train, x)) if len(train.places) else np.nan

    def of_beat(self, train: Train, beat: int) -> float:
        raise NotImplementedError

    def _pick(self, train: Train, x: np.ndarray) -> int:
        if self.which == "middle":
            return int(np.abs(train.places - len(x) / 2).argmin())
        if self.which == "earliest":
            return int(np.r_[len(x), train.intervals].argmin())
        return int(
            np.argsort(train.widths)[-1 if self.which == "widest" else len(train.widths) // 2]
        )

    @property
    def subject(self) -> str:
        return f"the {self.which} {self.beats.noun}{self.beats.where}"

    def picture(self, sign: Sign) -> Chart:
        reach, title = int(0.5 * self.beats.interval), f"T{self.subject[1:]}"
        return pictures.waveforms(sign, self.traces, self._places, reach, title)


class Width(OfOneBeat):
    family, preference = "beat width", 0.3

    def of_beat(self, train: Train, beat: int) -> float:
        return train.widths[beat]

    def name(self, column: int) -> str:
        return f"the width of {self.subject}"

    def spelt(self, value: float) -> str:
        return self.traces.lasting(value) if self.traces.data.rate else f"{value:.1f} samples"

    def words(self, sign: Sign) -> str:
        ours, theirs = map(self.spelt, sign.typical)
        side = sign.either("wide", "narrow")
        return f"{self.subject} is {side}: {ours} at half height, against {theirs}"


class Height(OfOneBeat):
    family = "beat height"

    def of_beat(self, train: Train, beat: int) -> float:
        return train.heights[beat]

    def name(self, column: int) -> str:
        return f"the height of {self.subject}"

    def words(self, sign: Sign) -> str:
        ours, theirs = sign.typical
        how = "is larger" if abs(ours) > abs(theirs) else "is smaller"
        how = "points the other way" if ours * theirs < 0 else how
        return f"{self.subject} {how}: its height is {self.traces.pair(ours, theirs)}"


class Prematurity(OfOneBeat):
    """The interval before a beat, over the mean of the case's other intervals."""

    family = "beat timing"

    def __init__(self, beats: Beats, which: str) -> None:
        super().__init__(beats, which)
        # In a long train, one early beat and an irregular rhythm are much the same finding.
        if which == "earliest":
            self.family, self.preference = Irregularity.family, 0.1

    def of_beat(self, train: Train, beat: int) -> float:
        if beat == 0 or len(train.places) < 3:
            return np.nan
        return train.intervals[beat - 1] / np.delete(train.intervals, beat - 1).mean()

    @property
    def subject(self) -> str:
        return f"the {self.which} {self.beats.noun}"

    def picture(self, sign: Sign) -> Chart:
        return pictures.typical_pair(sign, self.traces, int(5 * self.beats.interval), self._places)

    def name(self, column: int) -> str:
        return f"the interval before {self.subject}, over the others"

    def spelt(self, value: float) -> str:
        return f"{value:.0%}"

    def words(self, sign: Sign) -> str:
        ours, theirs = map(self.spelt, sign.typical)
        return (
            f"{self.subject} comes {sign.either('late', 'early')}: the interval before it is "
            f"{ours} of the case's other intervals, against {theirs}"
        )


def measures_of_beats(beats: Beats) -> Iterator[Measure]:
    yield from (kind(beats) for kind in (Rate, Irregularity, WaveBefore))
    # In a long train one odd beat is mostly an artefact, and the middle one is nobody's choice.
    is_short = beats.traces.length < 2 * _FEWEST_FOR_RHYTHM * beats.interval
    for which in ("middle", "widest") if is_short else ("typical", "widest"):
        yield from (kind(beats, which) for kind in (Width, Height))
    yield from (
        Prematurity(beats, which) for which in (("middle", "widest") if is_short else ("earliest",))
    )


def _train(x: np.ndarray, width: float) -> Train:
    """Beats are the peaks of the slope, smoothed over a few `width`s, much as in Pan-Tompkins."""
    reach = int(np.ceil(2.5 * width))
    slope = uniform_filter1d(np.abs(np.diff(x, prepend=x[:1])), reach) if len(x) else x
    peaks = find_peaks(slope, distance=3 * reach)[0]
    if not len(peaks):
        return Train(peaks, np.zeros(0), np.zeros(0), 0.0)
    usual = np.quantile(slope[peaks], 0.85)
    beats = np.array([_beat(x, peak, reach) for peak in peaks[slope[peaks] > 0.4 * usual]])
    sharpness = usual / (np.median(slope) or usual / 1e3)
    return Train(beats[:, 0].astype(int), beats[:, 1], beats[:, 2], float(sharpness))


def _beat(x: np.ndarray, near: int, reach: int) -> tuple[int, float, float]:
    """The place, signed height and width of the largest deflection within `reach` of `near`."""
    first = max(near - 5 * reach, 0)
    part = x[first : near + 5 * reach]
    part, start = part - np.median(part), max(near - reach - first, 0)
    top = start + int(np.abs(part[start : near + reach + 1 - first]).argmax())
    over = part * np.sign(part[top]) - abs(part[top]) / 2
    return first + top, part[top], _to_zero(over[top:]) + _to_zero(over[top::-1])


def _to_zero(values: np.ndarray) -> float:
    """The steps until `values`, which start above zero, cross it."""
    after = int(np.argmax(values < 0))
    return after - values[after] / (values[after] - values[after - 1]) if after else len(values)


def _steepest_width(x: np.ndarray) -> float:
    reach = max(len(x) // 400, 4)
    return _beat(x, int(np.abs(np.diff(x)).argmax()), reach)[2]
