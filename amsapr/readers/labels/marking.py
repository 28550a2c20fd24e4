"""The labels that incidents and annotations give a recording's rows."""

import os
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from amsapr.errors import InputError, listing
from amsapr.readers.labels.incidents import Incidents
from amsapr.readers.labels.places import file_names, row_names
from amsapr.readers.parts import Part, Runs, repeated
from amsapr.readers.request import Request
from amsapr.readers.tables.clock import from_spreadsheet
from amsapr.readers.timing import after, seconds

UNANNOTATED = "unannotated"
NO_DATE = np.datetime64("1985-01-01")  # what EDF has in place of a date that is withheld
_SLACK = 1e-6  # of a sample, so that 4.1 s at 160 Hz is sample 656
_YEAR = np.timedelta64(366, "D")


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
        files = {name: name.rpartition("/")[2] for name in self._unclaimed}
        counts = Counter(files.values())
        self._by_file = {file: name for name, file in files.items() if counts[file] == 1}

    def labelled(self, part: Part, *, alone: bool) -> Part:
        """The recordings with a label on every row. `alone`: no other file is being read."""
        incidents, cases = self._incidents, range(len(part.data))
        if part.data.is_symbolic or part.texts:
            raise InputError(f"`incidents` are for recordings, but {part.name} holds {part.kind}")
        if len(self._shared) and not (incidents.is_dated or (alone and len(cases) == 1)):
            raise InputError(
                f"{incidents.name} does not say which recording each incident is in; "
                "add a column 'file' or 'case'"
            )
        of_file = self._names_of(Path(os.path.abspath(part.name)), part.name)
        found = [self._rows(part, case, self._of_case(part, case, of_file)) for case in cases]
        firsts, stops, which = np.concatenate(found, axis=1)
        order = np.argsort(firsts)
        overlap = (np.maximum.accumulate(stops[order])[:-1] > firsts[order][1:]).any()
        if overlap and incidents.texts is None:
            self._request.remark("incidents that overlap are merged", part.name)
        runs = self._painted(firsts, stops, which, len(part.data.values))
        return replace(part, runs=runs).with_data(labels=None)

    def report(self) -> None:
        incidents, remark = self._incidents, self._request.remark
        for name in sorted(self._unclaimed):
            self._is_met[incidents.by_recording[name]] = True
            if incidents.listed is None:
                remark("incidents name a recording that was not read", repr(name))
        for index in np.flatnonzero(~self._is_met).tolist():
            remark("incidents that lie outside the data are passed over", incidents.places[index])

    def _names_of(self, path: Path, given: str) -> list[str]:
        """What the list calls the file, which may have been moved out of its folder."""
        names = [given, *file_names(str(path))]
        moved = self._by_file.get(path.name)
        if moved and not (path.parent.parent / Path(moved).parent.name / path.name).exists():
            names.append(moved)
        return [name for name in names if name in self._incidents.by_recording]

    def _of_case(self, part: Part, case: int, of_file: list[str]) -> np.ndarray:
        """Those that name the case, its file or its group, and those in its time that name none."""
        data, incidents, shared = part.data, self._incidents, self._shared
        known = incidents.by_recording
        name = next(filter(known.__contains__, row_names(data, case, of_file)), None)
        if name is None and incidents.listed is not None:
            listed = listing(known, 3)
            raise InputError(f"{incidents.name} does not list {part.name}; it lists {listed}")
        self._unclaimed.discard(name)
        if incidents.is_dated and (span := _dates_of(part, case)) is not None:
            stop = np.searchsorted(self._shared_starts, span[1], "right")
            shared = shared[np.searchsorted(self._shared_ends, span[0]) : stop]
        return np.array([*shared, *known[name]], np.int64) if name else shared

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
            stops = np.ceil(ends * scale + (_SLACK if incidents.includes_end else -_SLACK))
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
        incidents, request, span = self._incidents, self._request, _dates_of(part, case)
        pairs = np.stack([incidents.starts[which], incidents.ends[which]])
        place = incidents.places[which[0]]
        if incidents.is_dated:
            if span is None and (part.start is None or _lacks_date(part.start)):
                raise InputError(
                    f"{place} gives dates, but {part.name} has none; "
                    "give seconds from the start, or sample numbers"
                )
            if incidents.is_zoned != (part.data.zone is not None):
                oddity = "only one of a recording and its incidents has a time zone"
                request.remark(f"{oddity}; the other is UTC", place)
            return seconds(pairs - part.start) if span is None else pairs
        if incidents.origin is not None and part.start is not None:
            shift = seconds(incidents.origin - part.start)
            if _lacks_date(incidents.origin) or _lacks_date(part.start):
                shift = (shift + 43200) % 86400 - 43200  # the nearest such time of day
            pairs = pairs + shift
        if span is None or incidents.in_samples:
            if part.data.times is None and not part.data.rate:
                request.show("incident times", "sample numbers from 0")
            return pairs
        (first, last), dates = span, from_spreadsheet(np.minimum(pairs, 1e5))
        if ((first - _YEAR < dates[0]) & (dates[0] <= last) & (first <= dates[1])).any():
            request.remark("numbers are read as spreadsheet dates", place)
            return dates
        request.show("incident times", "seconds from the recording's start")
        return after(first, pairs)

    def _painted(self, firsts: np.ndarray, stops: np.ndarray, which: np.ndarray, rows: int) -> Runs:
        """Where annotations overlap, a positive one wins, and then the shorter."""
        texts, options = self._incidents.texts, self._request.options
        if texts is None:  # a model's own names for its classes carry over to a plain list
            names = ((), None) if self._request.training else (options.positive, options.negative)
            texts = repeated(inside := next(iter(names[0]), "1"), len(self._is_met))
            outside = names[1] or (UNANNOTATED if inside == "0" else "0")
        else:
            are_instants = len(set(texts)) > 1 and (stops - firsts == 1).all()
            are_flags = len(texts) and set(texts) <= {"0", "1"} and not are_instants
            outside = "0" if are_flags else UNANNOTATED
        edges = np.unique(np.concatenate([[0], firsts, stops]))
        labels, texts = repeated(outside, len(edges)), texts[which]
        lows, highs = np.searchsorted(edges, firsts), np.searchsorted(edges, stops)
        for index in np.lexsort((firsts - stops, [text in options.positive for text in texts])):
            labels[lows[index] : highs[index]] = texts[index]
        return Runs(edges[edges < rows], labels[edges < rows])


def _dates_of(part: Part, case: int) -> np.ndarray | None:
    """The case's first and last times, if they are dates."""
    data = part.data
    if data.times is None or data.times.dtype.kind != "M":
        return None
    return data.times[data.starts[case] + [0, data.lengths[case] - 1]]


def _lacks_date(start: np.datetime64) -> bool:
    return bool(start.astype("M8[D]") == NO_DATE)
