"""From raw signals to the scale pyramid."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from amsapr import scaling
from amsapr.pyramid.batching import is_traced
from amsapr.pyramid.params import Array, Bank

GRAIN = 64  # a case is extended to a whole number of this many samples
SHORTEST = 4  # samples in the coarsest level
FILL = 1e19  # instruments and file formats write 9.9e37, 1e20 or the like for "no reading"
LARGEST = 1e9  # in standard deviations; its square must stay finite after filtering

Level = tuple[jax.Array, jax.Array]  # values, and how real they are


class Pyramid(NamedTuple):
    """A batch at every scale, each level half as long as the one before.

    Attributes:
        values: For each level, `[cases, time, 2 * channels]`: the signals, then their steps' sizes.
        real: Likewise `[cases, time, channels]`: how much of a value is neither gap nor padding.
        lengths: `[cases, scales]`.
        extents: `[cases, scales]`, the lengths with their extension.
    """

    values: list[jax.Array]
    real: list[jax.Array]
    lengths: jax.Array
    extents: jax.Array


def bucket(time: int) -> int:
    """The padded length that is compiled for. It has no bearing on a score."""
    return max(GRAIN, 1 << (time - 1).bit_length())


def standardised(bank: Bank, x: Array, lengths: Array | None = None) -> tuple[Array, Array]:
    """Float32 `[cases, bucket, channels]` with NaN in the gaps, and the lengths less NaN padding.

    Given values are centred on the host in float64, as float32 would flatten `1e9 + sin t`.
    """
    xp = jnp if is_traced(bank, x, lengths) else np
    x = xp.asarray(x)
    x = x[..., None] if x.ndim == 2 else x
    if x.ndim != 3 or x.shape[2] != len(bank.centre) or not x.shape[1]:
        raise ValueError(f"expected [cases, time, {len(bank.centre)}], got shape {x.shape}")
    cases, time, _ = x.shape
    lengths = xp.full(cases, time) if lengths is None else xp.asarray(lengths)
    if lengths.shape != (cases,):
        raise ValueError(f"expected one length for each of {cases} cases, got {lengths.shape}")
    centre, spread = (xp.asarray(each)[None, None] for each in (bank.centre, bank.spread))
    is_known = xp.abs(x - centre) < xp.maximum(FILL, LARGEST * spread)
    is_known &= xp.arange(time)[None, :, None] < lengths[:, None, None]
    z = xp.clip(xp.where(is_known, x - centre, 0) / spread, -LARGEST, LARGEST)
    z = xp.where(is_known, z.astype(np.float32), np.nan)
    lengths = time - xp.argmax(is_known.any(axis=2)[:, ::-1], axis=1)
    padding = (0, 0), (0, bucket(time) - time), (0, 0)
    return xp.pad(z, padding, constant_values=np.nan), lengths.astype(np.int32)


def pyramid(x: jax.Array, lengths: jax.Array, scales: int) -> Pyramid:
    """The levels of `standardised` signals."""
    is_real = ~jnp.isnan(x) & (jnp.arange(x.shape[1])[None, :, None] < lengths[:, None, None])
    hold, strides = jax.vmap(scaling.hold), 2 ** np.arange(scales, dtype=np.int32)[None]
    x = hold(x, lengths)
    x = jax.lax.cond(jnp.isnan(x).any(), jax.vmap(scaling.bridge), lambda x: x, x)
    steps = jnp.abs(jnp.diff(x, axis=1))
    finest = jnp.concatenate([x, jnp.concatenate([steps[:, :1], steps], axis=1)], axis=2)
    sizes = -(-jnp.stack([lengths, _extent(lengths)])[..., None] // strides[None])
    lengths, extents = jax.lax.optimization_barrier(sizes)
    first = hold(finest, extents[:, 0]), is_real.astype(jnp.float32)

    # One loop at one size compiles far sooner than a step for each size, and costs little more.
    def descend(level: Level, extent: jax.Array) -> tuple[Level, Level]:
        values, real = level
        values, real = jax.vmap(scaling.halve)(values), (real[:, ::2] + real[:, 1::2]) / 2
        level, padding = (hold(values, extent), real), ((0, 0), (0, real.shape[1]), (0, 0))
        return (hold(jnp.pad(values, padding), extent), jnp.pad(real, padding)), level

    _, rest = jax.lax.scan(descend, first, extents.T[1:])
    times = [-(-x.shape[1] // 2**scale) for scale in range(1, scales)]
    values, real = (
        [top, *(lower[index, :, :time] for index, time in enumerate(times))]
        for top, lower in zip(first, rest, strict=True)
    )
    return Pyramid(values, real, lengths, extents)


def is_reached(lengths: jax.Array, scales: int) -> jax.Array:
    """`[cases, scales]`: whether a case is long enough to have features at a scale."""
    needed = np.r_[0, SHORTEST // 2 * 2 ** np.arange(1, scales)]
    return lengths[:, None] > needed[None]


def _extent(lengths: jax.Array) -> jax.Array:
    """Rounded up to whole grains, or if long to a quarter of an octave."""
    step = jnp.maximum(GRAIN, (1 << 29) >> jax.lax.clz(lengths))
    return jnp.maximum(-(-lengths // step), 1) * step
