"""Properties of a signal in time: its level, spread, trend, peaks and partners."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from amsapr.data.clock import duration
from amsapr.data.sequences import Sequences
from amsapr.report.charts import Axis, Chart, Line
from amsapr.report.findings import pictures
from amsapr.report.findings.contrast import Measure, Sign, gain
from amsapr.report.findings.traces import Traces
from amsapr.report.words import percent

_MOST_PAIRED = 32


class Length(Measure):
    family, preference = "length", 0.1

    def __init__(self, data: Sequences) -> None:
        self.values, self._data = data.lengths[:, None].astype(float), data

    def name(self, column: int) -> str:
        return "the length of a case"

    def spelt(self, value: float) -> str:
        return duration(value, self._data.rate, "symbol" if self._data.is_symbolic else "sample")

    def words(self, sign: Sign) -> str:
        ours, theirs = map(self.spelt, sign.typical)
        return f"the length is {sign.either('greater', 'smaller')}: {ours} against {theirs}"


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


class Plain(OfChannel):
    """One figure for a whole case. A subclass says which, and gives a verb for each direction."""

    noun: str
    verbs: tuple[str, str]

    def __init__(self, traces: Traces) -> None:
        super().__init__(traces)
        self.values = traces.measured(self.figure, shortest=2)

    def figure(self, x: np.ndarray) -> float:
        raise NotImplementedError

    def name(self, column: int) -> str:
        return f"the {self.noun} of {self.traces.name}"

    def spelt(self, value: float) -> str:
        digits = 3 + int(np.clip(np.log10(abs(value) / (np.nanstd(self.values) or 1) + 1), 0, 9))
        return f"{value:.{digits}g}"

    def words(self, sign: Sign) -> str:
        pair = self.traces.pair(*sign.typical)
        return f"{self.traces.name} {sign.either(*self.verbs)}: its {self.noun} is {pair}"


class Level(Plain):
    family, noun, verbs = "level", "mean", ("is higher", "is lower")

    def figure(self, x: np.ndarray) -> float:
        return x.mean()


class Highest(Plain):
    family, preference, noun = "level", -0.12, "maximum"
    verbs = "goes higher", "stays lower"

    def figure(self, x: np.ndarray) -> float:
        return x.max()


class Lowest(Plain):
    family, preference, noun = "level", -0.12, "minimum"
    verbs = "stays higher", "goes lower"

    def figure(self, x: np.ndarray) -> float:
        return x.min()


class Trend(Plain):
    family, noun = "trend", "change over a case"
    verbs = "trends upwards more", "trends downwards more"

    def figure(self, x: np.ndarray) -> float:
        time = np.linspace(-0.5, 0.5, len(x))
        return time @ (x - x.mean()) / (time @ time)


class Spread(Plain):
    family, preference, noun = "activity", -0.2, "standard deviation"
    verbs = "swings more widely", "is steadier"

    def figure(self, x: np.ndarray) -> float:
        return x.std()


class Fall(Plain):
    family, preference, directions = "activity", -0.15, (1,)
    noun, verbs = "largest fall in one step", ("drops suddenly", "")
    side = -1

    def figure(self, x: np.ndarray) -> float:
        return (self.side * np.diff(x)).max()

    def is_apt(self, ours: np.ndarray, theirs: np.ndarray, direction: int) -> np.ndarray:
        usual = self.traces.measured(lambda x: np.abs(np.diff(x)).mean() or np.nan, shortest=2)
        return gain(np.log((self.values / usual).clip(0.1)), ours, theirs) > 0.3


class Rise(Fall):
    noun, verbs, side = "largest rise in one step", ("jumps suddenly", ""), 1


class Stretch(OfChannel):
    """The mean over fixed stretches of cases of one length, such as beats cut out alike."""

    family = "level"

    def __init__(self, traces: Traces) -> None:
        super().__init__(traces)
        self._length = length = traces.length
        sizes = sorted({max(length // parts, 1) for parts in (4, 8, 16, 32)})
        self._bounds = np.array(
            [(s, s + size) for size in sizes for s in range(0, length - size + 1, -(-size // 2))]
        )
        self.values = traces.measured(self._means, len(self._bounds), shortest=length)
        self._level = traces.measured(np.mean)

    def _means(self, x: np.ndarray) -> np.ndarray:
        sums = np.r_[0, np.cumsum(x - x[0])][self._bounds]
        return x[0] + np.diff(sums)[:, 0] / np.diff(self._bounds)[:, 0]

    def is_apt(self, ours: np.ndarray, theirs: np.ndarray, direction: int) -> np.ndarray:
        here, overall = (direction * gain(x, ours, theirs) for x in (self.values, self._level))
        return here > 2 * overall

    def name(self, column: int) -> str:
        (start, stop), rate = self._bounds[column], self.traces.data.rate
        if rate:
            where = (
                f"from {duration(start, rate) if start else 'the start'} to {duration(stop, rate)}"
            )
        else:
            where = f"at sample {start}" if stop == start + 1 else f"at samples {start}–{stop - 1}"
        return f"{self.traces.name} {where}"

    def words(self, sign: Sign) -> str:
        side, pair = sign.either("higher", "lower"), self.traces.pair(*sign.typical)
        return f"{self.name(sign.column)} is {side}: {pair}"

    def picture(self, sign: Sign) -> Chart:
        length, traces = self._length, self.traces
        rows = [np.array([traces.cases[c][:length] for c in cases]) for cases in sign.examples]
        across, title = (
            Axis.steps(0, length - 1, traces.data.rate),
            f"The waveform of {traces.name}",
        )
        chart = pictures.beside(sign, rows, np.arange(length), across, traces.unit, title)
        return replace(chart, bands=[tuple(self._bounds[sign.column] - 0.5)])


class Peak(OfChannel):
    """The tallest peak or deepest dip of each width, at any place, above its surroundings."""

    family = "activity"

    def __init__(self, traces: Traces, side: int) -> None:
        super().__init__(traces)
        self._side, self._noun = side, "peak" if side > 0 else "dip"
        self._widths = [2**power for power in range(10) if 2**power <= traces.length // 6]
        count = len(self._widths)
        both = traces.measured(self._tallest, 2 * count, shortest=3 * self._widths[-1])
        self.values, self._places = both[:, :count], both[:, count:]
        self._spread = traces.measured(np.std)

    def _tallest(self, x: np.ndarray) -> np.ndarray:
        sums, found = np.r_[0, np.cumsum(self._side * (x - x[0]))], []
        for width in self._widths:
            means = (sums[width:] - sums[:-width]) / width
            heights = means[width:-width] - np.maximum(means[: -2 * width], means[2 * width :])
            found.append((heights.max(), heights.argmax() + width + width // 2))
        return np.transpose(found).ravel()

    def is_apt(self, ours: np.ndarray, theirs: np.ndarray, direction: int) -> np.ndarray:
        relative = self.values / np.where(self._spread > 0, self._spread, np.nan)
        return direction * gain(np.log(relative.clip(0.1)), ours, theirs) > 0.1

    def name(self, column: int) -> str:
        return f"the size of the largest {self._noun} in {self.traces.name}"

    def words(self, sign: Sign) -> str:
        width, pair = self._widths[sign.column], self.traces.pair(*sign.typical)
        kind = f"{self._noun} about {self.traces.lasting(width)} wide"
        has = sign.either(f"has a {kind}", f"has a smaller {kind}")
        return f"{self.traces.name} {has}: it stands out by {pair}"

    def picture(self, sign: Sign) -> Chart:
        reach = min(max(3 * self._widths[sign.column], 10), self.traces.length // 2)
        title = f"The largest {self._noun} in {self.traces.name}"
        return pictures.waveforms(sign, self.traces, self._places[:, sign.column], reach, title)


class Coupling(Measure):
    """The correlation of each pair of channels within a case."""

    family, preference = "coupling", 0.03

    def __init__(self, channels: list[Traces]) -> None:
        self._channels = channels[:_MOST_PAIRED]
        self._pairs = np.transpose(np.triu_indices(len(self._channels), 1))
        self.values = np.full((len(channels[0].cases), len(self._pairs)), np.nan)
        for case, row in enumerate(self.values):
            columns = [traces.cases[case] for traces in self._channels]
            length = max(map(len, columns))
            x = np.array([_standard(c) if len(c) else np.full(length, np.nan) for c in columns])
            if length >= 8:
                row[:] = (x @ x.T / length)[tuple(self._pairs.T)]

    def name(self, column: int) -> str:
        return f"the correlation of {self._both(column)}"

    def spelt(self, value: float) -> str:
        return f"{value:.2f}"

    def words(self, sign: Sign) -> str:
        ours, theirs = sign.typical
        how = "move together" if ours > 0 else "move in opposite directions"
        how = how if abs(ours) > abs(theirs) or ours * theirs < -0.1 else "are less in step"
        return (
            f"{self._both(sign.column)} {how}: their correlation is {ours:.2f} against {theirs:.2f}"
        )

    def picture(self, sign: Sign) -> Chart:
        pair, case = [self._channels[c] for c in self._pairs[sign.column]], sign.typical_cases[0]
        lines = [
            Line.trace(_standard(traces.cases[case][:300]), 0, style, traces.name)
            for traces, style in zip(pair, ("main", "other"), strict=True)
        ]
        across = Axis.steps(0, len(lines[0].x) - 1, pair[0].data.rate)
        up = Axis.around(np.concatenate([line.y for line in lines]), "deviations")
        return Chart(
            across, up, lines, title=f"Both channels in a typical {sign.contrast.names[0]} case"
        )

    def _both(self, column: int) -> str:
        return " and ".join(self._channels[channel].name for channel in self._pairs[column])


def measures_in_time(traces: Traces) -> Iterator[Measure]:
    for kind in (Level, Highest, Lowest, Trend, Spread, Fall, Rise, Missing):
        yield kind(traces)
    if traces.length >= 6:
        yield from (Peak(traces, side) for side in (1, -1))
    data = traces.data
    if traces.length >= 2 and not data.windowed and np.ptp(data.lengths) == 0:
        yield Stretch(traces)


def _standard(x: np.ndarray) -> np.ndarray:
    return (x - x.mean()) / (x.std() or np.nan)
