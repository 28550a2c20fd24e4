"""What filters pooled over time cannot see: where things happen, and how channels move together."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from amsapr.pyramid.levels import Level
from amsapr.pyramid.pooling import root

SEGMENTS = (32, 8, 2, 1)
_MOST_PAIRS = 2048


class Statistics(NamedTuple):
    """The features of one part of a series."""

    mean: jax.Array
    maximum: jax.Array
    minimum: jax.Array
    roughness: jax.Array


_MERGES = jnp.mean, jnp.max, jnp.min, jnp.mean


def profile(levels: Sequence[Level]) -> jax.Array:
    """Statistics of equal parts of each series.

    `[cases, scales, sum(SEGMENTS), statistics, channels]`.
    """
    finest = (jax.vmap(_finest)(level) for level in levels)
    parts = []
    for merge, by_level in zip(_MERGES, zip(*finest, strict=True), strict=True):
        x = jnp.stack(by_level, axis=1)
        merged = [merge(x.reshape(*x.shape[:2], n, -1, x.shape[3]), axis=3) for n in SEGMENTS]
        parts.append(jnp.concatenate(merged, axis=2))
    return jnp.stack(parts, axis=3)


def _finest(level: Level) -> Statistics:
    """Of one case, `[SEGMENTS[0], channels]`, from evenly spaced samples of each part."""
    (time, channels), parts = level.real.shape, SEGMENTS[0]
    each = -(-level.extents // parts)
    # Sample `i` of part `j` is at `length * (j + (i + ½) / each) / parts`, reckoned within 32 bits.
    i = np.arange(-(-time // parts) + 1, dtype=np.int32)[:, None]
    whole, rest = jnp.divmod(level.lengths, each)
    within = (2 * i + 1) * whole + jnp.int32(((2 * i + 1) * jnp.float32(rest) + 0.5) / each)
    picks = (2 * level.lengths * np.arange(parts, dtype=np.int32)[None] + within) // (2 * parts)
    x = level.values[:, :channels].at[jnp.minimum(picks, level.lengths - 1)].get(mode="clip")
    counted = i[:-1, :, None] < each
    return Statistics(
        mean=jnp.sum(x[:-1], axis=0, where=counted) / each,
        maximum=jnp.max(x[:-1], axis=0, where=counted, initial=-jnp.inf),
        minimum=jnp.min(x[:-1], axis=0, where=counted, initial=jnp.inf),
        roughness=jnp.sum(jnp.abs(x[1:] - x[:-1]), axis=0, where=counted) / each,
    )


def pairs(channels: int) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of channels whose coupling is measured: all, or with very many the nearest."""
    first, second = np.triu_indices(channels, 1)
    nearest = np.argsort(second - first, kind="stable")[:_MOST_PAIRS]
    return first[nearest], second[nearest]


def coupling(levels: Sequence[Level]) -> jax.Array:
    """The correlation of the steps of each of `pairs`. `[cases, scales, pairs]`."""
    channels = levels[0].real.shape[2]
    steps = [jnp.diff(x.values[..., :channels], axis=1) * x.real[:, 1:] for x in levels]
    products = jnp.stack([jnp.einsum("cti,ctj->cij", x, x, precision="highest") for x in steps], 1)
    size = root(jnp.diagonal(products, axis1=2, axis2=3)) + 1e-9
    first, second = pairs(channels)
    return products[..., first, second] / size[..., first] / size[..., second]
