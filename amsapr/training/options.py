"""The choices in training a network."""

import functools
from dataclasses import dataclass, fields, replace

import numpy as np
import optax

from amsapr import cnn
from amsapr.cnn.config import Method
from amsapr.data.sequences import Sequences
from amsapr.errors import InputError

MAX_SPAN = 2**22
_WINDOWS = (8, 4000)
# Optimizers compare by identity, and equal options must share compiled code.
_adam, _descent = functools.cache(optax.adam), functools.cache(optax.sgd)


@functools.cache
def _annealed(rate: float, steps: int) -> optax.GradientTransformation:
    schedule = optax.warmup_cosine_decay_schedule(0, rate, steps // 20, steps)
    return optax.adamw(schedule, weight_decay=0.05)


@dataclass(frozen=True, kw_only=True)
class Options(Method):
    """The method's settings, and the loop's.

    Changing `adaptive`, `strength`, `check_every` or `patience` compiles nothing, and nor does
    changing `steps` without `anneal`.

    Attributes:
        window: By default a quarter of the median case, or less if the largest crop would not fit
            in that case, kept between 8 and 4,000.
        adaptive: AMS. Without it only the first scale is used.
        strength: λ, the weight of APR; 0 turns it off.
        steps: The most steps to train for, rounded up to a multiple of `k`.
        learning_rate: Of Adam, for the network.
        anneal: The learning rate falls to zero over the steps, along a cosine.
        scales_on_validation: φ is learnt on the validation data, not the training data.
        scale_learning_rate: Of plain gradient descent, for φ; 0 draws the scales evenly.
        check_every: Steps, rounded likewise, between validation scores and between checkpoints.
        patience: Stop after this many checks without a better validation loss, and keep the
            best state. With None, validation data is only watched.
        pool_mb: Data larger than this reaches the device as fresh random stretches every check.
    """

    adaptive: bool = True
    strength: float = 0.1
    steps: int = 1000
    learning_rate: float = 1e-3
    anneal: bool = False
    scales_on_validation: bool = False
    scale_learning_rate: float = 1.0
    check_every: int = 50
    patience: int | None = 5
    pool_mb: float = 128

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_counts("steps", "check_every")
        self._check_sizes("learning_rate", "pool_mb")
        if self.patience is not None:
            self._check_counts("patience")
        self._check_sizes(
            *(n for n in ("strength", "scale_learning_rate") if getattr(self, n) != 0)
        )
        if (self.window or _WINDOWS[0]) * max(self.scales) > MAX_SPAN:
            raise InputError(f"`window` times the largest of `scales` is limited to {MAX_SPAN:,}")

    def sized_for(self, data: Sequences) -> "Options":
        """These options with the window settled, and room for APR's two crops of each class."""
        usual = int(np.median(data.lengths)) // max(4, *self.scales)
        window = int(self.window or np.clip(usual, *_WINDOWS))
        least = 2 * self.classes if self.classes > 2 else 2
        return replace(self, window=window, batch_size=max(self.batch_size, least))

    @property
    def config(self) -> cnn.Config:
        if self.window is None:
            raise InputError("`window` is not set; use `options.sized_for(data)`")
        return cnn.Config(
            **{field.name: getattr(self, field.name) for field in fields(Method)},
            optimizer=_annealed(self.learning_rate, self.steps)
            if self.anneal
            else _adam(self.learning_rate),
            scale_optimizer=_descent(self.scale_learning_rate),
        )
