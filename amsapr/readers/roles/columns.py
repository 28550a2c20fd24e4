"""The roles that any table may have: those that options name, then label, group and time."""

from collections.abc import Iterable

import numpy as np

from amsapr.readers.names import flags_label, matching, words
from amsapr.readers.request import Request
from amsapr.readers.tables.cells import TIME_OF_DAY
from amsapr.readers.tables.clock import is_unix
from amsapr.readers.tables.column import MOST_CLASSES, Column
from amsapr.readers.tables.table import Table

SEARCHED = 100  # columns; a wider table is mostly steps or channels
_OPTIONS = ("label", "group", "case", "time", "sequence", "activity", "message", "metric")
_CONTENTS = {"text": "text", "date": "dates", "number": "numbers", "missing": "empty"}
_TIME_WORDS = {"time", "times", "timestamp", "timestamps", "stamp", "date", "datetime", "clock"}
_TIME_WORDS |= {"seconds", "secs", "millis", "micros", "nanos", "elapsed", "utc", "unix", "zeit"}


def assign_common(table: Table) -> None:
    request, options = table.request, table.request.options
    for option in _OPTIONS:
        why = f"set by `{option}`" if option in request.given else "as in training"
        table.take(option, _chosen(table, option), why)
    for role, name in (table.standard or {}).items():
        table.take(role, table.find(name), "the format says so")
    for name in options.ignore:
        found = [table.columns[index] for index in matching(name, table.names)]
        for column in found or filter(None, [table.find(name)]):
            column.role, column.why = column.role or "ignored", column.why or "set by `ignore`"
            request.use(("ignore", name))
    for column in filter(None, map(table.find, wanted_channels(table))):
        column.role, column.why = column.role or "channel", column.why or "set by `channels`"
    if options.labels is None and options.incidents is None and not options.event:
        table.take("label", _named_label(table), "its name")
    table.take("group", first(c for c in table.named("group") if not c.has_fractions), "its name")
    _assign_time(table)


def wanted_channels(table: Table) -> tuple[str, ...]:
    """Those that the user names, or that a model remembers if they can hold here."""
    names = table.request.options.channels
    if "channels" in table.request.given or table.has_header:
        return names
    return names if is_as_trained(table) and all(map(str.isdecimal, names)) else ()


def is_as_trained(table: Table) -> bool:
    """Whether the column numbers that a model remembers hold in this table."""
    facts, options = table.request.facts, table.request.options
    if (facts.get("width"), facts.get("headed")) != (len(table.columns), table.has_header):
        return False
    # After `sequence,label`, new files often come as `id,sequence`.
    label = table.find(options.label or "") if options.layout == "sequences" else None
    return not (label and label.distinct and label.distinct.isdisjoint(facts.get("classes", ())))


