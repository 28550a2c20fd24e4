"""Sequences as text: in a table's column, or one a line."""

import re
from typing import Any

import numpy as np

from amsapr.data.convert import as_sequences
from amsapr.data.sequences import Sequences
from amsapr.errors import InputError, listing
from amsapr.readers.frames import FrameTable
from amsapr.readers.labelling import are_classes, label_column, row_details
from amsapr.readers.names import is_identifier
from amsapr.readers.parts import Part, line_details
from amsapr.readers.request import Request
from amsapr.readers.roles import sequence_columns
from amsapr.readers.sniff import Head
from amsapr.readers.sources import Source
from amsapr.readers.table import Columns, Table
from amsapr.readers.text import numbered_lines


def read_sequences(table: Table, source: Source) -> Part:
    content = sequence_columns(table)
    if not content:
        raise InputError(f"{table.name}: name the column of sequences with `sequence`")
    objects = table.objects(content[0]) if isinstance(table, FrameTable) else None
    label, group = label_column(table, content), table.role("group", content)
    case = table.role("case", [*content, label, group])
    case = next(iter(table.named("name", content)), None) if case is None else case
    passed = {*content, label, group, case, *map(table.find, table.request.options.ignore)}
    others = [c for c in range(table.width) if c not in passed and None in (label, case)]
    columns = table.load(texts=[label, group, case, *others, *(() if objects else content)])
    if label is None:
        label = _unnamed_label(table, columns, others, source)
    if case is None:
        case = _unnamed_id(table, columns, [column for column in others if column != label])
    table.report(sequence=None if content[1:] else content[0], label=label, group=group, case=case)
    details = row_details(table, source, columns, label=label, group=group, case=case)
    if objects:
        data = as_sequences(objects)
        return Part("events" if data.is_symbolic else "series", data).with_data(**details)
    texts = _texts(table, columns, content)
    if "" in texts:
        place = table.place(columns.lines[texts.index("")], content[0])
        raise InputError(f"{place}: the sequence is empty")
    table.refuse_totals(columns)
    return unsplit(texts, **details)


def read_lines(source: Source, head: Head, request: Request) -> Part:
    numbered = list(numbered_lines(source.origin))
    comments = next((i for i, (_, text) in enumerate(numbered) if not text.startswith("# ")), 0)
    lines, texts = map(list, zip(*numbered[comments:], strict=True))
    labels = None
    if _is_one_case(texts, source, request):
        request.infer(tokens="\n")
        ids = [source.short]
        texts = [re.sub(r"\S*\d\S*", "<*>", text) if " " in text else text for text in texts]
        return unsplit(["\n".join(texts)], **line_details(source, np.array(lines[:1]), ids))
    if request.options.label == "1":
        cut = None if head.separator == " " else head.separator
        pairs = [[*text.split(cut, 1), ""] for text in texts]
        firsts = [pair[0].strip() for pair in pairs]
        was_first = request.options.layout == "lines" and are_classes(firsts, request)
        if "label" in request.given or was_first:
            labels, texts = np.array(firsts, object), [pair[1] for pair in pairs]
            request.show("label", "the first token of each line")
    elif "label" in request.given:
        raise InputError(
            f"{source.name} has a case on each line and no columns, so `label` can only be 1, "
            "the first token"
        )
    return unsplit(texts, labels=labels, **line_details(source, np.array(lines)))


def _is_one_case(texts: list[str], source: Source, request: Request) -> bool:
    """Whether the file is one of a class's many, with a token on each line."""
    if known := request.inferred.get("tokens", request.options.tokens):
        return known == "\n"
    if not (source.has_class and source.is_member and request.training):
        return False
    return str(source.origin).endswith(".log") or (
        2 * len(set(texts)) <= len(texts) and all(len(text.split()) == 1 for text in texts)
    )


def unsplit(texts: list[str], **details: Any) -> Part:
    nothing = np.empty((0, 1), np.int8)
    return Part("sequences", Sequences.packed(nothing, np.zeros(len(texts)), **details), texts)


def _texts(table: Table, columns: Columns, content: list[int]) -> list[str]:
    if len(content) == 1:
        return columns.texts[content[0]].at().tolist()
    table.request.show(
        "sequence", f"columns {table.title(content[0])} to {table.title(content[-1])}"
    )
    are_letters = all(len(value) < 2 for c in content for value in columns.texts[c].values)
    rows = zip(*(columns.texts[column].at() for column in content), strict=True)
    return list(map(("" if are_letters else "\t").join, rows))


def _unnamed_label(table: Table, columns: Columns, others: list[int], source: Source) -> int | None:
    request = table.request
    if request.options.labels is not None or request.options.event:
        return None
    found = [c for c in others if are_classes(columns.texts[c].at().tolist(), request)]
    if not request.training:
        return found[0] if len(found) == 1 else None
    if source.stem or source.folder:  # a named column of a class's own file is something else
        found = [] if table.has_header else found
    found = [column for column in found if len(columns.texts[column].values) > 1]
    if len(found) > 1:
        raise InputError(
            f"{table.name}: the columns {listing(table.names[c] for c in found)} could each be "
            "the label; name it with `label`"
        )
    return found[0] if found else None


def _unnamed_id(table: Table, columns: Columns, others: list[int]) -> int | None:
    for column in others:
        is_name = (
            is_identifier(table.names[column]) if table.has_header else table.kind(column) == "text"
        )
        if is_name and 2 * len(columns.texts[column].values) > len(columns.lines):
            return column
    return None
