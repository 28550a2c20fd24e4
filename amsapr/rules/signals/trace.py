"""One channel of some cases, and means over its stretches.

Sums are built by doubling, never as a running total, so a stretch's value does not depend, even
in its last bit, on the cases beside it.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.data.words import batches
from amsapr.errors import InputError
from amsapr.rules.ranges import reduced

_HALF_GAIN_WIDTH = 0.886  # two boxcars of m samples pass half the amplitude across this / m
_ROWS_AT_ONCE, _LONGEST_KEPT = 1 << 16, 1 << 19


class SlidingSums:
    """Values, with the sums over powers of two needed so far, if they are to be used again."""

    def __init__(self, values: np.ndarray, *, is_reused: bool = True) -> None:
        self.values, self._doubled = values, [values]
        self._keeps = is_reused and len(values) <= _LONGEST_KEPT

    def sums(self, width: int) -> np.ndarray:
        """Of each run of `width` values."""
        count = max(len(self.values) - width + 1, 0)
        parts = self._parts(width, count) if count else iter([self.values[:0]])
        total = first = next(parts)
        for part in parts:
            total = np.add(total, part, out=None if total is first else total)
        return total

    def _parts(self, width: int, count: int) -> Iterator[np.ndarray]:
        sums = self.values
        for power in range(width.bit_length()):
            if power < len(self._doubled):
                sums = self._doubled[power]
            else:
                half = 1 << (power - 1)
                sums = sums[:-half] + sums[half:]
                if self._keeps:
                    self._doubled.append(sums)
            if width >> power & 1:
                yield sums[width % (1 << power) :][:count]


class Trace:
    """Cases end to end. Gaps are bridged by straight lines; padding belongs to no stretch.

    Attributes:
        first, stop: Each case's first row with a value, and the row after its last.
        missing: One for each row in a gap; None if there is no gap.
    """

    def __init__(self, values: np.ndarray, lengths: np.ndarray) -> None:
        values = np.array(values, np.float64)
        self.lengths, self.stop = lengths, np.cumsum(lengths)
        self.starts = self.first = self.stop - lengths
        self.missing: SlidingSums | None = None
        self._powers: dict[tuple[float, float], SlidingSums] = {}
        if not np.isfinite(values).all():
            self._bridge(values)
        self.raw = SlidingSums(values)

    @cached_property
    def centred(self) -> SlidingSums:
        """Less each case's middle sample, so that a large offset costs the squares no precision."""
        middles = self.raw.values.take((self.first + self.stop) // 2, mode="clip")
        return SlidingSums(self.raw.values - np.repeat(middles, self.lengths))

    @cached_property
    def squares(self) -> SlidingSums:
        return SlidingSums(np.square(self.centred.values))

    @cached_property
    def steps(self) -> np.ndarray:
        """Each row's distance from its case's first value."""
        return np.arange(len(self.raw.values)) - np.repeat(self.first, self.lengths)

    @cached_property
    def room(self) -> np.ndarray:
        """The widest stretch that can start at each row."""
        left = np.repeat(self.stop - self.first, self.lengths) - self.steps
        return np.where(self.steps < 0, 0, left).astype(np.int32)

    def power(self, low: float, high: float) -> SlidingSums:
        """The mean square within a band, from the `filter_width` rows that start at each row."""
        if (low, high) not in self._powers:
            # Only the latest band keeps its sums, which take many times the memory.
            self._powers = {band: SlidingSums(power.values) for band, power in self._powers.items()}
            centre, lag, boxcar = _filter(low, high)
            values = self.raw.values
            # A difference over half a period has its peak at the centre, and ignores any offset.
            waves = values[lag:] - values[:-lag]
            turns = np.exp(2j * np.pi * centre * np.arange(self.lengths.max()))
            smooth = waves * turns.take(self.steps[: len(waves)], mode="clip")
            for _ in range(2):
                smooth = SlidingSums(smooth, is_reused=False).sums(boxcar)
            gain = 2 * (boxcar**2 * np.sin(np.pi * centre * lag)) ** 2
            self._powers[low, high] = SlidingSums((smooth.real**2 + smooth.imag**2) / gain)
        return self._powers[low, high]

    def _bridge(self, values: np.ndarray) -> None:
        if np.isinf(values).any():
            raise InputError("a signal contains infinity")
        gaps = np.isnan(values)
        known = np.flatnonzero(~gaps)
        values[gaps] = np.interp(np.flatnonzero(gaps), known, values[known]) if len(known) else 0
        begin, end = np.searchsorted(known, (self.first, self.stop))
        known = np.append(known, 0)
        self.first = np.where(end > begin, known[begin], self.starts)
        self.stop = np.where(end > begin, known[end - 1] + 1, self.starts)
        self.missing = SlidingSums(gaps.astype(np.float64))


class Sliding:
    """A stretch of one width at each row that has so many rows after it."""

    def __init__(self, trace: Trace, width: int) -> None:
        self.trace, self.width = trace, width
        self._count = max(len(trace.raw.values) - width + 1, 0)

    def mean(self, series: SlidingSums, skip: int, count: int) -> np.ndarray:
        """Of `count` values, `skip` rows into each stretch."""
        return series.sums(count)[skip:][: self._count] / count

    def usable(self) -> np.ndarray:
        inside = self.trace.room[: self._count] >= self.width
        if self.trace.missing is None:
            return inside
        return inside & (self.mean(self.trace.missing, 0, self.width) <= 0.5)


class Whole:
    """Each case as one stretch."""

    def __init__(self, trace: Trace) -> None:
        self.trace, self.width = trace, trace.stop - trace.first

    def mean(self, series: SlidingSums, skip: np.ndarray, count: np.ndarray) -> np.ndarray:
        first = self.trace.first + skip
        return reduced(np.add, series.values, first, first + count, np.nan) / np.maximum(count, 1)

    def usable(self) -> np.ndarray:
        return self.width > 0


def traces(data: Sequences, column: int) -> Iterator[Trace]:
    """One channel of the cases in order, so few at a time that their sums stay in the cache."""
    values = data.values[:, column]
    for cases in batches(data, _ROWS_AT_ONCE):
        yield Trace(values[data[cases].rows()], data.lengths[cases])


def filter_width(low: float, high: float) -> int:
    """The samples that a band's filter spans."""
    _, lag, boxcar = _filter(low, high)
    return lag + 2 * boxcar - 1


def _filter(low: float, high: float) -> tuple[float, int, int]:
    centre = (low + high) / 2
    return centre, round(0.5 / centre), round(_HALF_GAIN_WIDTH / (high - low))
