"""Numbers in a table that are no measurements: counters, constants, labels, codes and totals."""

import numpy as np

from amsapr.data.buffer import blocks, gathered, run_starts
from amsapr.data.clock import elapsed
from amsapr.readers.parts import Part, Runs
from amsapr.readers.request import Request

_MOST_CODES, _FEWEST_ROWS, _GLANCE, _SHEET_ROWS = 12, 16, 1000, 1 << 20
_MISSING_CODES = (-999, -999.9, -999.25, -6999, -7999, -9900, -9999, -9999.9, -99999, -999999)
_COUNTS = "only counts, like a clock"


def without_bookkeeping(part: Part, request: Request) -> Part:
    """Judged on all the files at once, since a sensor may be idle in one of them."""
    values, names = part.data.values, part.columns or ()
    if len(names) < 2 or len(values) < _FEWEST_ROWS or (part.data.channels and request.has_model):
        return part
    if request.has_model:  # an idle sensor is still one that the model expects
        reasons = [_COUNTS if _counts(column, evenly=True) else "" for column in values.T]
    else:
        reasons = [_reason(column, part) for column in values.T]
    if all(reasons):  # then a ramp or a level is all that there is to learn from
        reasons = [why if why == "is empty" else "" for why in reasons]
    if all(reasons) or not any(reasons):
        return part
    for name, why in zip(names, reasons, strict=True):
        if why:
            request.leave_out(name, why, "a column", "; name it in `channels` to keep it")
    part = part.with_channels([index for index, why in enumerate(reasons) if not why])
    request.infer(channels=list(part.columns or ()))
    return part


def with_codes_as_gaps(numbers: np.ndarray, file: str, request: Request) -> np.ndarray:
    """Loggers write -9999 or the like for a missing value, far below any that they measure."""
    if not (numbers.size and np.fmin.reduce(numbers, axis=None) <= max(_MISSING_CODES)):
        return numbers
    lowest = np.fmin.reduce(numbers)
    codes = np.where(np.isin(lowest, _MISSING_CODES), lowest, np.nan)
    for block in (numbers[rows] for rows in blocks(numbers)):
        codes[((codes < block) & (block < codes / 2)).any(axis=0)] = np.nan
    if np.isnan(codes).all():
        return numbers
    request.remark(f"{np.nanmin(codes):g} is read as a code for a gap", file)
    return gathered(np.where(numbers[b] == codes, np.nan, numbers[b]) for b in blocks(numbers))


def ends_in_sums(numbers: np.ndarray) -> bool:
    """A spreadsheet's row of totals may have no word to mark it."""
    above, is_filled = numbers[:-1], np.isfinite(numbers[-1])
    if not 10 <= len(above) <= _SHEET_ROWS or not (is_filled.any() and (above[:50] % 1).any()):
        return False
    return np.allclose(np.nansum(above, axis=0)[is_filled], numbers[-1, is_filled], 1e-4, 1e-12)


def _reason(column: np.ndarray, part: Part) -> str:
    data, runs = part.data, part.runs
    is_few_valued = len(np.unique(column[:_GLANCE])) <= _MOST_CODES
    if is_few_valued and not np.fmax.reduce(column) > np.fmin.reduce(column):
        return "is empty" if np.isnan(np.fmax.reduce(column)) else "is constant"
    is_level = len(np.unique(column[: min(data.lengths[0], _GLANCE)])) == 1
    are_cases = len(data) >= 4 and data.lengths.min() > 1
    if is_level and are_cases and np.isin(run_starts(np.nan_to_num(column)), data.starts).all():
        return "is constant within each case"
    if runs is not None and is_few_valued and _settles_label(column, runs):
        return "gives the label away"
    if data.times is not None and _divides_seconds(column[:_GLANCE], data.times[:_GLANCE]):
        return "is a part of the time"
    # Within many whole cases, a running total is a measurement like any other.
    are_whole = len(data) >= 6 and (runs is None or np.isin(runs.changes(), data.starts).all())
    return _COUNTS if _counts(column, evenly=bool(are_whole)) else ""


def _counts(column: np.ndarray, *, evenly: bool) -> bool:
    """Whether a column is a clock or a counter: it only rises, or it moves by equal steps."""
    for values in (column[:_GLANCE], column):
        steps = np.diff(values)
        moves = steps[np.isfinite(steps) & (steps != 0)]
        if len(moves) > _MOST_CODES:
            usual = np.median(moves)
            is_even = (np.abs(moves - usual) <= 0.3 * abs(usual)).mean() >= 0.85
            if not (is_even or (not evenly and (moves > 0).mean() > 0.995)):
                return False
    # Few moves show nothing, unless each is one up.
    return len(moves) > _MOST_CODES or (len(moves) > 2 and bool((moves == 1).all()))


def _divides_seconds(column: np.ndarray, times: np.ndarray) -> bool:
    """Whether a column falls just where the clock gains a second, as the second's fraction does."""
    steps, falls = elapsed(times), np.diff(column) < 0
    usual, gained = (falls[steps == np.abs(steps).min() + extra] for extra in (0, 1))
    return min(len(usual), len(gained)) > 3 and bool(gained.all()) and not usual.any()


def _settles_label(column: np.ndarray, runs: Runs) -> bool:
    """Whether the column holds a few whole numbers, each of which goes with one label only."""
    label_of: dict[float, str] = {}
    for run, label in zip(np.split(column, runs.starts[1:]), runs.labels, strict=True):
        for block in blocks(run):
            for code in np.unique(np.nan_to_num(run[block], nan=-1e300)).tolist():
                if code % 1 or label_of.setdefault(code, label) != label:
                    return False
                if len(label_of) > _MOST_CODES:
                    return False
    return len(set(label_of.values())) > 1
