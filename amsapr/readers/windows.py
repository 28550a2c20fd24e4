"""Long recordings as labelled windows that share one buffer."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from amsapr.data.clock import duration
from amsapr.data.labels import Labels
from amsapr.data.sequences import Sequences
from amsapr.data.windows import Ending, cut_windows
from amsapr.errors import InputError, listing
from amsapr.readers.buffer import blocks
from amsapr.readers.cells import spelling
from amsapr.readers.marking import UNANNOTATED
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
        names = ("window", "stride", "lead")
        cut = cls(*(in_samples(getattr(request.options, name), rate, name) for name in names))
        is_stale = "window" in request.given and "stride" not in request.given
        return replace(cut, stride=None) if is_stale else cut


def positive_labels(runs: Runs, rows: int, request: Request) -> list[str] | None:
    """The labels that make an incident. None if there are many and the user names none."""
    present = list(dict.fromkeys(runs.labels.tolist()))
    if named := request.options.positive:
        known = set(map(spelling, present))
        if request.training and (absent := [name for name in named if spelling(name) not in known]):
            raise InputError(
                f"no sample has the label {listing(absent)}; there are {listing(present, 30)}"
            )
        return [label for label in present if spelling(label) in map(spelling, named)]
    ordinary = request.options.negative or UNANNOTATED
    others = [label for label in present if spelling(label) != spelling(ordinary)]
    if request.options.negative and request.training and others == present:
        raise InputError(f"no sample has the label {ordinary!r}; there are {listing(present, 30)}")
    sizes = np.diff(runs.starts, append=rows)
    # Annotations that leave only slivers between them are classes with no ordinary one.
    has_background = 20 * sizes[runs.labels == UNANNOTATED].sum() > rows
    if request.options.negative or has_background or (others != present and len(others) < 2):
        return others
    if {spelling(label) for label in present} <= {"0", "1"}:
        return [label for label in present if spelling(label) == "1"]
    if len(present) != 2:
        return None
    rarer, commoner = sorted(present, key=lambda label: sizes[runs.labels == label].sum())
    return [Labels.choose([rarer, commoner, commoner]).positive]


def spans_of(runs: Runs, positive: list[str], data: Sequences) -> np.ndarray:
    """`[incidents, 2]` rows. Neighbours are merged, but not across two recordings."""
    starts = np.union1d(runs.starts, data.starts)
    stops = np.append(starts[1:], len(data.values))
    inside = np.isin(runs.at(starts), np.array(positive, object))
    goes_on = inside & np.append(False, inside[:-1]) & ~np.isin(starts, data.starts)
    return np.stack([starts[inside & ~goes_on], stops[inside & ~np.append(goes_on[1:], False)]], 1)


def stretches(data: Sequences, window: int | None) -> Sequences:
    """Recordings split at each gap longer than a window, with `positions` from their start."""
    ends = data.starts + data.lengths
    sources = np.asarray(data.sources)
    if len(set(sources.tolist())) < len(data):
        sources = sources + ":" + data.ids
    data = replace(data, sources=sources, positions=np.zeros(len(data), np.int64))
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
        raise InputError(f"{sources[empty[0]]} is empty: it has no values, or only NaN")
    return replace(
        data[case], starts=starts, lengths=lengths, positions=starts - data.starts[case]
    )[kept]


def windowed(data: Sequences, runs: Runs | None, request: Request) -> Sequences:
    positive = None if runs is None else positive_labels(runs, len(data.values), request)
    spans = None if runs is None or positive is None else spans_of(runs, positive, data)
    asked = Cut.asked(request, data.rate)
    if asked.lead and request.training and spans is None:
        raise InputError("`lead` needs incidents: give `incidents`, or `label` and `positive`")
    window = asked.window or _usual_window(data, runs, spans, asked.lead)
    stride = asked.stride or _usual_stride(data, window, asked.lead)
    request.infer(window=str(window), stride=str(stride), lead=asked.lead and str(asked.lead))
    is_many = not request.options.positive and len(positive or ()) > 1
    if is_many:
        request.infer(negative=request.options.negative or UNANNOTATED)
    elif not request.options.negative:
        request.infer(positive=list(request.options.positive or positive or ()) or None)
    request.show("window", f"{_length(window, data.rate)}, every {_length(stride, data.rate)}")
    if asked.lead:
        request.show("lead", f"up to {_length(asked.lead, data.rate)} before an incident")
    windows, ends = _slide(stretches(data, window), window, stride, request)
    if runs is None:
        return windows
    if spans is None:
        labels, is_clear = _by_middle(windows, runs)
    elif asked.lead:
        labels, is_clear = _by_lead(windows, runs, spans, asked.lead, ends)
    else:
        labels, is_clear = _by_overlap(windows, runs, spans)
    if is_many and not asked.lead:
        is_clear &= _of_one_class(windows, runs, positive or [])
    windows = replace(windows, labels=labels)
    if not request.training:
        if not (request.as_test and is_clear.any()):
            return windows
    elif spans is not None and positive is not None:
        request.show("incidents", f"{len(spans):,}")
        _check_classes(windows[is_clear], positive, len(spans), window)
    else:
        _check_labels_remain(windows[is_clear], runs, window)
    if unclear := np.count_nonzero(~is_clear):
        reason = "touch an incident or end too late" if asked.lead else "straddle a change of label"
        request.show("windows left out", f"{unclear:,} that {reason}")
    return windows[is_clear]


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
            request.remark(
                "stretches shorter than a window are left out",
                f"{parts.name(index)} from sample {np.asarray(parts.positions)[index]}",
            )
    ending: Ending = "drop" if request.training else "cover"
    cut, case, offsets = cut_windows(parts, window, stride, ending=ending)
    positions = np.asarray(cut.positions) + offsets
    ids = np.asarray(cut.ids) + "@" + positions.astype(str).astype(object)
    windows = replace(cut, positions=positions, ids=ids, windowed=True)
    return windows, (parts.starts + parts.lengths)[case]


def _by_middle(windows: Sequences, runs: Runs) -> tuple[np.ndarray, np.ndarray]:
    """Like the other two ways to label: each window's label, and whether it is beyond doubt."""
    starts, stops, changes = windows.starts, windows.starts + windows.lengths, runs.changes()
    is_pure = np.searchsorted(changes, starts, "right") == np.searchsorted(changes, stops)
    return runs.at((starts + stops) // 2), is_pure


def _of_one_class(windows: Sequences, runs: Runs, positive: list[str]) -> np.ndarray:
    """Whether each window touches incidents of at most one label."""
    starts, stops = windows.starts, windows.starts + windows.lengths
    spans = (spans_of(runs, [label], windows[:0]) for label in positive)
    return sum(_covered(rows, stops) > _covered(rows, starts) for rows in spans) <= 1


def _by_overlap(windows: Sequences, runs: Runs, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Positive: half the window is in incidents, or it holds half of one. Negative: none is."""
    starts, stops = windows.starts, windows.starts + windows.lengths
    overlap = _covered(spans, stops) - _covered(spans, starts)
    if not len(spans):
        return runs.at(starts), overlap == 0
    met = spans[np.minimum(np.searchsorted(spans[:, 1], starts, "right"), len(spans) - 1)]
    is_positive = 2 * overlap >= np.minimum(windows.lengths, met[:, 1] - met[:, 0])
    outside = np.where(
        overlap == 0, (starts + stops) // 2, np.where(met[:, 0] > starts, starts, met[:, 1])
    )
    rows = np.where(is_positive, np.maximum(met[:, 0], starts), outside)
    return runs.at(rows), is_positive | (overlap == 0)


def _by_lead(
    windows: Sequences, runs: Runs, spans: np.ndarray, lead: int, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Positive: an incident starts within `lead` of the window's end, with no long gap between."""
    starts, stops = windows.starts, windows.starts + windows.lengths
    onsets = np.append(spans[:, 0], np.iinfo(np.int64).max)
    onset = onsets[np.searchsorted(onsets, stops)]
    is_positive = (onset - stops < lead) & (onset < ends)
    is_apart = _covered(spans, stops) == _covered(spans, starts)
    labels = runs.at(np.where(is_positive, onset, (starts + stops) // 2))
    return labels, is_apart & (is_positive | (stops + lead <= ends))


def _covered(spans: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """How many rows before each of `rows` are in an incident."""
    spans = np.concatenate([[[0, 0]], spans])
    last = np.searchsorted(spans[:, 0], rows, "right") - 1
    return np.cumsum(spans[:, 1] - spans[:, 0])[last] - np.maximum(spans[last, 1] - rows, 0)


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


def _check_classes(windows: Sequences, positive: list[str], incidents: int, window: int) -> None:
    counts = Counter(label in positive for label in np.asarray(windows.labels).tolist())
    if incidents and len(counts) < 2:
        raise InputError(
            f"no window of {window:,} samples lies {'outside' if counts[True] else 'in or before'} "
            "an incident; set a shorter `window` or `stride`"
        )


def _check_labels_remain(windows: Sequences, runs: Runs, window: int) -> None:
    """A third label that is too brief for any window must not vanish; it may be a slip."""
    present = list(dict.fromkeys(runs.labels.tolist()))
    if len(present) > 2 >= len(kept := set(np.asarray(windows.labels).tolist())):
        raise InputError(
            f"the samples have {len(present)} labels, {listing(present)}, of which "
            f"{listing(label for label in present if label not in kept)} fill no window of "
            f"{window:,} samples; correct them, or name the positive ones with `positive`"
        )


def _length(samples: int, rate: float | None) -> str:
    return f"{samples:,} samples" + (f" ({duration(samples, rate)})" if rate else "")
