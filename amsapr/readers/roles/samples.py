"""In a table of samples: the columns of measurements, and the keys that tell its series apart."""

import re

import numpy as np

from amsapr.data.buffer import run_starts
from amsapr.errors import InputError
from amsapr.readers.names import NAMES, hints_at, is_id, is_label, may_be_label
from amsapr.readers.roles.columns import assign, candidates, is_coordinate
from amsapr.readers.tables.cells import column_kind, is_unit
from amsapr.readers.tables.coded import Coded, combined, first_rows, ranks
from amsapr.readers.tables.column import MOST_CLASSES, Column
from amsapr.readers.tables.table import Loaded, Table
from amsapr.readers.timing import rate_of

_KEY_NAMES = NAMES["metric"] + NAMES["host"]
_MOST_METRICS_CALLED_SERIES, _JUDGED = 20, 20_000


def channel_columns(table: Table) -> list[Column]:
    """Those that are asked for, else every free column of numbers that is no id or second label."""
    wanted = [table.find(name) for name in table.chosen_channels]
    if wanted and all(wanted) and "metric" not in table.roles:
        return list(filter(None, wanted))
    free = [c for c in table.columns if c.role in ("", "channel")]
    # A column that starts empty may hold numbers further down, or remarks.
    empty = [c for c in free if c.kind == "missing" and c.header and not hints_at("note", c.header)]
    free = [c for c in free if c.kind == "number" or c in empty]
    later = table.load(texts=empty).texts if empty else {}
    found = []
    for column in free:
        is_flag = may_be_label(column.header) and column.is_discrete and len(column.distinct) <= 4
        if is_label(column.header) or (is_flag and not is_coordinate(column, table)):
            column.why = "another label"
        elif table.has_header and column.is_whole and (is_id(column.header) or not column.header):
            column.why = "an id"
        elif column.key in NAMES["calendar"] and (column.is_whole or "second" in column.key):
            column.why = "a part of the time"
        elif column in later and column_kind(later[column].values) in ("text", "date"):
            column.why = "text"
        else:
            found.append(column)
    # Beside a metric's value, whole numbers are its tags or its quality.
    values = [column for column in found if column.key in NAMES["value"]]
    others = [c for c in found if c not in values and c.has_fractions and not c.rises]
    if values and not others and candidates(table, "metric"):
        return values
    return found or [column for column in free if column.why != "an id" and column.distinct][:1]


def order_column(table: Table) -> Column | None:
    """With no clock, whole numbers that may order the rows or show where they start again."""

    def counts(column: Column) -> bool:
        is_early = not table.has_header and column.index < 4 and len(table.columns) > 2
        return is_early and column.changes_often and column.rises

    found = candidates(table, "order", lambda c: c.is_whole or not c.header, counts)
    return next(iter(found), None)


def may_be_key(column: Column) -> bool:
    """By its first cells: words that recur, whole numbers in blocks or in turn, or such a name."""
    if not (column.is_whole or column.kind == "text"):
        return False
    if column.key in _KEY_NAMES + NAMES["case"] or is_id(column.header):
        return True
    if column.kind == "text":
        return len(set(column.cells)) < len(column.cells)
    is_in_blocks = column.recurs and column.changes < max(len(column.distinct), 20)
    return column.key not in NAMES["calendar"] and (is_in_blocks or _takes_turns(column))


def find_keys(table: Table, loaded: Loaded, ticks: np.ndarray | None) -> list[Column]:
    """Those that options or names make keys, then the fewest others that the `ticks` call for."""
    roles, texts = table.roles, loaded.texts
    keys = [roles[role] for role in ("group", "case", "metric") if role in roles]
    free = [c for c in table.free if c in texts and 2 * len(texts[c].values) <= len(loaded.lines)]
    varied = [column for column in free if len(texts[column].values) > 1]
    named = table.named("case") + [c for c in table.named("host") if c.kind == "text"]
    named = [c for c in named if c in free and not all(map(is_unit, texts[c].values))]
    for column in (c for c in table.named("case") if c in named and _wanders(c)):
        if ticks is None and table.request.training:
            advice = "name it as `case`, or leave it out with `ignore`"
            raise InputError(f"{table.name}: column 'id' may name cases or be measured; {advice}")
        if ticks is not None and rate_of(np.sort(ticks)):  # then the times show whether it is a key
            named.remove(column)
    label = [roles["label"]] if "label" in roles and not table.request.as_sent else []
    if "case" not in roles:
        # Beside a metric's name, a column under which times start again may only number it.
        metrics = candidates(table, "metric", varied.__contains__)
        clocks = dict.fromkeys(metrics or varied, ticks)
        marks = [c for c in varied if _marks_cases(c, table, loaded, clocks.get(c))]
        keys += ([column for column in named if column in varied] or marks or named)[:1]
    others = [column for column in varied if column not in keys]
    # The label is a key too if times start again in each class. An incident that merely lies in
    # a repeated hour does not make it one.
    label = [column for column in label if _starts_again(texts[column], ticks)]
    return keys + _needed(keys, others + label, texts, ticks)


