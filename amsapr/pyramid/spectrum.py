"""Narrow bands of the spectrum, which filters of nine samples cannot tell apart."""

import jax
import jax.numpy as jnp

from amsapr.pyramid.levels import SHORTEST, Pyramid
from amsapr.pyramid.params import Array

BANDS = 32  # in each scale's octave
FLOOR = 1e-6


def bands(floor: Array, pyramid: Pyramid) -> jax.Array:
    """Log power in equal bands of each scale's top octave. `[cases, scales, BANDS, channels]`.

    A segment holds most training cases whole, and a longer case is the mean of several. Bands finer
    than a segment resolves are unknown.
    """
    real = pyramid.real[0]
    (cases, time, channels), segment = real.shape, SHORTEST << len(pyramid.real)
    x, count = pyramid.values[0][..., :channels], jnp.maximum(real.sum(axis=1, keepdims=True), 1)
    x = real * (x - (real * x).sum(axis=1, keepdims=True) / count)
    x = jnp.pad(x.swapaxes(1, 2), ((0, 0), (0, 0), (0, -time % segment)))
    waves = jnp.fft.rfft(x.reshape(cases, channels, -1, segment))
    power = (jnp.square(waves.real) + jnp.square(waves.imag)).sum(axis=2).swapaxes(1, 2) / count
    octaves = []
    for scale in range(len(pyramid.real)):
        size = segment >> scale + 2
        known = min(size, BANDS)
        octave = power[:, size + 1 : 2 * size + 1].reshape(cases, known, -1, channels).mean(axis=2)
        octaves.append(jnp.pad(octave, ((0, 0), (0, BANDS - known), (0, 0)), constant_values=-1))
    power = jnp.stack(octaves, axis=1)
    return jnp.where(power >= 0, jnp.log(jnp.maximum(power, 0) + floor), jnp.nan)
