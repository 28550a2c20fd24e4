"""The choices that shape the default model's training."""

from dataclasses import dataclass

import optax

# Optimizers compare by identity, and equal configs must share compiled code.
_DESCENT = optax.sgd(1.0)


@dataclass(frozen=True, kw_only=True)
class Config:
    """Hashable, so that it can be static under `jit`.

    Attributes:
        ridges: The ridge strengths whose heads are mixed, relative to the mean eigenvalue.
        selectivity: A feature's prior variance is its F-ratio to this power.
        terms: How many terms a head keeps, those of the highest prior variance. It keeps more
            under 512 cases, and for several classes on many features.
        doubt: At this many cases, were the classes even, every feature keeps as much prior
            variance again as the average one has. The share falls with the square of the cases.
        temperature: AMS's η.
        scale_optimizer: φ's own optimizer.
    """

    ridges: tuple[float, ...] = (0.03, 0.3, 3.0, 30.0)
    selectivity: float = 1.5
    terms: int = 4096
    doubt: float = 4.0
    temperature: float = 1.0
    scale_optimizer: optax.GradientTransformation = _DESCENT
