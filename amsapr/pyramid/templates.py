"""Shapes taken from the training signals, and how well each matches a series at any place."""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from amsapr.pyramid import tiles
from amsapr.pyramid.filters import WIDTH
from amsapr.pyramid.levels import Level
from amsapr.pyramid.loops import when
from amsapr.pyramid.params import Templates
from amsapr.pyramid.pooling import root
from amsapr.pyramid.tiles import Tile, larger, total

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
        seen = np.tensordot(patches[chosen], pick[chosen], (0, 0))
        flat, first = seen.reshape(count, -1), rng.integers(count, size=_SHAPES // groups)
        distances = np.square(flat).sum(axis=1) - 2 * flat[first] @ flat.T
        second = np.where(cases[first, None] == cases, np.inf, distances).argmin(axis=1)
        shape = seen[first] + seen[second]
        shape -= shape.mean(axis=1, keepdims=True)
        shapes.append(shape / (np.linalg.norm(shape, axis=(1, 2), keepdims=True) + 1e-6))
    return Templates(picks, np.array(shapes, "f4"))


def pooled(templates: Templates, level: Level) -> jax.Array:
    """`[statistics, groups, shapes, cases]`, given one scale's templates."""
    return _statistics(*tiles.pooled(_measure, _watching(templates), level))


def by_block(templates: Templates, tile: Tile) -> jax.Array:
    """The same of each block of a tile. `[statistics, groups, shapes, lanes]`."""
    return _statistics(*_measure(_watching(templates), tile))


def _watching(templates: Templates) -> tuple[jax.Array, Templates]:
    """The few channels that the templates watch, and the templates as of those alone."""
    groups, channels, slots = templates.channels.shape
    _, watched = jax.lax.top_k(templates.channels.sum(axis=(0, 2)), min(channels, groups * slots))
    return watched, templates._replace(channels=templates.channels[:, watched])


def _measure(watching: tuple[jax.Array, Templates], tile: Tile) -> tuple:
    """Counts of real steps and of close matches, and the best correlation."""
    watched, (picks, shapes) = watching
    dot = functools.partial(jnp.einsum, precision="highest")
    x = dot("gcs,ct->gst", picks, tile.samples(watched))
    is_real = dot("gc,ct->gt", picks.sum(axis=2), jnp.float32(~tile.is_real(watched)))[:, None] == 0
    gain = when(is_real.any(), _gain, x, is_real)
    steps = tiles.steps(when(is_real.any(), _correlations, x, gain, shapes))
    close = total(jnp.float32(step > _CLOSE) for step in steps)
    return (tiles.count(is_real), close), functools.reduce(larger, steps)


def _gain(x: jax.Array, is_real: jax.Array) -> jax.Array:
    """One over the length of each patch, once every slot is centred. `[groups, 1, steps]`."""
    shifts = tiles.shifts(x)
    mean = total(shifts) / WIDTH
    by_slot = total(jnp.square(shifted - mean) for shifted in shifts)
    energy = total(jnp.split(by_slot, x.shape[1], axis=1))
    return jnp.where(is_real, jax.lax.rsqrt(energy + _NOISE), 0)


def _correlations(x: jax.Array, gain: jax.Array, shapes: jax.Array) -> jax.Array:
    """`[groups, shapes, steps]`.

    A shape has zero mean, so taking a patch's middle sample from it changes only the rounding.
    """
    products, middle = [], WIDTH // 2
    for slot in range(x.shape[1]):
        shifts = tiles.shifts(x[:, slot, None])
        for tap in (*range(middle), *range(middle + 1, WIDTH)):
            products.append((shifts[tap] - shifts[middle]) * shapes[:, :, tap, slot, None])
    return gain * total(products)


def _statistics(sums: tuple[jax.Array, jax.Array], best: jax.Array) -> jax.Array:
    count, close = sums
    mismatch = jnp.sqrt(1.0001 - jnp.maximum(best, 0))
    statistics = Statistics(mismatch, root(close / jnp.maximum(count, 1)))
    return jnp.stack([jnp.where(count > 0, x, jnp.nan) for x in statistics])
