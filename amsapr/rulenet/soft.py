"""Soft motifs: the AND layer is a weighted sum, and the OR over positions a log-sum-exp.

A motif's weights are the log-odds of each symbol at each step of a window. Every motif is a
classifier by itself, so one training runs them all side by side.
"""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax

_RATE = 0.15
_FAINT = 0.5  # the log-odds past which the penalty on a weight levels off


class Motifs(NamedTuple):
    """What is trained.

    Attributes:
        weights: `[motifs, width, symbols]`, none negative.
        bias: `[motifs]`, added to a case's evidence.
        floor: `[motifs]`, the log-odds of a case that lacks the motif.
    """

    weights: jax.Array
    bias: jax.Array
    floor: jax.Array


def logits(motifs: Motifs, ids: jax.Array, *, both_strands: bool) -> jax.Array:
    """`[cases, steps] -> [cases, motifs]`. An id of -1 is padding, and is never evidence.

    With `both_strands`, reversing the symbols must give their complements.
    """
    _, width, symbols = motifs.weights.shape
    ratios = jax.nn.log_softmax(motifs.weights) + jnp.log(symbols)
    strands = jnp.stack([ratios, ratios[:, ::-1, ::-1]][: 1 + both_strands])
    padded = jnp.pad(ids, ((0, 0), (width // 2, width // 2)), constant_values=-1)
    rows = jnp.arange(ids.shape[1])[:, None] + jnp.arange(width)[None, :]
    windows = jax.nn.one_hot(padded, symbols, dtype=ratios.dtype)[:, rows]
    scores = jnp.einsum("ctws,dmws->ctdm", windows, strands)
    is_real = (ids >= 0).at[:, 0].set(True)  # an empty case keeps one place, with no evidence
    evidence = jax.nn.logsumexp(scores, axis=(1, 2), where=is_real[:, :, None, None])
    evidence -= jnp.log(len(strands) * ids.shape[1])
    return jnp.logaddexp(motifs.floor[None, :], motifs.bias[None, :] + evidence)


@partial(jax.jit, static_argnames="both_strands")
def train(
    weights: jax.Array, batches: jax.Array, penalty: float, *, both_strands: bool
) -> jax.Array:
    """The weights after a step on each of `[steps, cases, length]`, positives first."""
    optimizer = optax.adam(optax.cosine_decay_schedule(_RATE, len(batches)))
    is_positive = jnp.arange(batches.shape[1])[:, None] < batches.shape[1] // 2

    def loss(motifs: Motifs, ids: jax.Array) -> jax.Array:
        odds = logits(motifs, ids, both_strands=both_strands)
        errors = jax.nn.softplus(jnp.where(is_positive, -odds, odds)).mean(axis=0)
        return errors.sum() + penalty * _FAINT * jnp.log1p(motifs.weights / _FAINT).sum()

    def step(
        state: tuple[Motifs, optax.OptState], ids: jax.Array
    ) -> tuple[tuple[Motifs, optax.OptState], None]:
        motifs, moments = state
        updates, moments = optimizer.update(jax.grad(loss)(motifs, ids), moments)
        motifs = jax.tree.map(jnp.add, motifs, updates)
        return (motifs._replace(weights=jax.nn.relu(motifs.weights)), moments), None

    zeros = jnp.zeros(len(weights), weights.dtype)
    start = Motifs(weights, zeros, zeros - 1)
    return jax.lax.scan(step, (start, optimizer.init(start)), batches)[0][0].weights
