"""A table that lists files, with their labels and groups."""

from pathlib import Path

from amsapr.errors import InputError
from amsapr.readers.labels.values import checked_labels
from amsapr.readers.pairing import annotations_beside
from amsapr.readers.registry import SUFFIXES
from amsapr.readers.source import Source
from amsapr.readers.tables.table import Table


def members(table: Table, source: Source) -> list[Source]:
    table.take("file", [*table.named("file"), *table.columns][0], "it names files")
    others = [column for column in table.free if any(column.cells)]
    if not table.has_header or len(others) == 1:
        for role in (role for role in ("label", "group") if role not in table.roles and others):
            table.take(role, others.pop(0), "its place")
    loaded = table.load()
    table.check_names(loaded, "file", "group")
    labels, groups = checked_labels(table, loaded), table.texts(loaded, "group")
    for role in {"label", "group"} & set(table.roles):
        table.request.use(role)
        table.request.show(role, f"column {table.roles[role].title} of {table.name}")
    folder = source.origin.parent if isinstance(source.origin, Path) else Path()
    found = []
    for row, name in enumerate(table.texts(loaded, "file")):
        if (path := _listed_file(name, folder)) is None:
            place = table.place(loaded.lines[row], table.roles["file"])
            raise InputError(f"{place}: there is no file {folder / name}")
        label = labels.values[labels.codes[row]] if labels else None
        group = None if groups is None else groups[row]
        found.append(Source(path, str(path), name, label, group, is_member=True))
    return found if labels else annotations_beside(found, table.request)


def _listed_file(name: str, folder: Path) -> Path | None:
    """Beside the manifest or in the working folder. The extension may be left off."""
    spellings = (name, name.replace("\\", "/"), *(name + extension for extension in SUFFIXES))
    places = (base / spelt for base in (folder, Path()) for spelt in spellings)
    return next((place for place in places if place.is_file()), None)