def are_classes(distinct: set[str], count: int, request: Request) -> bool:
    """Whether `count` values that have no name are labels: a model's own, or few and recurring."""
    if "classes" in request.facts:
        return bool(distinct) and distinct <= set(request.facts["classes"])
    return 0 < len(distinct) <= min(max(2, count // 2), MOST_CLASSES)


def holds_classes(column: Column, request: Request) -> bool:
    return column.is_discrete and are_classes(column.distinct, len(column.cells), request)


def rises(column: Column) -> bool:
    """Whether the first numbers go up as a clock does, but for a few fresh starts."""
    steps = np.diff(column.numbers)
    return bool((steps > 0).any() and (steps >= 0).mean() >= 0.9)


def clock_of(table: Table) -> list[Column]:
    """The column of times, or the column of dates and that of the times of day."""
    return [table.roles[role] for role in ("time", "time of day") if role in table.roles]


def report(table: Table, *roles: str) -> None:
    """Shows the roles that the layout uses, remembers them, and names the columns left over."""
    request = table.request
    request.infer(width=len(table.columns), headed=table.has_header)
    for role in (role for role in roles if role in table.roles):
        request.use(role)
        request.show(role, f"column {table.roles[role].title}")
        request.infer(**{role: table.roles[role].name})
    used = {*roles, "channel", "step", "order", "attribute", "ignored", "time of day"}
    unused = []
    for column in (column for column in table.columns if column.role not in used):
        if column.role or not column.why:
            column.why = _CONTENTS[column.kind]
        column.role = "unused"
        if column.header or (column.kind != "missing" and not table.has_header):
            unused.append(f"{column.title} ({column.why})")
    if unused and request.training:
        shown = ", ".join(unused[:12]) + f" and {len(unused) - 12} more" * (len(unused) > 12)
        request.show("left out", shown)
        request.remark("columns are left out", shown)
    if not request.columns:
        request.columns += [(column.name, column.role, column.why) for column in table.columns]


def first(columns: Iterable[Column]) -> Column | None:
    return next(iter(columns), None)


def _chosen(table: Table, option: str) -> Column | None:
    """The column that the user names for this role, or that a model remembers, if present."""
    options, name = table.request.options, getattr(table.request.options, option)
    if name is None:
        return None
    has_side_table = options.labels is not None or options.incidents is not None
    if option in ("label", "group") and has_side_table:  # the column may be there instead
        return table.find(name) if option == "group" or options.labels is None else None
    if option in table.request.given:
        return table.require(name, option)
    return None if name.isdecimal() and not is_as_trained(table) else table.find(name)


def _named_label(table: Table) -> Column | None:
    """Beside an x, a y is a coordinate; and a table's only numbers are no label."""
    has_x = any(column.key == "x" and column.kind == "number" for column in table.columns)
    flags = [column for column in table.free if column.header and flags_label(column.header)]
    named = (c for c in table.named("label") + flags if not (has_x and c.key == "y"))
    label = first(c for c in named if c.is_discrete or (c.kind == "text" and c.key == "label"))
    others = (c for c in table.columns if c is not label and c.kind != "date" and c.key != "time")
    return label if first(others) else None


def _assign_time(table: Table) -> None:
    free = table.free[:SEARCHED]
    dated = [column for column in free if column.kind == "date"]
    named = table.named("time")
    # T may be a temperature.
    timed = (c for c in named if c.kind in ("date", "number"))
    table.take(
        "time", first(c for c in timed if c.header != "T" or c in dated or rises(c)), "its name"
    )
    table.take("time", first(sorted(dated, key=lambda c: not c.changes)), "it holds dates")
    if len(table.columns) > 1 and "time" not in table.roles:
        table.guess("time", first(c for c in free if _is_clock(c, table)), "it rises like a clock")
    unreadable = (c for c in named if c.kind == "text" and any(map(str.isdigit, c.cells[0])))
    table.take("time", first(unreadable), "its name")  # so that it is refused
    _join_date_and_time(table)


def _join_date_and_time(table: Table) -> None:
    time = table.roles.get("time")
    dated = [c for c in table.columns[:SEARCHED] if c.kind == "date" and c.role in ("", "time")]
    of_day = [column for column in dated if TIME_OF_DAY.fullmatch(column.cells[0])]
    days = [column for column in dated if ":" not in column.cells[0]]
    if len(of_day) == len(days) == 1 and time in (*of_day, *days):
        del table.roles["time"]
        days[0].role = of_day[0].role = ""
        table.take("time", days[0], "it holds dates")
        table.take("time of day", of_day[0], "it holds times of day")


def _is_clock(column: Column, table: Table) -> bool:
    """By its values, unless they may as well count something else."""
    if column.kind != "number" or len(column.cells) < 3 or not rises(column):
        return False
    if _TIME_WORDS.intersection(words(column.header)) or column.key == "xvalue":
        return True
    steps = np.diff(column.numbers)
    low, usual, high = np.quantile(steps, [0.1, 0.5, 0.9])
    is_steady = len(steps) >= 15 and high - low <= 0.3 * usual
    if any(is_unix(column.numbers[0] * scale) for scale in (1, 1e-3, 1e-6, 1e-9)):
        return bool(is_steady or (column.index == 0 and steps.min() >= 0 and len(steps) >= 15))
    return bool(is_steady and not table.has_header and column.index == 0 and column.has_fractions)
