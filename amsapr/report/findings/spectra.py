"""Properties of a signal in frequency: bands, tones and bursts."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import median_filter

from amsapr.data.clock import time_unit
from amsapr.report.charts import Axis, Chart
from amsapr.report.findings import pictures
from amsapr.report.findings.contrast import Measure, Sign, gain
from amsapr.report.findings.levels import OfChannel
from amsapr.report.findings.traces import Traces
from amsapr.wording import band, frequency, times

_SHORTEST_FRAME, _LONGEST_FRAME = 16, 1024
_BURST_FRAMES = (32, 256)
# In dB: by how much a difference must exceed that at other frequencies, or at other times.
_NARROW, _BRIEF = 2.0, 1.0


class Spectral(OfChannel):
    """`values` are powers in dB. `spectrum` is `[cases, bins]`, from one cycle a frame up."""

    family = "activity"

    def __init__(self, traces: Traces, spectrum: np.ndarray) -> None:
        super().__init__(traces)
        self.spectrum, self.frame = spectrum, 2 * spectrum.shape[1]
        self.values = _decibels(spectrum)

    def bins(self, column: int) -> tuple[int, int]:
        return column, column + 1

    def near(self, sign: Sign) -> str:
        """A tone between two bins lights both, so the place is their balance point."""
        around = np.arange(max(sign.column - 1, 0), min(sign.column + 2, self.frame // 2))
        ours, theirs = (np.median(self.spectrum[c][:, around], axis=0) for c in sign.examples)
        middle = np.average(around, weights=np.abs(ours - theirs) + 1e-300)
        return frequency((middle + 1) / self.frame, self.traces.rate)

    def ratio(self, sign: Sign) -> str:
        return times(10 ** (np.subtract(*sign.typical) / 10))

    def name(self, column: int) -> str:
        where = frequency((column + 1) / self.frame, self.traces.rate)
        return f"the power of {self.traces.name} near {where}"

    def spelt(self, value: float) -> str:
        return f"{value:.3g} dB"

    def picture(self, sign: Sign) -> Chart:
        rate, scale, unit = self.traces.rate, 1.0, "cycles a sample"
        if rate:
            name, seconds = time_unit(max(20 / rate, 1))
            scale, unit = rate * seconds, "Hz" if name == "s" else f"cycles per {name.rstrip('s')}"
        start, stop = self.bins(sign.column)
        shown = min(self.frame // 2, max(4 * stop, self.frame // 8, 16))
        step = scale / self.frame
        rows = [_decibels(self.spectrum[cases, :shown]) for cases in sign.examples]
        x, title = step * np.arange(1, shown + 1), f"The spectrum of {self.traces.name}"
        chart = pictures.beside(sign, rows, x, Axis.over(0, x[-1], unit), "dB", title)
        return replace(chart, bands=[((start + 0.5) * step, (stop + 0.5) * step)])


class Tone(Spectral):
    preference = 0.08

    def is_apt(self, ours: np.ndarray, theirs: np.ndarray, direction: int) -> np.ndarray:
        gains = direction * gain(self.values, ours, theirs)
        is_line = gains - median_filter(gains, 9, mode="mirror") > _NARROW
        return is_line & (np.arange(len(gains)) >= 2)

    def words(self, sign: Sign) -> str:
        has = sign.either("has a tone", "has less of the tone")
        return (
            f"{self.traces.name} {has} near {self.near(sign)}: {self.ratio(sign)} the power there"
        )


class Band(Spectral):
    """Runs of one to four half-octaves."""

    def __init__(self, traces: Traces, spectrum: np.ndarray) -> None:
        super().__init__(traces, spectrum)
        count = spectrum.shape[1]
        edges = np.unique(np.round(count / np.sqrt(2) ** np.arange(24)).astype(int))
        self._bounds = [(a, b) for i, a in enumerate(edges) for b in edges[i + 1 : i + 5]]
        self.values = _decibels(np.stack([spectrum[:, a:b].sum(1) for a, b in self._bounds], 1))

    def bins(self, column: int) -> tuple[int, int]:
        return self._bounds[column]

    def is_apt(self, ours: np.ndarray, theirs: np.ndarray, direction: int) -> np.ndarray:
        gains = direction * gain(self.values, ours, theirs)
        return gains - np.quantile(gains, 0.25) > _NARROW

    def where(self, column: int) -> str:
        low, high = (min((edge + 0.5) / self.frame, 0.5) for edge in self._bounds[column])
        return band(low, high, self.traces.rate)

    def name(self, column: int) -> str:
        return f"the power of {self.traces.name} at {self.where(column)}"

    def words(self, sign: Sign) -> str:
        has = f"has {sign.either('more', 'less')} power at {self.where(sign.column)}"
        return f"{self.traces.name} {has}: {self.ratio(sign)} that of the others"


class BandShare(Band):
    """A band's part of all the power, which a case's gain does not change."""

    preference = -0.05

    def __init__(self, traces: Traces, spectrum: np.ndarray) -> None:
        super().__init__(traces, spectrum / spectrum.sum(axis=1, keepdims=True))
        self.values = 10 ** (self.values / 10)
        self._power = Band(traces, spectrum)

    def is_apt(self, ours: np.ndarray, theirs: np.ndarray, direction: int) -> np.ndarray:
        # A band's share also falls when another band rises.
        gains = direction * gain(self._power.values, ours, theirs)
        return gains - np.median(gains) > _NARROW / 2

    def name(self, column: int) -> str:
        return f"the share of the power of {self.traces.name} at {self.where(column)}"

    def spelt(self, value: float) -> str:
        return f"{100 * value:.2g}%" if value < 0.995 else "100%"

    def words(self, sign: Sign) -> str:
        has = f"has {sign.either('more', 'less')} of its power at {self.where(sign.column)}"
        return f"{self.traces.name} {has}: {sign.figures}"


class Burst(Spectral):
    """The power at each frequency in the frame where it is greatest."""

    preference, directions = 0.08, (1,)

    def __init__(self, traces: Traces, frame: int) -> None:
        def summary(x: np.ndarray) -> np.ndarray:
            power = _frames(x, frame, frame // 4)
            middles = power.argmax(axis=0) * (frame // 4) + frame // 2
            return np.r_[power.max(axis=0), np.median(power, axis=0), middles]

        parts = np.split(traces.measured(summary, 3 * frame // 2, shortest=frame), 3, axis=1)
        super().__init__(traces, parts[0])
        self._usual, self._places = _decibels(parts[1]), parts[2]

    def is_apt(self, ours: np.ndarray, theirs: np.ndarray, direction: int) -> np.ndarray:
        gains, usual = (gain(x, ours, theirs) for x in (self.values, self._usual))
        # An oscillation has quiet frequencies below it, which a peak or a step has not.
        above_lower = gains - np.minimum.accumulate(gains)
        is_narrow = (gains - np.median(gains) > _NARROW / 2) & (above_lower > gains / 2)
        return is_narrow & (gains - usual > np.maximum(_BRIEF, gains / 2))

    def words(self, sign: Sign) -> str:
        burst = f"has a burst of oscillation near {self.near(sign)}"
        return f"{self.traces.name} {burst}: at its height, {self.ratio(sign)} the power there"

    def picture(self, sign: Sign) -> Chart:
        return pictures.typical_pair(
            sign, self.traces, 5 * self.frame, self._places[:, sign.column]
        )


def measures_in_frequency(traces: Traces) -> Iterator[Measure]:
    length = traces.length
    if length < _SHORTEST_FRAME:
        return
    frame = int(np.clip(2 ** int(np.log2(length / 2)), _SHORTEST_FRAME, _LONGEST_FRAME))

    def welch(x: np.ndarray) -> np.ndarray:
        return _frames(x, frame, frame // 2).mean(axis=0)

    spectrum = traces.measured(welch, frame // 2, shortest=frame)
    yield from (kind(traces, spectrum) for kind in (Tone, Band, BandShare))
    yield from (Burst(traces, size) for size in _BURST_FRAMES if 3 * size <= length)


def _frames(x: np.ndarray, frame: int, hop: int) -> np.ndarray:
    """`[frames, bins]` of power, which adds up over the bins to the variance; never zero."""
    frames, window = sliding_window_view(x, frame)[::hop], np.hanning(frame + 1)[:-1]
    tapered = (frames - frames.mean(axis=1, keepdims=True)) * window[None]
    power = np.abs(np.fft.rfft(tapered)[:, 1:]) ** 2 * 2 / (frame * window @ window)
    return power + 1e-12 * (x.var() or 1e-18)


def _decibels(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(power)
