"""Lists of incidents: a table, JSON, pairs in Python, or EDF annotations."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from amsapr.errors import InputError, listing
from amsapr.readers.cells import key
from amsapr.readers.clock import Clock
from amsapr.readers.edf import open_edf
from amsapr.readers.labelling import checked_labels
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


@dataclass(frozen=True)
class Incidents:
    """`listed` are the recordings that the file knows of, where it also lists the quiet ones."""

    name: str
    all: list[Incident]
    listed: tuple[str, ...] | None = None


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
    found = []
    for name, pairs in content.items():
        incidents = from_pairs(pairs, f"{path}, {name}", request).all
        found += [replace(incident, recording=name) for incident in incidents]
    return Incidents(str(path), found, tuple(content))


def from_pairs(pairs: Any, name: str, request: Request) -> Incidents:
    try:
        pairs = [(p["start"], p["end"]) if isinstance(p, dict) else p for p in pairs]
        texts = [str(time) for start, end in pairs for time in (start, end)]
    except (TypeError, ValueError, KeyError):
        raise InputError(f"{name}: expected a list of [start, end] pairs") from None
    places = [f"{name}, incident {number + 1}" for number in range(len(pairs))]
    return Incidents(name, _parsed(texts, places, "", request))


def from_table(table: Table) -> Incidents:
    start = next(iter(table.named("start")), None)
    end = next(iter(table.named("end")), None)
    duration = next(iter(table.named("duration")), None) if end is None else None
    timed = [c for c in range(table.width) if table.kind(c) == "date"] or [
        c for c in range(table.width) if table.kind(c) == "number"
    ]
    if start is None and len(timed) == 2:
        start, end = timed
    if start is None or (end is None and duration is None):
        raise InputError(
            f"{table.name} needs the columns 'start' and 'end'; it has {listing(table.names)}"
        )
    unnamed = [c for c in range(table.width) if table.kind(c) == "text" and not table.has_header]
    recording = next(
        iter(table.named("file") + table.named("case") + table.named("group") + unnamed), None
    )
    if recording is not None and key(table.names[recording]) == "id":  # the incident's own
        recording = None
    label = next(iter(table.named("label")), None)
    columns = table.load(
        numbers=[] if duration is None else [duration], texts=[start, end, recording, label]
    )
    pairs = zip(
        columns.texts[start].at(), columns.texts[start if end is None else end].at(), strict=True
    )
    places = [table.place(line) for line in columns.lines]
    found = _parsed(
        [text for pair in pairs for text in pair], places, table.names[start], table.request
    )
    labels = checked_labels(table, columns, label)
    in_samples = any(word in key(table.names[start]) for word in ("sample", "index", "row"))
    for row, incident in enumerate(found):
        if duration is not None:
            incident = replace(
                incident, end=_later(incident, columns.numbers[row, 0]), includes_end=False
            )
        text, name = (c and c.values[c.codes[row]] for c in (labels, columns.texts.get(recording)))  # type: ignore[arg-type]
        found[row] = replace(incident, text=text, recording=name, in_samples=in_samples)
    return Incidents(table.name, found)


def _parsed(texts: list[str], places: list[str], column: str, request: Request) -> list[Incident]:
    """`texts` are each incident's start and end in turn."""
    if not texts:
        return []
    clock = Clock(column, request.options.decimal, request)
    clock.add(pa.array(texts), lambda index: places[index // 2])
    times = clock.times().reshape(-1, 2)
    found = []
    for (start, end), place, last in zip(times, places, texts[1::2], strict=True):
        if end < start:
            raise InputError(f"{place}: the incident ends at {end}, before it starts at {start}")
        if times.dtype.kind == "M" and ":" not in last and not last.replace(".", "").isdigit():
            end += np.timedelta64(1, "D") - np.timedelta64(1, "us")  # a bare date is all that day
        found.append(Incident(start, end, place, is_zoned=clock.is_zoned))
    return found


def _later(incident: Incident, duration: float) -> Any:
    if not duration >= 0:
        raise InputError(f"{incident.place}: the duration is missing or negative")
    if isinstance(incident.start, np.datetime64):
        return incident.start + np.timedelta64(round(duration * 1e6), "us")
    return incident.start + duration
