"""Where the windows of one recording lie, worked out as its rows arrive."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from amsapr.data.clock import elapsed, usual_step
from amsapr.data.sequences import Sequences
from amsapr.data.windows import window_places
from amsapr.scanning.plan import Plan

HOUR = 3600
_TICKS = (1, 60, HOUR)  # of a clock that is slower than the samples


class Places(NamedTuple):
    """`[windows]` each.

    Attributes:
        stretches: The number of the window's unbroken stretch of time.
        numbers: Its place among that stretch's windows.
        starts, stops: Its steps, counted from the recording's first.
        is_prefix: It holds a running case that may go on.
    """

    stretches: np.ndarray
    numbers: np.ndarray
    starts: np.ndarray
    stops: np.ndarray
    is_prefix: np.ndarray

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
            windows so far.
        spacing: The usual seconds between samples; 0 if their times say nothing of it.
        longest: The most seconds between two samples that one window may span.
    """

    steps: int = 0
    origin: int = 0
    stretch: int = 0
    count: int = 0
    spacing: float = 0.0
    longest: float | None = None

    def advance(
        self, plan: Plan, steps: int, times: np.ndarray | None, *, closing: bool = False
    ) -> Places:
        """The windows that are complete now that the recording has `steps` rows.

        `times` are those of its latest rows, from the last one that was cut or earlier.
        """
        gaps: list[int] = []
        if times is not None and plan.kind == "signal":
            # The spacing is judged by the first window, before which there is nothing to score.
            if self.longest is None and steps < plan.window and not closing:
                return Places.joined([])
            gaps = self._gaps(plan, steps, times)
        parts = [self._cut(plan, gap, closing=True, is_whole=False) for gap in gaps]
        parts.append(self._cut(plan, steps, closing=closing, is_whole=self.stretch == 0))
        self.steps = steps
        return Places.joined(parts) if gaps else parts[0]

    def floor(self, plan: Plan) -> tuple[int, int]:
        """The stretch and the step before which no window to come starts."""
        if plan.kind == "cases":
            return self.stretch, self.steps - plan.window
        return self.stretch, self.origin + (self.count - 1) * plan.stride + 1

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

    def _cut(self, plan: Plan, end: int, *, closing: bool, is_whole: bool) -> Places:
        if plan.kind == "cases":
            starts, stops, is_prefix = self._prefixes(plan, end, closing)
        else:
            starts, stops = self._slide(plan, end, closing, is_whole)
            is_prefix = np.zeros(len(starts), bool)
        numbers = self.count + np.arange(len(starts))
        places = Places(np.full(len(starts), self.stretch), numbers, starts, stops, is_prefix)
        self.count += len(starts)
        if closing:
            self.origin, self.stretch, self.count = end, self.stretch + 1, 0
        return places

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
        is_prefix = np.ones(len(stops), bool)
        if closing and end and not plan.endings:
            stops, is_prefix = np.append(stops, end), np.append(is_prefix, False)
        return np.maximum(stops - plan.window, 0), stops, is_prefix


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
