"""Training: restarts under vmap at each scale, AMS over the scales, and pruning with feedback."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.typing import ArrayLike

from amsapr import ams, logic
from amsapr.rulenet.network import Batch, Config, Weights, check_not_empty, forward

_LABEL_NOISE = 0.02  # keeps the loss finite, and a wrong label from swamping a batch
_LAST_TEMPERATURE = 0.5
_FINEST_SCALE_LEAD = 1.0


class State(NamedTuple):
    """All but φ, its optimizer's state and `steps_done` lead with `[scales, restarts]`.

    Attributes:
        params: The logits of a table of `Weights`. One more column adds to all of a pattern's
            `where`, so that a single move makes it global.
        kept: The table of hard weights with the best validation score so far, then the sparsest.
        merit: The validation cases that `kept` got right, plus a fraction for being sparse.
    """

    params: jax.Array
    optimizer: optax.OptState
    phi: jax.Array
    phi_optimizer: optax.OptState
    kept: jax.Array
    merit: jax.Array
    steps_done: jax.Array


class Diagnostics(NamedTuple):
    scale: jax.Array  # the index of the scale that was trained
    losses: jax.Array  # [restarts]


def init(config: Config, key: jax.Array) -> State:
    centre, spread = _start(config)
    shape = (len(config.scales), config.restarts, *centre.shape)
    params = centre[None, None] + spread[None, None] * jax.random.uniform(key, shape, minval=-1)
    phi = ams.init(len(config.scales)).at[0].add(_FINEST_SCALE_LEAD)
    return State(
        params=params,
        optimizer=jax.vmap(_optimizer(config).init)(params),
        phi=phi,
        phi_optimizer=_phi_optimizer(config).init(phi),
        kept=jnp.zeros(shape),
        merit=jnp.full(shape[:2], -jnp.inf, params.dtype),
        steps_done=jnp.zeros((), jnp.int32),
    )


def step(config: Config, state: State, batch: Batch, key: jax.Array) -> tuple[State, Diagnostics]:
    """Draws a scale from φ, and takes one optimizer step for each of its restarts."""
    check_not_empty(batch)
    index = ams.sample(key, state.phi, config.scale_temperature)
    scale, progress = jnp.asarray(config.scales)[index], _progress(config, state)

    def objective(params: jax.Array) -> jax.Array:
        table = relaxed(config, params, progress)
        loss = _loss(_truths(config, table, batch.x, batch.real, scale), batch.is_positive)
        return loss + config.size_penalty * progress * _size(config, table)

    every = (state.params, state.optimizer)
    params, optimizer = jax.tree.map(lambda leaf: leaf[index], every)
    losses, gradients = jax.vmap(jax.value_and_grad(objective))(params)
    updates, optimizer = _optimizer(config).update(gradients, optimizer)
    trained = (optax.apply_updates(params, updates), optimizer)
    put = partial(jax.lax.dynamic_update_index_in_dim, index=index, axis=0)
    params, optimizer = jax.tree.map(put, every, trained)
    state = state._replace(params=params, optimizer=optimizer, steps_done=state.steps_done + 1)
    return state, Diagnostics(index, losses)


def validate(config: Config, state: State, batch: Batch) -> State:
    """On held-out cases: moves φ towards the scale of least loss, and updates `kept`."""
    check_not_empty(batch)

    def judge(params: jax.Array, scale: jax.Array) -> tuple[jax.Array, jax.Array, jax.Array]:
        soft = relaxed(config, params, _progress(config, state))
        hard = (soft > 0.5).astype(soft.dtype)
        truths = partial(_truths, config, x=batch.x, real=batch.real, scale=scale)
        leaning, answers = jax.vmap(truths)(jnp.stack([soft, hard]))
        right = jnp.sum((answers > 0.5) == batch.is_positive)
        return _loss(leaning, batch.is_positive), hard, right + 1 / (2 + _size(config, hard))

    over_restarts = jax.vmap(judge, in_axes=(0, None))
    losses, hard, merit = jax.vmap(over_restarts)(state.params, jnp.asarray(config.scales))
    phi, phi_optimizer = ams.update(
        _phi_optimizer(config),
        state.phi,
        state.phi_optimizer,
        losses.min(axis=1),
        config.scale_temperature,
    )
    return state._replace(
        phi=phi,
        phi_optimizer=phi_optimizer,
        kept=jnp.where((merit > state.merit)[:, :, None, None], hard, state.kept),
        merit=jnp.maximum(merit, state.merit),
    )


def best(config: Config, state: State) -> tuple[jax.Array, jax.Array]:
    """The best table of hard weights that `validate` has seen, and its scale."""
    scale, restart = jnp.divmod(state.merit.argmax(), config.restarts)
    return state.kept[scale, restart], jnp.asarray(config.scales)[scale]


def predict(config: Config, state: State, x: jax.Array, real: jax.Array) -> jax.Array:
    """The best hard network's answers. `[batch, length, features], [batch, length] -> [batch]`."""
    table, scale = best(config, state)
    return _truths(config, table, x, real, scale) > 0.5


