"""Which rows of a stream are news, and which come late or for a second time."""

import zlib
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from amsapr.data.clock import microseconds
from amsapr.scanning.cutting import HOUR

_MOST_AT_ONE_TIME = 4096
_MOST_LATE = 1000  # rows in a row, after which the clock must have been set back
_STRAY = 10  # times the step that would follow without it
_MICROSECONDS = 1e6


@dataclass
class Arrivals:
    """One recording's latest times, in microseconds.

    Attributes:
        latest: The time of the last row that was taken, and `before` the time before it.
        at_latest: Checksums of the rows that were taken at that time.
        replay: After a restart, those of them that the source has not sent again. None once it has
            sent something new.
        late: The rows that have come late in a row.
    """

    latest: float = -np.inf
    before: float = -np.inf
    at_latest: list[int] = field(default_factory=list)
    replay: list[int] | None = None
    late: int = 0

    def sort_out(
        self, values: np.ndarray, times: np.ndarray, *, is_signal: bool, is_local: bool
    ) -> tuple[np.ndarray, Counter[str]]:
        """Which rows to take, and a count of the odd ones. `is_local` clocks go back in autumn.

        An event that is late is still taken. A sample is not, since its window may be scored.
        """
        ticks = microseconds(times)
        is_taken, odd = np.isfinite(ticks), Counter[str]()
        steps = np.diff(ticks, prepend=self.latest)
        # Where times only rise, just the last two rows have any bearing on those to come.
        is_plain = self.replay is None and is_taken.all() and (steps > 0).all()
        for row in range(max(len(ticks) - 2, 0) if is_plain else 0, len(ticks)):
            if not is_taken[row]:
                odd["untimed"] += 1
            elif verdict := self._judge(float(ticks[row]), values[row], is_signal, is_local):
                odd[verdict] += 1
                is_taken[row] = verdict == "late" and not is_signal
        return is_taken, odd

    def _judge(self, time: float, row: np.ndarray, is_signal: bool, is_local: bool) -> str | None:
        checksum = zlib.crc32(row.tobytes())
        if self.replay is not None:
            if time < self.latest:
                return "replayed"
            if time == self.latest and self.replay[:1] == [checksum]:
                del self.replay[0]
                return "replayed"
            self.replay = None
        if time == self.latest:
            # A clock that ticks more slowly than the samples come gives many the same time.
            if is_signal and self.at_latest == [checksum]:
                return "repeated"
            self.at_latest = [*self.at_latest[: _MOST_AT_ONE_TIME - 1], checksum]
            return None
        if time < self.latest and not self._is_set_back(time, is_local):
            self.late += 1
            return "late"
        self.before = self.latest if time > self.latest else -np.inf
        self.latest, self.at_latest, self.late = time, [checksum], 0
        return None

    def _is_set_back(self, time: float, is_local: bool) -> bool:
        """In autumn; after one stray time far ahead; or for good."""
        step, hour = self.latest - self.before, HOUR * _MICROSECONDS
        is_autumn = 0 < time + hour - self.latest <= 1.5 * step < hour and time % hour < 1.5 * step
        was_stray = 0 < _STRAY * (time - self.before) < self.latest - time
        return (is_local and is_autumn) or was_stray or self.late >= _MOST_LATE
