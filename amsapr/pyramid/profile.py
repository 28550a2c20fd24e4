"""What filters pooled over time cannot see: where things happen, and how channels move together."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from amsapr.pyramid.levels import Pyramid
from amsapr.pyramid.pooling import root

SEGMENTS = (32, 8, 2, 1)
_MOST_PAIRS = 2048


class Statistics(NamedTuple):
    """The features of one part of a series."""

    mean: jax.Array
    maximum: jax.Array
    minimum: jax.Array
    roughness: jax.Array


_MERGES: tuple[Callable[..., jax.Array], ...] = jnp.mean, jnp.max, jnp.min, jnp.mean


def profile(pyramid: Pyramid) -> jax.Array:
    """Statistics of equal parts of each series.

    `[cases, scales, sum(SEGMENTS), statistics, channels]`.
    """
    channels, times = pyramid.real[0].shape[2], tuple(x.shape[1] for x in pyramid.real)
    values = jnp.concatenate([x[..., :channels] for x in pyramid.values], axis=1)
    finest = jax.vmap(partial(_finest, times))(values, pyramid.lengths, pyramid.extents)
    parts = []
    for merge, x in zip(_MERGES, finest, strict=True):
        merged = [merge(x.reshape(*x.shape[:2], n, -1, channels), axis=3) for n in SEGMENTS]
        parts.append(jnp.concatenate(merged, axis=2))
    return jnp.stack(parts, axis=3)


def _finest(
    times: tuple[int, ...], values: jax.Array, lengths: jax.Array, extents: jax.Array
) -> Statistics:
    """`[scales, SEGMENTS[0], channels]`, from evenly spaced samples of each part of one case.

    `values` holds its levels end to end, and `times` their sizes.
    """
    parts = SEGMENTS[0]
    most = -(-np.array(times) // parts) + 1
    scale = np.repeat(np.arange(len(times)), most)
    i = np.concatenate([np.arange(count, dtype=np.int32) for count in most])[:, None]
    length, each = lengths[scale, None], -(-extents[scale, None] // parts)
    # Sample `i` of part `j` is at `length * (j + (i + ½) / each) / parts`, reckoned within 32 bits.
    whole, rest = jnp.divmod(length, each)
    within = (2 * i + 1) * whole + jnp.int32(((2 * i + 1) * jnp.float32(rest) + 0.5) / each)
    picks = (2 * length * np.arange(parts, dtype=np.int32)[None] + within) // (2 * parts)
    first = (np.cumsum(times) - times)[scale, None]
    x = values.at[first + jnp.minimum(picks, length - 1)].get(mode="clip")
    counted, weight = (i < each)[..., None], ((i < each) / jnp.float32(each))[..., None]
    # As a product, since accelerators add a scatter's terms in no fixed order.
    total = partial(
        jnp.tensordot, np.eye(len(times), dtype="f4")[:, scale], axes=1, precision="highest"
    )
    peak = partial(jax.ops.segment_max, segment_ids=scale, num_segments=len(times))
    return Statistics(
        mean=total(weight * x),
        maximum=peak(jnp.where(counted, x, -jnp.inf)),
        minimum=-peak(jnp.where(counted, -x, -jnp.inf)),
        roughness=total(weight * jnp.abs(jnp.roll(x, -1, axis=0) - x)),
    )


def pairs(channels: int) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of channels whose coupling is measured: all, or with very many the nearest."""
    first, second = np.triu_indices(channels, 1)
    nearest = np.argsort(second - first, kind="stable")[:_MOST_PAIRS]
    return first[nearest], second[nearest]


def coupling(pyramid: Pyramid) -> jax.Array:
    """The correlation of the steps of each of `pairs`. `[cases, scales, pairs]`."""
    channels, levels = pyramid.real[0].shape[2], zip(pyramid.values, pyramid.real, strict=True)
    steps = [jnp.diff(values[..., :channels], axis=1) * real[:, 1:] for values, real in levels]
    products = jnp.stack([jnp.einsum("cti,ctj->cij", x, x, precision="highest") for x in steps], 1)
    size = root(jnp.diagonal(products, axis1=2, axis2=3)) + 1e-9
    first, second = pairs(channels)
    return products[..., first, second] / size[..., first] / size[..., second]
