"""The head in closed form: ridge regression with a column for each class.

It works in the dual, on one Gram matrix between cases that all classes share. That is summed over
blocks of `COLUMNS` features, so only the padded numbers of cases and classes decide what is
compiled.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import chex
import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.linalg import cho_factor, cho_solve

from amsapr import apr
from amsapr.pyramid.config import Config
from amsapr.pyramid.head import terms
from amsapr.pyramid.params import Array, Head

COLUMNS = 1440  # holds one scale of a one-channel signal
_PADDED_ROWS = (32, 64, 128, 192, 256, 384, 512, 768, 1024, 1280, 1536, 1792, 2048)
MOST_ROWS = _PADDED_ROWS[-1]
_MANY_ROWS = 256  # above this, the best third of the terms do as well as all
_TERM_WEIGHTS = np.array([1.0, 0.7, 0.5], np.float32)  # of degrees 1 to 3


class Targets(NamedTuple):
    """Rows of no weight, padding among them, are scored but not trained on.

    Attributes:
        classes: `[rows, classes]`, one-hot.
        weights: `[rows]`.
        shares_cause: `[classes]`, 1 for a class whose cases APR wants alike.
    """

    classes: Array
    weights: Array
    shares_cause: Array


class Batch(NamedTuple):
    """For each scale, `[rows, COLUMNS]` blocks of standardised features; and the targets."""

    blocks: list[list[jax.Array]]
    targets: Targets

    @classmethod
    def of(
        cls,
        head: Head,
        features: Sequence[np.ndarray],
        y: np.ndarray,
        *,
        weights: np.ndarray | None = None,
        ordinary: int | None = None,
    ) -> "Batch":
        """From each scale's `[cases, features]`, and `[cases]` classes numbered from 0."""
        cases, classes = len(y), len(head.bias)
        if cases > MOST_ROWS:
            raise ValueError(f"a batch holds at most {MOST_ROWS} cases, got {cases}")
        if not np.isin(y, np.arange(classes)).all():
            raise ValueError(f"`y` must hold class numbers from 0 to {classes - 1}")
        rows = min(size for size in _PADDED_ROWS if size >= cases)
        blocks, start = [], 0
        for x in features:
            columns = slice(start, start := start + x.shape[1])
            z = np.full((rows, x.shape[1] + -x.shape[1] % COLUMNS), np.nan, np.float32)
            z[:cases, : x.shape[1]] = (x - head.centre[columns]) / head.spread[columns]
            blocks.append(jax.device_put(np.split(z, z.shape[1] // COLUMNS, axis=1)))
        width = min(size for size in (2, 8, 64, 256, max(classes, 1024)) if size >= classes)
        targets = Targets(np.zeros((rows, width), "f4"), np.zeros(rows, "f4"), np.ones(width, "f4"))
        targets.classes[np.arange(cases), np.asarray(y, int)] = 1
        targets.weights[:cases] = 1 if weights is None else weights / weights.mean()
        if ordinary is not None:
            targets.shares_cause[ordinary] = 0
        return cls(blocks, targets)

    def training_on(self, rows: np.ndarray) -> "Batch":
        """The same batch, with all other rows held out."""
        is_training = np.isin(np.arange(len(self.targets.weights)), rows)
        weights = np.where(is_training, self.targets.weights, np.float32(0))
        return self._replace(targets=self.targets._replace(weights=weights))


def gram(config: Config, batch: Batch, scale_weights: Array, strength: Array | float) -> Array:
    """`[rows, rows]`: the scales' Gram matrices, weighted and summed."""
    rows = len(batch.targets.weights)
    total: Array = np.zeros((rows, rows), np.float32)
    for blocks, weight in zip(batch.blocks, scale_weights, strict=True):
        for block in blocks:
            total = _add_gram(config, total, block, batch.targets, strength, weight)
    return total


@partial(jax.jit, static_argnames="config")
def solve(config: Config, gram: Array, targets: Targets) -> tuple[jax.Array, jax.Array]:
    """Dual weights and every row's scores, both `[ridges, rows, classes]`.

    The ridge grows with the share of the cases trained on, so that a fold's scores are on the scale
    of the final fit's.
    """
    chex.assert_rank(gram, 2)
    root = jnp.sqrt(targets.weights)[:, None]
    inner = root * gram * root.T
    size = jnp.trace(inner) / targets.classes.sum() + 1e-20

    def one(ridge: jax.Array) -> tuple[jax.Array, jax.Array]:
        factor = cho_factor(inner / size + ridge * jnp.eye(len(gram), dtype="f4"), lower=True)
        dual = root * cho_solve(factor, root * _centred(targets)) / size
        return dual, _dot(gram, dual)

    return jax.vmap(one)(jnp.array(config.ridges, np.float32))


@partial(jax.jit, static_argnames="config")
def primal(config: Config, block: Array, targets: Targets, strength: Array, dual: Array) -> Array:
    """From `[rows, classes]` dual weights, a block's `[terms, COLUMNS, classes]` weights."""
    design, mean, prior = _design(config, block, targets, strength)
    weights = (prior[:, None] * _dot(design.T, dual)).reshape(len(_TERM_WEIGHTS), COLUMNS, -1)
    constant = -(mean.reshape(-1, COLUMNS, 1) * weights).sum(axis=0, keepdims=True)
    return jnp.concatenate([constant, weights])


@jax.jit
def agreement(block: Array, weights: Array, held_out: Targets) -> jax.Array:
    """`[COLUMNS]`: each feature's part in the covariance of held-out scores with the truth."""
    truth = held_out.weights[:, None] * _centred(held_out)
    covariance = jnp.einsum("trc,rk->tck", terms(block), truth, precision="highest")
    return (covariance * weights).sum(axis=(0, 2))


@partial(jax.jit, static_argnames="config")
def _add_gram(
    config: Config, total: Array, block: Array, targets: Targets, strength: Array, weight: Array
) -> jax.Array:
    design, _, prior = _design(config, block, targets, strength)
    scaled = design * jnp.sqrt(prior)[None]
    if len(block) > _MANY_ROWS:
        scaled = scaled[:, jax.lax.top_k(prior, COLUMNS)[1]]
    return total + jnp.float32(weight) * _dot(scaled, scaled.T)


def _design(
    config: Config, block: Array, targets: Targets, strength: Array
) -> tuple[jax.Array, jax.Array, jax.Array]:
    """The centred terms `[rows, n]`, and `[n]` training means and prior variances."""
    known, *curves = terms(block)
    known, design = jnp.tile(known, len(curves)), jnp.concatenate(curves, axis=1)
    mean = _dot(targets.weights, design) / jnp.maximum(_dot(targets.weights, known), 1e-6)
    design = design - known * mean[None]
    members = targets.weights[:, None] * targets.classes
    sizes = members.sum(axis=0)[:, None]
    sums, squares = _dot(members.T, design), _dot(members.T, design * design)
    between = sums * sums / jnp.maximum(sizes, 1e-6)
    within = jnp.maximum(squares - between, 0)
    total = squares.sum(axis=0)
    f_ratio = between.sum(axis=0) / (within.sum(axis=0) + 0.05 * total + 1e-6)
    alike = targets.shares_cause[:, None]
    among_alike = (alike * within).sum(axis=0) / jnp.maximum((alike * sizes).sum(), 1e-6)
    shrinkage = apr.shrinkage(among_alike, total / sizes.sum(), jnp.float32(strength))
    merit = f_ratio**config.selectivity
    # A class of a case or two has a high F-ratio on any noise, so all features keep some weight.
    is_present = sizes > 0
    balanced_size = is_present.sum() ** 2 / jnp.sum(1 / jnp.maximum(sizes, 1e-6), where=is_present)
    doubt = jnp.square(config.doubt / balanced_size)
    prior = jnp.repeat(_TERM_WEIGHTS**2, COLUMNS) * shrinkage * (merit + doubt * merit.mean())
    if len(block) > _MANY_ROWS:
        best, places = jax.lax.top_k(prior, COLUMNS)
        prior = jnp.zeros_like(prior).at[places].set(best)
    return design, mean, prior


def _centred(targets: Targets) -> Array:
    return targets.classes - _dot(targets.weights, targets.classes)[None] / targets.weights.sum()


def _dot(a: Array, b: Array) -> jax.Array:
    # Accelerators' default rounding would leave the Gram matrices indefinite.
    return jnp.matmul(a, b, precision="highest")
