"""A chart as plain data; `drawing` turns it into a picture."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from matplotlib.ticker import MaxNLocator

from amsapr.data.clock import time_unit

BLUE, GREY, MARK = "#1f5fa8", "#6b7480", "#ffdf9e"
_MOST_POINTS = 1400


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]
    label: str = ""

    @classmethod
    def over(
        cls, low: float, high: float, label: str = "", *, unit: float = 1, whole: bool = False
    ) -> "Axis":
        """Round ticks, counted in `unit`s."""
        if not high > low:
            low, high = low - max(0.5, abs(low) * 1e-3), low + max(0.5, abs(low) * 1e-3)
        locator = MaxNLocator(5, steps=[1, 2, 5, 10], integer=whole)
        values = locator.tick_values(low / unit, high / unit)
        slack = (high - low) * 1e-9
        ticks = [(v * unit, f"{v + 0:.10g}") for v in values]
        return cls(low, high, [t for t in ticks if low - slack <= t[0] <= high + slack], label)

    @classmethod
    def around(cls, values: np.ndarray, label: str = "") -> "Axis":
        finite = values[np.isfinite(values)].astype(float)
        low, high = (finite.min(), finite.max()) if len(finite) else (0.0, 0.0)
        return cls.over(low - 0.06 * (high - low), high + 0.06 * (high - low), label)

    @classmethod
    def steps(cls, start: int, stop: int, rate: float | None) -> "Axis":
        """Samples from `start` to `stop`, labelled in time where the rate is known."""
        if not rate:
            return cls.over(start, stop, "sample", whole=True)
        name, seconds = time_unit(max(stop - start, stop / 100) / rate)
        return cls.over(start, stop, f"time ({name})", unit=seconds * rate)

    @classmethod
    def named(cls, start: int, stop: int, name: Callable[[int], str]) -> "Axis":
        """Three ticks with long labels, such as timestamps."""
        ticks = np.linspace(start, stop, 7).round().astype(int)[1::2]
        return cls(start, max(stop, start + 1), [(int(t), name(int(t))) for t in ticks])

    @classmethod
    def listing(cls, names: Sequence[str], label: str = "") -> "Axis":
        """One place for each name, at 0, 1, 2 and so on."""
        return cls(-0.5, len(names) - 0.5, list(enumerate(names)), label)

    def with_headroom(self) -> "Axis":
        """With room for a legend above the lines."""
        return Axis(self.low, self.high + 0.3 * (self.high - self.low), self.ticks, self.label)


@dataclass(frozen=True)
class Line:
    """`style` is a key of `drawing.STYLES`. NaN breaks the line."""

    x: np.ndarray
    y: np.ndarray
    style: str = "main"
    label: str = ""

    @classmethod
    def trace(
        cls, values: np.ndarray, first: int = 0, style: str = "main", label: str = ""
    ) -> "Line":
        """A signal. A long one keeps each stretch's extremes, so that no spike is lost."""
        if len(values) <= _MOST_POINTS:
            return cls(first + np.arange(len(values)), np.asarray(values, float), style, label)
        edges = np.linspace(0, len(values), _MOST_POINTS // 2, endpoint=False).astype(np.int64)
        extremes = np.stack([np.fmin.reduceat(values, edges), np.fmax.reduceat(values, edges)], 1)
        return cls(first + np.repeat(edges, 2), extremes.ravel().astype(float), style, label)


@dataclass(frozen=True)
class Shape:
    """A filled outline, such as a letter of a logo: `[points, 2]` rings, inner ones being holes."""

    rings: Sequence[np.ndarray]
    colour: str
    opacity: float = 1.0

    @classmethod
    def box(
        cls, left: float, right: float, bottom: float, top: float, colour: str, opacity: float = 1.0
    ) -> "Shape":
        corners = [(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)]
        return cls([np.array(corners, float)], colour, opacity)

    @classmethod
    def between(cls, x: np.ndarray, low: np.ndarray, high: np.ndarray, colour: str) -> "Shape":
        ring = np.c_[np.r_[x, x[::-1], x[0]], np.r_[low, high[::-1], low[0]]]
        return cls([ring], colour, 0.18)


@dataclass(frozen=True)
class Chart:
    """`bands` are marked ranges of x, and `notes` are texts centred on points."""

    x: Axis
    y: Axis
    lines: Sequence[Line] = ()
    bands: Sequence[tuple[float, float]] = ()
    shapes: Sequence[Shape] = ()
    notes: Sequence[tuple[float, float, str]] = ()
    title: str = ""
    form: Literal["panel", "square", "strip", "text", "matrix"] = "panel"


def bars(names: Sequence[str], values: Sequence[float], title: str, label: str) -> Chart:
    """Level bars, the first at the top."""
    shapes = [Shape.box(0, v, i - 0.35, i + 0.35, BLUE) for i, v in enumerate(values[::-1])]
    x = Axis.over(1.05 * min(0, *values), 1.05 * max(0, *values), label)
    return Chart(x, Axis.listing(names[::-1]), shapes=shapes, title=title)
