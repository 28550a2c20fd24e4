"""From a source to its cases, by its format and, if it is a table, by its layout."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from amsapr.errors import InputError
from amsapr.readers.channels import with_chosen_channels
from amsapr.readers.files import existing, suffix
from amsapr.readers.finding import is_document
from amsapr.readers.labels import incidents, manifest
from amsapr.readers.layouts import events, samples, sequences, series
from amsapr.readers.layouts.arrays import from_array
from amsapr.readers.parts import Part
from amsapr.readers.registry import ADVICE, MNE, SUFFIXES, TEXT, WFDB_ANNOTATIONS
from amsapr.readers.request import Request
from amsapr.readers.roles.columns import assign_common
from amsapr.readers.roles.layout import layout_of
from amsapr.readers.source import Source
from amsapr.readers.tables.delimited import text_table
from amsapr.readers.tables.frames import frame_table
from amsapr.readers.tables.table import Table
from amsapr.readers.text import Text

_LAYOUTS = {"samples": samples, "series": series, "sequences": sequences, "events": events}
_OF_THE_DATA = ("header", "separator", "skip", "sheet", "time_unit")


def parts_of(source: Source, request: Request) -> Iterator[tuple[Source, Part]]:
    """The source's cases, or if it is a manifest those of each file that it lists."""
    has_precedent = bool(request.precedents)
    try:
        found = _read(source, request)
    except InputError:
        if not has_precedent:
            raise
        request.precedents.clear()  # the file may only look like the last
        found = _read(source, request)
    if isinstance(found, Part):
        request.infer(layout="samples" if found.kind == "recordings" else found.kind)
        yield source, found
        return
    # These options named the manifest's columns, not those of its files.
    inner = request.without("label", "group", "header", "separator")
    inner = inner.without("layout") if request.options.layout == "manifest" else inner
    for member in manifest.members(found, source):
        yield from parts_of(member, inner)


def side_table(origin: Any, option: str, request: Request) -> Table:
    """The table of `labels` or `incidents`, to which the options for the data do not apply."""
    request = request.without(*_OF_THE_DATA)
    if not isinstance(origin, str | os.PathLike):
        return frame_table(f"the {option} frame", _frame(origin), request)
    path = existing(Path(origin))
    kind = SUFFIXES.get(suffix(path), TEXT)
    if kind is TEXT:
        return text_table(Text(path, str(path), request))
    module = kind.load(str(path))
    if kind.module == "numpy":
        return frame_table(str(path), _frame(module.load(path)), request)
    if not isinstance(table := module.read(Source(path, str(path), path.name), request), Table):
        raise InputError(f"`{option}` should be a table, but {path} is none")
    return table


def read_incidents(origin: Any, request: Request) -> incidents.Incidents:
    plain = request.without(*_OF_THE_DATA)
    if isinstance(origin, list | tuple | dict | np.ndarray):
        return incidents.from_pairs(origin, "`incidents`", plain)
    if isinstance(origin, str | os.PathLike):
        path = existing(Path(origin))
        kind = SUFFIXES.get(".hea" if suffix(path) in WFDB_ANNOTATIONS else suffix(path), TEXT)
        if kind.module in ("wfdb", "edf") or suffix(path) == ".json":
            return kind.load(str(path)).annotations(path, plain)
        if kind is TEXT and _is_header_alone(Text(path, str(path), plain)):
            return incidents.from_annotations([], str(path))
    return incidents.from_table(side_table(origin, "incidents", request))


def _opened(source: Source, request: Request) -> Part | Table:
    origin = source.origin
    if hasattr(origin, "ch_names"):
        return MNE.load(source.name).read(source, request)
    if not isinstance(origin, Path | str):
        return frame_table(source.name, origin, request)
    if isinstance(origin, Path) and is_document(origin):
        raise InputError(f"{origin} is documentation, not data")
    if source.suffix in ADVICE:
        raise InputError(f"{origin} {ADVICE[source.suffix]}")
    is_parts = isinstance(origin, Path) and origin.is_dir()
    kind = SUFFIXES.get(".parquet" if is_parts else source.suffix, TEXT)
    return kind.load(source.name).read(source, request)


def _read(source: Source, request: Request) -> Part | Table:
    """A table is returned as it is only if it is a manifest."""
    table = _opened(source, request)
    if isinstance(table, Part):
        return table
    assign_common(table)
    layout, width = layout_of(table, source), len(table.columns)
    if layout == "manifest":
        return table
    is_told = request.given & {"layout", "label"} or table.has_header or request.as_sent
    if layout == "samples" and not is_told and width > 4 * table.rows:  # a channel on each row
        numbers = table.load(numbers=table.columns).numbers
        part = from_array(numbers, source, request, are_rows_cases=False)
        return with_chosen_channels(part, request)
    return _LAYOUTS[layout].read(table, source)


def _is_header_alone(text: Text) -> bool:
    lines = [line for line in text.top if line.strip()]
    return len(lines) == 1 and not any(map(str.isdigit, lines[0]))


def _frame(values: Any) -> Any:
    import pandas as pd

    return pd.DataFrame(list(values.items()) if isinstance(values, dict) else values)
