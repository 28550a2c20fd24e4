"""Arrays of numbers with no column names."""

from dataclasses import replace

import numpy as np

from amsapr.errors import InputError
from amsapr.readers.layouts.series import from_rows
from amsapr.readers.parts import Part, line_details, recording
from amsapr.readers.request import Request
from amsapr.readers.roles.layout import are_rows_series
from amsapr.readers.source import Source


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
    if array.ndim == 3:
        details = line_details(source, np.arange(1, len(array) + 1))
        return Part("series", replace(from_rows(array), **details))
    return recording(array, source)
