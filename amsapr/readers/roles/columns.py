"""How a column gets a role, and the roles that any table may have: label, group and time."""

import re
from collections.abc import Callable, Collection

import numpy as np

from amsapr.errors import InputError, listing
from amsapr.readers.names import NAMES, hints_at, matching
from amsapr.readers.request import Request
from amsapr.readers.tables.cells import TIME_OF_DAY, is_missing, spelling
from amsapr.readers.tables.clock import unix_scale
from amsapr.readers.tables.column import MOST_CLASSES, Column
from amsapr.readers.tables.table import Table

Test = Callable[[Column], object]

SEARCHED = 100  # columns; a wider table is mostly steps or channels
_OPTIONS = ("label", "group", "case", "time", "sequence", "activity", "message", "metric")


def candidates(
    table: Table, role: str, allows: Test = bool, shows: Test | None = None
) -> list[Column]:
    """The column that is best named for the role, if its values allow it.

    Otherwise all those whose values show the role, and of these any whose names hint at it.
    """
    if role in table.roles:
        return [table.roles[role]]
    if named := list(filter(allows, table.named(role))):
        return named[:1]
    shown = [c for c in table.free[:SEARCHED] if shows and allows(c) and shows(c)]
    return [column for column in shown if hints_at(role, column.header)] or shown


def assign(
    table: Table, role: str, found: list[Column], why: str = "", *, tell: bool = True
) -> None:
    """Gives the role to the one candidate, and tells of a guess. Several are refused."""
    if not found or role in table.roles:
        return
    if len(found) > 1:
        raise InputError(
            f"{table.name}: the columns {listing(column.name for column in found)} could each be "
            f"the {role}; name it with `{role}`"
        )
    [column] = found
    is_guess = why and column.key not in NAMES[role]
    if is_guess and tell and table.request.training:
        oddity = f"column {column.title} is taken for the {role}, as {why}; see `{role}`"
        table.request.remark(oddity, table.name)
    table.take(role, column, why if is_guess else "its name")


def assign_common(table: Table) -> None:
    request, options = table.request, table.request.options
    for option in _OPTIONS:
        why = f"set by `{option}`" if option in request.given else "as in training"
        table.take(option, table.chosen(option), why)
    for role, name in (table.standard or {}).items():
        table.take(role, table.find(name), "the format says so")
    for name in options.ignore:
        headers = [column.header for column in table.columns]
        for index in matching(name, headers) or matching(name, table.names):
            table.columns[index].give("ignored", "set by `ignore`")
            request.use(("ignore", name))
    for column in filter(None, map(table.find, table.chosen_channels)):
        column.give("channel", "set by `channels`")
    if not (request.has_side_labels or options.event):
        assign(table, "label", _labels(table)[:1])
    assign(table, "group", candidates(table, "group", lambda column: not column.has_fractions))
    _assign_time(table)


def are_classes(values: Collection[str], count: int, request: Request) -> bool:
    """Whether `count` cells of these values are labels: a model's own, or few and recurring."""
    distinct = {spelling(value) for value in values if not is_missing(value)}
    if "classes" in request.facts:
        return bool(distinct) and distinct <= set(request.facts["classes"])
    return 0 < len(distinct) <= min(max(2, count // 2), MOST_CLASSES)


def holds_classes(column: Column, request: Request) -> bool:
    return column.is_discrete and are_classes(column.distinct, len(column.cells), request)


def is_coordinate(column: Column, table: Table) -> bool:
    return column.key == "y" and any(c.key == "x" and c.kind == "number" for c in table.columns)


def _labels(table: Table) -> list[Column]:
    def allows(column: Column) -> bool:
        others = (c for c in table.columns if c is not column)
        is_alone = all(other.kind == "date" or other.key == "time" for other in others)
        has_classes = column.is_discrete or (column.kind == "text" and column.key == "label")
        return has_classes and not (is_alone or is_coordinate(column, table))

    flags = (c for c in table.free if re.sub("^(is|has)|.*(?=label$)", "", c.key) in NAMES["label"])
    return candidates(table, "label", allows) or list(filter(allows, flags))


def _assign_time(table: Table) -> None:
    dated = [c for c in table.columns[:SEARCHED] if c.kind == "date" and c.role in ("", "time")]
    dated.sort(key=lambda column: not column.changes)
    of_day = [column for column in dated if TIME_OF_DAY.fullmatch(column.cells[0])]
    days = [column for column in dated if ":" not in column.cells[0]]

    def allows(column: Column) -> bool:
        """T may be a temperature, and dates say more than numbers that tick no faster."""
        if column.kind != "number":
            return column.kind == "date"
        is_outdone = any(other.changes >= column.changes for other in dated if other not in of_day)
        is_outdone = is_outdone and not any(map(unix_scale, column.numbers[:1]))
        return not is_outdone and (column.header != "T" or column.rises)

    found = candidates(table, "time", allows) or dated[:1]
    if len(of_day) == len(days) == 1 and found[0] in (*of_day, *days):
        table.roles.pop("time", None)
        of_day[0].role = ""
        table.take("time of day", of_day[0], "it holds times of day")
        found = days
    assign(table, "time", found, "it holds dates", tell=False)
    for column in table.free[:SEARCHED] if table.clock and table.clock[-1] in of_day else ():
        if column.index == table.clock[-1].index + 1 and set(column.cells) <= {"AM", "PM"}:
            table.take("half of day", column, "it holds AM or PM")
    clocks = candidates(table, "time", allows, lambda column: _is_clock(column, table))
    assign(table, "time", clocks[:1], "it rises like a clock")
    # Text with digits under such a name is a time that cannot be read, and is to be refused.
    unread = candidates(table, "time", lambda c: c.kind == "text" and re.search(r"\d", c.cells[0]))
    assign(table, "time", unread)


def _is_clock(column: Column, table: Table) -> bool:
    """By its values, unless they may as well count something else."""
    if len(table.columns) < 2 or len(column.cells) < 3 or not column.rises:
        return False
    is_unit = column.key in ("second", "s", "ms", "min") and column.has_fractions
    if is_unit or hints_at("time", column.header):
        return True
    if len(steps := np.diff(column.numbers)) < 15:
        return False
    low, usual, high = np.quantile(steps, [0.1, 0.5, 0.9])
    is_steady = high - low <= 0.3 * usual
    is_first = not any(other.is_filled for other in table.columns[: column.index])
    if unix_scale(column.numbers[0]):
        return bool(is_steady or (is_first and steps.min() >= 0))
    return bool(is_steady and is_first and column.has_fractions and not table.has_header)
