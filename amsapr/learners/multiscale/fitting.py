"""The closed form's fit. Large data is cut into shards whose heads are averaged, in linear time."""

from dataclasses import replace

import jax
import numpy as np
from threadpoolctl import threadpool_limits

from amsapr import pyramid
from amsapr.data.calibration import log_odds_of
from amsapr.data.labels import Examples
from amsapr.data.scorer import Learnt
from amsapr.learners.multiscale import choices, signals
from amsapr.learners.multiscale.features import Features, trimmed
from amsapr.learners.multiscale.scorer import PyramidScorer
from amsapr.learners.multiscale.shards import shards
from amsapr.learners.multiscale.symbols import SymbolBank
from amsapr.learners.multiscale.validation import validate
from amsapr.progress import Progress
from amsapr.pyramid.batch import MOST_ROWS
from amsapr.pyramid.learner import from_features, scale_probabilities

_VALUES_IN_A_SHARD, _FEWEST_ROWS = 1 << 25, 256


# Between its small jobs, BLAS's idle threads would spin on the cores that JAX needs.
@threadpool_limits.wrap(limits=1, user_api="blas")
def fit(
    examples: Examples,
    seed: int,
    *,
    adaptive: bool = True,
    strength: float = 0.0,
    config: pyramid.Config = pyramid.Config(),  # noqa: B008, as it is frozen
) -> Learnt:
    """`adaptive` is AMS, and `strength` is APR's λ."""
    rng = np.random.default_rng(seed)
    examples = replace(examples, data=trimmed(examples.data))
    features = Features.fit(examples.data, rng)
    parts = shards(examples.y, _shard_size(features, examples), rng)
    config = features.suited(config, len(parts))
    with Progress("fitting", len(parts)) as progress:
        first = examples[parts[0]]
        state, batch = _start(config, features, examples, first)
        validation = validate(config, state, batch, first, strength, seed)
        mix = choices.ridge_mix(validation)
        by_scale, by_channel = _by_scale_and_channel(state, validation.contributions(mix))
        state = choices.adapted(config, state, by_scale) if adaptive else state
        state, _ = pyramid.step(config, state, batch, strength, mix, prior=validation.prior)
        for cases in parts[1:]:
            progress.advance()
            batch = _batch(state, examples[cases], features(examples.data[cases]))
            state, _ = pyramid.step(config, state, batch, strength, mix)

    scores = np.tensordot(mix, validation.scores, 1)
    params, calibrator = choices.calibrated(
        state.params, scores, validation.examples, examples.shares
    )
    log_odds = np.full(len(examples.y), np.nan)
    log_odds[parts[0][validation.held]] = log_odds_of(calibrator(scores))
    words = features.bank if isinstance(features.bank, SymbolBank) else None
    probabilities = jax.device_get(scale_probabilities(config, state))
    weights = probabilities / probabilities.sum(dtype=np.float64)
    scorer = PyramidScorer(params, words, weights, strength, by_scale, by_channel)
    loss = choices.even_losses(calibrator(scores) - calibrator.offsets, validation.examples).sum()
    return Learnt(scorer, calibrator.offsets, log_odds, float(loss))


def _shard_size(features: Features, examples: Examples) -> int:
    least = max(_FEWEST_ROWS, 2 * len(examples.labels.classes))
    return min(max(_VALUES_IN_A_SHARD // features.count, least), MOST_ROWS)


def _start(
    config: pyramid.Config, features: Features, examples: Examples, first: Examples
) -> tuple[pyramid.State, pyramid.Batch]:
    """The features are standardised as they are in the `first` shard."""
    bank = features.bank if isinstance(features.bank, pyramid.Bank) else None
    raw, longest = features(first.data), max(1, int(examples.data.lengths.max()))
    state = from_features(config, bank, raw, len(examples.labels.classes), longest=longest)
    return state, _batch(state, first, raw)


def _batch(state: pyramid.State, examples: Examples, raw: list[np.ndarray]) -> pyramid.Batch:
    ordinary = 0 if examples.labels.has_ordinary else None
    head = state.params.head
    return pyramid.Batch.of(head, raw, examples.y, weights=examples.weights, ordinary=ordinary)


def _by_scale_and_channel(
    state: pyramid.State, contributions: np.ndarray
) -> tuple[np.ndarray, np.ndarray | None]:
    by_feature = np.split(contributions, np.cumsum(state.widths)[:-1])
    by_scale, bank = np.array([x.sum() for x in by_feature]), state.params.bank
    if bank is None:
        return by_scale, None
    return by_scale, np.sum([signals.by_channel(bank, x, i) for i, x in enumerate(by_feature)], 0)
