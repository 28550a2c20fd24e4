"""Lists of incidents or annotations, and those that come as a table or as pairs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from operator import le
from typing import Any

import numpy as np

from amsapr.errors import InputError, listing
from amsapr.readers.names import ORDINARY, hints_at, may_be_id, words
from amsapr.readers.request import Request
from amsapr.readers.roles.columns import assign, candidates
from amsapr.readers.tables.cells import decimal_mark, is_missing, spelling
from amsapr.readers.tables.clock import Clock, time_unit_in
from amsapr.readers.tables.column import Column
from amsapr.readers.tables.table import Loaded, Table
from amsapr.readers.timing import SECONDS, after

_SAMPLE_WORDS = {"sample", "samples", "index", "idx", "row"}


@dataclass(frozen=True)
class Incidents:
    """Times are datetime64, or seconds, or where `in_samples` the rows from 0.

    Attributes:
        places: Where each is written, for messages.
        texts: The label of each, if they have labels.
        recordings: The file or case that each belongs to, or "", if the list says.
        listed: Every recording, even those with no incident, if the list names them all.
        includes_end: A sample at an incident's end is part of it.
        origin: The time from which seconds count, if not from the recording's start.
    """

    name: str
    starts: np.ndarray
    ends: np.ndarray
    places: Sequence[str]
    texts: np.ndarray | None = None
    recordings: Sequence[str] | None = None
    listed: Iterable[str] | None = None
    includes_end: bool = True
    in_samples: bool = False
    is_zoned: bool = False
    origin: np.datetime64 | None = None

    @property
    def is_dated(self) -> bool:
        return self.starts.dtype.kind == "M"

    @cached_property
    def by_recording(self) -> dict[str, list[int]]:
        """Under "" are those that name no recording."""
        found = defaultdict[str, list[int]](list, {name: [] for name in self.listed or ()})
        for index, name in enumerate(self.recordings or [""] * len(self.starts)):
            found[name].append(index)
        return dict(found)


def from_annotations(
    annotations: Iterable[tuple[float, float, str]], file: str, origin: Any = None
) -> Incidents:
    """From each one's onset and duration in seconds, and its text."""
    onsets, durations, texts = list(zip(*annotations, strict=True)) or ((), (), ())
    places = [f"{file}, {text!r} at {onset:g} s" for onset, text in zip(onsets, texts, strict=True)]
    starts = np.array(onsets, float)
    labels = np.array([text.strip() or "1" for text in texts], object)
    ends = starts + durations
    return Incidents(file, starts, ends, places, labels, includes_end=False, origin=origin)


def from_pairs(content: Any, name: str, request: Request) -> Incidents:
    """A list of [start, end] pairs, or such a list for each file, as NAB has."""
    lists = content if isinstance(content, dict) else {"": content}
    times, places, recordings = [], [], []
    for recording, pairs in lists.items():
        where = f"{name}, {recording}" if recording else name
        try:
            for number, pair in enumerate(pairs, 1):
                start, end = (pair["start"], pair["end"]) if isinstance(pair, dict) else pair
                times += [str(start), str(end)]
                places.append(f"{where}, incident {number}")
                recordings.append(recording)
        except (TypeError, ValueError, KeyError):
            raise InputError(f"{where}: expected a list of [start, end] pairs") from None
    found = _parsed(name, times, places, "", request)
    return replace(found, recordings=recordings, listed=lists if lists is content else None)


def from_table(table: Table) -> Incidents:
    request, roles = table.request, table.roles
    _assign_times(table)
    _assign_names(table)
    start, end = roles["start"], roles.get("end", roles["start"])
    duration = [roles["duration"]] if "duration" in roles else []
    loaded = table.load(numbers=duration)
    loaded = _with_labels_only(table, loaded) if "label" in roles else loaded
    times = np.stack([loaded.texts[start].at(), loaded.texts[end].at()], axis=1).ravel().tolist()
    found = _parsed(table.name, times, list(map(table.place, loaded.lines)), start.header, request)
    if duration:
        found = _lasting(found, loaded.numbers[:, 0], table)
    if "file" in roles:
        found = replace(found, recordings=table.texts(loaded, "file").tolist())
    if "label" in roles:
        labels = map(spelling, table.texts(loaded, "label"))
        found = replace(found, texts=np.array(list(labels), object))
    elif unused := [column.name for column in table.free if column.kind == "text"]:
        example = f"{table.name} has {listing(unused)}"
        request.remark(
            "all incidents count as one class; set `label` to tell them apart by a column", example
        )
    return replace(found, in_samples=bool(_SAMPLE_WORDS.intersection(words(start.header))))


def _with_labels_only(table: Table, loaded: Loaded) -> Loaded:
    """BIDS marks an event of no type as n/a. Any other missing label is refused."""
    labels = loaded.texts[table.roles["label"]]
    is_bare = np.array(list(map(is_missing, labels.values)))[labels.codes]
    if not is_bare.any():
        return loaded
    place = table.place(loaded.lines[is_bare.argmax()], table.roles["label"])
    if "n/a" not in labels.values:
        raise InputError(f"{place}: the label is missing")
    table.request.remark("events of no type are passed over", place)
    return loaded[np.flatnonzero(~is_bare)]


