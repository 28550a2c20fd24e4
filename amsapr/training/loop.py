"""The training loop: compiled rounds, with validation and a checkpoint between them."""

import itertools
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh

from amsapr import cnn, sharding
from amsapr.data.sequences import Sequences
from amsapr.errors import InputError
from amsapr.training.checkpoint import Checkpoints
from amsapr.training.encoding import Encoding
from amsapr.training.feed import Feed, Labelled, prefetched
from amsapr.training.options import Options
from amsapr.training.scoring import for_prediction


class Check(NamedTuple):
    """Mean training losses since the last check, and validation scores (NaN without such data)."""

    step: float
    cross_entropy: float
    penalty: float
    validation_loss: float = np.nan
    validation_accuracy: float = np.nan
    validation_f_score: float = np.nan


class Run(NamedTuple):
    state: cnn.State
    history: list[Check]


def train(
    options: Options,
    encoding: Encoding,
    training: Labelled | tuple[Sequences, np.ndarray],
    *,
    seed: int,
    validation: Labelled | tuple[Sequences, np.ndarray] | None = None,
    checkpoint: str | Path | None = None,
    mesh: Mesh | None = None,
    on_check: Callable[[Check], object] = lambda check: None,
    should_stop: Callable[[Check], bool] = lambda check: False,
) -> Run:
    """Trains one network on `(data, y)` or `(data, y, weights)`, by default on all devices.

    Given a `checkpoint` folder, a run that was killed goes on to the very same result.
    """
    training, validation = Labelled(*training), validation and Labelled(*validation)
    if len(np.unique(training.y)) < 2:
        raise InputError("training needs cases of at least two classes")
    config, mesh = options.config, mesh or sharding.mesh()
    state = best = cnn.init(
        config, jax.random.key(seed), encoding.channels, adaptive=options.adaptive
    )
    history: list[Check] = []
    if checkpoint is not None:
        store = Checkpoints(
            checkpoint, _identity(options, encoding, seed, state, training, validation)
        )
        if saved := store.latest((state, best, np.empty((0, 0)))):
            state, best, table = saved[1]
            history = [Check(*row) for row in table.tolist()]
    state = sharding.replicate(state, mesh)
    has_ended = _has_stalled(options, history) or any(map(should_stop, history))
    rounds = [] if has_ended else _rounds(options)[len(history) :]
    held = validation and _pool(options, encoding, validation, seed, -1)
    for_phi = sharding.replicate(held, mesh) if options.scales_on_validation else None
    held = jax.device_put(held)
    pools = _pools(options, encoding, training, mesh, seed, [turns.start for turns in rounds])
    for turns, pool in zip(rounds, pools, strict=True):
        state, losses = _round(
            config,
            mesh,
            state,
            pool,
            for_phi,
            seed,
            float(options.strength),
            turns.start,
            turns.stop,
        )
        scores = _validate(config, state, held) if held else ()
        history.append(
            Check(turns.stop * config.update_every, *map(float, np.asarray(losses)), *scores)
        )
        if not np.isfinite(history[-1].cross_entropy):
            raise InputError("training diverged; lower `learning_rate` or `strength`")
        best = best if _checks_since_best(options, history) else state
        if checkpoint is not None:
            store.save(len(history), (state, best, np.array(history)))
        on_check(history[-1])
        if should_stop(history[-1]) or _has_stalled(options, history):
            break
    return Run(jax.device_get(best), history)


@partial(jax.jit, static_argnames=("config", "mesh"))
def _round(
    config: cnn.Config,
    mesh: Mesh,
    state: cnn.State,
    pool: cnn.Series,
    held_out: cnn.Series | None,
    seed: int,
    strength: float,
    first: int,
    last: int,
) -> tuple[cnn.State, jax.Array]:
    """Turns `first:last` and their mean losses. A turn's key depends on its number alone."""

    def turn(number: int, carry: tuple[cnn.State, jax.Array]) -> tuple[cnn.State, jax.Array]:
        key = jax.random.fold_in(jax.random.key(seed), number)
        state, losses = cnn.advance(
            config, carry[0], key, pool, strength, held_out=held_out, mesh=mesh
        )
        return state, carry[1] + jnp.stack(losses).mean(axis=1) / (last - first)

    return jax.lax.fori_loop(first, last, turn, (state, jnp.zeros(2)))


def _rounds(options: Options) -> list[range]:
    """The turns, of `k` steps each, in every round."""
    total, each = (-(-n // options.update_every) for n in (options.steps, options.check_every))
    return [range(first, min(first + each, total)) for first in range(0, total, each)]


def _pools(
    options: Options, encoding: Encoding, cases: Labelled, mesh: Mesh, seed: int, turns: list[int]
) -> Iterator[cnn.Series]:
    def make(turn: int) -> cnn.Series:
        return sharding.replicate(_pool(options, encoding, cases, seed, turn), mesh)

    if Feed(options, encoding, cases.data).is_streamed:
        return prefetched(make, turns)
    return itertools.repeat(make(0), len(turns))


def _pool(
    options: Options, encoding: Encoding, cases: Labelled, seed: int, turn: int
) -> cnn.Series:
    rng = np.random.default_rng([seed, turn + 1])
    return Feed(options, encoding, cases.data).sample(np.asarray(cases.y), rng, cases.weights)


def _validate(config: cnn.Config, state: cnn.State, pool: cnn.Series) -> tuple[float, ...]:
    """Cross-entropy with the classes weighted evenly, as in training; accuracy; F-score."""
    used = np.asarray(pool.lengths) > 0
    scores = np.asarray(cnn.apply(config, for_prediction(state), pool), np.float64)[used]
    y, weights = np.asarray(pool.labels)[used], np.asarray(pool.weights)[used]
    losses, guess = -scores[np.arange(len(y)), y], scores.argmax(axis=1)
    loss = np.mean([np.average(losses[y == k], weights=weights[y == k]) for k in np.unique(y)])
    f_scores = [
        2 * np.sum((y == k) & (guess == k)) / max(np.sum(y == k) + np.sum(guess == k), 1)
        for k in range(int(config.has_ordinary), config.classes)
    ]
    return float(loss), float(np.mean(y == guess)), float(np.mean(f_scores))


def _checks_since_best(options: Options, history: list[Check]) -> int:
    losses = np.array([check.validation_loss for check in history])
    if options.patience is None or np.isnan(losses).all():
        return 0
    return len(losses) - 1 - int(np.nanargmin(losses))


def _has_stalled(options: Options, history: list[Check]) -> bool:
    return _checks_since_best(options, history) == options.patience


def _identity(
    options: Options, encoding: Encoding, seed: int, start: cnn.State, *sides: Labelled | None
) -> bytes:
    """What tells runs apart, short of reading all the data: `Encoding.of` samples it."""
    network = options.config.network.name, jax.tree.map(np.shape, start.params)
    settings = repr((options, network, seed, encoding.symbols)).encode()
    parts = [settings, encoding.centre, encoding.gain]
    for data, y, weights in filter(None, sides):
        sampled = Encoding.of(data)
        parts += [data.starts, data.lengths, y, sampled.centre, sampled.gain]
        parts += [data.values[data.starts[data.lengths > 0]], () if weights is None else weights]
    return b"".join(np.asarray(part).tobytes() for part in parts)
