"""Arrays with no column names. Of several, the largest is the signal, which the rest describe."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from amsapr.data.convert import from_series
from amsapr.errors import InputError, listing
from amsapr.readers.channels import with_chosen_channels
from amsapr.readers.layouts.series import from_rows
from amsapr.readers.names import NAMES, key
from amsapr.readers.parts import Part, Runs, line_details, recording
from amsapr.readers.request import Request
from amsapr.readers.roles.layout import are_rows_series
from amsapr.readers.source import Source
from amsapr.readers.tables.coded import Coded
from amsapr.readers.tables.frames import memory_table
from amsapr.readers.tables.table import Table

_SERIAL = re.compile(r"[A-Za-z]\d+_")
_LABELS = (*NAMES["label"], "trialinfo")
_DESCRIPTIONS = {*_LABELS, *NAMES["group"], "time", "times", "t"}


def from_array(
    array: np.ndarray, source: Source, request: Request, are_rows_cases: bool | None = None
) -> Part:
    """One recording, whose longer axis is time, or a case on each row."""
    if array.dtype.kind not in "fiub" or not array.size or array.ndim not in (1, 2, 3):
        raise InputError(
            f"{source.name} holds {array.dtype} values of shape {array.shape}; expected real "
            "numbers as [time], [time, channels], [cases, time] or [cases, time, channels]"
        )
    array = array.view(np.uint8) if array.dtype.kind == "b" else array
    array = array[:, None] if array.ndim == 1 else array
    if array.ndim == 2 and are_rows_cases is None:
        corner = array[:200, :300].astype(float)
        are_rows_cases = are_rows_series(corner, len(array), array.shape[1], source, request)
    if array.ndim == 2 and are_rows_cases:
        array = array[:, :, None]
    if array.shape[-1] > array.shape[-2]:
        array = array.swapaxes(-1, -2)
        request.show("axes", "time is the longer axis, here the last")
    if array.ndim == 2:
        return recording(array, source)
    details = line_details(source, np.arange(1, len(array) + 1))
    return Part("series", replace(from_rows(array), **details))


def from_variables(variables: dict[str, Any], source: Source, request: Request) -> Part | Table:
    options, file = request.options, source.name
    request.use(*(("ignore", name) for name in options.ignore if name in variables))
    variables = {name: value for name, value in variables.items() if name not in options.ignore}
    by_key = {_key(name): value for name, value in variables.items()}
    signals = {name: _squeezed(value) for name, value in variables.items() if _size(value) > 1}
    if not signals:
        raise InputError(f"{file} has no array of numbers; it has {listing(variables) or 'none'}")
    if all(map(_SERIAL.match, signals)):  # X105_DE_time is X106_DE_time in the next file
        signals = {_SERIAL.sub("", name, count=1): value for name, value in signals.items()}
    described = _DESCRIPTIONS | {key(name) for name in (options.label, options.group) if name}
    names = [name for name in signals if name in options.channels]
    names = names or [name for name in signals if _key(name) not in described] or list(signals)
    name = max(names, key=lambda name: _size(signals[name]))
    largest, rate = signals[name], np.ravel(_first(by_key, NAMES["rate"]))
    hertz = float(rate[0]) if _size(rate) == 1 and rate[0] > 0 else None
    large = [other for other in signals if 10 * _size(signals[other]) > _size(largest)]
    vectors = [other for other, value in signals.items() if getattr(value, "ndim", 0) == 1]
    if name in vectors:
        columns = {each: signals[each] for each in vectors if len(signals[each]) == len(largest)}
        for other in (other for other in large if other not in columns):
            request.remark("arrays of another length are left out", f"{other!r} in {file}")
        if len(columns) > 1:
            return replace(memory_table(file, [*columns], [*columns.values()], request), rate=hertz)
    if len(rivals := [other for other in names if other in large and other not in vectors]) > 1:
        raise InputError(
            f"{file} holds several arrays, {listing(rivals)}; name one with `channels`"
        )
    request.show("variable", repr(name))
    part = _described(largest, by_key, source, request).with_data(rate=hertz)
    if name not in options.channels:
        return with_chosen_channels(part, request)
    request.use("channels")
    request.infer(channels=[name])
    return part


def _described(signal: Any, by_key: dict[str, Any], source: Source, request: Request) -> Part:
    """With the labels, groups and channel names that other variables give it."""
    options, file = request.options, source.name
    names = (key(options.label),) if options.label else _LABELS
    channels = _texts(_first(by_key, NAMES["channels"]))
    if "fsample" in by_key and "label" in by_key:  # so FieldTrip names its channels
        channels, names = _texts(by_key["label"]), tuple(n for n in names if n != "label")
    labels = _texts(_first(by_key, names))
    if len(labels) < 2 and "label" in request.given and options.labels is None:
        raise InputError(f"{file} has no array {options.label!r} for `label`")
    part = _oriented(signal, labels, len(channels), source, request)
    if len(set(channels)) == len(channels) == part.data.values.shape[1]:
        part = part.with_data(channels=tuple(channels))
    groups = _texts(_first(by_key, (key(options.group),) if options.group else NAMES["group"]))
    if part.kind == "series" and len(groups) == len(part.data):
        request.use("group")
        part = part.with_data(groups=groups)
    elif "group" in request.given and options.labels is None:
        raise InputError(f"{file} has no array {options.group!r} with a group a case")
    missing = np.flatnonzero(np.isin(labels, ["nan", ""]))
    if len(labels) < 2 or options.labels is not None or (missing.size and not request.training):
        return part
    if missing.size:
        raise InputError(f"{file}: label {missing[0] + 1} is missing")
    request.use("label")
    request.show("label", f"variable {next(name for name in names if name in by_key)!r}")
    if part.kind == "recordings" and len(labels) == len(part.data.values):
        return replace(part, runs=Runs.of(Coded.of(labels)))
    if len(labels) != len(part.data):
        counts = f"{len(labels)} labels for {len(part.data)} cases"
        raise InputError(f"{file} has {counts}; leave them out with `ignore`")
    return part.with_data(labels=labels)


def _oriented(
    array: Any, labels: np.ndarray, channels: int, source: Source, request: Request
) -> Part:
    """The axis as long as the labels runs over the cases, or over the samples."""
    if isinstance(array, list):  # a cell array of trials, in each of which time is the longer axis
        rows, columns = (sum(np.shape(trial)[axis] for trial in array) for axis in (0, -1))
        details = line_details(source, np.arange(1, len(array) + 1))
        return Part("series", replace(from_series(array, channels_first=rows < columns), **details))
    axes = [axis for axis, size in enumerate(array.shape) if size == len(labels) > 1]
    if array.ndim == 2 and axes:
        changes = int(np.count_nonzero(labels[1:] != labels[:-1])) + 1
        are_cases = len(labels) <= 20 * max(changes, min(array.shape))
        return from_array(array if 0 in axes else array.T, source, request, are_cases)
    if array.ndim == 3 and not axes and channels == array.shape[0] != array.shape[2]:
        axes = [2]
    if array.ndim == 3 and axes and 0 not in axes:
        request.show("axes", f"the cases are along axis {axes[-1] + 1}")
        array = np.moveaxis(array, axes[-1], 0)
    elif array.ndim == 3 and not axes and source.suffix == ".mat":
        request.remark(
            "with no labels, the first of three axes is taken for the cases", source.name
        )
    return from_array(array, source, request)


def _key(name: str) -> str:
    return key(name.rpartition(".")[2])


def _size(value: Any) -> int:
    """How many numbers an array, or a list of arrays, holds."""
    if isinstance(value, list):
        return sum(_size(item) for item in value if isinstance(item, np.ndarray))
    return value.size if isinstance(value, np.ndarray) and value.dtype.kind in "fiub" else 0


def _squeezed(value: Any) -> Any:
    return value.squeeze() if isinstance(value, np.ndarray) else value


def _first(by_key: dict[str, Any], names: tuple[str, ...]) -> Any:
    return next((by_key[name] for name in names if name in by_key), None)


def _texts(value: Any) -> np.ndarray:
    """MATLAB pads the rows of a char array with blanks."""
    items = np.asarray([] if value is None else value, object)
    items = items[:, 0] if items.ndim == 2 and min(items.shape) > 1 else items.ravel()
    return np.array([str(item).strip(" \0") for item in items], object)
