"""Any number of cases through one compiled shape."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, wraps
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, PartitionSpec

from amsapr import sharding
from amsapr.pyramid.params import Array
from amsapr.sharding import Tree

_BY_CASE = PartitionSpec(sharding.AXIS)
_FEATURES_AS_STEPS = 2048
_WIDEST_VECTORS = {"xla_cpu_prefer_vector_width": 512}  # a third quicker on a CPU that has them


class Sizes(NamedTuple):
    """How much work suits a device at once.

    Attributes:
        cases: The sizes of batch that may be compiled; the last is the most.
        steps: The most in a batch, over all its cases.
        values: Likewise, by `case_size`.
        lanes: Blocks in a tile, over all its cases.
        batches: In flight together.
    """

    cases: tuple[int, ...]
    steps: int
    values: int
    lanes: int
    batches: int


# A tile's activations fit in a core's cache, and each core takes a batch.
CPU = Sizes((32,), 1 << 17, 1 << 23, 32, os.cpu_count() or 1)
# One batch is copied while another runs.
ACCELERATOR = Sizes((32, 256, 1024), 1 << 23, 1 << 25, 1 << 14, 2)


def sizes() -> Sizes:
    return CPU if jax.default_backend() == "cpu" else ACCELERATOR


def is_traced(*trees: Any) -> bool:
    return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(trees))


def case_size(time: int, channels: int) -> int:
    """Its values, and as many more as would take the memory that its features do."""
    return (time + _FEATURES_AS_STEPS) * channels


def batch_size(cases: int, time: int = 1, channels: int = 1) -> int:
    """It is a power of two, so that cases fill the vector registers."""
    device = sizes()
    room = max(1, min(device.steps // time, device.values // case_size(time, channels)))
    enough = min((size for size in device.cases if size >= cases), default=device.cases[-1])
    return min(enough, 1 << room.bit_length() - 1)


def in_batches(function: Callable[..., Any], shared: Any, *cases: Array, size: int) -> Any:
    """`function(shared, *cases)`, worked out `size` cases at a time on each device.

    Under a caller's transformation the batches are a loop in the caller's program. Otherwise they
    are a loop on the host, so that no number of cases needs compiling anew. `function` is then
    given NumPy arrays, and should leave the work to `compiled` parts.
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
    """`jit` for a part of what `in_batches` runs. Each device takes its share of the first axis.

    Parts are compiled apart so that fitting and prediction share the costly one.
    """

    @wraps(function)
    def run(shared: Any, *cases: jax.Array) -> Any:
        if is_traced(shared, cases):
            return function(shared, *cases)
        return _program(function, _mesh())(shared, *sent(cases))

    return run


def together(work: Callable, *items: Sequence) -> list:
    """`map` on a few threads, since JAX runs the programs of one thread only in turn."""
    each = _threads(sizes().batches, os.getpid()).map if len(items[0]) > 1 else map
    return list(each(work, *items))


def sent(cases: Tree) -> Tree:
    """Shared out among the devices, unless they are traced."""
    return cases if is_traced(cases) else _placed(cases, _BY_CASE)


def on_every_device(shared: Tree) -> Tree:
    return _placed(shared, PartitionSpec())


def fetched(results: Tree) -> Tree:
    """On the host, unless they are traced."""
    return results if is_traced(results) else jax.device_get(results)


def _placed(tree: Tree, spec: PartitionSpec) -> Tree:
    where = jax.NamedSharding(_mesh(), spec)
    is_there = all(getattr(x, "sharding", None) == where for x in jax.tree.leaves(tree))
    return tree if is_there else jax.device_put(tree, where)


def _equal_batches(count: int, size: int) -> np.ndarray:
    """`[batches, size]` indices; the last case fills the last batch."""
    return np.minimum(np.arange(count + -count % size), count - 1).reshape(-1, size)


def _on_devices(function: Callable, shared: Any, cases: list[np.ndarray], size: int) -> list:
    shared = on_every_device(shared)

    def work(batch: np.ndarray) -> Any:
        return fetched(function(shared, *(x[batch] for x in cases)))

    return together(work, list(_equal_batches(len(cases[0]), size * _mesh().size)))


@cache
def _threads(count: int, process: int) -> ThreadPoolExecutor:
    """Each process keeps its own, since a new thread's first calls of JAX take milliseconds."""
    return ThreadPoolExecutor(count)


def _mesh() -> Mesh:
    return sharding.mesh(jax.local_devices())


@cache
def _program(function: Callable, mesh: Mesh) -> Any:
    def on_each(shared: Any, *cases: jax.Array) -> Any:
        specs = (PartitionSpec(), *[_BY_CASE] * len(cases))
        split = jax.shard_map(
            function, mesh=mesh, in_specs=specs, out_specs=_BY_CASE, check_vma=False
        )
        return split(shared, *cases)

    is_cpu = mesh.devices[0].platform == "cpu"
    return jax.jit(on_each, compiler_options=_WIDEST_VECTORS if is_cpu else None)
