"""Scores of whole series: cover each at every scale, average the windows, weight by `P`."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp

from amsapr import ams, scaling
from amsapr.cnn.config import Config
from amsapr.cnn.learner import State, checked_outputs
from amsapr.cnn.series import Places, Series, crop

# A window's log-probabilities stop here, so that their mean stays above zero in float32.
_LEAST = -60.0


class Windows(NamedTuple):
    """Every window of every series at every scale, as `[windows]` arrays, padded at the end."""

    slot: jax.Array
    scale: jax.Array  # an index into the config's scales
    start: jax.Array  # within the series
    number: jax.Array  # among the series' windows at this scale
    share: jax.Array  # 1 / the series' windows at this scale, and 0 in the padding


@partial(jax.jit, static_argnames="config")
def apply(config: Config, state: State, series: Series) -> jax.Array:
    """`[slots, classes]` log-probabilities, at the batches' even class shares."""
    windows, by_window = window_log_probabilities(config, state, series)
    scores = jnp.exp(jnp.maximum(by_window, _LEAST)) * windows.share[:, None]
    counts = _counts(config, state, series)
    lasts = jnp.cumsum(counts).reshape(counts.shape) - 1
    means = jnp.where(counts[..., None] > 0, _running_sums(scores, windows.number)[lasts], 0)
    fused = ams.fuse(state.phi, means.swapaxes(1, 2), config.temperature)
    return jnp.log(jnp.where(series.lengths[:, None] > 0, fused, 1 / config.classes))


@partial(jax.jit, static_argnames="config")
def predict(config: Config, state: State, series: Series) -> jax.Array:
    """Probabilities: `[slots]` of the positive one of two classes, or `[slots, classes]`."""
    probabilities = jax.nn.softmax(apply(config, state, series))
    return probabilities[:, 1] if config.classes == 2 else probabilities


@partial(jax.jit, static_argnames="config")
def log_odds(config: Config, state: State, series: Series) -> jax.Array:
    """`[slots]`, against class 0. They still rank the series where probabilities round to 1."""
    scores = apply(config, state, series)
    return jax.nn.logsumexp(scores[:, 1:], axis=1) - scores[:, 0]


@partial(jax.jit, static_argnames="config")
def window_log_probabilities(
    config: Config, state: State, series: Series
) -> tuple[Windows, jax.Array]:
    """The windows that cover the series, and the network's `[windows, classes]` answers."""
    windows = _cover(config, series, _counts(config, state, series).ravel())
    nothing = jnp.zeros((config.batch_size, config.classes), jnp.float32)

    def score(part: Windows) -> jax.Array:
        places = Places(part.slot, part.start, jnp.array(config.scales)[part.scale])
        # A score is then the same on every device, and when exported.
        with jax.default_matmul_precision("highest"):
            outputs = config.network.apply(state.params, crop(config, series, places))
        return jax.nn.log_softmax(checked_outputs(config, outputs)[0]).astype(nothing.dtype)

    def score_unless_padding(part: Windows) -> jax.Array:
        return jax.lax.cond(part.share[0] > 0, score, lambda _: nothing, part)

    parts = jax.tree.map(lambda column: column.reshape(-1, config.batch_size), windows)
    return windows, jax.lax.map(score_unless_padding, parts).reshape(-1, config.classes)


def _counts(config: Config, state: State, series: Series) -> jax.Array:
    """`[slots, scales]`: the windows that cover each series; none at a scale of no weight."""
    is_used = ams.probabilities(state.phi, config.temperature) > 0
    spans = jnp.array(config.spans)
    return is_used[None] * scaling.window_count(series.lengths[:, None], spans[None])


def _running_sums(x: jax.Array, number: jax.Array) -> jax.Array:
    """Sums along the first axis that start afresh where `number` is 0.

    A scatter would be shorter, but accelerators add its terms in no fixed order.
    """

    def double_reach(step: jax.Array, sums: jax.Array) -> jax.Array:
        reach = 1 << step
        return sums + jnp.where(number[:, None] >= reach, jnp.roll(sums, reach, axis=0), 0)

    return jax.lax.fori_loop(0, len(x).bit_length(), double_reach, x)


def _cover(config: Config, series: Series, counts: jax.Array) -> Windows:
    """One flat list, since a vmap over scales would pad every scale to the smallest's count."""
    rows, slots = len(series.values), len(series.lengths)
    most = sum(rows // span + slots for span in config.spans)
    index = jnp.arange(most + -most % config.batch_size)
    spans = jnp.array(config.spans)
    ends = jnp.cumsum(counts)
    owner = jnp.minimum(jnp.searchsorted(ends, index, side="right"), len(ends) - 1)
    slot, scale = jnp.divmod(owner, len(spans))
    number = index - (ends - counts)[owner]
    start = scaling.window_start(number, jnp.maximum(series.lengths[slot], 1), spans[scale])
    is_real = index < ends[-1]
    share = is_real / jnp.maximum(counts[owner], 1)
    return Windows(slot, scale, jnp.where(is_real, start, 0), number, share)
