"""Scanning recordings that are already whole."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from amsapr.data.clock import spacing
from amsapr.data.convert import as_sequences
from amsapr.data.sequences import Sequences
from amsapr.errors import InputError, listing, notify
from amsapr.scanning import intervals
from amsapr.scanning.alarms import Alarm, Watch, raise_and_end
from amsapr.scanning.budget import lowest_threshold
from amsapr.scanning.cutting import Cutter, Places, first_endings
from amsapr.scanning.detection import Detection, detect
from amsapr.scanning.plan import Length, Plan
from amsapr.scanning.scoring import Scores
from amsapr.scanning.trigger import UNLIKE, Episode, Firing, episodes

_STEPS_AT_ONCE = 1 << 20
_NO_ROWS = np.zeros((0, 2), np.int64)


class Scan(Scores):
    """The scores of every window.

    Thresholds are log-odds, and with none the model's own setting holds. `persistence` is the
    number of windows in a row that raise an alarm. `incidents` is `[n, 2]`, start and stop rows
    of `data.values`, and `lead` is in steps.
    """

    def changes(
        self, threshold: float | None = None, persistence: int | None = None
    ) -> list[Alarm]:
        """What a `Monitor` would give: each alarm when it is raised, and again when it ends."""
        setting = self.plan.setting(threshold, persistence)
        watches = [Watch(index, setting.trigger()) for index in range(len(self.data))]
        past_all = int(self.places.stretches.max(initial=0)) + 1, 0
        return raise_and_end(self, setting, watches, [past_all] * len(watches))

    def alarms(self, threshold: float | None = None, persistence: int | None = None) -> list[Alarm]:
        """The windows that fire, merged where they touch, in the order of their raising."""
        ended = (alarm for alarm in self.changes(threshold, persistence) if alarm.end is not None)
        return sorted(ended, key=lambda alarm: (alarm.recording, alarm.raised))

    def detection(
        self,
        threshold: float | None,
        incidents: np.ndarray = _NO_ROWS,
        lead: int = 0,
        persistence: int | None = None,
    ) -> Detection:
        """With a `lead`, only an alarm that is on in that many steps before an incident counts."""
        setting = self.plan.setting(threshold, persistence)
        firings = [
            self._in_rows(index, firing)
            for index, firing in self.firings(setting).items()
            if firing.kind != UNLIKE
        ]
        alarms = np.array([self._extent(e) for e in episodes(firings, setting.trigger())], np.int64)
        leads = self.with_lead(incidents, lead)[:, 0] if lead else None
        return detect(alarms.reshape(-1, 4), incidents, leads, self.watched)

    def with_lead(self, incidents: np.ndarray, lead: int) -> np.ndarray:
        """The incidents, each reaching back `lead` steps within its own stretch of time."""
        firsts = np.union1d(self.data.starts, self._stretches[:, 0])
        floor = firsts[np.searchsorted(firsts, incidents[:, 0], "right") - 1]
        return np.stack([np.maximum(incidents[:, 0] - lead, floor), incidents[:, 1]], axis=1)

    @cached_property
    def watched(self) -> np.ndarray:
        """The rows that lie in some window with values, and in none without."""
        is_blank = np.isnan(self.log_probabilities[:, 0])
        return intervals.without(self._rows[~is_blank], self._rows[is_blank])

    @cached_property
    def seconds_a_step(self) -> float | None:
        return 1 / self.data.rate if self.data.rate else spacing(self.data)

    def hours(self, incidents: np.ndarray | None = None) -> float:
        """The time watched, less the incidents. Gaps and blank stretches are not watched."""
        if not self.seconds_a_step:
            raise InputError("false alarms per hour need the sampling rate; give `rate`")
        rows = intervals.without(self.watched, _NO_ROWS if incidents is None else incidents)
        return max(intervals.size(rows), 1) * self.seconds_a_step / 3600

    def threshold_for(
        self, per_hour: float, incidents: np.ndarray | None = None, persistence: int = 1
    ) -> float:
        """The lowest threshold at which fresh data is likely to keep to this many false alarms.

        Every alarm outside `incidents` counts as false. Too few hours to tell are refused.
        """
        left_out = _NO_ROWS if incidents is None else incidents
        is_known = self.log_odds > -np.inf
        ordinary = np.flatnonzero(is_known & ~intervals.overlaps(self._rows, left_out))
        if not len(ordinary):
            raise InputError("there is no ordinary stretch on which to count false alarms")
        columns = [self._stretch, self.places.numbers, *self._rows.T, self.classes]
        windows, scores = np.stack(columns, axis=1)[ordinary], self.log_odds[ordinary]
        hours = self.hours(intervals.without(self.watched, self._rows[ordinary]))
        return lowest_threshold(windows, scores, hours, per_hour, persistence)

    @cached_property
    def _rows(self) -> np.ndarray:
        return np.stack([self.starts, self.stops], 1) + self.data.starts[self.recording, None]

    @cached_property
    def _stretch(self) -> np.ndarray:
        """Each window's stretch, numbered through all recordings."""
        return np.cumsum(self.places.numbers == 0) - 1

    @cached_property
    def _stretches(self) -> np.ndarray:
        is_first = self.places.numbers == 0
        return np.stack([self._rows[is_first, 0], self._rows[np.roll(is_first, -1), 1]], axis=1)

    def _in_rows(self, index: int, firing: Firing) -> Firing:
        first = int(self.data.starts[self.recording[index]])
        stretch = int(self._stretch[index])
        start, stop = first + firing.start, first + firing.stop
        return firing._replace(stretch=stretch, start=start, stop=stop)

    def _extent(self, episode: Episode) -> tuple[int, int, int, int]:
        """An alarm stays on until the next window is scored."""
        off = min(episode.stop - 1 + self.plan.stride, self._stretches[episode.stretch, 1])
        return episode.start, episode.raised, episode.stop, off


def scan(model: Any, data: Any, *, window: Length = None, stride: Length = None) -> Scan:
    """Scores windows that cover each case of `data` and span no long gap in its times.

    `window` defaults to the length of the training cases, and `stride` to that of training, or
    else a quarter of a window. Both are steps, or a time such as "30s".
    """
    plan, data = Plan.of(model, window, stride), as_sequences(data)
    schema = plan.model.schema
    if data.is_symbolic:
        data = schema.conform(replace(data, lengths=first_endings(data, plan.endings)))
    else:
        schema.aligned(replace(data, values=data.values[:0]))  # refuses before the work starts
        data = replace(data, rate=data.rate or schema.rate)
    found = Scan.of(plan, data, [_places(plan, data, index) for index in range(len(data))])
    if (marked := found.departures.any(axis=1)).any():
        channels = map(schema.channel_name, np.flatnonzero(found.departures.any(axis=0)).tolist())
        notify(
            f"{marked.sum():,} of {marked.size:,} windows are unlike the training data, in "
            f"{listing(channels)}; each such stretch is among the alarms, with what is wrong"
        )
    return found


def _places(plan: Plan, data: Sequences, index: int) -> Places:
    first, length = int(data.starts[index]), int(data.lengths[index])
    cutter, parts, at_once = Cutter(), [], max(_STEPS_AT_ONCE, plan.window)
    for start in range(0, length, at_once):
        steps = min(start + at_once, length)
        rows = slice(first + max(start - plan.window, 0), first + steps)
        times = None if data.times is None else data.times[rows]
        parts.append(cutter.advance(plan, steps, times, closing=steps == length))
    return Places.joined(parts)
