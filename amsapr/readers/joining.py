"""The files' parts joined into one."""

import itertools
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from amsapr.data.buffer import Buffer, blocks
from amsapr.data.physical import conversion
from amsapr.data.schema import RATE_TOLERANCE
from amsapr.errors import InputError, listing
from amsapr.readers.names import matching
from amsapr.readers.parts import Part, Runs, repeated
from amsapr.readers.request import Request

_END_TO_END = ("starts", "lengths", "ids", "sources", "positions", "lines")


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
            factors, offsets = _conversions(first, part, order, request)
            for block in blocks(data.values):
                rows = data.values[block][:, order]
                if factors is not None:
                    rows = (rows * factors + offsets).astype(np.result_type(rows, np.float32))
                values.append(rows)
        if _time_type(part) == _time_type(first) and data.times is not None:
            times.append(data.times)
        runs = part.runs and Runs(part.runs.starts + offset, part.runs.labels)
        bare = part.with_data(values=None, times=None, starts=data.starts + offset)
        emptied.append(replace(bare, runs=runs))
    whole = first.with_data(
        values=values.array(),
        times=times.array() if times.rows == values.rows > 0 else None,
        vocabulary=tuple(vocabulary) or first.data.vocabulary,
        rate=_common_rate(emptied),
        groups=_groups(emptied),
        step_attributes=_attributes(emptied),
        **{name: _column(emptied, name) for name in _END_TO_END},
    )
    texts = first.texts and [text for part in emptied for text in part.texts or ()]
    labels, runs = _labels(emptied, request)
    return replace(whole, texts=texts, runs=runs).with_data(labels=labels)


def _check_alike(first: Part, part: Part) -> None:
    if first.data.chains != part.data.chains:
        raise InputError(f"{first.name} and {part.name} have other chains; name them as `sequence`")
    is_one_kind = first.kind == part.kind and (first.texts is None) == (part.texts is None)
    if not is_one_kind and {first.kind, part.kind} != {"recordings", "series"}:
        raise InputError(
            f"{first.name} holds {first.kind} but {part.name} holds {part.kind}; "
            "read one kind of data at a time, or set `layout`"
        )


def _channel_order(first: Part, part: Part, request: Request) -> list[int] | slice:
    wanted, given = first.data.channels, part.data.channels
    if wanted and given and wanted != given:
        found = [matching(name, given)[:1] for name in wanted]
        missing = [n for n, at in zip(wanted, found, strict=True) if found.count(at) > 1 or not at]
        if missing:
            raise InputError(
                f"{part.name} lacks the channels {listing(missing)} of {first.name}; it has "
                f"{listing(given)}. Name those to use with `channels`"
            )
        if len(given) > len(wanted):
            request.remark("channels that the first file lacks are left out", part.name)
        return [index for [index] in found]
    widths = first.data.values.shape[1], part.data.values.shape[1]
    if widths[0] != widths[1]:
        raise InputError(f"{first.name} has {widths[0]} channels but {part.name} has {widths[1]}")
    return slice(None)


def _conversions(first: Part, part: Part, order: Any, request: Request) -> tuple[Any, Any]:
    """The factors and offsets that give the channels the first file's units, if any differ."""
    wanted, given = first.data.channel_units, part.data.channel_units
    if not (wanted and given) or (given := tuple(np.array(given)[order].tolist())) == wanted:
        return None, None
    found = []
    for own, other in zip(given, wanted, strict=True):
        step = None
        with suppress(InputError):
            step = conversion(own, other)
        if step is None:
            raise InputError(f"a channel is in {other} in {first.name}, but {own} in {part.name}")
        found.append(step)
        if step != (1, 0):
            request.remark(f"values in {own} are converted to {other}", part.name)
    return tuple(np.array(found).T)


def _attributes(parts: list[Part]) -> dict[str, np.ndarray] | None:
    tables = [(part.data.step_attributes or {}, int(part.data.lengths.sum())) for part in parts]
    names = dict.fromkeys(name for table, _ in tables for name in table)
    return {
        name: np.concatenate([table.get(name, repeated("", rows)) for table, rows in tables])
        for name in names
    } or None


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
