"""One recording of a stream: its latest rows, and where its windows and alarms stand."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np

from amsapr.data.sequences import NO_SYMBOL, Sequences
from amsapr.scanning.alarms import Alarm, Watch
from amsapr.scanning.arrivals import Arrivals
from amsapr.scanning.cutting import Cutter
from amsapr.scanning.trigger import Episode, Trigger


@dataclass
class Track:
    """`values`, `times` and `details` hold the rows from step `first` on.

    Attributes:
        details: Each row's attributes, if rows have any, and `facts` the case's own.
        is_over: A running case has had the event that ends it; its later rows are of no use.
        is_silent: It has been reported as silent.
    """

    watch: Watch
    values: np.ndarray
    times: np.ndarray | None
    details: list[dict[str, Any]] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)
    first: int = 0
    cutter: Cutter = field(default_factory=Cutter)
    arrivals: Arrivals = field(default_factory=Arrivals)
    is_over: bool = False
    is_silent: bool = False

    @property
    def name(self) -> Any:
        return self.watch.name

    @property
    def steps(self) -> int:
        return self.first + len(self.values)

    def append(self, chunk: Sequences, case: int, rows: np.ndarray) -> None:
        """Takes these rows of `chunk.values`, which belong to that case of the chunk."""
        if chunk.case_attributes and not self.steps:
            (self.facts,) = _records(chunk.case_attributes, np.array([case]))
        if chunk.step_attributes:
            self.details = self.padded_details() + _records(chunk.step_attributes, rows)
        self.values = _stacked([self.values, chunk.values[rows]])
        if self.times is not None and chunk.times is not None:
            self.times = np.concatenate([self.times, chunk.times[rows]])

    def padded_details(self) -> list[dict[str, Any]]:
        return self.details + [{}] * (len(self.values) - len(self.details))

    def keep_last(self, count: int) -> None:
        """Copies, since a view would keep the whole of a large chunk alive."""
        if (dropped := len(self.values) - count) > 0:
            self.first, self.values = self.first + dropped, self.values[dropped:].copy()
            self.times = None if self.times is None else self.times[dropped:].copy()
            self.details = self.details[dropped:]

    def dump(self) -> dict[str, Any]:
        return asdict(self) | {"values": _dump(self.values), "times": _dump(self.times)}

    @classmethod
    def restore(cls, saved: dict[str, Any]) -> Self:
        watch, arrivals = saved["watch"], Arrivals(**saved["arrivals"])
        trigger = Trigger(**watch["trigger"])
        trigger.open = [Episode(**episode) for episode in watch["trigger"]["open"]]
        trigger.pending = trigger.pending and Episode(**watch["trigger"]["pending"])
        arrivals.replay = list(arrivals.at_latest)
        parts: dict[str, Any] = {
            "watch": Watch(watch["name"], trigger, [Alarm(**alarm) for alarm in watch["raised"]]),
            "values": _restore(saved["values"]),
            "times": saved["times"] and _restore(saved["times"]),
            "cutter": Cutter(**saved["cutter"]),
            "arrivals": arrivals,
        }
        return cls(**saved | parts)


def joined(tracks: list[Track]) -> Sequences:
    """A case for each, which starts where its step 0 would lie had no row been dropped."""
    held = np.array([len(track.values) for track in tracks])
    times = [track.times for track in tracks if track.times is not None]
    has_details = any(track.details for track in tracks)
    details = [row for track in tracks for row in track.padded_details()] if has_details else []
    return Sequences(
        values=_stacked([track.values for track in tracks]),
        starts=np.cumsum(held) - held - [track.first for track in tracks],
        lengths=np.array([track.steps for track in tracks]),
        times=np.concatenate(times) if times else None,
        case_attributes=_columns([track.facts for track in tracks]),
        step_attributes=_columns(details),
    )


def _records(columns: dict[str, np.ndarray], rows: np.ndarray) -> list[dict[str, Any]]:
    cells = zip(*(column[rows].tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in cells]


def _columns(records: list[dict[str, Any]]) -> dict[str, np.ndarray] | None:
    """A batch in which an attribute is always missing may have given it the other type."""
    columns = {}
    for name in sorted({name for record in records for name in record}):
        cells = [record.get(name, "") for record in records]
        if any(isinstance(cell, str) and cell for cell in cells):
            texts = [cell if isinstance(cell, str) else f"{cell:g}" for cell in cells]
            columns[name] = np.array(["" if text == "nan" else text for text in texts], object)
        else:
            columns[name] = np.array([np.nan if cell == "" else cell for cell in cells], float)
    return columns or None


def _stacked(parts: list[np.ndarray]) -> np.ndarray:
    """Rows end to end. Symbols may come with more or fewer slots."""
    width = max(part.shape[1] for part in parts)
    if any(part.shape[1] < width for part in parts):
        pads = (((0, 0), (0, width - part.shape[1])) for part in parts)
        parts = [
            np.pad(p, pad, constant_values=NO_SYMBOL) for p, pad in zip(parts, pads, strict=True)
        ]
    return np.concatenate(parts)


def _dump(array: np.ndarray | None) -> dict[str, Any] | None:
    if array is None:
        return None
    return {"type": array.dtype.str, "shape": array.shape, "bytes": array.tobytes().hex()}


def _restore(saved: dict[str, Any]) -> np.ndarray:
    return np.frombuffer(bytes.fromhex(saved["bytes"]), saved["type"]).reshape(saved["shape"])
