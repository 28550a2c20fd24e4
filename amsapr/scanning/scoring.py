"""The scores of windows, worked out a bounded number of values at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from amsapr.data.calibration import log_odds_of, probability
from amsapr.data.changes import changes, is_sudden
from amsapr.data.paging import Paging
from amsapr.data.ranges import BLANK, departures
from amsapr.data.sequences import Sequences
from amsapr.data.spans import Span
from amsapr.errors import InputError
from amsapr.scanning.cutting import Places
from amsapr.scanning.plan import Plan, Setting
from amsapr.scanning.trigger import UNLIKE, Firing

_VALUES_AT_ONCE = 1 << 20
_WINDOWS_AT_ONCE = 1 << 14


@dataclass(frozen=True, eq=False)
class Scores:
    """Scored windows, those of each recording together and in order.

    Attributes:
        data: A case for each recording. Step `s` of case `c` is row `data.starts[c] + s`.
        recording: `[windows]`, each one's case.
        log_probabilities: `[windows, classes]`; NaN where a window has no values.
        departures: `[windows, channels]`, as `ranges.departures` gives them.
    """

    plan: Plan
    data: Sequences
    recording: np.ndarray
    places: Places
    log_probabilities: np.ndarray
    departures: np.ndarray

    @classmethod
    def of(cls, plan: Plan, data: Sequences, places: list[Places]) -> Self:
        """`places` has an entry for each case of `data`."""
        recording = np.repeat(np.arange(len(data)), [len(part.starts) for part in places])
        schema, shape = plan.model.schema, (len(recording), len(plan.model.labels.classes))
        codes = np.zeros((len(recording), 0 if data.is_symbolic else schema.width), np.int8)
        scores = cls(plan, data, recording, Places.joined(places), np.full(shape, np.nan), codes)
        for chosen, windows in scores.batches(np.arange(len(recording))):
            if not data.is_symbolic:
                has_values = _have_values(windows)
                codes[chosen[~has_values]] = BLANK
                chosen, windows = chosen[has_values], windows[has_values]
                if schema.ranges:
                    codes[chosen] = departures(windows, schema.ranges, schema.length)
            if len(chosen):
                scores.log_probabilities[chosen] = plan.scorer.log_probabilities(windows)
        return scores

    @property
    def starts(self) -> np.ndarray:
        return self.places.starts

    @property
    def stops(self) -> np.ndarray:
        return self.places.stops

    @cached_property
    def classes(self) -> np.ndarray:
        """`[windows]`, the class that each would raise an alarm of."""
        return self.plan.model.targets(self.log_probabilities)

    @cached_property
    def log_odds(self) -> np.ndarray:
        """Against the ordinary class, or without one for the window's own; -inf with no values."""
        known = np.nan_to_num(self.log_probabilities, nan=0.0, neginf=-np.inf)
        if self.plan.model.labels.has_ordinary:
            log_odds = log_odds_of(known)
        else:
            is_own = np.arange(known.shape[1]) == self.classes[:, None]
            log_odds = known[is_own] - np.logaddexp.reduce(np.where(is_own, -np.inf, known), axis=1)
        return np.where(np.isnan(self.log_probabilities[:, 0]), -np.inf, log_odds)

    def fired(self, threshold: float | None) -> np.ndarray:
        """With no threshold, the windows to which `predict` gives a class worth an alarm."""
        if threshold is not None:
            return self.log_odds > threshold
        is_answer = self.plan.model.decide(self.log_probabilities) == self.classes
        return is_answer & (self.log_odds > -np.inf)

    def firings(self, setting: Setting) -> dict[int, Firing]:
        """By index, the windows that fire. One unlike the training data always does."""
        threshold, paging = setting.threshold, setting.on_change
        fired = self._fired_on_change(paging) if paging else self.fired(threshold)
        is_unlike = self.departures.any(axis=1)
        chosen = np.flatnonzero(fired | is_unlike)
        kinds = np.where(fired, self.classes, UNLIKE)
        columns = [column[chosen] for column in (*self.places[:4], kinds)]
        columns.append(probability(self.log_odds[chosen]))
        rows = zip(*(column.tolist() for column in columns), strict=True)
        found = {index: Firing(*row) for index, row in zip(chosen.tolist(), rows, strict=True)}
        for index in np.flatnonzero(is_unlike).tolist():
            marks = self.plan.model.schema.named(self.departures[index])
            found[index] = found[index]._replace(marks=marks)
        if self.plan.kind == "letters":
            return self._narrowed(found)
        return self._without_early(found) if self.data.is_symbolic else found

    def evidence(self, chosen: list[int]) -> dict[int, list[Span]]:
        """By index, what speaks for each window's class, in steps from the window's start."""
        found: dict[int, list[Span]] = {}
        indices = np.array(chosen, np.int64)
        for target in np.unique(self.classes[indices]).tolist():
            for some, windows in self.batches(indices[self.classes[indices] == target]):
                spans = self.plan.scorer.evidence(windows, target)
                found.update(zip(some.tolist(), spans, strict=True))
        return found

    def batches(self, chosen: np.ndarray) -> Iterator[tuple[np.ndarray, Sequences]]:
        """Indices, and those windows as a scorer needs them."""
        sizes = (self.stops - self.starts)[chosen] * self.data.values.shape[1]
        batch = np.cumsum(np.maximum(sizes, _VALUES_AT_ONCE // _WINDOWS_AT_ONCE)) // _VALUES_AT_ONCE
        for some in np.split(chosen, np.flatnonzero(np.diff(batch)) + 1) if len(chosen) else ():
            yield some, self.plan.model.schema.aligned(self._windows(some))

    def _fired_on_change(self, paging: Paging) -> np.ndarray:
        fired = self.fired(paging.urgent)
        for chosen, windows in self.batches(
            np.flatnonzero(self.fired(paging.with_change) & ~fired)
        ):
            fired[chosen] = is_sudden(changes(windows), paging.limits)
        return fired

    def _windows(self, chosen: np.ndarray) -> Sequences:
        """On a copy of just their rows, in which windows that overlap share theirs."""
        cases = self.data[self.recording[chosen]]
        starts, stops = cases.starts + self.starts[chosen], cases.starts + self.stops[chosen]
        is_apart = np.r_[True, (starts[1:] > stops[:-1]) | (np.diff(self.recording[chosen]) != 0)]
        firsts, lasts = starts[is_apart], stops[np.r_[is_apart[1:], True]]
        runs = Sequences(values=cases.values, starts=firsts, lengths=lasts - firsts)
        rows, shifts = runs.rows(), firsts - (np.cumsum(runs.lengths) - runs.lengths)
        steps = cases.step_attributes and {k: v[rows] for k, v in cases.step_attributes.items()}
        return replace(
            cases,
            values=np.take(cases.values, rows, axis=0),
            starts=starts - shifts[np.cumsum(is_apart) - 1],
            lengths=stops - starts,
            times=cases.times[rows] if cases.is_symbolic and cases.times is not None else None,
            step_attributes=steps,
            lines=None,
        )

    def _narrowed(self, firings: dict[int, Firing]) -> dict[int, Firing]:
        """Along letters there is no time, and an alarm is the place of its motif."""
        for index, spans in self.evidence(list(firings)).items():
            if strong := [span for span in spans if 2 * span.strength >= spans[0].strength]:
                first = firings[index].start
                start, stop = min(span.start for span in strong), max(span.stop for span in strong)
                firings[index] = firings[index]._replace(start=first + start, stop=first + stop)
        return firings

    def _without_early(self, firings: dict[int, Firing]) -> dict[int, Firing]:
        """To a model of whole cases, a young one looks short and lacks what is yet to come."""
        if self.plan.endings:
            return firings
        evidence = self.evidence([index for index in firings if self.places.is_young[index]])
        return {index: firing for index, firing in firings.items() if evidence.get(index, True)}


def _have_values(windows: Sequences) -> np.ndarray:
    if np.isfinite(windows.values).all():
        return np.ones(len(windows), bool)
    if np.isinf(windows.values).any():
        raise InputError("the recording contains infinity; leave a gap empty or NaN")
    filled = np.r_[0, np.cumsum(~np.isnan(windows.values).all(axis=1))]
    return filled[windows.starts + windows.lengths] > filled[windows.starts]
