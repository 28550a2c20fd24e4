"""The cases that a head is solved on, padded so that few shapes need compiling."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np

from amsapr.pyramid import head
from amsapr.pyramid.params import Array, Head

BLOCK = 512  # features worked on together, few enough to stay in cache
_PADDED_FEATURES = 32 * BLOCK
_PADDED_ROWS = (32, 64, 128, 192, 256, 384, 512, 640, 768, 1024, 1280, 1536, 1792, 2048)
_PADDED_CLASSES = (2, 8, 64, 256, 1024)
MOST_ROWS = _PADDED_ROWS[-1]
_ALIGNMENT = 64  # bytes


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
        features: `[features, rows]`; NaN where unknown.
        centre, spread: `[features]`, the head's.
        used: The features that are not padding.
        targets: Of the rows.
    """

    features: jax.Array
    centre: jax.Array
    spread: jax.Array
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

        values, start = _shareable_zeros((padded_count(count), rows)), 0
        for scale in features:
            values[start : start + scale.shape[1], :cases] = scale.T
            start += scale.shape[1]
        values[:count, cases:] = np.nan
        centre = np.pad(head.centre, (0, len(values) - count))
        spread = np.pad(head.spread, (0, len(values) - count), constant_values=1)
        on_device, centre, spread = jax.device_put((values, centre, spread))
        return cls(on_device, centre, spread, np.array(count, np.int32), targets)

    def squashed(self, features: Array) -> jax.Array:
        """Those with these numbers, as the head takes them. `[features, rows]`."""
        return head.squashed(self.features[features], self.centre[features], self.spread[features])


def padded_count(features: int) -> int:
    return -(-features // _PADDED_FEATURES) * _PADDED_FEATURES


def _shareable_zeros(shape: tuple[int, int]) -> np.ndarray:
    """Float32, and aligned so that JAX on a CPU uses the memory as it is, with no copy."""
    room = np.zeros(math.prod(shape) + _ALIGNMENT, np.float32)
    first = -room.ctypes.data % _ALIGNMENT // room.itemsize
    return room[first : first + math.prod(shape)].reshape(shape)
