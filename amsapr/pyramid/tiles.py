"""All levels of a pyramid as one run of equal tiles, so that one compiled loop serves them."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from amsapr.pyramid.batching import sizes
from amsapr.pyramid.filters import WIDTH
from amsapr.pyramid.levels import Pyramid

BLOCK = 16  # samples over which local energy is taken
_REACH = WIDTH // 2

# From a tile's level and start to two trees of `[..., blocks * cases]`: its sums and its peaks.
Measure = Callable[[Any, Any], tuple[Any, Any]]


class Tiles(NamedTuple):
    """The levels end to end, with the cases on the last axis, which is the one that vectorises.

    Attributes:
        values, real: `[time, rows, cases]`, with half a filter more on each side of each level.
        scale, start: `[tiles]`, each tile's level and its first sample.
        blocks: In each tile.
    """

    values: jax.Array
    real: jax.Array
    scale: np.ndarray
    start: np.ndarray
    blocks: int

    @classmethod
    def of(cls, pyramid: Pyramid) -> "Tiles":
        cases, time, channels = pyramid.real[0].shape
        blocks = int(np.clip(sizes().lanes // (cases * channels), 1, max(1, time // (16 * BLOCK))))
        size = blocks * BLOCK
        rows, inside, scales, starts, first, offset = [], [], [], [], 0, _REACH
        for scale, time in enumerate(x.shape[1] for x in pyramid.real):
            starts.append(offset + np.arange(0, time, size))
            scales.append(np.full(len(starts[-1]), scale))
            steps = np.arange(-_REACH, time + -time % size + _REACH)
            rows.append(first + np.clip(steps, 0, time - 1))
            inside.append((steps >= 0) & (steps < time))
            first, offset = first + time, offset + len(steps)
        values, real = (
            jnp.concatenate(levels, axis=1).transpose(1, 2, 0)[np.concatenate(rows)]
            for levels in (pyramid.values, pyramid.real)
        )
        is_real = (real >= 0.5) & np.concatenate(inside)[:, None, None]
        return cls(values, is_real, np.concatenate(scales), np.concatenate(starts), blocks)

    def samples(self, start: jax.Array) -> jax.Array:
        """`[BLOCK + WIDTH - 1, rows, blocks * cases]` of the tile that begins at `start`."""
        return self._by_block(self.values, start - _REACH, BLOCK + WIDTH - 1)

    def is_real(self, start: jax.Array) -> jax.Array:
        """`[BLOCK, channels, blocks * cases]`."""
        return self._by_block(self.real, start, BLOCK)

    def pooled(self, measure: Measure) -> tuple[Any, Any]:
        """Each level's total of the sums, and maximum of the peaks. `[scales, ..., cases]`."""
        like = jax.eval_shape(measure, self.scale[0], self.start[0])
        nothing = _filled(like[0], 0), _filled(like[1], -jnp.inf)

        def add(totals: tuple, tile: tuple[jax.Array, jax.Array]) -> tuple[tuple, None]:
            scale, start = tile
            # Padding is skipped, so a case pays little for the length that it was compiled for.
            is_wanted = self.is_real(start).any()
            sums, peaks = jax.lax.cond(is_wanted, lambda: measure(*tile), lambda: nothing)
            put = partial(jax.lax.dynamic_update_index_in_dim, index=scale, axis=0)
            sums = jax.tree.map(lambda total, x: put(total, total[scale] + x), totals[0], sums)
            peaks = jax.tree.map(
                lambda top, x: put(top, jnp.maximum(top[scale], x)), totals[1], peaks
            )
            return (sums, peaks), None

        first = jax.tree.map(lambda x: jnp.stack([x] * (self.scale[-1] + 1)), nothing)
        totals, _ = jax.lax.scan(jax.checkpoint(add), first, (self.scale, self.start))
        sums, peaks = jax.tree.map(self._blocks_apart, totals)
        return jax.tree.map(lambda x: x.sum(-2), sums), jax.tree.map(lambda x: x.max(-2), peaks)

    def by_block(self, measure: Measure) -> tuple[Any, Any]:
        """The same of every block, level after level. `[blocks, ..., cases]`."""

        def in_order(x: jax.Array) -> jax.Array:
            x = jnp.moveaxis(self._blocks_apart(x), -2, 1)
            return x.reshape(-1, *x.shape[2:])

        measured = jax.lax.map(lambda tile: measure(*tile), (self.scale, self.start))
        return jax.tree.map(in_order, measured)

    @property
    def level_starts(self) -> np.ndarray:
        """Where each level but the first begins among `by_block`'s blocks."""
        return self.blocks * (np.flatnonzero(np.diff(self.scale)) + 1)

    def _blocks_apart(self, x: jax.Array) -> jax.Array:
        return x.reshape(*x.shape[:-1], self.blocks, -1)

    def _by_block(self, x: jax.Array, start: jax.Array, length: int) -> jax.Array:
        run = jax.lax.dynamic_slice_in_dim(x, start, (self.blocks - 1) * BLOCK + length)
        steps = np.arange(length)[:, None] + BLOCK * np.arange(self.blocks)
        return run[steps].swapaxes(1, 2).reshape(length, x.shape[1], -1)


def _filled(like: Any, value: float) -> Any:
    return jax.tree.map(lambda x: jnp.full(x.shape, value, x.dtype), like)