def split_keys(
    table: Table, keys: list[Column], loaded: Loaded, values: list[Column]
) -> list[Column]:
    """Gives the keys their roles, and returns those that name channels. The rest name cases."""
    request, free = table.request, [key for key in keys if not key.role]
    is_generic = len(values) == 1 and values[0].key in NAMES["value"]
    is_unlabelled = "label" not in table.roles and request.options.labels is None

    def is_metric(key: Column) -> bool:
        if key.key == "series":  # as Grafana writes it; but labelled series are cases
            is_few = len(loaded.texts[key].values) <= _MOST_METRICS_CALLED_SERIES
            return key.kind == "text" and is_few and is_generic and is_unlabelled
        return key.key in NAMES["metric"] and (is_generic or key.key != "name")

    metrics = [key for key in keys if key.role == "metric" or (key in free and is_metric(key))]
    if not metrics and is_generic:
        sole = (c for c in table.named("metric") if c in loaded.texts and c.key != "series")
        metrics = [column for column in sole if len(loaded.texts[column].values) == 1][:1]
    is_settled = not request.training and request.options.channels and "metric" not in table.roles
    if is_settled or not table.clock:
        metrics, is_generic = [], False
    others = [key for key in free if key not in metrics]
    unknown = [key for key in others if not _names_cases(key)]
    if metrics and (len(unknown) < len(others) or "case" in table.roles):
        metrics += unknown  # beside a host, a further key tells a metric's variants apart
    for key in () if metrics else unknown:
        may_name_metrics = is_unlabelled and (is_generic if table.has_header else _takes_turns(key))
        if may_name_metrics if key.kind == "text" else _takes_turns(key):
            raise InputError(
                f"{table.name}: the times repeat for each value of column {key.title}. If those "
                "are channels, name it as `metric`; if they are recordings, as `case`; and if "
                "neither, leave it out with `ignore`"
            )
    for key in metrics + others:
        role = "metric" if key in metrics else "case"
        assign(table, role, [key], "it tells the series apart", tell=key.key not in _KEY_NAMES)
        key.give(role, "it tells the series apart")
    return metrics


def check_sampled(table: Table, loaded: Loaded, values: list[Column], keys: list[Column]) -> None:
    """Words that keep changing may be events, unless they are notes beside steady measurements."""
    measured = [column for column in values if not (column.is_whole and column.rises)]
    numbers = loaded.numbers[:_JUDGED][:, list(map(values.index, measured))]
    has_value = any(column.key in NAMES["value"] for column in values)
    is_long_form = keys and (has_value or table.named("metric"))
    is_timed, times = loaded.times is not None and not is_long_form, np.asarray(loaded.times)
    # Short runs under an unusual name may be the cases of a log.
    unnamed = [c for c in loaded.texts if c.key not in NAMES["case"] + NAMES["group"]]
    has_ids = any(10 < column.changes < len(column.distinct) for column in unnamed)

    def may_be_events(column: Column) -> bool:
        if column in measured:
            return is_timed and has_ids and column.is_whole and len(measured) == 1
        if column.kind != "text" or column.role:
            is_guessed = column.role == "label" and "label" not in table.request.given
            return is_guessed and column.kind == "text" and is_timed and not keys
        codes = loaded.texts[column].codes[:_JUDGED]
        if np.array_equal(numbers, numbers[first_rows(codes)[codes]], equal_nan=True):
            return True
        is_bare = len(measured) < 2 and not (has_value or keys)
        is_doubtful = is_bare or has_ids or column.key in NAMES["activity"]
        return is_timed and column not in keys and (is_doubtful or not rate_of(np.sort(times)))

    changing = (c for c in [*loaded.texts, *measured[:1]] if c.recurs and c.changes_often)
    if column := next(filter(may_be_events, changing), None):
        raise InputError(
            f"{table.name} may be a log of the events in column {column.title}, or a "
            "recording; set `activity` and any `case`, or set `layout` to 'samples'"
        )


