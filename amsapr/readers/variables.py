"""Files of named arrays: MATLAB's `.mat`, and NumPy's `.npz` and structured `.npy`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from amsapr.errors import InputError, listing
from amsapr.readers.arrays import from_matrix, load_numpy, with_chosen_channels
from amsapr.readers.buffer import run_starts
from amsapr.readers.cells import key
from amsapr.readers.frames import FrameTable
from amsapr.readers.names import NAMES
from amsapr.readers.parts import Part, Runs
from amsapr.readers.recordings import read_samples
from amsapr.readers.request import Request
from amsapr.readers.sources import Source
from amsapr.readers.text import unzipped

Arrays = dict[str, np.ndarray]

_SERIAL = re.compile(r"[A-Za-z]\d+_")


def read_numpy(source: Source, request: Request) -> Part:
    loaded = load_numpy(source.origin)
    if isinstance(loaded, dict):
        return _from_variables(loaded, source, request)
    if loaded.dtype.names:
        return _from_variables({name: loaded[name] for name in loaded.dtype.names}, source, request)
    return with_chosen_channels(from_matrix(loaded, source, request), request)


def read_matlab(source: Source, request: Request) -> Part:
    import pymatreader

    with unzipped(source.origin) as path:
        try:
            variables = pymatreader.read_mat(path)
        except Exception as error:  # SciPy and h5py raise many types for a damaged file
            raise InputError(f"{source.name} is not a whole MATLAB file: {error}") from None
    return _from_variables(dict(_flattened(variables)), source, request)


def _flattened(variables: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """A struct's fields by their own names. A file's only struct adds no prefix."""
    variables = {name: value for name, value in variables.items() if not name.startswith("__")}
    for name, value in variables.items():
        if isinstance(value, dict):
            yield from _flattened(value, prefix if len(variables) == 1 else f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _from_variables(variables: dict[str, Any], source: Source, request: Request) -> Part:
    """The largest array is the signal. The other variables may describe it."""
    arrays = _arrays(variables, request)
    signals = {name: array for name, array in arrays.items() if array.dtype.kind in "fiub"}
    signals = {n: array for n, array in signals.items() if n in request.options.channels} or signals
    if not signals:
        found = listing(variables) or "nothing"
        raise InputError(f"{source.name} has no array of numbers; it has {found}")
    by_key = {key(name.rpartition(".")[2]): value for name, value in variables.items()}
    largest = max(signals.values(), key=np.size)
    if largest.ndim == 1:
        part = _from_vectors(arrays, len(largest), source, request)
    else:
        rivals = {n: a for n, a in signals.items() if a.ndim > 1 and 10 * a.size > largest.size}
        part = _from_one_matrix(rivals, by_key, source, request)
    rate = np.ravel(_first(by_key, NAMES["rate"]))
    is_rate = rate.shape == (1,) and rate.dtype.kind in "fiu" and rate[0] > 0
    return part.with_data(rate=float(rate[0])) if is_rate else part


def _arrays(variables: dict[str, Any], request: Request) -> Arrays:
    arrays = {
        n: v.squeeze() for n, v in variables.items() if isinstance(v, np.ndarray) and v.size > 1
    }
    if all(map(_SERIAL.match, arrays)):  # X105_DE_time is X106_DE_time in the next file
        arrays = {_SERIAL.sub("", name, count=1): array for name, array in arrays.items()}
    return {name: array for name, array in arrays.items() if name not in request.options.ignore}


def _first(by_key: dict[str, Any], names: tuple[str, ...]) -> Any:
    return next((by_key[name] for name in names if name in by_key), None)


def _from_vectors(arrays: Arrays, length: int, source: Source, request: Request) -> Part:
    """Vectors of one length are the columns of a table."""
    import pandas as pd

    columns = {name: array for name, array in arrays.items() if array.shape == (length,)}
    for name in (n for n, array in arrays.items() if n not in columns and 10 * array.size > length):
        request.remark("arrays of another length are left out", f"{name!r} in {source.name}")
    if len(columns) == 1:  # its name is often the file's own, and no channel's
        request.show("variable", listing(columns))
        return from_matrix(next(iter(columns.values())), source, request)
    return read_samples(FrameTable(source.name, pd.DataFrame(columns), request), source)


def _from_one_matrix(
    arrays: Arrays, by_key: dict[str, Any], source: Source, request: Request
) -> Part:
    if len(arrays) > 1:
        raise InputError(
            f"{source.name} holds several arrays, {listing(arrays)}; name one with `channels`"
        )
    [(name, array)] = arrays.items()
    request.show("variable", repr(name))
    part = _with_labels(array, by_key, source, request)
    if part.kind == "series":
        part = _with_groups(part, by_key, request)
    channels = _first(by_key, NAMES["channels"])
    if np.shape(channels) == part.data.values.shape[1:]:
        part = part.with_data(channels=tuple(str(channel).strip() for channel in channels))
    if name in request.options.channels:
        request.infer(channels=[name])
        return part
    return with_chosen_channels(part, request)


def _with_groups(part: Part, by_key: dict[str, Any], request: Request) -> Part:
    for name in (key(request.options.group),) if request.options.group else NAMES["group"]:
        if name in by_key and np.size(by_key[name]) == len(part.data):
            request.show("group", f"variable {name!r}")
            return part.with_data(groups=np.ravel(by_key[name]).astype(str).astype(object))
    if "group" in request.given and request.options.labels is None:
        raise InputError(f"{part.name} has no array {request.options.group!r} with a group a case")
    return part


def _with_labels(
    array: np.ndarray, by_key: dict[str, Any], source: Source, request: Request
) -> Part:
    """The matrix, with the labels of a variable that has one for each case or each sample."""
    names = (key(request.options.label),) if request.options.label else NAMES["label"]
    labels = np.ravel(_first(by_key, names))
    if len(labels) == 1 and "label" in request.given:
        raise InputError(f"{source.name} has no array {request.options.label!r} for `label`")
    if len(labels) == 1 or len(labels) not in array.shape:
        return from_matrix(array, source, request)
    starts = run_starts(labels)
    by_sample = array.ndim == 2 and len(labels) > 20 * max(len(starts), min(array.shape))
    if array.ndim == 2 and len(labels) != len(array):
        array = array.T
    part = from_matrix(array, source, request, are_rows_cases=not by_sample)
    if labels.dtype.kind == "f" and np.isnan(labels).any():
        if request.training:
            raise InputError(f"{source.name}: label {np.isnan(labels).argmax() + 1} is missing")
        return part
    request.show("label", f"variable {next(name for name in names if name in by_key)!r}")
    if by_sample:
        return replace(part, runs=Runs(starts, labels[starts].astype(str).astype(object)))
    if len(labels) != len(part.data):
        raise InputError(f"{source.name} has {len(labels)} labels for {len(part.data)} cases")
    return part.with_data(labels=labels.astype(str).astype(object))
