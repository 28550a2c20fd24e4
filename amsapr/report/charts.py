"""A chart as plain data. The page draws it in SVG, whose text keeps its size on a phone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from amsapr.data.clock import time_unit

_GRID = 1000
_MOST_POINTS = 1400
_STYLES: dict[str, dict[str, Any]] = {
    "main": {"color": "#1f5fa8", "linewidth": 1},
    "bold": {"color": "#1f5fa8", "linewidth": 2},
    "faint": {"color": "#1f5fa8", "linewidth": 1, "alpha": 0.2},
    "other": {"color": "#6b7480", "linewidth": 1},
    "guide": {"color": "#9aa2ad", "linewidth": 1, "linestyle": "--"},
    "dots": {"color": "#c2500a", "linestyle": "", "marker": "o"},
}
_MARK = "#ffdf9e"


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
        return cls.over(start, stop, name, unit=seconds * rate)

    @classmethod
    def named(cls, start: int, stop: int, name: Callable[[int], str]) -> "Axis":
        """Three ticks with long labels, such as timestamps."""
        ticks = np.linspace(start, stop, 7).round().astype(int)[1::2]
        return cls(start, max(stop, start + 1), [(int(t), name(int(t))) for t in ticks])

    def share(self, values: Any) -> Any:
        return (values - self.low) / (self.high - self.low)


@dataclass(frozen=True)
class Line:
    """`style` is a key of `_STYLES` and a class in the style sheet. NaN breaks the line."""

    x: np.ndarray
    y: np.ndarray
    style: str = "main"
    label: str = ""

    @classmethod
    def trace(cls, values: np.ndarray, first: int = 0, style: str = "main") -> "Line":
        """A signal. A long one keeps each stretch's extremes, so that no spike is lost."""
        if len(values) <= _MOST_POINTS:
            return cls(first + np.arange(len(values)), np.asarray(values, float), style)
        edges = np.linspace(0, len(values), _MOST_POINTS // 2, endpoint=False).astype(np.int64)
        extremes = np.stack([np.fmin.reduceat(values, edges), np.fmax.reduceat(values, edges)], 1)
        return cls(first + np.repeat(edges, 2), extremes.ravel().astype(float), style)


@dataclass(frozen=True)
class Glyph:
    """A filled outline, such as a letter of a logo: `[points, 2]` rings, inner ones being holes."""

    rings: Sequence[np.ndarray]
    colour: str


@dataclass(frozen=True)
class Chart:
    """`bands` are marked ranges of x. `form` is "strip", "wide", "square" or "words"."""

    x: Axis
    y: Axis
    lines: Sequence[Line] = ()
    bands: Sequence[tuple[float, float]] = ()
    glyphs: Sequence[Glyph] = ()
    title: str = ""
    form: str = "strip"

    def line_path(self, line: Line) -> str:
        """SVG path data on a square grid, which the page stretches to fit."""
        known = np.isfinite(line.y)
        points = self._points(line.x[known], line.y[known])
        if line.style == "dots":
            return "".join(f"M{point}h0" for point in points)
        opens = ~np.r_[False, known[:-1]][known]
        return "".join(f"M{p}h0" if o else f"L{p}" for o, p in zip(opens, points, strict=True))

    def glyph_path(self, glyph: Glyph) -> str:
        rings = (self._points(ring[:, 0], ring[:, 1], digits=1) for ring in glyph.rings)
        return "".join(f"M{' '.join(points)}Z" for points in rings)

    def _points(self, x: np.ndarray, y: np.ndarray, digits: int = 0) -> list[str]:
        across, down = self.x.share(x) * _GRID, np.clip(1 - self.y.share(y), -9, 9) * _GRID
        return [f"{a:.{digits}f},{d:.0f}" for a, d in zip(across, down, strict=True)]

    def draw(self, axes: Any) -> None:
        """Draws on matplotlib axes."""
        from matplotlib.patches import PathPatch
        from matplotlib.path import Path

        for band in self.bands:
            axes.axvspan(*band, color=_MARK)
        for line in self.lines:
            axes.plot(line.x, line.y, label=line.label, **_STYLES[line.style])
        for glyph in self.glyphs:
            outline = Path.make_compound_path(*(Path(ring, closed=True) for ring in glyph.rings))
            axes.add_patch(PathPatch(outline, facecolor=glyph.colour, linewidth=0))
        # A user's channel name must not be read as mathematics.
        for axis, about in ((axes.xaxis, self.x), (axes.yaxis, self.y)):
            ticks, labels = [t for t, _ in about.ticks], [label for _, label in about.ticks]
            axis.set_ticks(ticks, labels, parse_math=False)
            axis.set_label_text(about.label, parse_math=False)
        if len(self.x.ticks) > 20 or self.form == "words":
            axes.tick_params(labelsize=7, length=0, labelrotation=90 * (self.form == "words"))
        axes.set(xlim=(self.x.low, self.x.high), ylim=(self.y.low, self.y.high))
        axes.set_title(self.title, loc="left", parse_math=False)
        if any(line.label for line in self.lines):
            axes.legend(frameon=False)


def figure(charts: Sequence[Chart]) -> Any:
    """A matplotlib figure of the charts: squares in a row, others in a column."""
    from matplotlib import pyplot

    count, square = len(charts), charts[0].form == "square"
    shape, size = ((1, count), (3.4 * count, 3.4)) if square else ((count, 1), (9, 2.3 * count))
    size = size if charts[0].y.ticks else (9, 1.1 + 1.2 * (charts[0].form == "words"))
    drawing, axes = pyplot.subplots(*shape, figsize=size, squeeze=False, layout="constrained")
    for chart, one in zip(charts, axes.flat, strict=True):
        chart.draw(one)
    return drawing
