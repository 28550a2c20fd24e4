"""Activation pattern regularization: positives should activate alike. AMS paper, section 3.3."""

import chex
import jax
import jax.numpy as jnp
from jax.typing import ArrayLike


def gram(activations: ArrayLike) -> jax.Array:
    """The activation pattern `zᵀz`. `[time, n] -> [n, n]`."""
    chex.assert_rank(activations, 2)
    z = jnp.asarray(activations)
    z = z.astype(jnp.promote_types(z.dtype, jnp.float32))
    # Accelerators round a default matmul enough to swamp a small variance.
    return jnp.einsum("ti,tj->ij", z, z, precision="highest")


def gram_variance(activations: ArrayLike, is_positive: ArrayLike) -> jax.Array:
    """Each Gram entry's population variance over the positives; zero with fewer than two.

    `[batch, time, n], [batch] -> [n, n]`.
    """
    chex.assert_rank([activations, is_positive], [3, 1])
    chex.assert_equal_shape_prefix([activations, is_positive], 1)
    chosen = (jnp.asarray(is_positive) > 0)[:, None, None]
    count = jnp.maximum(chosen.sum(), 1)
    grams = jax.vmap(gram)(jnp.where(chosen, activations, 0))
    deviations = jnp.where(chosen, grams - grams.sum(0, keepdims=True) / count, 0)
    return jnp.square(deviations).sum(0) / count


def penalty(activations: ArrayLike, is_positive: ArrayLike) -> jax.Array:
    """The paper's `g`, the mean of `gram_variance`. `[batch, time, n], [batch] -> scalar`."""
    return gram_variance(activations, is_positive).mean()


def shrinkage(among_positives: ArrayLike, among_all: ArrayLike, strength: ArrayLike) -> jax.Array:
    """APR in closed form: the factor on the prior variance of each pattern's weight.

    A weight then pays λ times its pattern's variance over the positives, as a share of its whole
    variance. `[n], [n] -> [n]`.
    """
    chex.assert_equal_shape([among_positives, among_all])
    return 1 / (1 + strength * jnp.asarray(among_positives) / (jnp.asarray(among_all) + 1e-8))
