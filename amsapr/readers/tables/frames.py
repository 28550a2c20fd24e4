"""Tables whose columns are already in memory: data frames, records, and a file's variables."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from amsapr.errors import InputError
from amsapr.readers.request import Request
from amsapr.readers.tables.clock import zone_name
from amsapr.readers.tables.coded import Coded, as_text
from amsapr.readers.tables.column import Column
from amsapr.readers.tables.table import Table
from amsapr.readers.text import tidy

_HEAD_ROWS, _HEAD_CELLS = 200, 50_000


def memory_table(
    name: str,
    header: list[str] | None,
    columns: Sequence[np.ndarray | Coded | list[Any]],
    request: Request,
    *,
    lines: np.ndarray | None = None,
) -> Table:
    """A column is an array of numbers or dates, a `Coded`, or a list with a list in each cell."""
    rows = next((len(c.codes if isinstance(c, Coded) else c) for c in columns), 0)
    if not rows:
        raise InputError(f"{name} has no rows of data")
    lists = {index: cells for index, cells in enumerate(columns) if isinstance(cells, list)}
    whole = dict(enumerate(columns))
    whole |= {i: Coded.of(f"[{len(c)} values in a list]" for c in lists[i]) for i in lists}
    top = min(_HEAD_ROWS, _HEAD_CELLS // len(columns) + 12)
    found = [Column(i, header[i] if header else None, _head(whole[i], top)) for i in whole]
    block = np.arange(1, rows + 1) if lines is None else lines, whole
    table = Table(name, found, header is not None, rows, lambda *_: iter([block]), request)
    table.row_word, table.lists = "row" if lines is None else "line", lists
    return table


def frame_table(name: str, frame: Any, request: Request) -> Table:
    """Rows are counted from 1, as lines are."""
    import pandas as pd

    if isinstance(frame, pd.Series):
        frame = frame.to_frame(frame.name or "value")
    elif not isinstance(frame, pd.DataFrame):
        frame = frame.to_pandas()
    has_header = not isinstance(frame.columns, pd.RangeIndex)
    if frame.index.names == [None, None]:  # a panel, as sktime and aeon lay one out
        is_timed = frame.index.get_level_values(1).dtype.kind in "mM"
        frame = frame.rename_axis(["case", "time" if is_timed else "step"])
    if any(frame.index.names) or frame.index.dtype.kind in "mM":
        names = [level or "time" for level in frame.index.names]
        frame = frame.reset_index(drop=set(names) <= set(frame.columns), names=names)
    if frame.empty:
        raise InputError(f"{name} has no rows of data")
    series = [values for _, values in frame.items()]
    dated = {i: pd.DatetimeIndex(s) for i, s in enumerate(series) if _is_dated(s)}
    columns = [
        dated[index].to_numpy("M8[us]") if index in dated else _from_series(values)
        for index, values in enumerate(series)
    ]
    header = [str(column).strip() for column in frame.columns] if has_header else None
    table = memory_table(name, header, columns, request)
    for index, times in dated.items():
        table.columns[index].zone = zone_name(times.tz)
    return table


def from_values(values: list[Any]) -> np.ndarray | Coded | list:
    """A column from Python's values, of which None is missing."""
    types = set(map(type, values))
    if types == {list}:
        return values
    if types <= {float, int, type(None)} and float in types:
        return np.array(values, float)
    return Coded.of(values if types == {str} else ("" if v is None else str(v) for v in values))


def _is_dated(series: Any) -> bool:
    return series.dtype.kind == "M" and "date" not in str(series.dtype).replace("datetime", "")


def _from_series(series: Any) -> np.ndarray | Coded | list[Any]:
    if series.dtype.kind == "m":
        return series.dt.total_seconds().to_numpy(float, na_value=np.nan)
    if series.dtype.kind in "iub" and not series.hasnans:
        return np.asarray(series)
    if series.dtype.kind == "f":
        return series.to_numpy(float, na_value=np.nan)
    if np.iterable(first := series.iloc[0]) and not isinstance(first, str | bytes):
        return [cell if np.iterable(cell) else [] for cell in series]
    codes, values = series.factorize()
    texts = [str(value) for value in values] + [""] * bool((codes < 0).any())
    return Coded(np.where(codes < 0, len(values), codes), texts)


def _head(values: Any, rows: int) -> list[str]:
    if isinstance(values, Coded):
        return [tidy(values.values[code]) for code in values.codes[:rows].tolist()]
    return [as_text(value) for value in values[:rows]]
