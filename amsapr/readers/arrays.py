"""Arrays of numbers with no column names."""

import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.errors import InputError, listing
from amsapr.readers.buffer import with_columns
from amsapr.readers.cells import key
from amsapr.readers.layouts import holds_rows_of_series
from amsapr.readers.parts import Part, line_details
from amsapr.readers.request import Request
from amsapr.readers.series import from_rows
from amsapr.readers.sources import Source
from amsapr.readers.text import unzipped


def load_numpy(path: Path) -> Any:
    """An array, mapped rather than read, or the arrays of an `.npz` by name. Never a pickle."""
    with unzipped(path) as plain:
        try:
            loaded = np.load(plain, mmap_mode="r", allow_pickle=False)
            if isinstance(loaded, np.ndarray):
                return loaded
            with loaded:
                return dict(loaded)
        except (ValueError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(
                f"{path} is not a whole NumPy file of plain arrays; it may be cut off, or hold "
                f"Python objects, which are never loaded ({str(error).split('.')[0]})"
            ) from None


def from_matrix(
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
        are_rows_cases = holds_rows_of_series(len(array), array.shape[1], source, request)
    if array.ndim == 2 and are_rows_cases:
        array = array[:, :, None]
    if array.shape[-1] > array.shape[-2]:
        array = array.swapaxes(-1, -2)
        request.show("axes", "time is the longer axis, here the last")
    if array.ndim == 3:
        details = line_details(source, np.arange(1, len(array) + 1))
        return Part("series", replace(from_rows(array), **details))
    return Part("recordings", one_recording(array, source))


def one_recording(values: np.ndarray, source: Source, **details: Any) -> Sequences:
    places = line_details(source, np.ones(1, np.int64), [source.short])
    return Sequences.packed(values, [len(values)], **places, **details)


def with_chosen_channels(part: Part, request: Request) -> Part:
    """The channels that the user names or numbers. A model picks its named channels itself."""
    data, options = part.data, request.options
    names = data.channels or tuple(str(n + 1) for n in range(data.values.shape[1]))
    is_choice = "channels" in request.given or set(options.channels) <= set(names)
    columns = chosen_channels(
        names, options.channels if is_choice else (), options.ignore, part.name
    )
    channels = data.channels and tuple(names[column] for column in columns)
    return part.with_data(values=with_columns(data.values, columns), channels=channels)


def chosen_channels(
    names: Sequence[str], wanted: Sequence[str], ignored: Sequence[str], file: str
) -> list[int]:
    index_of = {spell(name): index for spell in (key, str) for index, name in enumerate(names)}
    if missing := [name for name in wanted if name not in index_of and key(name) not in index_of]:
        raise InputError(f"{file} has no channel {listing(missing)}; it has {listing(names, 70)}")
    chosen = [index_of.get(name, index_of.get(key(name), 0)) for name in wanted]
    left = [i for i in chosen or range(len(names)) if key(names[i]) not in map(key, ignored)]
    if not left:
        raise InputError(f"{file}: every channel is left out by `ignore`")
    return left
