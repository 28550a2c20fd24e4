"""Labels from a second table, with a row for each case or for each sample."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from amsapr.data.buffer import run_starts
from amsapr.data.sequences import Sequences
from amsapr.errors import InputError, listing
from amsapr.readers.files import stem
from amsapr.readers.labels.values import checked_labels
from amsapr.readers.parts import Part, Runs
from amsapr.readers.roles.columns import assign, candidates
from amsapr.readers.tables.coded import Coded
from amsapr.readers.tables.table import Table


def labelled_by_table(part: Part, table: Table) -> Part:
    """With the table's labels, and any groups."""
    _assign(table)
    roles, data = table.roles, part.data
    loaded = table.load()
    table.check_names(loaded, "group")
    labels, given = checked_labels(table, loaded), loaded.texts[roles["label"]]
    table.request.show("label", f"column {roles['label'].title} of {table.name}")
    rows = np.arange(len(loaded.lines))
    if "case" in roles:
        rows = _rows_by_id(data, table.texts(loaded, "case").tolist(), given, table)
    elif len(rows) != len(data):
        is_steady = part.kind == "recordings" and 5 * len(run_starts(given.codes)) <= len(rows)
        if len(rows) != len(data.values) or not (is_steady or part.is_stream):
            raise InputError(
                f"{table.name} has {len(rows)} labels for {len(data)} cases; check `layout`"
            )
        return replace(part, runs=Runs.of(labels) if labels else None).with_data(labels=None)
    if "group" in roles:
        part = part.with_data(groups=table.texts(loaded, "group", rows))
    return replace(part, runs=None).with_data(labels=labels.at(rows) if labels else None)


def _assign(table: Table) -> None:
    """The label, the case (named as in the data, if it is) and the group."""
    request = table.request
    for role in ("label", "group"):
        if role in request.given and (role == "label" or role not in request.inferred):
            table.take(role, table.require(getattr(request.options, role), role), "its option")
            request.use(role)
    table.take("label", [*table.named("label"), table.columns[-1]][0], "its name or place")
    same = table.find(request.inferred.get("case", "")) if table.has_header else None
    cases = [same, *table.named("case"), *table.named("file"), *table.free]
    assign(table, "case", [column for column in cases if column and not column.role][:1])
    assign(table, "group", candidates(table, "group"))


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
