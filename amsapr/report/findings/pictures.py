"""A sign's cases drawn beside the others. Only held-out cases are drawn."""

import numpy as np

from amsapr.report.charts import BLUE, GREY, Axis, Chart, Line, Shape
from amsapr.report.findings.contrast import Sign
from amsapr.report.findings.traces import Traces

BOLD = "bold", "other bold"
_BINS = 24
_MOST_POINTS = 400


def beside(
    sign: Sign, rows: list[np.ndarray], x: np.ndarray, across: Axis, up: str, title: str
) -> Chart:
    """The medians of two sets of `[cases, points]` rows, each in the band of its middle half."""
    lines, shapes, bounds = [], [], []
    keep = slice(None, None, 1 + len(x) // (4 * _MOST_POINTS))
    looks = zip(rows, sign.contrast.names, BOLD, (BLUE, GREY), strict=True)
    for side, name, style, colour in looks:
        low, middle, high = np.quantile(side[:, keep], [0.25, 0.5, 0.75], axis=0)
        lines.append(Line(x[keep], middle, style, name))
        shapes.append(Shape.between(x[keep], low, high, colour))
        bounds += [low, high]
    y = Axis.around(np.concatenate(bounds), up)
    return Chart(across, y, lines[::-1], shapes=shapes, title=title)


def waveforms(sign: Sign, traces: Traces, middles: np.ndarray, reach: int, title: str) -> Chart:
    """The cases lined up on their `middles`, each less its own median."""
    offsets, rows = np.arange(-reach, reach + 1), []
    for cases in sign.examples:
        cut = [traces.cases[case].take(int(middles[case]) + offsets, mode="clip") for case in cases]
        rows.append(cut - np.median(cut, axis=1, keepdims=True))
    return beside(sign, rows, offsets, Axis.steps(-reach, reach, traces.rate), traces.unit, title)


def typical_pair(
    sign: Sign, traces: Traces, steps: int | None = None, middles: np.ndarray | None = None
) -> Chart:
    """A typical case of each side. Given `steps`, that many of each, one above the other."""
    if steps is None:
        parts = [_plainest(sign, traces, cases) for cases in sign.examples]
    else:
        parts = []
        for case in sign.typical_cases:
            x = traces.cases[case]
            middle = len(x) // 2 if middles is None else int(middles[case])
            first = int(np.clip(middle - steps // 2, 0, max(len(x) - steps, 0)))
            parts.append(x[first : first + steps])
        parts = [parts[0] - parts[0].min(), parts[1] - parts[1].max() - 0.1 * np.ptp(parts[0])]
    lines = [
        Line.trace(part, 0, style, name)
        for part, style, name in zip(parts, ("main", "other"), sign.contrast.names, strict=True)
    ]
    across = Axis.steps(0, max(map(len, parts)) - 1, traces.rate)
    up = Axis.around(np.concatenate(parts), traces.unit)
    if steps is not None:
        up = Axis(up.low, up.high, [], "both to one scale")
    return Chart(
        across, up.with_headroom(), lines[::-1], title=f"A typical case of each: {traces.name}"
    )


def _plainest(sign: Sign, traces: Traces, cases: np.ndarray) -> np.ndarray:
    """Typical in the property, and among such cases in its spread, so that nothing distracts."""
    near = cases[np.argsort(np.abs(sign.values[cases] - np.median(sign.values[cases])))[:9]]
    return sorted((traces.cases[case] for case in near), key=np.std)[len(near) // 2]


def distribution(sign: Sign) -> Chart:
    """How the property is spread on each side, with the threshold."""
    sides = [sign.values[side & np.isfinite(sign.values)] for side in sign.contrast.testing]
    limits = [np.quantile(side, [0.03, 0.97]) for side in sides]
    x = Axis.around(np.r_[np.ravel(limits), sign.threshold])
    # With about as many bins as there are distinct values, some would be empty by chance.
    distinct = len(np.unique(np.concatenate(sides).clip(x.low, x.high)))
    edges = np.linspace(x.low, x.high, np.clip(distinct // 2, 6, _BINS) + 1)
    lines = []
    for side, style, name in zip(sides, BOLD, sign.contrast.names, strict=True):
        shares = np.histogram(side.clip(x.low, x.high), edges)[0] * 100 / len(side)
        lines.append(Line(np.repeat(edges, 2), np.r_[0, np.repeat(shares, 2), 0], style, name))
    top = 1.3 * max(line.y.max() for line in lines)
    cut = Line(np.full(2, sign.threshold), np.array([0, top]), "guide")
    ticks = x.ticks[:: 1 + len(x.ticks) // 6]
    x = Axis(x.low, x.high, [(at, sign.measure.spelt(at)) for at, _ in ticks])
    title = sign.measure.name(sign.column)
    y = Axis.over(0, top, "% of cases")
    return Chart(x, y, [cut, *lines[::-1]], title=title[0].upper() + title[1:])
