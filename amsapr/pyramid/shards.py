"""Sets of cases few enough to solve the head on exactly, and cross-validation inside one."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import jax
import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.data.validation import validation_folds
from amsapr.pyramid import head
from amsapr.pyramid.head import COLUMNS, Fold
from amsapr.pyramid.levels import Array

_FOLDS = 5
_PADDED_ROWS = (32, 64, 128, 192, 256, 384, 512, 768, 1024, 1280, 1536, 1792, 2048)
MOST_ROWS = _PADDED_ROWS[-1]
_ENOUGH_HELD_OUT = 200  # of the rarer class


@dataclass(frozen=True)
class Shard:
    """Each scale has `[rows, COLUMNS]` blocks on device."""

    data: Sequences
    is_positive: np.ndarray
    blocks: list[list[jax.Array]]

    @classmethod
    def of(
        cls, data: Sequences, is_positive: np.ndarray, standard: Iterable[np.ndarray]
    ) -> "Shard":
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


class Validation:
    """Scores of a shard's held-out cases, each from heads fitted to the other folds."""

    def __init__(self, shard: Shard, seed: int) -> None:
        pairs = validation_folds(shard.data, shard.is_positive, _FOLDS, seed=seed)
        rarer = min(shard.is_positive.sum(), (~shard.is_positive).sum())
        pairs = pairs[: int(np.ceil(len(pairs) * _ENOUGH_HELD_OUT / rarer))]
        self.truth = np.concatenate([shard.is_positive[held] for _, held in pairs])
        self.evidence = min(len(self.truth), 4 * rarer)  # in cases
        self._shard, self._held = shard, [held for _, held in pairs]
        self._folds = [shard.fold(training) for training, _ in pairs]
        self._alone: list[np.ndarray] = []  # each fold's Gram matrices by scale, without APR
        self._scores: dict[tuple[float, ...], np.ndarray] = {}

    def by_scale(self) -> np.ndarray:
        """`[scales, sharpness, ridges, held-out cases]`, from each scale alone."""
        masks = np.eye(len(self._shard.blocks))
        self._alone = [np.stack([self._shard.grams(f, 0.0, m) for m in masks]) for f in self._folds]
        return self._solved(head.scores_by_scale, self._alone)

    def scores(self, weights: np.ndarray, strength: float) -> np.ndarray:
        """`[sharpness, ridges, held-out cases]`, from the scales together."""
        if (key := (strength, *weights)) not in self._scores:
            if self._alone and not strength:
                grams = (np.einsum("s,s...", weights.astype("f4"), g) for g in self._alone)
            else:
                grams = (self._shard.grams(fold, strength, weights) for fold in self._folds)
            self._scores[key] = self._solved(lambda *given: head.solve(*given)[1], grams)
        return self._scores[key]

    def _solved(self, solve: Callable, grams: Iterable[Array]) -> np.ndarray:
        scores = [
            np.asarray(solve(gram, fold, len(self._shard.data)))[..., held]
            for gram, fold, held in zip(grams, self._folds, self._held, strict=True)
        ]
        return np.concatenate(scores, axis=-1)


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
