"""From whatever is fed to a monitor to `Sequences`, with a case for each recording."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from amsapr.data.convert import as_sequences
from amsapr.data.numbering import numbered
from amsapr.data.schema import Schema
from amsapr.data.sequences import Sequences
from amsapr.errors import InputError
from amsapr.scanning.plan import Plan

_ISO = re.compile(r"\d{4}-\d\d-\d\d")


def as_chunk(plan: Plan, rows: Any, times: Any, recording: Any) -> Sequences:
    """`ids` names the recordings."""
    if isinstance(rows, Sequences):
        names = rows.ids if recording is None else [recording] * len(rows)
        return replace(rows, ids=_names(np.arange(len(rows)) if names is None else names))
    schema = plan.model.schema
    if hasattr(rows, "columns") and schema.channels and schema.vocabulary is None:
        data = _from_frame(rows, schema)
    elif schema.vocabulary is not None:
        if isinstance(rows, str):
            data = as_sequences([rows if plan.kind == "letters" else [rows]])
        else:
            data = as_sequences([list(rows)])
    else:
        is_one_row = np.ndim(rows) == 0 or (np.ndim(rows) == 1 and schema.width > 1)
        data = as_sequences([np.reshape(rows, (1, -1)) if is_one_row else rows])
    times = _own_times(rows, plan) if times is None else times
    if times is not None:
        data = _with_times(data, times)
    if np.ndim(recording) == 0:
        return replace(data, ids=_names([recording]))
    return _by_recording(data, _one_a_row(np.asarray(recording), data, "names of recordings"))


def _by_recording(data: Sequences, names: np.ndarray) -> Sequences:
    """The rows of one case as a case for each of their names, in order of first appearance."""
    cases = numbered(names)
    order, lengths = np.argsort(cases, kind="stable"), np.bincount(cases)
    return replace(
        data,
        values=data.values[order],
        times=None if data.times is None else data.times[order],
        starts=np.cumsum(lengths) - lengths,
        lengths=lengths,
        ids=_names(list(dict.fromkeys(names.tolist()))),
    )


def _from_frame(frame: Any, schema: Schema) -> Sequences:
    present = [name for name in frame.columns if str(name) in (schema.channels or ())]
    if not present:
        raise InputError(f"the frame has none of the model's channels, {schema.channels}")
    data = as_sequences([frame[present].to_numpy(float, na_value=np.nan)])
    return replace(data, channels=tuple(map(str, present)))


def _own_times(rows: Any, plan: Plan) -> Any:
    """A frame's index of times, or the training files' clock column if its dates are ISO ones."""
    if getattr(getattr(rows, "index", None), "dtype", np.dtype(int)).kind == "M":
        return rows.index
    clock = plan.model.like.get("time")
    is_dated = clock in list(getattr(rows, "columns", ())) and _ISO.match(str(rows[clock].iloc[0]))
    return rows[clock] if is_dated else None


def _with_times(data: Sequences, times: Any) -> Sequences:
    times, zone = _one_a_row(np.atleast_1d(np.asarray(times)), data, "times"), None
    if times.dtype.kind in "OUT":
        import pandas as pd

        first = pd.Timestamp(times[0])
        zone = first.tzinfo and (getattr(first.tzinfo, "key", None) or first.isoformat()[-6:])
        times = pd.to_datetime(times, utc=True, errors="coerce").tz_localize(None).to_numpy()
    times = times.astype("M8[us]" if times.dtype.kind == "M" else float)
    return replace(data, times=times, zone=zone)


def _one_a_row(column: np.ndarray, data: Sequences, what: str) -> np.ndarray:
    if column.shape != (len(data.values),):
        raise InputError(f"there are {len(data.values)} rows but {len(column)} {what}")
    return column


def _names(names: Any) -> np.ndarray:
    return np.array(names.tolist() if isinstance(names, np.ndarray) else names, object)
