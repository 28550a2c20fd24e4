"""What is fixed when the learner compiles."""

from dataclasses import dataclass, field
from typing import Any, Literal

import optax

from amsapr.cnn.network import Network

_ADAM, _DESCENT = optax.adam(1e-3), optax.sgd(1.0)


@dataclass(frozen=True, kw_only=True)
class Config:
    """Equal configs share compiled code. Optimizers compare by identity, so make each only once.

    Attributes:
        window: The network's input length, the paper's `l`.
        scales: A crop at scale `s` shrinks `window * s` samples to `window`.
        shrink: By taking the first of every `s` samples, or their mean.
        temperature: η.
        batch_size: Crops in a batch, half of them positive.
        update_every: `k`, the steps between updates of φ in `advance`.
        network: Any stateless Flax module from `[batch, window, channels]` to `[batch]` logits
            and the `[batch, time, n]` activations that APR regularizes.
        optimizer: For the network.
        scale_optimizer: For φ.
    """

    window: int
    scales: tuple[int, ...] = (1, 2, 3, 4)
    shrink: Literal["strided", "mean"] = "strided"
    temperature: float = 1.0
    batch_size: int = 32
    update_every: int = 10
    network: Any = field(default_factory=Network)
    optimizer: optax.GradientTransformation = _ADAM
    scale_optimizer: optax.GradientTransformation = _DESCENT

    def __post_init__(self) -> None:
        object.__setattr__(self, "scales", tuple(self.scales))
        if min(self.window, self.update_every, min(self.scales, default=0)) < 1:
            raise ValueError("window, update_every and every scale must be at least 1")
        if self.batch_size < 2 or self.batch_size % 2:
            raise ValueError(f"batch_size must be even and at least 2, got {self.batch_size}")
        if not self.temperature > 0:
            raise ValueError(f"temperature must be above 0, got {self.temperature}")
        if self.shrink not in ("strided", "mean"):
            raise ValueError(f"shrink must be 'strided' or 'mean', got {self.shrink!r}")

    @property
    def span(self) -> int:
        """The samples in the largest crop."""
        return self.window * max(self.scales)
