"""Lists of incidents: a table, JSON, pairs in Python, or EDF annotations."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from amsapr.errors import InputError, listing
from amsapr.readers.cells import key
from amsapr.readers.clock import Clock
from amsapr.readers.edf import open_edf
from amsapr.readers.labelling import checked_labels
from amsapr.readers.names import is_identifier
from amsapr.readers.request import Request
from amsapr.readers.table import Table
from amsapr.readers.text import open_text


@dataclass(frozen=True)
class Incident:
    """Times are datetime64, or seconds, or where `in_samples` the rows from 0.

    Attributes:
        place: Where it is written, for messages.
        recording: The file or case that it belongs to, if it says.
        includes_end: A sample at `end` is part of it.
        origin: The time from which seconds count, if not from the recording's start.
    """

    start: Any
    end: Any
    place: str
    text: str | None = None
    recording: str | None = None
    includes_end: bool = True
    in_samples: bool = False
    is_zoned: bool = False
    origin: np.datetime64 | None = None


class Incidents:
    """A list of incidents, by the recording that each belongs to.

    Attributes:
        by_recording: Under None are those that name no recording.
        is_complete: The list names every recording, even those with no incident.
        unclaimed: The named recordings that no file or case has matched yet.
    """

    def __init__(
        self, name: str, found: list[Incident], listed: Iterable[str] | None = None
    ) -> None:
        self.name, self.is_complete = name, listed is not None
        self.texts = {incident.text for incident in found if incident.text}
        self.by_recording: dict[str | None, list[Incident]] = {key: [] for key in listed or ()}
        for incident in found:
            self.by_recording.setdefault(incident.recording or None, []).append(incident)
        self.unclaimed = {name for name in self.by_recording if name}


def from_annotations(
    annotations: list[tuple[float, float, str]], file: str, origin: Any = None
) -> Incidents:
    found = [
        Incident(
            start, end, f"{file}, {text!r} at {start:g} s", text, includes_end=False, origin=origin
        )
        for start, end, text in annotations
    ]
    return Incidents(file, found)


def from_edf(path: Path) -> Incidents:
    _, annotations, start = open_edf(path)
    return from_annotations(annotations, str(path), start)


def from_json(path: Path, request: Request) -> Incidents:
    """A list of [start, end] pairs, or such a list for each file, as NAB has."""
    with open_text(path) as file:
        try:
            content = json.load(file)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{path}, line {error.lineno}, column {error.colno}: {error.msg}"
            ) from None
    if not isinstance(content, dict):
        return from_pairs(content, str(path), request)
    found = [
        replace(incident, recording=name)
        for name, pairs in content.items()
        for incident in _pairs(pairs, f"{path}, {name}", request)
    ]
    return Incidents(str(path), found, content)


def from_pairs(pairs: Any, name: str, request: Request) -> Incidents:
    return Incidents(name, _pairs(pairs, name, request))


def _pairs(pairs: Any, name: str, request: Request) -> list[Incident]:
    try:
        pairs = [(p["start"], p["end"]) if isinstance(p, dict) else p for p in pairs]
        texts = [str(time) for start, end in pairs for time in (start, end)]
    except (TypeError, ValueError, KeyError):
        raise InputError(f"{name}: expected a list of [start, end] pairs") from None
    places = [f"{name}, incident {number + 1}" for number in range(len(pairs))]
    return _parsed(texts, places, "", request)


def from_table(table: Table) -> Incidents:
    start, end, duration = _time_columns(table)
    recording, label = (
        _recording_column(table),
        next(iter(table.named("label") + table.named("annotation")), None),
    )
    columns = table.load(numbers=duration, texts=[start, end, recording, label])
    texts = np.stack([columns.texts[start].at(), columns.texts[end].at()], axis=1).ravel().tolist()
    places = [table.place(line) for line in columns.lines]
    found = _parsed(texts, places, table.names[start], table.request)
    if duration:
        table.request.show("incident durations", "in seconds")
        found = list(map(_lasting, found, columns.numbers[:, 0]))
    in_samples = any(word in key(table.names[start]) for word in ("sample", "index", "row"))
    labels, nothing = checked_labels(table, columns, label), [None] * len(found)
    names = nothing if recording is None else columns.texts[recording].at()
    details = zip(found, labels.at() if labels else nothing, names, strict=True)
    found = [
        replace(i, text=text, recording=name, in_samples=in_samples) for i, text, name in details
    ]
    return Incidents(table.name, found)


def _time_columns(table: Table) -> tuple[int, int, list[int]]:
    """The start, the end (or the start again) and, in place of an end, the duration."""
    starts, ends, durations = (table.named(role) for role in ("start", "end", "duration"))
    if starts and (ends or durations):
        return starts[0], (ends or starts)[0], [] if ends else durations[:1]
    for wanted in ("date", "number"):
        if len(timed := [c for c in range(table.width) if table.kind(c) == wanted]) == 2:
            return timed[0], timed[1], []
    dated = [c for c in range(table.width) if table.kind(c) == "date"]
    numbers = [c for c in range(table.width) if table.kind(c) == "number"]
    if len(dated) == 1 and all(table.has_header and is_identifier(table.names[c]) for c in numbers):
        table.request.show("incident times", "one each, so each is an instant")
        return dated[0], dated[0], []
    raise InputError(
        f"{table.name} needs the columns 'start' and 'end'; it has {listing(table.names)}"
    )


def _recording_column(table: Table) -> int | None:
    if not table.has_header:
        return next((c for c in range(table.width) if table.kind(c) == "text"), None)
    named = table.named("file") + table.named("case") + table.named("group")
    # A plain id is the incident's own.
    return next((column for column in named if key(table.names[column]) != "id"), None)


def _parsed(texts: list[str], places: list[str], column: str, request: Request) -> list[Incident]:
    """`texts` are each incident's start and end in turn."""
    if not texts:
        return []
    clock = Clock(column, request.options.decimal, request)
    clock.add(texts, lambda index: places[index // 2])
    times = clock.times().reshape(-1, 2)
    found = []
    for (start, end), place, last in zip(times, places, texts[1::2], strict=True):
        if end < start:
            raise InputError(f"{place}: the incident ends at {end}, before it starts at {start}")
        if times.dtype.kind == "M" and ":" not in last and not last.replace(".", "").isdigit():
            end += np.timedelta64(1, "D") - np.timedelta64(1, "us")  # a bare date is all that day
        found.append(Incident(start, end, place, is_zoned=clock.is_zoned))
    return found


def _lasting(incident: Incident, duration: float) -> Incident:
    if not duration >= 0:
        raise InputError(f"{incident.place}: the duration is missing or negative")
    is_dated = isinstance(incident.start, np.datetime64)
    length = np.timedelta64(round(duration * 1e6), "us") if is_dated else duration
    return replace(incident, end=incident.start + length, includes_end=False)
