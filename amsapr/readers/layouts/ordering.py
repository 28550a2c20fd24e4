"""A table's rows, case by case and in order of time."""

import numpy as np

from amsapr.data.buffer import run_starts
from amsapr.errors import InputError
from amsapr.readers.tables.table import Loaded, Table
from amsapr.readers.timing import hour_repeats, steps_outside

_TINY = 1e-12  # seconds


def in_order(
    table: Table, loaded: Loaded, cases: np.ndarray | None, *, are_samples: bool
) -> tuple[Loaded, np.ndarray]:
    """The rows, and each case's first. Events may share a time, but samples seldom should."""
    if cases is not None and (np.diff(cases) < 0).any():
        rows = np.argsort(cases, kind="stable")
        loaded, cases = loaded[rows], cases[rows]
    starts = np.zeros(1, np.int64) if cases is None else run_starts(cases)
    times, request = loaded.times, table.request
    if times is None or request.as_sent:
        return loaded, starts
    stalls = steps_outside(times, starts, _TINY, np.inf)
    if (backwards := stalls[times[stalls] < times[stalls - 1]]).size:
        place = table.place(loaded.lines[backwards[0]], table.roles.get("time"))
        if loaded.zone is None and hour_repeats(times, starts, backwards):
            request.remark("an hour repeats, as in autumn; the file's order is kept", place)
            return loaded, starts
        # In a recording written newest first, rows of one time are newest first too.
        is_reversed = are_samples and not steps_outside(times, starts, -np.inf, 0).size
        ties = np.arange(len(times)) * (-1 if is_reversed else 1)
        loaded = loaded[np.lexsort((ties, times) if cases is None else (ties, times, cases))]
        stalls = steps_outside(np.asarray(loaded.times), starts, _TINY, np.inf)
        if are_samples and not is_reversed and 3 * len(stalls) > len(times):
            raise InputError(
                f"{place}: the times start again, as if the file held several recordings; "
                "name the column that tells them apart with `case`"
            )
        request.remark("times run backwards, so the rows are put in time order", place)
    if are_samples and stalls.size:
        place = f"{len(stalls):,} times, first at {table.place(loaded.lines[stalls[0]])}"
        request.remark("times repeat; all such rows are kept", place)
    return loaded, starts
