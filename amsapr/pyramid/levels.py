"""The scale pyramid, one level at a time. Each is half as long as the one before."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from amsapr import scaling
from amsapr.pyramid.batching import sizes
from amsapr.pyramid.filters import on_steps
from amsapr.pyramid.inputs import GRAIN
from amsapr.pyramid.loops import repeat, when
from amsapr.pyramid.params import Array, Bank

SHORTEST = 4  # samples in the coarsest level
BLOCK = 16  # samples over which local energy is taken
_FEWEST_LANES = 16  # XLA does not vectorise a shorter loop


class Level(NamedTuple):
    """A batch at one scale. Every level has the finest one's shape, and lies at its start.

    Attributes:
        values: `[rows, time, cases]`: the channels, and then perhaps the sizes of their steps.
        real: `[channels, time, cases]`: how much of a value is neither gap nor padding.
        lengths: `[cases]`.
        extents: `[cases]`, the lengths with their extension.
    """

    values: jax.Array
    real: jax.Array
    lengths: jax.Array
    extents: jax.Array

    @property
    def blocks(self) -> int:
        """How many of each case to work on at once."""
        _, time, cases = self.real.shape
        quarter = cases * time // (4 * BLOCK)  # more would be mostly padding at the coarse scales
        return max(1, min(sizes().lanes, max(_FEWEST_LANES, quarter)) // cases)

    def values_at(self, rows: Array, steps: Array) -> jax.Array:
        """Indices broadcast, with the cases last. Beyond a case's extent its outer values hold."""
        return self._at(self.values, rows, steps)

    def real_at(self, channels: Array, steps: Array) -> jax.Array:
        """Likewise, but nothing is real there."""
        is_inside = (steps >= 0) & (steps < _last_axis(self.extents, steps))
        return jnp.where(is_inside, self._at(self.real, channels, steps), 0)

    def walk(self, body: Callable, size: int, shared: Any, first: Any) -> Any:
        """`repeat`, once for each `size` steps of the longest case."""
        most, count = -(-self.real.shape[1] // size), -(-self.lengths.max() // size)
        return repeat(body, most, count, shared, first)

    def _at(self, x: jax.Array, rows: Array, steps: Array) -> jax.Array:
        _, time, cases = x.shape
        steps = jnp.clip(steps, 0, _last_axis(self.extents, steps) - 1)
        places = (rows * time + steps) * cases + _last_axis(np.arange(cases, dtype="i4"), steps)
        return x.ravel().at[places].get(mode="promise_in_bounds", wrap_negative_indices=False)


def finest(bank: Bank, x: jax.Array, lengths: jax.Array) -> Level:
    """Of standardised signals, `[cases, time, channels]`."""
    is_inside = jnp.arange(x.shape[1])[None, :, None] < lengths[:, None, None]
    real = (is_inside & ~jnp.isnan(x)).astype(jnp.float32).T
    x = jax.vmap(scaling.hold)(x, lengths)
    x = jax.lax.cond(jnp.isnan(x).any(), jax.vmap(scaling.bridge), lambda x: x, x).T
    if on_steps(bank.filters.shape[1] // len(x)).any():
        steps = jnp.abs(jnp.diff(x, axis=1))
        x = jnp.concatenate([x, jnp.concatenate([steps[:, :1], steps], axis=1)])
    return Level(x, real, lengths, _extent(lengths))


def scan(body: Callable, finest: Level, first: Any, by_scale: Any) -> tuple[Any, Any]:
    """`lax.scan` of `body(level, state, own)` over the scales, with each one's `own` inputs."""

    def step(carry: tuple[Level, Any], inputs: tuple[jax.Array, Any]) -> tuple:
        (level, state), (scale, own) = carry, inputs
        level = _halved(level, scale > 0)
        state, result = body(level, state, own)
        return (level, state), result

    scales = np.arange(len(jax.tree.leaves(by_scale)[0]))
    (_, state), results = jax.lax.scan(jax.checkpoint(step), (finest, first), (scales, by_scale))
    return state, results


def is_reached(lengths: jax.Array, scales: int) -> jax.Array:
    """`[scales, cases]`: whether a case is long enough to have features at a scale."""
    needed = np.r_[0, SHORTEST // 2 * 2 ** np.arange(1, scales)]
    return lengths[None] > needed[:, None]


def _halved(level: Level, is_wanted: jax.Array) -> Level:
    """The next level, written over this one from its start; or this one, if none is wanted."""
    time = level.real.shape[1]
    size = min(BLOCK * level.blocks, time // 2)

    def overwrite(end: jax.Array, index: jax.Array, level: Level) -> Level:
        start = size * index
        values, real = when(start < end, partial(_halved_run, size), level, start)
        put = partial(jax.lax.dynamic_update_slice_in_dim, start_index=start, axis=1)
        return level._replace(values=put(level.values, values), real=put(level.real, real))

    lengths, extents = (jnp.where(is_wanted, -(-x // 2), x) for x in (level.lengths, level.extents))
    end = is_wanted * extents.max()
    level = repeat(overwrite, -(-time // (2 * size)), -(-end // size), end, level)
    return level._replace(lengths=lengths, extents=extents)


def _halved_run(size: int, level: Level, start: jax.Array) -> tuple[jax.Array, jax.Array]:
    """The next level's values and reality, for `size` steps from `start`."""
    rows = np.arange(len(level.values), dtype="i4")[:, None, None]
    steps = (2 * start + np.arange(-2, 2 * size + 2, dtype="i4"))[None, :, None]
    values = jax.vmap(scaling.halve)(level.values_at(rows, steps))[:, 1:-1]
    real = level.real_at(rows[: len(level.real)], steps[:, 2:-2])
    return values, (real[:, ::2] + real[:, 1::2]) / 2


def _extent(lengths: jax.Array) -> jax.Array:
    """Rounded up to whole grains, or if long to a quarter of an octave."""
    step = jnp.maximum(GRAIN, (1 << 29) >> jax.lax.clz(lengths))
    return jnp.maximum(-(-lengths // step), 1) * step


def _last_axis(by_case: Array, like: Array) -> Array:
    return by_case.reshape(*[1] * (like.ndim - 1), -1)
