"""One case with its evidence marked, and a recording with its scores."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath

import numpy as np

from amsapr.data.clock import first_sample, moment
from amsapr.data.sequences import NO_SYMBOL, Sequences
from amsapr.data.spans import Span, marked_steps
from amsapr.report.charts import MARK, Axis, Chart, Line, Shape
from amsapr.wording import channel_name

_CHANNELS_SHOWN, _PLACES_LISTED, _MOST_BANDS = 2, 3, 200
_LETTERS_SHOWN, _TOKENS_SHOWN = 120, 60
_LINE = 80  # letters


@dataclass(frozen=True)
class CaseView:
    """`places` pairs where the evidence lies with why. `text` is runs of symbols, marked or not."""

    name: str
    origin: str
    places: list[tuple[str, str]]
    charts: list[Chart] = field(default_factory=list)
    text: list[tuple[str, bool]] = field(default_factory=list)
    is_words: bool = False

    def drawable(self) -> list[Chart]:
        """The charts of a figure, in which symbols are set out as lines of text."""
        if self.charts:
            return self.charts
        steps = [(s, mark) for run, mark in self.text for s in ([run] if self.is_words else run)]
        notes, boxes, x, row = [], [], 0, 0
        for symbol, is_marked in steps:
            text = symbol if len(symbol) < _LINE else symbol[: _LINE - 3] + "…"
            width = len(text) + self.is_words
            if x + width > _LINE:
                x, row = 0, row + 1
            notes.append((x + width / 2, -row, text))
            boxes += [Shape.box(x, x + width, -row - 0.4, -row + 0.5, MARK)] * is_marked
            x += width
        across, down = Axis(0, _LINE, []), Axis(-row - 0.5, 0.5, [])
        return [Chart(across, down, shapes=boxes, notes=notes, form="text")]


def case_view(
    data: Sequences,
    index: int,
    spans: list[Span],
    channels: Sequence[int] = (),
    beside: int | None = None,
) -> CaseView:
    """Signals show the marked `channels` first, on a range that also holds the case `beside`."""
    by_reason: dict[str, list[str]] = {span.reason: [] for span in spans}
    for span in sorted(spans, key=lambda span: span.start):
        by_reason[span.reason].append(place(data, index, span))
    places = [(_few(found), reason) for reason, found in by_reason.items()][:_PLACES_LISTED]
    name = data.name(index)
    view = CaseView(f"case {name}" if name.isdigit() else name, _origin(data, index), places)
    if data.is_symbolic:
        is_words = data.values.shape[1] > 1 or any(len(s) > 1 for s in data.vocabulary or ())
        return replace(view, text=_runs(data, index, spans, is_words), is_words=is_words)
    marked = [span.channel for span in spans if span.channel is not None]
    shown = list(dict.fromkeys(marked or [*channels] or range(data.values.shape[1])))
    charts = [_trace(data, index, c, spans, beside) for c in shown[:_CHANNELS_SHOWN]]
    shown_steps = np.ptp(_surroundings(data, index))
    if spans and shown_steps > max(12 * (spans[0].stop - spans[0].start), 800):
        charts.append(_close_up(data, index, shown[0], spans))
    return replace(view, charts=charts)


def place(data: Sequences, index: int, span: Span) -> str:
    """Symbols count from 1, as in rules; signals go by the clock."""
    last = min(span.stop, int(data.lengths[index])) - 1
    if data.is_symbolic:
        where = f"position {span.start + 1}" + f"–{last + 1}" * (last != span.start)
        details = [] if data.times is None else [_clock(data, index, span.start)]
        if data.lines is not None:
            details.append(f"line {data.lines[data.starts[index] + span.start]}")
        return f"{where} ({', '.join(details)})" if details else where
    first, end = _clock(data, index, span.start), _clock(data, index, last)
    if data.times is None and not data.rate:
        return f"samples {first}–{end}"
    return f"{first} to {end.removeprefix(first[:11]) if first[4:5] == '-' else end}"


def _clock(data: Sequences, index: int, step: int) -> str:
    text = moment(data, index, step)
    in_seconds = bool(data.rate) if data.times is None else data.times.dtype.kind != "M"
    if not in_seconds:
        return text
    digits = int(np.clip(np.ceil(np.log10(data.rate or 1)), 0, 6))
    return f"{float(text):.{digits}f} s"


def _few(places: list[str]) -> str:
    more = len(places) - _PLACES_LISTED
    shown = [places[0], *(text.removeprefix("position ") for text in places[1:_PLACES_LISTED])]
    return ", ".join(shown) + (f" and {more} more" if more > 0 else "")


def file_name(data: Sequences, index: int) -> str:
    return "" if data.sources is None else PurePath(data.sources[index]).name


def _origin(data: Sequences, index: int) -> str:
    file = file_name(data, index)
    if file in data.name(index) and file:
        return ""
    line = 0 if data.positions is None or data.windowed else data.positions[index]
    return ", ".join(filter(None, (file, f"line {line}" if line > 0 else "")))


def _runs(data: Sequences, index: int, spans: list[Span], is_words: bool) -> list[tuple[str, bool]]:
    """Words come one to a run. A long case is cut around its strongest evidence."""
    case, room = data.case(index), _TOKENS_SHOWN if is_words else _LETTERS_SHOWN
    first = int(np.clip(spans[0].start - room // 3 if spans else 0, 0, max(len(case) - room, 0)))
    vocabulary = data.vocabulary or ()
    steps = [
        "+".join(vocabulary[symbol] for symbol in step if symbol != NO_SYMBOL)
        for step in case[first : first + room].tolist()
    ]
    runs = list(zip(steps, marked_steps(spans, len(case))[first:].tolist(), strict=False))
    if not is_words:
        grouped = itertools.groupby(runs, key=lambda run: run[1])
        runs = [("".join(text for text, _ in run), marked) for marked, run in grouped]
    return [("…", False)] * (first > 0) + runs + [("…", False)] * (first + room < len(case))


def _time_axis(data: Sequences, index: int, start: int, stop: int) -> Axis:
    """From step `start` to step `stop` of a case, labelled by the recording's clock."""
    if data.times is not None and data.times.dtype.kind == "M":
        times = data.times[data.starts[index] + np.array([start, stop])]
        span = times[1] - times[0]
        shown = slice(11, None) if span < np.timedelta64(12, "h") else slice(5, 16)
        shown = slice(0, 10) if span > np.timedelta64(10, "D") else shown
        return Axis.named(start, stop, lambda step: moment(data, index, step)[:19][shown])
    first = first_sample(data, index)
    if data.times is not None and data.rate:
        first = round(data.times[data.starts[index]] * data.rate)
    axis = Axis.steps(first + start, first + stop, data.rate)
    ticks = [(tick - first, label) for tick, label in axis.ticks]
    return Axis(axis.low - first, axis.high - first, ticks, axis.label)


