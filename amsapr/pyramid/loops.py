"""Control flow that skips the padding, so that a case pays little for the length compiled for."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp


def when(is_wanted: jax.Array, function: Callable, *inputs: Any) -> Any:
    """`function(*inputs)`, or else zeros.

    XLA fuses nothing across the branch, whereas on a CPU it ignores `optimization_barrier`. That
    matters: arithmetic that is fused with a gather, a padding or an update is not vectorised.
    """
    function = jax.jit(function)  # traced once

    def zeros(*inputs: Any) -> Any:
        return jax.tree.map(jnp.zeros_like, jax.eval_shape(function, *inputs))

    return jax.lax.cond(is_wanted, function, zeros, *inputs)


@partial(jax.custom_jvp, nondiff_argnums=(0, 1))
def repeat(body: Callable, most: int, count: jax.Array, shared: Any, first: Any) -> Any:
    """`first`, passed through `body(shared, index, state)` `count` times, which is at most `most`.

    `body` must close over no tracer.
    """
    return jax.lax.fori_loop(jnp.int32(0), count, partial(body, shared), first)


@repeat.defjvp
def _(body: Callable, most: int, primals: tuple, tangents: tuple) -> tuple:
    """JAX can reverse only a loop of a fixed length, which is slower."""

    def fixed(count: jax.Array, shared: Any, first: Any) -> Any:
        def step(state: Any, index: jax.Array) -> tuple[Any, None]:
            return jax.lax.cond(index < count, partial(body, shared, index), _same, state), None

        return jax.lax.scan(jax.checkpoint(step), first, jnp.arange(most, dtype=jnp.int32))[0]

    return jax.jvp(fixed, primals, tangents)


def _same(state: Any) -> Any:
    return state
