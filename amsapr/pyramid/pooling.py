"""Filter every level, and pool each filter's activations over the whole series."""

import functools
import itertools
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from amsapr.pyramid import tiles
from amsapr.pyramid.filters import FILTERS, WIDTH, on_steps
from amsapr.pyramid.inputs import GRAIN
from amsapr.pyramid.levels import BLOCK, Level
from amsapr.pyramid.loops import when
from amsapr.pyramid.params import Array
from amsapr.pyramid.tiles import Tile, larger, smaller, total

_TINY = 1e-6
_ABOVE_ROUNDING = 1e-3


class _Channel(NamedTuple):
    """One channel's part of a scale's bank."""

    number: Array
    taps: Array  # [WIDTH, views, filters]
    thresholds: Array  # [views, filters]


class Sums(NamedTuple):
    """Of a filter's activations `z`, over the real samples."""

    samples: jax.Array
    energy: jax.Array  # z²
    size: jax.Array  # |z|
    signed_energy: jax.Array  # z·|z|
    above: jax.Array  # z is over its threshold
    runs: jax.Array  # z is positive twice running
    leads: jax.Array  # by how much z stands above the other filters
    trails: jax.Array  # or below them


class Peaks(NamedTuple):
    """Maxima; minus infinity where there is nothing to take them over."""

    highest: jax.Array  # z
    lowest: jax.Array  # -z
    loudest: jax.Array  # a block's log energy
    quietest: jax.Array  # its negative
    loudest_among_filters: jax.Array  # the same two, less the mean of the bank's
    quietest_among_filters: jax.Array


class Statistics(NamedTuple):
    """The features of one filter. NaN marks one that too few real samples leave unknown."""

    log_energy: jax.Array
    flatness: jax.Array
    lean: jax.Array
    share_above: jax.Array
    share_in_runs: jax.Array
    lead: jax.Array
    trail: jax.Array
    crest: jax.Array
    trough: jax.Array
    highest: jax.Array
    lowest: jax.Array
    loudest: jax.Array
    quietest: jax.Array
    loudest_among_filters: jax.Array
    quietest_among_filters: jax.Array


def pooled(filters: Array, thresholds: Array, level: Level) -> jax.Array:
    """`[statistics, views, filters, cases]`, given one scale's part of a `Bank`."""

    def of_channel(bank: _Channel) -> jax.Array:
        sums, peaks = tiles.pooled(_measure, bank, level)
        # Gaps and a level's last, unfilled grain count as activations of zero among the extremes.
        room = level.extents + -level.extents % GRAIN
        floor = jnp.where(sums.samples < room[None, None], 0, -jnp.inf)
        highest, lowest = jnp.maximum(peaks.highest, floor), jnp.maximum(peaks.lowest, floor)
        return _statistics(sums, peaks._replace(highest=highest, lowest=lowest))

    return _by_channel(of_channel, filters, thresholds, len(level.real))


def by_block(filters: Array, thresholds: Array, tile: Tile) -> jax.Array:
    """The same of each block of a tile. `[statistics, views, filters, lanes]`."""

    def of_channel(bank: _Channel) -> jax.Array:
        return _statistics(*_measure(bank, tile))

    return _by_channel(of_channel, filters, thresholds, len(tile.level.real))


def _by_channel(function: Callable, filters: Array, thresholds: Array, channels: int) -> jax.Array:
    taps = filters.reshape(-1, channels, WIDTH, FILTERS).transpose(1, 2, 0, 3)
    thresholds = thresholds.reshape(-1, channels, FILTERS).swapaxes(0, 1)
    found = jax.lax.map(function, _Channel(np.arange(channels, dtype="i4"), taps, thresholds))
    return found.transpose(1, 2, 0, 3, 4).reshape(found.shape[1], -1, *found.shape[3:])


