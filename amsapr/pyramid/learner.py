"""The train state and its two updates: the head's closed-form step, and φ's."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from amsapr import ams
from amsapr.pyramid import bank, forward, ridge
from amsapr.pyramid.batch import BLOCK, Batch, padded_count
from amsapr.pyramid.config import Config
from amsapr.pyramid.params import Array, Bank, Head, Params
from amsapr.pyramid.prior import Prior, priors


@jax.tree_util.register_static
class Widths(tuple[int, ...]):
    """The number of features at each scale."""


class State(NamedTuple):
    params: Params
    widths: Widths
    steps: Array
    phi: Array
    phi_opt_state: optax.OptState


def init(config: Config, key: jax.Array, x: np.ndarray, classes: int) -> State:
    """A fresh state, with its filters scaled to the signals `x`, `[cases, time, channels]`.

    It sizes the model from the data, so it runs on the host and not under `jit`.
    """
    x = np.asarray(x, np.float64).reshape(*np.shape(x)[:2], -1)
    lengths = np.full(len(x), x.shape[1])
    rng = np.random.default_rng(np.asarray(jax.random.key_data(key)))
    centre, spread = np.nanmean(x, axis=(0, 1)), np.nanstd(x, axis=(0, 1))
    spread = np.where(spread > 0, spread, 1)
    fitted = bank.fit_bank(
        rng, x, lengths, centre=centre, spread=spread, scales=bank.scale_count(lengths)
    )
    features = np.asarray(forward.features(fitted, x)).swapaxes(0, 1)
    return from_features(config, fitted, list(features), classes, longest=x.shape[1])


def from_features(
    config: Config, bank: Bank | None, features: Sequence[np.ndarray], classes: int, *, longest: int
) -> State:
    """A fresh state for a head on these features: for each scale, `[cases, features]`."""
    centre, spread = np.hstack([moments(x) for x in features])
    weights = np.zeros((4, len(centre), classes), np.float32)
    head = Head(centre, spread, weights, np.zeros(classes, np.float32))
    params = Params(bank, head, np.ones((), np.float32), longest)
    phi = np.ones(len(features), np.float32)
    widths = Widths(x.shape[1] for x in features)
    return State(params, widths, np.zeros((), np.int32), phi, config.scale_optimizer.init(phi))


def step(
    config: Config,
    state: State,
    batch: Batch,
    strength: Array | float = 0.0,
    mix: Array | None = None,
    *,
    prior: Prior | None = None,
) -> tuple[State, Array]:
    """Solves for a head on this batch, and averages it with those of the earlier steps.

    The scales are weighted by `P`, and `strength` is APR's λ. `mix` weights the heads of
    `config.ridges`; by default the first is taken. `prior` saves work if the batch's is known. The
    second result is the `[rows, classes]` scores of the batch, those of rows of no weight included.
    """
    mix = np.eye(len(config.ridges), dtype=np.float32)[0] if mix is None else mix
    prior = prior or priors(config, batch, [batch.targets], strength)[0]
    kept, values = ridge.design(config, batch, prior, gains(config, state))
    solution = ridge.solve(config, values, batch.targets, batch.targets)
    head = state.params.head
    weights, scores = _averaged(head.weights, state.steps, kept, solution, mix)
    params = replace(state.params, head=head._replace(weights=weights))
    return state._replace(params=params, steps=state.steps + 1), scores


def update_scales(config: Config, state: State, losses: Array) -> State:
    """One optimizer step of φ on `Σ P_i L_i`, given each scale's held-out loss."""
    phi, opt_state = _update(
        config.scale_optimizer, state.phi, state.phi_opt_state, losses, config.temperature
    )
    return state._replace(phi=phi, phi_opt_state=opt_state)


def scale_probabilities(config: Config, state: State) -> jax.Array:
    return _probabilities(state.phi, config.temperature)


def gains(config: Config, state: State) -> jax.Array:
    """For each feature of a batch, its scale's probability."""
    return _for_each_feature(scale_probabilities(config, state), state.widths)


# Jitted apart from the state, whose float64 centre would not survive the trip.
_probabilities, _update = jax.jit(ams.probabilities), jax.jit(ams.update, static_argnums=0)


@partial(jax.jit, static_argnames="widths")
def _for_each_feature(by_scale: Array, widths: Widths) -> jax.Array:
    spread_out = [jnp.full(width, x) for x, width in zip(by_scale, widths, strict=True)]
    return jnp.pad(jnp.concatenate(spread_out), (0, padded_count(sum(widths)) - sum(widths)))


@jax.jit
def _averaged(
    mean: Array, count: Array, kept: ridge.Kept, solution: ridge.Solution, mix: Array
) -> tuple[Array, Array]:
    """The running mean of the heads' weights, and this head's scores."""
    weights, scores = (jnp.tensordot(mix, x, 1, precision="highest") for x in solution[:2])
    _, features, classes = mean.shape
    new = ridge.head_weights(kept, weights[:, :classes], features)
    return mean + (new - mean) / (count + 1), scores


def moments(features: np.ndarray) -> np.ndarray:
    """Each column's mean and deviation where known; a floor keeps rounding from being magnified."""
    found = np.empty((2, features.shape[1]), np.float32)
    for start in range(0, features.shape[1], BLOCK):
        x = features[:, start : start + BLOCK].copy("K")
        is_unknown = np.isnan(x)
        count = np.maximum(len(x) - is_unknown.sum(axis=0, dtype=np.int32), 1)
        np.copyto(x, 0, where=is_unknown)
        centre = np.float32(x.sum(axis=0) / count)
        x -= centre
        np.copyto(x, 0, where=is_unknown)
        deviation = np.sqrt(np.einsum("cf,cf->f", x, x) / count)
        found[:, start : start + BLOCK] = centre, deviation + 1e-4 + 1e-5 * np.abs(centre)
    return found
