"""The train state and its two updates: the network's step, and φ's."""

from functools import partial
from typing import NamedTuple

import chex
import jax
import jax.numpy as jnp
import optax
from jax.sharding import Mesh
from jax.typing import ArrayLike

from amsapr import ams, apr, sharding
from amsapr.cnn.adapter import Outputs, Variables
from amsapr.cnn.config import Config
from amsapr.cnn.series import Batch, Places, Series, class_numbers, crop, random_places
from amsapr.errors import InputError

# So low that a scale's probability, and with it its gradient, is exactly zero.
_NEVER = -1e9
# Folded into a step's key, it gives dropout numbers that the crops do not use.
_DROPOUT = 2


class State(NamedTuple):
    params: Variables  # with any batch statistics
    opt_state: optax.OptState
    phi: jax.Array
    phi_opt_state: optax.OptState


class Losses(NamedTuple):
    cross_entropy: jax.Array
    penalty: jax.Array


def init(config: Config, key: jax.Array, channels: int, *, adaptive: ArrayLike = True) -> State:
    """A fresh state. Unless `adaptive`, φ holds all its weight on the first scale, for good."""
    # Outside `jit`: equal configs share compiled code, but their NNX modules' weights may differ.
    params = config.network.init(key, jnp.zeros((1, config.window, channels), jnp.float32))
    return _start(config, params, adaptive)


def loss(
    config: Config, params: Variables, batch: Batch, strength: ArrayLike
) -> tuple[jax.Array, Losses]:
    """Cross-entropy plus `strength` (λ) times APR's penalty, and those two terms.

    The network runs as in prediction, without dropout.
    """
    _check_not_empty(batch)
    return _loss(config, config.network.apply(params, batch.windows), batch, strength)


@partial(jax.jit, static_argnames="config")
def step(
    config: Config,
    state: State,
    batch: Batch,
    strength: ArrayLike = 0.0,
    *,
    key: jax.Array | None = None,
) -> tuple[State, Losses]:
    """One optimizer step of the network, and the losses before it. Dropout needs a `key`."""
    _check_not_empty(batch)

    def objective(trained: Variables) -> tuple[jax.Array, tuple[Losses, Variables]]:
        outputs, statistics = config.network.train(state.params | trained, batch.windows, key)
        total, losses = _loss(config, outputs, batch, strength)
        return total, (losses, statistics)

    trained = _trained(state.params)
    gradient, (losses, statistics) = jax.grad(objective, has_aux=True)(trained)
    updates, opt_state = config.optimizer.update(gradient, state.opt_state, trained)
    params = {**statistics, **optax.apply_updates(trained, updates)}
    return state._replace(params=params, opt_state=opt_state), losses


@partial(jax.jit, static_argnames=("config", "mesh"))
def draw(
    config: Config, state: State, key: jax.Array, series: Series, *, mesh: Mesh | None = None
) -> Batch:
    """Random crops, as many from every class, each at a scale drawn from `P`."""
    return _batch(config, series, _draw_places(config, state, key, series), mesh)


@partial(jax.jit, static_argnames=("config", "mesh"))
def scale_losses(
    config: Config,
    state: State,
    key: jax.Array,
    series: Series,
    strength: ArrayLike = 0.0,
    *,
    mesh: Mesh | None = None,
) -> jax.Array:
    """`[scales]`, the paper's `L`: the loss of one balanced sample of series at every scale."""

    def at(scale: jax.Array) -> jax.Array:
        places = random_places(config, key, series, jnp.full(config.batch_size, scale))
        return loss(config, state.params, _batch(config, series, places, mesh), strength)[0]

    return jax.vmap(at)(jnp.array(config.scales))


@partial(jax.jit, static_argnames=("config", "mesh"))
def update_scales(
    config: Config,
    state: State,
    key: jax.Array,
    series: Series,
    strength: ArrayLike = 0.0,
    *,
    mesh: Mesh | None = None,
) -> tuple[State, jax.Array]:
    """One optimizer step of φ on `Σ P_i L_i`, and `L`."""
    losses = scale_losses(config, state, key, series, strength, mesh=mesh)
    phi, opt_state = ams.update(
        config.scale_optimizer, state.phi, state.phi_opt_state, losses, config.temperature
    )
    return state._replace(phi=phi, phi_opt_state=opt_state), losses


