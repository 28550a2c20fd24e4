"""The train state and its two updates: the network's step, and φ's."""

from functools import partial
from typing import Any, NamedTuple

import chex
import jax
import jax.numpy as jnp
import optax
from jax.sharding import Mesh
from jax.typing import ArrayLike

from amsapr import ams, apr, sharding
from amsapr.cnn.config import Config
from amsapr.cnn.series import Batch, Places, Series, crop, random_places

# So low that a scale's probability, and with it its gradient, is exactly zero.
_NEVER = -1e9


class State(NamedTuple):
    params: Any
    opt_state: optax.OptState
    phi: jax.Array
    phi_opt_state: optax.OptState


class Losses(NamedTuple):
    cross_entropy: jax.Array
    penalty: jax.Array


@partial(jax.jit, static_argnames=("config", "channels"))
def init(config: Config, key: jax.Array, channels: int, *, adaptive: ArrayLike = True) -> State:
    """A fresh state. Unless `adaptive`, φ holds all its weight on the first scale, for good."""
    params = config.network.init(key, jnp.zeros((1, config.window, channels)))
    count = len(config.scales)
    phi = jnp.where(adaptive | (jnp.arange(count) == 0), ams.init(count), _NEVER)
    return State(params, config.optimizer.init(params), phi, config.scale_optimizer.init(phi))


def loss(
    config: Config, params: Any, batch: Batch, strength: ArrayLike
) -> tuple[jax.Array, Losses]:
    """Cross-entropy plus `strength` (λ) times APR's penalty, and those two terms."""
    logits, activations = config.network.apply(params, batch.windows)
    chex.assert_equal_shape([logits, batch.is_positive])
    cross_entropy = optax.sigmoid_binary_cross_entropy(logits, batch.is_positive).mean()
    # A Gram entry sums over time; per step, one λ means the same at every window length.
    penalty = apr.penalty(activations, batch.is_positive) / activations.shape[1] ** 2
    return cross_entropy + strength * penalty, Losses(cross_entropy, penalty)


@partial(jax.jit, static_argnames="config")
def step(
    config: Config, state: State, batch: Batch, strength: ArrayLike = 0.0
) -> tuple[State, Losses]:
    """One optimizer step of the network, and the losses before it."""
    gradient, losses = jax.grad(loss, argnums=1, has_aux=True)(
        config, state.params, batch, strength
    )
    updates, opt_state = config.optimizer.update(gradient, state.opt_state, state.params)
    params = optax.apply_updates(state.params, updates)
    return state._replace(params=params, opt_state=opt_state), losses


@partial(jax.jit, static_argnames=("config", "mesh"))
def draw(
    config: Config, state: State, key: jax.Array, series: Series, *, mesh: Mesh | None = None
) -> Batch:
    """Random crops, half of them positive, each at a scale drawn from `P`."""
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
    gradient = jax.grad(ams.expected_loss)(state.phi, losses, config.temperature)
    updates, opt_state = config.scale_optimizer.update(gradient, state.phi_opt_state, state.phi)
    phi = optax.apply_updates(state.phi, updates)
    return state._replace(phi=phi, phi_opt_state=opt_state), losses


@partial(jax.jit, static_argnames=("config", "mesh"))
def advance(
    config: Config,
    state: State,
    key: jax.Array,
    series: Series,
    strength: ArrayLike = 0.0,
    *,
    mesh: Mesh | None = None,
) -> tuple[State, Losses]:
    """One turn of the method: `k` steps on fresh crops, then φ's update. Losses are `[k]`."""

    # Each step crops the next one's batch. Cropped in the same step, XLA's CPU backend fuses the
    # gather with the network's first reshape, and it runs eight times slower.
    def one(carry: tuple[State, Batch], upcoming: Places) -> tuple[tuple[State, Batch], Losses]:
        state, losses = step(config, *carry, strength)
        return (state, _batch(config, series, upcoming, mesh)), losses

    keys = jax.random.split(key, config.update_every + 1)
    # φ is fixed for these steps, so their random numbers can be drawn together.
    places = jax.vmap(lambda key: _draw_places(config, state, key, series))(keys[1:])
    first = _batch(config, series, jax.tree.map(lambda x: x[0], places), mesh)
    upcoming = jax.tree.map(lambda x: jnp.roll(x, -1, axis=0), places)
    (state, _), losses = jax.lax.scan(one, (state, first), upcoming)
    state = jax.lax.cond(
        (state.phi > _NEVER / 2).sum() > 1,
        lambda: update_scales(config, state, keys[0], series, strength, mesh=mesh)[0],
        lambda: state,
    )
    return state, losses


def _draw_places(config: Config, state: State, key: jax.Array, series: Series) -> Places:
    scale_key, place_key = jax.random.split(key)
    chosen = ams.sample(scale_key, state.phi, config.temperature, (config.batch_size,))
    return random_places(config, place_key, series, jnp.array(config.scales)[chosen])


def _batch(config: Config, series: Series, places: Places, mesh: Mesh | None) -> Batch:
    # Splitting the places lets each device gather only its own crops.
    places = sharding.split(places, mesh)
    return Batch(crop(config, series, places), jnp.asarray(series.is_positive)[places.slot])
