"""Series of any lengths as fixed-shape arrays, and crops of them."""

from collections.abc import Sequence
from typing import NamedTuple

import chex
import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from amsapr import scaling
from amsapr.cnn.config import Config

Array = jax.Array | np.ndarray


class Series(NamedTuple):
    """Series end to end. One shorter than the largest crop is followed by its mirror image.

    Mirroring, unlike a constant, gives the network nothing that the series does not hold.
    """

    values: Array  # [rows, channels]
    starts: Array  # [slots]
    lengths: Array  # [slots], 0 in an unused slot
    is_positive: Array  # [slots]


class Batch(NamedTuple):
    windows: Array  # [batch, window, channels]
    is_positive: Array  # [batch]


class Places(NamedTuple):
    """Where crops come from, as `[crops]` arrays."""

    slot: jax.Array
    start: jax.Array  # within the series
    scale: jax.Array


def pack(
    config: Config,
    cases: Sequence[np.ndarray],
    is_positive: ArrayLike = False,
    *,
    rows: int = 0,
    slots: int = 0,
) -> Series:
    """On the host, from `[time, channels]` arrays. `rows` and `slots` pad to a shared shape."""
    chex.assert_rank(list(cases), 2)
    lengths = np.array([len(case) for case in cases])
    room = np.where(lengths > 0, np.maximum(lengths, config.span), 0)
    starts, rows = np.cumsum(room) - room, max(rows, room.sum(), config.span)
    if rows + config.span >= 2**31:
        raise ValueError(f"{rows} rows are past int32 offsets; amsapr.training streams such data")
    values = np.zeros((rows, cases[0].shape[1]), np.float32)
    for case, start, size in zip(cases, starts, room, strict=True):
        values[start : start + size] = (
            case
            if len(case) == size
            else np.pad(case, ((0, size - len(case)), (0, 0)), "symmetric")
        )
    labels = np.broadcast_to(np.asarray(is_positive, bool), len(cases))
    columns = (starts.astype(np.int32), lengths.astype(np.int32), labels)
    return Series(values, *(np.pad(column, (0, max(slots - len(cases), 0))) for column in columns))


def stack(config: Config, x: ArrayLike, is_positive: ArrayLike = False) -> Series:
    """From `[cases, time, channels]`, which may be traced."""
    chex.assert_rank(x, 3)
    cases, time, channels = jnp.shape(x)
    room = max(time, config.span)
    values = jnp.pad(jnp.asarray(x, jnp.float32), ((0, 0), (0, room - time), (0, 0)), "symmetric")
    labels = jnp.broadcast_to(jnp.asarray(is_positive, bool), (cases,))
    starts = room * jnp.arange(cases)
    return Series(values.reshape(-1, channels), starts, jnp.full(cases, time), labels)


def random_places(config: Config, key: jax.Array, series: Series, scales: jax.Array) -> Places:
    """A crop at each of `scales`, the first half in positives. The key alone picks the series."""
    which, where = jax.random.bits(key, (2, len(scales)))
    lengths = jnp.asarray(series.lengths)
    # Rank the positives, then the negatives; a draw is a rank within its own class.
    in_class = [(lengths > 0) & (series.is_positive == label) for label in (True, False)]
    ranks = jnp.cumsum(jnp.concatenate(in_class))
    positives, total = ranks[len(lengths) - 1], ranks[-1]
    wants_positive = (jnp.arange(len(scales)) < len(scales) // 2) | (positives == total)
    rank = jnp.where(
        wants_positive, _below(which, positives), positives + _below(which, total - positives)
    )
    slot = jnp.searchsorted(ranks, rank, side="right") % len(lengths)
    return Places(slot, _below(where, lengths[slot] - config.window * scales + 1), scales)


def crop(config: Config, series: Series, places: Places) -> jax.Array:
    """`[crops, window, channels]`."""

    def one(row: jax.Array, scale: jax.Array) -> jax.Array:
        if config.shrink == "strided":
            return scaling.strided(series.values, row, scale, length=config.window)
        largest = max(config.scales)
        return scaling.mean(series.values, row, scale, length=config.window, max_scale=largest)

    return jax.vmap(one)(jnp.asarray(series.starts)[places.slot] + places.start, places.scale)


def _below(bits: jax.Array, limit: jax.Array) -> jax.Array:
    """Whole numbers under `limit`, else 0. A scaled uniform float would reach only 2²³ of them."""
    return (bits % jnp.maximum(limit, 1).astype(bits.dtype)).astype(jnp.int32)
