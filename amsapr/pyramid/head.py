"""The head: a gentle curve of each feature, summed."""

import jax
import jax.numpy as jnp

from amsapr.pyramid.params import Array, Head


def terms(z: Array) -> jax.Array:
    """Chebyshev polynomials of degrees 0 to 3, all zero where `z` is NaN. `[...] -> [terms, ...]`.

    `z` is first squashed into (-1, 1), so that no outlier can outvote the rest.
    """
    known = ~jnp.isnan(z)
    z = jnp.clip(1.3 * jnp.where(known, z, 0), -1e6, 1e6)
    u = z * jax.lax.rsqrt(1 + z * z)
    curves = jnp.ones_like(u), u, 2 * u * u - 1, u * (4 * u * u - 3)
    return jnp.stack([jnp.where(known, curve, 0) for curve in curves])


def logits(head: Head, features: Array) -> jax.Array:
    """`[cases, features] -> [cases, classes]`."""
    curves = terms(_standardised(head, features))
    by_term = jnp.einsum("tcf,tfk->tck", curves, head.weights, precision="highest")
    return by_term.sum(axis=0) + head.bias[None]


def shares(head: Head, features: Array) -> jax.Array:
    """Each feature's part in the sum of the head's logits. `[cases, features]`."""
    return (terms(_standardised(head, features)) * head.weights.sum(axis=2)[:, None]).sum(axis=0)


def _standardised(head: Head, features: Array) -> jax.Array:
    # An unknown feature must not reach the arithmetic, or the gradient would be NaN as well.
    known = ~jnp.isnan(features)
    z = (jnp.where(known, features, 0) - head.centre[None]) / head.spread[None]
    return jnp.where(known, z, jnp.nan)
