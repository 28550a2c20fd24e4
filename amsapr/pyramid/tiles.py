"""A level as a run of equal tiles, small enough to stay in cache, and what is pooled over them.

Time within a block is unrolled, and the blocks of all cases lie side by side on the last axis.
XLA's CPU backend then makes one vector loop of each statistic, five times faster than a reduction.
"""

import functools
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from amsapr.pyramid.filters import WIDTH
from amsapr.pyramid.levels import BLOCK, Level
from amsapr.pyramid.params import Array

_REACH = WIDTH // 2


class Tile(NamedTuple):
    """`level.blocks` blocks of every case. Those are the lanes."""

    level: Level
    number: jax.Array

    def samples(self, rows: Array) -> jax.Array:
        """`[rows, steps * lanes]`, with half a filter more on each side of each block."""
        return self._read(self.level.values_at, rows, np.arange(-_REACH, BLOCK + _REACH))

    def is_real(self, channels: Array) -> jax.Array:
        """`[channels, BLOCK * lanes]`."""
        return self._read(self.level.real_at, channels, np.arange(BLOCK)) >= 0.5

    def _read(self, at: Callable, rows: Array, steps: np.ndarray) -> jax.Array:
        blocks = self.level.blocks
        within = (steps[:, None] + BLOCK * np.arange(blocks)).astype(np.int32).reshape(1, -1, 1)
        return at(rows[:, None, None], self.number * blocks * BLOCK + within).reshape(len(rows), -1)


def shifts(samples: jax.Array) -> list[jax.Array]:
    """What each of a filter's taps meets in a tile's samples, as `[..., BLOCK * lanes]`."""
    lanes = samples.shape[-1] // (BLOCK + WIDTH - 1)
    return [samples[..., tap * lanes : (tap + BLOCK) * lanes] for tap in range(WIDTH)]


def steps(x: jax.Array) -> list[jax.Array]:
    """`[..., BLOCK * lanes]` as a `[..., lanes]` for each step."""
    return jnp.split(x, BLOCK, axis=-1)


def count(is_real: jax.Array) -> jax.Array:
    """`[..., BLOCK * lanes] -> [..., lanes]`."""
    return is_real.reshape(*is_real.shape[:-1], BLOCK, -1).sum(axis=-2, dtype=jnp.float32)


# From its own parameters and a tile, two trees of `[..., lanes]`: the sums and the peaks.
Measure = Callable[[Any, Tile], tuple[Any, Any]]


def pooled(measure: Measure, parameters: Any, level: Level) -> tuple[Any, Any]:
    """The total of the sums, and the maximum of the peaks. `[..., cases]`."""

    def add(shared: tuple[Any, Level], number: jax.Array, so_far: tuple) -> tuple:
        sums, peaks = measure(shared[0], Tile(shared[1], number))
        return jax.tree.map(jnp.add, so_far[0], sums), jax.tree.map(larger, so_far[1], peaks)

    like = jax.eval_shape(measure, parameters, Tile(level, jnp.int32(0)))
    nothing = _filled(like[0], 0), _filled(like[1], -np.inf)
    by_lane = level.walk(add, BLOCK * level.blocks, (parameters, level), nothing)
    sums, peaks = by_block(by_lane, level)
    return jax.tree.map(lambda x: x.sum(-2), sums), jax.tree.map(lambda x: x.max(-2), peaks)


def by_block(by_lane: Any, level: Level) -> Any:
    """`[..., lanes] -> [..., blocks, cases]`."""
    return jax.tree.map(lambda x: x.reshape(*x.shape[:-1], level.blocks, -1), by_lane)


def total(values: Iterable[jax.Array]) -> jax.Array:
    return functools.reduce(jax.lax.add, values)


def larger(a: jax.Array, b: jax.Array) -> jax.Array:
    """One instruction, where `maximum` takes several to pass NaN on."""
    return jax.lax.select(a > b, a, b)


def smaller(a: jax.Array, b: jax.Array) -> jax.Array:
    return jax.lax.select(a < b, a, b)


def _filled(like: Any, value: float) -> Any:
    return jax.tree.map(lambda x: jnp.full(x.shape, value, x.dtype), like)
