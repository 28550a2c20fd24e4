"""Which channels are kept: those that the user names, less a table's bookkeeping."""

import re
from collections.abc import Sequence

import numpy as np

from amsapr.data.buffer import blocks, run_starts
from amsapr.errors import InputError, listing
from amsapr.readers.names import matching
from amsapr.readers.parts import Part, Runs
from amsapr.readers.request import Request

_MOST_CODES, _FEWEST_ROWS, _GLANCE = 12, 16, 1000


def chosen_channels(names: Sequence[str], request: Request, file: str) -> list[int]:
    """By `channels` and `ignore`. A model that misses one of its own says so itself."""
    options = request.options
    request.use("channels")
    found = {name: _places(name, names) for name in (*options.channels, *options.ignore)}
    missing = [name for name in options.channels if len(found[name]) != 1]
    if missing and "channels" in request.given:
        count = "several channels named" if found[missing[0]] else "no channel"
        raise InputError(f"{file} has {count} {missing[0]!r}; it has {listing(names, 70)}")
    request.use(*(("ignore", name) for name in options.ignore if found[name]))
    # A name that is there twice is "C3" and "C3 (2)", and `ignore` means both.
    plain = [re.sub(r" \(\d+\)$", "", name) for name in names]
    ignored = {index for name in options.ignore for index in found[name] + matching(name, plain)}
    wanted = [] if missing else [found[name][0] for name in options.channels]
    if not (left := [index for index in wanted or range(len(names)) if index not in ignored]):
        raise InputError(f"{file}: every channel is left out by `ignore`")
    return left


def with_chosen_channels(part: Part, request: Request) -> Part:
    numbers = [str(index + 1) for index in range(part.data.values.shape[1])]
    return part.with_channels(chosen_channels(part.data.channels or numbers, request, part.name))


def without_bookkeeping(part: Part, request: Request) -> Part:
    """Judged on all the files at once, since a sensor may be idle in one of them."""
    values = part.data.values
    if part.columns is None or values.shape[1] < 2 or len(values) < _FEWEST_ROWS:
        return part
    if part.data.channels and request.has_model:  # which picks its own by name
        return part
    reason = _counter if request.has_model else _reason
    reasons = {n: why for n in range(values.shape[1]) if (why := reason(values[:, n], part))}
    if len(reasons) == values.shape[1]:  # then a ramp or a level is all that there is to learn from
        reasons = {n: why for n, why in reasons.items() if why == "is empty"}
    if len(reasons) in (0, values.shape[1]):
        return part
    for index, why in reasons.items():
        request.leave_out(
            part.columns[index], why, "a column", "; name it in `channels` to keep it"
        )
    part = part.with_channels([index for index in range(values.shape[1]) if index not in reasons])
    request.infer(channels=list(part.columns or ()))
    return part


def counts(column: np.ndarray, *, evenly: bool) -> bool:
    """Whether a column is a clock or a counter: it only rises, or it moves by equal steps."""
    for values in (column[:_GLANCE], column):
        steps = np.diff(values)
        moves = steps[np.isfinite(steps) & (steps != 0)]
        if len(moves) <= _MOST_CODES:  # too few to judge, unless each is one up
            if values is column:
                return len(moves) > 2 and bool((moves == 1).all())
            continue
        usual = np.median(moves)
        is_even = (np.abs(moves - usual) <= 0.3 * abs(usual)).mean() >= 0.85
        is_even = is_even and (np.sign(moves) == np.sign(usual)).mean() >= 0.85
        if not (is_even or (not evenly and (moves > 0).mean() > 0.995)):
            return False
    return True


def _places(name: str, names: Sequence[str]) -> list[int]:
    found = matching(name, names)
    if not found and name.isdecimal() and 0 < int(name) <= len(names):
        return [int(name) - 1]
    return found


def _counter(column: np.ndarray, part: Part) -> str | None:
    """In new data, an idle sensor is still one that the model expects."""
    return "only counts, like a clock" if counts(column, evenly=True) else None


def _reason(column: np.ndarray, part: Part) -> str | None:
    data, runs = part.data, part.runs
    is_few_valued = len(np.unique(column[:_GLANCE])) <= _MOST_CODES
    if is_few_valued and not np.fmax.reduce(column) > np.fmin.reduce(column):
        return "is empty" if np.isnan(np.fmax.reduce(column)) else "is constant"
    is_level = len(np.unique(column[: min(data.lengths[0], _GLANCE)])) == 1
    if (
        len(data) >= 4
        and data.lengths.min() > 1
        and is_level
        and np.isin(run_starts(np.nan_to_num(column)), data.starts).all()
    ):
        return "is constant within each case"
    if runs is not None and is_few_valued and _settles_label(column, runs):
        return "gives the label away"
    # Within many whole cases, a running total is a measurement like any other.
    are_whole_cases = len(data) >= 6 and (
        runs is None or np.isin(runs.changes(), data.starts).all()
    )
    return "only counts, like a clock" if counts(column, evenly=bool(are_whole_cases)) else None


def _settles_label(column: np.ndarray, runs: Runs) -> bool:
    """Whether the column holds a few whole numbers, each of which goes with one label only."""
    label_of: dict[float, str] = {}
    edges = np.append(runs.starts, len(column))
    for start, stop, label in zip(edges, edges[1:], runs.labels, strict=False):
        for block in blocks(run := column[start:stop]):
            codes = np.unique(np.nan_to_num(run[block], nan=-1e300)).tolist()
            if len(label_of) + len(codes) > 2 * _MOST_CODES:
                return False
            if any(code % 1 or label_of.setdefault(code, label) != label for code in codes):
                return False
    return len(set(label_of.values())) > 1 and len(label_of) <= _MOST_CODES
