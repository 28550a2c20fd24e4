"""A series at other scales: crops, the levels of a pyramid, and the windows that cover it."""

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


def halve(x: ArrayLike) -> jax.Array:
    """The next level of a pyramid. `[time, channels] -> [ceil(time / 2), channels]`.

    Smoothing with [1, 3, 3, 1] / 8 first keeps fast tones from aliasing into slow ones.
    """
    chex.assert_rank(x, 2)
    x = jnp.asarray(x)
    x = jnp.pad(x, ((1, 1 + len(x) % 2), (0, 0)), mode="edge")
    return 0.375 * (x[1:-1:2] + x[2::2]) + 0.125 * (x[:-2:2] + x[3::2])


def hold(x: ArrayLike, length: ArrayLike) -> jax.Array:
    """`x`, with the last of its first `length` samples held from there on. `[time, channels]`."""
    chex.assert_rank([x, length], [2, 0])
    x = jnp.asarray(x)
    last = jax.lax.dynamic_slice_in_dim(x, jnp.maximum(length, 1) - 1, 1)
    return jnp.where(jnp.arange(len(x))[:, None] < length, x, last)


def bridge(x: ArrayLike) -> jax.Array:
    """Each run of NaN as a straight line, level at either end. `[time, channels]`.

    A channel with no values becomes zeros.
    """
    chex.assert_rank(x, 2)
    known, time = ~jnp.isnan(x), jnp.arange(jnp.shape(x)[0])[:, None]
    before = jax.lax.cummax(jnp.where(known, time, -1))
    after = jax.lax.cummin(jnp.where(known, time, len(time)), reverse=True)
    before = jnp.where(before < 0, after, before)
    after = jnp.where(after == len(time), before, after)
    values = jnp.where(known, x, 0)
    left, right = (jnp.take_along_axis(values, i, axis=0, mode="clip") for i in (before, after))
    return left + (right - left) * (time - before) / jnp.maximum(after - before, 1)


# The next two use operators alone, so that they serve the host's int64 as well as tracers.


def window_count(steps: Whole, span: Whole | int) -> Whole:
    """The fewest windows of `span` samples that cover `steps` samples."""
    return (steps + span - 1) // span  # type: ignore[operator, return-value]


def window_start(index: Whole, steps: Whole | int, span: Whole | int) -> Whole:
    """Where window `index` of that cover starts, with the overlap spread evenly. AMS paper, 4.1."""
    count = window_count(steps, span)
    overlap, joints = count * span - steps, count - 1 + (count == 1)  # type: ignore[operator]
    return index * span - index * overlap // joints  # type: ignore[operator, return-value]
