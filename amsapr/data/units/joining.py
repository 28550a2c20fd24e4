"""Works out the units from all that is known of the cases, and says what was joined."""

from dataclasses import dataclass, field, replace

import numpy as np

from amsapr.data.digests import contents
from amsapr.data.sequences import Sequences
from amsapr.data.units import blocks, files
from amsapr.data.units.copies import near_copies
from amsapr.data.units.duplicates import duplicates
from amsapr.data.units.homologues import homologues
from amsapr.data.units.links import joined, links_of, numbered
from amsapr.data.units.overlaps import recordings_of
from amsapr.data.units.stretches import stretches
from amsapr.errors import notify

_OVERLAPS = "{lost:,} overlapping window{s}"


@dataclass
class Units:
    """Units as they are built up.

    Attributes:
        numbers: `[cases]`, from 0.
        timeline: See `Sequences`.
        reasons: What is kept together, in words.
        is_news: Something was joined that the user did not ask for, and may not know of.
    """

    numbers: np.ndarray
    timeline: np.ndarray | None = None
    reasons: list[str] = field(default_factory=list)
    is_news: bool = False

    @property
    def count(self) -> int:
        return int(self.numbers.max()) + 1

    def join(self, links: np.ndarray, reason: str, *, is_news: bool = True) -> None:
        """`reason` may name the units `left`, and those `lost` with their plural `s`."""
        before, self.numbers = self.count, joined(self.numbers, links)
        if lost := before - self.count:
            self.reasons.append(reason.format(left=self.count, lost=lost, s="s" * (lost > 1)))
            self.is_news |= is_news

    def given_to(self, data: Sequences) -> Sequences:
        if self.is_news:
            notify(
                f"the {len(data):,} cases count as {self.count:,} independent ones; "
                f"every split keeps together {'; '.join(self.reasons)}"
            )
        return replace(data, units=self.numbers, timeline=self.timeline)


def with_units(data: Sequences, y: np.ndarray) -> Sequences:
    """`data` with its `units` and `timeline` filled in, unless the units are there."""
    return data if data.units is not None else find_units(data, y).given_to(data)


def find_units(data: Sequences, y: np.ndarray) -> Units:
    """The classes `y` serve only to tell what a class shares from what relatives do."""
    y, units = np.unique(y, return_inverse=True)[1], Units(np.arange(len(data)))
    if data.running:
        _join_prefixes(units, data, y)
    elif data.windowed:
        _join_windows(units, data, y)
    else:
        _join_cases(units, data, y)
    return units


def _join_prefixes(units: Units, data: Sequences, y: np.ndarray) -> None:
    """Short prefixes are often equal by nature, so only the longest of each case is compared."""
    units.join(links_of(data.starts), "the prefixes of each of {left:,} cases", is_news=False)
    order = np.lexsort((-data.lengths, data.starts))
    longest = order[np.unique(data.starts[order], return_index=True)[1]]
    _join_groups(units, data)
    _join_relatives(units, longest[homologues(data[longest], y[longest])], data)


def _join_cases(units: Units, data: Sequences, y: np.ndarray) -> None:
    if data.groups is not None:
        _join_groups(units, data)
    elif data.sources is not None:
        classes = y if data.labels is None else numbered(data.labels)
        if (session := files.sessions(data.sources, classes)) is not None:
            units.join(links_of(session), "the cases of each of {left:,} files")
        _join_subjects(units, data, y)
    _, distinct, content = np.unique(contents(data), return_index=True, return_inverse=True)
    units.join(duplicates(data, y, content, units.numbers), "{lost:,} duplicate{s}")
    links = distinct[_relatives(data[distinct], y[distinct])]
    if found := recordings_of(data[distinct], y[distinct], units.numbers[distinct]):
        recording, first = (column[content] for column in found)
        timeline = units.timeline = blocks.timeline_of(recording, first, data.lengths)
        # Neighbours in time look like relatives, but the gap between the sides deals with them.
        links = links[np.ptp(timeline[links], axis=1) >= data.lengths.max()]
        stretch = stretches(data, y, recording, timeline) if data.is_symbolic else None
        if data.groups is None and stretch is not None:
            units.join(links_of(stretch), _OVERLAPS)
        elif data.groups is None:
            _join_in_time(units, data, y, recording)
    _join_relatives(units, links, data)


def _join_windows(units: Units, data: Sequences, y: np.ndarray) -> None:
    source = np.zeros(len(data), np.int64) if data.sources is None else numbered(data.sources)
    recording = _without_copies(data, source)
    first = data.starts if data.positions is None else data.positions
    units.timeline = blocks.timeline_of(recording, first, data.lengths)
    group = np.zeros_like(source) if data.groups is None else numbered(data.groups)
    if group.any():
        _join_groups(units, data)
    else:
        _join_in_time(units, data, y, recording)
    is_by_file = not group.any() or np.array_equal(group, source)
    if is_by_file and data.sources is not None:
        _join_subjects(units, data, y)
    if group.any() and is_by_file:
        units.join(links_of(recording), "{lost:,} copied recording{s}")


def _join_groups(units: Units, data: Sequences) -> None:
    if data.groups is not None:
        units.join(links_of(numbered(data.groups)), "each of {left:,} groups", is_news=False)


def _join_subjects(units: Units, data: Sequences, y: np.ndarray) -> None:
    classes = y if data.labels is None else numbered(data.labels)
    if (subject := files.subjects(np.asarray(data.sources), classes)) is not None:
        reason = f"the files of each of {subject.max() + 1:,} subjects, going by their names"
        units.join(links_of(subject), reason)


def _join_in_time(units: Units, data: Sequences, y: np.ndarray, recording: np.ndarray) -> None:
    numbers, reason = recording, "each of {left:,} recordings"
    if not blocks.are_enough(recording, y):
        numbers = blocks.blocks(recording, np.asarray(units.timeline), y, int(data.lengths.max()))
    if len(np.unique(numbers)) > len(np.unique(recording)):
        reason = "each of {left:,} blocks of time, with a gap between the sides"
    if not data.windowed:
        reason = _OVERLAPS
    units.join(links_of(numbers), reason, is_news=not data.windowed)


def _relatives(data: Sequences, y: np.ndarray) -> np.ndarray:
    return homologues(data, y) if data.is_symbolic else near_copies(data, y)


def _join_relatives(units: Units, links: np.ndarray, data: Sequences) -> None:
    units.join(links, "{lost:,} near-duplicate{s}" + " or homologue{s}" * data.is_symbolic)


def _without_copies(data: Sequences, source: np.ndarray) -> np.ndarray:
    """`[cases]` recordings; copies of one under two names count as one."""
    if not source.any():
        return source
    starts = np.full(source.max() + 1, data.starts.max())
    stops = np.zeros_like(starts)
    np.minimum.at(starts, source, data.starts)
    np.maximum.at(stops, source, data.starts + data.lengths)
    whole = replace(data[np.unique(source, return_index=True)[1]], starts=starts)
    whole = replace(whole, lengths=stops - starts)
    return joined(contents(whole), _relatives(whole, np.zeros_like(starts)))[source]
