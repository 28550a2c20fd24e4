"""Fits the head: φ, λ, the mix of ridges and the calibration all come from held-out cases."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import jax
import numpy as np
from scipy.special import logit, softmax
from tqdm import tqdm

from amsapr import ams
from amsapr.data.calibration import Calibration, calibrate
from amsapr.data.sequences import Sequences
from amsapr.data.validation import validation_folds
from amsapr.pyramid import head
from amsapr.pyramid.head import COLUMNS, Fold, Head

STRENGTHS = (0.0, 10.0)
_FOLDS = 5
_PADDED_ROWS = (32, 64, 128, 192, 256, 384, 512, 768, 1024, 1280, 1536, 1792, 2048)
_MOST_ROWS = _PADDED_ROWS[-1]
_SCOUT_ROWS = 256  # φ and λ are a handful of numbers, which this many cases settle
_VALUES_IN_A_SHARD = 1 << 25
_ENOUGH_HELD_OUT = 200  # of the rarer class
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


@dataclass(frozen=True)
class Shard:
    """Cases few enough to solve for exactly. Each scale has `[rows, COLUMNS]` blocks on device."""

    data: Sequences
    is_positive: np.ndarray
    blocks: list[list[jax.Array]]

    @classmethod
    def of(cls, data: Sequences, is_positive: np.ndarray, standard: list[np.ndarray]) -> "Shard":
        rows = min(size for size in _PADDED_ROWS if size >= len(data))
        blocks = []
        for x in standard:
            padding = ((0, rows - len(x)), (0, -x.shape[1] % COLUMNS))
            x = np.pad(x, padding, constant_values=np.nan)
            blocks.append([jax.device_put(b) for b in np.split(x, x.shape[1] // COLUMNS, axis=1)])
        return cls(data, is_positive, blocks)

    def fold(self, training: np.ndarray | slice = slice(None)) -> Fold:
        fold = Fold(*np.zeros((2, len(self.blocks[0][0])), bool))
        fold.is_positive[: len(self.data)] = self.is_positive
        fold.is_training[: len(self.data)][training] = True
        return fold

    def grams(self, fold: Fold, strength: float, scale_weights: np.ndarray) -> jax.Array:
        total = jax.device_put(np.zeros((len(head.SHARPNESS), *fold.is_training.shape * 2), "f4"))
        for blocks, weight in zip(self.blocks, scale_weights.tolist(), strict=True):
            for block in blocks if weight else ():
                total = head.add_grams(total, block, fold, strength, weight)
        return total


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
    size = min(max(_VALUES_IN_A_SHARD // sum(widths), _SCOUT_ROWS), _MOST_ROWS)
    shards, seed = shard_cases(is_positive, size, rng), int(rng.integers(2**31))
    with tqdm(total=len(shards) + 3, desc="fitting", delay=3, disable=None, leave=False) as bar:
        raw = np.concatenate(features(data[shards[0]]), axis=1)
        centre, spread = _moments(raw)

        def shard(cases: np.ndarray, raw: np.ndarray) -> Shard:
            standard = np.split((raw - centre) / spread, np.cumsum(widths)[:-1], axis=1)
            return Shard.of(data[cases], is_positive[cases], standard)

        bar.update()
        first = shard(shards[0], raw)
        few = shard_cases(first.is_positive, _SCOUT_ROWS, rng)[0]
        probabilities, strength = _scout(shard(shards[0][few], raw[few]), seed, adaptive, strengths)
        bar.update()
        mix, calibration = _validate(first, seed, probabilities, strength, is_positive.mean())
        bar.update()
        total = np.zeros((), np.float32)
        for index, cases in enumerate(shards):
            part = shard(cases, np.concatenate(features(data[cases]), axis=1)) if index else first
            total = total + _primal(part, probabilities, strength, mix, widths) / len(shards)
            bar.update()
    return Fitted(Head(centre, spread, total[:-1], total[-1]), probabilities, strength, calibration)


def _scout(
    shard: Shard, seed: int, adaptive: bool, strengths: Sequence[float]
) -> tuple[np.ndarray, float]:
    """`P` from each scale's own held-out loss, then the λ that does best with it."""
    pairs = validation_folds(shard.data, shard.is_positive, _FOLDS, seed=seed)
    count = len(shard.blocks)
    truth = np.concatenate([shard.is_positive[held] for _, held in pairs])
    probabilities = np.full(count, 1 / count)
    if adaptive:
        scores = []
        for training, held in pairs:
            fold = shard.fold(training)
            grams = np.stack([shard.grams(fold, 0.0, alone) for alone in np.eye(count)])
            scores.append(np.asarray(head.scores_by_scale(grams, fold, len(shard.data)))[..., held])
        losses = _losses(np.concatenate(scores, axis=-1), truth).min(axis=(1, 2))
        phi = head.learn_phi(losses, _TEMPERATURE)
        probabilities = np.asarray(jax.jit(ams.probabilities)(phi, _TEMPERATURE), np.float64)
    if len(strengths) == 1:
        return probabilities, strengths[0]
    tried = [_losses(_held_out(shard, pairs, probabilities, s), truth).min() for s in strengths]
    return probabilities, strengths[int(np.argmin(tried))]


def _validate(
    shard: Shard, seed: int, probabilities: np.ndarray, strength: float, positive_share: float
) -> tuple[np.ndarray, Calibration]:
    """How much of each `[sharpness, ridges]` head goes in the mix, and the mix's calibration."""
    pairs = validation_folds(shard.data, shard.is_positive, _FOLDS, seed=seed)
    rarer = min(shard.is_positive.sum(), (~shard.is_positive).sum())
    pairs = pairs[: int(np.ceil(len(pairs) * _ENOUGH_HELD_OUT / rarer))]
    truth = np.concatenate([shard.is_positive[held] for _, held in pairs])
    scores = _held_out(shard, pairs, probabilities, strength)
    likelihood = -_TRUST * min(len(truth), 4 * rarer) * np.log(_losses(scores, truth) + 0.05)
    mix = softmax(likelihood) / (scores.std(axis=-1) + 1e-12)
    fitted = calibrate(np.tensordot(mix, scores), truth)
    # A shard holds more than its share of a rare class.
    shift = float(logit(positive_share) - logit(truth.mean()))
    shifted = replace(
        fitted, intercept=fitted.intercept + shift, threshold=fitted.threshold + shift
    )
    return mix.astype(np.float32), shifted


def _held_out(
    shard: Shard, pairs: list[tuple[np.ndarray, np.ndarray]], weights: np.ndarray, strength: float
) -> np.ndarray:
    """`[sharpness, ridges, held-out cases]`."""
    scores = []
    for training, held in pairs:
        fold = shard.fold(training)
        _, every = head.solve(shard.grams(fold, strength, weights), fold, len(shard.data))
        scores.append(np.asarray(every)[..., held])
    return np.concatenate(scores, axis=-1)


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


def shard_cases(is_positive: np.ndarray, size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Random sets of at most `size` cases that cover all; a rare class recurs, up to a quarter."""
    rare, common = sorted((np.flatnonzero(is_positive == side) for side in (True, False)), key=len)
    least = min(len(rare), size // 4)
    count = -(-len(common) // (size - least))
    while -(-len(rare) // count) + -(-len(common) // count) > size:
        count += 1
    parts = [
        np.resize(rng.permutation(cases), (count, max(least, -(-len(cases) // count))))
        for cases in (rare, common)
    ]
    return list(np.sort(np.hstack(parts), axis=1))
