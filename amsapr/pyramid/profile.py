"""What filters pooled over time cannot see: where things happen, and how channels move together."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from amsapr.pyramid.levels import BLOCK, Level
from amsapr.pyramid.loops import repeat, when
from amsapr.pyramid.pooling import root

SEGMENTS = (32, 8, 2, 1)
_MOST_PAIRS = 2048


class Statistics(NamedTuple):
    """The features of one part of a series."""

    mean: jax.Array
    maximum: jax.Array
    minimum: jax.Array
    roughness: jax.Array


def profile(level: Level) -> jax.Array:
    """Statistics of equal parts of each series. `[sum(SEGMENTS), statistics, channels, cases]`."""
    channels, time, cases = level.real.shape
    zeros = jnp.zeros((SEGMENTS[0], channels, level.blocks, cases), jnp.float32)
    first = Statistics(zeros, zeros - jnp.inf, zeros + jnp.inf, zeros)
    steps = SEGMENTS[0] * level.blocks
    count = -(-level.extents.max() // steps)
    by_block = repeat(_add_samples, -(-time // steps), count, level, first)
    parts = []
    for merge, finest in zip(_MERGES, by_block, strict=True):
        merged = [merge(finest.reshape(n, -1, *finest.shape[1:]), axis=(1, 3)) for n in SEGMENTS]
        parts.append(jnp.concatenate(merged))
    return jnp.stack(parts, axis=1)


_MERGES: tuple[Callable[..., jax.Array], ...] = jnp.mean, jnp.max, jnp.min, jnp.mean


def _add_samples(level: Level, index: jax.Array, so_far: Statistics) -> Statistics:
    """Takes in the next `level.blocks` of the evenly spaced samples of each finest part."""
    parts, blocks = SEGMENTS[0], level.blocks
    i = (index * blocks + np.arange(blocks + 1, dtype="i4"))[None, None, :, None]
    length, each = (x[None, None, None] for x in (level.lengths, -(-level.extents // parts)))
    # Sample `i` of part `j` is at `length * (j + (i + ½) / each) / parts`, reckoned within 32 bits.
    whole, rest = jnp.divmod(length, each)
    within = (2 * i + 1) * whole + jnp.int32(((2 * i + 1) * jnp.float32(rest) + 0.5) / each)
    picks = (2 * length * np.arange(parts, dtype="i4")[:, None, None, None] + within) // (2 * parts)
    channels = np.arange(len(level.real), dtype="i4")[None, :, None, None]
    is_counted = i[:, :, :-1] < each
    samples = when(
        is_counted.any(), Level.values_at, level, channels, jnp.minimum(picks, length - 1)
    )
    x, following = samples[:, :, :-1], samples[:, :, 1:]
    weight = is_counted * (blocks / jnp.float32(each))
    return Statistics(
        mean=so_far.mean + weight * x,
        maximum=jnp.where(is_counted & (x > so_far.maximum), x, so_far.maximum),
        minimum=jnp.where(is_counted & (x < so_far.minimum), x, so_far.minimum),
        roughness=so_far.roughness + weight * jnp.abs(following - x),
    )


def pairs(channels: int) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of channels whose coupling is measured: all, or with very many the nearest."""
    first, second = np.triu_indices(channels, 1)
    nearest = np.argsort(second - first, kind="stable")[:_MOST_PAIRS]
    return first[nearest], second[nearest]


def coupling(level: Level) -> jax.Array:
    """The correlation of the steps of each of `pairs`. `[pairs, cases]`."""
    channels, time, cases = level.real.shape
    run = min(time // 2, 4 * BLOCK * level.blocks)

    def add_products(level: Level, index: jax.Array, so_far: jax.Array) -> jax.Array:
        rows = np.arange(channels, dtype="i4")[:, None, None]
        steps = (index * run + np.arange(-1, run, dtype="i4"))[None, :, None]
        x = jnp.diff(level.values_at(rows, steps), axis=1) * level.real_at(rows, steps[:, 1:])
        return so_far + jnp.einsum("itc,jtc->cij", x, x, precision="highest")

    products = level.walk(add_products, run, level, jnp.zeros((cases, channels, channels), "f4"))
    size = root(jnp.diagonal(products, axis1=1, axis2=2)) + 1e-9
    first, second = pairs(channels)
    return (products[:, first, second] / size[:, first] / size[:, second]).T
