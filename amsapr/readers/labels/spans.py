"""From a label on every sample to incidents, and to a label for each window."""

from typing import Any

import numpy as np

from amsapr.data.labels import Labels
from amsapr.data.sequences import Sequences
from amsapr.readers.labels.marking import UNANNOTATED
from amsapr.readers.labels.values import check_named_classes, named_positive
from amsapr.readers.names import ORDINARY
from amsapr.readers.parts import Runs
from amsapr.readers.request import Request
from amsapr.readers.tables.cells import spelling

_BACKGROUND = ("background", "bckg")


def with_one_background(runs: Runs, request: Request) -> Runs:
    """What nobody annotated is ordinary, like what is annotated as background."""
    present = set(runs.labels.tolist())
    usual = [label for label in present if spelling(label).lower() in ORDINARY]
    ordinary = request.options.negative or (usual[0] if len(usual) == 1 else None)
    if ordinary not in present or ordinary in request.options.positive:
        return runs
    return Runs(runs.starts, np.where(runs.labels == UNANNOTATED, str(ordinary), runs.labels))


def points_of(runs: Runs, rows: int, request: Request) -> Runs | None:
    """The annotations, if they are instants of several kinds, as heartbeats are."""
    is_marked = runs.labels != UNANNOTATED
    is_brief = np.diff(runs.starts, append=rows) == 1
    are_points = 0 < is_marked.sum() < len(is_marked) and is_brief[is_marked].mean() >= 0.9
    if request.options.lead or not are_points:
        return None
    points = Runs(runs.starts[is_marked & is_brief], runs.labels[is_marked & is_brief])
    counts = np.unique(points.labels, return_counts=True)[1]
    is_known = not request.training and request.facts.get("points")
    is_new = not request.has_model and len(counts) > 1 and counts.max() > 1
    return points if is_known or is_new else None


def ordinary_label(runs: Runs, request: Request) -> str:
    """As `negative` names it, else the one label of several that says so, else none."""
    sizes = runs.sizes(runs.starts[-1] + 2)
    usual = [label for label in sizes if label.lower() in ORDINARY - {"0"}]
    is_plain = len(usual) == 1 and (len(sizes) > 2 or usual[0].lower() in _BACKGROUND)
    # A label on one sample alone may be a slip, and is to be refused as such.
    is_plain = is_plain and min(sizes.values()) > 1
    return request.options.negative or (usual[0] if is_plain else UNANNOTATED)


def positive_labels(runs: Runs, rows: int, request: Request) -> list[str] | None:
    """The labels that make an incident. None if there are many and the user names none."""
    sizes, ordinary = runs.sizes(rows), spelling(ordinary_label(runs, request))
    check_named_classes(sizes, "sample", request)
    if request.options.positive:
        return named_positive(sizes, request)
    if set(map(spelling, sizes)) <= {"0", "1"} and ordinary != "1":
        return [label for label in sizes if spelling(label) == "1"]
    others = [label for label in sizes if spelling(label) not in (ordinary, UNANNOTATED)]
    # Annotations that leave only slivers between them are classes with no ordinary one.
    has_background = 20 * sizes[UNANNOTATED] > rows or (UNANNOTATED in sizes and len(others) < 2)
    if ordinary != UNANNOTATED or has_background:
        return others
    if len(others) != 2:
        return None
    rarer, commoner = sorted(others, key=sizes.__getitem__)
    return [Labels.choose([rarer, commoner, commoner]).positive]


def spans_of(runs: Runs, positive: list[str], data: Sequences) -> np.ndarray:
    """`[incidents, 2]` rows. Neighbours are merged, but not across two recordings."""
    starts = np.union1d(runs.starts, data.starts)
    stops = np.append(starts[1:], len(data.values))
    inside = np.isin(runs.at(starts), np.array(positive, object))
    goes_on = inside & np.append(False, inside[:-1]) & ~np.isin(starts, data.starts)
    return np.stack([starts[inside & ~goes_on], stops[inside & ~np.append(goes_on[1:], False)]], 1)


def by_middle(windows: Sequences, runs: Runs) -> tuple[np.ndarray, np.ndarray]:
    """Like the other two ways to label: each window's label, and whether it is beyond doubt."""
    starts, stops, changes = windows.starts, windows.starts + windows.lengths, runs.changes()
    is_pure = np.searchsorted(changes, starts, "right") == np.searchsorted(changes, stops)
    return runs.at((starts + stops) // 2), is_pure


def of_one_class(windows: Sequences, runs: Runs, positive: list[str]) -> np.ndarray:
    """Whether each window touches incidents of at most one label."""
    starts, stops = windows.starts, windows.starts + windows.lengths
    spans = (spans_of(runs, [label], windows[:0]) for label in positive)
    return np.sum([_covered(rows, stops) > _covered(rows, starts) for rows in spans], axis=0) <= 1


def by_overlap(windows: Sequences, runs: Runs, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Positive: half the window is in incidents, or it holds half of one. Negative: none is."""
    starts, stops = windows.starts, windows.starts + windows.lengths
    overlap = _covered(spans, stops) - _covered(spans, starts)
    if not len(spans):
        return runs.at(starts), overlap == 0
    met = spans[np.minimum(np.searchsorted(spans[:, 1], starts, "right"), len(spans) - 1)]
    is_positive = 2 * overlap >= np.minimum(windows.lengths, met[:, 1] - met[:, 0])
    beside = np.where(met[:, 0] > starts, starts, met[:, 1])
    outside = np.where(overlap == 0, (starts + stops) // 2, beside)
    rows = np.where(is_positive, np.maximum(met[:, 0], starts), outside)
    return runs.at(rows), is_positive | (overlap == 0)


def by_lead(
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


def by_any_line(data: Sequences, runs: Runs, request: Request) -> np.ndarray:
    """A case of a log is positive if any of its lines is. Lines of many kinds share one class."""
    options, sizes = request.options, runs.sizes(len(data.values))
    check_named_classes(sizes, "line", request)
    if options.positive:
        positive = named_positive(sizes, request)
        others = [label for label in sizes if label not in positive]
        ordinary = others[0] if len(others) == 1 else "other"
    else:
        usual = max(sizes, key=lambda label: (spelling(label).lower() in ORDINARY, sizes[label]))
        ordinary = options.negative or usual
        positive = [label for label in sizes if spelling(label) != spelling(ordinary)]
        request.infer(negative=ordinary)
    request.show("labels of lines", f"a case is positive if any line is not {ordinary!r}")
    spans = np.append(spans_of(runs, positive, data[:0]), [[len(data.values)] * 2], axis=0)
    met = spans[np.searchsorted(spans[:-1, 1], data.starts, "right"), 0]
    labels: Any = runs.at(np.maximum(met, data.starts))
    known = [name for name in request.facts.get("classes", ()) if name.startswith("not ")]
    if not options.positive and (known or len(positive) > 1):
        labels = known[0] if known else f"not {'ordinary' if ordinary == '-' else ordinary}"
    return np.where(met < data.starts + data.lengths, labels, ordinary).astype(object)


def _covered(spans: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """How many rows before each of `rows` are in an incident."""
    spans = np.concatenate([[[0, 0]], spans])
    last = np.searchsorted(spans[:, 0], rows, "right") - 1
    return np.cumsum(spans[:, 1] - spans[:, 0])[last] - np.maximum(spans[last, 1] - rows, 0)
