"""Scores of whole series: cover each at every scale, average the windows, weight by `P`."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp

from amsapr import ams, scaling
from amsapr.cnn.config import Config
from amsapr.cnn.learner import State
from amsapr.cnn.series import Places, Series, crop

# Within this, a window's probability and its complement both stay above zero in float32.
_SUREST = 60.0


class Windows(NamedTuple):
    """Every window of every series at every scale, as `[windows]` arrays, padded at the end."""

    slot: jax.Array
    scale: jax.Array  # an index into the config's scales
    start: jax.Array  # within the series
    share: jax.Array  # 1 / the series' windows at this scale, and 0 in the padding


@partial(jax.jit, static_argnames="config")
def predict(config: Config, state: State, series: Series) -> jax.Array:
    """`[slots]` probabilities of the positive class, at the batches' even class shares."""
    return jax.nn.sigmoid(log_odds(config, state, series))


@partial(jax.jit, static_argnames="config")
def log_odds(config: Config, state: State, series: Series) -> jax.Array:
    """`predict` as log-odds, which still rank the series where probabilities round to 1."""
    windows, logits = window_logits(config, state, series)

    def log_mean(logits: jax.Array) -> jax.Array:
        scores = jax.nn.sigmoid(jnp.clip(logits, -_SUREST, _SUREST)) * windows.share
        means = jnp.zeros((len(series.lengths), len(config.scales)))
        means = means.at[windows.slot, windows.scale].add(scores)
        fused = ams.fuse(state.phi, means, config.temperature)
        return jnp.log(jnp.where(series.lengths > 0, fused, 1))

    return log_mean(logits) - log_mean(-logits)


@partial(jax.jit, static_argnames="config")
def window_logits(config: Config, state: State, series: Series) -> tuple[Windows, jax.Array]:
    """The windows that cover the series, and the network's logit for each."""
    windows = _cover(config, series, ams.probabilities(state.phi, config.temperature) > 0)

    def score(part: Windows) -> jax.Array:
        places = Places(part.slot, part.start, jnp.array(config.scales)[part.scale])
        return config.network.apply(state.params, crop(config, series, places))[0]

    def score_unless_padding(part: Windows) -> jax.Array:
        return jax.lax.cond(part.share[0] > 0, score, lambda _: jnp.zeros(config.batch_size), part)

    parts = jax.tree.map(lambda column: column.reshape(-1, config.batch_size), windows)
    return windows, jax.lax.map(score_unless_padding, parts).reshape(-1)


def _cover(config: Config, series: Series, is_used: jax.Array) -> Windows:
    """One flat list, since a vmap over scales would pad every scale to the smallest's count."""
    rows, slots = len(series.values), len(series.lengths)
    most = sum(rows // (config.window * scale) + slots for scale in config.scales)
    index = jnp.arange(most + -most % config.batch_size)
    spans = config.window * jnp.array(config.scales)
    counts = scaling.window_count(series.lengths[:, None], spans[None]) * is_used[None]
    counts = counts.reshape(-1)
    ends = jnp.cumsum(counts)
    owner = jnp.minimum(jnp.searchsorted(ends, index, side="right"), len(ends) - 1)
    slot, scale = jnp.divmod(owner, len(spans))
    start = scaling.window_start(
        index - (ends - counts)[owner], jnp.maximum(series.lengths[slot], 1), spans[scale]
    )
    is_real = index < ends[-1]
    share = is_real / jnp.maximum(counts[owner], 1)
    return Windows(slot, scale, jnp.where(is_real, start, 0), share)
