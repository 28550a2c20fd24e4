"""Long tables with a row for each metric, host and time: metrics become channels."""

from dataclasses import replace

import numpy as np

from amsapr.data.buffer import run_starts
from amsapr.errors import InputError
from amsapr.readers.tables.coded import combined, first_rows, ranks
from amsapr.readers.tables.column import Column
from amsapr.readers.tables.table import Loaded, Table
from amsapr.readers.timing import hour_repeats, seconds, steps_outside

_MOST_CELLS_A_VALUE, _STEPS_JUDGED, _LONGEST_HOLD = 200, 2000, 100


def pivoted(
    table: Table, loaded: Loaded, hosts: np.ndarray | None, keys: list[Column], values: list[str]
) -> tuple[Loaded, np.ndarray, list[str]]:
    """A row for each host and time, each row's host, and the channels' names."""
    rows = len(loaded.lines)
    hosts = np.zeros(rows, np.int64) if hosts is None else hosts
    metrics = combined([loaded.texts[key] for key in keys], rows)
    firsts = first_rows(metrics)
    parts = zip(*(loaded.texts[key].at(firsts) for key in keys), strict=True)
    names = [".".join(filter(None, part)) for part in parts]
    names = [f"{name}.{value}" for name in names for value in values] if values[1:] else names
    ticks, holds = _ticks(loaded, hosts, metrics, table)
    row_of = ranks(hosts * rows + ranks(ticks))
    leaders = first_rows(row_of)
    if len(leaders) * len(firsts) > max(_MOST_CELLS_A_VALUE * rows, 1 << 20):
        raise InputError(
            f"{table.name}: the {len(firsts):,} values of column {keys[0].title} share hardly any "
            "times, so they are no channels; name it as `case`, or leave it out with `ignore`"
        )
    if "label" in table.roles:  # where the rows of one time differ, the rarer label stands
        codes = loaded.texts[table.roles["label"]].codes
        unusual = np.flatnonzero(codes != np.bincount(codes).argmax())
        leaders[row_of[unusual]] = unusual
    numbers = np.full((len(leaders), len(firsts), len(values)), np.nan)
    for ahead in range(int(holds.max()) - 1, 0, -1):  # a slower metric holds each value
        held = np.flatnonzero((holds > ahead) & (row_of + ahead < len(leaders)))
        later = leaders[row_of[held] + ahead]
        held = held[(hosts[later] == hosts[held]) & (ticks[later] - ticks[held] < holds[held])]
        numbers[row_of[held] + ahead, metrics[held]] = loaded.numbers[held]
    numbers[row_of, metrics] = loaded.numbers
    if doubled := rows - np.count_nonzero(np.bincount(row_of * len(firsts) + metrics)):
        oddity = "a metric has several values at one time, of which the last is kept"
        table.request.remark(oddity, f"{doubled:,} in {table.name}")
    wide = replace(loaded[leaders], numbers=numbers.reshape(len(leaders), -1))
    return wide, hosts[leaders], names


def _ticks(
    loaded: Loaded, hosts: np.ndarray, metrics: np.ndarray, table: Table
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's time, or its tick of the fastest metric's clock; and for how many it holds."""
    series = hosts * (metrics.max() + 1) + metrics
    order = np.argsort(series.astype(np.min_scalar_type(series.max())), kind="stable")
    times, starts = np.asarray(loaded.times)[order], run_starts(series[order])
    elapsed, lengths = seconds(times - times.min()), np.diff(starts, append=len(times))
    backwards = steps_outside(times, starts, 0, np.inf)
    if backwards.size and loaded.zone is None and hour_repeats(times, starts, backwards):
        passed = np.cumsum(np.isin(np.arange(len(times)), backwards))
        elapsed += 3600 * (passed - np.repeat(passed[starts], lengths))
    runs = np.split(elapsed, starts[1:])
    steps = [np.diff(np.unique(run[:_STEPS_JUDGED])) for run in runs]
    periods = np.array([np.median(step) if step.size else np.nan for step in steps])
    period, ticks, holds = np.fmin.reduce(periods), np.empty(len(times)), np.ones(len(times), int)
    ticks[order] = elapsed
    if not period > 0 or (np.nanmax(periods) < 1.5 * period and _are_aligned(ticks, hosts, period)):
        return ticks, holds
    every = np.concatenate(steps)
    period = every[np.abs(every - period) <= 0.5 * period].mean()
    origins = np.full(hosts.max() + 1, np.inf)
    np.minimum.at(origins, hosts, ticks)
    multiples = np.rint(np.nan_to_num(periods / period)).clip(1, _LONGEST_HOLD)
    holds[order] = np.repeat(multiples, lengths)
    oddity = "metrics are put on the clock of the fastest, and a slower one holds its value"
    table.request.remark(oddity, table.name)
    return np.floor((ticks - origins[hosts]) / period + 0.25), holds


def _are_aligned(times: np.ndarray, hosts: np.ndarray, period: float) -> bool:
    """Whether the first host's metrics are taken at the same times."""
    steps = np.diff(np.unique(times[hosts == 0]))
    return not steps.size or bool(np.median(steps) > 0.75 * period)
