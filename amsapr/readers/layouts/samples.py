"""Tables with a row for each sample: one recording, or many in long form."""

from collections import Counter
from dataclasses import replace

import numpy as np

from amsapr.data.buffer import run_starts, with_columns
from amsapr.data.sequences import Sequences
from amsapr.errors import InputError, listing
from amsapr.readers.labels.values import checked_labels, checked_names, merged
from amsapr.readers.layouts.metrics import pivoted
from amsapr.readers.names import NAMES
from amsapr.readers.parts import Part, Runs, repeated
from amsapr.readers.request import Request
from amsapr.readers.roles.channels import with_chosen_channels
from amsapr.readers.roles.columns import SEARCHED, clock_of, is_as_trained, report, wanted_channels
from amsapr.readers.roles.keys import find_keys, may_be_key, metric_keys
from amsapr.readers.roles.samples import (
    channel_columns,
    ends_in_sums,
    order_column,
    refuse_interleaved,
    unnamed_label,
)
from amsapr.readers.source import Source
from amsapr.readers.tables.cells import unit_in
from amsapr.readers.tables.coded import Coded, combined
from amsapr.readers.tables.column import Column
from amsapr.readers.tables.table import Loaded, Table
from amsapr.readers.timing import hour_repeats, rate_of, steps_outside

_TINY = 1e-12


def read(table: Table, source: Source) -> Part:
    request, roles, clock = table.request, table.roles, clock_of(table)
    loaded, values, keys = _loaded(table, source)
    metrics = metric_keys(table, keys, loaded.texts, values) if clock else []
    keys = [key for key in keys if key not in metrics]
    _assign(table, keys, metrics)
    for role in ("group", "case", "metric"):
        checked_names(table, loaded, role)
    _check_channels(table, values, is_pivoted=bool(metrics))
    series = combined([loaded.texts[key] for key in keys], len(loaded.lines)) if keys else None
    names, units = [column.name for column in values], [column.unit for column in values]
    if metrics:
        loaded, series, names = pivoted(table, loaded, series, metrics, names)
        units = [unit_in(name) for name in names]
    loaded, starts = _by_series(loaded, series)
    if loaded.times is not None and not request.as_sent:
        loaded = _in_time_order(loaded, starts, table)
    if len(starts) == len(loaded.lines) > 1 and "case" in roles and not request.as_sent:
        raise InputError(
            f"{table.name}: each case in column {roles['case'].title} has only one row; "
            "check `case`, or name a column of whole sequences with `sequence`"
        )
    report(table, "label", "group", "case", "metric", "time")
    data = Sequences(
        values=loaded.numbers,
        starts=starts,
        lengths=np.diff(starts, append=len(loaded.lines)),
        channels=tuple(names) if table.has_header else None,
        channel_units=tuple(units) if any(units) else None,
        rate=_rate(loaded, starts, table) if clock and not request.as_sent else table.rate,
        times=loaded.times if clock else None,
        zone=loaded.zone,
        ids=_ids(loaded, starts, keys, source, request),
        groups=loaded.texts[roles["group"]].at(starts) if "group" in roles else None,
        sources=repeated(source.name, len(starts)),
        positions=loaded.lines[starts],
    )
    labels = checked_labels(table, loaded)
    runs = Runs.of(labels) if labels else None
    part = Part("recordings", data, runs=runs, columns=tuple(names), start=table.start)
    return with_chosen_channels(part, table.request) if metrics else _as_named(part, table)


def _loaded(table: Table, source: Source) -> tuple[Loaded, list[Column], list[Column]]:
    """The rows, with times or step numbers; the columns of their numbers; and their keys."""
    request, clock, values = table.request, clock_of(table), channel_columns(table)
    order = None if clock else order_column(table)
    is_settled = request.as_sent or (not table.has_header and is_as_trained(table))
    possible = [] if is_settled else list(filter(may_be_key, table.free[:SEARCHED]))
    named = map(table.roles.get, ("label", "group", "case", "metric"))
    numbers = list(dict.fromkeys(filter(None, [*values, order])))
    loaded = table.load(numbers=numbers, texts=[*named, *possible], time=clock)
    if not clock and ends_in_sums(loaded.numbers):
        request.remark("a last row of totals is passed over", table.place(loaded.lines[-1]))
        loaded = loaded[np.arange(len(loaded.lines) - 1)]
    for column in (c for c in loaded.texts if c.key in NAMES["metric"] or c.role == "metric"):
        loaded.texts[column] = merged(loaded.texts[column], request, "name")
    ticks = loaded.times if order is None else loaded.numbers[:, numbers.index(order)]
    keys = find_keys(table, loaded, ticks)
    unnamed_label(table, loaded, keys, source)
    values = [column for column in values if column not in keys]
    if (
        order
        and order.key
        and ticks is not None
        and _is_order(ticks, [loaded.texts[key] for key in keys])
    ):
        order.role, order.why = "order", "it numbers the steps"
        values = [column for column in values if column is not order] or values
        loaded = replace(loaded, times=ticks)
    kept = (
        with_columns(loaded.numbers, list(map(numbers.index, values))) if values else loaded.numbers
    )
    return replace(loaded, numbers=kept), values, keys


