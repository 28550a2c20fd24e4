"""Lists of incidents or annotations, and those that come as a table or as pairs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from amsapr.errors import InputError, listing
from amsapr.readers.names import ORDINARY, may_be_id, words
from amsapr.readers.request import Request
from amsapr.readers.roles.columns import first
from amsapr.readers.tables.cells import decimal_mark, is_missing, spelling
from amsapr.readers.tables.clock import SECONDS, Clock, time_unit_in
from amsapr.readers.tables.column import Column
from amsapr.readers.tables.table import Table

_WORDS = {
    "start": {"start", "started", "begin", "began", "onset", "from", "first", "opened", "raised"},
    "end": {
        "end",
        "ended",
        "stop",
        "stopped",
        "to",
        "until",
        "last",
        "closed",
        "cleared",
        "resolved",
    },
    "duration": {"duration", "length", "dur"},
}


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

    @cached_property
    def by_recording(self) -> dict[str, list[int]]:
        """Under "" are those that name no recording."""
        found = defaultdict[str, list[int]](list, {name: [] for name in self.listed or ()})
        for index, name in enumerate(
            [""] * len(self.starts) if self.recordings is None else self.recordings
        ):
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
    return Incidents(
        file, starts, starts + durations, places, labels, includes_end=False, origin=origin
    )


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
    loaded = table.load(numbers=duration, texts=[start, end, roles.get("file"), roles.get("label")])
    if "label" in roles:
        labels = loaded.texts[roles["label"]]
        is_bare = np.isin(labels.codes, np.flatnonzero(list(map(is_missing, labels.values))))
        if is_bare.any():
            place = table.place(loaded.lines[is_bare.argmax()], roles["label"])
            if "n/a" not in labels.values:  # as BIDS marks an event of no type
                raise InputError(f"{place}: the label is missing")
            request.remark("events of no type are passed over", place)
            loaded = loaded[np.flatnonzero(~is_bare)]
    times = np.stack([loaded.texts[start].at(), loaded.texts[end].at()], axis=1).ravel().tolist()
    places = [table.place(line) for line in loaded.lines]
    found = _parsed(table.name, times, places, start.header, request)
    if duration:
        found = _lasting(found, loaded.numbers[:, 0], roles["duration"], request)
    for column in (
        column for column in table.free if column.kind == "text" and "label" not in roles
    ):
        if column.recurs:
            request.remark(
                "incidents are all of one class; see `label`",
                f"column {column.title} of {table.name} is not used",
            )
    return replace(
        found,
        texts=np.array([*map(spelling, loaded.texts[roles["label"]].at())], object)
        if "label" in roles
        else None,
        recordings=loaded.texts[roles["file"]].at().tolist() if "file" in roles else None,
        in_samples=bool({"sample", "samples", "index", "idx", "row"} & {*words(start.header)}),
    )


def _assign_times(table: Table) -> None:
    """By their names, else the one pair of columns of which the second is never the earlier."""
    timed = [column for column in table.free if column.kind in ("date", "number", "missing")]
    for role, hints in _WORDS.items():
        hinted = (c for c in timed if not c.role and hints & {*words(c.header)})
        if role != "duration" or "end" not in table.roles:
            table.take(
                role,
                first(c for c in table.named(role) if c.kind != "text") or first(hinted),
                "its name",
            )
    if "duration" in table.roles:
        table.take("start", first(table.named("time")), "its name")
    if "start" in table.roles and len(table.roles) == 2:
        return
    table.roles.clear()
    for column in timed:
        column.role = ""
    dated = [column for column in timed if column.kind == "date"]
    numbers = [
        c
        for c in timed
        if c.kind == "number"
        and not (table.has_header and may_be_id(c.header) and c.key not in ("sample", "index"))
    ]
    numbers = [c for c in numbers if c not in table.named("label")]
    pairs = list(combinations(dated, 2)) or [
        (a, b)
        for a, b in combinations(numbers, 2)
        if not dated
        and (
            len(numbers) == 2
            or (len(a.numbers) == len(b.numbers) and (a.numbers <= b.numbers).all())
        )
    ]
    if len(pairs) > 1 and not dated:  # a first column that counts the rows is their id
        pairs = [
            (a, b) for a, b in pairs if a.index or set(np.diff(a.numbers)) - {1} or a.numbers[0] > 1
        ]
    if len(pairs) == 1:
        for role, column in zip(("start", "end"), pairs[0], strict=True):
            table.take(role, column, "its values")
        if table.has_header:
            table.request.remark(
                f"incidents are taken to run from {pairs[0][0].title} to {pairs[0][1].title}",
                table.name,
            )
    elif len(dated) + len(numbers) == 1 and (dated or len(table.columns) > 1 or table.has_header):
        table.request.show("incident times", "one each, so each is an instant")
        table.take("start", (dated or numbers)[0], "its values")
    else:
        names = listing(column.name for column in table.columns)
        raise InputError(f"{table.name} needs the columns 'start' and 'end'; it has {names}")


def _assign_names(table: Table) -> None:
    """The label and the recording. With no header, text before the times names the recording."""
    request, options = table.request, table.request.options
    texts = [column for column in table.free if column.kind == "text"]
    if "label" in request.given and table.take(
        "label", table.find(str(options.label)), "its option"
    ):
        request.use("label")
    if not table.has_header:
        table.take(
            "file",
            first(c for c in texts if c.index < table.roles["start"].index or "." in c.cells[0]),
            "its place",
        )
        table.take("label", first(column for column in texts if not column.role), "its place")
    # A plain id is the incident's own.
    named = table.named("file") + table.named("case") + table.named("host") + table.named("group")
    table.take("file", first(column for column in named if column.key != "id"), "its name")
    asked = set(map(spelling, [*options.positive, *filter(None, [options.negative])]))
    labels = [c for c in table.named("label") + table.named("annotation") if c.kind != "missing"]
    holding = (
        c
        for c in labels + table.free
        if asked & c.distinct and (c in labels or c.kind == "text" or c.key == "value")
    )
    with_background = (
        c
        for c in texts
        if not c.role and (ORDINARY - {"-", "no", "none"}) & {v.lower() for v in c.distinct}
    )
    table.take("label", first(holding) or first(labels) or first(with_background), "its values")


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
        raise InputError(
            f"{places[at]}: the incident ends at {ends[at]}, before it starts at {starts[at]}"
        )
    if ends.dtype.kind == "M":  # a bare date is all that day
        is_bare = [":" not in text and not text.replace(".", "").isdigit() for text in texts[1::2]]
        ends = ends + np.array(is_bare) * (np.timedelta64(1, "D") - np.timedelta64(1, "us"))
    return Incidents(name, starts, ends, places, is_zoned=clock.zone is not None)


def _lasting(
    found: Incidents, durations: np.ndarray, column: Column, request: Request
) -> Incidents:
    unit = column.unit or time_unit_in(column.header) or "s"
    if "n/a" in column.cells:  # as BIDS marks an instant
        durations = np.nan_to_num(durations)
    if unit not in SECONDS or not (durations >= 0).all():
        place = found.places[int(np.argmin(durations >= 0))]
        raise InputError(f"{place}: the duration is missing or negative, or in no unit of time")
    request.show("incident durations", "in seconds" if unit == "s" else f"in {unit}")
    lengths = durations * SECONDS[unit]
    if found.starts.dtype.kind == "M":
        lengths = np.rint(lengths * 1e6).astype("m8[us]")
    return replace(found, ends=found.starts + lengths, includes_end=False)
