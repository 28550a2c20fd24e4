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
from amsapr.errors import InputError, listing

Array = jax.Array | np.ndarray
# Inputs are clipped here, in mean deviations: far beyond any real signal and far from
# overflowing float32.
LARGEST = 1e4
# Weights become whole numbers that add up to about this, so that draws stay exact in int32.
_WEIGHT_TOTAL = 2**24


class Series(NamedTuple):
    """Series end to end. One shorter than the largest crop is followed by its mirror image.

    Mirroring, unlike a constant, gives the network nothing that the series does not hold.
    """

    values: Array  # [rows, channels]
    starts: Array  # [slots]
    lengths: Array  # [slots], 0 in an unused slot
    labels: Array  # [slots], class numbers
    weights: Array  # [slots], whole numbers: the odds of being drawn within the class


class Batch(NamedTuple):
    windows: Array  # [batch, window, channels]
    labels: Array  # [batch]: with two classes, whether it is positive; with more, class numbers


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
    labels: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    rows: int = 0,
    slots: int = 0,
) -> Series:
    """As `stack`, on the host, from `[time, channels]` arrays of any lengths.

    `rows` and `slots` pad to a shared shape.
    """
    _check_not_empty(len(cases))
    chex.assert_rank(list(cases), 2)
    lengths = np.array([len(case) for case in cases])
    room = np.where(lengths > 0, np.maximum(lengths, config.span), 0)
    starts, rows = np.cumsum(room) - room, max(rows, room.sum(), config.span)
    if rows + config.span >= 2**31:
        raise InputError(f"{rows} rows are past int32 offsets; amsapr.training streams such data")
    values = np.zeros((rows, cases[0].shape[1]), np.float32)
    for case, start, size in zip(cases, starts, room, strict=True):
        values[start : start + size] = (
            case
            if len(case) == size
            else np.pad(case, ((0, size - len(case)), (0, 0)), "symmetric")
        )
    numbers = class_numbers(config, np.asarray(is_positive if labels is None else labels))
    odds = 1 if weights is None else _whole(np.asarray(weights))
    columns = np.array(np.broadcast_arrays(starts, lengths, numbers, odds), np.int32)
    return Series(values, *np.pad(columns, ((0, 0), (0, max(slots - len(cases), 0)))))


def stack(
    config: Config,
    x: ArrayLike,
    is_positive: ArrayLike = False,
    *,
    labels: ArrayLike | None = None,
    weights: ArrayLike | None = None,
) -> Series:
    """From `[cases, time, channels]`. All but `config` may be traced.

    Args:
        is_positive: With two classes: booleans, 0 and 1, or -1 and 1.
        labels: With any number, in place of `is_positive`: class numbers from 0.
        weights: Within its class, a case is drawn in proportion to its weight.
    """
    chex.assert_rank(x, 3)
    cases, time, channels = jnp.shape(x)
    _check_not_empty(cases * time * channels)
    room = max(time, config.span)
    values = jnp.pad(jnp.asarray(x, jnp.float32), ((0, 0), (0, room - time), (0, 0)), "symmetric")
    numbers = class_numbers(config, _array(is_positive if labels is None else labels))
    odds = 1 if weights is None else _whole(_array(weights))
    columns = jnp.broadcast_arrays(room * jnp.arange(cases), time, numbers, odds)
    return Series(values.reshape(-1, channels), *(column.astype(jnp.int32) for column in columns))


def class_numbers(config: Config, labels: Array) -> Array:
    """Labels as numbers from 0. Those that are no class are refused, unless they are traced."""
    if not isinstance(labels, jax.core.Tracer):
        found = np.unique(labels).tolist()
        is_signed = config.classes == 2 and set(found) <= {-1, 1}
        if not (is_signed or set(found) <= set(range(config.classes))):
            raise InputError(
                f"the labels must be class numbers below `classes`, which is {config.classes}; "
                f"got {listing(found)}"
            )
    return (labels > 0 if config.classes == 2 else labels).astype(np.int32)


def random_places(config: Config, key: jax.Array, series: Series, scales: jax.Array) -> Places:
    """A crop at each of `scales`, as many in every class. The key alone picks the series."""
    which, where = jax.random.bits(key, (2, len(scales)), jnp.uint32)
    lengths, labels = jnp.asarray(series.lengths), jnp.asarray(series.labels)
    odds = jnp.where(lengths > 0, series.weights, 0)
    # Line the series up by class, each as wide as its odds; a draw is a point in its class's part.
    order = jnp.argsort(labels)
    totals = jax.ops.segment_sum(odds, labels, config.classes)
    wanted = _even_classes(jax.random.fold_in(key, 1), totals > 0, len(scales))
    points = (jnp.cumsum(totals) - totals)[wanted] + _below(which, totals[wanted])
    slot = order[jnp.searchsorted(jnp.cumsum(odds[order]), points, side="right")]
    spans = jnp.ceil(config.window * scales).astype(jnp.int32)
    return Places(slot, _below(where, lengths[slot] - spans + 1), scales)


def crop(config: Config, series: Series, places: Places) -> jax.Array:
    """`[crops, window, channels]`."""

    def one(row: jax.Array, scale: jax.Array) -> jax.Array:
        if config.shrink == "strided":
            return scaling.strided(series.values, row, scale, length=config.window)
        if config.shrink == "linear":
            return scaling.linear(series.values, row, scale, length=config.window)
        largest = int(max(config.scales))
        return scaling.mean(series.values, row, scale, length=config.window, max_scale=largest)

    return jax.vmap(one)(jnp.asarray(series.starts)[places.slot] + places.start, places.scale)


def _below(bits: jax.Array, limit: jax.Array) -> jax.Array:
    """Whole numbers under `limit`, else 0. A scaled uniform float would reach only 2²³ of them."""
    return (bits % jnp.maximum(limit, 1).astype(bits.dtype)).astype(jnp.int32)


def _even_classes(key: jax.Array, is_present: jax.Array, count: int) -> jax.Array:
    """`count` class numbers in even runs, the highest first; the key settles any remainder."""
    present = is_present.sum()
    shift = _below(jax.random.bits(key, (), jnp.uint32), present)
    rank = (jnp.arange(count) * present + shift) // count
    return jnp.searchsorted(jnp.cumsum(is_present), present - rank)


def _whole(weights: Array) -> Array:
    if not isinstance(weights, jax.core.Tracer) and not (
        np.isfinite(weights).all() and weights.min() >= 0 and weights.any()
    ):
        raise InputError("`weights` must be finite, not negative, and not all zero")
    return -(-_WEIGHT_TOTAL * (weights / weights.sum()) // 1)


def _array(values: ArrayLike) -> Array:
    """Known values stay on the host, where they can be checked even under a caller's `jit`."""
    return values if isinstance(values, jax.core.Tracer) else np.asarray(values)


def _check_not_empty(size: int) -> None:
    if not size:
        raise InputError("the input is empty: at least one case, step and channel are needed")
