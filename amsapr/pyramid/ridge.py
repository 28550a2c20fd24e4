"""The head in closed form: ridge regression with a column for each class.

It keeps the terms of the highest prior variance, and works in the dual, on one Gram matrix between
cases that all classes share.
"""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.linalg import cho_solve

from amsapr.pyramid.batch import Batch, Targets
from amsapr.pyramid.config import Config
from amsapr.pyramid.head import terms
from amsapr.pyramid.params import Array
from amsapr.pyramid.prior import Prior, over_classes

_DESIGN_SIZE, _MOST_TERMS = 1 << 21, 1 << 15


class Kept(NamedTuple):
    """The terms of a head, as `[terms]` arrays. The degrees count from 0 for the linear one."""

    degree: jax.Array
    feature: jax.Array
    mean: jax.Array
    deviation: jax.Array


class Solution(NamedTuple):
    """With a leading axis for `config.ridges`.

    Attributes:
        weights: `[ridges, terms, classes]`, of the design's values.
        scores: `[ridges, rows, classes]`.
        agreement: `[ridges, terms]`, each term's part in the covariance of the held-out scores
            with the truth.
    """

    weights: jax.Array
    scores: jax.Array
    agreement: jax.Array


@partial(jax.jit, static_argnames="config")
def design(config: Config, batch: Batch, prior: Prior, gains: Array) -> tuple[Kept, jax.Array]:
    """The terms to keep of a batch's features, and their `[terms, rows]` values.

    The values are centred, and scaled by their prior deviation. `gains`, `[features]`, multiply the
    prior variances.
    """
    variance, place = _largest((prior.variance * gains[None]).ravel(), _term_count(config, batch))
    degree, feature = jnp.divmod(place, len(batch.features))
    mean, deviation = prior.mean.ravel()[place], jnp.sqrt(variance)
    known, linear, square, cube = terms(batch.squashed(feature))
    curve = jnp.where(degree[:, None] == 0, linear, jnp.where(degree[:, None] == 1, square, cube))
    values = deviation[:, None] * (curve - mean[:, None] * known)
    return Kept(degree, feature, mean, deviation), values


@partial(jax.jit, static_argnames="config")
def solve(config: Config, values: Array, training: Targets, held_out: Targets) -> Solution:
    """The heads of `config.ridges`, on a design's `values`.

    The ridge grows with the share of the cases trained on, so that a fold's scores are on the scale
    of the final fit's.
    """
    gram, root = _gram(values), jnp.sqrt(training.weights)[:, None]
    size = _dot(training.weights, jnp.diagonal(gram)) / training.classes.sum() + 1e-20
    inner, wanted = root * gram * root.T / size, root * _centred(training)

    def dual(ridge: jax.Array) -> jax.Array:
        # Transposing what is symmetric costs nothing, and gives LAPACK the order that it wants.
        ridged = (inner + ridge * jnp.eye(len(gram), dtype="f4")).T
        factor = jax.lax.linalg.cholesky(ridged, symmetrize_input=False)
        return root * cho_solve((factor, True), wanted) / size

    duals = jax.lax.map(dual, jnp.array(config.ridges, np.float32))
    truth = held_out.weights[:, None] * _centred(held_out)
    columns = jnp.concatenate([duals, truth[None]])
    # With the terms last, jaxlib 0.10.2 would get the agreement wrong: it mishandles the sum of
    # a broadcast product whose last axis is long.
    products = jnp.einsum("tr,nrk->ntk", values, columns, precision="highest")
    weights, covariance = products[:-1], products[-1:]
    scores = jnp.einsum("sr,nrk->nsk", gram, duals, precision="highest")
    return Solution(weights, scores, over_classes(weights * covariance, 2))


def head_weights(kept: Kept, weights: Array, features: int) -> jax.Array:
    """From `[terms, classes]` weights of the design, those of a `Head` with so many features."""
    own = jnp.concatenate([kept.deviation[:, None] * weights, kept.mean[:, None]], axis=1)
    every = jnp.zeros((3, features, own.shape[1]), own.dtype)
    every = every.at[kept.degree, kept.feature].set(own, mode="drop")
    curves, means = every[..., :-1], every[..., -1:]
    return jnp.concatenate([-(means * curves).sum(axis=0, keepdims=True), curves])


def _gram(values: Array) -> jax.Array:
    """`values.T @ values`. It is symmetric, so a large one is worked out in parts, each once."""
    rows = values.shape[1]
    parts = jnp.split(values, 1 if rows < 256 else 2 if rows < 1024 else 4, axis=1)
    lower = [[_dot(a.T, b) for b in parts[: i + 1]] for i, a in enumerate(parts)]
    upper = [[row[i].T for row in lower[i + 1 :]] for i in range(len(parts))]
    return jnp.block([left + right for left, right in zip(lower, upper, strict=True)])


def _term_count(config: Config, batch: Batch) -> int:
    features, rows = batch.features.shape
    # Few cases rank the terms poorly and make a cheap Gram matrix, so they keep more of them.
    count = max(config.terms, _DESIGN_SIZE // rows)
    if batch.targets.classes.shape[1] > 2:  # on many channels, each contrast needs its own terms
        count = max(count, min(features // 2 - config.terms, _MOST_TERMS))
    return count


def _largest(x: jax.Array, count: int) -> tuple[jax.Array, jax.Array]:
    """Values and their places. All are kept where sorting would cost more than it saves."""
    return (
        (x, jnp.arange(len(x), dtype=jnp.int32)) if len(x) <= 2 * count else jax.lax.top_k(x, count)
    )


def _centred(targets: Targets) -> Array:
    return targets.classes - _dot(targets.weights, targets.classes)[None] / targets.weights.sum()


def _dot(a: Array, b: Array) -> jax.Array:
    # Accelerators' default rounding would leave the Gram matrices indefinite.
    return jnp.matmul(a, b, precision="highest")
