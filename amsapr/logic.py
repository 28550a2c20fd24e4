"""AND and OR as products: exact on zeros and ones, differentiable between them.

A weight of 1 includes an input and 0 leaves it out. Rule network paper, "Model".
"""

import chex
import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

_NEARLY_FALSE = 1e-12


def conjunction(x: ArrayLike, weights: ArrayLike) -> jax.Array:
    """`Π (1 − w (1 − x))`, the AND of the included inputs. `[..., n], [..., n] -> [...]`."""
    x, weights = _aligned(x, weights)
    return jnp.prod(1.0 - weights * (1.0 - x), axis=-1)


def disjunction(x: ArrayLike, weights: ArrayLike) -> jax.Array:
    """`1 − Π (1 − w x)`, the OR of the included inputs. `[..., n], [..., n] -> [...]`."""
    return 1.0 - conjunction(1.0 - _widened(x), weights)


def conv_or(hits: ArrayLike, weights: ArrayLike) -> jax.Array:
    """The OR over the included positions: all for a global pattern, some for a local one.

    `[..., time], [..., time] -> [...]`. It equals `disjunction`, but a sum of logarithms has a
    much cheaper gradient than a long product.
    """
    hits, weights = _aligned(hits, weights)
    return 1.0 - jnp.exp(jnp.sum(log_not(weights * hits), axis=-1))


def log_not(x: ArrayLike) -> jax.Array:
    """`log(1 − x)`, finite at 1. On binary inputs `conjunction` is `exp((1 − x) @ log_not(w))`."""
    return jnp.log(jnp.maximum(1.0 - _widened(x), _NEARLY_FALSE))


def prune(weights: ArrayLike, threshold: ArrayLike) -> jax.Array:
    """Zero below `threshold`, with the gradient of no pruning, so that a weight can return.

    Pruning with feedback: Lin et al. 2020, as the rule network paper uses it.
    """
    chex.assert_rank(threshold, 0)
    weights = jnp.asarray(weights)
    return weights - jax.lax.stop_gradient(jnp.where(weights < threshold, weights, 0.0))


def _aligned(x: ArrayLike, weights: ArrayLike) -> list[jax.Array]:
    x, weights = _widened(x), _widened(weights)
    chex.assert_equal_shape_suffix([x, weights], 1)
    return jnp.broadcast_arrays(x, weights)


def _widened(x: ArrayLike) -> jax.Array:
    """At least float32: in bfloat16, `1 − x` is 1 for any `x` under 0.002."""
    x = jnp.asarray(x)
    return x.astype(jnp.promote_types(x.dtype, jnp.float32))
