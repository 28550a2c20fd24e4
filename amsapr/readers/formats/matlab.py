"""MATLAB's `.mat`, v5 and v7.3."""

from collections.abc import Iterator
from typing import Any

import pymatreader

from amsapr.readers.files import refusing_damage, unzipped
from amsapr.readers.layouts.variables import from_variables
from amsapr.readers.parts import Part
from amsapr.readers.request import Request
from amsapr.readers.source import Source
from amsapr.readers.tables.table import Table


def read(source: Source, request: Request) -> Part | Table:
    with unzipped(source.origin) as path, refusing_damage(source.name, "MATLAB"):
        variables = pymatreader.read_mat(path)
    return from_variables(dict(_flattened(variables)), source, request)


def _flattened(variables: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """A struct's fields by their own names. A file's only struct adds no prefix."""
    variables = {name: value for name, value in variables.items() if not name.startswith("__")}
    for name, value in variables.items():
        if isinstance(value, dict):
            yield from _flattened(value, prefix if len(variables) == 1 else f"{prefix}{name}.")
        else:
            yield prefix + name, value
