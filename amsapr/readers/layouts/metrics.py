"""Long tables with a row for each metric, host and time: metrics become channels."""

from dataclasses import replace

import numpy as np

from amsapr.errors import InputError
from amsapr.readers.buffer import run_starts
from amsapr.readers.roles.keys import combined
from amsapr.readers.tables.table import Column, Loaded, Table
from amsapr.readers.timing import hour_repeats, seconds, steps_outside

_MOST_CELLS_A_VALUE = 200


def pivoted(
    table: Table, loaded: Loaded, hosts: np.ndarray | None, keys: list[Column], values: list[str]
) -> tuple[Loaded, np.ndarray, list[str]]:
    """A row for each host and time, each row's host, and the channels' names."""
    rows = len(loaded.lines)
    hosts = np.zeros(rows, np.int64) if hosts is None else hosts
    metrics = combined([loaded.texts[key] for key in keys], rows)
    firsts = np.unique(metrics, return_index=True)[1]
    parts = zip(*(loaded.texts[key].at(firsts) for key in keys), strict=True)
    names = [".".join(filter(None, part)) for part in parts]
    names = [f"{name}.{value}" for name in names for value in values] if values[1:] else names
    ticks, holds = _ticks(loaded, hosts, metrics, table)
    # Where the metrics' rows differ in label, the rarer one stands for their time.
    label = loaded.texts.get(table.roles.get("label"))  # type: ignore[arg-type]
    rarity = np.zeros(rows) if label is None else np.bincount(label.codes)[label.codes]
    order = np.lexsort((rarity, ticks, hosts))
    is_first = np.append(True, (np.diff(hosts[order]) != 0) | (np.diff(ticks[order]) != 0))
    leaders, row_of = order[is_first], np.empty(rows, np.int64)
    row_of[order] = np.cumsum(is_first) - 1
    if len(leaders) * len(firsts) > max(_MOST_CELLS_A_VALUE * rows, 1 << 20):
        raise InputError(
            f"{table.name}: the {len(firsts):,} values of column {keys[0].title} share hardly any "
            "times, so they are no channels; name it as `case`, or leave it out with `ignore`"
        )
    numbers = np.full((len(leaders), len(firsts), len(values)), np.nan)
    for ahead in reversed(range(int(holds.max()))):  # a slower metric holds each value
        held = np.flatnonzero((holds > ahead) & (row_of + ahead < len(leaders)))
        later = leaders[row_of[held] + ahead]
        held = held[(hosts[later] == hosts[held]) & (ticks[later] - ticks[held] < holds[held])]
        numbers[row_of[held] + ahead, metrics[held]] = loaded.numbers[held]
    if doubled := rows - len(np.unique(row_of * len(firsts) + metrics)):
        oddity = "a metric has several values at one time, of which the last is kept"
        table.request.remark(oddity, f"{doubled:,} in {table.name}")
    wide = replace(loaded[leaders], numbers=numbers.reshape(len(leaders), -1))
    return wide, hosts[leaders], names


def _ticks(
    loaded: Loaded, hosts: np.ndarray, metrics: np.ndarray, table: Table
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's place on the clock of the fastest metric, and for how many places it holds."""
    series = hosts * (metrics.max() + 1) + metrics
    order = np.argsort(series, kind="stable")
    times, starts = np.asarray(loaded.times)[order], run_starts(series[order])
    elapsed, lengths = seconds(times - times.min()), np.diff(starts, append=len(times))
    backwards = steps_outside(times, starts, 0, np.inf)
    if backwards.size and loaded.zone is None and hour_repeats(times, starts, backwards):
        passed = np.cumsum(np.isin(np.arange(len(times)), backwards))
        elapsed += 3600 * (passed - np.repeat(passed[starts], lengths))
    steps = [np.diff(np.unique(run)) for run in np.split(elapsed, starts[1:])]
    periods = np.array([np.median(step) if step.size else np.nan for step in steps])
    period = np.fmin.reduce(periods)
    ticks, holds = np.empty(len(times)), np.ones(len(times), np.int64)
    shared, exact = np.unique(elapsed, return_inverse=True)
    if not period > 0 or (len(shared) <= 1.1 * lengths.max() and np.nanmax(periods) < 1.5 * period):
        ticks[order] = exact
        return ticks, holds
    every = np.concatenate(steps)
    period = every[np.abs(every - period) <= 0.5 * period].mean()
    origins = np.full(hosts.max() + 1, np.inf)
    np.minimum.at(origins, hosts[order], elapsed)
    ticks[order] = np.floor((elapsed - origins[hosts[order]]) / period + 0.25)
    holds[order] = np.repeat(
        np.clip(np.nan_to_num(np.rint(periods / period), nan=1), 1, 100), lengths
    )
    table.request.remark(
        "metrics are put on the clock of the fastest; a slower one holds its value", table.name
    )
    return ticks, holds
