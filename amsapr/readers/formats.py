"""Which reader a source needs."""

import itertools
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from amsapr.errors import InputError
from amsapr.readers import arrays, edf, incidents, layouts, roles, series, symbols, variables
from amsapr.readers.delimited import TextTable, read_head
from amsapr.readers.events import read_events
from amsapr.readers.fasta import read_fasta
from amsapr.readers.frames import FrameTable
from amsapr.readers.labelling import checked_labels, checked_names, label_column
from amsapr.readers.parts import Part
from amsapr.readers.recordings import read_samples
from amsapr.readers.request import Request
from amsapr.readers.sources import DATA, FASTA, Source, existing, is_document
from amsapr.readers.table import Table
from amsapr.readers.text import numbered_lines, suffix


def _read_ts(source: Source, request: Request) -> Part:
    return arrays.with_chosen_channels(series.read_ts(source, request), request)


def _read_series(table: Table, source: Source) -> Part:
    part = series.read_series(table, source)
    is_choice = part.data.channels or "channels" in table.request.given
    return arrays.with_chosen_channels(part, table.request) if is_choice else part


_BY_SUFFIX = {
    ".npy": variables.read_numpy,
    ".npz": variables.read_numpy,
    ".mat": variables.read_matlab,
}
_BY_SUFFIX |= {".edf": edf.read_edf, ".bdf": edf.read_edf, ".ts": _read_ts}
_BY_SUFFIX |= dict.fromkeys(FASTA, read_fasta)
_BY_LAYOUT = {
    "samples": read_samples,
    "series": _read_series,
    "sequences": symbols.read_sequences,
    "lines": symbols.read_sequences,
    "events": read_events,
}
_LAYOUT_OF = {
    "recordings": "samples",
    "series": "series",
    "sequences": "sequences",
    "events": "events",
}
_ADVICE = {
    "is a spreadsheet; save the sheet as CSV": (".xlsx", ".xls", ".xlsm", ".ods"),
    "is an archive; unpack it first": (".zip", ".tar", ".tgz", ".7z", ".bz2", ".xz"),
    "is JSON, which is read only as a list of `incidents` for a recording": (".json", ".jsonl"),
    "is in a format that is not read; export it as CSV or FASTA": (
        ".xes",
        ".xml",
        ".arff",
        ".fastq",
        ".fq",
    ),
}


def parts_of(source: Source, request: Request) -> Iterator[tuple[Source, Part]]:
    """The source's cases, or if it is a manifest those of each file that it lists."""
    found = _read(source, request)
    if isinstance(found, Part):
        request.infer(layout=_LAYOUT_OF[found.kind])
        yield source, found
        return
    members = _members(found, source)
    # These options named the manifest's columns, not those of its files.
    inner = request.without("label", "group", "header", "separator")
    if request.options.layout == "manifest":
        inner = inner.without("layout")
    for member in members:
        yield from parts_of(member, inner)


def side_table(origin: Any, option: str, request: Request) -> Table:
    """The table of `labels` or `incidents`, to which the options for the data do not apply."""
    request = request.without("header", "separator")
    if not isinstance(origin, str | os.PathLike):
        if not hasattr(origin, "iloc"):
            origin = _frame(origin)
        return FrameTable(f"the {option} frame", origin, request)
    path = existing(Path(origin))
    if suffix(path) == ".npy":
        return FrameTable(str(path), _frame(arrays.load_numpy(path)), request)
    return TextTable(path, read_head(path, request), request)


def read_incidents(origin: Any, request: Request) -> incidents.Incidents:
    if isinstance(origin, list | tuple | np.ndarray):
        return incidents.from_pairs(origin, "`incidents`", request)
    if isinstance(origin, str | os.PathLike):
        path = existing(Path(origin))
        if suffix(path) == ".json":
            return incidents.from_json(path, request)
        if suffix(path) in (".edf", ".bdf"):
            return incidents.from_edf(path)
    return incidents.from_table(side_table(origin, "incidents", request))


