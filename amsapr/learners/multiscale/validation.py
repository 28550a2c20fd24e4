"""Scores of held-out cases, each from heads fitted to the other folds of its shard."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from amsapr import pyramid
from amsapr.data.calibration import balanced_size
from amsapr.data.labels import Examples
from amsapr.data.validation import validation_folds
from amsapr.pyramid import ridge

_FOLDS = 5
_ENOUGH_HELD_OUT = 400  # cases, were the classes even


class Validation:
    """Cross-validation inside one batch, of which `examples` are the rows.

    Attributes:
        held: The rows that are held out, in the order of every result.
        size: How many cases they are worth, were the classes even.
    """

    def __init__(
        self, config: pyramid.Config, batch: pyramid.Batch, examples: Examples, seed: int
    ) -> None:
        pairs = validation_folds(examples.data, examples.y, _FOLDS, seed=seed)
        wanted = np.ceil(len(pairs) * _ENOUGH_HELD_OUT / balanced_size(np.bincount(examples.y)))
        pairs = _with_every_class(pairs, examples.y, int(wanted))
        self.held = np.concatenate([held for _, held in pairs])
        self.examples = examples[self.held]
        self.size = balanced_size(np.bincount(self.examples.y))
        self._config, self._batch = config, batch
        self._folds = [(batch.training_on(training), held) for training, held in pairs]
        self._classes = len(examples.labels.classes)
        self._solutions: dict[tuple[float, ...], list[tuple[np.ndarray, np.ndarray]]] = {}

    def scale_losses(self) -> np.ndarray:
        """`[scales]`: each scale's loss when it is fitted alone."""
        by_scale = zip(*self._scale_grams, strict=True)
        return np.array([self.losses(self._held_out(self._solve(x))).min() for x in by_scale])

    def scores(self, probabilities: np.ndarray, strength: float) -> np.ndarray:
        """`[ridges, held-out cases, classes]`, from the scales together."""
        return self._held_out(self._solution(probabilities, strength))

    def losses(self, scores: np.ndarray) -> np.ndarray:
        """The share of squared error left after the best rescaling; above 1 for backward scores."""
        x, truth = self._centred(scores), self._centred(np.eye(self._classes)[self.examples.y])
        sizes = np.linalg.norm(x, axis=(-2, -1)) * np.linalg.norm(truth)
        correlation = (x * truth).sum(axis=(-2, -1)) / (sizes + 1e-30)
        return 1 - correlation * np.abs(correlation)

    def contributions(
        self, probabilities: np.ndarray, strength: float, mix: np.ndarray
    ) -> list[np.ndarray]:
        """For each scale, the share of held-out squared error that each feature removes."""
        parts = [np.zeros((len(blocks), ridge.COLUMNS)) for blocks in self._batch.blocks]
        solution = self._solution(probabilities, strength)
        for (fold, held), (duals, _) in zip(self._folds, solution, strict=True):
            dual, held_out = np.tensordot(mix, duals, 1), self._batch.training_on(held).targets
            for part, blocks, share in zip(parts, fold.blocks, probabilities, strict=True):
                for row, block in zip(part, blocks, strict=True):
                    weights = ridge.primal(self._config, block, fold.targets, strength, dual)
                    row += share * np.asarray(ridge.agreement(block, weights, held_out))
        removed = 1 - self.losses(np.tensordot(mix, self._held_out(solution), 1))
        total = sum(part.sum() for part in parts)
        return [part.ravel() * (max(removed, 0) / total if total > 0 else 0) for part in parts]

    @cached_property
    def _scale_grams(self) -> list[np.ndarray]:
        """For each fold, `[scales, rows, rows]`, without APR."""
        return [
            np.stack([self._gram(fold._replace(blocks=[x]), np.ones(1), 0.0) for x in fold.blocks])
            for fold, _ in self._folds
        ]

    def _solution(
        self, probabilities: np.ndarray, strength: float
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        if (key := (strength, *probabilities)) not in self._solutions:
            if "_scale_grams" in vars(self) and not strength:
                grams = [np.tensordot(probabilities, x, 1) for x in self._scale_grams]
            else:
                grams = [self._gram(fold, probabilities, strength) for fold, _ in self._folds]
            self._solutions[key] = self._solve(grams)
        return self._solutions[key]

    def _gram(self, fold: pyramid.Batch, weights: np.ndarray, strength: float) -> np.ndarray:
        return np.asarray(ridge.gram(self._config, fold, weights.astype(np.float32), strength))

    def _solve(self, grams: Sequence[np.ndarray]) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each fold, the dual weights and the scores."""
        pairs = zip(grams, self._folds, strict=True)
        solved = [ridge.solve(self._config, gram, fold.targets) for gram, (fold, _) in pairs]
        return [(np.asarray(duals), np.asarray(scores)) for duals, scores in solved]

    def _held_out(self, solution: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
        pairs = zip(solution, self._folds, strict=True)
        return np.hstack([scores[:, held, : self._classes] for (_, scores), (_, held) in pairs])

    def _centred(self, x: np.ndarray) -> np.ndarray:
        weights = self._batch.targets.weights[self.held]
        mean = np.average(x, axis=-2, weights=weights, keepdims=True)
        return (x - mean) * np.sqrt(weights)[:, None]


def _with_every_class(pairs: list[tuple], y: np.ndarray, least: int) -> list[tuple]:
    """The first `least` folds, or more until two cases of every class have been held out."""
    seen = np.cumsum([np.bincount(y[held], minlength=y.max() + 1) for _, held in pairs], axis=0)
    is_enough = (seen >= np.minimum(seen[-1], 2)).all(axis=1)
    return pairs[: max(least, int(np.argmax(is_enough)) + 1)]
