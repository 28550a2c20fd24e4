"""Tables with a row for each event: of a process's cases, or the lines of a log."""

from collections import Counter
from dataclasses import replace

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.errors import InputError, listing
from amsapr.readers.labels.values import checked_labels, meaning_of
from amsapr.readers.layouts.ordering import in_order
from amsapr.readers.names import matching, may_be_label
from amsapr.readers.parts import Part, Runs, repeated
from amsapr.readers.roles.columns import SEARCHED
from amsapr.readers.source import Source
from amsapr.readers.symbols.sessions import sessions_of
from amsapr.readers.symbols.templates import masked
from amsapr.readers.tables.cells import is_missing, spelling
from amsapr.readers.tables.coded import Coded, combined, first_rows
from amsapr.readers.tables.column import Column
from amsapr.readers.tables.table import Loaded, Table


def read(table: Table, source: Source) -> Part:
    request, roles, clock = table.request, table.roles, table.clock
    content = roles.get("activity") or roles.get("message")
    if content is None:
        raise InputError(
            f"{table.name}: name the log's columns with `case` and `activity`, or `message`; "
            f"it has {listing(table.names, 40)}"
        )
    order = [] if clock else [c for c in table.named("order") if c.kind == "number"][:1]
    for column in order:
        column.role, column.why = "order", "it numbers the steps"
    attributes = _attribute_columns(table)
    loaded = table.load(texts=[content, *attributes], time=clock or order)
    table.check_names(loaded, "case", "activity", "group")
    table.report("case", "activity", "message", "time", "label", "group")
    symbols, names = loaded.texts[content], [source.short]
    cases = np.zeros(len(loaded.lines), np.int64)
    if "case" in roles:
        cases = combined([loaded.texts[roles["case"]]], len(cases))
        names = table.texts(loaded, "case", first_rows(cases)).tolist()
    elif request.options.session:
        rows, cases, names = sessions_of(symbols.at().tolist(), request, table.name)
        loaded = loaded[rows]
    loaded, starts = in_order(table, loaded, cases, are_samples=False)
    is_message = content.role == "message"
    spelt = Counter(map(meaning_of, () if is_message else symbols.values))
    for name in (name for name in symbols.values if spelt and spelt[meaning_of(name)] > 1):
        request.remark("activities that differ only in spelling are kept apart", repr(name))
    data = Sequences.packed(
        loaded.texts[content].codes[:, None],
        np.bincount(cases),
        vocabulary=tuple(masked(symbols.values) if is_message else symbols.values),
        times=loaded.times if clock else None,
        zone=loaded.zone,
        ids=np.array(names, object),
        groups=table.texts(loaded, "group", starts),
        sources=repeated(source.name, len(names)),
        positions=loaded.lines[starts],
        lines=loaded.lines,
        step_attributes={column.name: loaded.texts[column].at() for column in attributes} or None,
    )
    is_stream = "case" not in roles and not request.options.session
    part = Part("events", data, has_messages=is_message, is_stream=is_stream)
    return _labelled(part, table, loaded) if "label" in roles else part


def _attribute_columns(table: Table) -> list[Column]:
    """What else is known of a case or an event. A raw message's other columns restate it."""
    if not table.has_header or "case" not in table.roles or "message" in table.roles:
        return []
    found, known = [], list(table.request.facts.get("attributes", ()))
    for column in table.free[:SEARCHED]:
        if may_be_label(column.header):
            column.why = "another label"
        elif column.header and column.kind != "date":
            column.role, column.why = "attribute", "it describes a case or an event"
            # A model finds its attributes by their names, however these are now spelt.
            column.name = next((known[at] for at in matching(column.name, known)), column.name)
            found.append(column)
    return found


def _labelled(part: Part, table: Table, loaded: Loaded) -> Part:
    """A case's label may stand on all of its rows, or on just some; or each line has its own."""
    column, data, options = table.roles["label"], part.data, table.request.options
    labels = loaded.texts[column]
    meanings = Coded.of(spelling(value).casefold() for value in labels.values)
    rows = np.flatnonzero(~np.array([is_missing(value) for value in labels.values])[labels.codes])
    case = np.searchsorted(data.starts, rows, "right") - 1
    row_of = np.full(len(data), -1)
    row_of[case[::-1]] = rows[::-1]
    meaning = meanings.codes[labels.codes]
    clashes = np.flatnonzero(meaning[rows] != meaning[row_of[case]])
    is_log = part.has_messages or table.named("message")
    has_ordinary = options.negative or {"-", "normal"}.intersection(meanings.values)
    if part.is_stream or (clashes.size and (is_log or has_ordinary or options.window)):
        by_line = checked_labels(table, loaded)
        return replace(part, runs=Runs.of(by_line) if by_line else None)
    if clashes.size and table.request.training:
        line = max(loaded.lines[rows[clashes[0]]], loaded.lines[row_of[case[clashes[0]]]])
        raise InputError(
            f"{table.place(line, column)}: the case "
            f"{data.name(case[clashes[0]])!r} has two different labels; if each event has its "
            "own, name the ordinary one as `negative`"
        )
    if (row_of < 0).any() and table.request.training:
        bare = int(np.argmax(row_of < 0))
        place = table.place(loaded.lines[data.starts[bare]], column)
        raise InputError(f"{place}: the label of the case {data.name(bare)!r} is missing")
    return part if clashes.size or (row_of < 0).any() else part.with_data(labels=labels.at(row_of))
