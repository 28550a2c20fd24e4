"""Shapes in a signal: a stretch at a fixed time, and a peak or dip at any."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from amsapr.report.charts import Axis, Chart
from amsapr.report.findings import pictures
from amsapr.report.findings.contrast import Measure, Sign, gain
from amsapr.report.findings.levels import OfChannel
from amsapr.report.findings.traces import Traces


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
        (start, stop), lasting = self._bounds[column], self.traces.lasting
        if self.traces.rate:
            where = f"from {lasting(start) if start else 'the start'} to {lasting(stop)}"
        else:
            where = f"at sample {start}" if stop == start + 1 else f"at samples {start}–{stop - 1}"
        return f"{self.traces.name} {where}"

    def words(self, sign: Sign) -> str:
        side, pair = sign.either("higher", "lower"), self.traces.pair(*sign.typical)
        return f"{self.name(sign.column)} is {side}: {pair}"

    def picture(self, sign: Sign) -> Chart:
        length, traces = self._length, self.traces
        rows = [np.array([traces.cases[c][:length] for c in cases]) for cases in sign.examples]
        across, title = Axis.steps(0, length - 1, traces.rate), f"The waveform of {traces.name}"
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


def measures_of_shape(traces: Traces) -> Iterator[Measure]:
    if traces.length >= 6:
        yield from (Peak(traces, side) for side in (1, -1))
    if traces.length >= 2 and not traces.data.windowed and np.ptp(traces.data.lengths) == 0:
        yield Stretch(traces)
