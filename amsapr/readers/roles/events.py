"""Whether a table is a log, and which columns then hold its cases and its events."""

import re

import numpy as np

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
    is_log = False
    if message and (is_sure or is_timed or activity):
        is_log = is_sure or message[0].changes_often or not is_measured
    elif case and activity:
        # An activity that lasts for many rows of measurements is a recording's label.
        is_one_row_each = not is_timed and len(set(case[0].cells)) == len(case[0].cells)
        is_label = is_measured and not activity[0].changes_often
        is_log = is_sure or not (is_one_row_each or is_label)
    elif is_sure or (is_timed and not _holds_series(table, numbers)):
        case = case or candidates(table, "case", lambda c: c in others and _repeats(c), _is_id)[:1]
        if case and not activity:
            activity = candidates(table, "activity", lambda c: c not in case, _keeps_changing)
        # Beside measurements, words may be mere notes; `check_sampled` refuses what is in doubt.
        is_sampled = any(column.has_fractions and column.changes_often for column in numbers)
        is_log = bool(activity) and (is_sure or (not is_sampled if case else not numbers))
    if is_log:
        assign(table, "case", case, "its values recur as ids do")
        assign(table, "activity", activity, "its few words keep changing")
        assign(table, "message", [] if activity else message)
    return is_log


def _holds_series(table: Table, numbers: list[Column]) -> bool:
    time = table.roles.get("time")
    is_long_form = table.named("metric") or (time and (time.recurs or len(time.cells) < _FEW_ROWS))
    return bool(table.named("sequence") or (numbers and is_long_form))


def _repeats(column: Column) -> bool:
    return 1 < len(set(column.cells)) < len(column.cells) or len(column.cells) < _FEW_ROWS


def _keeps_changing(column: Column) -> bool:
    is_varied = (column.recurs and column.changes_often) or len(column.cells) < _FEW_ROWS
    is_words = column.kind == "text" and column.is_filled
    return is_words and is_varied and column.key not in NAMES["host"]


def _is_id(column: Column) -> bool:
    """Ids are named so, or come in blocks, or are handed out in order, or are many or numbered."""
    firsts = list(dict.fromkeys(column.cells))
    is_words = column.kind == "text" and column.is_filled
    if not (is_words or column.is_whole):
        return False
    if is_id(column.header) or hints_at("case", column.header):
        return True
    if not 2 < len(firsts) < len(column.cells):
        return is_words and len(column.cells) < _FEW_ROWS
    if is_words:
        is_code = len(firsts) > 20 or all(re.search(r"\d", first) for first in firsts)
        return column.changes < len(firsts) or (is_code and firsts[0].count(" ") < 2)
    rises = np.diff(list(dict.fromkeys(column.numbers.tolist()))) > 0
    return column.changes < len(firsts) or rises.sum() > max(0.8 * rises.size, 3)


def _is_prose(column: Column) -> bool:
    return column.is_filled and 2 * sum(" " in cell for cell in column.cells) >= len(column.cells)
