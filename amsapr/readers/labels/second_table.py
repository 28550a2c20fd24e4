"""Labels from a second table, with a row for each case, file or group, or for each sample."""

from dataclasses import replace

import numpy as np

from amsapr.data.buffer import run_starts
from amsapr.errors import InputError, listing
from amsapr.readers.labels.places import row_names
from amsapr.readers.labels.values import checked_labels
from amsapr.readers.names import NAMES
from amsapr.readers.parts import Part, Runs
from amsapr.readers.roles.columns import assign, candidates
from amsapr.readers.tables.table import Loaded, Table


def labelled_by_table(part: Part, table: Table) -> Part:
    """With the table's labels, and any groups."""
    _assign(table)
    loaded, data, column = table.load(), part.data, table.roles["label"]
    table.request.show("label", f"column {column.title} of {table.name}")
    if "case" in table.roles:
        loaded = loaded[_rows_by_name(part, table, loaded)]
    table.check_names(loaded, "group")
    labels, rows = checked_labels(table, loaded), len(loaded.lines)
    if rows == len(data):
        groups = table.texts(loaded, "group") if "group" in table.roles else data.groups
        return replace(part, runs=None).with_data(labels=labels and labels.at(), groups=groups)
    changes = len(run_starts(loaded.texts[column].codes))
    is_steady = part.kind == "recordings" and 5 * changes <= rows
    if rows != len(data.values) or not (is_steady or part.is_stream):
        raise InputError(f"{table.name} has {rows} labels for {len(data)} cases; check `layout`")
    return replace(part, runs=Runs.of(labels) if labels else None).with_data(labels=None)


def _assign(table: Table) -> None:
    """The label, the case (named as in the data, if it is) and the group."""
    request = table.request
    for role in ("label", "group"):
        if role in request.given and (role == "label" or role not in request.inferred):
            assign(table, role, [table.require(getattr(request.options, role), role)])
            request.use(role)

    def known(name: str | None) -> list:
        found = table.find(name) if name and table.has_header and not name.isdecimal() else None
        return [found] if found and not found.role else []

    labels = known(request.options.label) or candidates(table, "label") or table.columns[-1:]
    assign(table, "label", labels)
    named = table.named("case") + table.named("file")
    assign(table, "case", (known(request.inferred.get("case")) or named or table.free)[:1])
    assign(table, "group", candidates(table, "group"))


def _rows_by_name(part: Part, table: Table, loaded: Loaded) -> np.ndarray:
    labels, row_of = loaded.texts[table.roles["label"]].codes, dict[str, int]()
    for row, name in enumerate(table.texts(loaded, "case")):
        if labels[row_of.setdefault(name, row)] != labels[row]:
            raise InputError(f"{table.name} gives the case {name!r} two different labels")
    is_by_group = table.roles["case"].key in NAMES["group"]
    data = part.data if is_by_group else replace(part.data, groups=None)
    names = [next(filter(row_of.__contains__, row_names(data, n)), None) for n in range(len(data))]
    if bare := [data.name(case) for case, name in enumerate(names) if name is None]:
        raise InputError(
            f"{table.name} has no label for the cases {listing(bare, 5)}; "
            f"it names {listing(row_of, 5)}"
        )
    return np.array([row_of[str(name)] for name in names])
