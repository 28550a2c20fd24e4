"""Whether a table is a log, and which columns then hold its cases and its events."""

import numpy as np

from amsapr.errors import InputError, listing
from amsapr.readers.names import NAMES, is_id, words
from amsapr.readers.roles.columns import SEARCHED, first
from amsapr.readers.tables.table import Column, Table

_STEP_WORDS = {"activity", "event", "action", "status", "step", "task", "stage", "operation"}
_ID_WORDS = {"case", "no", "nr", "num", "number", "ref", "key", "order", "ticket", "session"}
_FEW_ROWS = 8


def find_events(table: Table, *, is_sure: bool) -> bool:
    request, roles = table.request, table.roles
    is_sure = (
        is_sure
        or bool(table.standard)
        or not request.given.isdisjoint(["activity", "message", "session"])
    )
    if not is_sure and ("sequence" in roles or request.wants_signals):
        return False
    message = roles.get("message") or first(filter(_is_prose, table.named("message")))
    activity = roles.get("activity")
    if not (activity or "message" in roles or request.options.session):
        activity = first(
            c for c in table.named("activity") if _is_filled(c) and not c.has_fractions
        )
    named = [c for c in table.named("case") if c.recurs or c.key != "id" or len(c.cells) < 20]
    case = (
        roles.get("case") or first(sorted(named, key=lambda c: not c.recurs)) or roles.get("group")
    )
    is_timed = "time" in roles or bool(table.named("order"))
    is_sure = is_sure or bool(request.options.event) or request.layout == "events"
    others = [c for c in table.free[:SEARCHED] if c not in (case, activity, message)]
    is_measured = any(column.has_fractions for column in others)
    if (
        message
        and (is_sure or is_timed or activity)
        and (is_sure or message.changes_often or not is_measured)
    ):
        table.take("case", case if case is not roles.get("group") else None, "its name")
        table.take("activity" if activity else "message", activity or message, "its name")
        return True
    if not (activity and case):
        return _by_values(table, case, activity, others, is_sure) if is_timed or is_sure else False
    # An activity that lasts for many rows of measurements is a recording's label.
    is_measured = is_measured or any(
        c.kind == "number" and not c.recurs and not _is_id(c) for c in others
    )
    is_one_row_each = len(set(case.cells)) == len(case.cells) and not is_timed
    if not is_sure and (is_one_row_each or (is_measured and not activity.changes_often)):
        return False
    table.take("case", case, "its name")
    table.take("activity", activity, "its name")
    return True


def _by_values(
    table: Table, case: Column | None, activity: Column | None, others: list[Column], is_sure: bool
) -> bool:
    """A case is an id that recurs, and an activity is a word that changes within it."""
    is_tiny = len(table.columns[0].cells) < _FEW_ROWS
    time = table.roles.get("time")
    if not is_sure and (
        (table.named("value") and table.named("metric")) or table.named("sequence")
    ):
        return False
    has_numbers = any(c.kind == "number" and not _is_id(c) for c in others)
    if not is_sure and has_numbers and time and time.recurs and not is_tiny:
        return False  # measurements at shared times are several series
    ids = [c for c in others if _is_id(c) and (len(set(c.cells)) < len(c.cells) or is_tiny)]
    if not is_tiny:
        ids.sort(key=lambda c: (c.changes >= len(c.distinct), -len(c.distinct)))
    found = case or first(filter(_is_named_id, ids)) or first(ids)
    steps = [
        column
        for column in others
        if column is not found and column.kind == "text" and _is_filled(column)
        if is_tiny or (column.recurs and column.changes_often and column.key not in NAMES["host"])
    ]
    steps = (
        [activity] if activity else [c for c in steps if _STEP_WORDS & {*words(c.header)}] or steps
    )
    is_measured = any(c.has_fractions and c.changes_often for c in others if c is not found)
    if not steps or not (found or (activity and (is_sure or not has_numbers))):
        return False
    if is_tiny and has_numbers and not is_sure:
        return False
    if len(steps) > 1 or (is_measured and not (is_sure or activity)):
        raise InputError(
            f"{table.name} may be a log of the events in {listing(c.name for c in steps)}, or a "
            "recording; set `activity` and `case`, or set `layout` to 'samples'"
        )
    (table.take if case else table.guess)(
        "case", found, "its name" if case else "its values recur as ids do"
    )
    (table.take if activity else table.guess)(
        "activity", steps[0], "its name" if activity else "its few words keep changing"
    )
    return True


def _is_id(column: Column) -> bool:
    """Text, or whole numbers that are named as ids or are handed out in order."""
    if column.kind != "number" or column.has_fractions:
        return column.kind == "text" and _is_filled(column)
    firsts = np.array(list(dict.fromkeys(column.numbers.tolist())))
    is_in_blocks = column.changes < len(firsts) < len(column.cells)
    is_in_order = 2 < len(firsts) < len(column.cells) and (np.diff(firsts) > 0).mean() > 0.9
    return _is_named_id(column) or is_in_blocks or bool(is_in_order)


def _is_named_id(column: Column) -> bool:
    return bool(column.header) and (
        is_id(column.header) or bool(_ID_WORDS & {*words(column.header)})
    )


def _is_filled(column: Column) -> bool:
    return 10 * sum(not cell for cell in column.cells) <= len(column.cells)


def _is_prose(column: Column) -> bool:
    return _is_filled(column) and 2 * sum(" " in cell for cell in column.cells) >= len(column.cells)
