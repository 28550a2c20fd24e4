"""In a table of samples, the columns that tell its series apart."""

import numpy as np

from amsapr.data.buffer import run_starts
from amsapr.errors import InputError
from amsapr.readers.names import NAMES, is_id, may_be_label
from amsapr.readers.roles.columns import first
from amsapr.readers.tables.cells import is_unit
from amsapr.readers.tables.coded import Coded, combined, ranks
from amsapr.readers.tables.column import Column
from amsapr.readers.tables.table import Loaded, Table

_HINTS = NAMES["metric"] + NAMES["host"]
_MOST_METRICS_CALLED_SERIES = 20


def may_be_key(column: Column) -> bool:
    """By its first cells: words that recur, whole numbers in blocks, or either if named so."""
    if column.has_fractions or column.kind not in ("text", "number") or may_be_label(column.header):
        return False
    if column.key in _HINTS + NAMES["case"] or _is_named_id(column):
        return True
    if column.kind == "number":
        return column.recurs and column.changes < len(column.distinct)
    return len(set(column.cells)) < len(column.cells)


def find_keys(table: Table, loaded: Loaded, ticks: np.ndarray | None) -> list[Column]:
    """Those that options or names make keys, then the fewest others that the `ticks` call for."""
    roles, texts = table.roles, loaded.texts
    keys = [roles[role] for role in ("group", "case", "metric") if role in roles]
    free = [c for c in table.free if c in texts and 2 * len(texts[c].values) <= len(loaded.lines)]
    varied = [column for column in free if len(texts[column].values) > 1]
    if "case" not in roles:
        hosts = [column for column in table.named("host") if column.kind == "text"]
        named = [c for c in table.named("case") + hosts if c in free]
        named = [column for column in named if not all(map(is_unit, texts[column].values))]
        labels = texts[roles["label"]] if "label" in roles else None
        marking = (c for c in varied if _marks_cases(c, texts[c], ticks, labels))
        keys += filter(
            None, [first(c for c in named if c in varied) or first(marking) or first(named)]
        )
    others = [column for column in varied if column not in keys]
    return keys if ticks is None or not others else keys + _called_for(keys, others, texts, ticks)


def _called_for(
    keys: list[Column], others: list[Column], texts: dict[Column, Coded], ticks: np.ndarray
) -> list[Column]:
    """The fewest of `others` with which no series has a time twice, or one that takes turns."""
    places, rows = ranks(ticks), len(ticks)

    def repeats(more: list[Column]) -> float:
        series = combined([texts[column] for column in keys + more], rows)
        return float(np.mean(np.diff(np.sort(series * rows + places)) == 0))

    if not repeats([]) > 0.05 >= (fewest := repeats(others)):
        return [column for column in others if _takes_turns(column, texts[column])][:1]
    for column in sorted(others, key=lambda c: (c.key in _HINTS, c.kind == "text", -c.index)):
        if repeats(without := [other for other in others if other is not column]) <= fewest + 0.005:
            others = without
    return others


def metric_keys(
    table: Table, keys: list[Column], texts: dict[Column, Coded], values: list[Column]
) -> list[Column]:
    """Of the keys, those that name channels. The others name recordings."""
    request, free = table.request, [key for key in keys if not key.role]
    is_generic = len(values) == 1 and values[0].key in NAMES["value"]
    is_labelled = "label" in table.roles or request.options.labels is not None

    def is_metric(key: Column) -> bool:
        if key.key == "series":  # as Grafana writes it; but labelled series are cases
            is_few = len(texts[key].values) <= _MOST_METRICS_CALLED_SERIES
            return key.kind == "text" and is_few and is_generic and not is_labelled
        return key.key in NAMES["metric"] and (is_generic or key.key != "name")

    if "metric" in table.roles:
        metrics = [table.roles["metric"], *filter(is_metric, free)]
    elif request.training or not request.options.channels:
        constant = [c for c in table.named("metric") if c in texts and len(texts[c].values) == 1]
        sole = [column for column in constant if is_generic and column.key != "series"]
        metrics = list(filter(is_metric, free)) or sole[:1]
    else:
        return []
    others = [key for key in free if key not in metrics]
    usual = NAMES["case"] + NAMES["host"]
    unknown = [key for key in others if key.key not in usual and not _is_named_id(key)]
    if metrics:  # beside a host, a further key tells a metric's variants apart
        return metrics + unknown * (len(unknown) < len(others) or "case" in table.roles)
    if is_generic and not is_labelled and (doubted := [c for c in unknown if c.kind == "text"]):
        raise InputError(
            f"{table.name}: the times repeat for each value of column {doubted[0].title}. If those "
            "are channels, name it as `metric`; if they are recordings, as `case`"
        )
    return []


def _marks_cases(
    column: Column, text: Coded, ticks: np.ndarray | None, labels: Coded | None
) -> bool:
    """Whether each value has one run of rows, and times start again or labels change only there."""
    changes = run_starts(text.codes)[1:]
    if not 0 < len(changes) < len(text.values) or 4 * len(changes) > len(text.codes):
        return False
    restarts = 0 if ticks is None else np.mean(ticks[changes] < ticks[changes - 1])
    if _is_named_id(column) or restarts > 0.4:
        return True
    numbers = [int(value) for value in text.values if value.isdecimal()]
    are_ids = len(changes) > 1 and (column.kind == "text" or set(np.diff(numbers)) == {1})
    return bool(are_ids and labels and np.isin(run_starts(labels.codes)[1:], changes).all())


def _takes_turns(column: Column, text: Coded) -> bool:
    """Series whose clocks differ a little never share a time, but their rows alternate."""
    codes, cycle = text.codes, len(text.values)
    changes = np.mean(codes[1:] != codes[:-1])
    if column.key in NAMES["metric"]:
        return bool(changes > 0.4)
    is_cyclic = len(codes) > 20 and np.mean(codes[cycle:] == codes[:-cycle]) > 0.8
    return bool(column.kind == "text" and changes > 0.9 and is_cyclic)


def _is_named_id(column: Column) -> bool:
    return bool(column.header) and is_id(column.header)
