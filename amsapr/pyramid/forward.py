"""The one forward pass, through which every prediction, scan and export goes."""

import jax
import jax.numpy as jnp
import numpy as np

from amsapr.pyramid import head, levels, pooling, profile, windows
from amsapr.pyramid.batching import batch_size, in_batches
from amsapr.pyramid.params import Array, Bank, Params

_BLOCK_FEATURE_COST = 16  # times the memory of pooled features


def apply(params: Params, x: Array, lengths: Array | None = None) -> Array:
    """Each class's log-probability. `[cases, time, channels], [cases] -> [cases, classes]`.

    `x` holds raw signals, with NaN in any gap; one channel may come as `[cases, time]`. Samples
    past a case's length, and NaN at its end, are padding. A case with no values gets the bias.
    """
    if params.bank is None:
        raise ValueError("these parameters have no filters: they are not for numeric signals")
    is_long = np.shape(x)[1:2] > (windows.longest_whole(params.longest),)
    x, lengths = levels.standardised(params.bank, x, lengths)
    size = 1 if is_long else batch_size(x.shape[1] * x.shape[2])
    return in_batches(_by_window if is_long else _whole, params, x, lengths, size=size)


def features(bank: Bank, x: Array, lengths: Array | None = None) -> Array:
    """What the head is given, NaN where unknown. `-> [cases, scales, features of a scale]`.

    A scale's features are `pooling.pooled`, `profile.profile` and `profile.coupling`, flattened.
    """
    x, lengths = levels.standardised(bank, x, lengths)
    return in_batches(_features, bank, x, lengths, size=batch_size(x.shape[1] * x.shape[2]))


def block_features(bank: Bank, x: Array, lengths: Array | None = None) -> list[Array]:
    """`pooling.by_block` of raw signals, which shows where a pooled feature came from."""
    x, lengths = levels.standardised(bank, x, lengths)
    size = batch_size(_BLOCK_FEATURE_COST * x.shape[1] * x.shape[2])
    return in_batches(_block_features, bank, x, lengths, size=size)


def _block_features(bank: Bank, x: jax.Array, lengths: jax.Array) -> list[jax.Array]:
    return pooling.by_block(bank, levels.pyramid(x, lengths, len(bank.filters)))


def _features(bank: Bank, x: jax.Array, lengths: jax.Array) -> jax.Array:
    pyramid = levels.pyramid(x, lengths, len(bank.filters))
    groups = pooling.pooled(bank, pyramid), profile.profile(pyramid), profile.coupling(pyramid)
    joined = jnp.concatenate([group.reshape(len(x), len(pyramid), -1) for group in groups], axis=2)
    is_known = levels.is_reached(lengths, len(pyramid)) & ~jnp.isnan(x).all(axis=(1, 2))[:, None]
    return jnp.where(is_known[..., None], joined, jnp.nan)


def _logits(params: Params, x: jax.Array, lengths: jax.Array) -> jax.Array:
    return head.logits(params.head, _features(params.bank, x, lengths).reshape(len(x), -1))


def _whole(params: Params, x: jax.Array, lengths: jax.Array) -> jax.Array:
    return jax.nn.log_softmax(_logits(params, x, lengths))


def _by_window(params: Params, x: jax.Array, lengths: jax.Array) -> jax.Array:
    """For a batch of one case."""
    (x,), (length,) = x, lengths
    index = jnp.arange(windows.count(len(x), params.longest), dtype=jnp.int32)
    count = windows.count(length, params.longest)
    width = levels.bucket(windows.longest_whole(params.longest))
    starts = jnp.int32(windows.start(index, length, params.longest))
    cut = x.at[starts[:, None] + jnp.arange(width)[None]].get(mode="clip")
    lengths = jnp.where(index < count, jnp.where(count > 1, params.longest, length), 0)
    logits = in_batches(_logits, params, cut, lengths, size=batch_size(width * x.shape[1]))
    return jax.nn.log_softmax(windows.pool(logits, index < count, params.sharpness))[None]
