"""In a table of samples, the columns that tell its series apart."""

import numpy as np

from amsapr.data.buffer import run_starts
from amsapr.errors import InputError
from amsapr.readers.names import NAMES, is_id, may_be_label
from amsapr.readers.tables.cells import is_unit
from amsapr.readers.tables.coded import Coded, combined, ranks
from amsapr.readers.tables.column import Column
from amsapr.readers.tables.table import Table

_MOST_METRICS_CALLED_SERIES = 20


def may_be_key(column: Column) -> bool:
    """By its first cells: words or whole numbers that recur, or are named as ids."""
    if column.has_fractions or column.kind not in ("text", "number") or may_be_label(column.header):
        return False
    if column.key in NAMES["case"] + NAMES["host"] or (column.header and is_id(column.header)):
        return True
    if column.kind == "number":
        return column.key in NAMES["metric"] or (
            column.recurs and column.changes < len(column.distinct)
        )
    return column.key in NAMES["metric"] or len(set(column.cells)) < len(column.cells)


def find_keys(
    table: Table, texts: dict[Column, Coded], ticks: np.ndarray | None, labels: Coded | None
) -> list[Column]:
    """Those that options or names make keys, then the fewest others that the `ticks` call for."""
    keys = [table.roles[role] for role in ("group", "case", "metric") if role in table.roles]
    rows = max((len(text.codes) for text in texts.values()), default=0)
    free = [c for c in table.free if c in texts and 2 * len(texts[c].values) <= max(rows, 2)]
    if "case" not in table.roles:
        named = [c for c in table.named("case") + table.named("host") if c in free]
        named = [c for c in named if not all(map(is_unit, texts[c].values))]
        keys += sorted(named, key=lambda column: len(texts[column].values) == 1)[:1]
    if "case" not in table.roles and not any(
        len(texts[key].values) > 1 for key in keys if key.role != "group"
    ):
        keys += [c for c in free if c not in keys and _marks_cases(c, texts[c], ticks, labels)][:1]
    free = [column for column in free if column not in keys and len(texts[column].values) > 1]
    if ticks is None or not free:
        return keys

    places = ranks(ticks)

    def repeats(columns: list[Column]) -> int:
        """The rows at a time that their series already has."""
        pairs = np.sort(combined([texts[column] for column in columns], rows) * rows + places)
        return int(np.count_nonzero(pairs[1:] == pairs[:-1]))

    if 20 * repeats(keys) > rows >= 20 * (fewest := repeats(keys + free)):
        hinted = NAMES["metric"] + NAMES["host"]
        for column in sorted(free, key=lambda c: (c.key in hinted, c.kind == "text", -c.index)):
            if repeats(keys + [c for c in free if c is not column]) <= fewest + rows // 200:
                free.remove(column)
        return keys + free
    return keys + [column for column in free if _takes_turns(column, texts[column])][:1]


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
        metrics = (
            list(filter(is_metric, free))
            or [c for c in constant if is_generic and c.key != "series"][:1]
        )
    else:
        return []
    others = [key for key in free if key not in metrics]
    unknown = [
        c for c in others if c.key not in NAMES["case"] + NAMES["host"] and not is_id(c.name)
    ]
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
    if (column.header and is_id(column.header)) or (
        ticks is not None and (ticks[changes] < ticks[changes - 1]).mean() > 0.4
    ):
        return True
    numbers = [int(value) for value in text.values if value.isdecimal()]
    are_ids = column.kind == "text" or (len(numbers) > 1 and set(np.diff(numbers)) == {1})
    return (
        are_ids
        and len(changes) > 1
        and labels is not None
        and bool(np.isin(run_starts(labels.codes)[1:], changes).all())
    )


def _takes_turns(column: Column, text: Coded) -> bool:
    """Series whose clocks differ a little never share a time, but their rows alternate."""
    share = len(run_starts(text.codes)) / len(text.codes)
    if column.key in NAMES["metric"]:
        return share > 0.4
    cycle = len(text.values)
    return (
        column.kind == "text"
        and len(text.codes) > 20
        and (text.codes[cycle:] == text.codes[:-cycle]).mean() > 0.8
        and share > 0.9
    )