def _assign(table: Table, keys: list[Column], metrics: list[Column]) -> None:
    for role, columns in (("metric", metrics), ("case", keys)):
        for column in (column for column in columns if not column.role):
            if column.key in NAMES[role] + NAMES["host"]:
                table.take(role, column, "its name")
            table.guess(role, column, "it tells the series apart")
            column.role, column.why = role, column.why or "it tells the series apart"


def _is_order(steps: np.ndarray, keys: list[Coded]) -> bool:
    """Whether in each series these are whole numbers one apart, in whatever order."""
    series = combined(keys, len(steps))
    rows = np.lexsort((steps, series))
    moves = np.diff(steps[rows])[np.diff(series[rows]) == 0]
    return bool(moves.size and moves.min() > 0 and (moves == moves.min()).mean() > 0.9)


def _check_channels(table: Table, values: list[Column], *, is_pivoted: bool) -> None:
    request = table.request
    for name in () if is_pivoted else wanted_channels(table):
        table.require(name, "channels")
    if not values and not request.training and request.wants_signals:
        raise InputError(f"the model was trained on numeric signals, but {table.name} has none")
    if not values:
        raise InputError(
            f"{table.name} has no column of measurements, sequences or events. Name the columns "
            "with `channels`, `sequence` or `activity`, or set `layout`"
        )
    for column in values:
        column.role, column.why = column.role or "channel", column.why or "it holds measurements"
    names = Counter(column.name for column in values)
    if twice := [name for name, count in names.items() if count > 1]:
        raise InputError(f"{table.name} has several columns named {listing(twice)}")


def _as_named(part: Part, table: Table) -> Part:
    """With the channels spelt as the user or the model spells them."""
    table.request.use("channels")
    if not (part.data.channels and (wanted := wanted_channels(table))):
        return part
    pairs = zip(wanted, part.data.channels, strict=False)
    return part.with_data(channels=tuple(own if name.isdecimal() else name for name, own in pairs))


def _by_series(loaded: Loaded, series: np.ndarray | None) -> tuple[Loaded, np.ndarray]:
    """The rows of each series together, in order of first appearance, and each one's first row."""
    if series is None:
        return loaded, np.zeros(1, np.int64)
    if (np.diff(series) < 0).any():
        rows = np.argsort(series, kind="stable")
        loaded, series = loaded[rows], series[rows]
    return loaded, run_starts(series)


def _in_time_order(loaded: Loaded, starts: np.ndarray, table: Table) -> Loaded:
    times, request = np.asarray(loaded.times), table.request
    if not (stalls := steps_outside(times, starts, _TINY, np.inf)).size:
        return loaded
    backwards = stalls[times[stalls] < times[stalls - 1]]
    if backwards.size:
        place = table.place(loaded.lines[backwards[0]], table.roles.get("time"))
        if loaded.zone is None and hour_repeats(times, starts, backwards):
            request.remark("an hour repeats, as in autumn; the file's order is kept", place)
            return loaded
        case = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(times)))
        # In a file written newest first, rows of one time are newest first too.
        is_reversed = not steps_outside(times, starts, -np.inf, 0).size
        ties = np.arange(len(times)) * (-1 if is_reversed else 1)
        loaded = loaded[np.lexsort((ties, times, case))]
        stalls = steps_outside(np.asarray(loaded.times), starts, _TINY, np.inf)
        if not is_reversed and 3 * len(stalls) > len(times):
            raise InputError(
                f"{place}: the times start again, as if the file held several recordings; "
                "name the column that tells them apart with `case`"
            )
        request.remark("times run backwards, so the rows are put in time order", place)
    if 3 * len(stalls) > len(times):
        refuse_interleaved(table)
    if stalls.size:
        place = table.place(loaded.lines[stalls[0]])
        request.remark("times repeat; all such rows are kept", f"{len(stalls)} from {place}")
    return loaded


def _rate(loaded: Loaded, starts: np.ndarray, table: Table) -> float | None:
    times = np.asarray(loaded.times)
    if (rate := rate_of(times, starts)) is None:
        if "sampled" not in table.request.facts:
            table.request.remark(
                "samples are unevenly spaced, and are used as they are", table.name
            )
        return None
    is_coarse = 4 * np.count_nonzero(times[:-1][:1000] == times[1:1001]) > len(times[:1000])
    if not is_coarse and (gaps := steps_outside(times, starts, -np.inf, 1.6 / rate)).size:
        place = f"{len(gaps)} from {table.place(loaded.lines[gaps[0]])}"
        table.request.remark("times have gaps, which are not filled in", place)
    return rate


def _ids(
    loaded: Loaded, starts: np.ndarray, keys: list[Column], source: Source, request: Request
) -> np.ndarray | None:
    is_file = not keys or (len(starts) == 1 and (source.is_member or keys[-1].key in NAMES["host"]))
    if is_file and not (keys and request.as_sent):
        return None if request.as_sent else repeated(source.short, 1)
    names = [loaded.texts[key].at(starts) for key in keys]
    if len(set(names[-1])) == len(starts):
        return names[-1]
    return np.array(["/".join(parts) for parts in zip(*names, strict=True)], object)
