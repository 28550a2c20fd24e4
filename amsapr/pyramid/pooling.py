"""Filter every level, and pool each filter's activations over the whole series."""

import functools
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp

from amsapr.pyramid.filters import FILTERS, WIDTH, view_rows
from amsapr.pyramid.levels import GRAIN
from amsapr.pyramid.params import Bank
from amsapr.pyramid.tiles import BLOCK, Tiles

_TINY = 1e-6
_ABOVE_ROUNDING = 1e-3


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


def pooled(bank: Bank, tiles: Tiles, extents: jax.Array) -> jax.Array:
    """`[cases, scales, statistics, views, filters]`, given the pyramid's `extents`."""
    sums, peaks = tiles.pooled(functools.partial(_measure, bank, tiles))
    # Gaps and a level's last, unfilled grain count as activations of zero among the extremes.
    floor = jnp.where(sums.samples < (extents + -extents % GRAIN).T[:, None, None], 0, -jnp.inf)
    highest, lowest = jnp.maximum(peaks.highest, floor), jnp.maximum(peaks.lowest, floor)
    return _statistics(sums, peaks._replace(highest=highest, lowest=lowest))


def by_block(bank: Bank, tiles: Tiles) -> jax.Array:
    """The same of each block. `[cases, blocks, statistics, views, filters]`."""
    return _statistics(*tiles.by_block(functools.partial(_measure, bank, tiles)))


def _measure(bank: Bank, tiles: Tiles, scale: jax.Array, start: jax.Array) -> tuple[Sums, Peaks]:
    """Of each block of one tile, `[filters, views, blocks * cases]`.

    Time is unrolled because XLA's CPU backend then fuses each statistic into one vector loop,
    which is five times faster than its reductions.
    """
    channels = tiles.real.shape[1]
    rows = view_rows(bank.filters.shape[1], channels)
    x = tiles.samples(start)[:, None, rows]
    is_real = tiles.is_real(start)[:, None, rows % channels]
    taps = jnp.asarray(bank.filters)[scale].transpose(1, 2, 0)[:, None, ..., None]
    threshold = jnp.asarray(bank.thresholds)[scale].T[..., None]
    x, is_real, taps = jax.lax.optimization_barrier((x, is_real, taps))
    z = jnp.where(is_real, sum(x[i : i + BLOCK] * taps[i] for i in range(WIDTH)), 0)
    # Dividing by the bank's loudness at each step lets its filters compete, whatever the amplitude.
    loudness = sum(jnp.square(one) for one in jnp.split(z, FILTERS, axis=1)) / FILTERS
    softness = jax.lax.optimization_barrier(jax.lax.rsqrt(loudness + _TINY))
    steps, relative = list(z), [z * soft for z, soft in zip(z, softness, strict=True)]
    lower_of_two = map(jnp.minimum, *zip(*itertools.pairwise(steps), strict=True))
    sums = Sums(
        samples=jnp.broadcast_to(is_real.sum(axis=0, dtype=jnp.float32), z.shape[1:]),
        energy=_total([z * z for z in steps]),
        size=_total([jnp.abs(z) for z in steps]),
        signed_energy=_total([z * jnp.abs(z) for z in steps]),
        above=_total([jnp.float32(z > threshold) for z in steps]),
        runs=_total([jnp.float32(z > _ABOVE_ROUNDING) for z in lower_of_two]),
        leads=_total([jnp.maximum(z - 1, 0) for z in relative]),
        trails=_total([jnp.maximum(-z - 1, 0) for z in relative]),
    )
    local = jnp.log(sums.energy / jnp.maximum(sums.samples, 1) + _TINY)
    among = local - _total(jnp.split(local, FILTERS)) / FILTERS
    is_used, is_full = sums.samples > 0, sums.samples >= BLOCK // 2
    peaks = Peaks(
        highest=_peak(functools.reduce(jnp.maximum, steps), is_used),
        lowest=_peak(-functools.reduce(jnp.minimum, steps), is_used),
        loudest=_peak(local, is_full),
        quietest=_peak(-local, is_full),
        loudest_among_filters=_peak(among, is_full),
        quietest_among_filters=_peak(-among, is_full),
    )
    return sums, peaks


def _total(values: Sequence[jax.Array]) -> jax.Array:
    return functools.reduce(jnp.add, values)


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
        highest=jnp.asinh(10 * highest),
        lowest=jnp.asinh(10 * lowest),
        loudest=peaks.loudest,
        quietest=peaks.quietest,
        loudest_among_filters=peaks.loudest_among_filters,
        quietest_among_filters=peaks.quietest_among_filters,
    )
    x = jnp.stack(statistics)
    return jnp.where(is_empty[None] | (x == -jnp.inf), jnp.nan, x).transpose(4, 1, 0, 3, 2)


def root(x: jax.Array) -> jax.Array:
    """The square root, with a gradient of zero at zero."""
    return jnp.where(x > 0, jnp.sqrt(jnp.where(x > 0, x, 1)), 0)
