"""The one forward pass, through which every prediction, scan and export goes."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from amsapr.pyramid import head, inputs, levels, pooling, profile, spectrum, templates, windows
from amsapr.pyramid.batching import (
    batch_size,
    compiled,
    fetched,
    in_batches,
    is_traced,
    on_every_device,
    sent,
)
from amsapr.pyramid.levels import Level
from amsapr.pyramid.params import Array, Bank, Params, Stage

Pruned = tuple[Params, Array | None]  # as `head.pruned` leaves the head, and the features it takes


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
    ready = (params, None) if is_traced(params, x, lengths) else prepared(params)
    return apply_prepared(params.bank, ready, x, lengths, at_once=at_once)


def prepared(params: Params) -> Pruned:
    """On the devices, and without most of the features that have no weight."""
    own, kept = head.pruned(params.head)
    return on_every_device((replace(params, head=own), kept))


def apply_prepared(
    bank: Bank | None, ready: Pruned, x: Array, lengths: Array | None, *, at_once: int | None
) -> Array:
    """`apply`, for a caller that keeps what `prepared` gave. `bank` is the one on the host."""
    if bank is None:
        raise ValueError("these parameters have no filters: they are not for numeric signals")
    x, lengths = inputs.checked(bank, x, lengths)
    is_long = x.shape[1] > windows.longest_whole(ready[0].longest)
    size = 1 if is_long else at_once or _batch_size(x)
    return _of_raw(_by_window if is_long else _whole, ready, bank, x, lengths, size)


def features(
    bank: Bank, x: Array, lengths: Array | None = None, *, at_once: int | None = None
) -> Array:
    """What the head is given, NaN where unknown. `-> [cases, scales, features of a scale]`.

    A scale's features are the `Groups`, flattened.
    """
    x, lengths = inputs.checked(bank, x, lengths)
    return _of_raw(_features_by_case, bank, bank, x, lengths, at_once or _batch_size(x))


def _batch_size(x: Array) -> int:
    return batch_size(len(x), inputs.bucket(x.shape[1]), x.shape[2])


def _of_raw(
    function: Callable, shared: Any, bank: Bank, x: Array, lengths: Array, size: int
) -> Any:
    """`in_batches`, each standardised in its turn, so that data on disk is never all in memory."""

    def of_batch(shared: Any, x: Array, lengths: Array) -> Any:
        return function(shared, *sent(inputs.standardised(bank, x, lengths)))

    return in_batches(of_batch, shared, x, lengths, size=size)


def _features_by_case(bank: Bank, x: jax.Array, lengths: jax.Array) -> Array:
    found = fetched(_features(bank, x, lengths))  # on the host, transposing copies nothing
    return found.transpose(0, 3, 1, 2).reshape(len(x), *found.shape[1:3])


@compiled
def _features(bank: Bank, x: jax.Array, lengths: jax.Array) -> jax.Array:
    """`[devices, scales, features, cases of a device]`."""
    scales, finest = len(bank.filters), levels.finest(bank, x, lengths)
    bands = None if bank.noise_floor is None else spectrum.bands(bank.noise_floor, finest, scales)

    def of_level(level: Level, _: None, own: tuple) -> tuple[None, jax.Array]:
        filters, thresholds, shapes, bands = own
        groups = Groups(
            pooling.pooled(filters, thresholds, level),
            profile.profile(level),
            profile.coupling(level) if len(level.real) > 1 else None,
            shapes and templates.pooled(shapes, level),
            bands,
        )
        return None, jnp.concatenate([g.reshape(-1, len(x)) for g in jax.tree.leaves(groups)])

    by_scale = bank.filters, bank.thresholds, bank.templates, bands
    _, found = levels.scan(of_level, finest, None, by_scale)
    is_known = levels.is_reached(lengths, scales) & ~jnp.isnan(x).all(axis=(1, 2))[None]
    return jnp.where(is_known[:, None], found, jnp.nan)[None]


def _whole(pruned: Pruned, x: jax.Array, lengths: jax.Array) -> jax.Array:
    params, kept = pruned
    found = _features(params.bank, x, lengths)
    # Without the static length, models of other lengths share the compiled code.
    return _scores((replace(params, longest=0), kept), found, x, lengths)


@compiled
def _scores(pruned: Pruned, found: jax.Array, x: jax.Array, lengths: jax.Array) -> jax.Array:
    return jax.nn.log_softmax(_logits(pruned, found, x, lengths))


def _logits(pruned: Pruned, found: jax.Array, x: jax.Array, lengths: jax.Array) -> jax.Array:
    (params, kept), found = pruned, found.reshape(-1, len(x))
    logits = head.logits(params.head, found if kept is None else found[kept])
    return logits + stage_logits(params.stage, x, lengths) if params.stage else logits


def stage_logits(stage: Stage, x: jax.Array, lengths: jax.Array) -> jax.Array:
    from amsapr.pyramid import network  # Flax is slow to import

    return network.logits(stage, x, lengths)


@compiled
def _by_window(pruned: Pruned, x: jax.Array, lengths: jax.Array) -> jax.Array:
    """For a batch of one case."""
    (params, _), (x,), (length,) = pruned, x, lengths
    index = jnp.arange(windows.count(len(x), params.longest), dtype=jnp.int32)
    count = windows.count(length, params.longest)
    width = inputs.bucket(windows.longest_whole(params.longest))
    starts = windows.start(index, length, params.longest)
    cut = x.at[starts[:, None] + jnp.arange(width)[None]].get(mode="clip")
    lengths = jnp.where(index < count, jnp.where(count > 1, params.longest, length), 0)

    def of_windows(pruned: Pruned, x: jax.Array, lengths: jax.Array) -> jax.Array:
        return _logits(pruned, _features(params.bank, x, lengths), x, lengths)

    logits = in_batches(of_windows, pruned, cut, lengths, size=batch_size(*cut.shape))
    return jax.nn.log_softmax(windows.pool(logits, index < count, params.sharpness))[None]