@partial(jax.jit, static_argnames=("config", "mesh"))
def advance(
    config: Config,
    state: State,
    key: jax.Array,
    series: Series,
    strength: ArrayLike = 0.0,
    *,
    held_out: Series | None = None,
    mesh: Mesh | None = None,
) -> tuple[State, Losses]:
    """One turn of the method: `k` steps on fresh crops, then φ's update. Losses are `[k]`.

    φ is learnt on `held_out` series if there are any. The paper learns it on the training ones,
    where it runs to the scale that is easiest to memorise.
    """

    # Each step crops the next one's batch. Cropped in the same step, XLA's CPU backend fuses the
    # gather with the network's first reshape, and it runs eight times slower.
    def one(
        carry: tuple[State, Batch], given: tuple[Places, jax.Array]
    ) -> tuple[tuple[State, Batch], Losses]:
        upcoming, key = given
        state, losses = step(config, *carry, strength, key=jax.random.fold_in(key, _DROPOUT))
        return (state, _batch(config, series, upcoming, mesh)), losses

    keys = jax.random.split(key, config.update_every + 1)
    # φ is fixed for these steps, so their random numbers can be drawn together.
    places = jax.vmap(lambda key: _draw_places(config, state, key, series))(keys[1:])
    first = _batch(config, series, jax.tree.map(lambda x: x[0], places), mesh)
    upcoming = jax.tree.map(lambda x: jnp.roll(x, -1, axis=0), places)
    (state, _), losses = jax.lax.scan(one, (state, first), (upcoming, keys[1:]))
    state = jax.lax.cond(
        (state.phi > _NEVER / 2).sum() > 1,
        lambda: update_scales(config, state, keys[0], held_out or series, strength, mesh=mesh)[0],
        lambda: state,
    )
    return state, losses


def checked_outputs(config: Config, outputs: Outputs) -> Outputs:
    """A network's outputs in float32 or better, with a logit for every class."""
    shapes = jax.tree.map(jnp.shape, outputs)
    if not (isinstance(outputs, tuple | list) and len(outputs) == 2 and len(shapes[1]) == 3):
        raise InputError(
            f"the network must return logits and `[batch, time, n]` activations, got {shapes}"
        )
    logits, activations = (x.astype(jnp.promote_types(x.dtype, jnp.float32)) for x in outputs)
    if logits.ndim == 1:
        logits = jnp.stack([jnp.zeros_like(logits), logits], axis=1)
    if logits.shape != (len(activations), config.classes):
        raise InputError(
            f"with {config.classes} classes the network's logits must have the shape "
            f"`[batch, {config.classes}]`, got {shapes[0]}"
        )
    return logits, activations


@partial(jax.jit, static_argnames="config")
def _start(config: Config, params: Variables, adaptive: ArrayLike) -> State:
    count = len(config.scales)
    phi = jnp.where(adaptive | (jnp.arange(count) == 0), ams.init(count), _NEVER)
    opt_state = config.optimizer.init(_trained(params))
    return State(params, opt_state, phi, config.scale_optimizer.init(phi))


def _trained(params: Variables) -> Variables:
    return {"params": params["params"]}


def _loss(
    config: Config, outputs: Outputs, batch: Batch, strength: ArrayLike
) -> tuple[jax.Array, Losses]:
    logits, activations = checked_outputs(config, outputs)
    labels = class_numbers(config, jnp.asarray(batch.labels))
    chex.assert_equal_shape_prefix([logits, labels], 1)
    one_hot = jax.nn.one_hot(labels, config.classes, dtype=logits.dtype)
    cross_entropy = optax.softmax_cross_entropy(logits, one_hot).mean()
    # Each class with a common cause should be alike within itself.
    members = labels[None] == jnp.arange(int(config.has_ordinary), config.classes)[:, None]
    measure = apr.contrast if config.penalty == "contrast" else _variance_per_step
    penalty = jax.vmap(measure, (None, 0))(activations, members).mean()
    return cross_entropy + strength * penalty, Losses(cross_entropy, penalty)


def _variance_per_step(activations: jax.Array, is_member: jax.Array) -> jax.Array:
    """A Gram entry sums over time; per step, one λ means the same at every window length."""
    return apr.penalty(activations, is_member) / activations.shape[1] ** 2


def _check_not_empty(batch: Batch) -> None:
    if not len(batch.windows):
        raise InputError("the batch is empty")


def _draw_places(config: Config, state: State, key: jax.Array, series: Series) -> Places:
    scale_key, place_key = jax.random.split(key)
    chosen = ams.sample(scale_key, state.phi, config.temperature, (config.batch_size,))
    return random_places(config, place_key, series, jnp.array(config.scales)[chosen])


def _batch(config: Config, series: Series, places: Places, mesh: Mesh | None) -> Batch:
    # Splitting the places lets each device gather only its own crops.
    places = sharding.split(places, mesh)
    labels = jnp.asarray(series.labels)[places.slot]
    return Batch(crop(config, series, places), labels > 0 if config.classes == 2 else labels)
