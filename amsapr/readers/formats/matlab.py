"""MATLAB's `.mat`, v5 and v7.3."""

import os
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import pymatreader

from amsapr.readers.files import CHUNK_BYTES, check_expansion, refusing_damage, unzipped
from amsapr.readers.layouts.arrays import from_variables
from amsapr.readers.parts import Part
from amsapr.readers.request import Request
from amsapr.readers.source import Source
from amsapr.readers.tables.table import Table

_HEADER_BYTES, _COMPRESSED = 128, 15


def read(source: Source, request: Request) -> Part | Table:
    with unzipped(source.origin) as path, refusing_damage(source.name, "MATLAB"):
        check_size(path)
        variables = pymatreader.read_mat(path)
    return from_variables(dict(_flattened(variables)), source, request)


def check_size(path: Path) -> None:
    """Refuses a file that would expand past the limit, before any of it is held in memory."""
    expanded, stored = 0, path.stat().st_size
    for size in _array_sizes(path) if h5py.is_hdf5(path) else _inflated_sizes(path):
        expanded += size
        check_expansion(path, expanded, stored)


def _array_sizes(path: Path) -> list[int]:
    sizes: list[int] = []
    with h5py.File(path) as file:
        file.visititems(lambda _, item: sizes.append(getattr(item, "nbytes", 0)))
    return sizes


def _inflated_sizes(path: Path) -> Iterator[int]:
    """In v5 each variable has a type and a size, and may be compressed by itself."""
    with path.open("rb") as file:
        order = ">" if file.read(_HEADER_BYTES).endswith(b"MI") else "<"
        while len(tag := file.read(8)) == 8:
            kind, size = struct.unpack(f"{order}II", tag)
            if kind != _COMPRESSED:
                file.seek(size, os.SEEK_CUR)
                continue
            inflater, piece = zlib.decompressobj(), CHUNK_BYTES >> 10  # zlib expands 1,032-fold
            for start in range(0, size, piece):
                yield len(inflater.decompress(file.read(min(piece, size - start))))


def _flattened(variables: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """A struct's fields by their own names. A file's only struct adds no prefix."""
    variables = {name: value for name, value in variables.items() if not name.startswith("__")}
    for name, value in variables.items():
        if isinstance(value, dict):
            yield from _flattened(value, prefix if len(variables) == 1 else f"{prefix}{name}.")
        else:
            yield prefix + name, value
