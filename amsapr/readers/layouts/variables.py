"""Named arrays: the largest is the signal, and the others may describe it."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from amsapr.data.convert import from_series
from amsapr.errors import InputError, listing
from amsapr.readers.channels import with_chosen_channels
from amsapr.readers.layouts.arrays import from_array
from amsapr.readers.names import NAMES, key
from amsapr.readers.parts import Part, Runs, line_details
from amsapr.readers.request import Request
from amsapr.readers.source import Source
from amsapr.readers.tables.coded import Coded
from amsapr.readers.tables.frames import memory_table
from amsapr.readers.tables.table import Table

_SERIAL = re.compile(r"[A-Za-z]\d+_")
_LABELS = (*NAMES["label"], "trialinfo")
_DESCRIPTIONS = {*_LABELS, *NAMES["group"], "time", "times", "t"}


def from_variables(variables: dict[str, Any], source: Source, request: Request) -> Part | Table:
    options = request.options
    request.use(*(("ignore", name) for name in options.ignore if name in variables))
    by_key = {
        key(name.rpartition(".")[2]): value
        for name, value in variables.items()
        if name not in options.ignore
    }
    signals = {
        n: _squeezed(v) for n, v in variables.items() if _size(v) > 1 and n not in options.ignore
    }
    if all(map(_SERIAL.match, signals)):  # X105_DE_time is X106_DE_time in the next file
        signals = {_SERIAL.sub("", name, count=1): value for name, value in signals.items()}
    described = _DESCRIPTIONS | {key(name) for name in (options.label, options.group) if name}
    chosen = {name: value for name, value in signals.items() if name in options.channels}
    chosen = chosen or {
        n: v for n, v in signals.items() if key(n.rpartition(".")[2]) not in described
    }
    if not (chosen := chosen or signals):
        raise InputError(
            f"{source.name} has no array of numbers; it has {listing(variables) or 'nothing'}"
        )
    name = max(chosen, key=lambda name: _size(chosen[name]))
    largest, rate = chosen[name], _rate(by_key)
    if _is_vector(largest):
        columns = {n: v for n, v in signals.items() if _is_vector(v) and len(v) == len(largest)}
        for other in (
            n for n in signals if n not in columns and 10 * _size(signals[n]) > len(largest)
        ):
            request.remark("arrays of another length are left out", f"{other!r} in {source.name}")
        if len(columns) > 1:
            return replace(
                memory_table(source.name, list(columns), list(columns.values()), request), rate=rate
            )
    rivals = [n for n, v in chosen.items() if not _is_vector(v) and 10 * _size(v) > _size(largest)]
    if len(rivals) > 1:
        raise InputError(
            f"{source.name} holds several arrays, {listing(rivals)}; name one with `channels`"
        )
    request.show("variable", repr(name))
    part = _described(largest, by_key, source, request).with_data(rate=rate)
    if name in options.channels:
        request.use("channels")
        request.infer(channels=[name])
        return part
    return with_chosen_channels(part, request)


def _described(signal: Any, by_key: dict[str, Any], source: Source, request: Request) -> Part:
    """With the labels, groups and channel names that other variables give it."""
    options = request.options
    names = (key(options.label),) if options.label else _LABELS
    channels = _texts(_first(by_key, NAMES["channels"]))
    if "fsample" in by_key and "label" in by_key:  # so FieldTrip names its channels
        channels, names = _texts(by_key["label"]), tuple(n for n in names if n != "label")
    labels = _texts(_first(by_key, names))
    if len(labels) < 2 and "label" in request.given and options.labels is None:
        raise InputError(f"{source.name} has no array {options.label!r} for `label`")
    if isinstance(signal, list):  # a cell array of trials, in each of which time is the longer axis
        is_turned = np.ndim(signal[0]) == 2 and sum(map(len, signal)) < sum(
            np.shape(s)[-1] for s in signal
        )
        details = line_details(source, np.arange(1, len(signal) + 1))
        part = Part("series", replace(from_series(signal, channels_first=is_turned), **details))
    else:
        part = _oriented(signal, labels, len(channels), source, request)
    if len(channels) == part.data.values.shape[1] and len(set(channels)) == len(channels):
        part = part.with_data(channels=tuple(channels))
    groups = _texts(_first(by_key, (key(options.group),) if options.group else NAMES["group"]))
    if part.kind == "series" and len(groups) == len(part.data):
        request.use("group")
        part = part.with_data(groups=groups)
    elif "group" in request.given and options.labels is None:
        raise InputError(f"{part.name} has no array {options.group!r} with a group a case")
    if len(labels) < 2 or options.labels is not None:
        return part
    if "nan" in labels or "" in labels:
        if request.training:
            raise InputError(
                f"{source.name}: label {np.isin(labels, ['nan', '']).argmax() + 1} is missing"
            )
        return part
    request.use("label")
    request.show("label", f"variable {next(name for name in names if name in by_key)!r}")
    if part.kind == "recordings" and len(labels) == len(part.data.values):
        return replace(part, runs=Runs.of(Coded.of(labels)))
    if len(labels) != len(part.data):
        raise InputError(
            f"{source.name} has {len(labels)} labels for {len(part.data)} cases; "
            "leave them out with `ignore`"
        )
    return part.with_data(labels=labels)


def _oriented(
    array: np.ndarray, labels: np.ndarray, channels: int, source: Source, request: Request
) -> Part:
    """The axis as long as the labels runs over the cases, or over the samples."""
    axes = [axis for axis, size in enumerate(array.shape) if size == len(labels) > 1]
    if array.ndim == 3 and 0 not in axes:
        is_last = 2 in axes or (not axes and channels == array.shape[0] != array.shape[2])
        if is_last or axes:
            request.show("axes", f"the cases are along axis {3 if is_last else 2}")
            array = np.moveaxis(array, 2 if is_last else 1, 0)
        elif source.suffix == ".mat":
            request.remark(
                "with no labels to show it, the first of three axes is taken for the cases",
                source.name,
            )
    if array.ndim != 2 or not axes:
        return from_array(array, source, request)
    changes = np.count_nonzero(labels[1:] != labels[:-1]) + 1
    by_sample = len(labels) > 20 * max(changes, min(array.shape))
    return from_array(
        array if 0 in axes else array.T, source, request, are_rows_cases=not by_sample
    )


def _rate(by_key: dict[str, Any]) -> float | None:
    rate = np.ravel(_first(by_key, NAMES["rate"]))
    is_rate = rate.shape == (1,) and rate.dtype.kind in "fiu" and rate[0] > 0
    return float(rate[0]) if is_rate else None


def _size(value: Any) -> int:
    """How many numbers an array, or a list of arrays, holds."""
    if isinstance(value, list):
        return sum(_size(item) for item in value if isinstance(item, np.ndarray))
    return value.size if isinstance(value, np.ndarray) and value.dtype.kind in "fiub" else 0


def _squeezed(value: Any) -> Any:
    return value.squeeze() if isinstance(value, np.ndarray) else value


def _is_vector(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.ndim == 1


def _first(by_key: dict[str, Any], names: tuple[str, ...]) -> Any:
    return next((by_key[name] for name in names if name in by_key), None)


def _texts(value: Any) -> np.ndarray:
    """MATLAB pads the rows of a char array with blanks."""
    items = np.asarray([] if value is None else value, object)
    items = items[:, 0] if items.ndim == 2 and min(items.shape) > 1 else items.ravel()
    return np.array([str(item).strip(" \0") for item in items], object)
