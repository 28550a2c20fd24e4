"""The way from sources to cases: read each file, label it, join them all, then cut."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from amsapr.data.clock import duration
from amsapr.data.sequences import Sequences
from amsapr.errors import InputError, listing
from amsapr.readers import events, labelling, windows
from amsapr.readers.cells import spelling
from amsapr.readers.gathering import gather
from amsapr.readers.parts import Part, Runs
from amsapr.readers.request import Request
from amsapr.readers.sources import find_sources

_FEW_RECORDINGS, _LONG_RECORDING = 6, 512
_LONG_GAP = 1000  # samples


@dataclass(frozen=True)
class Reading:
    """The cases, and what was inferred on the way.

    Attributes:
        data: Its `read_options` are what `like` needs to read new files in the same way.
        summary: Lines to show the user.
        incidents: From `read_whole`, where there are labels: `[incidents, 2]` first and
            past-the-last rows of `data.values`, merged and in order.
        window: In samples, where one is set; `stride` and `lead` likewise.
        incident_labels: `[incidents]` the label of each, as text.
    """

    data: Sequences
    summary: tuple[str, ...]
    incidents: np.ndarray | None = None
    window: int | None = None
    stride: int | None = None
    lead: int | None = None
    incident_labels: np.ndarray | None = None


def read_sources(named: tuple[Any, ...], request: Request) -> Reading:
    try:
        part = gather(find_sources(named, request), request)
    except OSError as error:
        raise InputError(
            f"{error.filename or 'a file'} cannot be read: {error.strerror or error}"
        ) from None
    data, incidents, cut = part.data, None, windows.Cut(None, None, None)
    if (
        request.options.event
        and not request.whole
        and (data.is_symbolic or "event" in request.given)
    ):
        data = events.cut_before_event(data, request)
    if data.is_symbolic:
        if request.whole:
            cut = windows.Cut.asked(request.without("lead"), None)
        else:
            _refuse_signal_options(request)
        data = events.compacted(data) if part.kind == "events" and not data.running else data
    elif request.whole:
        cut = windows.Cut.asked(request, data.rate)
        incidents = _incident_rows(part, request)
        gap = cut.window or request.facts.get("length", _LONG_GAP)
        data = windows.stretches(data, gap if request.split_at_gaps else None)
    else:
        data = _signal_cases(part, request)
    if not len(data):
        raise InputError(f"no case of {part.name} is left: {'; '.join(request.summary())}")
    data = _finished(data, request)
    request.notify_oddities()
    summary = (_overview(part, data), *request.summary(), *_class_counts(data))
    kinds = None if incidents is None or part.runs is None else part.runs.at(incidents[:, 0])
    return Reading(data, summary, incidents, cut.window, cut.stride, cut.lead, kinds)


def _refuse_signal_options(request: Request) -> None:
    for name in ("window", "stride", "rate", "channels", "lead"):
        if name in request.given and not (name == "lead" and request.options.event):
            raise InputError(f"`{name}` is for signals, but the data is read as symbols")


def _signal_cases(part: Part, request: Request) -> Sequences:
    """Whole recordings if each has one label, otherwise windows."""
    data, runs, options = part.data, part.runs, request.options
    if runs and options.incidents is None and np.isin(runs.changes(), data.starts).all():
        data, runs = replace(data, labels=runs.at(data.starts)), None
    is_asked = options.window or options.stride or options.lead
    if not (is_asked or (request.training and (runs is not None or _is_few_and_long(data)))):
        return data
    if data.labels is not None:
        runs = Runs(data.starts, data.labels)
        if data.groups is None and min(Counter(data.labels.tolist()).values()) > 1:
            data = replace(data, groups=data.ids)
    return windows.windowed(data, runs, request)


def _is_few_and_long(data: Sequences) -> bool:
    """Whether each class is given as one or two long recordings, too few to be the cases."""
    is_labelled = data.labels is not None and len(set(data.labels.tolist())) > 1
    return is_labelled and len(data) < _FEW_RECORDINGS and data.lengths.min() >= _LONG_RECORDING


def _incident_rows(part: Part, request: Request) -> np.ndarray | None:
    if part.runs is None:
        return None
    positive = windows.positive_labels(part.runs, len(part.data.values), request)
    if positive is None:
        request.remark(
            "the labels are not used; set `positive` or `negative`",
            listing(set(part.runs.labels)),
        )
        return None
    return windows.spans_of(part.runs, positive, part.data)


def _finished(data: Sequences, request: Request) -> Sequences:
    labels = None if data.labels is None else labelling.typed(data.labels, request)
    if request.training and labels is not None:
        classes = np.unique(labels).tolist()
        request.infer(classes=list(map(spelling, classes[: labelling.MOST_CLASSES])))
    if request.training and not data.is_symbolic:
        request.infer(sampled=data.rate, length=int(np.median(data.lengths)))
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
    if data.groups is not None:
        yield f"groups: {len(set(data.groups.tolist())):,}"
    if data.labels is not None:
        counts = sorted(Counter(data.labels.tolist()).items())
        more = f" and {len(counts) - 10} more" if len(counts) > 10 else ""
        yield "classes: " + ", ".join(f"{label} ({count:,})" for label, count in counts[:10]) + more


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
