"""Attributes of an event log that seem to have been written after the step that carries them.

A file does not say when a cell was filled in. But what is known early is seldom certain of what
comes later, so such certainty is taken as the mark of hindsight.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from amsapr.data.sequences import Sequences

_EXCEPTIONS = 0.03  # the share of cases that may contradict a certainty
_ODDS = 10  # how many times more often the other cases must contradict it
_CHANCE = 1e-4  # that any test of one attribute passes by luck
_MOST_VALUES, _MOST_SYMBOLS = 64, 64
_SAME_RANKS = 0.97  # the rank correlation from which a number restates another
_FEWEST_CASES = 20


def known_afterwards(data: Sequences, y: np.ndarray, shown: np.ndarray) -> dict[str, str]:
    """The attributes that an early prediction must not use, each with the reason.

    Args:
        data: Whole cases, not yet cut before the event.
        y: `[cases]` bool, whether the event occurs; or other labels that are to be predicted.
        shown: `[cases]` the steps of each case that come before its cut.
    """
    rows, case = data.rows(), data.row_cases()
    is_shown = rows - data.starts[case] < shown[case]
    # A value may well rule an event out, as a plan that cannot be cancelled does.
    outcomes = y[None, :] if y.dtype == bool else y[None, :] == np.unique(y)[:, None]
    names, last_rows = _last_rows(data)
    reasons = {}
    for name, is_form, at, owner, values in _attributes(data, rows[is_shown], case[is_shown]):
        is_filled, outcome = _is_filled(values), outcomes[:, owner]
        blanks = np.stack([is_filled, ~is_filled])
        if values.dtype.kind == "f" and _counts_down(data, at, owner, values):
            reasons[name] = "restates how long the case goes on"
        elif not is_form:
            continue
        elif _foretold(_splits(values, outcome), outcome) is not None:
            reasons[name] = "makes the outcome certain in advance"
        elif _foretold(blanks, np.vstack([outcome, ~outcome])) is not None:
            reasons[name] = "is filled in or left blank according to the outcome"
        elif (later := _foretold(blanks, last_rows[:, owner] > at)) is not None:
            reasons[name] = f"is filled in or left blank according to a later {names[later]!r}"
    return reasons


def _attributes(
    data: Sequences, rows: np.ndarray, case: np.ndarray
) -> Iterator[tuple[str, bool, np.ndarray, np.ndarray, np.ndarray]]:
    """Each attribute's name, whether it is a field of a form, and its rows, cases and values.

    A field of a form belongs to the case or to one activity, and is judged where it first can
    appear. An attribute that many activities carry is stamped on them as they happen.
    """
    first = np.unique(case, return_index=True)[1]
    for name, values in (data.case_attributes or {}).items():
        yield name, True, rows[first], case[first], values[case[first]]
    for name, column in (data.step_attributes or {}).items():
        values, symbols = column[rows], data.values[rows, 0]
        carriers = np.unique(symbols[_is_filled(values)])
        places = np.flatnonzero(np.isin(symbols, carriers))
        is_as_first = values == np.repeat(values[first], np.diff(first, append=len(rows)))
        if is_form := len(carriers) == 1 or (is_as_first | ~_is_filled(values)).all():
            places = places[np.unique(case[places], return_index=True)[1]]
        yield name, bool(is_form), rows[places], case[places], values[places]


def _is_filled(values: np.ndarray) -> np.ndarray:
    return ~np.isnan(values) if values.dtype.kind == "f" else values != ""


def _splits(values: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """`[splits, cases]` bool: each common value, and all but the commonest, which may mean "none".

    Numbers also have their highest and their lowest, as many as have each outcome.
    """
    distinct, counts = np.unique(values[_is_filled(values)], return_counts=True)
    common = distinct[np.argsort(-counts, kind="stable")[:_MOST_VALUES]]
    splits = [values == value for value in common] + [values != value for value in common[:1]]
    if values.dtype.kind == "f":
        for signed, count in itertools.product((values, -values), outcomes.sum(axis=1)):
            splits += [signed <= level for level in np.sort(signed)[:count][-1:]]
    return np.array(splits, bool).reshape(len(splits), len(values))


def _foretold(splits: np.ndarray, facts: np.ndarray) -> int | None:
    """The first of `[facts, cases]` that is all but certain in one of `[splits, cases]` alone."""
    inside = splits.sum(axis=1)[:, None]
    misses = splits.astype(float) @ (~facts).T.astype(float)
    usual = ((~facts).sum(axis=1) - misses) / np.maximum(splits.shape[1] - inside, 1)
    overall = (~facts).sum(axis=1) / max(splits.shape[1], 1)
    is_certain = (misses <= _EXCEPTIONS * inside) & (_ODDS * misses < usual * inside)
    # What nearly always happens anyway, such as a rare event's absence, is not foretold.
    is_certain &= usual >= _ODDS * _EXCEPTIONS
    is_certain &= _chance(misses, inside, overall) * misses.size < _CHANCE
    found = np.flatnonzero(is_certain.any(axis=0))
    return int(found[0]) if len(found) else None


def _chance(count: np.ndarray, trials: np.ndarray, rate: np.ndarray) -> np.ndarray:
    """Chernoff's bound on a binomial count lying so far from its mean."""
    sides = ((count, trials * rate), (trials - count, trials * (1 - rate)))
    return np.exp(-sum(n * np.log((n + 1e-9) / (mean + 1e-9)) for n, mean in sides))


def _last_rows(data: Sequences) -> tuple[list[str], np.ndarray]:
    """The commonest symbols, and `[symbols, cases]` the row where each last occurs, or -1."""
    rows, case = data.rows(), data.row_cases()
    symbols = data.values[rows, 0]
    distinct, counts = np.unique(symbols[symbols >= 0], return_counts=True)
    common = distinct[np.argsort(-counts, kind="stable")[:_MOST_SYMBOLS]]
    last = np.full((len(common), len(data)), -1)
    for row, symbol in zip(last, common, strict=True):
        np.maximum.at(row, case[symbols == symbol], rows[symbols == symbol])
    return [(data.vocabulary or ())[symbol] for symbol in common], last


def _counts_down(data: Sequences, at: np.ndarray, case: np.ndarray, values: np.ndarray) -> bool:
    """Whether the numbers rank as the steps or the time that remain do, or those of the whole."""
    is_filled = _is_filled(values)
    at, case, values = at[is_filled], case[is_filled], values[is_filled]
    if len(np.unique(case)) < _FEWEST_CASES or not np.ptp(values):
        return False
    first, last = data.starts[case], data.starts[case] + data.lengths[case] - 1
    spans = [last - at, last - first]
    if data.times is not None:
        spans += [(data.times[last] - data.times[since]).astype(float) for since in (at, first)]
    ranks = [_ranks(span) for span in spans if np.ptp(span) > 0]
    return any(np.corrcoef(_ranks(values), other)[0, 1] >= _SAME_RANKS for other in ranks)


def _ranks(values: np.ndarray) -> np.ndarray:
    """Equal values share their mean rank. Importing SciPy's own would slow every read."""
    _, place, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[place]
