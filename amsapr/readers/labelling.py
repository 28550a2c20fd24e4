"""Labels: which column has them, a second file of them, and their final type."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.errors import InputError, listing
from amsapr.readers.buffer import blocks, gathered, run_starts
from amsapr.readers.cells import PLAIN_NUMBER, is_missing, kind, spelling
from amsapr.readers.names import flags_label
from amsapr.readers.parts import Part, Runs, line_details
from amsapr.readers.request import Request
from amsapr.readers.sources import Source
from amsapr.readers.table import Coded, Columns, Table
from amsapr.readers.text import stem

MOST_CLASSES = 60


def label_column(table: Table, taken: Iterable[int | None] = ()) -> int | None:
    """The column that the user names or a model remembers, else one with a label's name."""
    options = table.request.options
    if options.labels is not None:  # `label` then names a column of that table
        return None
    if (chosen := table.chosen("label")) is not None:
        return chosen
    if options.incidents is not None or options.event:
        return None
    # Beside an x, a y is a coordinate.
    axes = [table.find("y")] if table.has_header and table.find("x") is not None else []
    numeric_axes = [c for c in axes if table.kind(table.require("x", "label")) == "number"]
    wanted = [table.find(name) for name in options.channels]
    passed = [*taken, *numeric_axes, *wanted, *map(table.find, options.ignore)]
    flags = [c for c, name in enumerate(table.names) if flags_label(name) and c not in passed]
    named = table.named("label", passed) + flags
    return next((column for column in named if is_discrete(table.head[column])), None)


def is_discrete(cells: Sequence[str]) -> bool:
    """Whether the cells could be classes: a few words or whole numbers."""
    distinct = {spelling(cell) for cell in set(cells) if not is_missing(cell)}
    has_fractions = any(kind(cell) == "number" and "." in cell for cell in distinct)
    return len(distinct) <= MOST_CLASSES and not has_fractions


