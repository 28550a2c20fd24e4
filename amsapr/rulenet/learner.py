"""Training: restarts under vmap at each scale, AMS over the scales, and pruning with feedback."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax.typing import ArrayLike

from amsapr import ams, logic
from amsapr.rulenet.network import Batch, Config, Weights, forward

_LABEL_NOISE = 0.02  # keeps the loss finite, and a wrong label from swamping a batch
_LAST_TEMPERATURE = 0.5
_NEAR_SCALE_START = 1.0


class Params(NamedTuple):
    """`everywhere` (`[patterns]`) adds to all of `logits.where`, so one move makes a pattern global."""

    logits: Weights
    everywhere: jax.Array


class Kept(NamedTuple):
    """The hard network with the best validation score so far, and among those the sparsest."""

    weights: Weights
    merit: jax.Array


class State(NamedTuple):
    """The leaves of `params`, `optimizer` and `kept` lead with `[scales, restarts]`."""

    params: Params
    optimizer: optax.OptState
    phi: jax.Array
    phi_optimizer: optax.OptState
    kept: Kept
    count: jax.Array


class Diagnostics(NamedTuple):
    scale: jax.Array  # the index of the scale that was trained
    losses: jax.Array  # [restarts]


def init(config: Config, key: jax.Array) -> State:
    keys = jax.random.split(key, (len(config.scales), config.restarts))
    params = jax.vmap(jax.vmap(partial(_init_params, config)))(keys)
    phi = ams.init(len(config.scales)).at[0].add(_NEAR_SCALE_START)
    nothing = jax.tree.map(lambda logits: jnp.zeros(logits.shape, bool), params.logits)
    return State(
        params=params,
        optimizer=jax.vmap(jax.vmap(_optimizer(config).init))(params),
        phi=phi,
        phi_optimizer=_phi_optimizer(config).init(phi),
        kept=Kept(nothing, jnp.full(keys.shape[:2], -jnp.inf)),
        count=jnp.zeros((), jnp.int32),
    )


def step(config: Config, state: State, batch: Batch, key: jax.Array) -> tuple[State, Diagnostics]:
    """Draws a scale from φ, and takes one optimizer step for each of its restarts."""
    index = ams.sample(key, state.phi, config.scale_temperature)
    scale, progress = jnp.asarray(config.scales)[index], _progress(config, state)

    def objective(params: Params) -> jax.Array:
        weights = relaxed(params, progress)
        return _loss(weights, batch, scale) + config.size_penalty * progress * _size(weights)

    def train(params: Params, optimizer: optax.OptState) -> tuple:
        loss, gradients = jax.value_and_grad(objective)(params)
        updates, optimizer = _optimizer(config).update(gradients, optimizer)
        return (optax.apply_updates(params, updates), optimizer), loss

    every = (state.params, state.optimizer)
    trained, losses = jax.vmap(train)(*jax.tree.map(lambda leaf: leaf[index], every))
    params, optimizer = jax.tree.map(lambda leaf, new: leaf.at[index].set(new), every, trained)
    state = state._replace(params=params, optimizer=optimizer, count=state.count + 1)
    return state, Diagnostics(index, losses)


def validate(config: Config, state: State, batch: Batch) -> State:
    """On held-out cases: moves φ towards the scale of least loss, and updates `kept`."""
    progress = _progress(config, state)

    def judge(params: Params, kept: Kept, scale: jax.Array) -> tuple[jax.Array, Kept]:
        weights = relaxed(params, progress)
        hard = jax.tree.map(lambda leaf: leaf > 0.5, weights)
        right = _decide(hard, batch.x, batch.real, scale) == batch.is_positive
        # The second term is under one case's worth, so size only breaks ties.
        new = Kept(hard, right.sum() + 1.0 / (2.0 + _size(hard)))
        kept = jax.tree.map(partial(jnp.where, new.merit > kept.merit), new, kept)
        return _loss(weights, batch, scale), kept

    over_restarts = jax.vmap(judge, in_axes=(0, 0, None))
    losses, kept = jax.vmap(over_restarts)(state.params, state.kept, jnp.asarray(config.scales))
    gradient = jax.grad(ams.expected_loss)(state.phi, losses.min(axis=1), config.scale_temperature)
    updates, phi_optimizer = _phi_optimizer(config).update(gradient, state.phi_optimizer)
    return state._replace(phi=state.phi + updates, phi_optimizer=phi_optimizer, kept=kept)


def best(config: Config, state: State) -> tuple[Weights, jax.Array]:
    """The best hard weights that `validate` has seen, and their scale."""
    index = jnp.unravel_index(state.kept.merit.argmax(), state.kept.merit.shape)
    weights = jax.tree.map(lambda leaf: leaf[index], state.kept.weights)
    return weights, jnp.asarray(config.scales)[index[0]]


def predict(config: Config, state: State, x: jax.Array, real: jax.Array) -> jax.Array:
    """The best hard network's answers. `[batch, length, features], [batch, length] -> [batch]`."""
    weights, scale = best(config, state)
    return _decide(weights, x, real, scale)


