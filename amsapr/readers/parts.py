"""What one file yields, and how the files' parts are joined."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from amsapr.data.schema import RATE_TOLERANCE
from amsapr.data.sequences import Sequences
from amsapr.errors import InputError, listing
from amsapr.readers.buffer import Buffer, blocks
from amsapr.readers.cells import key
from amsapr.readers.request import Request
from amsapr.readers.sources import Source


@dataclass(frozen=True)
class Runs:
    """A label for every row: `labels[i]` holds from row `starts[i]` until the next start."""

    starts: np.ndarray
    labels: np.ndarray

    def at(self, rows: np.ndarray) -> np.ndarray:
        return self.labels[np.searchsorted(self.starts, rows, "right") - 1]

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
        annotations: (start, stop, text), in seconds, that the recording's file carries.
        start: When the recording began, where it has no `times`.
    """

    kind: str
    data: Sequences
    texts: list[str] | None = None
    runs: Runs | None = None
    annotations: list[tuple[float, float, str]] | None = None
    start: np.datetime64 | None = None

    @property
    def is_labelled(self) -> bool:
        return self.data.labels is not None or self.runs is not None

    @property
    def name(self) -> str:
        return "" if self.data.sources is None else self.data.sources[0]

    def with_data(self, **changes: Any) -> "Part":
        return replace(self, data=replace(self.data, **changes))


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


def joined(parts: Iterable[Part], request: Request) -> Part:
    """One part from many, without holding every file's values at once."""
    parts = iter(parts)
    first, second = next(parts), next(parts, None)
    if second is None:
        return first
    values, times, emptied = Buffer(), Buffer(), []
    vocabulary: dict[str, int] = {}
    for part in itertools.chain([first, second], parts):
        _check_alike(first, part)
        data, offset = part.data, values.rows
        if data.vocabulary:
            recoded = [vocabulary.setdefault(symbol, len(vocabulary)) for symbol in data.vocabulary]
            values.append(np.array(recoded, np.int32)[data.values])
        else:
            order = _channel_order(first, part, request)
            for block in blocks(data.values):
                values.append(data.values[block][:, order])
        if _time_type(part) == _time_type(first) and data.times is not None:
            times.append(data.times)
        runs = part.runs and Runs(part.runs.starts + offset, part.runs.labels)
        emptied.append(
            replace(part, runs=runs).with_data(values=None, times=None, starts=data.starts + offset)
        )
    whole = first.with_data(
        values=values.array(),
        times=times.array() if times.rows == values.rows > 0 else None,
        vocabulary=tuple(vocabulary) or first.data.vocabulary,
        rate=_common_rate(emptied),
        **{
            name: _column(emptied, name)
            for name in ("starts", "lengths", "ids", "sources", "positions")
        },
        groups=_groups(emptied),
    )
    texts = first.texts and [text for part in emptied for text in part.texts or ()]
    labels, runs = _labels(emptied, request)
    return replace(whole, texts=texts, runs=runs).with_data(labels=labels)


def _check_alike(first: Part, part: Part) -> None:
    if first.kind != part.kind and {first.kind, part.kind} != {"recordings", "series"}:
        raise InputError(
            f"{first.name} holds {first.kind} but {part.name} holds {part.kind}; "
            "read one kind of data at a time, or set `layout`"
        )


def _channel_order(first: Part, part: Part, request: Request) -> list[int] | slice:
    wanted, given = first.data.channels, part.data.channels
    if wanted and given and wanted != given:
        keys = [key(name) for name in given]
        if missing := [name for name in wanted if key(name) not in keys]:
            raise InputError(
                f"{part.name} lacks the channels {listing(missing)} of {first.name}; it has "
                f"{listing(given)}. Name those to use with `channels`"
            )
        if len(given) > len(wanted):
            request.remark("channels that the first file lacks are left out", part.name)
        return [keys.index(key(name)) for name in wanted]
    widths = first.data.values.shape[1], part.data.values.shape[1]
    if widths[0] != widths[1]:
        raise InputError(f"{first.name} has {widths[0]} channels but {part.name} has {widths[1]}")
    return slice(None)


def _time_type(part: Part) -> Any:
    return None if part.data.times is None else part.data.times.dtype.kind


def _common_rate(parts: list[Part]) -> float | None:
    rates = [(part.data.rate, part.name) for part in parts if part.data.rate]
    for rate, name in rates:
        if abs(rate / rates[0][0] - 1) > RATE_TOLERANCE:
            raise InputError(
                f"{rates[0][1]} is sampled at {rates[0][0]:g} Hz but {name} at {rate:g} Hz; "
                "resample them to one rate, or set `rate` to treat them as one"
            )
    return rates[0][0] if rates else None


def _column(parts: list[Part], name: str) -> np.ndarray | None:
    columns = [getattr(part.data, name) for part in parts]
    return None if any(column is None for column in columns) else np.concatenate(columns)


def _groups(parts: list[Part]) -> np.ndarray | None:
    """Among cases that have groups, one that has none is a group by itself."""
    if all(part.data.groups is None for part in parts):
        return None
    return np.concatenate([p.data.ids if p.data.groups is None else p.data.groups for p in parts])  # type: ignore[misc]


def _labels(parts: list[Part], request: Request) -> tuple[np.ndarray | None, Runs | None]:
    labelled = [part for part in parts if part.is_labelled]
    if len(labelled) < len(parts):
        if labelled and request.training:
            bare = next(part for part in parts if not part.is_labelled)
            raise InputError(f"{bare.name} has no labels, though {labelled[0].name} has")
        return None, None
    if all(part.runs is None for part in parts):
        return _column(parts, "labels"), None
    runs = [part.runs or Runs(part.data.starts, np.asarray(part.data.labels)) for part in parts]
    starts, labels = [r.starts for r in runs], [r.labels for r in runs]
    return None, Runs(np.concatenate(starts), np.concatenate(labels))
