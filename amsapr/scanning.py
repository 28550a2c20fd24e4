"""Running a model along long recordings, a bounded number of windows at a time."""

from dataclasses import dataclass, replace

import numpy as np

from amsapr.data.calibration import probability
from amsapr.data.sequences import Sequences
from amsapr.errors import InputError
from amsapr.model import Model

_VALUES_AT_ONCE = 1 << 22
_WINDOWS_AT_ONCE = 1 << 14


@dataclass(frozen=True)
class Alarm:
    """Steps `start:stop` of a recording, and the highest probability among their windows."""

    recording: int
    start: int
    stop: int
    score: float


@dataclass(frozen=True)
class Detection:
    """Alarms set against known incidents. A false alarm touches no incident."""

    incidents: int
    caught: int
    false_alarms: int


@dataclass(frozen=True, eq=False)
class Scan:
    """The log-odds of every window, in order; minus infinity where a window has no values.

    `incidents` below is `[n, 2]`, start and stop rows of `data.values`.
    """

    data: Sequences
    recording: np.ndarray
    starts: np.ndarray
    stops: np.ndarray
    log_odds: np.ndarray

    def alarms(self, threshold: float) -> list[Alarm]:
        """The windows whose log-odds exceed `threshold`, merged where they touch."""
        fired = np.flatnonzero(self.log_odds > threshold)
        if not len(fired):
            return []
        joins = self._touch(fired[:-1], fired[1:])
        firsts = np.flatnonzero(np.r_[True, ~joins])
        lasts = fired[np.r_[~joins, True]]
        scores = probability(np.maximum.reduceat(self.log_odds[fired], firsts))
        columns = self.recording[lasts], self.starts[fired[firsts]], self.stops[lasts], scores
        return [Alarm(*row) for row in zip(*(c.tolist() for c in columns), strict=True)]

    def detection(self, threshold: float, incidents: np.ndarray, lead: int = 0) -> Detection:
        """With a `lead`, only an alarm in that many steps before an incident catches it."""
        alarms = np.array([(a.recording, a.start, a.stop) for a in self.alarms(threshold)], int)
        alarms = alarms.reshape(-1, 3)
        rows = alarms[:, 1:] + self.data.starts[alarms[:, :1]]
        whole = self.with_lead(incidents, lead)
        wanted = np.stack([whole[:, 0], incidents[:, 0]], axis=1) if lead else incidents
        caught = _overlaps(wanted, rows) & (wanted[:, 0] < wanted[:, 1])
        return Detection(len(incidents), int(caught.sum()), int((~_overlaps(rows, whole)).sum()))

    def with_lead(self, incidents: np.ndarray, lead: int) -> np.ndarray:
        """The incidents, each reaching back `lead` steps within its own recording."""
        firsts = np.sort(self.data.starts)
        floor = firsts[np.searchsorted(firsts, incidents[:, 0], "right") - 1]
        return np.stack([np.maximum(incidents[:, 0] - lead, floor), incidents[:, 1]], axis=1)

    def hours(self, incidents: np.ndarray | None = None) -> float:
        """The time scanned, less the incidents."""
        if not self.data.rate:
            raise InputError("false alarms per hour need the sampling rate; give `rate`")
        steps = self.data.lengths.sum()
        if incidents is not None:
            starts, stops = np.sort(incidents, axis=0).T
            steps -= (stops - np.maximum(starts, np.r_[0, stops][:-1])).sum()
        return float(max(steps, 1) / self.data.rate / 3600)

    def threshold_for(self, per_hour: float, incidents: np.ndarray | None = None) -> float:
        """The lowest threshold down to which false alarms stay within the budget.

        Without `incidents` every alarm counts as false. The threshold never falls below the
        median window, where alarms merge into few only because they hardly stop.
        """
        scores = self.log_odds.copy()
        if incidents is not None:
            rows = np.stack([self.starts, self.stops], 1) + self.data.starts[self.recording, None]
            scores[_overlaps(rows, incidents)] = -np.inf
        levels = np.unique(scores[np.isfinite(scores)])
        if not len(levels):
            raise InputError("there is no ordinary stretch on which to count false alarms")
        # A window opens an alarm at thresholds between its earlier neighbours' best and its own.
        before = np.minimum(self._best_earlier_neighbour(scores), scores)
        opened, closed = (np.searchsorted(np.sort(s), levels, "right") for s in (before, scores))
        over = levels[opened - closed > per_hour * self.hours(incidents)]
        within = levels[levels > over.max(initial=-np.inf)]
        return float(max(within[0], np.median(scores[np.isfinite(scores)])))

    def _touch(self, earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
        same = self.recording[earlier] == self.recording[later]
        return same & (self.starts[later] <= self.stops[earlier])

    def _best_earlier_neighbour(self, scores: np.ndarray) -> np.ndarray:
        best, later, step = np.full(len(scores), -np.inf), np.arange(1, len(scores)), 1
        while len(later := later[self._touch(later - step, later)]):
            best[later] = np.maximum(best[later], scores[later - step])
            later, step = later[later > step], step + 1
        return best


def scan(
    model: Model, data: Sequences, *, window: int | None = None, stride: int | None = None
) -> Scan:
    """Scores windows that cover each case of `data`, the last one ending with its case.

    `window` defaults to the length of the training cases, and `stride` to a quarter of it.
    """
    window = model.schema.length if window is None else window
    stride = max(1, window // 4) if stride is None else stride
    if not 1 <= stride <= window:
        raise InputError(f"`stride` must be from 1 to the window's {window} samples, got {stride}")
    lasts = np.maximum(data.lengths - window, 0)
    firsts = [np.r_[np.arange(0, last, stride), last] for last in lasts]
    scores = [_along(model, data, index, starts, window) for index, starts in enumerate(firsts)]
    recording = np.repeat(np.arange(len(data)), [len(starts) for starts in firsts])
    starts = np.concatenate(firsts)
    stops = np.minimum(starts + window, data.lengths[recording])
    data = replace(data, rate=data.rate or model.schema.rate)
    return Scan(data, recording, starts, stops, np.concatenate(scores))


def _along(
    model: Model, data: Sequences, index: int, starts: np.ndarray, window: int
) -> np.ndarray:
    values, scores = data.case(index), np.full(len(starts), -np.inf)
    window = min(window, len(values))
    count = np.clip(_VALUES_AT_ONCE // max(1, window * values.shape[1]), 1, _WINDOWS_AT_ONCE)
    for at in range(0, len(starts), count):
        first = starts[at]
        offsets = starts[at : at + count] - first
        # Only this stretch is copied when the channels have to be put in the model's order.
        part = np.asarray(values[first : first + offsets[-1] + window])
        filled = np.r_[0, np.cumsum(~np.isnan(part).all(axis=1))]
        usable = np.flatnonzero(filled[offsets + window] > filled[offsets])
        if len(usable):
            windows = Sequences(
                values=part,
                starts=offsets[usable],
                lengths=np.full(len(usable), window),
                vocabulary=data.vocabulary,
                channels=data.channels,
                rate=data.rate,
                ids=np.char.add(f"{data.name(index)} at sample ", starts[at + usable].astype(str)),
            )
            scores[at + usable] = model.log_odds(windows)
    return scores


def _overlaps(spans: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Whether each start-stop pair shares a step with any of the others."""
    begun = np.searchsorted(np.sort(others[:, 0]), spans[:, 1], "left")
    ended = np.searchsorted(np.sort(others[:, 1]), spans[:, 0], "right")
    return begun > ended
