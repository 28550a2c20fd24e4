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


class Level(NamedTuple):
    """One scale of a batch.

    Attributes:
        values: `[cases, time, 2 * channels]`: the signals, then the sizes of their steps.
        real: `[cases, time, channels]`, how much of each value is neither gap nor padding.
        lengths: `[cases]`.
        extents: `[cases]`, the lengths with their extension.
    """

    values: jax.Array
    real: jax.Array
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


def pyramid(x: jax.Array, lengths: jax.Array, scales: int) -> list[Level]:
    """The levels of `standardised` signals, each half as long as the one before."""
    real = ~jnp.isnan(x) & (jnp.arange(x.shape[1])[None, :, None] < lengths[:, None, None])
    x = jax.vmap(scaling.hold)(x, lengths)
    x = jax.lax.cond(jnp.isnan(x).any(), jax.vmap(scaling.bridge), lambda x: x, x)
    steps = jnp.abs(jnp.diff(x, axis=1))
    values = jnp.concatenate([x, jnp.concatenate([steps[:, :1], steps], axis=1)], axis=2)
    extents = _extent(lengths)
    values = jax.vmap(scaling.hold)(values, extents)
    levels = [Level(values, real.astype(jnp.float32), lengths, extents)]
    while len(levels) < scales:
        levels.append(_halved(levels[-1]))
    return levels


def is_reached(lengths: jax.Array, scales: int) -> jax.Array:
    """`[cases, scales]`: whether a case is long enough to have features at a scale."""
    needed = np.r_[0, SHORTEST // 2 * 2 ** np.arange(1, scales)]
    return lengths[:, None] > needed[None]


def _extent(lengths: jax.Array) -> jax.Array:
    """Rounded up to whole grains, or if long to a quarter of an octave."""
    step = jnp.maximum(GRAIN, (1 << 29) >> jax.lax.clz(lengths))
    return jnp.maximum(-(-lengths // step), 1) * step


def _halved(level: Level) -> Level:
    extents = (level.extents + 1) // 2
    values = jax.vmap(scaling.hold)(jax.vmap(scaling.halve)(level.values), extents)
    real = jnp.pad(level.real, ((0, 0), (0, level.real.shape[1] % 2), (0, 0)))
    return Level(values, (real[:, ::2] + real[:, 1::2]) / 2, (level.lengths + 1) // 2, extents)