def _measure(bank: _Channel, tile: Tile) -> tuple[Sums, Peaks]:
    """Of each block, `[views, filters, lanes]`, or less where all filters agree."""
    channels, views = len(tile.level.real), len(bank.thresholds)
    rows = tile.samples(bank.number + np.arange(0, len(tile.level.values), channels, dtype="i4"))
    x = jnp.where(on_steps(views)[:, None], rows[-1:], rows[:1])
    is_real = tile.is_real(bank.number[None])[None]
    z = when(is_real.any(), _filtered, x, is_real, bank.taps)
    # Dividing by the bank's loudness at each step lets its filters compete, whatever the amplitude.
    loudness = total(one * one for one in jnp.split(z, FILTERS, axis=1)) / FILTERS
    steps, softness = tiles.steps(z), tiles.steps(jax.lax.rsqrt(loudness + _TINY))
    relative = [z * soft for z, soft in zip(steps, softness, strict=True)]
    lower_of_two = itertools.starmap(smaller, itertools.pairwise(steps))
    sums = Sums(
        samples=tiles.count(is_real),
        energy=total(z * z for z in steps),
        size=total(jnp.abs(z) for z in steps),
        signed_energy=total(z * jnp.abs(z) for z in steps),
        above=total(jnp.float32(z > bank.thresholds[..., None]) for z in steps),
        runs=total(jnp.float32(z > _ABOVE_ROUNDING) for z in lower_of_two),
        leads=total(jnp.where(z > 1, z - 1, 0) for z in relative),
        trails=total(jnp.where(z < -1, -1 - z, 0) for z in relative),
    )
    local = jnp.log(sums.energy / jnp.maximum(sums.samples, 1) + _TINY)
    among = local - total(jnp.split(local, FILTERS, axis=1)) / FILTERS
    is_used, is_full = sums.samples > 0, sums.samples >= BLOCK // 2
    peaks = Peaks(
        highest=_peak(functools.reduce(larger, steps), is_used),
        lowest=_peak(-functools.reduce(smaller, steps), is_used),
        loudest=_peak(local, is_full),
        quietest=_peak(-local, is_full),
        loudest_among_filters=_peak(among, is_full),
        quietest_among_filters=_peak(-among, is_full),
    )
    return sums, peaks


def _filtered(x: jax.Array, is_real: jax.Array, taps: jax.Array) -> jax.Array:
    """`[views, filters, BLOCK * lanes]`."""
    pairs = zip(tiles.shifts(x[:, None]), jnp.unstack(taps[..., None]), strict=True)
    return jnp.where(is_real, total(shifted * tap for shifted, tap in pairs), 0)


def _peak(x: jax.Array, is_counted: jax.Array) -> jax.Array:
    return jnp.where(is_counted, x, -jnp.inf)


def _statistics(sums: Sums, peaks: Peaks) -> jax.Array:
    is_empty = sums.samples == 0
    mean = jax.tree.map(lambda x: x / jnp.maximum(sums.samples, 1), sums)
    energy = mean.energy + _TINY
    amplitude = jnp.sqrt(energy)
    highest, lowest = (jnp.where(is_empty, 0, x) for x in (peaks.highest, peaks.lowest))
    statistics = Statistics(
        log_energy=jnp.log(energy),
        flatness=mean.size / amplitude,
        lean=mean.signed_energy / energy,
        share_above=mean.above,
        share_in_runs=mean.runs,
        lead=root(mean.leads),
        trail=root(mean.trails),
        crest=highest / amplitude,
        trough=lowest / amplitude,
        highest=_asinh(10 * highest),
        lowest=_asinh(10 * lowest),
        loudest=peaks.loudest,
        quietest=peaks.quietest,
        loudest_among_filters=peaks.loudest_among_filters,
        quietest_among_filters=peaks.quietest_among_filters,
    )
    return jnp.stack([jnp.where(is_empty | (x == -jnp.inf), jnp.nan, x) for x in statistics])


def _asinh(x: jax.Array) -> jax.Array:
    """XLA's own is not vectorised."""
    return jnp.sign(x) * jnp.log(jnp.abs(x) + jnp.sqrt(x * x + 1))


def root(x: jax.Array) -> jax.Array:
    """The square root, with a gradient of zero at zero."""
    return jnp.where(x > 0, jnp.sqrt(jnp.where(x > 0, x, 1)), 0)
