"""What went wrong in a stream, counted in full and reported at a bearable pace."""

import time
from collections import Counter
from collections.abc import Callable

_AT_FIRST = 5  # reports of each kind
_SECONDS_APART = 60


class Oddities:
    """A kind is named by what is counted of it, such as "late rows"."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self.counts: Counter[str] = Counter()
        self._say, self._reports, self._last = say, Counter[str](), dict[str, float]()

    def report(self, kind: str, message: str, count: int = 1, recording: object = None) -> None:
        self.counts[kind] += count
        now = time.monotonic()
        if self._reports[kind] >= _AT_FIRST:
            if now - self._last[kind] < _SECONDS_APART:
                return
            message += f" ({self.counts[kind]:,} {kind} so far)"
        self._reports[kind] += 1
        self._last[kind] = now
        self._say(message if recording is None else f"{recording}: {message}")
