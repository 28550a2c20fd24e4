"""One network's weights and its forward pass."""

import itertools
from dataclasses import dataclass
from typing import Any, NamedTuple

import chex
import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from amsapr import logic
from amsapr.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Config:
    """Everything static.

    Attributes:
        length: Steps in a batch. Cases are aligned on their last step, `t`.
        features: Binary features at each step.
        window: The steps that a pattern looks at.
        scales: The distances between those steps. Each scale has its own restarts.
        patterns: Patterns in a network, and also its clauses.
        restarts: Networks at each scale.
        steps: The steps over which the weights harden and sparsity rises.
        size_penalty: The loss for each weight left on, at the last step.
        scale_temperature: AMS's η.
    """

    length: int
    features: int
    window: int = 10
    scales: tuple[int, ...] = (1, 2, 4)
    patterns: int = 3
    restarts: int = 4
    steps: int = 200
    learning_rate: float = 0.3
    size_penalty: float = 0.002
    scale_learning_rate: float = 20.0
    scale_temperature: float = 1.0


class Batch(NamedTuple):
    """`x` is `[batch, length, features]` and `real` `[batch, length]`, false on padding.

    All hold zeros and ones. A step may have any number of features, and padding has none.
    """

    x: jax.Array
    real: jax.Array
    is_positive: jax.Array


def check_not_empty(batch: Batch) -> None:
    if not len(batch.x):
        raise InputError("the batch is empty, so it has no loss to learn from")


class Weights(NamedTuple):
    """Each between 0 and 1.

    Attributes:
        required: `[patterns, window, features]` the AND layer: the step has the feature.
        forbidden: The same shape: the step lacks it. Forbidding the rest allows a set of symbols.
        where: `[patterns, length]` the Conv-OR layer: the positions that count.
        literals: `[clauses, 2 * patterns]` the second AND layer: each pattern, then its absence.
        clauses: `[clauses]` the last OR layer.
    """

    required: Any
    forbidden: Any
    where: Any
    literals: Any
    clauses: Any

    @classmethod
    def of(cls, config: Config, table: Any) -> "Weights":
        """From one `[patterns, columns]` table, JAX's or NumPy's: a pattern and a clause a row.

        Training keeps a network in a single array, which compiles several times faster.
        """
        slots, count = config.window * config.features, config.patterns
        edges = list(itertools.accumulate([0, slots, slots, config.length, 2 * count]))
        required, forbidden, where, literals = (table[:, a:b] for a, b in itertools.pairwise(edges))
        shape = (count, config.window, config.features)
        return cls(
            required.reshape(shape), forbidden.reshape(shape), where, literals, table[:, edges[-1]]
        )


def slot_offsets(window: int, scale: ArrayLike) -> jax.Array:
    """Where a pattern looks, from its position. `-> [window]`."""
    return (jnp.arange(window) - window // 2) * scale


def forward(weights: Weights, x: jax.Array, real: jax.Array, scale: ArrayLike) -> jax.Array:
    """The rule's truth for one case. `[length, features], [length] -> scalar`."""
    found = logic.conv_or(_hits(weights, x, real, scale), weights.where)
    # Both layers as sums of logarithms, by De Morgan's law, since a product compiles slowly.
    fails = logic.conv_or(jnp.concatenate([1.0 - found, found]), weights.literals)
    return logic.conv_or(1.0 - fails, weights.clauses)


def _hits(weights: Weights, x: jax.Array, real: jax.Array, scale: ArrayLike) -> jax.Array:
    """The AND layer at every position, as one matrix product. `-> [patterns, length]`."""
    _, window, features = weights.required.shape
    chex.assert_shape([x, real], [(weights.where.shape[1], features), (len(x),)])
    real = real.astype(jnp.float32)
    steps = jnp.concatenate([x.astype(jnp.float32), real[:, None]], axis=1)
    rows = jnp.arange(len(x))[:, None] + slot_offsets(window, scale)[None, :]
    seen = steps.at[rows].get(mode="fill", fill_value=0, wrap_negative_indices=False)
    # `required` fails on 1 − x and `forbidden` on 1 − (real − x), so padding fails both.
    required, forbidden = logic.log_not(weights.required), logic.log_not(weights.forbidden)
    kernel = jnp.concatenate([forbidden - required, -forbidden.sum(2, keepdims=True)], axis=2)
    unused = (required + forbidden).sum(axis=(1, 2))[:, None]
    scores = jnp.einsum("twf,pwf->pt", seen, kernel, precision="highest") + unused
    # A pattern that asks for nothing asks that the position exists: a condition on length.
    return jnp.exp(jnp.minimum(scores, 0.0)) - jnp.exp(2 * unused) * (1.0 - real)[None, :]
