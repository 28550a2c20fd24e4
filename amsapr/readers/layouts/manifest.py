"""A table that lists files, with their labels and groups."""

from pathlib import Path

from amsapr.errors import InputError
from amsapr.readers.labels.values import checked_labels, checked_names
from amsapr.readers.pairing import annotations_beside
from amsapr.readers.registry import SUFFIXES
from amsapr.readers.roles.columns import first
from amsapr.readers.roles.layout import file_column
from amsapr.readers.source import Source
from amsapr.readers.tables.table import Table


def members(table: Table, source: Source) -> list[Source]:
    file = file_column(table) or first(table.named("file")) or table.columns[0]
    table.take("file", file, "it names files")
    others = [column for column in table.free if any(column.cells)]
    if not table.has_header or len(others) == 1:
        for role in (role for role in ("label", "group") if role not in table.roles and others):
            table.take(role, others.pop(0), "its place")
    loaded = table.load(texts=map(table.roles.get, ("file", "label", "group")))
    checked_names(table, loaded, "file")
    labels, groups = checked_labels(table, loaded), checked_names(table, loaded, "group")
    for role in {"label", "group"} & set(table.roles):
        table.request.use(role)
        table.request.show(role, f"column {table.roles[role].title} of {table.name}")
    folder = source.origin.parent if isinstance(source.origin, Path) else Path()
    found = []
    for row, name in enumerate(loaded.texts[file].at()):
        if (path := _listed_file(name, folder)) is None:
            place = table.place(loaded.lines[row], file)
            raise InputError(f"{place}: there is no file {folder / name}")
        label, group = (c.values[c.codes[row]] if c else None for c in (labels, groups))
        found.append(Source(path, str(path), name, label, group, is_member=True))
    return found if labels else annotations_beside(found, table.request)


def _listed_file(name: str, folder: Path) -> Path | None:
    """Beside the manifest or in the working folder. The extension may be left off."""
    spellings = (name, name.replace("\\", "/"), *(name + extension for extension in SUFFIXES))
    places = (base / spelt for base in (folder, Path()) for spelt in spellings)
    return next((place for place in places if place.is_file()), None)
