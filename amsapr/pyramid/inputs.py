"""From raw signals to the standardised, padded ones that the compiled code takes."""

import jax.numpy as jnp
import numpy as np

from amsapr.pyramid.batching import is_traced
from amsapr.pyramid.params import Array, Bank

GRAIN = 64  # a case is extended to a whole number of this many samples
FILL = 1e19  # instruments and file formats write 9.9e37, 1e20 or the like for "no reading"
LARGEST = 1e9  # in standard deviations; its square must stay finite after filtering


def bucket(time: int) -> int:
    """The padded length that is compiled for. It has no bearing on a score."""
    return max(GRAIN, 1 << (time - 1).bit_length())


def checked(bank: Bank, x: Array, lengths: Array | None) -> tuple[Array, Array]:
    """As `[cases, time, channels]` and `[cases]`."""
    xp = jnp if is_traced(bank, x, lengths) else np
    x = xp.asarray(x)
    x = x[..., None] if x.ndim == 2 else x
    if x.ndim != 3 or x.shape[2] != len(bank.centre) or not x.shape[1]:
        raise ValueError(f"expected [cases, time, {len(bank.centre)}], got shape {x.shape}")
    cases, time, _ = x.shape
    lengths = xp.full(cases, time) if lengths is None else xp.asarray(lengths)
    if lengths.shape != (cases,):
        raise ValueError(f"expected one length for each of {cases} cases, got {lengths.shape}")
    return x, lengths


def standardised(bank: Bank, x: Array, lengths: Array) -> tuple[Array, Array]:
    """Float32 `[cases, bucket, channels]` with NaN in the gaps, and the lengths less NaN padding.

    Given values are centred on the host in float64, as float32 would flatten `1e9 + sin t`.
    """
    xp, time = jnp if is_traced(bank, x, lengths) else np, x.shape[1]
    centre, spread = (xp.asarray(each)[None, None] for each in (bank.centre, bank.spread))
    away = x - centre
    is_known = xp.abs(away) < xp.maximum(FILL, LARGEST * spread)
    is_known &= xp.arange(time)[None, :, None] < lengths[:, None, None]
    z = xp.clip(xp.where(is_known, away, 0) / spread, -LARGEST, LARGEST)
    z = xp.where(is_known, z.astype(np.float32), np.nan)
    lengths = time - xp.argmax(is_known.any(axis=2)[:, ::-1], axis=1)
    padding = (0, 0), (0, bucket(time) - time), (0, 0)
    return xp.pad(z, padding, constant_values=np.nan), lengths.astype(np.int32)
