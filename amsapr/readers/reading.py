"""The way from sources to cases: read each file, label it, join them all, then cut."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from amsapr.data.clock import duration
from amsapr.data.sequences import Sequences
from amsapr.errors import InputError, listing
from amsapr.readers import windows
from amsapr.readers.gathering import gather
from amsapr.readers.labels import spans
from amsapr.readers.labels.values import check_named_classes, typed
from amsapr.readers.parts import Part, Runs
from amsapr.readers.request import Request
from amsapr.readers.source import Source
from amsapr.readers.symbols import outcomes, sessions
from amsapr.readers.symbols.attributes import with_attributes
from amsapr.readers.symbols.background import with_background
from amsapr.readers.tables.cells import spelling

_FEW_RECORDINGS, _LONG_RECORDING, _LONG_LOG = 6, 512, 100
_LONG_GAP = 1000  # samples, where no window or model says
_CLASSES_KEPT = 1000


@dataclass(frozen=True)
class Reading:
    """The cases, and what was inferred on the way.

    Attributes:
        data: Its `read_options` are what `like` needs to read new files in the same way.
        summary: Lines to show the user.
        incidents: From `read_whole`, where there are labels: `[incidents, 2]` first and
            past-the-last rows of `data.values`, merged and in order.
        window: In steps, where one is set; `stride` and `lead` likewise.
        incident_labels: `[incidents]` the label of each, as text.
        columns: The name, the role and the reason for it, of each column of the first table.
    """

    data: Sequences
    summary: tuple[str, ...]
    incidents: np.ndarray | None = None
    window: int | None = None
    stride: int | None = None
    lead: int | None = None
    incident_labels: np.ndarray | None = None
    columns: tuple[tuple[str, str, str], ...] = ()


def read_sources(sources: list[Source], request: Request) -> Reading:
    part = gather(sources, request)
    incidents, cut = None, windows.Cut(None, None, None)
    if request.options.event and not part.data.is_symbolic and "event" in request.given:
        raise InputError("`event` is for event logs and symbols; for signals, use `incidents`")
    if request.whole:
        data, cut = _whole(part, request)
        incidents = _incident_rows(part, request)
    else:
        data = (_symbol_cases if part.data.is_symbolic else _signal_cases)(part, request)
    if request.as_sent and part.is_stream:
        data = replace(data, ids=None)
    if request.options.background and (request.training or request.as_test):
        data = with_background(data, request)
    if not len(data):
        raise InputError(f"no case of {part.name} is left: {'; '.join(request.summary())}")
    if request.training and not data.lengths.all():
        empty = data.name(int(data.lengths.argmin()))
        raise InputError(f"the case {empty} of {part.name} is empty")
    data = _finished(data, part, request)
    request.notify_oddities()
    summary = (_overview(part, data), *request.summary(), *_class_counts(data))
    kinds = None if incidents is None or part.runs is None else part.runs.at(incidents[:, 0])
    columns = tuple(request.columns)
    return Reading(data, summary, incidents, cut.window, cut.stride, cut.lead, kinds, columns)


def _whole(part: Part, request: Request) -> tuple[Sequences, windows.Cut]:
    data = part.data
    if data.is_symbolic:
        request.use(*(names := ("window", "stride", "lead")), "keep_endings")
        in_time = [name for name in names if not str(getattr(request.options, name)).isdecimal()]
        cut = windows.Cut.asked(request.without(*in_time), None)
        return outcomes.compacted(with_attributes(data, request)), cut
    cut = windows.Cut.asked(request, data.rate)
    gap = cut.window or request.facts.get("length", _LONG_GAP)
    return windows.stretches(data, gap if request.split_at_gaps else None), cut


def _symbol_cases(part: Part, request: Request) -> Sequences:
    """Sequences or sessions, or windows of them; before the `event`, if there is one."""
    data, options = with_attributes(part.data, request), request.options
    if options.event:
        return outcomes.cut_before_event(data, request)
    is_stream = part.is_stream and request.training and len(data) < _FEW_RECORDINGS
    is_long = is_stream and (part.runs is not None or _is_few_and_long(data, _LONG_LOG))
    data = outcomes.compacted(data) if part.kind == "events" else data
    if part.kind == "events" and (options.window or options.stride or is_long):
        if data.groups is None and len(data) >= _FEW_RECORDINGS:
            data = replace(data, groups=data.ids)
        data = sessions.windowed(data, request)
    return replace(data, labels=spans.by_any_line(data, part.runs, request)) if part.runs else data


def _signal_cases(part: Part, request: Request) -> Sequences:
    """Whole recordings if each has one label, otherwise windows."""
    data, runs, options = part.data, part.runs, request.options
    if runs and (points := spans.points_of(runs, len(data.values), request)):
        return windows.around(data, points, request)
    runs = runs and spans.with_one_background(runs, request)
    if runs and options.incidents is None and np.isin(runs.changes(), data.starts).all():
        data, runs = replace(data, labels=runs.at(data.starts)), None
    is_asked = options.window or options.stride or options.lead
    is_needed = request.training and (runs is not None or _is_few_and_long(data, _LONG_RECORDING))
    if not (is_asked or is_needed):
        return data
    if data.labels is not None:
        runs = Runs(data.starts, data.labels)
        if data.groups is None and min(Counter(data.labels.tolist()).values()) > 1:
            data = replace(data, groups=data.ids)
    return windows.windowed(data, runs, request)


def _is_few_and_long(data: Sequences, shortest: int) -> bool:
    """Whether each class is given as one or two long recordings, too few to be the cases."""
    is_labelled = data.labels is not None and len(set(data.labels.tolist())) > 1
    return is_labelled and len(data) < _FEW_RECORDINGS and data.lengths.min() >= shortest


def _incident_rows(part: Part, request: Request) -> np.ndarray | None:
    if part.runs is None:
        return None
    runs = spans.with_one_background(part.runs, request)
    positive = spans.positive_labels(runs, len(part.data.values), request)
    if positive is None:
        labels = listing(set(runs.labels))
        request.remark("the labels are not used; set `positive` or `negative`", labels)
        return None
    return spans.spans_of(runs, positive, part.data)


def _finished(data: Sequences, part: Part, request: Request) -> Sequences:
    labels = None if data.labels is None else typed(data.labels, request)
    classes = [] if labels is None else list(map(spelling, np.unique(labels).tolist()))
    if request.training:
        check_named_classes(classes, "case", request)
        request.infer(classes=classes[:_CLASSES_KEPT] or None)
    if request.training and not data.is_symbolic:
        request.infer(sampled=data.rate, length=int(np.median(data.lengths)))
    request.check_all_used(f"read as {request.inferred.get('layout', part.kind)}, from {part.name}")
    request.infer(channels=data.channels and list(data.channels))
    groups = None if data.groups is None else data.groups.astype(str)
    return replace(data, labels=labels, groups=groups, read_options=request.saved())


def _overview(part: Part, data: Sequences) -> str:
    low, high = data.lengths.min(), data.lengths.max()
    length = f"{low:,}" if low == high else f"{low:,} to {high:,}"
    files = len(set(np.asarray(part.data.sources).tolist()))
    origin = part.name if files == 1 else f"{files:,} files"
    if data.vocabulary is not None:
        content = f"{length} steps over {_count(len(data.vocabulary), 'symbol')}"
    else:
        content = f"{length} samples, {_count(data.values.shape[1], 'channel')}"
        content += f" ({listing(data.channels, 8)})" if data.channels else ""
        if data.rate and data.rate < 1:
            content += f", one every {duration(1, data.rate)}"
        elif data.rate:
            content += f", at {data.rate:g} Hz"
    return f"{_count(len(data), 'window' if data.windowed else 'case')} from {origin}: {content}"


def _class_counts(data: Sequences) -> Iterator[str]:
    for owner, attributes in (("cases", data.case_attributes), ("events", data.step_attributes)):
        if attributes:
            yield f"attributes of {owner}: {listing(attributes)}"
    if data.groups is not None:
        yield f"groups: {len(set(data.groups.tolist())):,}"
    if data.labels is not None:
        counts = sorted(Counter(data.labels.tolist()).items())
        more = f" and {len(counts) - 10} more" if len(counts) > 10 else ""
        yield "classes: " + ", ".join(f"{label} ({count:,})" for label, count in counts[:10]) + more


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
