"""Adaptive multi-scale sampling: a learnt distribution over scales. AMS paper, section 3.2."""

from typing import TYPE_CHECKING

import chex
import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

if TYPE_CHECKING:
    import optax


def init(count: int) -> jax.Array:
    """φ for `count` equally likely scales."""
    return jnp.ones(count)


def probabilities(phi: ArrayLike, temperature: ArrayLike) -> jax.Array:
    """`P = softmax(φ / η)`. `[scales] -> [scales]`."""
    chex.assert_rank([phi, temperature], [1, 0])
    return jax.nn.softmax(jnp.asarray(phi) / temperature)


def sample(
    key: jax.Array, phi: ArrayLike, temperature: ArrayLike, shape: tuple[int, ...] = ()
) -> jax.Array:
    """Indices of scales drawn from `P`. `[scales] -> shape`."""
    chex.assert_rank([phi, temperature], [1, 0])
    return jax.random.categorical(key, jnp.asarray(phi) / temperature, shape=shape)


def expected_loss(phi: ArrayLike, losses: ArrayLike, temperature: ArrayLike) -> jax.Array:
    """`Σ P_i L_i`, whose gradient in φ is the paper's `J·L`. `[scales], [scales] -> scalar`."""
    chex.assert_equal_shape([phi, losses])
    return jnp.sum(probabilities(phi, temperature) * losses)


def update(
    optimizer: "optax.GradientTransformation",
    phi: jax.Array,
    opt_state: "optax.OptState",
    losses: ArrayLike,
    temperature: ArrayLike,
) -> tuple[jax.Array, "optax.OptState"]:
    """One step of φ's own optimizer on `expected_loss`: the next φ, and the optimizer's state."""
    gradient = jax.grad(expected_loss)(phi, losses, temperature)
    change, opt_state = optimizer.update(gradient, opt_state, phi)
    return phi + change, opt_state


def fuse(phi: ArrayLike, scores: ArrayLike, temperature: ArrayLike) -> jax.Array:
    """The scales' scores weighted by `P`. `[scales], [..., scales] -> [...]`."""
    return jnp.matmul(scores, probabilities(phi, temperature), precision="highest")
