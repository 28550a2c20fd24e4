"""Columns that were taken for channels but only restate the label or name the case."""

import numpy as np

from amsapr.readers.buffer import blocks, with_columns
from amsapr.readers.parts import Part, Runs
from amsapr.readers.request import Request

_MOST_CODES = 12


def without_leaks(part: Part, request: Request) -> Part:
    data = part.data
    if part.kind != "recordings" or data.values.shape[1] < 2 or data.values.dtype != np.float64:
        return part
    names = data.channels or [str(n + 1) for n in range(data.values.shape[1])]
    reasons = {
        column: reason
        for column in range(len(names))
        if (reason := _reason(part, data.values[:, column])) is not None
    }
    if not reasons or len(reasons) == len(names) or data.channels is None:
        return part
    for column, reason in reasons.items():
        request.remark(
            f"a column that {reason} is left out; name it in `channels` to keep it",
            repr(names[column]),
        )
    kept = [column for column in range(len(names)) if column not in reasons]
    channels = tuple(names[column] for column in kept)
    units = data.channel_units and tuple(data.channel_units[column] for column in kept)
    values = with_columns(data.values, kept)
    return part.with_data(values=values, channels=channels, channel_units=units)


def _reason(part: Part, column: np.ndarray) -> str | None:
    data = part.data
    if len(data) >= 4 and data.lengths.min() > 1 and _is_constant_in_cases(column, data.starts):
        return "is constant within each case" if len(np.unique(column[data.starts])) > 1 else None
    if part.runs is not None and _settles_label(column, part):
        return "gives the label away"
    if part.runs is not None and _numbers_cases(column, part.runs):
        return "seems to number cases (see `case`)"
    return None


def _is_constant_in_cases(column: np.ndarray, starts: np.ndarray) -> bool:
    if len(np.unique(column[: starts[1]][:1000])) > 1:
        return False
    later, earlier = column[1:], column[:-1]
    changes = (np.flatnonzero(later[b] != earlier[b]) + b.start + 1 for b in blocks(later))
    return all(np.isin(rows, starts).all() for rows in changes)


def _numbers_cases(column: np.ndarray, runs: Runs) -> bool:
    """Whether the column counts up by one, now and then, and at every change of label."""
    if len(runs.starts) < 4 or not set(np.diff(column[:1000])) <= {0, 1}:
        return False
    changes = runs.starts[1:]
    return bool((column[changes] - column[changes - 1] == 1).all()) and column[0] == column[1]


def _settles_label(column: np.ndarray, part: Part) -> bool:
    """Whether the column holds a few whole numbers, each of which goes with one label only."""
    assert part.runs is not None
    if len(np.unique(column[:1000])) > _MOST_CODES:
        return False
    label_of: dict[float, str] = {}
    edges = np.append(part.runs.starts, len(column))
    for start, stop, label in zip(edges, edges[1:], part.runs.labels, strict=False):
        for block in blocks(run := column[start:stop]):
            codes = np.unique(np.nan_to_num(run[block], nan=-1e300)).tolist()
            if len(codes) > _MOST_CODES or any(
                c % 1 or label_of.setdefault(c, label) != label for c in codes
            ):
                return False
    return len(set(label_of.values())) > 1 and len(label_of) <= _MOST_CODES
