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


def deviations(activations: ArrayLike, is_positive: ArrayLike) -> jax.Array:
    """Each Gram matrix less the positives' mean. `[batch, time, n], [batch] -> [batch, n, n]`."""
    chex.assert_rank([activations, is_positive], [3, 1])
    chex.assert_equal_shape_prefix([activations, is_positive], 1)
    chosen, grams = (jnp.asarray(is_positive) > 0)[:, None, None], jax.vmap(gram)(activations)
    return grams - jnp.where(chosen, grams, 0).sum(0, keepdims=True) / jnp.maximum(chosen.sum(), 1)


def gram_variance(activations: ArrayLike, is_positive: ArrayLike) -> jax.Array:
    """Each Gram entry's population variance over the positives; zero with fewer than two.

    `[batch, time, n], [batch] -> [n, n]`.
    """
    chex.assert_rank([activations, is_positive], [3, 1])
    chex.assert_equal_shape_prefix([activations, is_positive], 1)
    chosen = (jnp.asarray(is_positive) > 0)[:, None, None]
    own = jnp.where(chosen, deviations(jnp.where(chosen, activations, 0), is_positive), 0)
    return jnp.square(own).sum(0) / jnp.maximum(chosen.sum(), 1)


def penalty(activations: ArrayLike, is_positive: ArrayLike) -> jax.Array:
    """The paper's `g`, the mean of `gram_variance`. `[batch, time, n], [batch] -> scalar`."""
    return gram_variance(activations, is_positive).mean()


def contrast(activations: ArrayLike, is_positive: ArrayLike) -> jax.Array:
    """`log g`, less the mean log of each other case's squared distance from the positives' pattern.

    A network can lower `g` by shrinking all its activations, but lowers this only by finding what
    the positives alone share. It is zero without two positives and one other case.
    `[batch, time, n], [batch] -> scalar`.
    """
    chosen, time = jnp.asarray(is_positive) > 0, jnp.shape(activations)[1]
    distances = jnp.square(deviations(activations, chosen) / time).mean(axis=(1, 2)) + 1e-9
    positives, others = chosen.sum(), (~chosen).sum()
    within = jnp.where(chosen, distances, 0).sum() / jnp.maximum(positives, 1)
    ratios = jnp.log(jnp.where(positives > 1, within, distances) / distances)
    return jnp.where(chosen, 0, ratios).sum() / jnp.maximum(others, 1)


def shrinkage(among_positives: ArrayLike, among_all: ArrayLike, strength: ArrayLike) -> jax.Array:
    """APR in closed form: the factor on the prior variance of each pattern's weight.

    A weight then pays λ times its pattern's variance over the positives, as a share of its whole
    variance. `[n], [n] -> [n]`.
    """
    chex.assert_equal_shape([among_positives, among_all])
    return 1 / (1 + strength * jnp.asarray(among_positives) / (jnp.asarray(among_all) + 1e-8))
