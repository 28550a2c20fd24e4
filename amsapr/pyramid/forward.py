"""The one forward pass, through which every prediction, scan and export goes."""

from itertools import pairwise
from operator import itemgetter
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from amsapr.pyramid import head, levels, pooling, profile, spectrum, templates, windows
from amsapr.pyramid.batching import batch_size, compiled, in_batches
from amsapr.pyramid.params import Array, Bank, Head, Params, Stage
from amsapr.pyramid.tiles import Tiles

_BLOCK_FEATURE_COST = 16  # times the memory of pooled features


class Groups(NamedTuple):
    """The kinds of feature, each made by the module of its name; None where the bank lacks one."""

    pooling: Any
    profile: Any = None
    coupling: Any = None
    templates: Any = None
    spectrum: Any = None


def shapes(bank: Bank) -> Groups:
    """The shape of each group for one case at one scale."""
    channels, (_, views, _, filters) = len(bank.centre), bank.filters.shape
    return Groups(
        (len(pooling.Statistics._fields), views, filters),
        (sum(profile.SEGMENTS), len(profile.Statistics._fields), channels),
        (len(profile.pairs(channels)[0]),),
        bank.templates and (len(templates.Statistics._fields), *bank.templates.shapes.shape[1:3]),
        None if bank.noise_floor is None else (spectrum.BANDS, channels),
    )


def apply(
    params: Params, x: Array, lengths: Array | None = None, *, at_once: int | None = None
) -> Array:
    """Each class's log-probability. `[cases, time, channels], [cases] -> [cases, classes]`.

    `x` holds raw signals, with NaN in any gap; one channel may come as `[cases, time]`. Samples
    past a case's length, and NaN at its end, are padding. A case with no values gets the bias.
    `at_once` is how many cases each device works on together; 1 answers a lone case soonest.
    """
    if params.bank is None:
        raise ValueError("these parameters have no filters: they are not for numeric signals")
    is_long = np.shape(x)[1:2] > (windows.longest_whole(params.longest),)
    x, lengths = levels.standardised(params.bank, x, lengths)
    size = 1 if is_long else at_once or batch_size(x.shape)
    return in_batches(_by_window if is_long else _whole, params, x, lengths, size=size)


def features(
    bank: Bank, x: Array, lengths: Array | None = None, *, at_once: int | None = None
) -> Array:
    """What the head is given, NaN where unknown. `-> [cases, scales, features of a scale]`.

    A scale's features are the `Groups`, flattened.
    """
    x, lengths = levels.standardised(bank, x, lengths)
    size = at_once or batch_size(x.shape)
    return in_batches(_features, bank, x, lengths, size=size)


def block_features(bank: Bank, x: Array, lengths: Array | None = None) -> list[Groups]:
    """For each scale, the groups that are pooled over time, as `[cases, blocks, ...]`."""
    x, lengths = levels.standardised(bank, x, lengths)
    size = batch_size(x.shape, _BLOCK_FEATURE_COST)
    return in_batches(_block_features, bank, x, lengths, size=size)


@compiled
def _block_features(bank: Bank, x: jax.Array, lengths: jax.Array) -> list[Groups]:
    tiles = Tiles.of(levels.pyramid(x, lengths, len(bank.filters)))
    matches = bank.templates and templates.by_block(bank.templates, tiles)
    groups = Groups(pooling.by_block(bank, tiles), templates=matches)
    edges = [0, *tiles.level_starts, None]
    return [jax.tree.map(itemgetter(np.s_[:, a:b]), groups) for a, b in pairwise(edges)]


@compiled
def _features(bank: Bank, x: jax.Array, lengths: jax.Array) -> jax.Array:
    scales = len(bank.filters)
    pyramid = levels.pyramid(x, lengths, scales)
    tiles = Tiles.of(pyramid)
    groups = Groups(
        pooling.pooled(bank, tiles, pyramid.extents),
        profile.profile(pyramid),
        profile.coupling(pyramid),
        bank.templates and templates.pooled(bank.templates, tiles),
        None if bank.noise_floor is None else spectrum.bands(bank.noise_floor, pyramid),
    )
    joined = jnp.concatenate([g.reshape(len(x), scales, -1) for g in jax.tree.leaves(groups)], 2)
    is_known = levels.is_reached(lengths, scales) & ~jnp.isnan(x).all(axis=(1, 2))[:, None]
    return jnp.where(is_known[..., None], joined, jnp.nan)


def _logits(params: Params, x: jax.Array, lengths: jax.Array) -> jax.Array:
    logits = head_logits(params.head, _features(params.bank, x, lengths))
    return logits + stage_logits(params.stage, x, lengths) if params.stage else logits


@compiled
def stage_logits(stage: Stage, x: jax.Array, lengths: jax.Array) -> jax.Array:
    from amsapr.pyramid import network  # Flax is slow to import

    return network.logits(stage, x, lengths)


@compiled
def head_logits(parameters: Head, features: jax.Array) -> jax.Array:
    return head.logits(parameters, features.reshape(len(features), -1))


def _whole(params: Params, x: jax.Array, lengths: jax.Array) -> jax.Array:
    return _normalised((), _logits(params, x, lengths))


@compiled
def _normalised(_: tuple, logits: jax.Array) -> jax.Array:
    return jax.nn.log_softmax(logits)


@compiled
def _by_window(params: Params, x: jax.Array, lengths: jax.Array) -> jax.Array:
    """For a batch of one case."""
    (x,), (length,) = x, lengths
    index = jnp.arange(windows.count(len(x), params.longest), dtype=jnp.int32)
    count = windows.count(length, params.longest)
    width = levels.bucket(windows.longest_whole(params.longest))
    starts = windows.start(index, length, params.longest)
    cut = x.at[starts[:, None] + jnp.arange(width)[None]].get(mode="clip")
    lengths = jnp.where(index < count, jnp.where(count > 1, params.longest, length), 0)
    logits = in_batches(_logits, params, cut, lengths, size=batch_size(cut.shape))
    return jax.nn.log_softmax(windows.pool(logits, index < count, params.sharpness))[None]
