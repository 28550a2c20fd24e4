"""The one renderer: charts to matplotlib figures, which the page holds as SVG."""

import io
import pathlib
import re
import textwrap
import warnings
from collections.abc import Sequence
from html import escape
from typing import Any, BinaryIO

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from amsapr.report.charts import BLUE, GREY, MARK, Chart

FORMATS = ("svg", "pdf", "png")
STYLES: dict[str, dict[str, Any]] = {
    "main": {"color": BLUE, "linewidth": 0.8},
    "bold": {"color": BLUE, "linewidth": 1.8},
    "other": {"color": GREY, "linewidth": 0.8},
    "other bold": {"color": GREY, "linewidth": 1.8},
    "guide": {"color": "#9aa2ad", "linewidth": 1, "linestyle": "--"},
    "dots": {"color": "#c2500a", "linestyle": "", "marker": "o", "markersize": 5},
}
# In inches. Shrunk to a phone or to one column of a paper, a panel's text stays legible.
_SIZES = {
    "panel": (5.0, 2.4),
    "square": (3.5, 3.3),
    "strip": (10.4, 1.8),
    "text": (9.0, 0.4),
    "matrix": (1.8, 1.8),
}
_ROW = 0.21  # inches for each name along the side
_LONGEST_LABEL, _TITLE_LETTERS_AN_INCH = 24, 10
_CREATOR = "amsapr figure"
_SETTINGS: dict[Any, Any] = {
    "font.size": 11,
    "axes.titlesize": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "legend.borderpad": 0.2,
    "legend.labelspacing": 0.2,
    "legend.borderaxespad": 0.1,
    # A user's channel name must not be read as mathematics.
    "text.parse_math": False,
    "text.usetex": False,
    # Text stays text, which journals ask for and a browser can search.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "svg.hashsalt": "amsapr",
}


def figure(charts: Sequence[Chart], title: str = "", onto: Figure | None = None) -> Figure:
    """Three squares or two panels to a row; wider charts in a column."""
    drawing = Figure() if onto is None else onto
    columns = min(len(charts), {"square": 3, "panel": 2}.get(charts[0].form, 1))
    rows, (width, height) = -(-len(charts) // columns), max(map(_size, charts))
    drawing.set_size_inches(columns * width, rows * height + 0.25 * bool(title))
    drawing.set_layout_engine("constrained")
    with matplotlib.rc_context(_SETTINGS):
        for number, chart in enumerate(charts):
            _draw(chart, drawing.add_subplot(rows, columns, number + 1))
        if title:
            drawing.suptitle(title)
    return drawing


def write(drawing: Figure, file: BinaryIO, kind: str) -> None:
    """The file names amsapr as its creator, by which it is known again."""
    about = {"Software" if kind == "png" else "Creator": _CREATOR}
    with matplotlib.rc_context(_SETTINGS):
        drawing.savefig(file, format=kind, dpi=300, metadata=about)


def is_ours(path: pathlib.Path) -> bool:
    return path.is_file() and _CREATOR.encode() in path.read_bytes()


def inline_svg(chart: Chart) -> str:
    """An `<svg>` element. matplotlib escapes the text in it."""
    buffer, about = io.StringIO(), dict.fromkeys(("Creator", "Date", "Format", "Type"))
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        # The browser draws the text, and has fonts for the letters that matplotlib's lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure([chart]).savefig(buffer, format="svg", metadata=about)
    _, box, body = re.split(r'<svg [^>]*(viewBox="[^"]*")[^>]*>', buffer.getvalue(), maxsplit=1)
    # Hundredths of a point are beyond the eye, and most of the page's size.
    body = re.sub(
        r' d="[^"]*"', lambda path: re.sub(r"(?<=\.\d)\d+|\s+(?=[LMz])", "", path[0]), body
    )
    return f'<svg {box} role="img" aria-label="{escape(chart.title)}">{body}'


def _size(chart: Chart) -> tuple[float, float]:
    width, height = _SIZES[chart.form]
    if chart.form == "text":
        return width, height + 0.28 * (chart.y.high - chart.y.low)
    if chart.form == "matrix":
        return width + 0.55 * len(chart.x.ticks), height + 0.35 * len(chart.y.ticks)
    return width, max(height, 0.8 + _ROW * len(chart.y.ticks))


def _draw(chart: Chart, axes: Axes) -> None:
    least = (chart.x.high - chart.x.low) / 250
    for start, stop in chart.bands:
        extra = max(least - (stop - start), 0) / 2
        axes.axvspan(start - extra, stop + extra, color=MARK, linewidth=0, zorder=0, gid="mark")
    for shape in chart.shapes:
        outline = Path.make_compound_path(*(Path(ring, closed=True) for ring in shape.rings))
        patch = PathPatch(outline, facecolor=shape.colour, alpha=shape.opacity, linewidth=0)
        axes.add_artist(patch)
    drawn = [axes.plot(line.x, line.y, **STYLES[line.style])[0] for line in chart.lines]
    for x, y, text in chart.notes:
        axes.text(x, y, text, ha="center", va="center")
    for axis, about in ((axes.xaxis, chart.x), (axes.yaxis, chart.y)):
        axis.set_ticks([at for at, _ in about.ticks], [_short(name) for _, name in about.ticks])
        axis.set_label_text(about.label)
    if chart.form == "text":
        axes.set_axis_off()
    if chart.form == "matrix":
        axes.tick_params("x", labelrotation=90)
    axes.set(xlim=(chart.x.low, chart.x.high), ylim=(chart.y.low, chart.y.high))
    room = int(_TITLE_LETTERS_AN_INCH * _size(chart)[0])
    axes.set_title(textwrap.fill(chart.title, room, max_lines=2, placeholder="…"), loc="left")
    named = [(one, line.label) for one, line in zip(drawn, chart.lines, strict=True) if line.label]
    if named:
        handles, labels = [one for one, _ in named], [_short(label) for _, label in named]
        axes.legend(handles, labels, handlelength=1, framealpha=0.7, edgecolor="none")


def _short(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"
