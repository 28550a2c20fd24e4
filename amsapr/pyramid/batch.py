"""The cases that a head is solved on, padded so that few shapes need compiling."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from amsapr.pyramid import head
from amsapr.pyramid.params import Array, Head

BLOCK = 512  # features worked on together, few enough to stay in cache
_PADDED_FEATURES = 32 * BLOCK
_PADDED_ROWS = (32, 64, 128, 192, 256, 384, 512, 640, 768, 1024, 1280, 1536, 1792, 2048)
_PADDED_CLASSES = (2, 8, 64, 256, 1024)
MOST_ROWS = _PADDED_ROWS[-1]


class Targets(NamedTuple):
    """Rows of no weight, padding among them, are scored but not trained on.

    Attributes:
        classes: `[rows, classes]`, one-hot.
        weights: `[rows]`.
        shares_cause: `[classes]`, 1 for a class whose cases APR wants alike.
    """

    classes: Array
    weights: Array
    shares_cause: Array

    def only(self, rows: np.ndarray) -> "Targets":
        """The same targets, with no weight on any other row."""
        is_kept = np.isin(np.arange(len(self.weights)), rows)
        return self._replace(weights=np.where(is_kept, self.weights, np.float32(0)))


class Batch(NamedTuple):
    """Each feature's values lie together, so that a few features are quick to pick out.

    Attributes:
        features: `[features, rows]`, squashed; NaN where unknown.
        used: The features that are not padding.
        targets: Of the rows.
    """

    features: jax.Array
    used: Array
    targets: Targets

    @classmethod
    def of(
        cls,
        head: Head,
        features: Sequence[np.ndarray],
        y: np.ndarray,
        *,
        weights: np.ndarray | None = None,
        ordinary: int | None = None,
    ) -> "Batch":
        """From each scale's `[cases, features]`, and `[cases]` classes numbered from 0."""
        cases, classes, count = len(y), len(head.bias), len(head.centre)
        if cases > MOST_ROWS:
            raise ValueError(f"a batch holds at most {MOST_ROWS} cases, got {cases}")
        if not np.isin(y, np.arange(classes)).all():
            raise ValueError(f"`y` must hold class numbers from 0 to {classes - 1}")
        rows = min(size for size in _PADDED_ROWS if size >= cases)
        width = min((size for size in _PADDED_CLASSES if size >= classes), default=classes)
        targets = Targets(np.zeros((rows, width), "f4"), np.zeros(rows, "f4"), np.ones(width, "f4"))
        targets.classes[np.arange(cases), np.asarray(y, int)] = 1
        targets.weights[:cases] = 1 if weights is None else weights / weights.mean()
        if ordinary is not None:
            targets.shares_cause[ordinary] = 0

        squashed, start = _blank(padded_count(count), rows), 0
        for scale in features:
            for x in np.split(scale, np.arange(BLOCK, scale.shape[1], BLOCK), axis=1):
                block = np.full((2 + rows, BLOCK), np.nan, np.float32)
                own = slice(start, start + x.shape[1])
                np.concatenate(
                    [head.centre[None, own], head.spread[None, own], x],
                    out=block[: 2 + cases, : x.shape[1]],
                )
                squashed, start = _put(squashed, *jax.device_put((block, start))), own.stop
        return cls(squashed, np.array(count, np.int32), targets)


def padded_count(features: int) -> int:
    """It leaves room for a block after the last feature."""
    return -(-(features + BLOCK) // _PADDED_FEATURES) * _PADDED_FEATURES


@partial(jax.jit, static_argnums=(0, 1))
def _blank(features: int, rows: int) -> jax.Array:
    return jnp.full((features, rows), jnp.nan, jnp.float32)


@partial(jax.jit, donate_argnums=0)
def _put(features: jax.Array, block: jax.Array, start: jax.Array) -> jax.Array:
    """`block` holds the centres, the spreads, and then the rows."""
    squashed = head.squashed(block[2:], block[0], block[1])
    return jax.lax.dynamic_update_slice_in_dim(features, squashed.T, start, axis=0)
