"""The gradient stage: trains the rule network, and reads its patterns as conditions to try."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from amsapr import ams, rulenet, sharding
from amsapr.learners.rules.extract import extract, leanings
from amsapr.learners.rules.search.symbols.corpus import Corpus
from amsapr.rulenet import Batch, Config, Weights
from amsapr.rulenet.learner import relaxed
from amsapr.rules import Condition, Found, Rule

BATCH = 32
_VALIDATION = 64
_VALIDATIONS = 5
_LENGTHS = (16, 32, 64, 128, 256, 512, 1024)
_FEATURES = (4, 8, 16, 31)
_REAL = 31  # a step travels as 32 bits: its features, and this one unless it is padding
_LIKELY_SCALE = 0.15


class Proposal(NamedTuple):
    """The best hard network as a rule, unless that is vast, and what the soft ones lean towards."""

    rule: Rule | None
    conditions: tuple[Condition, ...]


def propose(
    corpus: Corpus, sides: np.ndarray, seed: int, *, configure: Callable[..., Config] = Config
) -> Proposal:
    """`sides` is `[2, cases]` bool: the positives and the negatives to learn from.

    `configure` takes `length` and `features`.
    """
    names, frames = _frames(corpus)
    config = configure(length=frames.shape[1], features=_bucket(len(names), _FEATURES))
    rng, mesh = np.random.default_rng(seed), sharding.mesh(jax.local_devices())
    batches, validation = _draw(sides, config.steps, rng)
    inputs = (frames[batches], frames[validation], rng.integers(2**31, dtype=np.int32))
    trained = _train(config, mesh, *sharding.replicate(inputs, mesh))
    return _read(config, names, corpus, *jax.device_get(trained))


def _read(
    config: Config,
    names: tuple[str, ...],
    corpus: Corpus,
    hard: tuple[np.ndarray, np.ndarray],
    soft: np.ndarray,
    probabilities: np.ndarray,
) -> Proposal:
    patterns = [
        pattern
        for index in np.flatnonzero(probabilities > _LIKELY_SCALE)
        for restart in range(config.restarts)
        for pattern in leanings(
            Weights.of(config, soft[index, restart]),
            config.scales[index],
            names,
            corpus.several,
        )
    ]
    conditions = [
        Found((replace(pattern, mismatches=mismatches),))
        for pattern in patterns
        for mismatches in range(min(pattern.size // 4, 3) + 1)
    ]
    return Proposal(
        extract(Weights.of(config, hard[0]), int(hard[1]), names), tuple(dict.fromkeys(conditions))
    )


@partial(jax.jit, static_argnums=(0, 1))
def _train(
    config: Config,
    mesh: jax.sharding.Mesh,
    batches: jax.Array,
    validation: jax.Array,
    seed: jax.Array,
) -> tuple[tuple[jax.Array, jax.Array], jax.Array, jax.Array]:
    """The best hard network with its scale, every soft network, and `P` over the scales."""
    key = jax.random.key(seed)

    def step(state: rulenet.State, frames: jax.Array) -> tuple[rulenet.State, None]:
        batch = sharding.split(_batch(config, frames), mesh)
        step_key = jax.random.fold_in(key, state.steps_done)
        return rulenet.step(config, state, batch, step_key)[0], None

    def stretch(state: rulenet.State, frames: jax.Array) -> tuple[rulenet.State, None]:
        state, _ = jax.lax.scan(step, state, frames)
        return rulenet.validate(config, state, _batch(config, validation)), None

    stretches = batches.reshape(_VALIDATIONS, -1, *batches.shape[1:])
    state, _ = jax.lax.scan(stretch, rulenet.init(config, key), stretches)
    soft = jax.vmap(jax.vmap(partial(relaxed, config, progress=0.0)))(state.params)
    return rulenet.best(config, state), soft, ams.probabilities(state.phi, config.scale_temperature)


def _batch(config: Config, frames: jax.Array) -> Batch:
    """The first half of every batch is positive."""
    x = frames[:, :, None] >> jnp.arange(config.features, dtype=jnp.uint32)[None, None, :] & 1
    return Batch(x, frames >> _REAL, jnp.arange(len(frames)) < len(frames) // 2)


def _draw(sides: np.ndarray, steps: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """`[steps, BATCH]` cases to learn from, and others to validate on if a class has enough."""
    batches, validation = [], []
    for side in sides:
        members = rng.permutation(np.flatnonzero(side))
        held = min(len(members) // 5, _VALIDATION // 2)
        batches.append(rng.choice(members[held:], (steps, BATCH // 2)))
        validation.append(np.resize(members[: held or None], _VALIDATION // 2))
    return np.concatenate(batches, axis=1), np.concatenate(validation)


def _frames(corpus: Corpus) -> tuple[tuple[str, ...], np.ndarray]:
    """The most frequent symbols, and `[cases, length]` words that hold each case's last steps."""
    kinds, data = len(corpus.alphabet), corpus.data
    frequency = np.bincount(corpus.ids.ravel(), minlength=kinds)[:kinds]
    kept = np.sort(np.argsort(-frequency, kind="stable")[: _FEATURES[-1]])
    bit = np.full(kinds + 1, 1 << _REAL, np.uint32)
    bit[kept] |= np.uint32(1) << np.arange(len(kept), dtype=np.uint32)
    words = np.append(np.bitwise_or.reduce(bit[corpus.ids], axis=1), np.uint32(0))
    length = _bucket(int(np.quantile(data.lengths, 0.9)), _LENGTHS)
    steps = data.lengths[:, None] + np.arange(-length, 0)[None, :]
    frames = words[np.where(steps >= 0, data.starts[:, None] + steps, -1)]
    return tuple(corpus.alphabet[index] for index in kept), frames


def _bucket(size: int, buckets: tuple[int, ...]) -> int:
    return next((bucket for bucket in buckets if size <= bucket), buckets[-1])
