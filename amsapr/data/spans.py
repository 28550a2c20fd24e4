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


def spans_by_case(
    cases: int, marks: np.ndarray, reason: str, channel: int | None = None
) -> list[list[Span]]:
    """From `[marks, 3]`: a case, and the steps at which its mark starts and stops."""
    found: list[list[Span]] = [[] for _ in range(cases)]
    for case, start, stop in marks.tolist():
        found[case].append(Span(start, stop, 1.0, reason, channel))
    return found
