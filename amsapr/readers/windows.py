"""Long recordings as labelled windows that share one buffer."""

from dataclasses import dataclass, replace

import numpy as np

from amsapr.data.buffer import blocks
from amsapr.data.clock import duration
from amsapr.data.sequences import Sequences
from amsapr.data.windows import Ending, cut_windows
from amsapr.errors import InputError, listing
from amsapr.readers.labels import spans as labelling
from amsapr.readers.labels.marking import UNANNOTATED
from amsapr.readers.parts import Runs
from amsapr.readers.request import Request
from amsapr.readers.timing import in_samples, spacing_of, steps_outside

_SHORTEST, _LONGEST = 16, 4096
_ENOUGH_WINDOWS = 20_000


@dataclass(frozen=True)
class Cut:
    """In samples."""

    window: int | None
    stride: int | None
    lead: int | None

    @classmethod
    def asked(cls, request: Request, rate: float | None) -> "Cut":
        request.use(*(names := ("window", "stride", "lead")))
        return cls(*(in_samples(getattr(request.options, name), rate, name) for name in names))


def as_own_sources(data: Sequences) -> Sequences:
    """Cases about to be cut into windows, each of which is then a source."""
    sources = np.asarray(data.sources)
    if len(set(sources.tolist())) < len(data):
        sources = sources + ":" + data.ids
    return replace(data, sources=sources, positions=np.zeros(len(data), np.int64))


def stretches(data: Sequences, window: int | None) -> Sequences:
    """Recordings split at each gap longer than a window, with `positions` from their start."""
    data, ends = as_own_sources(data), data.starts + data.lengths
    if window is None:
        return data
    holes = _holes(data.values, window)
    breaks = [data.starts, ends, holes.ravel()]
    if data.times is not None:
        spacing = 1 / data.rate if data.rate else spacing_of(data.times, data.starts) or np.inf
        breaks.append(steps_outside(data.times, data.starts, -np.inf, (window + 1) * spacing))
    edges = np.unique(np.concatenate(breaks))
    starts, lengths = edges[:-1], np.diff(edges)
    case = np.searchsorted(data.starts, starts, "right") - 1
    kept = (starts < ends[case]) & (np.searchsorted(holes.ravel(), starts, "right") % 2 == 0)
    if (empty := np.setdiff1d(np.arange(len(data)), case[kept])).size:
        raise InputError(
            f"{np.asarray(data.sources)[empty[0]]} is empty: it has no values, or only NaN"
        )
    positions = starts - data.starts[case]
    return replace(data[case], starts=starts, lengths=lengths, positions=positions)[kept]


def windowed(data: Sequences, runs: Runs | None, request: Request) -> Sequences:
    positive = None if runs is None else labelling.positive_labels(runs, len(data.values), request)
    spans = None if runs is None or positive is None else labelling.spans_of(runs, positive, data)
    asked = Cut.asked(request, data.rate)
    if asked.lead and request.training and spans is None:
        raise InputError("`lead` needs incidents: give `incidents`, or `label` and `positive`")
    is_many = not request.options.positive and len(positive or ()) > 1
    window = asked.window or _usual_window(data, runs, None if is_many else spans, asked.lead)
    stride = asked.stride or _usual_stride(data, window, asked.lead)
    request.infer(window=str(window), stride=str(stride), lead=asked.lead and str(asked.lead))
    if is_many and runs is not None:
        request.infer(negative=labelling.ordinary_label(runs, request))
    elif not request.options.negative:
        request.infer(positive=list(request.options.positive or positive or ()) or None)
    request.show("window", f"{_length(window, data.rate)}, every {_length(stride, data.rate)}")
    if asked.lead:
        request.show("lead", f"up to {_length(asked.lead, data.rate)} before an incident")
    windows, ends = _slide(stretches(data, window), window, stride, request)
    if runs is None:
        return windows
    if spans is None:
        labels, is_clear = labelling.by_middle(windows, runs)
    elif asked.lead:
        labels, is_clear = labelling.by_lead(windows, runs, spans, asked.lead, ends)
    else:
        labels, is_clear = labelling.by_overlap(windows, runs, spans)
    if is_many and not asked.lead:
        is_clear &= labelling.of_one_class(windows, runs, positive or [])
    if spans is None:  # a sliver between annotations is no class
        is_clear &= labels != UNANNOTATED
    windows = replace(windows, labels=labels)
    if request.training:
        if spans is not None:
            request.show("incidents", f"{len(spans):,}")
        if spans is not None and len(spans):
            _check_classes(set(labels[is_clear]), positive or [], window)
        if spans is None or is_many:
            _check_labels_remain(set(labels[is_clear]), runs, window)
    elif not (request.as_test and is_clear.any()):
        return windows
    if unclear := np.count_nonzero(~is_clear):
        reason = "touch an incident or end too late" if asked.lead else "straddle a change of label"
        request.show("windows left out", f"{unclear:,} that {reason}")
    return windows[is_clear]


