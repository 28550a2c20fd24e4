"""A marked stretch of a case."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Span:
    """Steps `start:stop` of a case speak for a class, for the reason given."""

    start: int
    stop: int
    strength: float
    reason: str
    channel: int | None = None
