"""Where the trained stage's part of a score comes from."""

from collections.abc import Iterator
from dataclasses import replace

import jax
import numpy as np

from amsapr import pyramid
from amsapr.data.sequences import Sequences
from amsapr.learners.multiscale import signals
from amsapr.pyramid import inputs
from amsapr.pyramid.batching import compiled, in_batches
from amsapr.pyramid.forward import stage_logits
from amsapr.pyramid.params import Stage

_CASES_AT_ONCE = 8


def towards(weights: np.ndarray, target: int) -> np.ndarray:
    """`[..., classes] -> [..., 1]`. Class 0 may be the reference, so it goes against the rest."""
    return weights[..., [target]] - (0 if target else weights[..., 1:].mean(axis=-1, keepdims=True))


def heats(params: pyramid.Params, cases: Sequences, target: int) -> Iterator[np.ndarray]:
    """For each case, the network's logit laid over `[time, channels]` by its squared gradient."""
    assert params.stage and params.bank
    stage = replace(params.stage, mixing=towards(np.asarray(params.stage.mixing), target))
    for first in range(0, len(cases), _CASES_AT_ONCE):
        some = cases[first : first + _CASES_AT_ONCE]
        x, lengths = inputs.standardised(params.bank, signals.padded(some), some.lengths)
        logits, gradients = in_batches(_with_gradient, stage, x, lengths, size=_CASES_AT_ONCE)
        for logit, gradient, length in zip(logits[:, 0], gradients, some.lengths, strict=True):
            weights = np.square(gradient[:length], dtype=np.float64) + 1e-30
            yield logit * weights / weights.sum()


@compiled
def _with_gradient(stage: Stage, x: jax.Array, lengths: jax.Array) -> tuple[jax.Array, jax.Array]:
    logits, pull_back = jax.vjp(lambda x: stage_logits(stage, x, lengths), x)
    return logits, pull_back(jax.numpy.ones_like(logits))[0]
