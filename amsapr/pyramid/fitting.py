"""Fits the head: φ, λ, the mix of ridges and the calibration all come from held-out cases."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import jax
import numpy as np
from scipy.special import logit, softmax
from tqdm import tqdm

from amsapr import ams
from amsapr.data.calibration import Calibration, calibrate
from amsapr.data.sequences import Sequences
from amsapr.pyramid import head
from amsapr.pyramid.head import Head
from amsapr.pyramid.shards import MOST_ROWS, Shard, Validation, shard_cases

STRENGTHS = (0.0, 10.0)
_SCOUT_ROWS = 256  # φ and λ are a handful of numbers, which this many cases settle
_VALUES_IN_A_SHARD = 1 << 25
_TEMPERATURE = 1.0  # AMS's η
# A held-out case's weight in mixing the heads. It is below a likelihood's 0.5 because few cases
# rank the heads poorly, and averaging is the safer mistake.
_TRUST = 0.15

Features = Callable[[Sequences], list[np.ndarray]]


class Fitted(NamedTuple):
    head: Head
    scale_probabilities: np.ndarray
    strength: float
    calibration: Calibration


def fit_head(
    features: Features,
    data: Sequences,
    is_positive: np.ndarray,
    rng: np.random.Generator,
    *,
    adaptive: bool = True,
    strengths: Sequence[float] = STRENGTHS,
) -> Fitted:
    """Large data is cut into shards whose heads are averaged, so time is linear in the cases."""
    widths = [x.shape[1] for x in features(data[0])]
    size = min(max(_VALUES_IN_A_SHARD // sum(widths), _SCOUT_ROWS), MOST_ROWS)
    shards, seed = shard_cases(is_positive, size, rng), int(rng.integers(2**31))
    with tqdm(total=len(shards) + 3, desc="fitting", delay=3, disable=None, leave=False) as bar:
        raw = features(data[shards[0]])
        moments = list(map(_moments, raw))

        def shard(cases: np.ndarray, raw: list[np.ndarray]) -> Shard:
            standard = ((x - c) / s for x, (c, s) in zip(raw, moments, strict=True))
            return Shard.of(data[cases], is_positive[cases], standard)

        bar.update()
        first = shard(shards[0], raw)
        few = shard_cases(first.is_positive, _SCOUT_ROWS, rng)[0]
        scout = validation = Validation(first, seed)
        if len(few) < len(first.data):
            scout = Validation(shard(shards[0][few], [x[few] for x in raw]), seed)
        even = np.full(len(widths), 1 / len(widths))
        probabilities = _scale_probabilities(scout) if adaptive else even
        strength = _best_strength(scout, probabilities, strengths)
        bar.update()
        mix, calibration = _mixed(validation, probabilities, strength, is_positive.mean())
        bar.update()
        total = np.zeros((), np.float32)
        for index, cases in enumerate(shards):
            part = shard(cases, features(data[cases])) if index else first
            total = total + _primal(part, probabilities, strength, mix, widths) / len(shards)
            bar.update()
    centre, spread = np.hstack(moments)
    return Fitted(Head(centre, spread, total[:-1], total[-1]), probabilities, strength, calibration)


def _scale_probabilities(validation: Validation) -> np.ndarray:
    """`P` from each scale's own held-out loss."""
    losses = _losses(validation.by_scale(), validation.truth).min(axis=(1, 2))
    phi = head.learn_phi(losses, _TEMPERATURE)
    return np.asarray(jax.jit(ams.probabilities)(phi, _TEMPERATURE), np.float64)


def _best_strength(
    validation: Validation, probabilities: np.ndarray, strengths: Sequence[float]
) -> float:
    def loss(strength: float) -> float:
        return _losses(validation.scores(probabilities, strength), validation.truth).min()

    return min(strengths, key=loss) if len(strengths) > 1 else strengths[0]


def _mixed(
    validation: Validation, probabilities: np.ndarray, strength: float, positive_share: float
) -> tuple[np.ndarray, Calibration]:
    """How much of each `[sharpness, ridges]` head goes in the mix, and the mix's calibration."""
    scores, truth = validation.scores(probabilities, strength), validation.truth
    likelihood = -_TRUST * validation.evidence * np.log(_losses(scores, truth) + 0.05)
    mix = softmax(likelihood) / (scores.std(axis=-1) + 1e-12)
    fitted = calibrate(np.tensordot(mix, scores), truth)
    # A shard holds more than its share of a rare class.
    shift = float(logit(positive_share) - logit(truth.mean()))
    shifted = replace(
        fitted, intercept=fitted.intercept + shift, threshold=fitted.threshold + shift
    )
    return mix.astype(np.float32), shifted


def _primal(
    shard: Shard, probabilities: np.ndarray, strength: float, mix: np.ndarray, widths: list[int]
) -> np.ndarray:
    """`[terms + 1, features]`: the weights of a head fitted to the shard, then its offsets."""
    fold = shard.fold()
    duals, _ = head.solve(shard.grams(fold, strength, probabilities), fold, len(shard.data))
    duals = np.einsum("sr,srn->sn", mix, duals)
    scales = [
        np.hstack([np.vstack(head.weights(b, fold, strength, duals * p)) for b in blocks])[
            :, :width
        ]
        for blocks, p, width in zip(shard.blocks, probabilities.tolist(), widths, strict=True)
    ]
    return np.hstack(scales)


def _losses(scores: np.ndarray, is_positive: np.ndarray) -> np.ndarray:
    """The share of squared error left after the best rescaling; above 1 for backward scores."""
    x, y = scores - scores.mean(axis=-1, keepdims=True), is_positive - is_positive.mean()
    correlation = x @ y / (np.linalg.norm(x, axis=-1) * np.linalg.norm(y) + 1e-30)
    return 1 - correlation * np.abs(correlation)


def _moments(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and deviation where known; a floor keeps rounding from being magnified."""
    known = ~np.isnan(features)
    count = np.maximum(known.sum(axis=0), 1)
    centre = np.where(known, features, 0).sum(axis=0, dtype=np.float64) / count
    centre = centre.astype(np.float32)
    squares = np.square(np.where(known, features - centre, 0)).sum(axis=0)
    return centre, (np.sqrt(squares / count) + 1e-4 + 1e-5 * np.abs(centre)).astype(np.float32)
