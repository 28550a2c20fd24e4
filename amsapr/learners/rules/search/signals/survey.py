"""Measures taken on the training cases, once each.

A feature is a measure with a direction. Its values are signed so that it always asks for "more".
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.rules.ranges import reduced
from amsapr.rules.signals import Crossing, Measure
from amsapr.rules.signals.trace import Trace, traces

Chain = tuple[Crossing, ...]
FRAMES = 16
_VALUES_KEPT = 1 << 25


class Feature(NamedTuple):
    measure: Measure
    above: bool

    @classmethod
    def of(cls, crossing: Crossing) -> "Feature":
        return cls(crossing.measure, crossing.above)

    @property
    def sign(self) -> int:
        return 1 if self.above else -1

    def past(self, level: float) -> Crossing:
        """From a signed level."""
        return Crossing(self.measure, self.above, float(self.sign * level))


class Profile(NamedTuple):
    """For each case: a feature's peak (-inf if none), its frame, and a usual frame's peak."""

    peak: np.ndarray
    frame: np.ndarray
    usual: np.ndarray


class Survey:
    """Rows count through the cases laid end to end, though only a piece is ever copied.

    Attributes:
        series: A measure's value for the stretch that starts at each row.
        rows: The rows at which a crossing starts, between -1 and the row after the last.
    """

    def __init__(self, data: Sequences) -> None:
        self.data = data
        self.stops = np.cumsum(data.lengths)
        self.starts = self.stops - data.lengths
        self._profiles: dict[Feature, Profile] = {}
        kept = max(_VALUES_KEPT // int(self.stops[-1]), 2)
        self.series = functools.lru_cache(kept)(lambda measure: measure.of(data))
        self.rows = functools.lru_cache(4 * kept)(self._rows)

    def profile(self, feature: Feature) -> Profile:
        self.take([feature.measure])
        return self._profiles[feature]

    def take(self, measures: Sequence[Measure]) -> None:
        """Profiles measures of one channel together, which lets them share their sums."""
        measures = [m for m in measures if Feature(m, True) not in self._profiles]
        if not measures:
            return
        pieces = [
            self._profiled(trace, measures)
            for trace in traces(self.data, measures[0].column(self.data))
        ]
        for measure, parts in zip(measures, zip(*pieces, strict=True), strict=True):
            for above, (peak, frame, usual) in zip((True, False), np.dstack(parts), strict=True):
                profile = Profile(peak.copy(), frame.astype(np.int8), usual.copy())
                self._profiles[Feature(measure, above)] = profile

    def gaps(self, events: Chain) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """For each place in a chain, the first row and the stop of the room left there."""
        firsts, stops = [self.starts], [self.stops]
        for event in events:
            firsts.append(self.end_of_next(event, firsts[-1]))
        for event in reversed(events):
            rows = self.rows(event)
            count = np.searchsorted(rows[1:-1], stops[0] - event.width(self.data), side="right")
            stops.insert(0, rows[count])
        return firsts, stops

    def end_of_next(self, event: Crossing, first: np.ndarray) -> np.ndarray:
        """Where the first crossing from each row on ends; past every case if there is none."""
        rows = self.rows(event)[1:]
        return rows[np.searchsorted(rows[:-1], first)] + event.width(self.data)

    def peaks(self, feature: Feature, before: Chain, after: Chain) -> np.ndarray:
        """Each case's peak of `feature`, in the room between two parts of a chain."""
        if not before + after:
            return self.profile(feature).peak
        first, stop = (edges[len(before)] for edges in self.gaps(before + after))
        last = stop - feature.measure.width(self.data.rate)
        return _peaks(self.series(feature.measure), feature.above, first, last + 1)

    def _rows(self, crossing: Crossing) -> np.ndarray:
        rows = np.flatnonzero(crossing.met_by(self.series(crossing.measure)))
        return np.r_[-1, rows, self.stops[-1]]

    def _profiled(self, trace: Trace, measures: Sequence[Measure]) -> list[np.ndarray]:
        """For each measure, `[directions, fields of a profile, cases]`."""
        shares = np.arange(FRAMES + 1)[None, :] / FRAMES
        edges = trace.starts[:, None] + (trace.lengths[:, None] * shares).astype(np.int64)
        first, stop, found = edges[:, :-1].ravel(), edges[:, 1:].ravel(), []
        for measure in measures:
            values = measure.on(trace, self.data.rate)
            if measure.is_whole:
                frames = np.fmax(np.stack([values, -values]), -np.inf)[..., None]
            else:
                both = [_peaks(values, above, first, stop) for above in (True, False)]
                frames = np.reshape(both, (2, -1, FRAMES))
            ranked = np.sort(frames, axis=2)
            middle = np.maximum(np.isfinite(ranked).sum(axis=2, keepdims=True), 1) // 2
            usual = np.take_along_axis(ranked, ranked.shape[2] - 1 - middle, axis=2)[..., 0]
            found.append(np.stack([ranked[..., -1], frames.argmax(axis=2), usual], axis=1))
        return found


def _peaks(series: np.ndarray, above: bool, first: np.ndarray, stop: np.ndarray) -> np.ndarray:
    peaks = reduced(np.fmax if above else np.fmin, series, first, stop, np.nan)
    return np.fmax(peaks if above else -peaks, -np.inf)
