"""NumPy and MATLAB files."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.errors import InputError, listing
from amsapr.readers.buffer import run_starts, with_columns
from amsapr.readers.cells import key
from amsapr.readers.frames import FrameTable
from amsapr.readers.layouts import holds_rows_of_series
from amsapr.readers.names import NAMES
from amsapr.readers.parts import Part, Runs, line_details, repeated
from amsapr.readers.recordings import read_samples
from amsapr.readers.request import Request
from amsapr.readers.series import from_rows
from amsapr.readers.sources import Source
from amsapr.readers.text import unzipped

_RATE_NAMES = (
    "fs",
    "sr",
    "rate",
    "srate",
    "sfreq",
    "freq",
    "samplingfrequency",
    "samplingrate",
    "samplerate",
)
_CHANNEL_NAMES = ("channels", "channelnames", "chnames", "electrodes")
_SERIAL = re.compile(r"[A-Za-z]\d+_")


def read_numpy(source: Source, request: Request) -> Part:
    loaded = load_numpy(source)
    if isinstance(loaded, dict):
        return _from_variables(loaded, source, request)
    if loaded.dtype.names:
        return _from_variables({name: loaded[name] for name in loaded.dtype.names}, source, request)
    return with_chosen_channels(from_matrix(loaded, source, request), request)


def load_numpy(source: Source) -> Any:
    """An array, mapped rather than read, or the arrays of an `.npz` by name. Never a pickle."""
    try:
        with unzipped(source.origin) as path:
            loaded = np.load(path, mmap_mode="r", allow_pickle=False)
            if isinstance(loaded, np.ndarray):
                return loaded
            with loaded:
                return dict(loaded)
    except (ValueError, EOFError, zipfile.BadZipFile) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(
            f"{source.name} is not a whole NumPy file of plain arrays; it may be cut off, or hold "
            f"Python objects, which are never loaded ({str(error).split('.')[0]})"
        ) from None


def read_matlab(source: Source, request: Request) -> Part:
    import pymatreader

    with unzipped(source.origin) as path:
        try:
            variables = pymatreader.read_mat(path)
        except Exception as error:  # SciPy and h5py raise many types for a damaged file
            raise InputError(f"{source.name} is not a whole MATLAB file: {error}") from None
    return _from_variables(dict(_flattened(variables)), source, request)


def from_matrix(
    array: np.ndarray, source: Source, request: Request, cases: int | None = None
) -> Part:
    """One recording, whose longer axis is time, or a case on each row."""
    if array.dtype.kind not in "fiub" or not array.size or array.ndim not in (1, 2, 3):
        raise InputError(
            f"{source.name} holds {array.dtype} values of shape {array.shape}; expected real "
            "numbers as [time], [time, channels], [cases, time] or [cases, time, channels]"
        )
    array = array.view(np.uint8) if array.dtype.kind == "b" else array
    array = array[:, None] if array.ndim == 1 else array
    if array.ndim == 2 and (
        cases == len(array) or holds_rows_of_series(len(array), array.shape[1], source, request)
    ):
        array = array[:, :, None]
    if array.shape[-1] > array.shape[-2]:
        array = array.swapaxes(-1, -2)
        request.show("axes", "time is the longer axis, here the last")
    if array.ndim == 3:
        details = line_details(source, np.arange(1, len(array) + 1))
        return Part("series", replace(from_rows(array), **details))
    details = {"ids": repeated(source.short, 1), "sources": repeated(source.name, 1)}
    return Part(
        "recordings",
        Sequences.packed(array, [len(array)], positions=np.ones(1, np.int64), **details),
    )


def with_chosen_channels(part: Part, request: Request) -> Part:
    """The channels that the user names or numbers. A model picks its named channels itself."""
    data, options = part.data, request.options
    names = data.channels or tuple(str(n + 1) for n in range(data.values.shape[1]))
    wanted = (
        options.channels
        if "channels" in request.given or set(options.channels) <= set(names)
        else ()
    )
    columns = chosen_channels(names, wanted, options.ignore, part.name)
    channels = data.channels and tuple(names[column] for column in columns)
    return part.with_data(values=with_columns(data.values, columns), channels=channels)


def chosen_channels(
    names: Sequence[str], wanted: Sequence[str], ignored: Sequence[str], file: str
) -> list[int]:
    index_of = {key(name): index for index, name in enumerate(names)} | {
        name: index for index, name in enumerate(names)
    }
    if missing := [name for name in wanted if name not in index_of and key(name) not in index_of]:
        raise InputError(f"{file} has no channel {listing(missing)}; it has {listing(names, 70)}")
    chosen = [index_of.get(name, index_of.get(key(name), 0)) for name in wanted]
    left = [i for i in chosen or range(len(names)) if key(names[i]) not in map(key, ignored)]
    if not left:
        raise InputError(f"{file}: every channel is left out by `ignore`")
    return left


def _flattened(variables: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """A struct's fields by their own names. A file's only struct adds no prefix."""
    variables = {name: value for name, value in variables.items() if not name.startswith("__")}
    for name, value in variables.items():
        if isinstance(value, dict):
            yield from _flattened(value, prefix if len(variables) == 1 else f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _from_variables(variables: dict[str, Any], source: Source, request: Request) -> Part:
    named = {key(name.rpartition(".")[2]): value for name, value in variables.items()}
    arrays = {n: v for n, v in variables.items() if isinstance(v, np.ndarray) and v.size > 1}
    if all(map(_SERIAL.match, arrays)):  # X105_DE_time is X106_DE_time in the next file
        arrays = {_SERIAL.sub("", name, count=1): value for name, value in arrays.items()}
    arrays = {n: v.squeeze() for n, v in arrays.items() if n not in request.options.ignore}
    signals = {n: v for n, v in arrays.items() if v.dtype.kind in "fiub"}
    signals = {n: v for n, v in signals.items() if n in request.options.channels} or signals
    if not signals:
        raise InputError(
            f"{source.name} has no array of numbers; it has {listing(variables) or 'nothing'}"
        )
    largest = max(signals, key=lambda name: signals[name].size)
    if signals[largest].ndim == 1:
        part = _from_vectors(arrays, len(signals[largest]), source, request)
    elif (
        len(
            rivals := [
                n for n, v in signals.items() if 10 * v.size > signals[largest].size and v.ndim > 1
            ]
        )
        > 1
    ):
        raise InputError(
            f"{source.name} holds several arrays, {listing(rivals)}; name one with `channels`"
        )
    else:
        request.show("variable", repr(largest))
        part = _with_labels(signals[largest], named, source, request)
        names = next((named[n] for n in _CHANNEL_NAMES if n in named), None)
        if np.ndim(names) == 1 and len(names) == part.data.values.shape[1]:  # type: ignore[arg-type]
            part = part.with_data(channels=tuple(str(name).strip() for name in names))  # type: ignore[union-attr]
        if largest in request.options.channels:
            request.infer(channels=[largest])
        else:
            part = with_chosen_channels(part, request)
    rates = (named[name] for name in _RATE_NAMES if name in named and np.size(named[name]) == 1)
    rate = next((float(np.ravel(r)[0]) for r in rates if np.asarray(r).dtype.kind in "fiu"), None)
    return part.with_data(rate=rate) if rate and rate > 0 else part


def _from_vectors(
    arrays: dict[str, np.ndarray], length: int, source: Source, request: Request
) -> Part:
    import pandas as pd

    columns = {name: value for name, value in arrays.items() if value.shape == (length,)}
    for name in (n for n, v in arrays.items() if n not in columns and 10 * v.size > length):
        request.remark("arrays of another length are left out", f"{name!r} in {source.name}")
    if len(columns) == 1:  # its name is often the file's own, and no channel's
        request.show("variable", listing(columns))
        return from_matrix(next(iter(columns.values())), source, request)
    return read_samples(FrameTable(source.name, pd.DataFrame(columns), request), source)


def _with_labels(
    array: np.ndarray, named: dict[str, Any], source: Source, request: Request
) -> Part:
    """The matrix, with the labels of a variable that has one for each case or each sample."""
    names = [key(request.options.label)] if request.options.label else NAMES["label"]
    name = next((name for name in names if name in named and named[name] is not array), None)
    if name is None:
        if "label" in request.given:
            raise InputError(f"{source.name} has no variable {request.options.label!r} for `label`")
        return from_matrix(array, source, request)
    labels = np.ravel(named[name])
    by_sample = (
        array.ndim == 2
        and len(labels) == max(array.shape) > 20 * min(array.shape)
        and min(array.shape) < 24
    )
    part = from_matrix(array, source, request, None if by_sample else len(labels))
    if len(labels) not in (len(part.data), len(part.data.values)):
        return part
    request.show("label", f"variable {name!r}")
    if len(labels) == len(part.data):
        return part.with_data(labels=labels.astype(str).astype(object))
    starts = run_starts(labels)
    return replace(part, runs=Runs(starts, labels[starts].astype(str).astype(object)))
