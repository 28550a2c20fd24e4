"""The choices in training the paper's network."""

import functools
import math
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
import optax

from amsapr import cnn
from amsapr.data.sequences import Sequences
from amsapr.errors import InputError

MAX_SPAN = 2**22
_WINDOWS = (8, 4000)
# Optimizers compare by identity, and equal options must share compiled code.
_adam, _descent = functools.cache(optax.adam), functools.cache(optax.sgd)


@dataclass(frozen=True, kw_only=True)
class Options:
    """Changing `adaptive`, `strength`, `steps`, `check_every` or `patience` compiles nothing.

    Attributes:
        window: The network's input length. By default a quarter of the median case, or less if
            the largest crop would not fit in that case, kept between 8 and 4,000.
        scales: Whole numbers; a crop at scale `s` shrinks `window * s` samples to `window`.
        shrink: By taking the first of every `s` samples, or their mean.
        adaptive: AMS. Without it only the first scale is used.
        strength: λ, the weight of APR; 0 turns it off.
        temperature: η.
        update_every: `k`, the steps between updates of φ.
        steps: The most steps to train for, rounded up to a multiple of `k`.
        batch_size: Crops in a batch, over all devices; even.
        learning_rate: Of Adam, for the network.
        scale_learning_rate: Of plain gradient descent, for φ.
        check_every: Steps, rounded likewise, between validation scores and between checkpoints.
        patience: Stop after this many checks without a better validation loss, and keep the
            best state. With None, validation data is only watched.
        pool_mb: Data larger than this reaches the device as fresh random stretches every check.
    """

    window: int | None = None
    scales: tuple[int, ...] = (1, 2, 3, 4)
    shrink: Literal["strided", "mean"] = "strided"
    adaptive: bool = True
    strength: float = 0.1
    temperature: float = 1.0
    update_every: int = 10
    steps: int = 1000
    batch_size: int = 32
    learning_rate: float = 1e-3
    scale_learning_rate: float = 1.0
    check_every: int = 50
    patience: int | None = 5
    pool_mb: float = 128

    def __post_init__(self) -> None:
        scales = tuple(self.scales) if np.iterable(self.scales) else ()
        if not scales or not all(map(_is_count, scales)) or len(set(scales)) < len(scales):
            raise InputError(f"`scales` must be distinct whole numbers from 1, got {self.scales!r}")
        object.__setattr__(self, "scales", tuple(map(int, scales)))
        for name in ("window", "patience", "update_every", "steps", "batch_size", "check_every"):
            value = getattr(self, name)
            if not (_is_count(value) or (value is None and name in ("window", "patience"))):
                raise InputError(f"`{name}` must be a whole number from 1, got {value!r}")
        for name in ("temperature", "learning_rate", "scale_learning_rate", "pool_mb", "strength"):
            value, least = getattr(self, name), "0 or more" if name == "strength" else "above 0"
            if not _is_size(value) or (value == 0 and name != "strength"):
                raise InputError(f"`{name}` must be a finite number {least}, got {value!r}")
        if self.batch_size % 2:
            raise InputError(f"`batch_size` must be even, got {self.batch_size}")
        if self.shrink not in ("strided", "mean"):
            raise InputError(f"`shrink` must be 'strided' or 'mean', got {self.shrink!r}")
        if (self.window or _WINDOWS[0]) * max(self.scales) > MAX_SPAN:
            raise InputError(f"`window` times the largest of `scales` is limited to {MAX_SPAN:,}")

    def sized_for(self, data: Sequences) -> "Options":
        """These options with the window settled."""
        usual = int(np.median(data.lengths)) // max(4, *self.scales)
        return replace(self, window=int(self.window or np.clip(usual, *_WINDOWS)))

    @property
    def config(self) -> cnn.Config:
        if self.window is None:
            raise InputError("`window` is not set; use `options.sized_for(data)`")
        return cnn.Config(
            window=self.window,
            scales=self.scales,
            shrink=self.shrink,
            temperature=self.temperature,
            batch_size=self.batch_size,
            update_every=self.update_every,
            optimizer=_adam(self.learning_rate),
            scale_optimizer=_descent(self.scale_learning_rate),
        )


def _is_count(value: Any) -> bool:
    return isinstance(value, Integral) and int(value) >= 1


def _is_size(value: Any) -> bool:
    return isinstance(value, Real) and 0 <= float(value) < math.inf
