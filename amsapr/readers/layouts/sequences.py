"""Sequences as text: in a table's column, a symbol to a column, or one a line."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from amsapr.data.convert import as_sequences
from amsapr.data.sequences import Sequences
from amsapr.errors import InputError, listing
from amsapr.readers.labels.values import row_details
from amsapr.readers.names import NAMES, may_be_id
from amsapr.readers.parts import Part, line_details
from amsapr.readers.roles.columns import are_classes, assign, candidates
from amsapr.readers.roles.lines import check_symbols
from amsapr.readers.source import Source
from amsapr.readers.symbols.tokens import are_measurements
from amsapr.readers.tables.cells import is_missing
from amsapr.readers.tables.column import Column
from amsapr.readers.tables.separator import BLANKS
from amsapr.readers.tables.table import Loaded, Table
from amsapr.readers.text import Text


def read(table: Table, source: Source) -> Part:
    chains = _chains(table)
    content = [table.roles["sequence"]] if "sequence" in table.roles else []
    content = [*chains.values()] or content or [c for c in table.columns if c.role == "step"]
    if not content:
        raise InputError(f"{table.name}: name the column of sequences with `sequence`")
    assign(table, "case", candidates(table, "case") or candidates(table, "name"))
    others = [] if {"label", "case"} <= set(table.roles) else table.free
    loaded = table.load(texts=[*others, *content])
    _assign_label(table, loaded, source)

    def names_rows(column: Column) -> bool:
        may_be = may_be_id(column.header) if table.has_header else column.kind == "text"
        return may_be and 2 * len(loaded.texts[column].values) > len(loaded.lines)

    found = candidates(table, "case", shows=names_rows)
    assign(table, "case", found[:1], "it names each row", tell=False)
    table.report("sequence", "label", "group", "case")
    details = row_details(table, source, loaded)
    if chains:  # each case's texts lie together, and one may be missing
        cells = np.column_stack([loaded.texts[column].at() for column in content]).ravel()
        texts = ["" if is_missing(text) else text for text in cells]
        return replace(unsplit(texts[:: len(chains)], chains=tuple(chains), **details), texts=texts)
    if cases := (table.lists or {}).get(content[0].index):
        data = as_sequences(cases)
        return Part("sequences" if data.is_symbolic else "series", data).with_data(**details)
    texts = _texts(table, loaded, content)
    # Under a name, cells of any length are sequences, even of codes such as 401.9.
    is_fixed = len({len(text.split()) for text in content[0].cells}) == 1
    is_named = content[0].key in NAMES["sequence"] or (table.has_header and not is_fixed)
    if not (is_named or are_measurements([re.split(r"[\s,;|]+", text) for text in texts[:20]])):
        check_symbols(texts, table.name, table.request)
    if "" in texts:
        place = table.place(loaded.lines[texts.index("")], content[0])
        raise InputError(f"{place}: the sequence is empty")
    return unsplit(texts, **details)


def read_lines(text: Text, separator: str, source: Source) -> Part:
    request, numbered = text.request, list(text.numbered_lines())
    comments = next((i for i, (_, line) in enumerate(numbered) if not line.startswith("# ")), 0)
    lines, texts = map(list, zip(*numbered[comments:], strict=True))
    request.infer(layout="lines")
    if _is_one_case(texts, source, text):
        request.infer(tokens="\n")
        details = line_details(source, np.array(lines[:1]), [source.short])
        return unsplit(["\n".join(texts)], **details)
    labels = None
    if request.options.label == "1":
        pairs = [[*line.split(None if separator == BLANKS else separator, 1), ""] for line in texts]
        firsts = [pair[0].strip() for pair in pairs]
        is_as_trained = request.options.layout == "lines"
        if "label" in request.given or (
            is_as_trained and are_classes(firsts, len(firsts), request)
        ):
            labels, texts = np.array(firsts, object), [pair[1] for pair in pairs]
            request.use("label")
            request.show("label", "the first token of each line")
    elif "label" in request.given and request.options.labels is None:
        raise InputError(
            f"{source.name} has a case on each line and no columns, so `label` can only be 1, "
            "the first token"
        )
    check_symbols(text.top[comments:] if labels is None else texts, source.name, request)
    return unsplit(texts, labels=labels, **line_details(source, np.array(lines)))


def unsplit(texts: list[str], **details: Any) -> Part:
    nothing = np.empty((0, 1), np.int8)
    return Part("sequences", Sequences.packed(nothing, np.zeros(len(texts)), **details), texts)


def _chains(table: Table) -> dict[str, Column]:
    """The columns of a case's several sequences, by the names that the model will know."""
    request, names = table.request, table.request.options.sequence
    if len(names) < 2:
        return {}
    if request.options.event or request.options.background or table.lists:
        raise InputError("several chains must be text, and take no `event` or `background`")
    found = {name: table.require(name, "sequence") for name in names}
    for column in found.values():
        column.give("chain", "set by `sequence`")
    request.infer(sequence=list(found))
    request.show("sequence", f"the chains {listing(found)}")
    return found


def _is_one_case(texts: list[str], source: Source, text: Text) -> bool:
    """Whether the file has a token on each line, as one of a class's many files may."""
    request = text.request
    if known := request.inferred.get("tokens", request.options.tokens):
        return known == "\n"
    are_tokens = all(len(line.split()) == 1 for line in texts)
    are_numbers = len(texts) >= 20 and all(line.isdecimal() and len(line) < 5 for line in texts)
    recur = source.has_class and source.is_member and 2 * len(set(texts)) <= len(texts)
    return request.training and are_tokens and (recur or are_numbers)


def _texts(table: Table, loaded: Loaded, content: list[Column]) -> list[str]:
    if len(content) == 1:
        return loaded.texts[content[0]].at().tolist()
    table.request.show("sequence", f"columns {content[0].title} to {content[-1].title}")
    are_letters = all(len(value) < 2 for c in content for value in loaded.texts[c].values)
    rows = zip(*(loaded.texts[column].at() for column in content), strict=True)
    return list(map(("" if are_letters else "\t").join, rows))


def _assign_label(table: Table, loaded: Loaded, source: Source) -> None:
    """The one column with few values. In a class's own file, a named column is something else."""
    request = table.request
    has_class = request.training and table.has_header and (source.stem or source.folder)
    if has_class or request.options.labels is not None or request.options.event:
        return

    def has_few_values(column: Column) -> bool:
        values = loaded.texts[column].values
        is_constant = request.training and len(set(values) - {""}) < 2
        is_few = are_classes(values, len(loaded.lines), request)
        return is_few and not (is_constant or column.has_fractions)

    found = candidates(table, "label", has_few_values, shows=bool)
    if request.training or len(found) == 1:
        assign(table, "label", found, "it has few values", tell=table.has_header)
