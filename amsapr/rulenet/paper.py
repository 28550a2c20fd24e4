"""The rule network as Collery and Kusters (2022) give it, which needs no search after it.

An AND layer and an OR layer read a window of steps, and a Conv-OR layer picks the positions at
which that expression counts. Cases are aligned on their last step, `t`, as in `Batch`.
"""

from dataclasses import dataclass
from typing import NamedTuple

import chex
import jax
import jax.numpy as jnp
import optax
from jax.typing import ArrayLike

from amsapr import logic
from amsapr.rulenet.network import Batch, check_not_empty

_FIRST_LOGITS = (-4.0, 0.0, -2.0)  # clauses start broad, so that all of them get a gradient
_LARGEST_LOGIT = 8.0  # past this a weight could no longer return
_LEAST_TRUTH = 0.01
_PRUNE_EVERY = 16


@dataclass(frozen=True, kw_only=True)
class Config:
    """Everything static.

    Attributes:
        length: Steps in a batch.
        features: Binary features at each step.
        steps: The steps over which sparsity rises from none to all of the weights.
        window: The steps that the AND layer reads.
        clauses: The AND layer's outputs.
        size_penalty: The loss for each weight of the AND and OR layers that is on.
    """

    length: int
    features: int
    steps: int
    window: int = 10
    clauses: int = 12
    learning_rate: float = 0.1
    size_penalty: float = 0.001


class Weights(NamedTuple):
    """Each between 0 and 1.

    Attributes:
        required: `[clauses, window, features + 2]` the AND layer. The two further features say that
            a step is in the case, and that it is before the case's start.
        clauses: `[clauses]` the OR layer.
        where: `[length + window - 1]` the Conv-OR layer. Window `p` ends at step `p`.
    """

    required: jax.Array
    clauses: jax.Array
    where: jax.Array


class State(NamedTuple):
    """What training carries.

    Attributes:
        params: The logits of the weights.
        threshold: Weights of the AND and OR layers that are below it are pruned.
        kept: The hard weights with the best validation score so far, then the sparsest.
        merit: The validation cases that `kept` got right, plus a fraction for being sparse.
    """

    params: Weights
    optimizer: optax.OptState
    threshold: jax.Array
    kept: Weights
    merit: jax.Array
    steps_done: jax.Array


def init(config: Config, key: jax.Array) -> State:
    required, clauses, where = _FIRST_LOGITS
    params = Weights(
        required + jax.random.normal(key, (config.clauses, config.window, config.features + 2)),
        jnp.full(config.clauses, clauses, float),
        jnp.full(config.length + config.window - 1, where, float),
    )
    return State(
        params=params,
        optimizer=optax.adam(config.learning_rate).init(params),
        threshold=jnp.zeros(()),
        kept=jax.tree.map(jnp.zeros_like, params),
        merit=jnp.zeros(()),
        steps_done=jnp.zeros((), jnp.int32),
    )


def forward(weights: Weights, x: jax.Array, real: jax.Array) -> jax.Array:
    """The rule's truth for one case. `[length, features], [length] -> scalar`."""
    clauses, window, _ = weights.required.shape
    chex.assert_shape([x, real], [(len(weights.where) - window + 1, None), (len(x),)])
    steps = jnp.column_stack([x, real, 1 - real]).astype(float)
    before = jnp.zeros((window - 1, steps.shape[1]), steps.dtype)
    padded = jnp.concatenate([before.at[:, -1].set(1), steps, before])
    windows = jnp.concatenate([padded[i : i + len(weights.where)] for i in range(window)], axis=1)
    # `logic.conjunction` at every position, as one matrix product.
    kernel = logic.log_not(weights.required).reshape(clauses, -1)
    hits = jnp.exp(jnp.matmul(1 - windows, kernel.T, precision="highest"))
    return logic.conv_or(logic.conv_or(hits, weights.clauses), weights.where)


def step(config: Config, state: State, batch: Batch) -> tuple[State, jax.Array]:
    """One step of Adam, and the loss before it. The classes weigh the same in the loss."""
    check_not_empty(batch)
    is_positive = batch.is_positive.astype(bool)
    class_sizes = jnp.where(is_positive, is_positive.sum(), (~is_positive).sum())

    def objective(params: Weights) -> jax.Array:
        weights = _pruned(params, state.threshold)
        truths = _truths(weights, batch.x, batch.real)
        agreement = jnp.where(is_positive, truths, 1 - truths)
        loss = -jnp.sum(jnp.log(_LEAST_TRUTH + agreement) / class_sizes) / 2
        return loss + config.size_penalty * _size(weights)

    loss, gradients = jax.value_and_grad(objective)(state.params)
    updates, optimizer = optax.adam(config.learning_rate).update(gradients, state.optimizer)
    params = optax.apply_updates(state.params, updates)
    params = jax.tree.map(lambda leaf: jnp.clip(leaf, -_LARGEST_LOGIT, _LARGEST_LOGIT), params)
    steps_done = state.steps_done + 1
    threshold = jax.lax.cond(
        steps_done % _PRUNE_EVERY == 0,
        lambda: _threshold(params, sparsity(config, steps_done)),
        lambda: state.threshold,
    )
    return State(params, optimizer, threshold, state.kept, state.merit, steps_done), loss


def validate(config: Config, state: State, batch: Batch) -> State:
    """Updates `kept` on held-out cases, which must be the same at every call."""
    check_not_empty(batch)
    soft = _pruned(state.params, state.threshold)
    hard = jax.tree.map(lambda leaf: (leaf > 0.5).astype(leaf.dtype), soft)
    right = jnp.sum((_truths(hard, batch.x, batch.real) > 0.5) == batch.is_positive)
    merit = right + 1 / (2 + _size(hard))
    kept = optax.tree_utils.tree_where(merit >= state.merit, hard, state.kept)
    return state._replace(kept=kept, merit=jnp.maximum(merit, state.merit))


def predict(config: Config, state: State, x: jax.Array, real: jax.Array) -> jax.Array:
    """The kept network's answers. `[batch, length, features], [batch, length] -> [batch]`."""
    return _truths(state.kept, x, real) > 0.5


def sparsity(config: Config, steps_done: ArrayLike) -> jax.Array:
    """The share of weights to prune: the cubic schedule of Lin et al. (2020), from 0 to 1."""
    return 1 - (1 - jnp.minimum(jnp.asarray(steps_done) / config.steps, 1)) ** 3


def _threshold(params: Weights, share: jax.Array) -> jax.Array:
    weights = jax.nn.sigmoid(jnp.append(params.required, params.clauses))
    return jnp.quantile(weights, share, method="lower")


def _pruned(params: Weights, threshold: jax.Array) -> Weights:
    required, clauses, where = jax.tree.map(jax.nn.sigmoid, params)
    return Weights(logic.prune(required, threshold), logic.prune(clauses, threshold), where)


def _truths(weights: Weights, x: jax.Array, real: jax.Array) -> jax.Array:
    return jax.vmap(forward, in_axes=(None, 0, 0))(weights, x, real)


def _size(weights: Weights) -> jax.Array:
    return weights.required.sum() + weights.clauses.sum()
