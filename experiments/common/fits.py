"""One method on one fold, and the record that it leaves."""

import hashlib
import shutil
import time
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import amsapr
from amsapr import ams, apr, cnn, training
from amsapr.data import splits
from amsapr.data.sequences import Sequences
from amsapr.errors import InputError
from amsapr.training.feed import Feed, Pieces
from experiments.common.settings import NETWORKS

Record = dict[str, Any]
REFERENCES = ("always_normal", "four_statistics")
TITLES = {
    "baseline": "baseline",
    "ams": "AMS",
    "apr": "APR",
    "ams_apr": "AMS + APR",
    "default": "default model",
    "always_normal": "always normal",
    "four_statistics": "four statistics",
}
_GRAM_CROPS = 32


@dataclass(frozen=True)
class Task:
    """A file or a subject. `data.labels` is true for positives; `mark` changes with the data.

    `test` is scored by every fold's model, and takes no part in any choice.
    """

    name: str
    data: Sequences
    mark: str
    test: Sequences | None = None

    @property
    def is_positive(self) -> np.ndarray:
        return np.asarray(self.data.labels, bool)

    def folds(self, count: int, seed: int, trial: int = 0) -> Iterator["Fold"]:
        rng = np.random.default_rng([seed, zlib.crc32(self.name.encode()), trial])
        pairs = splits.folds(self.data, self.is_positive, count, seed=int(rng.integers(2**31)))
        for number, (inside, held) in enumerate(pairs):
            if min(len(np.unique(self.is_positive[side])) for side in (inside, held)) < 2:
                raise InputError(f"{self.name} has too few independent cases of a class to split")
            yield Fold(self, trial, number, inside, held, int(rng.integers(2**31)))


@dataclass(frozen=True)
class Fold:
    """Every method gets the same cases and seed, so their results are paired."""

    task: Task
    trial: int
    number: int
    inside: np.ndarray
    held: np.ndarray
    seed: int

    def side(self, cases: np.ndarray) -> tuple[Sequences, np.ndarray]:
        return self.task.data[cases], self.task.is_positive[cases]

    @property
    def scored(self) -> list[Sequences]:
        return [self.task.data[self.held], *([self.task.test] if self.task.test else [])]


@dataclass(frozen=True)
class Fit:
    fold: Fold
    method: str
    options: training.Options

    @classmethod
    def of(cls, fold: Fold, method: str, options: training.Options) -> "Fit":
        strength = options.strength if method in ("apr", "ams_apr") else 0.0
        adaptive = method in ("ams", "ams_apr")
        options = replace(options, adaptive=adaptive, strength=strength)
        return cls(fold, method, options.sized_for(fold.task.data))

    @property
    def key(self) -> str:
        """Equal for fits that give the same result."""
        fold, options = self.fold, self.options if self.method in NETWORKS else None
        what = (fold.task.name, fold.task.mark, fold.seed, fold.held.tolist(), self.method, options)
        return hashlib.sha256(repr(what).encode()).hexdigest()[:20]

    def run(self, mesh: Mesh | None = None, checkpoints: Path | None = None) -> Record:
        start, fold = time.perf_counter(), self.fold
        if self.method in NETWORKS:
            log_odds, threshold, details = self._network(mesh, checkpoints)
        else:
            log_odds, threshold, details = (*_OTHERS[self.method](fold), {})
        return {
            "task": fold.task.name,
            "trial": fold.trial,
            "fold": fold.number,
            "method": self.method,
            "strength": self.options.strength,
            **metrics(fold.task.is_positive[fold.held], log_odds[0], threshold),
            "seconds": time.perf_counter() - start,
            "cases": fold.held.tolist(),
            **dict(
                zip(("log_odds", "test_log_odds"), (x.tolist() for x in log_odds), strict=False)
            ),
            **details,
        }

    def _network(
        self, mesh: Mesh | None, checkpoints: Path | None
    ) -> tuple[list[np.ndarray], float, Record]:
        fold, options = self.fold, self.options
        inside, held = fold.side(fold.inside), fold.side(fold.held)
        encoding, folder = training.Encoding.of(inside[0]), None
        # A fit that is small enough for memory is quicker to repeat than to checkpoint.
        if checkpoints and Feed(options, encoding, inside[0]).is_streamed:
            folder = checkpoints / self.key
        run = training.train(
            options, encoding, inside, seed=fold.seed, validation=held, mesh=mesh, checkpoint=folder
        )
        log_odds = [training.score(options, encoding, [run.state], d)[0] for d in fold.scored]
        variance = gram_variance(options, encoding, run.state, held[0][held[1]])
        details = {
            "gram_variance": float(variance.mean()),
            "scale_probabilities": ams.probabilities(run.state.phi, options.temperature).tolist(),
            "history": [check._asdict() for check in run.history],
        }
        if fold.trial == fold.number == 0:
            details["gram_variances"] = variance.ravel().tolist()
        if folder:
            shutil.rmtree(folder)
        return log_odds, 0.0, details


