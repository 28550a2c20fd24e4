"""Filter a tile, sum up its activations, and pool the tiles of a whole series into features."""

import functools
import itertools
from collections import deque
from collections.abc import Callable, Sequence

import chex
import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh

from amsapr import sharding
from amsapr.pyramid.levels import BLOCK, TILE, WIDTH, Array, Level, equal_lots

FILTERS = 16  # in a bank, which is one AVX-512 vector
STATISTICS = 15  # features for each filter
SUMS = 8
_TILES_AT_ONCE = 520  # fits in a core's cache; a power of two would make its rows collide there
_LOTS_AHEAD = 8  # keeps the devices busy while the host copies results out
_TINY = 1e-6
_ABOVE_ROUNDING = 1e-3


def _fields(values: Array, real: Array, filters: Array, thresholds: Array) -> list[Array]:
    """`[tiles, TILE + WIDTH - 1], [tiles, TILE], [tiles, WIDTH, filters], [tiles, filters]`
    `-> [fields, blocks, tiles, filters]`: `SUMS` sums over each block, then its peaks.

    Time is unrolled because XLA's CPU backend then fuses each statistic into one vector loop,
    which is five times faster than its reductions.
    """
    chex.assert_shape([values, real], [(None, TILE + WIDTH - 1), (None, TILE)])
    starts = range(0, TILE, BLOCK)
    x = jnp.stack([values[:, start : start + BLOCK + WIDTH - 1].T for start in starts], axis=1)
    real = real.reshape(len(real), -1, BLOCK).T[..., None]
    taps = filters.swapaxes(0, 1)[:, None, None]
    x, real, taps = jax.lax.optimization_barrier((x, real, taps))
    z = sum(x[i : i + BLOCK, ..., None] * taps[i] for i in range(WIDTH)) * real
    # Dividing by the bank's loudness at each step lets its filters compete, whatever the amplitude.
    loudness = sum(jnp.square(one) for one in jnp.split(z, FILTERS, axis=3)) / FILTERS
    softness = jax.lax.optimization_barrier(jax.lax.rsqrt(loudness + _TINY))
    steps = list(z)
    count = jnp.broadcast_to(sum(real), z.shape[1:])
    energy = sum(z * z for z in steps)
    sums = (
        count,
        energy,
        sum(jnp.abs(z) for z in steps),
        sum(z * jnp.abs(z) for z in steps),
        sum(_over(z, thresholds[None]) for z in steps),
        sum(_over(jnp.minimum(*pair), _ABOVE_ROUNDING) for pair in itertools.pairwise(steps)),
        sum(jnp.maximum(z * soft - 1, 0) for z, soft in zip(steps, softness, strict=True)),
        sum(jnp.maximum(-z * soft - 1, 0) for z, soft in zip(steps, softness, strict=True)),
    )
    local = jnp.log(energy / jnp.maximum(count, 1) + _TINY)
    relative = local - sum(jnp.split(local, FILTERS, axis=2)) / FILTERS
    extremes = (functools.reduce(jnp.maximum, steps), -functools.reduce(jnp.minimum, steps))
    energies = [
        jnp.where(count >= BLOCK // 2, value, -jnp.inf)
        for value in (local, -local, relative, -relative)
    ]
    return [*sums, *extremes, *energies]


@functools.partial(jax.jit, static_argnums=0)
def _by_block(mesh: Mesh | None, *tiles: Array) -> Array:
    return jnp.stack(_fields(*sharding.split(tiles, mesh))).swapaxes(1, 2)


@functools.partial(jax.jit, static_argnums=0)
def _by_tile(mesh: Mesh | None, *tiles: Array) -> Array:
    fields = _fields(*sharding.split(tiles, mesh))
    peaks = [functools.reduce(jnp.maximum, field) for field in fields[SUMS:]]
    return jnp.stack([*map(sum, fields[:SUMS]), *peaks])


def pooled(pyramid: Sequence[Level], filters: np.ndarray, thresholds: np.ndarray) -> list[Array]:
    """Features of whole series. For each level, `[cases, views, tiles, …]`
    `-> [cases, STATISTICS, views, filters]`; the banks lead with `[levels, views]`.
    """
    return [
        _features(fields[:SUMS].sum(axis=1), fields[SUMS:].max(axis=1))
        for fields in _run(_by_tile, pyramid, filters, thresholds)
    ]


def by_block(tiles: Level, filters: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """The same for each block of one level of one series. `-> [blocks, STATISTICS, views, …]`."""
    (fields,) = _run(_by_block, [tiles], filters[None], thresholds[None])
    fields = fields[:, :, 0].swapaxes(2, 3)
    fields = fields.reshape(len(fields), -1, *fields.shape[3:])
    return _features(fields[:SUMS], fields[SUMS:])


def _run(
    summarise: Callable, pyramid: Sequence[Level], filters: np.ndarray, thresholds: np.ndarray
) -> list[Array]:
    """For each level, `[fields, tiles, cases, views, …]`. The tiles are traced, or NumPy's.

    All levels go together, since the short ones would not fill a lot.
    """
    xp, (cases, views) = pyramid[0].real.__array_namespace__(), pyramid[0].real.shape[:2]
    values, real = (
        xp.concat([x.transpose(2, 0, 1, 3) for x in parts]).reshape(-1, parts[0].shape[3])
        for parts in zip(*pyramid, strict=True)
    )
    counts = [level.real.shape[2] for level in pyramid]
    banks = np.arange(len(pyramid) * views).reshape(-1, 1, views)
    bank = banks.repeat(counts, axis=0).repeat(cases, axis=1).ravel()
    filters, thresholds = filters.reshape(-1, WIDTH, FILTERS), thresholds.reshape(-1, FILTERS)
    if xp is np:
        fields = _in_lots(summarise, Level(values, real), filters, thresholds, bank)
    else:
        fields = summarise(None, values, real, filters[bank], thresholds[bank])
    fields = fields.reshape(len(fields), -1, cases, views, *fields.shape[2:])
    return xp.split(fields, np.cumsum(counts)[:-1], axis=1)


def _in_lots(
    summarise: Callable, tiles: Level, filters: Array, thresholds: Array, bank: np.ndarray
) -> np.ndarray:
    """`[fields, tiles, …]`, through one compiled shape that all devices share."""
    mesh, is_padding = sharding.mesh(jax.local_devices()), ~tiles.real.any(axis=1)
    # Tiles of nothing but padding all give the same, so one stands for them.
    needed = np.r_[np.flatnonzero(~is_padding), np.flatnonzero(is_padding)[:1]]
    lots = needed[equal_lots(len(needed), _TILES_AT_ONCE * mesh.size)]
    running = (
        summarise(mesh, *(x[lot] for x in tiles), filters[bank[lot]], thresholds[bank[lot]])
        for lot in lots
    )
    ahead = deque(itertools.islice(running, _LOTS_AHEAD))
    fields = np.empty((len(ahead[0]), len(bank), *ahead[0].shape[2:]), np.float32)
    for lot in lots:
        ahead.extend(itertools.islice(running, 1))
        fields[:, lot] = ahead.popleft()
    fields[:, is_padding] = fields[:, needed[-1:]]
    return fields


def _features(sums: Array, peaks: Array) -> Array:
    """NaN marks a feature that too few real samples leave unknown."""
    xp = sums.__array_namespace__()
    count = xp.where(sums[0] > 0, sums[0], np.nan)
    energy, size, lean, above, runs, leads, trails = sums[1:] / count[None]
    highest, lowest, *local_energies = xp.where(peaks > -np.inf, peaks, np.nan)
    energy = energy + _TINY
    amplitude = xp.sqrt(energy)
    return xp.stack(
        [
            *(xp.log(energy), size / amplitude, lean / energy, above, runs),
            *(xp.sqrt(leads), xp.sqrt(trails), highest / amplitude, lowest / amplitude),
            *(xp.asinh(10 * highest) + 0 * count, xp.asinh(10 * lowest) + 0 * count),
            *local_energies,
        ],
        axis=1,
    )


def _over(z: Array, threshold: Array) -> Array:
    return jnp.where(z > threshold, 1.0, 0.0)
