"""Narrow bands of the spectrum, which filters of nine samples cannot tell apart."""

import jax
import jax.numpy as jnp

from amsapr.pyramid.levels import SHORTEST, Level
from amsapr.pyramid.loops import when
from amsapr.pyramid.params import Array

BANDS = 32  # in each scale's octave
FLOOR = 1e-6


def bands(floor: Array, finest: Level, scales: int) -> jax.Array:
    """Log power in equal bands of each scale's top octave. `[scales, BANDS, channels, cases]`.

    A segment holds most training cases whole, and a longer case is the mean of several. Bands finer
    than a segment resolves are unknown.
    """
    (channels, time, cases), segment = finest.real.shape, SHORTEST << scales

    def of_channel(own: tuple[jax.Array, jax.Array]) -> jax.Array:
        x, real = own
        count = jnp.maximum(real.sum(axis=0), 1)
        x = when(real.any(), _centred, x, real, count).T
        waves = jnp.fft.rfft(jnp.pad(x, ((0, 0), (0, -time % segment))).reshape(cases, -1, segment))
        power = (jnp.square(waves.real) + jnp.square(waves.imag)).sum(axis=1) / count[:, None]
        sizes = [segment >> scale + 2 for scale in range(scales)]
        octaves = [power[:, size + 1 : 2 * size + 1] for size in sizes]
        octaves = [x.reshape(cases, min(x.shape[1], BANDS), -1).mean(axis=2) for x in octaves]
        return jnp.stack([_filled_out(x) for x in octaves]).swapaxes(1, 2)

    power = jax.lax.map(of_channel, (finest.values[:channels], finest.real)).transpose(1, 2, 0, 3)
    return jnp.where(power >= 0, jnp.log(jnp.maximum(power, 0) + floor), jnp.nan)


def _centred(x: jax.Array, real: jax.Array, count: jax.Array) -> jax.Array:
    return real * (x - ((real * x).sum(axis=0) / count)[None])


def _filled_out(octave: jax.Array) -> jax.Array:
    return jnp.pad(octave, ((0, 0), (0, BANDS - octave.shape[1])), constant_values=-1)
