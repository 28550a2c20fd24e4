"""The closed-form head: ridge regression on a gentle curve of each feature.

It works in the dual, on Gram matrices between cases that are summed over blocks of `COLUMNS`
features, so only the padded number of cases decides what is compiled.
"""

from functools import partial
from typing import NamedTuple

import chex
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.scipy.linalg import cho_factor, cho_solve

from amsapr import ams
from amsapr.pyramid.levels import Array

COLUMNS = 1152  # holds one scale of a one-channel signal
RIDGES = (0.03, 0.3, 3.0, 30.0)  # relative to the mean eigenvalue
SHARPNESS = (0.0, 1.5)  # every feature alike, and features weighted by how well each separates
_TERM_WEIGHTS = (1.0, 0.7, 0.5)
_PHI_OPTIMIZER, _PHI_STEPS = optax.sgd(1.0), 20


class Fold(NamedTuple):
    """`[rows]` masks. Rows that are not trained on, padding among them, are still scored."""

    is_positive: Array
    is_training: Array


class Head(NamedTuple):
    """Each feature's share of the score is `weights · terms((x - centre) / spread) - offset`."""

    centre: Array  # [features]
    spread: Array  # [features]
    weights: Array  # [terms, features]
    offset: Array  # [features]


def terms(z: Array) -> list[Array]:
    """Chebyshev polynomials of `z` squashed into (-1, 1): no outlier can outvote the rest."""
    z = jnp.clip(1.3 * z, -1e6, 1e6)
    u = z * jax.lax.rsqrt(1 + z * z)
    return [u, 2 * u * u - 1, u * (4 * u * u - 3)]


@jax.jit
def shares(head: Head, features: Array) -> Array:
    """Each feature's part in one case's score; an unknown feature has none. `[features]`."""
    curve = terms((features - head.centre) / head.spread)
    share = sum(weight * term for weight, term in zip(head.weights, curve, strict=True))
    return jnp.where(jnp.isnan(features), 0, share - head.offset)


@jax.jit
def scores(head: Head, features: Array) -> Array:
    """`[cases, features] -> [cases]`."""
    return jax.vmap(shares, (None, 0))(head, features).sum(axis=1)


@partial(jax.jit, donate_argnums=0)
def add_grams(total: Array, block: Array, fold: Fold, strength: Array, weight: Array) -> Array:
    """Adds a `[rows, COLUMNS]` block of standardised features to `[sharpness, rows, rows]`."""
    design, _, gains = _design(block, fold, strength)
    return total + jnp.stack([_dot(design * gain[None], design.T) for gain in weight * gains])


@jax.jit
def solve(grams: Array, fold: Fold, cases: Array) -> tuple[Array, Array]:
    """Dual weights and every row's score, both `[sharpness, ridges, rows]`.

    The ridge grows with the share of the `cases` trained on, so that a fold's scores are on the
    scale of the final fit's.
    """
    chex.assert_rank(grams, 3)
    mask = fold.is_training.astype(jnp.float32)
    targets = mask * (fold.is_positive - jnp.sum(mask * fold.is_positive) / mask.sum())

    def one(gram: Array, ridge: Array) -> tuple[Array, Array]:
        inner = gram * jnp.outer(mask, mask)
        size = jnp.trace(inner) / cases + 1e-20
        factor = cho_factor(inner / size + ridge * jnp.eye(len(gram)), lower=True)
        dual = cho_solve(factor, targets) / size
        return dual, _dot(gram, dual)

    return jax.vmap(lambda gram: jax.vmap(partial(one, gram))(jnp.array(RIDGES)))(grams)


@jax.jit
def scores_by_scale(grams: Array, fold: Fold, cases: Array) -> Array:
    """Each scale's own scores. `[scales, …] -> [scales, sharpness, ridges, rows]`."""
    return jax.vmap(lambda gram: solve(gram, fold, cases)[1])(grams)


@jax.jit
def weights(block: Array, fold: Fold, strength: Array, duals: Array) -> tuple[Array, Array]:
    """From `[sharpness, rows]` duals, a block's `[terms, COLUMNS]` weights and its offsets."""
    design, mean, gains = _design(block, fold, strength)
    primal = (gains * _dot(duals, design)).sum(axis=0)
    return primal.reshape(-1, COLUMNS), (primal * mean).reshape(-1, COLUMNS).sum(axis=0)


@jax.jit
def learn_phi(losses: Array, temperature: Array) -> Array:
    """AMS: φ descends the expected held-out loss of the scales, and stops well short of one."""

    def step(state: tuple[Array, optax.OptState], _: None) -> tuple[tuple, None]:
        phi, opt_state = state
        gradient = jax.grad(ams.expected_loss)(phi, losses, temperature)
        updates, opt_state = _PHI_OPTIMIZER.update(gradient, opt_state)
        return (optax.apply_updates(phi, updates), opt_state), None

    phi = ams.init(len(losses))
    return jax.lax.scan(step, (phi, _PHI_OPTIMIZER.init(phi)), length=_PHI_STEPS)[0][0]


def _design(block: Array, fold: Fold, strength: Array) -> tuple[Array, Array, Array]:
    """The centred terms, their training means, and their prior variances for each sharpness."""
    known = jnp.tile(~jnp.isnan(block), len(_TERM_WEIGHTS))
    design = jnp.where(known, jnp.concatenate(terms(block), axis=1), 0)
    classes = jnp.stack([fold.is_training & fold.is_positive, fold.is_training & ~fold.is_positive])
    classes = classes.astype(jnp.float32)
    mean = _dot(classes.sum(axis=0), design) / jnp.maximum(_dot(classes.sum(axis=0), known), 1)
    design = jnp.where(known, design - mean[None], 0)
    counts = classes.sum(axis=1, keepdims=True)
    means, squares = (_dot(classes / counts, x) for x in (design, design * design))
    variances = jnp.maximum(squares - means * means, 0)
    within, total = ((x * counts).sum(axis=0) / counts.sum() for x in (variances, squares))
    separation = jnp.square(means[0] - means[1]) / (within + 0.05 * total + 1e-8)
    # APR, in closed form: a weight pays λ times the variance of its activation over the positives.
    prior = np.repeat(np.square(_TERM_WEIGHTS), COLUMNS) / (
        1 + strength * variances[0] / (total + 1e-8)
    )
    return design, mean, jnp.stack([prior * separation**power for power in SHARPNESS])


def _dot(a: Array, b: Array) -> Array:
    # Accelerators' default rounding would leave the Gram matrices indefinite.
    return jnp.matmul(a, b, precision="highest")