def _assign_times(table: Table) -> None:
    """A start, and an end or a duration: by their names, else by their values."""

    def named(role: str) -> list[Column]:
        timed = [column for column in table.free if column.kind != "text"]
        return candidates(table, role, timed.__contains__, lambda c: hints_at(role, c.header))

    start, end, duration = map(named, ("start", "end", "duration"))
    start = (start or (candidates(table, "time") if duration else []))[:1]
    if not start or (end or duration)[:1] in ([], start):
        start, end = _times_by_values(table)
    assign(table, "start", start)
    assign(table, "end" if end else "duration", (end or duration)[:1] if end != start else [])


def _times_by_values(table: Table) -> tuple[list[Column], list[Column]]:
    """The one pair of columns of which the second is never the earlier, or a column of instants."""
    dated = [column for column in table.free if column.kind == "date"]
    numbers = [c for c in table.free if c.kind == "number" and c not in table.named("label")]
    numbers = [c for c in numbers if not (c.header and may_be_id(c.header)) or c.key == "sample"]
    if len(numbers) > 2 and all(cell == str(n) for n, cell in enumerate(numbers[0].cells, 1)):
        numbers = numbers[1:]  # it counts the rows
    pairs = list(combinations(dated or numbers, 2))
    if len(pairs) > 1 and not dated:
        pairs = [(a, b) for a, b in pairs if all(map(le, a.numbers, b.numbers))]
    if len(pairs) == 1:
        [(start, end)] = pairs
        if table.has_header:
            oddity = f"incidents are taken to run from {start.title} to {end.title}"
            table.request.remark(oddity, table.name)
        return [start], [end]
    if len(dated + numbers) == 1 and (dated or len(table.columns) > 1 or table.has_header):
        table.request.show("incident times", "one each, so each is an instant")
        return dated + numbers, dated + numbers
    names = listing(table.names)
    raise InputError(f"{table.name} needs the columns 'start' and 'end'; it has {names}")


def _assign_names(table: Table) -> None:
    """The label and the recording. With no header, text before the times names the recording."""
    request, options = table.request, table.request.options
    if "label" in request.given and (label := table.find(str(options.label))):
        assign(table, "label", [label])
        request.use("label")
    texts = [column for column in table.free if column.kind == "text"]
    if not table.has_header:
        start = table.roles["start"].index
        assign(table, "file", [c for c in texts if c.index < start or "." in c.cells[0]][:1])
        assign(table, "label", [column for column in texts if not column.role][:1])
    named = [c for role in ("file", "case", "host", "group") for c in table.named(role)]
    assign(table, "file", [c for c in named if c.key != "id"][:1])  # a plain id is the incident's
    named = [c for c in table.named("label") + table.named("annotation") if c.kind != "missing"]
    others = [c for c in table.free if c in texts or c.key == "value"]
    asked = set(map(spelling, request.named_classes))
    holding = [column for column in named + others if asked & column.distinct]
    ordinary = ORDINARY - {"-", "0", "no", "none"}
    with_background = [c for c in others if ordinary.intersection(map(str.lower, c.distinct))]
    assign(table, "label", (holding or named or with_background)[:1])


def _parsed(
    name: str, texts: list[str], places: list[str], column: str, request: Request
) -> Incidents:
    """`texts` are each incident's start and end in turn."""
    if not texts:
        return Incidents(name, np.empty(0), np.empty(0), [])
    decimal = request.options.decimal or decimal_mark(texts[:400], name)
    clock = Clock(column, decimal, request, are_instants=True)
    clock.add(texts, lambda index: places[index // 2])
    starts, ends = clock.times().reshape(-1, 2).T
    if (ends < starts).any():
        at = int(np.argmax(ends < starts))
        ending = f"ends at {ends[at]}, before it starts at {starts[at]}"
        raise InputError(f"{places[at]}: the incident {ending}")
    if ends.dtype.kind == "M":  # a bare date is all that day
        is_bare = [":" not in text and not text.replace(".", "").isdigit() for text in texts[1::2]]
        ends = ends + np.array(is_bare) * (np.timedelta64(1, "D") - np.timedelta64(1, "us"))
    return Incidents(name, starts, ends, places, is_zoned=clock.zone is not None)


def _lasting(found: Incidents, durations: np.ndarray, table: Table) -> Incidents:
    column, request = table.roles["duration"], table.request
    unit = column.unit or time_unit_in(column.header) or "s"
    if "n/a" in column.cells:  # as BIDS marks an instant
        durations = np.nan_to_num(durations)
    if unit not in SECONDS or not (durations >= 0).all():
        place = found.places[int(np.argmin(durations >= 0))]
        raise InputError(f"{place}: the duration is missing or negative, or in no unit of time")
    request.show("incident durations", "in seconds" if unit == "s" else f"in {unit}")
    return replace(found, ends=after(found.starts, durations * SECONDS[unit]), includes_end=False)