def _frame(values: Any) -> Any:
    import pandas as pd

    return pd.DataFrame(list(values.items()) if isinstance(values, dict) else values)


def _read(source: Source, request: Request) -> Part | Table:
    """A table is returned as it is if it is a manifest."""
    path = source.origin
    if not isinstance(path, Path):
        return _from_table(FrameTable(source.name, path, request), source)
    if is_document(path):
        raise InputError(f"{path} is documentation, not data")
    for advice, suffixes in _ADVICE.items():
        if suffix(path) in suffixes:
            raise InputError(f"{path} {advice}")
    if suffix(path) == ".parquet":
        return _from_table(FrameTable(source.name, _parquet(path), request), source)
    if reader := _BY_SUFFIX.get(suffix(path)):
        return reader(source, request)
    top = [text for _, text in itertools.islice(numbered_lines(path), 2)]
    if len(top) == 2 and top[0].startswith(">") and top[1].replace("-", "").isalpha():
        return read_fasta(source, request)
    head = read_head(path, request)
    if not layouts.is_lines(head, source, request):
        return _from_table(TextTable(path, head, request), source)
    if layouts.are_lines_signals(head, request):
        return series.read_number_lines(source, head, request)
    request.infer(layout="lines")
    return symbols.read_lines(source, head, request)


def _from_table(table: Table, source: Source) -> Part | Table:
    layout = layouts.layout_of(table, source)
    if layout == "manifest":
        return table
    rows, is_guess = len(table.head[0]), table.request.given.isdisjoint(["layout", "label"])
    if layout == "samples" and is_guess and not table.has_header and table.width > 4 * rows:
        numbers = table.load(numbers=range(table.width)).numbers  # perhaps a channel on each row
        return arrays.from_matrix(numbers, replace(source, is_member=True), table.request)
    return _BY_LAYOUT[layout](table, source)


def _parquet(path: Path) -> Any:
    import pandas as pd

    try:
        return pd.read_parquet(path)
    except ValueError as error:
        raise InputError(f"{path} is not a whole Parquet file: {error}") from None


def _listed_file(name: str, folder: Path) -> Path | None:
    """Beside the manifest or in the working folder. The extension may be left off."""
    spellings = (name, name.replace("\\", "/"), *(name + extension for extension in sorted(DATA)))
    places = (base / spelt for base in (folder, Path()) for spelt in spellings)
    return next((place for place in places if place.is_file()), None)


def _members(table: Table, source: Source) -> list[Source]:
    file = roles.file_column(table)
    file = next(iter(table.named("file")), 0) if file is None else file
    given = table.request.given
    label = label_column(table, [file]) if table.has_header or "label" in given else None
    group = table.role("group", [file, label]) if table.has_header or "group" in given else None
    others = [c for c in range(table.width) if c not in (file, label, group) and any(table.head[c])]
    if label is None and others and (not table.has_header or len(others) == 1):
        label = others.pop(0)
    if group is None and others and not table.has_header:
        group = others[0]
    columns = table.load(texts=[file, label, group])
    checked_names(table, columns, file, "file")
    labels = checked_labels(table, columns, label)
    groups = checked_names(table, columns, group, "group")
    for role, column in (("label", label), ("group", group)):
        if column is not None:
            table.request.show(role, f"column {table.title(column)} of {table.name}")
    folder = source.origin.parent if isinstance(source.origin, Path) else Path()
    members = []
    for row, name in enumerate(columns.texts[file].at()):
        path = _listed_file(name, folder)
        if path is None:
            raise InputError(
                f"{table.place(columns.lines[row], file)}: there is no file {folder / name}"
            )
        label_text, group_text = (c.values[c.codes[row]] if c else None for c in (labels, groups))
        members.append(Source(path, str(path), name, label_text, group_text, is_member=True))
    return members
