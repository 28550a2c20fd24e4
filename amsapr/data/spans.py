"""A marked stretch of a case."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Span:
    """Steps `start:stop` of a case speak for a class, for the reason given."""

    start: int
    stop: int
    strength: float
    reason: str
    channel: int | None = None


def marked_steps(spans: list[Span], length: int) -> np.ndarray:
    marked = np.zeros(length, bool)
    for span in spans:
        marked[max(span.start, 0) : span.stop] = True
    return marked
