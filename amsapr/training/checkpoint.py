"""The state of a training run on disk, so that a killed run goes on where it stopped."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import jax
import numpy as np

from amsapr.errors import InputError
from amsapr.quiet_orbax import orbax

Tree = TypeVar("Tree")


@dataclass(frozen=True)
class Checkpoints:
    """Numbered trees of arrays in `folder`, whose other files are left alone.

    `run` stands for the data and options; a checkpoint of another run is refused. Under
    `jax.distributed` every process makes the same calls, on a folder that all of them see.
    """

    folder: str | Path
    run: bytes

    def save(self, number: int, tree: Any) -> None:
        """The previous checkpoint goes only when this one is whole."""
        # NumPy leaves restore on any number of devices.
        leaves = {str(i): np.asarray(leaf) for i, leaf in enumerate(jax.tree.leaves(tree))}
        with self._open() as (manager, args):
            manager.save(number, args=args.StandardSave({"run": self._mark, **leaves}))

    def latest(self, like: Tree) -> tuple[int, Tree] | None:
        """The last number saved and its tree, with the structure of `like` and NumPy leaves."""
        with self._open() as (manager, args):
            number = manager.latest_step()
            if number is None:
                return None
            try:
                saved = manager.restore(number, args=args.StandardRestore())
            except Exception as error:  # orbax wraps a failed read in a plain Exception
                raise InputError(
                    f"the checkpoint in {self.folder} is damaged; delete it to start again"
                ) from error
        if not np.array_equal(saved.pop("run"), self._mark):
            raise InputError(
                f"{self.folder} holds the checkpoint of a run with other data or options; "
                "name another folder"
            )
        leaves = [saved[str(i)] for i in range(len(saved))]
        return number, jax.tree.unflatten(jax.tree.structure(like), leaves)

    @property
    def _mark(self) -> np.ndarray:
        return np.frombuffer(hashlib.sha256(self.run).digest(), np.uint8)

    @contextmanager
    def _open(self) -> Iterator[tuple[Any, Any]]:
        """orbax's manager of the folder, and its module of arguments."""
        with orbax() as ocp:
            options = ocp.CheckpointManagerOptions(
                max_to_keep=1, step_prefix="checkpoint", enable_async_checkpointing=False
            )
            try:
                with ocp.CheckpointManager(Path(self.folder).resolve(), options=options) as manager:
                    yield manager, ocp.args
            except OSError as error:
                raise InputError(f"cannot keep checkpoints in {self.folder}: {error}") from None
