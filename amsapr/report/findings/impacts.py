"""Impacts that repeat, as a damaged bearing's do."""

import numpy as np
from scipy.fft import next_fast_len
from scipy.signal import find_peaks, hilbert

from amsapr.report.charts import Chart
from amsapr.report.findings import pictures
from amsapr.report.findings.contrast import Sign
from amsapr.report.findings.levels import OfChannel
from amsapr.report.findings.traces import Traces
from amsapr.wording import frequency

_REPEATING = 0.2  # the least autocorrelation of an envelope that shows impacts


class Impacts(OfChannel):
    """How strongly the envelope repeats, and at what rate."""

    family, preference = "impacts", 0.15

    def __init__(self, traces: Traces) -> None:
        super().__init__(traces)
        self.values = traces.measured(_repetition, 2, shortest=64)
        self._echoes, self._periods = self.values.T.copy()
        self.values[:, 0] = np.maximum(self._echoes, _REPEATING)
        self.values[:, 1] = np.where(self.values[:, 0] > _REPEATING, 1 / self._periods, np.nan)

    def is_apt(self, ours: np.ndarray, theirs: np.ndarray, direction: int) -> np.ndarray:
        repeating = self.values[ours if direction > 0 else theirs, 0] > _REPEATING
        periods = self._periods[ours if direction > 0 else theirs][repeating]
        is_steady = (
            repeating.mean() > 0.2 and np.median(np.abs(np.log(periods / np.median(periods)))) < 0.2
        )
        return np.array([is_steady, True])

    def name(self, column: int) -> str:
        return f"the {'rate' if column else 'regularity'} of impacts in {self.traces.name}"

    def words(self, sign: Sign) -> str:
        name, rate = self.traces.name, self.traces.rate
        ours, theirs = (frequency(1 / p, rate, digits=3) for p in sign.medians(self._periods))
        if sign.column:
            pace = sign.either("faster", "more slowly")
            return f"impacts in {name} repeat {pace}: at {ours} against {theirs}"
        has = sign.either(f"has impacts that repeat at {ours}", f"lacks impacts at {theirs}")
        ours, theirs = (f"{value:.2f}" for value in sign.medians(self._echoes))
        return f"{name} {has}: its envelope's autocorrelation is {ours} against {theirs}"

    def picture(self, sign: Sign) -> Chart:
        period = sign.medians(self._periods)[sign.direction < 0]
        return pictures.typical_pair(sign, self.traces, int(6 * period))


def _repetition(x: np.ndarray) -> tuple[float, float]:
    """The height and the lag of the first main peak in the envelope's autocorrelation."""
    steps = np.diff(x)
    envelope = np.abs(hilbert(steps - steps.mean(), next_fast_len(len(steps))))[: len(steps)]
    # A steady tone's envelope only ripples.
    if envelope.std() <= 0.3 * envelope.mean():
        return 0.0, float(len(x))
    power = np.abs(np.fft.rfft(envelope - envelope.mean(), next_fast_len(2 * len(x)))) ** 2
    echoes = np.fft.irfft(power, next_fast_len(2 * len(x)))[: len(x) // 4]
    echoes /= echoes[0]
    lags = find_peaks(echoes)[0]
    lags = lags[(lags >= 8) & (np.minimum.accumulate(echoes)[lags] < 0)]
    if not len(lags) or echoes[lags].max() <= 0:
        return 0.0, float(len(x))
    lag = lags[np.argmax(echoes[lags] >= 0.7 * echoes[lags].max())]
    near = lags[np.abs(lags - lag) < 0.2 * lag]
    return float(echoes[near].max()), float(near[echoes[near].argmax()])
