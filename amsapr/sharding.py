"""Data parallelism for any step function: split the batch, copy the rest to every device.

XLA then adds the sums across devices itself, so means and variances are over the whole batch.
"""

from collections.abc import Sequence
from typing import TypeVar

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

Tree = TypeVar("Tree")
AXIS = "batch"


def mesh(devices: Sequence[jax.Device] | None = None) -> Mesh:
    """A line of `devices`; by default all of them, those of other processes included."""
    return Mesh(np.array(jax.devices() if devices is None else devices), (AXIS,))


def replicate(tree: Tree, mesh: Mesh) -> Tree:
    """A copy of host values on every device. Every process must pass the same values."""
    everywhere = NamedSharding(mesh, PartitionSpec())
    return jax.tree.map(
        lambda leaf: jax.make_array_from_process_local_data(everywhere, np.asarray(leaf)), tree
    )


def split(batch: Tree, mesh: Mesh | None) -> Tree:
    """Inside `jit`: shares the leading axis of every leaf among the devices."""
    if mesh is None or mesh.size == 1:
        return batch
    return jax.lax.with_sharding_constraint(batch, NamedSharding(mesh, PartitionSpec(AXIS)))
