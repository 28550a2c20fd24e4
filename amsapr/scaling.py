"""Crops of a series at a scale, and the windows that cover a series."""

from typing import TypeVar

import chex
import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

Whole = TypeVar("Whole", bound=ArrayLike)


def strided(
    x: ArrayLike, start: ArrayLike, scale: ArrayLike, *, length: int, offset: ArrayLike = 0
) -> jax.Array:
    """Sample `offset` of every `scale` from `start` on; zero where that lies outside `x`.

    `[time, channels] -> [length, channels]`. All but `length` may be traced. AMS paper, 3.2.
    """
    chex.assert_rank([x, start, scale, offset], [2, 0, 0, 0])
    rows = start + offset + scale * jnp.arange(length)
    return jnp.asarray(x).at[rows].get(mode="fill", fill_value=0, wrap_negative_indices=False)


def mean(
    x: ArrayLike, start: ArrayLike, scale: ArrayLike, *, length: int, max_scale: int
) -> jax.Array:
    """The mean of every `scale` samples from `start` on, of those inside `x`; zero if none is.

    `[time, channels] -> [length, channels]`. `start` and `scale` may be traced; a `scale` above
    `max_scale` gives NaN. AMS paper, 3.2.
    """
    chex.assert_rank([x, start, scale], [2, 0, 0])
    x, offsets = jnp.asarray(x), jnp.arange(max_scale)[None, :]
    rows = start + scale * jnp.arange(length)[:, None] + offsets
    counted = ((offsets < scale) & (rows >= 0) & (rows < len(x)))[:, :, None]
    blocks = x.at[rows].get(mode="clip").astype(jnp.result_type(x, float))
    means = jnp.where(counted, blocks, 0).sum(1) / jnp.maximum(counted.sum(1), 1)
    return jnp.where(jnp.asarray(scale) <= max_scale, means, jnp.nan)


# The next two use operators alone, so that they serve the host's int64 as well as tracers.


def window_count(steps: Whole, span: Whole | int) -> Whole:
    """The fewest windows of `span` samples that cover `steps` samples."""
    return (steps + span - 1) // span  # type: ignore[operator, return-value]


def window_start(index: Whole, steps: Whole | int, span: Whole | int) -> Whole:
    """Where window `index` of that cover starts, with the overlap spread evenly. AMS paper, 4.1."""
    count = window_count(steps, span)
    overlap, joints = count * span - steps, count - 1 + (count == 1)  # type: ignore[operator]
    return index * span - index * overlap // joints  # type: ignore[operator, return-value]
