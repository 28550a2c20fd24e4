"""Any number of cases through one compiled shape."""

import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial, wraps
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, PartitionSpec

from amsapr import sharding
from amsapr.pyramid.params import Array

_BY_CASE = PartitionSpec(sharding.AXIS)


class Sizes(NamedTuple):
    """How much work suits a device at once.

    Attributes:
        cases: The sizes of batch that may be compiled; the last is the most.
        values: The most in a batch.
        lanes: Blocks in a tile, over all its cases.
        batches: In flight together.
    """

    cases: tuple[int, ...]
    values: int
    lanes: int
    batches: int


# A tile's activations fit in a core's cache, and each core takes a batch.
CPU = Sizes((32,), 1 << 18, 128, os.cpu_count() or 1)
# One batch is copied while another runs.
ACCELERATOR = Sizes((32, 256, 1024), 1 << 23, 1 << 14, 2)


def sizes() -> Sizes:
    return CPU if jax.default_backend() == "cpu" else ACCELERATOR


def is_traced(*trees: Any) -> bool:
    return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(trees))


def batch_size(shape: tuple[int, ...], cost: int = 1) -> int:
    """For `[cases, ...]` values that each take `cost` times the usual memory.

    It is a power of two, so that cases fill the vector registers.
    """
    device, room = sizes(), max(1, sizes().values // (cost * math.prod(shape[1:])))
    enough = min((size for size in device.cases if size >= shape[0]), default=device.cases[-1])
    return min(enough, 1 << room.bit_length() - 1)


def in_batches(function: Callable[..., Any], shared: Any, *cases: Array, size: int) -> Any:
    """`function(shared, *cases)`, worked out `size` cases at a time on each device.

    Under a caller's transformation the batches are a loop in the caller's program. Otherwise they
    are a loop on the host, so that no number of cases needs compiling anew; `function` should then
    be made of `compiled` parts.
    """
    count = len(cases[0])
    if not count:
        raise ValueError("there are no cases")
    if is_traced(shared, cases):
        batches = [jnp.asarray(x)[_equal_batches(count, min(size, count))] for x in cases]
        results = jax.lax.map(lambda batch: function(shared, *batch), batches)
        return jax.tree.map(lambda x: x.reshape(-1, *x.shape[2:])[:count], results)
    parts = _on_devices(function, shared, [np.asarray(x) for x in cases], size)
    return jax.tree.map(lambda *x: np.concatenate(x)[:count], *parts)


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """`jit` for a part of what `in_batches` runs. Each device takes its own cases.

    Parts are compiled apart so that fitting and prediction share the costly one.
    """

    @wraps(function)
    def run(shared: Any, *cases: jax.Array) -> Any:
        if is_traced(shared, cases):
            return function(shared, *cases)
        return _split(function, sharding.mesh(jax.local_devices()), shared, *cases)

    return run


def _equal_batches(count: int, size: int) -> np.ndarray:
    """`[batches, size]` indices; the last case fills the last batch."""
    return np.minimum(np.arange(count + -count % size), count - 1).reshape(-1, size)


def _on_devices(function: Callable, shared: Any, cases: list[np.ndarray], size: int) -> list:
    mesh = sharding.mesh(jax.local_devices())
    shared = jax.device_put(shared, jax.NamedSharding(mesh, PartitionSpec()))

    def start(batch: np.ndarray) -> Any:
        on_devices = jax.device_put([x[batch] for x in cases], jax.NamedSharding(mesh, _BY_CASE))
        return function(shared, *on_devices)

    first, *rest = _equal_batches(len(cases[0]), size * mesh.size)
    running = start(first)  # before the others, so that it is compiled once
    # JAX runs one thread's programs in turn, and different threads' at once.
    with ThreadPoolExecutor(sizes().batches) as threads:
        later = threads.map(lambda batch: jax.device_get(start(batch)), rest)
        return [jax.device_get(running), *later]


@partial(jax.jit, static_argnames=("function", "mesh"))
def _split(function: Callable, mesh: Mesh, shared: Any, *cases: Array) -> Any:
    specs = (PartitionSpec(), *[_BY_CASE] * len(cases))
    on_each = jax.shard_map(
        function, mesh=mesh, in_specs=specs, out_specs=_BY_CASE, check_vma=False
    )
    return on_each(shared, *cases)