def digest(*arrays: Any) -> str:
    return hashlib.sha256(b"".join(np.asarray(array).tobytes() for array in arrays)).hexdigest()


def metrics(is_positive: np.ndarray, log_odds: np.ndarray, threshold: float) -> dict[str, float]:
    guess = log_odds > threshold
    right = guess == is_positive
    return {
        "accuracy": float(right.mean()),
        "balanced_accuracy": float(right[is_positive].mean() + right[~is_positive].mean()) / 2,
        "auroc": float(roc_auc_score(is_positive, log_odds)),
        "f_score": float(2 * right[is_positive].sum() / (is_positive.sum() + guess.sum())),
    }


def gram_variance(
    options: training.Options, encoding: training.Encoding, state: cnn.State, positives: Sequences
) -> np.ndarray:
    """`[n, n]` over fixed random crops of `positives` at the first scale, per step of time."""
    config, rng = options.config, np.random.default_rng(0)
    cases = rng.integers(len(positives), size=_GRAM_CROPS)
    lengths = np.minimum(positives.lengths[cases], config.window * config.scales[0])
    pieces = Pieces(cases, rng.integers(positives.lengths[cases] - lengths + 1), lengths)
    feed, encode = Feed(options, encoding, positives), encoding.encoder(positives)
    series = cnn.pack(config, [encode(feed.rows(*piece)) for piece in zip(*pieces, strict=True)])
    rows = series.starts[:, None] + config.scales[0] * np.arange(config.window)
    return np.asarray(_gram_variance(config, state.params, series.values[rows]))


@partial(jax.jit, static_argnames="config")
def _gram_variance(config: cnn.Config, params: Any, windows: jax.Array) -> jax.Array:
    activations = config.network.apply(params, windows)[1]
    return apr.gram_variance(activations, np.ones(len(windows), bool)) / activations.shape[1] ** 2


def _always_normal(fold: Fold) -> tuple[list[np.ndarray], float]:
    return [np.full(len(data), -1.0) for data in fold.scored], 0.0


def _four_statistics(fold: Fold) -> tuple[list[np.ndarray], float]:
    def summary(data: Sequences) -> np.ndarray:
        cases = (case.astype(np.float64) for case in data)
        return np.array([np.r_[x.mean(0), x.std(0), x.min(0), x.max(0)] for x in cases])

    data, is_positive = fold.side(fold.inside)
    model = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced"))
    model.fit(summary(data), is_positive)
    return [model.decision_function(summary(data)) for data in fold.scored], 0.0


def _default_model(fold: Fold) -> tuple[list[np.ndarray], float]:
    model = amsapr.MultiScaleClassifier(random_state=fold.seed).fit(*fold.side(fold.inside)).model_
    return [model.log_odds(data) for data in fold.scored], model.threshold


_OTHERS = {
    "always_normal": _always_normal,
    "four_statistics": _four_statistics,
    "default": _default_model,
}
