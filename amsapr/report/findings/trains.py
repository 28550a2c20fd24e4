"""Finding the beats or pulses of a signal."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import find_peaks

from amsapr.report.findings.traces import Traces

_CASES_TRIED = 40
_SHARP = 3.0  # how many times steeper than the rest of a case its beats are
_STEADY = 0.3  # the most that the interval usually changes from one beat to the next
_HEART = (0.25, 2.5)  # seconds between beats
_IN_PLACE = 0.1  # of a case: how near to one place a lone wave lies in most cases


@dataclass(frozen=True, eq=False)
class Train:
    """The beats of a case of `length` steps, as `[beats]` arrays. Widths are at half height."""

    length: int
    places: np.ndarray
    heights: np.ndarray
    widths: np.ndarray
    sharpness: float = 0.0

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
        interval, rate = np.median(np.concatenate([t.intervals for t in tried])), traces.rate
        noun = "beat" if rate and _HEART[0] < interval / rate < _HEART[1] else "pulse"
        return cls(traces, [_train(x, width) for x in traces.cases], float(interval), noun)

    @classmethod
    def lone(cls, traces: Traces) -> "Beats | None":
        """The largest wave of each case, if most have it at one place, as beats cut out do."""
        length = traces.length
        if any(len(x) != length for x in traces.cases) or length < 32:
            return None
        waves = np.array([_beat(x, length // 2, length) for x in traces.cases])
        places = waves[:, 0]
        usual, reach = np.median(places), _IN_PLACE * length
        if not reach < usual < length - reach or np.mean(np.abs(places - usual) < reach) < 0.7:
            return None
        trains = [Train(length, wave[:1].astype(int), wave[1:2], wave[2:]) for wave in waves]
        return cls(traces, trains, length, "wave")

    @property
    def where(self) -> str:
        return f" in {self.traces.name}" * (self.traces.data.values.shape[1] > 1)


def _train(x: np.ndarray, width: float) -> Train:
    """Beats are the peaks of the slope, smoothed over a few `width`s, much as in Pan-Tompkins."""
    reach = int(np.ceil(2.5 * width))
    slope = uniform_filter1d(np.abs(np.diff(x, prepend=x[:1])), reach) if len(x) else x
    peaks = find_peaks(slope, distance=3 * reach)[0]
    if not len(peaks):
        return Train(len(x), peaks, np.zeros(0), np.zeros(0))
    usual = np.quantile(slope[peaks], 0.85)
    beats = np.array([_beat(x, peak, reach) for peak in peaks[slope[peaks] > 0.4 * usual]])
    sharpness = usual / (np.median(slope) or usual / 1e3)
    return Train(len(x), beats[:, 0].astype(int), beats[:, 1], beats[:, 2], float(sharpness))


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
