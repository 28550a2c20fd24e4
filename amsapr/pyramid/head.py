"""The head: a gentle curve of each feature, summed."""

import jax
import jax.numpy as jnp
import numpy as np

from amsapr.pyramid.params import Array, Head

_FEWEST_KEPT = 4096


def squashed(features: Array, centre: Array, spread: Array) -> jax.Array:
    """`[features, cases]` standardised and brought into (-1, 1), so no outlier outvotes the rest.

    NaN stays NaN, but never reaches the arithmetic, or the gradient would be NaN as well.
    """
    known = ~jnp.isnan(features)
    z = (jnp.where(known, features, 0) - centre[:, None]) * (1.3 / spread)[:, None]
    z = jnp.clip(z, -1e6, 1e6)
    return jnp.where(known, z * jax.lax.rsqrt(1 + z * z), jnp.nan)


def terms(squashed: Array) -> list[jax.Array]:
    """Chebyshev polynomials of degrees 0 to 3, all zero where the feature is unknown."""
    known = ~jnp.isnan(squashed)
    u = jnp.where(known, squashed, 0)
    one = known.astype(u.dtype)
    return [one, u, 2 * u * u - one, u * (4 * u * u - 3)]


def logits(head: Head, features: Array) -> jax.Array:
    """`[features, cases] -> [cases, classes]`."""
    pairs = zip(terms(squashed(features, head.centre, head.spread)), head.weights, strict=True)
    by_term = [jnp.einsum("fk,fc->kc", weights, x, precision="highest") for x, weights in pairs]
    return sum(by_term, jnp.asarray(head.bias)[:, None]).T


def pruned(head: Head) -> tuple[Head, np.ndarray | None]:
    """On the host: the head of little more than the features that have weight, and their numbers.

    A head that needs over a quarter of its features stays as it is, with None.
    """
    sizes = np.abs(head.weights).sum(axis=0) @ np.ones(len(head.bias), np.float32)
    used = int(np.count_nonzero(sizes))
    count = max(_FEWEST_KEPT, 1 << used.bit_length())  # few shapes to compile
    if 4 * count > len(sizes):
        return head, None
    kept = np.sort(np.argsort(sizes == 0, kind="stable")[:count]).astype(np.int32)
    centre, spread, weights, bias = map(np.asarray, head)
    return Head(centre[kept], spread[kept], weights.take(kept, axis=1), bias), kept


def shares(head: Head, features: Array) -> jax.Array:
    """Each feature's part in the sum of the head's logits. `[cases, features]`, in and out."""
    curves = jnp.stack(terms(squashed(features.T, head.centre, head.spread)))
    return (curves * head.weights.sum(axis=2, keepdims=True)).sum(axis=0).T
