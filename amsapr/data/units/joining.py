"""Works out the units from all that is known of the cases, and says what was joined."""

from dataclasses import dataclass, field, replace

import numpy as np

from amsapr.data.digests import contents
from amsapr.data.numbering import numbered
from amsapr.data.sequences import Sequences
from amsapr.data.units import blocks, files
from amsapr.data.units.copies import near_copies
from amsapr.data.units.duplicates import duplicates
from amsapr.data.units.homologues import homologues
from amsapr.data.units.links import joined, links_of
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


def with_units(data: Sequences, y: np.ndarray) -> Sequences:
    """`data` with its `units`, unless they are there.

    The classes `y` serve only to tell what a class shares from what relatives do.
    """
    if data.units is not None:
        return data
    units = Units(np.arange(len(data)))
    join = _join_prefixes if data.running else _join_windows if data.windowed else _join_cases
    join(units, data, np.unique(y, return_inverse=True)[1])
    together = "; ".join(units.reasons)
    if units.is_news:
        notify(
            f"the {len(data):,} cases count as {units.count:,} independent ones; "
            f"every split keeps together {together}"
        )
    return replace(data, units=units.numbers, kept_together=together, timeline=units.timeline)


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
    if _are_groups_files(data) or (data.sources is not None and data.groups is None):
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
    recording, first = _places(data)
    units.timeline = blocks.timeline_of(recording, first, data.lengths)
    is_grouped = data.groups is not None and numbered(data.groups).any()
    if is_grouped:
        _join_groups(units, data)
    else:
        _join_in_time(units, data, y, recording)
    if _are_groups_files(data):
        units.join(links_of(recording), "{lost:,} copied recording{s}")
    if _are_groups_files(data) or (data.sources is not None and not is_grouped):
        _join_subjects(units, data, y)


def _are_groups_files(data: Sequences) -> bool:
    """Then `read` made them, and they say nothing of subjects."""
    if data.groups is None or data.sources is None:
        return False
    group = numbered(data.groups)
    return 0 < group.max() < len(data) - 1 and np.array_equal(group, numbered(data.sources))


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


def _places(data: Sequences) -> tuple[np.ndarray, np.ndarray]:
    """Each window's recording and first step in it. Copies and excerpts of one count as one."""
    source = np.zeros(len(data), np.int64) if data.sources is None else numbered(data.sources)
    first = data.starts if data.positions is None else data.positions
    if not source.any():
        return source, first
    order = np.lexsort((data.starts, source))
    opens = np.flatnonzero(np.diff(source[order], prepend=-1))
    earliest, stops = order[opens], np.maximum.reduceat((data.starts + data.lengths)[order], opens)
    whole = replace(data[earliest], lengths=stops - data.starts[earliest])
    one_class = np.zeros_like(earliest)
    copy = joined(contents(whole), _relatives(whole, one_class))
    distinct = np.unique(copy, return_index=True)[1]
    found = recordings_of(whole[distinct], one_class[distinct], distinct)
    recording, offset = found or (np.arange(len(distinct)), np.zeros_like(distinct))
    return recording[copy][source], first - first[earliest][source] + offset[copy][source]
