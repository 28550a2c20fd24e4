"""Named arrays as members of a ZIP archive.

They are NumPy's own files, since under `jax.distributed` orbax writes from the first process only.
"""

import tempfile
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.lib.format import read_array, write_array

from amsapr.errors import InputError
from amsapr.quiet_orbax import orbax

Arrays = dict[str, np.ndarray]
_FOLDER = "arrays"


def index_of(arrays: Arrays) -> dict[str, Any]:
    return {name: {"shape": a.shape, "dtype": a.dtype.name} for name, a in arrays.items()}


def write_arrays(archive: ZipFile, arrays: Arrays) -> None:
    """Members go by number, as a name could be taken for a path."""
    for number, array in enumerate(arrays.values()):
        with archive.open(f"{_FOLDER}/{number}.npy", "w") as member:
            write_array(member, array, allow_pickle=False)


def read_arrays(archive: ZipFile, index: dict[str, Any]) -> Arrays:
    arrays = {}
    for number, (name, about) in enumerate(index.items()):
        with archive.open(f"{_FOLDER}/{number}.npy") as member:
            arrays[name] = read_array(member, allow_pickle=False).reshape(about["shape"])
    return arrays


def read_orbax_arrays(archive: ZipFile, index: dict[str, Any]) -> Arrays:
    """Format 1 held an orbax checkpoint of the arrays that are not empty."""
    arrays = {name: np.empty(about["shape"], about["dtype"]) for name, about in index.items()}
    tree = {str(number): array for number, array in enumerate(arrays.values()) if array.size}
    if tree:
        members = [name for name in archive.namelist() if name.startswith(f"{_FOLDER}/")]
        try:
            with tempfile.TemporaryDirectory() as scratch:
                archive.extractall(scratch, members)
                tree = _restore(Path(scratch, _FOLDER).resolve(), tree)
        except OSError as error:
            raise InputError(f"cannot unpack the model in the temporary folder: {error}") from None
    return {
        name: np.asarray(tree.get(str(number), array), array.dtype).reshape(array.shape)
        for number, (name, array) in enumerate(arrays.items())
    }


def _restore(folder: Path, like: Arrays) -> Arrays:
    """Waits for no other process."""
    with orbax() as ocp:
        me = ocp.multihost.process_index()
        alone = ocp.options.MultiprocessingOptions(primary_host=me, active_processes={me})
        handler = ocp.StandardCheckpointHandler(multiprocessing_options=alone)
        with ocp.Checkpointer(handler, multiprocessing_options=alone) as checkpointer:
            return checkpointer.restore(folder, like)