def relaxed(config: Config, params: jax.Array, progress: ArrayLike) -> jax.Array:
    """As `progress` goes from 0 to 1 the weights harden, and all under a half come to be pruned."""
    logits = params + params[:, -1:] * _columns(config, where=1.0)
    weights = jax.nn.sigmoid(logits / _LAST_TEMPERATURE**progress)
    return logic.prune(weights, 0.5 * progress**3)


def _truths(
    config: Config, table: jax.Array, x: jax.Array, real: jax.Array, scale: ArrayLike
) -> jax.Array:
    return jax.vmap(forward, in_axes=(None, 0, 0, None))(Weights.of(config, table), x, real, scale)


def _loss(truths: jax.Array, is_positive: jax.Array) -> jax.Array:
    agreement = jnp.where(is_positive, truths, 1.0 - truths)
    return -jnp.log(_LABEL_NOISE + (1 - 2 * _LABEL_NOISE) * agreement).mean()


def _size(config: Config, table: jax.Array) -> jax.Array:
    """A set costs less than its forbidden features, and positions cost nothing."""
    return jnp.sum(
        table * _columns(config, required=1.0, forbidden=1 / config.features, literals=1.0)
    )


def _progress(config: Config, state: State) -> jax.Array:
    return jnp.minimum(state.steps_done / config.steps, 1.0)


def _start(config: Config) -> tuple[np.ndarray, np.ndarray]:
    """The centre and spread of the first logits.

    Clause `i` starts as pattern `i`, true of about half the cases. The last pattern starts local.
    """
    count = config.patterns
    is_local = np.arange(count) == count - 1
    rarity = np.where(is_local, 2.0, np.log(count * config.length))
    level = np.log(rarity / (config.window * config.features))[:, None, None] - 0.5
    literals = np.eye(count, 2 * count) * 8 - 4
    centre = _columns(config, required=level, forbidden=level, literals=literals, clauses=2.0)
    centre[:, -1] = np.where(is_local, -np.log(config.length), 2.0)
    return centre, 1.7 * _columns(config, required=1.0, forbidden=1.0, where=is_local[:, None])


def _columns(config: Config, **values: ArrayLike) -> np.ndarray:
    """A constant shaped like a network's params: zero, but for the named `Weights`."""
    width = 2 * config.window * config.features + config.length + 2 * config.patterns + 2
    table = np.zeros((config.patterns, width), np.float32)
    for name, value in values.items():
        getattr(Weights.of(config, table), name)[...] = value
    return table


def _optimizer(config: Config) -> optax.GradientTransformation:
    return optax.adam(config.learning_rate)


def _phi_optimizer(config: Config) -> optax.GradientTransformation:
    return optax.sgd(config.scale_learning_rate)
