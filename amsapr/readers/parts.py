"""What one file yields."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from amsapr.data.buffer import run_starts, with_columns
from amsapr.data.sequences import Sequences
from amsapr.readers.source import Source

if TYPE_CHECKING:
    from amsapr.readers.labels.incidents import Incidents
    from amsapr.readers.tables.coded import Coded


@dataclass(frozen=True)
class Runs:
    """A label for every row: `labels[i]` holds from row `starts[i]` until the next start."""

    starts: np.ndarray
    labels: np.ndarray

    @classmethod
    def of(cls, labels: "Coded") -> "Runs":
        starts = run_starts(labels.codes)
        return cls(starts, labels.at(starts))

    def at(self, rows: np.ndarray) -> np.ndarray:
        return self.labels[np.searchsorted(self.starts, rows, "right") - 1]

    def sizes(self, rows: int) -> Counter[str]:
        """How many of all the `rows` have each label."""
        sizes = Counter[str]()
        lengths = np.diff(self.starts, append=rows).tolist()
        for label, length in zip(self.labels, lengths, strict=True):
            sizes[label] += length
        return sizes

    def changes(self) -> np.ndarray:
        """The rows whose label differs from that of the row before."""
        return self.starts[1:][self.labels[1:] != self.labels[:-1]]


@dataclass(frozen=True)
class Part:
    """Cases that lie end to end. Their labels are still text.

    Attributes:
        kind: "recordings", "series", "sequences" or "events".
        texts: The sequences, which are split into symbols only once every file is in.
        runs: Labels by row, in place of `data.labels`.
        annotations: Those that the recording's file carries.
        columns: Of a table of samples, the name or number of each channel's column.
        has_messages: The symbols are log messages, which become templates once every file is in.
        is_stream: The case is a whole log, which names no sessions.
        start: When the recording began, where it has no `times`.
    """

    kind: str
    data: Sequences
    texts: list[str] | None = None
    runs: Runs | None = None
    annotations: "Incidents | None" = None
    columns: tuple[str, ...] | None = None
    has_messages: bool = False
    is_stream: bool = False
    start: np.datetime64 | None = None

    @property
    def is_labelled(self) -> bool:
        return self.data.labels is not None or self.runs is not None

    @property
    def name(self) -> str:
        return "" if self.data.sources is None else self.data.sources[0]

    def with_data(self, **changes: Any) -> "Part":
        return replace(self, data=replace(self.data, **changes))

    def with_channels(self, kept: list[int]) -> "Part":
        def picked(names: tuple[str, ...] | None) -> tuple[str, ...] | None:
            return names and tuple(names[index] for index in kept)

        return replace(self, columns=picked(self.columns)).with_data(
            values=with_columns(self.data.values, kept),
            channels=picked(self.data.channels),
            channel_units=picked(self.data.channel_units),
        )


def recording(values: np.ndarray, source: Source, **details: Any) -> Part:
    """A file that is one recording, `[time, channels]`."""
    places = line_details(source, np.ones(1, np.int64), [source.short])
    return Part("recordings", Sequences.packed(values, [len(values)], **places, **details))


def repeated(text: str, count: int) -> np.ndarray:
    return np.full(count, text, object)


def line_details(source: Source, lines: np.ndarray, ids: Any = None) -> dict[str, Any]:
    """Ids and places for a file with a case on each line. A case with no id is `file:line`."""
    names = [None] * len(lines) if ids is None else list(ids)
    alone = source.is_member and len(lines) == 1
    made = (source.short if alone else f"{source.short}:{line}" for line in lines.tolist())
    return {
        "ids": np.array([name or other for name, other in zip(names, made, strict=True)], object),
        "sources": repeated(source.name, len(lines)),
        "positions": np.asarray(lines, np.int64),
    }