def around(data: Sequences, points: Runs, request: Request) -> Sequences:
    """One window centred on each point. In new data one near an edge is moved, not left out."""
    asked = Cut.asked(request, data.rate)
    usual = np.median(np.diff(points.starts)) if len(points.starts) > 1 else _SHORTEST
    window = asked.window or 1 << (int(np.clip(usual, _SHORTEST, _LONGEST)).bit_length() - 1)
    # A scan slides along, and must not step over the middle of a window.
    request.infer(window=str(window), stride=str(asked.stride or max(window // 16, 1)), points=True)
    request.show("window", f"{_length(window, data.rate)}, around each annotation")
    parts = stretches(data, window)
    part = np.maximum(np.searchsorted(parts.starts, points.starts, "right") - 1, 0)
    cut = parts[part]
    centred = points.starts - window // 2 - cut.starts
    offsets = np.clip(centred, 0, np.maximum(cut.lengths - window, 0))
    fits = (offsets == centred) & (cut.lengths >= window)
    cut = replace(cut, starts=cut.starts + offsets, lengths=np.minimum(cut.lengths, window))
    windows = replace(placed(cut, offsets), labels=points.labels)
    if (request.training or request.as_test) and not fits.all():
        request.show("annotations left out", f"{(~fits).sum():,} too near an end or a gap")
        return windows[fits]
    return windows


def _usual_window(
    data: Sequences, runs: Runs | None, spans: np.ndarray | None, lead: int | None
) -> int:
    """A power of two: up to half a typical incident, or up to the lead time."""
    longest = int(np.median(data.lengths)) // 8
    if lead:
        size = lead
    elif runs is None or len(runs.starts) <= len(data):
        size = longest // 4
    elif spans is not None and len(spans):
        size = int(np.median(spans[:, 1] - spans[:, 0])) // 2
    else:
        size = int(np.median(np.diff(runs.starts, append=len(data.values)))) // 2
    size = min(max(size, _SHORTEST), _LONGEST, max(longest, 4))
    return 1 << (size.bit_length() - 1)


def _usual_stride(data: Sequences, window: int, lead: int | None) -> int:
    stride = min(max(window // 4, int(data.lengths.sum()) // _ENOUGH_WINDOWS, 1), window)
    return min(stride, lead or stride)


def _slide(
    parts: Sequences, window: int, stride: int, request: Request
) -> tuple[Sequences, np.ndarray]:
    """The windows, and the row where each one's stretch ends. New data has no sample left over."""
    room = parts.lengths - window
    if request.training:
        if room.max() < 0:
            raise InputError(
                f"a window of {window:,} samples is longer than the longest unbroken recording, "
                f"{parts.lengths.max():,}; set a shorter `window`"
            )
        for index in np.flatnonzero(room < 0).tolist():
            place = f"{parts.name(index)} from sample {np.asarray(parts.positions)[index]}"
            request.remark("stretches shorter than a window are left out", place)
    ending: Ending = "drop" if request.training else "cover"
    cut, case, offsets = cut_windows(parts, window, stride, ending=ending)
    return placed(cut, offsets), (parts.starts + parts.lengths)[case]


def placed(windows: Sequences, offsets: np.ndarray) -> Sequences:
    positions = np.asarray(windows.positions) + offsets
    ids = np.asarray(windows.ids) + "@" + positions.astype(str).astype(object)
    return replace(windows, positions=positions, ids=ids, windowed=True)


def _holes(values: np.ndarray, shortest: int) -> np.ndarray:
    """`[holes, 2]` rows: runs of at least `shortest` samples that have no value in any channel."""
    edges, previous = [], False
    for block in blocks(values) if values.dtype.kind == "f" else ():
        empty = np.isnan(values[block, 0])
        if empty.any():
            empty = np.isnan(values[block]).all(axis=1)
        edges.append(np.flatnonzero(np.diff(empty, prepend=previous)) + block.start)
        previous = bool(empty[-1])
    holes = np.concatenate([*edges, np.array([len(values)] * previous, np.int64)]).reshape(-1, 2)
    return holes[holes[:, 1] - holes[:, 0] >= shortest]


def _check_classes(kept: set[str], positive: list[str], window: int) -> None:
    if kept.isdisjoint(positive) or len(kept) < 2:
        where = "in or before" if kept.isdisjoint(positive) else "outside"
        raise InputError(
            f"no window of {window:,} samples lies {where} an incident; "
            "set a shorter `window` or `stride`"
        )


def _check_labels_remain(kept: set[str], runs: Runs, window: int) -> None:
    """A third label that is too brief for any window must not vanish; it may be a slip."""
    present = [label for label in dict.fromkeys(runs.labels.tolist()) if label != UNANNOTATED]
    if len(present) > 2 >= len(kept):
        raise InputError(
            f"the samples have {len(present)} labels, {listing(present)}, of which "
            f"{listing(label for label in present if label not in kept)} fill no window of "
            f"{window:,} samples; correct them, or name the positive ones with `positive`"
        )


def _length(samples: int, rate: float | None) -> str:
    return f"{samples:,} samples" + (f" ({duration(samples, rate)})" if rate else "")
