"""The motif filters as a Flax network, for training on crops."""

import math

import flax.linen as nn
import jax
import jax.numpy as jnp

from amsapr.data import proteins
from amsapr.learners.multiscale.symbols.filters import LARGEST_MATCH
from amsapr.learners.multiscale.symbols.motifs import PLACE_CHANNELS, Kind

MOTIFS, WIDTH = 32, 16
_PLACE_GAIN = 3.0  # Adam moves every weight as fast, and these have further to go


class MotifNetwork(nn.Module):
    """From crops of `Alphabet.encoded` to the logits of `Motifs`, and the activations for APR."""

    classes: int
    kind: Kind

    @nn.compact
    def __call__(self, x: jax.Array) -> tuple[jax.Array, jax.Array]:
        batch, time, channels = x.shape
        strands, symbols = 2 if self.kind == "dna" else 1, channels - PLACE_CHANNELS
        spread = 0.6 / symbols
        kernel = self.param("kernel", nn.initializers.normal(spread), (MOTIFS, WIDTH, symbols))
        # Over a whole crop without it, a motif's odds start at about a half.
        start = jnp.zeros((strands, MOTIFS, PLACE_CHANNELS), jnp.float32)
        start = start.at[..., 0].set(-math.log(2 * strands * time) / _PLACE_GAIN)
        by_place = self.param("by_place", lambda _: start)
        scores = motif_scores(self.kind, kernel, by_place).reshape(strands * MOTIFS, -1)
        padded = jnp.pad(x, ((0, 0), (WIDTH // 2, WIDTH // 2), (0, 0)))
        stretches = jnp.concatenate([padded[:, i : i + time] for i in range(WIDTH)], axis=2)
        matches = (stretches.reshape(batch * time, -1) @ scores.T).reshape(batch, time, strands, -1)
        is_step = x[:, :, symbols, None, None]
        odds = (jnp.exp(jnp.minimum(matches, LARGEST_MATCH)) * is_step).sum(axis=(1, 2))
        pooled = jnp.log1p(odds)
        logits = nn.Dense(self.classes, kernel_init=nn.initializers.zeros, name="head")(pooled)
        return logits, pooled[:, None]


def motif_scores(kind: Kind, kernel: jax.Array, by_place: jax.Array) -> jax.Array:
    """`Motifs.scores` from the network's weights. Only a stretch's middle step gives its place."""
    if kind == "protein":
        kernel = kernel @ jnp.asarray(proteins.likeness(), kernel.dtype)
    by_symbol = jnp.stack([kernel, kernel[:, ::-1, ::-1]] if kind == "dna" else [kernel])
    middle = jnp.zeros((*by_symbol.shape[:3], PLACE_CHANNELS), kernel.dtype)
    middle = middle.at[:, :, WIDTH // 2].set(_PLACE_GAIN * by_place)
    return jnp.concatenate([by_symbol, middle], axis=3)
