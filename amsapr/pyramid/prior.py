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
from amsapr.pyramid.loops import when
from amsapr.pyramid.params import Array

_BY_DEGREE = np.array([1.0, 0.49, 0.25], np.float32)  # gentler curves are likelier
_HARDEST = 0.003  # no contrast between classes counts as harder than this share of the easiest


class Prior(NamedTuple):
    """For the terms of degrees 1 to 3, `[degrees, features]`.

    Attributes:
        mean: Over the training rows.
        variance: Of the term's weight.
    """

    mean: jax.Array
    variance: jax.Array


class _Summary(NamedTuple):
    """Of each term, `[weightings, degrees, features]`.

    Attributes:
        contrast: With an axis of classes after the first: how far each class's mean stands out.
            The squares add up to the F-ratio.
    """

    mean: jax.Array
    contrast: jax.Array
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

    summary = partial(_summary, members, batch.targets.shares_cause, jnp.float32(strength))
    whitening = None
    if members.shape[1] > 2:
        sample = jnp.int32((np.arange(BLOCK, dtype="f4") + 0.5) * (batch.used / BLOCK))
        whitening = _whitening(summary(batch.squashed(sample)).contrast)

    def add(number: jax.Array, found: tuple) -> tuple:
        features = number * BLOCK + np.arange(BLOCK, dtype="i4")
        block = when(features[0] < batch.used, batch.squashed, features)
        mean, contrast, shrinkage = summary(block)
        is_used = (features < batch.used)[None, None]
        merit = jnp.where(is_used, _f_ratio(contrast, whitening), 0) ** config.selectivity
        put = partial(jax.lax.dynamic_update_slice_in_dim, start_index=number * BLOCK, axis=2)
        return jax.tree.map(put, found, (mean, merit, jnp.where(is_used, shrinkage, 0)))

    nothing = jnp.zeros((len(weights), len(_BY_DEGREE), len(batch.features)), jnp.float32)
    blocks = -(-batch.used // BLOCK)
    mean, merit, shrinkage = jax.lax.fori_loop(0, blocks, add, (nothing, nothing, nothing))
    usual = merit.sum(axis=(1, 2)) / (len(_BY_DEGREE) * batch.used)
    # A class of a case or two has a high F-ratio on any noise, so all features keep some weight.
    doubt = jnp.square(config.doubt / _balanced_size(members.sum(axis=2)))
    merit += (doubt * usual)[:, None, None]
    variance = _BY_DEGREE[None, :, None] * shrinkage * merit
    return [Prior(*each) for each in zip(mean, variance, strict=True)]


def _summary(members: Array, shares_cause: Array, strength: Array, block: Array) -> _Summary:
    """Of one block, given the `[weightings, classes, rows]` weights."""
    sizes, alike = members.sum(axis=2)[..., None, None], shares_cause[None, :, None, None]
    known, *curves = terms(block)
    counts, sums = _sums(members, [known]), _sums(members, curves)
    mean = over_classes(sums) / jnp.maximum(over_classes(counts), 1e-6)
    centred = sums - mean[:, None] * counts
    apart = centred * jax.lax.rsqrt(jnp.maximum(sizes, 1e-6))
    between = jnp.square(apart)
    # What a class's plain squares hold beyond its squares about its own mean.
    excess = mean[:, None] * (sums + centred) + between
    everyone, the_alike = members.sum(axis=1), (members * alike[..., 0]).sum(axis=1)
    squares, alike_squares = _sums(jnp.stack([everyone, the_alike]), [x * x for x in curves])
    within = jnp.maximum(squares - over_classes(excess), 0)
    within_alike = jnp.maximum(alike_squares - over_classes(alike * excess), 0)
    total = within + over_classes(between)
    among_alike = within_alike / jnp.maximum((alike * sizes).sum(axis=1), 1e-6)
    return _Summary(
        mean=mean,
        contrast=apart * jax.lax.rsqrt(within + 0.05 * total + 1e-6)[:, None],
        shrinkage=apr.shrinkage(among_alike, total / sizes.sum(axis=1), strength),
    )


def _whitening(contrast: jax.Array) -> jax.Array:
    """`[weightings, classes, classes]`, which evens out the contrasts of a sample of terms.

    Otherwise the many terms that part the easy classes would crowd out the few that part the hard.
    """
    weight = _BY_DEGREE[None, :, None] * jnp.linalg.norm(contrast, axis=1)
    scatter = jnp.einsum(
        "wjdf,wkdf->wjk", contrast * weight[:, None], contrast, precision="highest"
    )
    scatter /= jnp.linalg.norm(scatter, axis=(1, 2), keepdims=True) + 1e-20
    return jnp.linalg.inv(scatter + _HARDEST * jnp.eye(contrast.shape[1], dtype="f4")[None])


def _f_ratio(contrast: jax.Array, whitening: jax.Array | None) -> jax.Array:
    if whitening is None:
        return over_classes(jnp.square(contrast))
    evened = jnp.einsum("wjk,wkdf->wjdf", whitening, contrast, precision="highest")
    return jnp.maximum(over_classes(evened * contrast), 0)


def _sums(weights: Array, curves: list[jax.Array]) -> jax.Array:
    """`[..., rows]` weighted sums of each `[BLOCK, rows]` curve, as `[..., curves, BLOCK]`."""
    # Stacking the curves first would be several times slower.
    flat = weights.reshape(-1, weights.shape[-1])
    sums = [jnp.einsum("wr,fr->wf", flat, x, precision="highest") for x in curves]
    return jnp.stack(sums, axis=1).reshape(*weights.shape[:-1], len(curves), -1)


def over_classes(x: Array, axis: int = 1) -> jax.Array:
    """The sum. XLA's own is slow over so few as two."""
    return jnp.add(*jnp.unstack(x, axis=axis)) if x.shape[axis] == 2 else jnp.sum(x, axis)


def _balanced_size(sizes: jax.Array) -> jax.Array:
    """The number of cases, evenly spread over the last axis's classes, that would tell as much."""
    rarity = jnp.sum(1 / jnp.maximum(sizes, 1e-6), axis=-1, where=sizes > 0)
    return jnp.square((sizes > 0).sum(axis=-1)) / rarity