def relaxed(params: Params, progress: ArrayLike) -> Weights:
    """As `progress` goes from 0 to 1 the weights harden, and all under a half come to be pruned."""
    logits = params.logits._replace(where=params.logits.where + params.everywhere[:, None])
    temperature = _LAST_TEMPERATURE**progress
    threshold = 0.5 * progress**3
    return jax.tree.map(lambda x: logic.prune(jax.nn.sigmoid(x / temperature), threshold), logits)


def _decide(hard: Weights, x: jax.Array, real: jax.Array, scale: ArrayLike) -> jax.Array:
    weights = jax.tree.map(lambda leaf: leaf.astype(jnp.float32), hard)
    return jax.vmap(forward, in_axes=(None, 0, 0, None))(weights, x, real, scale) > 0.5


def _loss(weights: Weights, batch: Batch, scale: ArrayLike) -> jax.Array:
    truth = jax.vmap(forward, in_axes=(None, 0, 0, None))(weights, batch.x, batch.real, scale)
    agreement = jnp.where(batch.is_positive, truth, 1.0 - truth)
    return -jnp.log(_LABEL_NOISE + (1 - 2 * _LABEL_NOISE) * agreement).mean()


def _size(weights: Weights) -> jax.Array:
    """A set costs less than its forbidden features, and positions cost nothing."""
    return weights.required.sum() + weights.forbidden.mean(axis=-1).sum() + weights.literals.sum()


def _progress(config: Config, state: State) -> jax.Array:
    return jnp.minimum(state.count / config.steps, 1.0)


def _init_params(config: Config, key: jax.Array) -> Params:
    """Clause `i` starts as pattern `i`, true of about half the cases. The last starts local."""
    count, keys = config.patterns, jax.random.split(key, 3)
    shape = (count, config.window, config.features)
    is_local = jnp.arange(count) == count - 1
    rarity = jnp.where(is_local, 2.0, jnp.log(count * config.length))
    level = jnp.log(rarity / (config.window * config.features))[:, None, None] - 0.5
    required, forbidden = (level + jax.random.normal(key, shape) for key in keys[:2])
    logits = Weights(
        required=required,
        forbidden=forbidden,
        where=jax.random.normal(keys[2], (count, config.length)) * is_local[:, None],
        literals=jnp.eye(count, 2 * count) * 8.0 - 4.0,
        clauses=jnp.full(count, 2.0),
    )
    return Params(logits, jnp.where(is_local, -jnp.log(config.length), 2.0))


def _optimizer(config: Config) -> optax.GradientTransformation:
    return optax.adam(config.learning_rate)


def _phi_optimizer(config: Config) -> optax.GradientTransformation:
    return optax.adam(config.scale_learning_rate)
