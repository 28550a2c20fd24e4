"""The labels that incidents and annotations give a recording's rows."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from amsapr.errors import InputError, listing
from amsapr.readers.files import stem
from amsapr.readers.labels.incidents import Incidents
from amsapr.readers.parts import Part, Runs, repeated
from amsapr.readers.request import Request
from amsapr.readers.tables.clock import from_spreadsheet
from amsapr.readers.timing import seconds

UNANNOTATED = "unannotated"
NO_DATE = np.datetime64("1985-01-01")  # what EDF has in place of a date that is withheld
_SLACK = 1e-6  # of a sample, so that 4.1 s at 160 Hz is sample 656


class Marker:
    """Marks one list's incidents on any number of files, and notes those that met none."""

    def __init__(self, incidents: Incidents, request: Request) -> None:
        self._incidents, self._request = incidents, request
        self._is_met = np.zeros(len(incidents.starts), bool)
        self._unclaimed = set(incidents.by_recording) - {""}
        shared = np.array(incidents.by_recording.get("", []), np.int64)
        self._shared = shared[np.argsort(incidents.starts[shared], kind="stable")]
        self._shared_starts = incidents.starts[self._shared]
        self._shared_ends = np.maximum.accumulate(incidents.ends[self._shared])
        counts = Counter(name.rpartition("/")[2] for name in self._unclaimed)
        self._by_file = {
            tail: name for name in self._unclaimed if counts[tail := name.rpartition("/")[2]] == 1
        }

    def labelled(self, part: Part, *, alone: bool) -> Part:
        """The recordings with a label on every row. `alone`: no other file is being read."""
        incidents, options = self._incidents, self._request.options
        if part.data.is_symbolic or part.texts:
            raise InputError(f"`incidents` are for recordings, but {part.name} holds {part.kind}")
        if (
            len(self._shared)
            and incidents.starts.dtype.kind != "M"
            and not (alone and len(part.data) == 1)
        ):
            raise InputError(
                f"{incidents.name} does not say which recording each incident is in; "
                "add a column 'file' or 'case'"
            )
        of_file = next(
            (name for name in self._names_of(part) if name in incidents.by_recording), None
        )
        found = [
            self._rows(part, case, self._of_case(part, case, of_file))
            for case in range(len(part.data))
        ]
        firsts, stops, which = np.concatenate(found, axis=1)
        texts, outside = self._labels(which, are_instants=bool((stops - firsts == 1).all()))
        order = np.argsort(firsts)
        overlap = (np.maximum.accumulate(stops[order])[:-1] > firsts[order][1:]).any()
        if overlap and incidents.texts is None:
            self._request.remark("incidents that overlap are merged", part.name)
        runs = _painted(firsts, stops, texts, len(part.data.values), outside, options.positive)
        return replace(part, runs=runs).with_data(labels=None)

    def report(self) -> None:
        incidents = self._incidents
        for name in self._unclaimed:
            self._is_met[incidents.by_recording[name]] = True
        for index in np.flatnonzero(~self._is_met).tolist():
            self._request.remark(
                "incidents that lie outside the data are passed over", incidents.places[index]
            )
        for name in sorted(self._unclaimed) if incidents.listed is None else ():
            self._request.remark("incidents name a recording that was not read", repr(name))

    def _labels(self, which: np.ndarray, *, are_instants: bool) -> tuple[np.ndarray, str]:
        """Each incident's label, and that of the rest."""
        texts, options = self._incidents.texts, self._request.options
        if texts is not None:
            are_flags = set(texts) in ({"1"}, {"0"}) or (
                set(texts) == {"0", "1"} and not are_instants
            )
            return texts[which], "0" if are_flags else UNANNOTATED
        if self._request.training:
            return repeated("1", len(which)), "0"
        # A model's own names for its classes carry over to a plain list.
        inside = next(iter(options.positive), "1")
        return repeated(inside, len(which)), options.negative or (
            UNANNOTATED if inside == "0" else "0"
        )

    def _names_of(self, part: Part) -> Iterator[str]:
        """What a list of incidents may call the file, the most exact first."""
        path = Path(os.path.abspath(part.name))
        yield from (part.name, str(path))
        for first in range(1, len(path.parts)):
            yield (tail := "/".join(path.parts[first:]))
            yield tail.removesuffix(".gz")
        yield stem(path)
        # The file may have been moved out of the folder that the list knows it in.
        moved = self._by_file.get(path.name)
        if moved and not (path.parent.parent / Path(moved).parent.name / path.name).exists():
            yield moved

    def _of_case(self, part: Part, case: int, of_file: str | None) -> np.ndarray:
        """Those that name the case, its file or its group, and those in its time that name none."""
        data, incidents, shared = part.data, self._incidents, self._shared
        names = (data.name(case), of_file, None if data.groups is None else data.groups[case])
        name = next((name for name in names if name and name in incidents.by_recording), None)
        if name is None and incidents.listed is not None:
            listed = listing(incidents.by_recording, 3)
            raise InputError(f"{incidents.name} does not list {part.name}; it lists {listed}")
        self._unclaimed.discard(name)
        if (
            len(shared)
            and data.times is not None
            and data.times.dtype.kind == incidents.starts.dtype.kind == "M"
        ):
            first, last = data.times[data.starts[case] + [0, data.lengths[case] - 1]]
            shared = shared[
                np.searchsorted(self._shared_ends, first) : np.searchsorted(
                    self._shared_starts, last, "right"
                )
            ]
        return np.array([*shared, *incidents.by_recording[name]], np.int64) if name else shared

    def _rows(self, part: Part, case: int, which: np.ndarray) -> np.ndarray:
        """`[3, incidents]`: first row, past-the-last row and index. An instant gets one row."""
        if not len(which):
            return np.empty((3, 0), np.int64)
        data, incidents = part.data, self._incidents
        offset, length = int(data.starts[case]), int(data.lengths[case])
        starts, ends = self._on_own_clock(part, case, which)
        if data.times is None or incidents.in_samples:
            scale = 1 if incidents.in_samples else data.rate or 1
            firsts = np.ceil(starts * scale - _SLACK)
            stops = (
                np.floor(ends * scale + _SLACK) + 1
                if incidents.includes_end
                else np.ceil(ends * scale - _SLACK)
            )
            is_inside = (firsts < length) & (ends >= 0)
        else:
            # An hour that repeats is taken at its first pass.
            times = np.maximum.accumulate(data.times[offset : offset + length])
            firsts = np.searchsorted(times, starts)
            stops = np.searchsorted(times, ends, "right" if incidents.includes_end else "left")
            is_inside = (firsts < length) & (ends >= times[0])
        self._is_met[which[is_inside]] = True
        firsts = np.maximum(firsts, 0)
        stops = np.minimum(np.maximum(stops, firsts + 1), length)
        return np.stack([offset + firsts, offset + stops, which])[:, is_inside].astype(np.int64)

    def _on_own_clock(self, part: Part, case: int, which: np.ndarray) -> np.ndarray:
        """Starts and ends as the recording counts time: by its `times`, or in seconds from 0."""
        incidents, request, times = self._incidents, self._request, part.data.times
        pairs, place = (
            np.stack([incidents.starts[which], incidents.ends[which]]),
            incidents.places[which[0]],
        )
        is_dated = times is not None and times.dtype.kind == "M"
        if pairs.dtype.kind == "M":
            if not is_dated and (part.start is None or _lacks_date(part.start)):
                raise InputError(
                    f"{place} gives dates, but {part.name} has none; "
                    "give seconds from the start, or sample numbers"
                )
            if incidents.is_zoned != (part.data.zone is not None):
                oddity = (
                    "only one of a recording and its incidents has a time zone; the other is UTC"
                )
                request.remark(oddity, place)
            return pairs if is_dated else seconds(pairs - part.start)
        if incidents.origin is not None and part.start is not None:
            shift = seconds(incidents.origin - part.start)
            if _lacks_date(incidents.origin) or _lacks_date(part.start):
                shift = (shift + 43200) % 86400 - 43200  # the nearest such time of day
            pairs = pairs + shift
        if is_dated and not incidents.in_samples:
            first, last = np.asarray(times)[
                part.data.starts[case] + [0, part.data.lengths[case] - 1]
            ]
            dates = from_spreadsheet(np.minimum(pairs, 1e6))
            if (
                (dates[0] <= last)
                & (first <= dates[1])
                & (dates[0] > first - np.timedelta64(366, "D"))
            ).any():
                request.remark("numbers are read as spreadsheet dates", place)
                return dates
            request.show("incident times", "seconds from the recording's start")
            return first + np.rint(pairs * 1e6).astype("m8[us]")
        if times is None and not part.data.rate:
            request.show("incident times", "sample numbers from 0")
        return pairs


def _lacks_date(start: np.datetime64) -> bool:
    return bool(start.astype("M8[D]") == NO_DATE)


def _painted(
    firsts: np.ndarray,
    stops: np.ndarray,
    texts: np.ndarray,
    rows: int,
    outside: str,
    positive: tuple[str, ...],
) -> Runs:
    """Where annotations overlap, a positive one wins, and then the shorter."""
    edges = np.unique(np.concatenate([[0], firsts, stops]))
    labels = np.full(len(edges), outside, object)
    lows, highs = np.searchsorted(edges, firsts), np.searchsorted(edges, stops)
    for index in np.lexsort((firsts - stops, [text in positive for text in texts])).tolist():
        labels[lows[index] : highs[index]] = texts[index]
    return Runs(edges[edges < rows], labels[edges < rows])
