"""Shapes taken from the training signals, and how well each matches a series at any place."""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from amsapr.pyramid.filters import WIDTH
from amsapr.pyramid.params import Templates
from amsapr.pyramid.pooling import root
from amsapr.pyramid.tiles import BLOCK, Tiles

_SHAPES = 128  # at each scale
_GROUPS, _SLOTS = 8, 3  # with several channels
_CLOSE = 0.8  # correlation
_NOISE = 1e-4  # a stretch flatter than this matches nothing


class Statistics(NamedTuple):
    """The features of one template."""

    mismatch: jax.Array  # where it matches best
    frequency: jax.Array  # of close matches


def draw(patches: np.ndarray, cases: np.ndarray, rng: np.random.Generator) -> Templates:
    """One scale's templates, from `[channels, count, WIDTH]` patches of the `[count]` cases.

    Each is the mean of a patch and its nearest in another case, so none is a piece of a case.
    """
    channels, count, _ = patches.shape
    groups, slots = (1, 1) if channels == 1 else (_GROUPS, min(channels, _SLOTS))
    picks, shapes = np.zeros((groups, channels, slots), "f4"), []
    for pick in picks:
        chosen = rng.permutation(channels)[: rng.integers(slots) + 1]
        pick[chosen, np.arange(len(chosen))] = 1
        seen = np.tensordot(patches, pick, (0, 0))
        flat, first = seen.reshape(count, -1), rng.integers(count, size=_SHAPES // groups)
        distances = np.square(flat).sum(axis=1) - 2 * flat[first] @ flat.T
        second = np.where(cases[first, None] == cases, np.inf, distances).argmin(axis=1)
        shape = seen[first] + seen[second]
        shape -= shape.mean(axis=1, keepdims=True)
        shapes.append(shape / (np.linalg.norm(shape, axis=(1, 2), keepdims=True) + 1e-6))
    return Templates(picks, np.array(shapes, "f4"))


def pooled(templates: Templates, tiles: Tiles) -> jax.Array:
    """`[cases, scales, statistics, groups, shapes]`."""
    return _statistics(*tiles.pooled(functools.partial(_measure, templates, tiles)))


def by_block(templates: Templates, tiles: Tiles) -> jax.Array:
    """The same of each block. `[cases, blocks, statistics, groups, shapes]`."""
    return _statistics(*tiles.by_block(functools.partial(_measure, templates, tiles)))


def _measure(templates: Templates, tiles: Tiles, scale: jax.Array, start: jax.Array) -> tuple:
    """Counts of real steps and of close matches, and the best correlation."""
    picks, shapes = (jnp.asarray(x)[scale] for x in templates)
    channels, groups = picks.shape[1], len(picks)
    dot = functools.partial(jnp.einsum, precision="highest")
    x = dot("gcs,tcl->gstl", picks, tiles.samples(start)[:, :channels])
    is_real = dot("gcs,tcl->gtl", picks, jnp.float32(~tiles.is_real(start))) == 0
    patches = jnp.stack([x[:, :, i : i + BLOCK] for i in range(WIDTH)], axis=1)
    patches = patches - sum(jnp.split(patches, WIDTH, axis=1)) / WIDTH
    patches = patches.reshape(groups, -1, *patches.shape[3:])
    energy = sum(jnp.split(patches * patches, patches.shape[1], axis=1))
    unit = jnp.where(is_real[:, None], patches * jax.lax.rsqrt(energy + _NOISE), 0)
    correlations = dot("gmw,gwtl->gmtl", shapes.reshape(groups, -1, unit.shape[1]), unit)
    steps = jnp.unstack(correlations, axis=2)
    count = is_real.sum(axis=1, keepdims=True, dtype=jnp.float32)
    close = sum(jnp.float32(step > _CLOSE) for step in steps)
    return (count, close), jnp.maximum(functools.reduce(jnp.maximum, steps), 0)


def _statistics(sums: tuple[jax.Array, jax.Array], best: jax.Array) -> jax.Array:
    count, close = sums
    mismatch = jnp.sqrt(1.0001 - jnp.maximum(best, 0))
    statistics = jnp.stack(Statistics(mismatch, root(close / jnp.maximum(count, 1))))
    return jnp.where(count[None] > 0, statistics, jnp.nan).transpose(4, 1, 0, 2, 3)
