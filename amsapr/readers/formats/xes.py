"""XES event logs, as a table of events with the attributes of their cases."""

from collections import Counter
from xml.parsers import expat

import numpy as np

from amsapr.errors import InputError
from amsapr.readers.files import MOST_KEYS, MOST_NESTING, byte_chunks, refusing_damage, too_deep
from amsapr.readers.request import Request
from amsapr.readers.source import Source
from amsapr.readers.tables.coded import Coded
from amsapr.readers.tables.frames import memory_table
from amsapr.readers.tables.table import Table

_NAME, _CASE, _TIME = "concept:name", "case:concept:name", "time:timestamp"


def read(source: Source, request: Request) -> Table:
    every = _traces(source, request)
    traces = [(own, events) for own, events in every if events]
    if empty := len(every) - len(traces):
        request.remark("cases with no events are left out", f"{empty:,} in {source.name}")
    events = [event for _, found in traces for event in found]
    lengths = [len(found) for _, found in traces]
    of_events = dict.fromkeys(key for event in events for key in event if key)
    of_cases = dict.fromkeys(key for own, _ in traces for key in own if key != _NAME)
    if len(of_events) + len(of_cases) > MOST_KEYS:
        raise InputError(f"{source.name} has more attributes than the limit, {MOST_KEYS:,}")
    columns = {_CASE: _spread(_names(traces), lengths)}
    columns |= {key: Coded.of(event.get(key, "") for event in events) for key in of_events}
    for key in of_cases:
        name = f"case:{key}" if key in columns else key
        columns[name] = _spread([own.get(key, "") for own, _ in traces], lengths)
    lines = np.array([event[""] for event in events], np.int64)
    table = memory_table(source.name, list(columns), list(columns.values()), request, lines=lines)
    table.standard = {"case": _CASE, "activity": _NAME, "time": _TIME}
    return table


def _traces(source: Source, request: Request) -> list[tuple[dict, list[dict]]]:
    log, size = _Log(source.name), 0
    with refusing_damage(source.name, "XES"):
        for data in byte_chunks(source.origin):
            if log.traces and request.has_seen_enough(size):
                return log.traces
            size += len(data)
            log.parser.Parse(data)
        log.parser.Parse(b"", True)
    return log.traces


class _Log:
    """Traces as their own attributes and their events'. An event's line is under the key ""."""

    def __init__(self, name: str) -> None:
        self.traces: list[tuple[dict, list[dict]]] = []
        self._name, self._events = name, list[dict]()
        self._open: list[dict | None] = []  # for each open element, the attributes that it takes
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler, self.parser.EndElementHandler = self._start, self._end
        self.parser.StartDoctypeDeclHandler = self._refuse_doctype

    def _start(self, tag: str, fields: dict[str, str]) -> None:
        depth, own = len(self._open), None
        if depth > 1 and (owner := self._open[-1]) is not None:
            if tag == "event" and depth == 2:
                self._events.append(own := {"": self.parser.CurrentLineNumber})
            elif fields.get("key") and "value" in fields:
                owner[fields["key"]] = fields["value"]
        elif tag == "trace" and depth == 1:
            own, self._events = {}, []
        elif depth >= MOST_NESTING:
            raise too_deep(f"{self._name}, line {self.parser.CurrentLineNumber}")
        elif not depth and tag != "log":
            raise InputError(f"{self._name} is XML of <{tag}>, but no XES log; export it as CSV")
        self._open.append(own)

    def _end(self, tag: str) -> None:
        if (own := self._open.pop()) is not None and tag == "trace":
            self.traces.append((own, self._events))

    def _refuse_doctype(self, *_: object) -> None:
        """Without one there are no entities, so nothing expands and nothing is fetched."""
        raise InputError(f"{self._name} has a DOCTYPE, which XES does not use; remove it")


def _names(traces: list[tuple[dict, list[dict]]]) -> list[str]:
    """Traces are apart even if their names are missing or alike."""
    names = [own.get(_NAME, "") for own, _ in traces]
    unique = {name for name, count in Counter(names).items() if name and count == 1}
    return [name if name in unique else f"{name}#{n}" for n, name in enumerate(names, 1)]


def _spread(values: list[str], lengths: list[int]) -> Coded:
    coded = Coded.of(values)
    return Coded(np.repeat(coded.codes, lengths), coded.values)
