"""Scores of held-out cases, each from heads fitted to the other folds of its shard."""

from typing import NamedTuple

import jax
import numpy as np

from amsapr import pyramid
from amsapr.data.calibration import balanced_size
from amsapr.data.labels import Examples
from amsapr.data.validation import validation_folds
from amsapr.pyramid import ridge
from amsapr.pyramid.batch import Targets
from amsapr.pyramid.batching import together
from amsapr.pyramid.learner import gains
from amsapr.pyramid.prior import Prior, priors

_FOLDS = 5
_ENOUGH_HELD_OUT = 400  # cases, were the classes even


class Validation(NamedTuple):
    """The result of cross-validation inside one batch.

    Attributes:
        held: The rows that were held out, in the order of the scores.
        examples: Those rows.
        scores: `[ridges, held-out cases, classes]`.
        agreement: `[ridges, features]`, each feature's part in their covariance with the truth.
        prior: Of the whole batch, which comes from the same pass as the folds'.
    """

    held: np.ndarray
    examples: Examples
    scores: np.ndarray
    agreement: np.ndarray
    prior: Prior

    @property
    def size(self) -> float:
        """How many cases were held out, were the classes even."""
        return balanced_size(np.bincount(self.examples.y))

    def losses(self, scores: np.ndarray) -> np.ndarray:
        """The share of squared error left after the best rescaling; above 1 for backward scores."""
        truth = np.eye(scores.shape[-1])[self.examples.y]
        x, truth = self._centred(scores), self._centred(truth)
        sizes = np.linalg.norm(x, axis=(-2, -1)) * np.linalg.norm(truth)
        correlation = (x * truth).sum(axis=(-2, -1)) / (sizes + 1e-30)
        return 1 - correlation * np.abs(correlation)

    def contributions(self, mix: np.ndarray) -> np.ndarray:
        """`[features]`: the share of held-out squared error that each removes from the mix."""
        parts = mix @ self.agreement
        removed = max(1 - self.losses(np.tensordot(mix, self.scores, 1)), 0)
        return parts * (removed / parts.sum() if parts.sum() > 0 else 0)

    def _centred(self, x: np.ndarray) -> np.ndarray:
        weights = self.examples.weights
        weights = np.ones(len(self.held)) if weights is None else weights
        mean = np.average(x, axis=-2, weights=weights, keepdims=True)
        return (x - mean) * np.sqrt(weights)[:, None]


def validate(
    config: pyramid.Config,
    state: pyramid.State,
    batch: pyramid.Batch,
    examples: Examples,
    strength: float,
    seed: int,
) -> Validation:
    """Holds out folds of the batch, of which `examples` are the rows, until there are enough."""
    pairs = validation_folds(examples.data, examples.y, _FOLDS, seed=seed)
    wanted = np.ceil(len(pairs) * _ENOUGH_HELD_OUT / balanced_size(np.bincount(examples.y)))
    pairs = _with_every_class(pairs, examples.y, int(wanted))
    trainings = [batch.targets.only(training) for training, _ in pairs]
    # Always as many, so that one compiled shape serves.
    wholes = [batch.targets] * (_FOLDS + 1 - len(pairs))
    *by_fold, whole = priors(config, batch, trainings + wholes, strength)

    classes, by_scale = len(examples.labels.classes), gains(config, state)

    def of_fold(training: Targets, prior: Prior, held: np.ndarray) -> tuple[np.ndarray, list]:
        kept, values = ridge.design(config, batch, prior, by_scale)
        solution = ridge.solve(config, values, training, batch.targets.only(held))
        feature, scores, parts = jax.device_get((kept.feature, solution.scores, solution.agreement))
        by_feature = [np.bincount(feature, part, len(batch.features)) for part in parts]
        return scores[:, held, :classes], by_feature

    helds = [held for _, held in pairs]
    scores, by_feature = zip(*together(of_fold, trainings, by_fold, helds), strict=True)
    held, agreement = np.concatenate(helds), np.sum(by_feature, axis=0)[:, : sum(state.widths)]
    return Validation(held, examples[held], np.hstack(scores), agreement, whole)


def _with_every_class(pairs: list[tuple], y: np.ndarray, least: int) -> list[tuple]:
    """The first `least` folds, or more until two cases of every class have been held out."""
    seen = np.cumsum([np.bincount(y[held], minlength=y.max() + 1) for _, held in pairs], axis=0)
    is_enough = (seen >= np.minimum(seen[-1], 2)).all(axis=1)
    return pairs[: max(least, int(np.argmax(is_enough)) + 1)]
