"""Where the windows of one recording lie, worked out as its rows arrive."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from amsapr.data.clock import elapsed, microseconds, usual_step
from amsapr.data.sequences import Sequences
from amsapr.data.windows import window_places
from amsapr.errors import InputError
from amsapr.scanning.plan import Plan

HOUR = 3600
_TICKS = (1, 60, HOUR)  # of a clock that is slower than the samples


class Places(NamedTuple):
    """`[windows]` each.

    Attributes:
        stretches: The number of the window's unbroken stretch of time.
        numbers: Its place among that stretch's windows.
        starts, stops: Its steps, counted from the recording's first.
        is_young: It holds the start of a running case or a log, and lacks what is yet to come.
    """

    stretches: np.ndarray
    numbers: np.ndarray
    starts: np.ndarray
    stops: np.ndarray
    is_young: np.ndarray

    @classmethod
    def joined(cls, parts: list["Places"]) -> "Places":
        nothing = [np.zeros(0, np.int64)] * 4 + [np.zeros(0, bool)]
        return cls(*map(np.concatenate, zip(nothing, *parts, strict=True)))


@dataclass
class Cutter:
    """The places do not depend on how the rows were divided among calls.

    Attributes:
        steps: The rows cut so far.
        origin: The first step of the current stretch, which is the `stretch`-th and has `count`
            windows so far. None to come starts before `earliest`.
        spacing: The usual seconds between samples; 0 if their times say nothing of it.
        longest: The most seconds between two samples that one window may span.
    """

    steps: int = 0
    origin: int = 0
    stretch: int = 0
    count: int = 0
    earliest: int = 0
    spacing: float = 0.0
    longest: float | None = None

    def advance(
        self, plan: Plan, steps: int, times: np.ndarray | None, *, closing: bool = False
    ) -> Places:
        """The windows that are complete now that the recording has `steps` rows.

        `times` are those of its latest rows, from a window before the uncut ones or earlier.
        """
        gaps: list[int] = []
        if plan.seconds:
            if times is None:
                raise InputError("the model's windows are a time, but these lines have no times")
            self.longest = plan.seconds
        if times is not None and (plan.kind == "signal" or plan.seconds):
            # The spacing is judged by the first window, before which there is nothing to score.
            if self.longest is None and steps < plan.window and not closing:
                return Places.joined([])
            gaps = self._gaps(plan, steps, times)
        parts = []
        for end in gaps:
            known = times if times is None else times[: len(times) - (steps - end)]
            parts.append(self._cut(plan, end, known, closing=True, is_last=False))
        parts.append(self._cut(plan, steps, times, closing=closing, is_last=True))
        return Places.joined(parts) if gaps else parts[0]

    def floor(self) -> tuple[int, int]:
        """The stretch and the step before which no window to come starts."""
        return self.stretch, self.earliest

    def _gaps(self, plan: Plan, steps: int, times: np.ndarray) -> list[int]:
        """The steps that follow a gap of more than a window."""
        if self.longest is None:
            first = elapsed(times[: plan.window])
            self.spacing = plan.spacing or usual_step(first) or 0.0
            self.longest = (plan.window + 1) * self.spacing or np.inf
            if is_coarse(first):
                tick = next((tick for tick in _TICKS if tick >= 2 * self.spacing), HOUR)
                self.longest, self.spacing = max(self.longest, 1.5 * tick), 0.0
        first_new = max(self.steps, 1)
        seconds = elapsed(times[len(times) - (steps - first_new) - 1 :])
        seconds = np.where((seconds < 0) & (seconds >= -HOUR), 0, np.abs(seconds))  # in autumn
        return (np.flatnonzero(seconds > self.longest) + first_new).tolist()

    def _cut(
        self, plan: Plan, end: int, times: np.ndarray | None, *, closing: bool, is_last: bool
    ) -> Places:
        if plan.kind == "cases":
            starts, stops, is_young = self._prefixes(plan, end, closing)
        elif plan.seconds and times is not None:
            starts, stops = self._trailing(plan, end, times, closing)
            is_young = starts == 0
        else:
            starts, stops = self._slide(plan, end, closing, is_last and self.stretch == 0)
            is_young = np.zeros(len(starts), bool)
        numbers = self.count + np.arange(len(starts))
        places = Places(np.full(len(starts), self.stretch), numbers, starts, stops, is_young)
        self.steps, self.count = end, self.count + len(starts)
        if len(starts):  # a sliding window starts later than the one before it
            self.earliest = int(starts[-1]) + (plan.kind != "cases" and not plan.seconds)
        if closing:
            self.origin, self.stretch, self.count = end, self.stretch + 1, 0
        return places

    def _trailing(
        self, plan: Plan, end: int, times: np.ndarray, closing: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """After every stride of lines, those of the last `plan.seconds`."""
        stops = np.arange(self.origin + (self.count + 1) * plan.stride, end + 1, plan.stride)
        if closing and (end - self.origin) % plan.stride:
            stops = np.append(stops, end)
        times = times[-(end - self.steps + plan.window) :]
        clock, first = np.maximum.accumulate(microseconds(times)), end - len(times)
        since = clock[stops - 1 - first] - 1e6 * (plan.seconds or 0)
        starts = first + np.searchsorted(clock, since, "right")
        return np.maximum(starts, np.maximum(stops - plan.window, self.origin)), stops

    def _slide(
        self, plan: Plan, end: int, closing: bool, is_whole: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        # A few samples between two gaps say too little to be scored.
        keeps_short = end > self.origin and (is_whole or 4 * (end - self.origin) >= plan.window)
        done = min(self.count, 1)
        first = self.origin + (self.count - done) * plan.stride
        _, offsets, lengths = window_places(
            np.array([end - first]),
            plan.window,
            plan.stride,
            ending="cover" if closing and keeps_short else "drop",
        )
        return first + offsets[done:], first + (offsets + lengths)[done:]

    def _prefixes(
        self, plan: Plan, end: int, closing: bool
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The case after each new event; and whole at its end, if the model learnt whole cases."""
        stops = np.arange(self.steps, end) + 1
        is_young = np.ones(len(stops), bool)
        if closing and end and not plan.endings:
            stops, is_young = np.append(stops, end), np.append(is_young, False)
        return np.maximum(stops - plan.window, 0), stops, is_young


def is_coarse(seconds: np.ndarray) -> bool:
    """Whether the clock ticks more slowly than the samples come."""
    return bool(4 * np.count_nonzero(seconds == 0) > len(seconds))


def first_endings(data: Sequences, endings: tuple[str, ...]) -> np.ndarray:
    """`[cases]`, the step of each one's first ending event, or its length if it has none."""
    wanted = [index for index, symbol in enumerate(data.vocabulary or ()) if symbol in endings]
    if not wanted:
        return data.lengths
    rows = np.append(np.flatnonzero(np.isin(data.values, wanted).any(axis=1)), len(data.values))
    return np.minimum(rows[np.searchsorted(rows, data.starts)] - data.starts, data.lengths)
