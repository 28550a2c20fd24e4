"""Cross-validation in which every choice is made inside the folds."""

import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from tqdm import tqdm

from amsapr.data import splits
from amsapr.data.convert import as_sequences
from amsapr.data.labels import examples_of
from amsapr.data.schema import Schema
from amsapr.data.sequences import Sequences
from amsapr.errors import InputError, Notice
from amsapr.evaluation.metrics import Bootstrap, Estimate, interval
from amsapr.evaluation.result import Evaluation, digests

if TYPE_CHECKING:
    from amsapr.estimators.base import SequenceClassifier

_FEW_UNITS = 10
_NEGLIGIBLE_AUROC = 0.005


class CannotSplit(InputError):
    """The data can be learnt from, but nothing can be held out."""


def evaluate(
    estimator: "SequenceClassifier",
    X: Any,
    y: Any = None,
    groups: Any = None,
    *,
    folds: int = 5,
    seed: int = 0,
    progress: bool = False,
) -> Evaluation:
    """Fits a copy of `estimator` on each of up to `folds` splits and scores the cases left out.

    `y` and `groups` default to those that `read` found. `seed` draws the splits and the
    intervals. `progress` shows a bar when standard error is a terminal.
    """
    # Here, so that a report can load a saved result without scikit-learn.
    from sklearn.base import clone

    from amsapr.estimators.base import SequenceClassifier
    from amsapr.evaluation.baselines import baselines

    if not isinstance(estimator, SequenceClassifier):
        raise InputError(f"expected an amsapr classifier first, got a {type(estimator).__name__}")
    if not isinstance(folds, int | np.integer) or folds < 2:
        raise InputError(f"`folds` must be a whole number of at least 2, got {folds!r}")
    data = as_sequences(X, channels_first=estimator.channels_first)
    examples = examples_of(
        data, y, groups, positive=estimator.positive, negative=estimator.negative
    )
    data, labels, is_positive = examples.data, examples.labels, examples.y > 0
    Schema.of(data)  # refuses a bad case by its place in X, not in a fold
    pairs = _usable_folds(data, is_positive, folds, seed)
    log_odds, predicted, fold = (np.zeros(len(data), kind) for kind in (float, bool, int))
    rules, unlabelled = [], replace(data, labels=None)
    bar = tqdm(pairs, "cross-validating", leave=False, disable=None if progress else True)
    for number, (train, held) in enumerate(bar):
        copy = clone(estimator).set_params(positive=None, negative=None)
        with warnings.catch_warnings(action="ignore", category=Notice):
            model = copy.fit(unlabelled[train], is_positive[train]).model_
            scores = model.log_odds(unlabelled[held])
        # A fold rich in positives leaves a model that expects few; pooled, that would rank below
        # chance. So all scores are moved to the class shares of the whole.
        log_odds[held] = scores + _base_rate(is_positive) - _base_rate(is_positive[train])
        predicted[held], fold[held] = scores > model.threshold, number
        rules += [str(copy.rule_)] if hasattr(copy, "rule_") else []

    unit = splits.units(data, is_positive)
    bootstrap = Bootstrap(is_positive, unit, seed)
    own = bootstrap.draws(log_odds, predicted)
    others = {name: bootstrap.draws(*rest) for name, *rest in baselines(data, is_positive, pairs)}
    figures = bootstrap.estimates(own)
    return Evaluation(
        positive=str(labels.positive),
        method=f"{len(pairs)}-fold cross-validation{_kept_together(data, unit)}",
        model=figures,
        baselines={name: bootstrap.estimates(draws) for name, draws in others.items()},
        warnings=_doubts(figures["auroc"], is_positive, unit) + _shortcuts(own, others),
        rules=rules,
        is_positive=is_positive,
        log_odds=log_odds,
        predicted=predicted,
        fold=fold,
        digests=digests(data),
    )


def _usable_folds(
    data: Sequences, is_positive: np.ndarray, count: int, seed: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    pairs = splits.folds(data, is_positive, count, seed=seed)
    for name, wanted in (("positive", True), ("negative", False)):
        if not all(wanted in is_positive[train] for train, _ in pairs):
            raise CannotSplit(
                f"no held-out estimate is possible: the {name} cases are all one case, copies of "
                "it, one group or one short stretch of time, so none is left to learn from"
            )
    return pairs


def _base_rate(is_positive: np.ndarray) -> float:
    return float(np.log(is_positive.sum() / (~is_positive).sum()))


def _kept_together(data: Sequences, unit: np.ndarray) -> str:
    if data.groups is not None and (count := len(set(data.groups.tolist()))) > 1:
        return f", each of {count:,} groups kept in one fold"
    if data.windowed:
        sources = np.zeros(len(data)) if data.sources is None else data.sources
        count = len(set(sources.tolist()))
        if len(set(zip(sources.tolist(), unit.tolist(), strict=True))) == count:
            return f", each of {count:,} recordings kept in one fold"
        return " over blocks of time, with a gap between the sides"
    copies = len(unit) - len(np.unique(unit))
    return f", {copies:,} duplicates kept with their originals" if copies else ""


def _doubts(auroc: Estimate, is_positive: np.ndarray, unit: np.ndarray) -> list[str]:
    found = ["The model is not clearly better than chance."] if auroc.low <= 0.5 else []
    for name, mask in (("positives", is_positive), ("negatives", ~is_positive)):
        if (count := len(np.unique(unit[mask]))) < _FEW_UNITS:
            found.append(
                f"The {name} are only {count} independent examples: the figures are rough."
            )
    return found


def _shortcuts(own: dict[str, np.ndarray], others: dict[str, dict[str, np.ndarray]]) -> list[str]:
    """A sentence for each baseline that beats chance and that the model does not clearly beat."""
    found = []
    for name, draws in others.items():
        theirs, lead = interval(draws["auroc"]), interval(own["auroc"] - draws["auroc"])
        if theirs.low > 0.5 and (lead.low <= 0 or lead.value < _NEGLIGIBLE_AUROC):
            verb = "do" if name.endswith("s") else "does"
            degree = "or better" if lead.value <= 0 else "within the margin of error"
            found.append(
                f"{name.capitalize()} {verb} as well as the model, {degree}: "
                f"AUROC {theirs.value:.3f} against {own['auroc'][0]:.3f}."
            )
    return found
