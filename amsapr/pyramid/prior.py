"""How much each term of each feature may matter, judged alone on the training rows."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from amsapr import apr
from amsapr.pyramid.batch import BLOCK, Batch, Targets
from amsapr.pyramid.config import Config
from amsapr.pyramid.head import terms
from amsapr.pyramid.params import Array

_BY_DEGREE = np.array([1.0, 0.49, 0.25], np.float32)  # gentler curves are likelier


class Prior(NamedTuple):
    """For the terms of degrees 1 to 3, `[degrees, features]`.

    Attributes:
        mean: Over the training rows.
        variance: Of the term's weight.
    """

    mean: jax.Array
    variance: jax.Array


class _Summary(NamedTuple):
    mean: jax.Array
    f_ratio: jax.Array
    shrinkage: jax.Array


@partial(jax.jit, static_argnames="config")
def priors(
    config: Config, batch: Batch, trainings: Sequence[Targets], strength: Array | float
) -> list[Prior]:
    """One for each weighting of the batch's rows, all from one pass over its features.

    `strength` is APR's λ.
    """
    weights = jnp.stack([training.weights for training in trainings])
    members = weights[:, None] * batch.targets.classes.T[None]

    def add(number: jax.Array, found: _Summary) -> _Summary:
        block = jax.lax.dynamic_slice_in_dim(batch.features, number * BLOCK, BLOCK)
        put = partial(jax.lax.dynamic_update_slice_in_dim, start_index=number * BLOCK, axis=2)
        summary = _summary(block, members, batch.targets.shares_cause, jnp.float32(strength))
        return jax.tree.map(put, found, summary)

    nothing = jnp.zeros((len(weights), len(_BY_DEGREE), len(batch.features)), jnp.float32)
    found = jax.lax.fori_loop(0, -(-batch.used // BLOCK), add, _Summary(nothing, nothing, nothing))
    merit = found.f_ratio**config.selectivity
    is_real = (jnp.arange(len(batch.features)) < batch.used)[None, None]
    usual = merit.mean(axis=(1, 2), where=is_real)
    # A class of a case or two has a high F-ratio on any noise, so all features keep some weight.
    doubt = jnp.square(config.doubt / _balanced_size(members.sum(axis=2)))
    merit += (doubt * usual)[:, None, None]
    variance = _BY_DEGREE[None, :, None] * found.shrinkage * merit
    return [Prior(*each) for each in zip(found.mean, variance, strict=True)]


def _summary(block: Array, members: Array, shares_cause: Array, strength: Array) -> _Summary:
    """`[weightings, degrees, BLOCK]`, given the `[weightings, classes, rows]` weights."""
    sizes, alike = members.sum(axis=2)[..., None, None], shares_cause[None, :, None, None]
    known, *curves = terms(block)
    counts, sums = _sums(members, [known]), _sums(members, curves)
    mean = sums.sum(axis=1) / jnp.maximum(counts.sum(axis=1), 1e-6)
    centred = sums - mean[:, None] * counts
    between = jnp.square(centred) / jnp.maximum(sizes, 1e-6)
    # What a class's plain squares hold beyond its squares about its own mean.
    excess = mean[:, None] * (sums + centred) + between
    everyone, the_alike = members.sum(axis=1), (members * alike[..., 0]).sum(axis=1)
    squares, alike_squares = _sums(jnp.stack([everyone, the_alike]), [x * x for x in curves])
    within = jnp.maximum(squares - excess.sum(axis=1), 0)
    within_alike = jnp.maximum(alike_squares - (alike * excess).sum(axis=1), 0)
    total = within + between.sum(axis=1)
    among_alike = within_alike / jnp.maximum((alike * sizes).sum(axis=1), 1e-6)
    return _Summary(
        mean=mean,
        f_ratio=between.sum(axis=1) / (within + 0.05 * total + 1e-6),
        shrinkage=apr.shrinkage(among_alike, total / sizes.sum(axis=1), strength),
    )


def _sums(weights: Array, curves: list[jax.Array]) -> jax.Array:
    """`[..., rows]` weighted sums of each `[BLOCK, rows]` curve, as `[..., curves, BLOCK]`."""
    # Stacking the curves first would be several times slower.
    flat = weights.reshape(-1, weights.shape[-1])
    sums = [jnp.einsum("wr,fr->wf", flat, x, precision="highest") for x in curves]
    return jnp.stack(sums, axis=1).reshape(*weights.shape[:-1], len(curves), -1)


def _balanced_size(sizes: jax.Array) -> jax.Array:
    """The number of cases, evenly spread over the last axis's classes, that would tell as much."""
    rarity = jnp.sum(1 / jnp.maximum(sizes, 1e-6), axis=-1, where=sizes > 0)
    return jnp.square((sizes > 0).sum(axis=-1)) / rarity
