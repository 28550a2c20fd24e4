"""All levels of a pyramid as one run of equal tiles, so that one compiled loop serves them."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from amsapr.pyramid.levels import Level

BLOCK = 16  # samples over which local energy is taken
_LANES = 128  # blocks in a tile, over all its cases; their activations fit in a core's cache


class Tiles(NamedTuple):
    """The levels end to end, with the cases on the last axis, which is the one that vectorises.

    Attributes:
        values, real: `[time, rows, cases]`, with `reach` samples more on each side of each level.
        scale, start: `[tiles]`, each tile's level and its first sample.
        blocks: In each tile.
    """

    values: jax.Array
    real: jax.Array
    scale: np.ndarray
    start: np.ndarray
    blocks: int
    reach: int

    @classmethod
    def of(cls, levels: Sequence[Level], reach: int) -> "Tiles":
        cases, time, channels = levels[0].real.shape
        blocks = int(np.clip(_LANES // (cases * channels), 1, max(1, time // (16 * BLOCK))))
        size = blocks * BLOCK
        values, real, scales, starts, offset = [], [], [], [], reach
        for scale, level in enumerate(levels):
            time = level.real.shape[1]
            padding = (0, 0), (reach, reach + -time % size), (0, 0)
            values.append(jnp.pad(level.values, padding, mode="edge"))
            real.append(jnp.pad(level.real >= 0.5, padding))
            starts.append(offset + np.arange(0, time, size))
            scales.append(np.full(len(starts[-1]), scale))
            offset += values[-1].shape[1]
        joined = (jnp.concatenate(x, axis=1).transpose(1, 2, 0) for x in (values, real))
        return cls(*joined, np.concatenate(scales), np.concatenate(starts), blocks, reach)

    def samples(self, start: jax.Array, reach: int) -> jax.Array:
        """`[reach + BLOCK + reach, rows, blocks * cases]` of the tile that begins at `start`."""
        return self._by_block(self.values, start - reach, BLOCK + 2 * reach)

    def is_real(self, start: jax.Array) -> jax.Array:
        """`[BLOCK, channels, blocks * cases]`."""
        return self._by_block(self.real, start, BLOCK)

    def _by_block(self, x: jax.Array, start: jax.Array, length: int) -> jax.Array:
        run = jax.lax.dynamic_slice_in_dim(x, start, (self.blocks - 1) * BLOCK + length)
        steps = np.arange(length)[:, None] + BLOCK * np.arange(self.blocks)
        return run[steps].swapaxes(1, 2).reshape(length, x.shape[1], -1)