def _bands(spans: list[Span], channel: int) -> list[tuple[float, float]]:
    ours = [span for span in spans if span.channel in (None, channel)][:_MOST_BANDS]
    return [(span.start - 0.5, span.stop - 0.5) for span in ours]


def _trace(
    data: Sequences, index: int, channel: int, spans: list[Span], beside: int | None
) -> Chart:
    line = Line.trace(data.case(index)[:, channel])
    (start, stop), lines = _surroundings(data, index), [line]
    for first, end in ((start, 1), (int(data.lengths[index]) - 1, stop)):
        if end - first > 1:
            rows = slice(data.starts[index] + first, data.starts[index] + end)
            lines.append(Line.trace(data.values[rows, channel], first, "other"))
    values = np.concatenate([line.y for line in lines])
    unit = data.channel_units[channel] if data.channel_units else ""
    y = Axis.around(values, unit)
    if beside is not None:
        other = Line.trace(data.case(beside)[:, channel]).y
        both, widest = Axis.around(np.r_[values, other], unit), (y, Axis.around(other))
        y = both if both.high - both.low < 8 * max(a.high - a.low for a in widest) else y
    title = channel_name(data, channel).removeprefix("the ")
    x = _time_axis(data, index, start, stop - 1)
    return Chart(x, y, lines, _bands(spans, channel), title=title)


def _surroundings(data: Sequences, index: int) -> tuple[int, int]:
    """The steps to show: a window with as much again of its recording on each side."""
    length = int(data.lengths[index])
    if not data.windowed or data.sources is None:
        return 0, length
    same = data.sources == data.sources[index]
    starts = data.starts[same] - data.starts[index]
    stops = starts + data.lengths[same]
    return max(int(starts.min()), -length), min(int(stops.max()), 2 * length)


def _close_up(data: Sequences, index: int, channel: int, spans: list[Span]) -> Chart:
    margin = max(spans[0].stop - spans[0].start, 30)
    start, stop = max(spans[0].start - margin, 0), spans[0].stop + margin
    line = Line.trace(data.case(index)[start:stop, channel], start)
    x = _time_axis(data, index, start, min(stop, int(data.lengths[index])) - 1)
    x = replace(x, ticks=x.ticks[:: 1 + (len(x.ticks) > 2)])
    return Chart(x, Axis.around(line.y), [line], _bands(spans, channel), title="Close-up")


def timeline(
    windows: Sequences, scores: np.ndarray, is_positive: np.ndarray | None, channel: int
) -> list[Chart]:
    """One recording above the scores of its `windows`, in order; labelled stretches are shaded."""
    first, starts = windows.starts[0], windows.starts - windows.starts[0]
    stops = starts + windows.lengths
    signal = Line.trace(windows.values[first : first + stops[-1], channel])
    x, bands = _time_axis(windows, 0, 0, int(stops[-1]) - 1), []
    if is_positive is not None:
        edges = np.flatnonzero(np.diff(np.r_[False, is_positive, False])).reshape(-1, 2)
        bands = [(float(starts[a]), float(stops[b - 1])) for a, b in edges[:_MOST_BANDS]]
    line = Line.trace(scores, style="bold")
    line = replace(line, x=(starts + stops)[line.x] / 2)
    source = "" if windows.sources is None else f"{file_name(windows, 0)}: "
    title = f"{source}{channel_name(windows, channel)}"
    score_axis = Axis(-0.05, 1.05, [(0, "0"), (1, "1")])
    return [
        Chart(x, Axis.around(signal.y), [signal], bands, title=title, form="strip"),
        Chart(x, score_axis, [line], bands, title="Probability of each window", form="strip"),
    ]
