"""Activation pattern regularization: positives should activate alike. AMS paper, section 3.3."""

import chex
import jax
import jax.numpy as jnp
from jax.typing import ArrayLike


def gram(activations: ArrayLike) -> jax.Array:
    """The activation pattern `zᵀz`. `[time, n] -> [n, n]`."""
    chex.assert_rank(activations, 2)
    # Accelerators round a default matmul enough to swamp a small variance.
    return jnp.einsum("ti,tj->ij", activations, activations, precision="highest")


def gram_variance(activations: ArrayLike, is_positive: ArrayLike) -> jax.Array:
    """Each Gram entry's population variance over the positives; zero with fewer than two.

    `[batch, time, n], [batch] -> [n, n]`.
    """
    chex.assert_rank([activations, is_positive], [3, 1])
    chex.assert_equal_shape_prefix([activations, is_positive], 1)
    chosen = jnp.asarray(is_positive, bool)[:, None, None]
    count = jnp.maximum(chosen.sum(), 1)
    grams = jax.vmap(gram)(jnp.where(chosen, activations, 0))
    deviations = jnp.where(chosen, grams - grams.sum(0, keepdims=True) / count, 0)
    return jnp.square(deviations).sum(0) / count


def penalty(activations: ArrayLike, is_positive: ArrayLike) -> jax.Array:
    """The paper's `g`, the mean of `gram_variance`. `[batch, time, n], [batch] -> scalar`."""
    return gram_variance(activations, is_positive).mean()
