"""Whether a table is a log, and which columns then hold its cases and its events."""

import numpy as np

from amsapr.errors import InputError, listing
from amsapr.readers.names import NAMES, is_id, words
from amsapr.readers.roles.columns import SEARCHED, first
from amsapr.readers.tables.column import Column
from amsapr.readers.tables.table import Table

_STEP_WORDS = {"activity", "event", "action", "status", "step", "task", "stage", "operation"}
_ID_WORDS = {"case", "no", "nr", "num", "number", "ref", "key", "order", "ticket", "session"}
_FEW_ROWS = 8


def find_events(table: Table, *, is_sure: bool) -> bool:
    """Gives out the roles of a log, if it is one. `is_sure`: the user says so."""
    request, roles = table.request, table.roles
    is_sure |= bool(table.standard or request.given & {"activity", "message", "session"})
    if not is_sure and ("sequence" in roles or request.wants_signals):
        return False
    is_sure |= bool(request.options.event) or request.layout == "events"
    case, activity, message = _by_names(table)
    others = [c for c in table.free[:SEARCHED] if c not in (case, activity, message)]
    is_timed = "time" in roles or bool(table.named("order"))
    is_measured = any(
        c.has_fractions or (c.kind == "number" and not (c.recurs or _is_id(c))) for c in others
    )
    if message and (
        is_sure or ((is_timed or activity) and (message.changes_often or not is_measured))
    ):
        case = None if case is roles.get("group") else case
    elif not (activity and case):
        return (is_timed or is_sure) and _by_values(table, case, activity, others, is_sure)
    elif not is_sure:
        # An activity that lasts for many rows of measurements is a recording's label.
        is_one_row_each = len(set(case.cells)) == len(case.cells) and not is_timed
        if is_one_row_each or (is_measured and not activity.changes_often):
            return False
    table.take("case", case, "its name")
    table.take("activity" if activity else "message", activity or message, "its name")
    return True


def _by_names(table: Table) -> tuple[Column | None, Column | None, Column | None]:
    """The case, the activity and the message."""
    roles = table.roles
    named = [c for c in table.named("case") if c.recurs or c.key != "id" or len(c.cells) < 20]
    case = roles.get("case") or first(c for c in named if c.recurs) or first(named)
    activity = roles.get("activity")
    if not (activity or "message" in roles):
        activity = first(
            c for c in table.named("activity") if _is_filled(c) and not c.has_fractions
        )
    message = roles.get("message") or first(filter(_is_prose, table.named("message")))
    if message and table.request.options.session:
        activity = None
    return case or roles.get("group"), activity, message


def _by_values(
    table: Table, case: Column | None, activity: Column | None, others: list[Column], is_sure: bool
) -> bool:
    """A case is an id that recurs, and an activity is a word that keeps changing within it."""
    is_tiny, time = len(table.columns[0].cells) < _FEW_ROWS, table.roles.get("time")
    numbers = [column for column in others if column.kind == "number" and not _is_id(column)]
    are_series = numbers and (is_tiny or table.named("metric") or (time and time.recurs))
    if not is_sure and (are_series or table.named("sequence")):
        return False
    ids = [c for c in others if _is_id(c) and (is_tiny or 1 < len(c.distinct) < len(c.cells))]
    ids = [c for c in ids if is_tiny or _is_named_id(c) or _looks_like_ids(c)]
    found = case or first(filter(_is_named_id, ids)) or first(ids)
    changing = [
        c for c in others if c is not found and _is_filled(c) and c.key not in NAMES["host"]
    ]
    changing = [c for c in changing if is_tiny or (c.recurs and c.changes_often)]
    steps = [column for column in changing if column.kind == "text"]
    steps = (
        [activity] if activity else [c for c in steps if _STEP_WORDS & {*words(c.header)}] or steps
    )
    # Short runs of ids beside whole numbers may be cases of coded events.
    are_codes = found and not (case or steps) and found.changes > 10 and changing == numbers
    steps = changing if are_codes and len(changing) == 1 else steps
    if not steps or not (found or (activity and (is_sure or not numbers))):
        return False
    is_measured = any(column.has_fractions and column.changes_often for column in numbers)
    if len(steps) > 1 or ((is_measured or are_codes) and not (is_sure or activity)):
        raise InputError(
            f"{table.name} may be a log of the events in {listing(c.name for c in steps)}, or a "
            "recording; set `activity` and `case`, or set `layout` to 'samples'"
        )
    table.take("case", case, "its name")
    table.take("activity", activity, "its name")
    table.guess("case", found, "its values recur as ids do")
    table.guess("activity", steps[0], "its few words keep changing")
    return True


def _is_id(column: Column) -> bool:
    if column.kind != "number" or column.has_fractions:
        return column.kind == "text" and _is_filled(column)
    return _is_named_id(column) or _looks_like_ids(column)


def _looks_like_ids(column: Column) -> bool:
    """They come in blocks, or are handed out in order, or are long and numbered."""
    firsts = list(dict.fromkeys(column.cells))
    if not 2 < len(firsts) < len(column.cells):
        return False
    if column.kind == "text":
        return column.changes < len(firsts) or any(map(str.isdigit, firsts[0])) or len(firsts) > 20
    rises = np.diff(list(dict.fromkeys(column.numbers.tolist()))) > 0
    is_in_order = rises.size > 0 and rises.mean() > 0.9
    return (
        column.changes < len(firsts)
        or bool(is_in_order)
        or (column.recurs and column.mean_length >= 5)
    )


def _is_named_id(column: Column) -> bool:
    return bool(column.header and (is_id(column.header) or _ID_WORDS & {*words(column.header)}))


def _is_filled(column: Column) -> bool:
    return 10 * sum(not cell for cell in column.cells) <= len(column.cells)


def _is_prose(column: Column) -> bool:
    return _is_filled(column) and 2 * sum(" " in cell for cell in column.cells) >= len(column.cells)
