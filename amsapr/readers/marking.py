"""The labels that incidents and annotations give a recording's rows."""

import itertools
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from amsapr.errors import InputError, listing
from amsapr.readers.clock import from_spreadsheet, seconds
from amsapr.readers.incidents import Incident, Incidents
from amsapr.readers.parts import Part, Runs
from amsapr.readers.request import Request
from amsapr.readers.text import stem

UNANNOTATED = "unannotated"
_SLACK = 1e-6  # of a sample, so that 4.1 s at 160 Hz is sample 656


def labelled_by(part: Part, incidents: Incidents, request: Request, *, alone: bool) -> Part:
    """The recordings with a label on every row. `alone`: no other file is being read."""
    if part.data.is_symbolic or part.texts:
        raise InputError(f"`incidents` are for recordings, but {part.name} holds {part.kind}")
    positive, are_own = request.options.positive, incidents.name == part.name
    inside = next(iter(positive), "1") if not incidents.texts else "1"
    outside = UNANNOTATED if are_own or incidents.texts - {"0", "1"} or inside == "0" else "0"
    outside = (
        request.options.negative if not incidents.texts and request.options.negative else outside
    )
    spans = [
        (*rows, incident.text or inside)
        for case in range(len(part.data))
        for incident in _of_case(part, case, incidents, alone and len(part.data) == 1)
        if (rows := _rows(incident, part, case, request))
    ]
    if not incidents.texts and any(a[1] > b[0] for a, b in itertools.pairwise(sorted(spans))):
        request.remark("incidents that overlap are merged", part.name)
    runs = _painted(spans, len(part.data.values), outside, positive)
    return replace(part, runs=runs).with_data(labels=None)


def _of_case(part: Part, case: int, incidents: Incidents, alone: bool) -> list[Incident]:
    """Those that name the case, its file or its group, and those that name nothing."""
    listed = incidents.by_recording
    shared = listed.get(None, [])
    if not alone and any(not isinstance(incident.start, np.datetime64) for incident in shared):
        raise InputError(
            f"{incidents.name} does not say which recording each incident is in; "
            "add a column 'file' or 'case'"
        )
    name = next((name for name in _names_of(part, case, listed) if name in listed), None)
    if name is None and incidents.is_complete:
        raise InputError(
            f"{incidents.name} does not list {part.name}; it lists {listing(listed, 3)}"
        )
    incidents.unclaimed -= {name}
    return shared + (listed[name] if name else [])


def _names_of(part: Part, case: int, listed: Iterable[str | None]) -> Iterator[str]:
    """What a list of incidents may call the case, the most exact first."""
    path = Path(os.path.abspath(part.name))
    yield from (part.data.name(case), part.name, str(path))
    for first in range(1, len(path.parts)):
        yield (tail := "/".join(path.parts[first:]))
        yield tail.removesuffix(".gz")
    yield stem(path)
    if part.data.groups is not None:
        yield part.data.groups[case]
    # The file may have been moved out of the folder that the list knows it in.
    if len(moved := [name for name in listed if name and name.endswith("/" + path.name)]) == 1:
        folder = Path(moved[0]).parent.name
        yield from [] if (path.parent.parent / folder / path.name).exists() else moved


def _rows(incident: Incident, part: Part, case: int, request: Request) -> tuple[int, int] | None:
    """The incident's first and past-the-last rows. An instant gets the row at or after it."""
    data = part.data
    offset, length = int(data.starts[case]), int(data.lengths[case])
    start, end = _on_own_clock(incident, part, case, request)
    if data.times is None or incident.in_samples:
        scale = 1 if incident.in_samples else data.rate or 1
        first = int(np.ceil(start * scale - _SLACK))
        last = end * scale
        stop = (
            int(np.floor(last + _SLACK)) + 1
            if incident.includes_end
            else int(np.ceil(last - _SLACK))
        )
        is_outside = first >= length or end < 0
    else:
        # An hour that repeats is taken at its first pass.
        times = np.maximum.accumulate(data.times[offset : offset + length])
        first = int(np.searchsorted(times, start))
        stop = int(np.searchsorted(times, end, "right" if incident.includes_end else "left"))
        is_outside = first == length or end < times[0]
    if is_outside:
        request.remark("incidents that lie outside the data are passed over", incident.place)
        return None
    first = max(first, 0)
    return offset + first, offset + min(max(stop, first + 1), length)


def _on_own_clock(incident: Incident, part: Part, case: int, request: Request) -> tuple[Any, Any]:
    """The start and end as the recording counts time: by its `times`, or in seconds from 0."""
    times, pair = part.data.times, np.array([incident.start, incident.end])
    is_dated = times is not None and times.dtype.kind == "M"
    if pair.dtype.kind == "M":
        if not is_dated and part.start is None:
            raise InputError(
                f"{incident.place} gives dates, but {part.name} has none; "
                "give seconds from the start, or sample numbers"
            )
        if incident.is_zoned != (part.data.zone is not None):
            request.remark(
                "only one of a recording and its incidents has a time zone; the other is UTC",
                incident.place,
            )
        return tuple(pair if is_dated else seconds(pair - part.start))
    if incident.origin is not None and part.start is not None:
        pair = pair + seconds(incident.origin - part.start)
    if is_dated and not incident.in_samples:
        first, last = np.asarray(times)[part.data.starts[case] + [0, part.data.lengths[case] - 1]]
        dates = from_spreadsheet(np.minimum(pair, 1e6))
        if dates[0] <= last and first <= dates[1] and dates[0] > first - np.timedelta64(366, "D"):
            request.remark("numbers are read as spreadsheet dates", incident.place)
            return tuple(dates)
        request.show("incident times", "seconds from the recording's start")
        pair = first + np.rint(pair * 1e6).astype("m8[us]")
    elif times is None and not part.data.rate:
        request.show("incident times", "sample numbers from 0")
    return tuple(pair)


def _painted(
    spans: list[tuple[int, int, str]], rows: int, outside: str, positive: tuple[str, ...]
) -> Runs:
    """Where annotations overlap, a positive one wins, and then the shorter."""
    edges = np.unique([0, *(row for start, stop, _ in spans for row in (start, stop))])
    labels = np.full(len(edges), outside, object)
    for start, stop, text in sorted(spans, key=lambda s: (s[2] in positive, s[0] - s[1])):
        labels[np.searchsorted(edges, start) : np.searchsorted(edges, stop)] = text
    return Runs(edges[edges < rows], labels[edges < rows])