def assign_steady_words(table: Table, loaded: Loaded, keys: list[Column]) -> None:
    """With no header, a column of a few words that last for many samples is their label."""

    def is_steady(column: Column) -> bool:
        if column.kind != "text" or column in keys or (text := loaded.texts.get(column)) is None:
            return False
        lasts = 5 * len(run_starts(text.codes)) < len(text.codes)
        return lasts and column.is_filled and 1 < len(text.values) <= MOST_CLASSES

    found = candidates(table, "label", shows=is_steady)
    assign(table, "label", found, "its few words last for many samples")


def _needed(
    keys: list[Column], others: list[Column], texts: dict[Column, Coded], ticks: np.ndarray | None
) -> list[Column]:
    """The fewest of `others` with which no series has a time twice, or one that takes turns."""
    if ticks is None or not others:
        return []
    places, rows = ranks(ticks), len(ticks)

    def series(more: list[Column]) -> np.ndarray:
        return combined([texts[column] for column in keys + more], rows)

    def repeats(more: list[Column]) -> float:
        return np.count_nonzero(np.diff(np.sort(series(more) * rows + places)) == 0) / rows

    if not repeats([]) > 0.05 >= (fewest := repeats(others)):
        alternating = [c for c in others if not c.role and _alternates(c, ticks)]
        return [c for c in alternating if series([c]).max() > series([]).max()][:1]
    for column in sorted(
        others, key=lambda c: (not c.role, c.key in _KEY_NAMES, c.kind == "text", -c.index)
    ):
        if repeats(without := [other for other in others if other is not column]) <= fewest + 0.005:
            others = without
    return others


def _marks_cases(column: Column, table: Table, loaded: Loaded, ticks: np.ndarray | None) -> bool:
    """Whether each value has one run of rows, and times start again or labels change only there."""
    text, label = loaded.texts[column], table.roles.get("label")
    changes = run_starts(text.codes)[1:]
    if not 0 < len(changes) < len(text.values) or 4 * len(changes) > len(text.codes):
        return False
    # An id that the clock runs through, such as a cycle's, marks only a stage of one recording.
    is_case = is_id(column.header) and (table.request.has_side_labels or not table.clock)
    if label and set(run_starts(loaded.texts[label].codes)[1:]) <= set(changes):
        steps = set(np.diff([int(value) for value in text.values if value.isdecimal()]))
        is_case = is_id(column.header) or (len(changes) > 1 and steps <= {1})
    return (is_case and not may_be_label(column.header)) or _starts_again(text, ticks)


def _starts_again(text: Coded, ticks: np.ndarray | None) -> bool:
    """Whether time often fails to go on where the value changes."""
    changes = run_starts(text.codes)[1:]
    if ticks is None or not len(changes):
        return False
    return bool(np.mean(ticks[changes] <= ticks[changes - 1]) > 0.4)


def _wanders(column: Column) -> bool:
    """Whether an "id" comes and goes at random, as vmstat's idle time does."""
    comes_back = column.changes_often and column.changes >= len(column.distinct)
    return column.key == "id" and comes_back and not _takes_turns(column)


def _alternates(column: Column, ticks: np.ndarray) -> bool:
    """Series whose clocks differ a little never share a time. A counter's times do not bunch."""
    if column.key in NAMES["metric"] or not _takes_turns(column):
        return column.key in NAMES["metric"] and column.changes_often
    steps, cycle = np.diff(ticks[:200]).astype(float), len(column.distinct)
    return column.kind == "text" or np.quantile(steps, 0.9 - 1 / cycle) < 0.2 * steps.mean()


def _names_cases(column: Column) -> bool:
    """By its name, unless it holds phrases such as sensor.hall_humidity."""
    is_phrase = re.fullmatch(r"[a-z]+([._][a-z]+){2,}\w*", column.cells[0])
    is_named = column.key in NAMES["case"] or is_id(column.header)
    return column.key in NAMES["host"] or (is_named and not is_phrase)


def _takes_turns(column: Column) -> bool:
    cycle, cells = len(column.distinct), column.cells
    again = sum(map(str.__eq__, cells, cells[cycle:]))
    return len(cells) > 20 and column.changes > 0.9 * len(cells) and again > 0.8 * len(cells)
