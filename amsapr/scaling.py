"""A series at other scales: crops, the levels of a pyramid, and the windows that cover it."""

from typing import TypeVar

import chex
import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

Whole = TypeVar("Whole", bound=ArrayLike)
Series = TypeVar("Series", jax.Array, np.ndarray)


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


def linear(x: ArrayLike, start: ArrayLike, scale: ArrayLike, *, length: int) -> jax.Array:
    """The series every `scale` samples from `start` on, read off straight lines between samples.

    `[time, channels] -> [length, channels]`. `scale` may be a fraction, which changes the tempo;
    it and the whole number `start` may be traced. Beyond `x` its outer values hold.
    """
    chex.assert_rank([x, start, scale], [2, 0, 0])
    x, (whole, part) = (
        jnp.asarray(x),
        jnp.divmod(jnp.float32(scale) * np.arange(length, dtype="f4"), 1),
    )
    rows = start + whole.astype(jnp.int32)
    before, after = (x.at[rows + i].get(mode="clip", wrap_negative_indices=False) for i in (0, 1))
    return before + part[:, None] * (after - before)


def halve(x: Series) -> Series:
    """The next level of a pyramid. `[time, ...] -> [ceil(time / 2), ...]`.

    Smoothing with [1, 3, 3, 1] / 8 first keeps fast tones from aliasing into slow ones. A NumPy
    array stays on the host.
    """
    x = x.__array_namespace__().concat([x[:1], x, *[x[-1:]] * (1 + len(x) % 2)])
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

    # A running maximum and minimum by doubling, which compiles much sooner than `lax.cummax`.
    def widen(power: int, nearest: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        before, after = nearest
        earlier = before[jnp.maximum(time[:, 0] - (1 << power), 0)]
        later = after[jnp.minimum(time[:, 0] + (1 << power), len(time) - 1)]
        return jnp.maximum(before, earlier), jnp.minimum(after, later)

    nearest = jnp.where(known, time, -1), jnp.where(known, time, len(time))
    before, after = jax.lax.fori_loop(0, len(time).bit_length(), widen, nearest)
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
