"""Tables whose columns are already arrays: data frames, and the variables of a MATLAB file."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from amsapr.errors import InputError
from amsapr.readers.cells import row_of_numbers, tidy
from amsapr.readers.clock import Clock, from_numbers, seconds, zone_name
from amsapr.readers.request import Request
from amsapr.readers.table import Coded, Columns, Table

_HEAD_ROWS, _HEAD_CELLS = 200, 50_000


class FrameTable(Table):
    """Rows are counted from 1, as lines are."""

    row_word = "row"

    def __init__(self, name: str, frame: Any, request: Request) -> None:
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
        self._frame = frame
        top = frame.head(min(_HEAD_ROWS, _HEAD_CELLS // frame.shape[1] + 12)).to_numpy(
            object, na_value=""
        )
        head: list[Sequence[str]] = [[_text(value) for value in column] for column in top.T]
        header = [str(column).strip() for column in frame.columns] if has_header else None
        super().__init__(name, header, head, request)

    def load(
        self,
        *,
        numbers: Sequence[int] = (),
        texts: Iterable[int | None] = (),
        time: Sequence[int] = (),
    ) -> Columns:
        coded = {column: self._coded(column) for column in texts if column is not None}
        times, zone = self._times(time) if time else (None, None)
        lines = np.arange(1, len(self._frame) + 1)
        return Columns(self._numbers(numbers), coded, times, lines, zone)

    def objects(self, column: int) -> list[Any] | None:
        """The column's cells, if they are lists or arrays rather than single values."""
        values = self._frame.iloc[:, column]
        return values.tolist() if _is_several(values.iloc[0]) else None

    def _numbers(self, columns: Sequence[int]) -> np.ndarray:
        values = np.empty((len(self._frame), len(columns)))
        for index, column in enumerate(columns):
            series = self._frame.iloc[:, column]
            if series.dtype.kind in "fiub":
                values[:, index] = series.to_numpy(float, na_value=np.nan)
            if series.dtype.kind not in "fiub" or np.isinf(values[:, index]).any():
                values[:, index] = row_of_numbers(
                    self._coded(column).at().tolist(),
                    self.request.options.decimal,
                    lambda row, column=column: self.place(row + 1, column),  # type: ignore[misc]
                )
        return values

    def _coded(self, column: int) -> Coded:
        codes, values = self._frame.iloc[:, column].factorize()
        known: dict[str, int] = {}
        texts = [_text(value) for value in values] + [""] * bool((codes < 0).any())
        recoded = np.array([known.setdefault(text, len(known)) for text in texts], np.int32)
        return Coded(recoded[codes], list(known))

    def _times(self, columns: Sequence[int]) -> tuple[np.ndarray, str | None]:
        series, name = self._frame.iloc[:, columns[0]], self.names[columns[0]]
        if len(columns) == 1 and not series.hasnans:
            if series.dtype.kind == "M":
                return series.to_numpy("datetime64[us]"), zone_name(series.dt.tz)
            if series.dtype.kind == "m":
                return seconds(series.to_numpy()), None
            if series.dtype.kind in "fiu":
                return from_numbers(series.to_numpy(float), name, self.request), None
        texts = map(" ".join, zip(*(self._coded(c).at() for c in columns), strict=True))
        clock = Clock(name, self.request.options.decimal, self.request)
        clock.add(list(texts), lambda row: self.place(row + 1, columns[0]))
        return clock.times(), clock.zone


def _is_several(value: Any) -> bool:
    return np.iterable(value) and not isinstance(value, str | bytes)


def _text(value: Any) -> str:
    return f"[{len(value)} values in a list]" if _is_several(value) else tidy(str(value))
