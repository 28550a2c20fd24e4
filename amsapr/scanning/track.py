"""One recording of a stream: its latest rows, and where its windows and alarms stand."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np

from amsapr.data.sequences import NO_SYMBOL
from amsapr.scanning.alarms import Alarm, Watch
from amsapr.scanning.arrivals import Arrivals
from amsapr.scanning.cutting import Cutter
from amsapr.scanning.trigger import Episode, Trigger


@dataclass
class Track:
    """`values` and `times` hold the rows from step `first` on.

    Attributes:
        is_over: A running case has had the event that ends it; its later rows are of no use.
        is_silent: It has been reported as silent.
    """

    watch: Watch
    values: np.ndarray
    times: np.ndarray | None
    first: int = 0
    cutter: Cutter = field(default_factory=Cutter)
    arrivals: Arrivals = field(default_factory=Arrivals)
    is_over: bool = False
    is_silent: bool = False

    @property
    def steps(self) -> int:
        return self.first + len(self.values)

    def append(self, values: np.ndarray, times: np.ndarray | None) -> None:
        self.values = stacked([self.values, values])
        if self.times is not None and times is not None:
            self.times = np.concatenate([self.times, times])

    def keep_last(self, count: int) -> None:
        """Copies, since a view would keep the whole of a large chunk alive."""
        if (dropped := len(self.values) - count) > 0:
            self.first, self.values = self.first + dropped, self.values[dropped:].copy()
            self.times = None if self.times is None else self.times[dropped:].copy()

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


def stacked(parts: list[np.ndarray]) -> np.ndarray:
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
