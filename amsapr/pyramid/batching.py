"""Any number of cases through one compiled shape."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial, wraps
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, PartitionSpec

from amsapr import sharding
from amsapr.pyramid.params import Array

_MOST_CASES, _VALUES_AT_ONCE = 32, 1 << 18
_BY_CASE = PartitionSpec(sharding.AXIS)
_BATCHES_AHEAD = 4  # keeps the devices busy while the host copies results out


def is_traced(*trees: Any) -> bool:
    return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(trees))


def batch_size(values_in_a_case: int) -> int:
    """A power of two, so that cases fill the vector registers."""
    room = max(1, _VALUES_AT_ONCE // values_in_a_case)
    return min(_MOST_CASES, 1 << room.bit_length() - 1)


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


def _on_devices(function: Callable, shared: Any, cases: list[np.ndarray], size: int) -> Iterator:
    mesh = sharding.mesh(jax.local_devices())
    shared, running = jax.device_put(shared, jax.NamedSharding(mesh, PartitionSpec())), deque[Any]()
    for batch in _equal_batches(len(cases[0]), size * mesh.size):
        on_devices = jax.device_put([x[batch] for x in cases], jax.NamedSharding(mesh, _BY_CASE))
        running.append(function(shared, *on_devices))
        if len(running) > _BATCHES_AHEAD:
            yield jax.device_get(running.popleft())
    yield from jax.device_get(list(running))


@partial(jax.jit, static_argnames=("function", "mesh"))
def _split(function: Callable, mesh: Mesh, shared: Any, *cases: Array) -> Any:
    specs = (PartitionSpec(), *[_BY_CASE] * len(cases))
    on_each = jax.shard_map(
        function, mesh=mesh, in_specs=specs, out_specs=_BY_CASE, check_vma=False
    )
    return on_each(shared, *cases)
