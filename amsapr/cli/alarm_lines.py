"""Alarms as CSV rows or JSON lines."""

import csv
import io
import json
from collections.abc import Iterable
from typing import Any

from amsapr.cli.console import as_text
from amsapr.scanning import Alarm


def csv_columns(*, is_named: bool, is_live: bool) -> list[str]:
    named, live = ["recording"] * is_named, ["event"] * is_live
    return ["start", "end", "score", *named, "class", "channel", "reason", "since", *live]


def alarm_lines(alarms: Iterable[Alarm], columns: list[str] | None) -> str:
    """JSON lines if there are no `columns`."""
    if columns is None:
        return "".join(json.dumps(_fields(alarm)) + "\n" for alarm in alarms)
    text = io.StringIO()
    rows = ([_cell(fields[name]) for name in columns] for fields in map(_fields, alarms))
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _fields(alarm: Alarm) -> dict[str, Any]:
    return {
        "event": "raised" if alarm.end is None else "ended",
        "start": alarm.time,
        "end": alarm.end,
        "score": float(f"{alarm.score:.9g}"),
        "recording": alarm.recording,
        "class": alarm.label,
        "channel": alarm.channel,
        "reason": alarm.reason,
        "since": alarm.since,
        "unlike": alarm.unlike,
    }


def _cell(value: Any) -> str:
    return "" if value is None else as_text(str(value))
