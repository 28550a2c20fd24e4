"""The trained stage: a small CNN, pooled over time, whose logits add to the head's."""

from functools import cache

import flax.linen as nn
import jax
import jax.numpy as jnp

from amsapr import cnn
from amsapr.cnn.modules import adapted
from amsapr.cnn.network import Conv
from amsapr.cnn.series import LARGEST
from amsapr.pyramid.params import Stage

_SHORTEST, _MOST_LAYERS = 10, 7


class Network(nn.Module):
    """Strided convolutions that halve the series until it is short, and their means and maxima.

    The last input channel is each step's place in its series, from -1 to 1, so that a crop still
    knows where it came from. It returns the logits, and the activations that APR regularizes.
    """

    classes: int
    features: int = 32

    @nn.compact
    def __call__(self, x: jax.Array, train: bool = False) -> tuple[jax.Array, jax.Array]:
        signals, place = x[..., :-1], x[..., -1:]
        centred = signals - signals.mean(axis=1, keepdims=True)
        scaled = centred * jax.lax.rsqrt(jnp.square(centred).mean(axis=1, keepdims=True) + 1e-4)
        levels = [jnp.concatenate([jnp.asinh(signals), jnp.asinh(scaled), place], axis=2)]
        while len(levels) == 1 or (
            levels[-1].shape[1] >= _SHORTEST and len(levels) <= _MOST_LAYERS
        ):
            time = levels[-1].shape[1]
            features = self.features if time > 100 else 2 * self.features
            z = Conv(features, 4 if time > 1000 else 2, 4 if len(levels) == 1 else 3)(levels[-1])
            levels.append(nn.relu(nn.BatchNorm(not train, momentum=0.95)(z)))
        pooled = [each for z in levels[-2:] for each in (z.mean(axis=1), _maximum(z))]
        hidden = nn.Dropout(0.2, deterministic=not train)(jnp.concatenate(pooled, axis=1))
        return nn.Dense(self.classes)(hidden), levels[-1]


def _maximum(z: jax.Array) -> jax.Array:
    """Over time. `max` has a gradient of 0 / 0 if XLA works `z` out twice, rounded differently."""
    return (z * jax.nn.one_hot(z.argmax(axis=1), z.shape[1], dtype=z.dtype, axis=1)).sum(axis=1)


def place(steps: jax.Array, length: jax.Array) -> jax.Array:
    """The network's last channel. Operators alone serve the host as well as tracers."""
    return 2 * steps / length - 1


def logits(stage: Stage, x: jax.Array, lengths: jax.Array) -> jax.Array:
    """Of standardised signals, as `cnn.apply` covers and fuses them. `[cases, classes]`."""
    config = _config(stage.window, stage.scales, len(stage.mixing))
    cases, room = len(x), max(x.shape[1], config.span) + 1
    length = jnp.maximum(lengths, 1)[:, None]
    cycle = jnp.arange(room, dtype=jnp.int32)[None] % (2 * length)
    mirrored = jnp.minimum(cycle, 2 * length - 1 - cycle)
    values = jnp.take_along_axis(jnp.where(jnp.isnan(x), 0, x), mirrored[..., None], axis=1)
    places = place(mirrored, length)[..., None].astype(x.dtype)
    values = jnp.concatenate([jnp.clip(values, -LARGEST, LARGEST), places], axis=2)
    starts = room * jnp.arange(cases)
    series = cnn.Series(values.reshape(cases * room, -1), starts, lengths, 0 * starts, 0 * starts)
    scores = cnn.apply(config, cnn.State(stage.variables, (), jnp.asarray(stage.phi), ()), series)
    return jnp.matmul(scores, stage.mixing, precision="highest")


@cache
def _config(window: int, scales: tuple[float, ...], classes: int) -> cnn.Config:
    network = adapted(Network(classes))
    return cnn.Config(
        window=window, scales=scales, shrink="linear", classes=classes, network=network
    )
