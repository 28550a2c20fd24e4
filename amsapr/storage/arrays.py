"""Named NumPy arrays in a folder, through orbax."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np


@contextmanager
def orbax() -> Iterator[Any]:
    """`orbax.checkpoint`, which is slow to import and would give a bare root logger a handler."""
    placeholder = logging.NullHandler()
    logging.root.addHandler(placeholder)
    try:
        import orbax.checkpoint

        yield orbax.checkpoint
    finally:
        logging.root.removeHandler(placeholder)


def write_arrays(folder: Path, arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    """Writes a new folder, unless every array is empty, and returns the index that reads it."""
    arrays = {name: np.asarray(array) for name, array in arrays.items()}
    if tree := _tree(arrays):
        with orbax() as ocp, ocp.Checkpointer(ocp.StandardCheckpointHandler()) as checkpointer:
            checkpointer.save(folder.resolve(), tree)
    return {name: {"shape": a.shape, "dtype": a.dtype.name} for name, a in arrays.items()}


def read_arrays(folder: Path, index: dict[str, Any]) -> dict[str, np.ndarray]:
    arrays = {name: np.empty(about["shape"], about["dtype"]) for name, about in index.items()}
    if tree := _tree(arrays):
        with orbax() as ocp, ocp.Checkpointer(ocp.StandardCheckpointHandler()) as checkpointer:
            tree = checkpointer.restore(folder.resolve(), tree)
    return {
        name: np.asarray(tree.get(str(number), array), array.dtype).reshape(array.shape)
        for number, (name, array) in enumerate(arrays.items())
    }


def _tree(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Orbax refuses empty arrays, and makes paths of names."""
    return {str(number): array for number, array in enumerate(arrays.values()) if array.size}
