"""Named arrays in a folder.

They are NumPy's own files, since under `jax.distributed` orbax writes from the first process only.
"""

from pathlib import Path
from typing import Any

import numpy as np

from amsapr.quiet_orbax import orbax


def write_arrays(folder: Path, arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    """Writes a new folder, unless there are no arrays, and returns the index that reads it."""
    arrays = {name: np.asarray(array) for name, array in arrays.items()}
    for number, array in enumerate(arrays.values()):
        folder.mkdir(exist_ok=True)
        np.save(folder / f"{number}.npy", array, allow_pickle=False)
    return {name: {"shape": a.shape, "dtype": a.dtype.name} for name, a in arrays.items()}


def read_arrays(folder: Path, index: dict[str, Any]) -> dict[str, np.ndarray]:
    if not (folder / "0.npy").exists():
        return _read_orbax(folder, index)
    return {
        name: np.load(folder / f"{number}.npy", allow_pickle=False).reshape(about["shape"])
        for number, (name, about) in enumerate(index.items())
    }


def _read_orbax(folder: Path, index: dict[str, Any]) -> dict[str, np.ndarray]:
    """Format 1 held an orbax checkpoint of the arrays that are not empty, by number."""
    arrays = {name: np.empty(about["shape"], about["dtype"]) for name, about in index.items()}
    tree = {str(number): array for number, array in enumerate(arrays.values()) if array.size}
    if tree:
        with orbax() as ocp:
            me = ocp.multihost.process_index()
            alone = ocp.options.MultiprocessingOptions(primary_host=me, active_processes={me})
            handler = ocp.StandardCheckpointHandler(multiprocessing_options=alone)
            with ocp.Checkpointer(handler, multiprocessing_options=alone) as checkpointer:
                tree = checkpointer.restore(folder.resolve(), tree)
    return {
        name: np.asarray(tree.get(str(number), array), array.dtype).reshape(array.shape)
        for number, (name, array) in enumerate(arrays.items())
    }
