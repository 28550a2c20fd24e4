"""The pooled features of each block of samples, which show where in a case a feature comes from."""

import itertools
from functools import partial
from operator import itemgetter

import jax
import jax.numpy as jnp
import numpy as np

from amsapr.pyramid import inputs, levels, pooling, templates, tiles
from amsapr.pyramid.batching import batch_size, compiled, in_batches
from amsapr.pyramid.forward import Groups
from amsapr.pyramid.levels import BLOCK, Level
from amsapr.pyramid.params import Array, Bank
from amsapr.pyramid.tiles import Tile

_COST = 8  # a value takes the memory of so many steps of pooled features


def block_features(bank: Bank, x: Array, lengths: Array) -> list[Groups]:
    """For each scale, the groups that are pooled over time, as `[cases, blocks, ...]`."""
    x, lengths = inputs.standardised(bank, x, lengths)
    cases, time, channels = x.shape
    size = batch_size(cases, _COST * time * channels)
    found = in_batches(_of_all_levels, bank, x, lengths, size=size)
    edges = _edges(time, len(bank.filters))
    return [jax.tree.map(itemgetter(np.s_[:, a:b]), found) for a, b in itertools.pairwise(edges)]


def _edges(time: int, scales: int) -> np.ndarray:
    """Where each level's blocks begin, when all lie end to end, and where the last one's end."""
    return np.cumsum([0, *(-(-time // (BLOCK << scale)) for scale in range(scales))], dtype="i4")


@compiled
def _of_all_levels(bank: Bank, x: jax.Array, lengths: jax.Array) -> Groups:
    finest, edges = levels.finest(bank, x, lengths), _edges(x.shape[1], len(bank.filters))

    def add_tile(shared: tuple, number: jax.Array, found: Groups) -> Groups:
        level, (first, own) = shared
        start = first + number * level.blocks  # what a last tile overruns, the next level rewrites
        put = partial(jax.lax.dynamic_update_slice_in_dim, start_index=start, axis=1)
        return jax.tree.map(put, found, _of_tile(own, Tile(level, number)))

    def add_level(level: Level, found: Groups, own: tuple) -> tuple[Groups, None]:
        return level.walk(add_tile, BLOCK * level.blocks, (level, own), found), None

    by_scale = bank.filters, bank.thresholds, bank.templates
    like = jax.eval_shape(
        _of_tile, jax.tree.map(itemgetter(0), by_scale), Tile(finest, jnp.int32(0))
    )
    room = len(x), edges[-1] + finest.blocks
    unknown = jax.tree.map(lambda one: jnp.full(room + one.shape[2:], jnp.nan, one.dtype), like)
    return levels.scan(add_level, finest, unknown, (edges[:-1], by_scale))[0]


def _of_tile(own: tuple, tile: Tile) -> Groups:
    """As `[cases, blocks, ...]`, given its scale's part of the bank."""
    filters, thresholds, shapes = own
    matches = shapes and templates.by_block(shapes, tile)
    groups = Groups(pooling.by_block(filters, thresholds, tile), templates=matches)
    return jax.tree.map(lambda x: x.transpose(4, 3, 0, 1, 2), tiles.by_block(groups, tile.level))
