"""Whether a table is a log, and which columns then hold its cases and its events."""

import numpy as np

from amsapr.errors import InputError, listing
from amsapr.readers.names import NAMES, hints_at, is_id
from amsapr.readers.roles.columns import SEARCHED, assign, candidates
from amsapr.readers.tables.column import Column
from amsapr.readers.tables.table import Table

_FEW_ROWS = 8  # too few to show what recurs


def find_events(table: Table, *, is_sure: bool) -> bool:
    """Gives out the roles of a log, if it is one. `is_sure`: the user says so."""
    request, roles = table.request, table.roles
    is_sure |= bool(table.standard or request.given & {"activity", "message", "session"})
    if not is_sure and ("sequence" in roles or request.wants_signals):
        return False
    is_sure |= bool(request.options.event) or request.layout == "events"
    is_timed = "time" in roles or bool(table.named("order"))
    case = candidates(table, "case", lambda c: c.recurs)
    case = case or candidates(table, "case", lambda c: c.key != "id" or len(c.cells) < 20)
    message = candidates(table, "message", _is_prose)
    activity = candidates(table, "activity", lambda c: c.is_filled and not c.has_fractions)
    if message and (request.options.session or ("message" in roles and "activity" not in roles)):
        activity = []
    others = [c for c in table.free[:SEARCHED] if c not in case + activity + message]
    numbers = [c for c in others if c.kind == "number" and not _is_id(c)]
    is_measured = any(column.has_fractions or not column.recurs for column in numbers)
    if not case and not message and "group" in roles:
        case = [roles["group"]]
    if message and (is_sure or is_timed or activity):
        is_log = is_sure or message[0].changes_often or not is_measured
    elif case and activity:
        # An activity that lasts for many rows of measurements is a recording's label.
        is_one_row_each = not is_timed and len(set(case[0].cells)) == len(case[0].cells)
        is_label = is_measured and not activity[0].changes_often
        is_log = is_sure or not (is_one_row_each or is_label)
    elif is_sure or (is_timed and not _holds_series(table, numbers)):
        recurring = [
            c for c in others if 1 < len(set(c.cells)) < len(c.cells) or len(c.cells) < _FEW_ROWS
        ]
        case = case or candidates(table, "case", recurring.__contains__, _is_id)[:1]
        activity = activity or _activities(table, case, numbers, is_sure)
        is_log = bool(activity) and (bool(case) or is_sure or not numbers)
    else:
        is_log = False
    if is_log:
        assign(table, "case", case, "its values recur as ids do")
        assign(table, "activity", activity, "its few words keep changing")
        assign(table, "message", [] if activity else message)
    return is_log


def _holds_series(table: Table, numbers: list[Column]) -> bool:
    time = table.roles.get("time")
    is_long_form = table.named("metric") or (time and (time.recurs or len(time.cells) < _FEW_ROWS))
    return bool(table.named("sequence") or (numbers and is_long_form))


def _activities(
    table: Table, case: list[Column], numbers: list[Column], is_sure: bool
) -> list[Column]:
    """Words that keep changing within the cases. Beside measurements they may be mere notes."""

    def changes(column: Column) -> bool:
        is_free = column not in case and column.is_filled and column.key not in NAMES["host"]
        is_varied = column.recurs and column.changes_often
        return is_free and (is_varied or len(column.cells) < _FEW_ROWS)

    found = candidates(table, "activity", changes, lambda c: c.kind == "text") if case else []
    is_doubtful = any(column.has_fractions and column.changes_often for column in numbers)
    # Short runs of ids beside one column of whole numbers may be cases of coded events.
    are_runs = any(not c.role and c.key not in NAMES["case"] and c.changes > 10 for c in case)
    if not found and are_runs and len(numbers) == 1 and changes(numbers[0]):
        pairs = set(zip(case[0].cells, numbers[0].cells, strict=True))
        found, is_doubtful = (numbers if len(pairs) > len(case[0].distinct) else []), True
    if found and is_doubtful and not is_sure:
        raise InputError(
            f"{table.name} may be a log of the events in {listing(c.name for c in found)}, or a "
            "recording; set `activity` and `case`, or set `layout` to 'samples'"
        )
    return found


def _is_id(column: Column) -> bool:
    """Ids are named so, or come in blocks, or are handed out in order, or are long and numbered."""
    firsts = list(dict.fromkeys(column.cells))
    if not (column.is_whole or (column.kind == "text" and column.is_filled)):
        return False
    is_named = is_id(column.header) or hints_at("case", column.header)
    if is_named or (len(column.cells) < _FEW_ROWS and column.kind == "text"):
        return True
    if not 2 < len(firsts) < len(column.cells):
        return False
    if column.changes < len(firsts):
        return True
    if column.kind == "text":
        are_numbered = all(any(map(str.isdigit, first)) for first in firsts)
        return firsts[0].count(" ") < 2 and (len(firsts) > 20 or are_numbered)
    rises = np.diff(list(dict.fromkeys(column.numbers.tolist()))) > 0
    return rises.sum() > max(0.9 * rises.size, 3) or (column.recurs and column.mean_length >= 5)


def _is_prose(column: Column) -> bool:
    return column.is_filled and 2 * sum(" " in cell for cell in column.cells) >= len(column.cells)
