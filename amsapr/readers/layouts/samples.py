"""Tables with a row for each sample: one recording, or many in long form."""

from dataclasses import replace

import numpy as np

from amsapr.data.buffer import with_columns
from amsapr.data.sequences import Sequences
from amsapr.errors import InputError
from amsapr.readers.channels import with_chosen_channels
from amsapr.readers.labels.values import checked_labels, merged
from amsapr.readers.layouts.metrics import pivoted
from amsapr.readers.layouts.ordering import in_order
from amsapr.readers.names import NAMES
from amsapr.readers.parts import Part, Runs, repeated
from amsapr.readers.roles import samples as roles
from amsapr.readers.roles.bookkeeping import ends_in_sums, with_codes_as_gaps
from amsapr.readers.roles.columns import SEARCHED
from amsapr.readers.source import Source
from amsapr.readers.tables.cells import unit_in
from amsapr.readers.tables.coded import combined
from amsapr.readers.tables.column import Column
from amsapr.readers.tables.table import Loaded, Table
from amsapr.readers.timing import rate_of, steps_outside


def read(table: Table, source: Source) -> Part:
    request = table.request
    loaded, values, keys = _loaded(table, source)
    metrics = roles.split_keys(table, keys, loaded, values)
    keys = [key for key in keys if key not in metrics]
    table.check_names(loaded, "group", "case", "metric")
    cases = combined([loaded.texts[key] for key in keys], len(loaded.lines)) if keys else None
    names, units = [column.name for column in values], [column.unit for column in values]
    if metrics:
        loaded, cases, names = pivoted(table, loaded, cases, metrics, names)
        units = list(map(unit_in, names))
    elif wanted := table.chosen_channels:  # spelt as the user or the model spells them
        found = [table.require(name, "channels") for name in wanted]
        names = [c.name if n.isdecimal() else n for n, c in zip(wanted, found, strict=True)]
    loaded, starts = in_order(table, loaded, cases, are_samples=True)
    if len(starts) == len(loaded.lines) > 1 and "case" in table.roles and not request.as_sent:
        raise InputError(
            f"{table.name}: each case in column {table.roles['case'].title} has only one row; "
            "check `case`, or name a column of whole sequences with `sequence`"
        )
    table.report("label", "group", "case", "metric", "time")
    request.use("channels")
    data = Sequences(
        values=loaded.numbers,
        starts=starts,
        lengths=np.diff(starts, append=len(loaded.lines)),
        channels=tuple(names) if table.has_header else None,
        channel_units=tuple(units) if any(units) else None,
        rate=_rate(loaded, starts, table) if table.clock and not request.as_sent else table.rate,
        times=loaded.times if table.clock else None,
        zone=loaded.zone,
        ids=_ids(loaded, starts, keys, source, request.as_sent),
        groups=table.texts(loaded, "group", starts),
        sources=repeated(source.name, len(starts)),
        positions=loaded.lines[starts],
    )
    labels = checked_labels(table, loaded)
    runs = Runs.of(labels) if labels else None
    part = Part("recordings", data, runs=runs, columns=tuple(names), start=table.start)
    return with_chosen_channels(part, request) if metrics else part


def _loaded(table: Table, source: Source) -> tuple[Loaded, list[Column], list[Column]]:
    """The rows, with times or step numbers; the columns of their numbers; and their keys."""
    request, values = table.request, roles.channel_columns(table)
    order = None if table.clock else roles.order_column(table)
    is_settled = request.as_sent or (not table.has_header and table.is_as_trained)
    possible = [] if is_settled else filter(roles.may_be_key, table.free[:SEARCHED])
    numbers = list(dict.fromkeys(filter(None, [*values, order])))
    loaded = table.load(numbers=numbers, texts=possible, time=table.clock)
    if not table.clock and ends_in_sums(loaded.numbers):
        request.remark("a last row of totals is passed over", table.place(loaded.lines[-1]))
        loaded = loaded[np.arange(len(loaded.lines) - 1)]
    for column in (c for c in loaded.texts if c.key in NAMES["metric"] or c.role == "metric"):
        loaded.texts[column] = merged(loaded.texts[column], request, "name")
    steps = None if order is None else loaded.numbers[:, numbers.index(order)]
    keys = roles.find_keys(table, loaded, loaded.times if steps is None else steps)
    if not (table.has_header or source.has_class or request.has_side_labels):
        roles.assign_steady_words(table, loaded, keys)
    values = [column for column in values if column not in keys]
    if order and order.key and _is_order(order, np.asarray(steps), table, loaded, keys):
        order.role, order.why = "order", "it numbers the steps"
        values = [column for column in values if column is not order] or values
        loaded = replace(loaded, times=steps)
    if not values and not request.training and request.wants_signals:
        raise InputError(f"the model was trained on numeric signals, but {table.name} has none")
    if not values:
        raise InputError(
            f"{table.name} has no column of measurements, sequences or events. Name the columns "
            "with `channels`, `sequence` or `activity`, or set `layout`"
        )
    for column in values:
        column.give("channel", "it holds measurements")
    kept = with_columns(loaded.numbers, list(map(numbers.index, values)))
    loaded = replace(loaded, numbers=with_codes_as_gaps(kept, table.name, request))
    if not request.wants_signals:
        roles.check_sampled(table, loaded, values, keys)
    return loaded, values, keys


def _is_order(
    column: Column, steps: np.ndarray, table: Table, loaded: Loaded, keys: list[Column]
) -> bool:
    """Whether in each series these are whole numbers one apart, in whatever order."""
    series = combined([loaded.texts[key] for key in keys], len(steps))
    rows = np.lexsort((steps, series))
    moves = np.diff(steps[rows])[np.diff(series[rows]) == 0]
    is_count = 5 * np.count_nonzero(np.diff(steps) == 1) > 4 * len(steps)
    if is_count and 3 * np.count_nonzero(moves == 0) > len(steps) and not table.request.has_model:
        raise InputError(
            f"{table.name}: the count in column {column.title} starts again, as if the file held "
            "several recordings; name the column that tells them apart with `case`, or if the "
            "count only wraps round, leave it out with `ignore`"
        )
    return bool(moves.size and moves.min() > 0 and (moves == moves.min()).mean() > 0.9)


def _rate(loaded: Loaded, starts: np.ndarray, table: Table) -> float | None:
    times, request = np.asarray(loaded.times), table.request
    if (rate := rate_of(times, starts)) is None:
        if "sampled" not in request.facts:
            request.remark("samples are unevenly spaced, and are used as they are", table.name)
        return None
    is_coarse = 4 * np.count_nonzero(times[:-1][:1000] == times[1:1001]) > len(times[:1000])
    if not is_coarse and (gaps := steps_outside(times, starts, -np.inf, 1.6 / rate)).size:
        place = f"the first is at {table.place(loaded.lines[gaps[0]])}"
        request.remark("times have gaps, which are not filled in", place)
    return rate


def _ids(
    loaded: Loaded, starts: np.ndarray, keys: list[Column], source: Source, as_sent: bool
) -> np.ndarray | None:
    is_file = not keys or (len(starts) == 1 and (source.is_member or keys[-1].key in NAMES["host"]))
    if is_file and not (keys and as_sent):
        return None if as_sent else repeated(source.short, 1)
    names = [loaded.texts[key].at(starts) for key in keys]
    if len(set(names[-1])) == len(starts):
        return names[-1]
    return np.array(["/".join(parts) for parts in zip(*names, strict=True)], object)
