"""One network for each fold, stopped and calibrated by the cases that it did not see."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from amsapr import training
from amsapr.cnn.modules import Module
from amsapr.data.calibration import fit_calibrator, log_odds_of
from amsapr.data.labels import Examples, examples_of
from amsapr.data.sequences import Sequences
from amsapr.data.validation import validation_folds
from amsapr.errors import InputError, listing
from amsapr.learners.paper.scorer import Line, PaperScorer
from amsapr.progress import Progress
from amsapr.training import Encoding, Labelled, Options
from amsapr.training.scoring import for_prediction

FOLDS = 3
_LEAN = 3.0  # logits; a network that has learnt one class leans towards the other
_NOT_CHOSEN = ("classes", "has_ordinary", "network")


def options_from(
    network: str | Module, adaptive: bool, strength: float | None, given: dict[str, Any] | None
) -> Options:
    """From the classifier's parameters; `network` is "paper" or a Flax module."""
    chosen = {"adaptive": adaptive, **(given or {})}
    if strength is not None:
        chosen["strength"] = strength
    known = [field.name for field in fields(Options) if field.name not in _NOT_CHOSEN]
    if unknown := [name for name in chosen if name not in known]:
        raise InputError(f"`paper_options` has no {listing(unknown)}; it has {listing(known, 20)}")
    return Options(network=None if isinstance(network, str) else network, **chosen)


def learn(
    examples: Examples, seed: int, options: Options, *, checkpoint: str | Path | None = None
) -> tuple[PaperScorer, np.ndarray, np.ndarray]:
    """The scorer, the offsets that weigh the classes equally, and the held-out log-odds."""
    data, labels = examples.data, examples.labels
    options = replace(options, classes=len(labels.classes), has_ordinary=labels.has_ordinary)
    options, encoding = options.sized_for(data), Encoding.of(data)
    pairs = validation_folds(data, examples.y, FOLDS, seed=seed)
    states, scores = [], []
    with Progress("training steps", len(pairs) * options.steps) as progress:
        for fold, (inside, held) in enumerate(pairs):
            run = training.train(
                options,
                encoding,
                _labelled(examples[inside]),
                seed=(seed + fold) % 2**31,
                validation=_labelled(examples[held]),
                checkpoint=None if checkpoint is None else Path(checkpoint, f"fold{fold}"),
                on_check=lambda check, done=progress.done: progress.reach(done + check.step),  # type: ignore[misc]
            )
            progress.reach((fold + 1) * options.steps)
            states.append(for_prediction(run.state))
            scores.append(training.log_probabilities(options, encoding, [run.state], data[held])[0])
    cases, held_out = np.concatenate([held for _, held in pairs]), np.concatenate(scores)
    unseen = examples[cases]
    calibrator = fit_calibrator(
        held_out,
        unseen.y,
        examples.shares,
        units=unseen.data.units,
        weights=unseen.weights,
        intercept_spread=_LEAN,
    )
    log_odds = np.full(len(data), np.nan)
    log_odds[cases] = log_odds_of(calibrator(held_out))
    line = Line(calibrator.slope, calibrator.intercepts - calibrator.intercepts[0])
    return PaperScorer(options, encoding, tuple(states), line), calibrator.offsets, log_odds


def fit(
    data: Sequences,
    is_positive: np.ndarray,
    seed: int,
    options: Options = Options(),  # noqa: B008, as it is frozen
    *,
    checkpoint: str | Path | None = None,
) -> tuple[PaperScorer, float]:
    """`learn` for two classes: the scorer, and the log-odds above which a case is positive."""
    examples = examples_of(data, np.asarray(is_positive) > 0, positive=True)
    scorer, offsets, _ = learn(examples, seed, options, checkpoint=checkpoint)
    return scorer, float(log_odds_of(offsets[None])[0])


def _labelled(examples: Examples) -> Labelled:
    return Labelled(examples.data, examples.y, examples.weights)
