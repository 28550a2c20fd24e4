"""The closed form's fit. Large data is cut into shards whose heads are averaged, in linear time."""

from dataclasses import replace

import numpy as np
from tqdm import tqdm

from amsapr import pyramid
from amsapr.data.calibration import fit_calibrator, log_odds_of
from amsapr.data.labels import Examples
from amsapr.data.sampling import thinned
from amsapr.data.scorer import Learnt
from amsapr.learners.multiscale import choices, signals
from amsapr.learners.multiscale.features import Features, trimmed
from amsapr.learners.multiscale.scorer import PyramidScorer
from amsapr.learners.multiscale.shards import shards
from amsapr.learners.multiscale.validation import Validation
from amsapr.pyramid.learner import from_features, scale_probabilities
from amsapr.pyramid.ridge import MOST_ROWS

_SEARCH_ROWS = 256  # φ is a handful of numbers, which this many cases settle
_VALUES_IN_A_SHARD = 1 << 25


def fit(
    examples: Examples,
    seed: int,
    *,
    adaptive: bool = True,
    strength: float = 0.0,
    config: pyramid.Config = pyramid.Config(),  # noqa: B008, as it is frozen
) -> Learnt:
    """`adaptive` is AMS, and `strength` is APR's λ."""
    rng, labels = np.random.default_rng(seed), examples.labels
    examples = replace(examples, data=trimmed(examples.data))
    features = Features.fit(examples.data, rng)
    parts = shards(examples.y, _shard_size(features, examples), rng)
    with tqdm(total=len(parts) + 2, desc="fitting", delay=3, disable=None, leave=False) as bar:
        first, raw = examples[parts[0]], features(examples.data[parts[0]])
        bank = features.bank if isinstance(features.bank, pyramid.Bank) else None
        longest = max(1, int(examples.data.lengths.max()))
        state = from_features(config, bank, raw, len(labels.classes), longest=longest)
        batch = _batch(state, first, raw)
        search = validation = Validation(config, batch, first, seed)
        few = thinned(
            first.y, max(_SEARCH_ROWS, 2 * len(labels.classes)), units=first.data.units, seed=seed
        )
        if len(few) < len(first.y):
            search = Validation(
                config, _batch(state, first[few], [x[few] for x in raw]), first[few], seed
            )
        bar.update()
        state = choices.adapted(config, state, search) if adaptive else state
        probabilities = np.asarray(scale_probabilities(config, state))
        scores = validation.scores(probabilities, strength)
        mix = choices.ridge_mix(validation, scores)
        bar.update()
        for number, cases in enumerate(parts):
            if number:
                batch = _batch(state, examples[cases], features(examples.data[cases]))
            state, _ = pyramid.step(config, state, batch, strength, mix)
            bar.update()

    held, scores = validation.examples, np.tensordot(mix, scores, 1)
    calibrator = fit_calibrator(
        scores, held.y, examples.shares, units=held.data.units, weights=held.weights
    )
    log_odds = np.full(len(examples.y), np.nan)
    log_odds[parts[0][validation.held]] = held_out = log_odds_of(calibrator(scores))
    params = choices.calibrated(state.params, calibrator, labels.has_ordinary)
    if labels.has_ordinary:
        params = replace(params, sharpness=choices.sharpness(held_out, held.y))
    by_feature = search.contributions(probabilities, strength, mix)
    by_feature = [x[:width] for x, width in zip(by_feature, state.widths, strict=True)]
    scorer = PyramidScorer(
        params,
        None if bank else features.bank,
        probabilities.astype(np.float64) / probabilities.sum(dtype=np.float64),
        strength,
        scale_contributions=np.array([x.sum() for x in by_feature]),
        channel_contributions=np.sum(
            [signals.by_channel(bank, x, i) for i, x in enumerate(by_feature)], axis=0
        )
        if bank
        else None,
    )
    return Learnt(scorer, calibrator.offsets, log_odds)


def _shard_size(features: Features, examples: Examples) -> int:
    width = sum(x.shape[1] for x in features(examples.data[0]))
    least = max(_SEARCH_ROWS, 2 * len(examples.labels.classes))
    return min(max(_VALUES_IN_A_SHARD // width, least), MOST_ROWS)


def _batch(state: pyramid.State, examples: Examples, raw: list[np.ndarray]) -> pyramid.Batch:
    ordinary = 0 if examples.labels.has_ordinary else None
    head = state.params.head
    return pyramid.Batch.of(head, raw, examples.y, weights=examples.weights, ordinary=ordinary)
