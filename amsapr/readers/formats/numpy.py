"""NumPy's `.npy` and `.npz`. Never a pickle."""

from pathlib import Path
from typing import Any

import numpy as np

from amsapr.readers.channels import with_chosen_channels
from amsapr.readers.files import check_archive, refusing_damage, unzipped
from amsapr.readers.layouts.arrays import from_array, from_variables
from amsapr.readers.parts import Part
from amsapr.readers.request import Request
from amsapr.readers.source import Source
from amsapr.readers.tables.table import Table


def read(source: Source, request: Request) -> Part | Table:
    loaded = load(source.origin)
    if not isinstance(loaded, dict) and loaded.dtype.names:
        loaded = {name: loaded[name] for name in loaded.dtype.names}
    if isinstance(loaded, dict):
        return from_variables(loaded, source, request)
    return with_chosen_channels(from_array(loaded, source, request), request)


def load(path: Path) -> Any:
    """An array, mapped rather than read, or the arrays of an `.npz` by name."""
    with unzipped(path) as plain, refusing_damage(path, "NumPy", "; pickles are never loaded"):
        loaded = np.load(plain, mmap_mode="r", allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return loaded
        with loaded:
            check_archive(plain)
            return dict(loaded)