def are_classes(cells: Sequence[str], request: Request) -> bool:
    """Whether cells that have no name are labels: a model's own, or else few and recurring."""
    distinct = {spelling(cell) for cell in set(cells) if not is_missing(cell)}
    if "classes" in request.facts:
        return bool(distinct) and distinct <= set(request.facts["classes"])
    return bool(distinct) and is_discrete(cells) and len(distinct) <= max(2, len(cells) // 2)


def checked_labels(table: Table, columns: Columns, column: int | None) -> Coded | None:
    """A missing label is refused in training data. In new data it makes the labels unusable."""
    if column is None:
        return None
    labels = columns.texts[column]
    missing = [code for code, value in enumerate(labels.values) if is_missing(value)]
    if not missing:
        return _merged(labels, table.request)
    if not table.request.training:
        if len(missing) < len(labels.values):
            table.request.remark("some labels are missing, so none are used", table.name)
        return None
    row = np.argmax(np.isin(labels.codes, missing))
    raise InputError(f"{table.place(columns.lines[row], column)}: the label is missing")


def checked_names(table: Table, columns: Columns, column: int | None, role: str) -> Coded | None:
    """A column of case or group names. "NA" is a name, but an empty cell is refused."""
    if column is None:
        return None
    names = columns.texts[column]
    if "" in names.values:
        row = np.argmax(names.codes == names.values.index(""))
        raise InputError(f"{table.place(columns.lines[row], column)}: the {role} is missing")
    return names


def row_details(
    table: Table,
    source: Source,
    columns: Columns,
    *,
    label: int | None,
    group: int | None,
    case: int | None,
) -> dict[str, Any]:
    """The labels, groups, ids and places of a table with a case on each row."""
    labels = checked_labels(table, columns, label)
    groups = checked_names(table, columns, group, "group")
    ids = None if case is None else columns.texts[case].at()
    details = {"labels": labels and labels.at(), "groups": groups and groups.at()}
    return details | line_details(source, columns.lines, ids)


def from_second_table(part: Part, table: Table) -> Part:
    """With the labels, and any groups, of a table that has a row for each case or each sample."""
    label, case, group = _second_table_columns(table)
    columns, data = table.load(texts=[label, case, group]), part.data
    labels = checked_labels(table, columns, label)
    table.request.show("label", f"column {table.title(label)} of {table.name}")
    rows = np.arange(len(columns.lines))
    if case is not None:
        rows = _rows_by_id(data, columns.texts[case].at().tolist(), columns.texts[label], table)
    elif len(rows) != len(data):
        starts = run_starts(columns.texts[label].codes)
        if (
            part.kind != "recordings"
            or len(rows) != len(data.values)
            or 5 * len(starts) > len(rows)
        ):
            raise InputError(
                f"{table.name} has {len(rows)} labels for {len(data)} cases; check `layout`"
            )
        return replace(part, runs=Runs(starts, labels.at(starts)) if labels else None).with_data(
            labels=None
        )
    if groups := checked_names(table, columns, group, "group"):
        part = part.with_data(groups=groups.at(rows))
    return replace(part, runs=None).with_data(labels=labels.at(rows) if labels else None)


def _second_table_columns(table: Table) -> tuple[int, int | None, int | None]:
    """The label, the case (named as in the data, if it is) and the group."""
    request = table.request
    label = next(iter(table.named("label")), table.width - 1)
    if "label" in request.given:
        label = table.require(str(request.options.label), "label")
    same = table.find(request.inferred.get("case", "")) if table.has_header else None
    cases = [same, *table.named("case"), *table.named("file"), *range(table.width)]
    case = next((column for column in cases if column not in (None, label)), None)
    if "group" in request.given and "group" not in request.inferred:
        return label, case, table.require(str(request.options.group), "group")
    return label, case, next(iter(table.named("group", [case])), None)


def typed(labels: np.ndarray, request: Request) -> np.ndarray:
    """Text as numbers or booleans, where all of it is."""
    texts, known = labels.tolist(), dict[str, int]()
    codes = np.array([known.setdefault(text, len(known)) for text in texts], np.intp)
    merged = _merged(Coded(codes, list(known)), request)
    return np.array(list(map(_converter(merged.values) or str, merged.values)))[merged.codes]


def _merged(labels: Coded, request: Request) -> Coded:
    """Spellings of one label, such as 1 and 1.0 or "Normal" and "normal", become the commonest."""
    meanings = list(map(_meaning, labels.values))
    if len(set(meanings)) == len(meanings):
        return labels
    counts = sum(
        np.bincount(labels.codes[b], minlength=len(meanings)) for b in blocks(labels.codes)
    )
    usual: dict[str, str] = {}
    for code in np.argsort(-counts, kind="stable"):
        text = labels.values[code]
        if usual.setdefault(meanings[code], text) != text:
            request.remark(
                "spellings of a label are read as one", f"{text!r} as {usual[meanings[code]]!r}"
            )
    recoded = np.array([list(usual).index(meaning) for meaning in meanings], np.int32)
    return Coded(
        gathered(recoded[labels.codes[b]] for b in blocks(labels.codes)), list(usual.values())
    )


def _meaning(label: str) -> str:
    plain = spelling(unicodedata.normalize("NFKC", label))
    return plain.casefold().removesuffix(".") if len(plain) > 1 else plain


def _converter(texts: list[str]) -> Callable[[str], object] | None:
    if set(texts) <= {"True", "False"}:
        return "True".__eq__
    if not all(map(PLAIN_NUMBER.fullmatch, texts)):
        return None
    if all(text.lstrip("+-").isdigit() for text in texts):
        return int
    return lambda text: float(spelling(text))


def _rows_by_id(data: Sequences, names: list[str], labels: Coded, table: Table) -> np.ndarray:
    row_of: dict[str, int] = {}
    for row, name in enumerate(names):
        if labels.codes[row_of.setdefault(name, row)] != labels.codes[row]:
            raise InputError(f"{table.name} gives the case {name!r} two different labels")

    def find(name: str) -> int | None:
        if name in row_of:
            return row_of[name]
        return row_of.get(Path(name).name, row_of.get(stem(Path(name))))

    ids = [data.name(index) for index in range(len(data))]
    rows = [find(name) for name in ids]
    if bare := [name for name, row in zip(ids, rows, strict=True) if row is None]:
        raise InputError(
            f"{table.name} has no label for the cases {listing(bare, 5)}; "
            f"it names {listing(row_of, 5)}"
        )
    return np.array(rows)
