"""Cross-validation in which every choice is made inside the folds."""

import warnings
from dataclasses import replace
from functools import partial
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np

from amsapr.data import splits
from amsapr.data.calibration import log_softmax
from amsapr.data.convert import training_sequences
from amsapr.data.labels import Examples, examples_of
from amsapr.data.schema import Schema
from amsapr.data.units import unit_counts, with_units
from amsapr.errors import InputError, Notice
from amsapr.evaluation import caveats, parts
from amsapr.evaluation.fingerprint import Fingerprint
from amsapr.evaluation.intervals import CannotSplit, Estimate, variance_inflation
from amsapr.evaluation.metrics import Jackknife, Row, judged_classes
from amsapr.evaluation.result import Evaluation
from amsapr.progress import counted

_NEVER = -30.0  # the log-probability of a class that a fold could not train on


@runtime_checkable
class Estimator(Protocol):
    """A scikit-learn estimator that leaves a `Model` in `model_`."""

    positive: Any
    negative: Any
    channels_first: bool

    def fit(self, X: Any, y: Any) -> Self: ...


def evaluate(
    estimator: Estimator,
    X: Any,
    y: Any = None,
    groups: Any = None,
    *,
    folds: int = 5,
    seed: int = 0,
) -> Evaluation:
    """Fits a copy of `estimator` on each of up to `folds` splits and scores the cases left out.

    `y` and `groups` default to those that `read` found. `seed` draws the splits and the
    intervals.
    """
    # Here, so that a report can load a saved result without scikit-learn.
    from amsapr.evaluation.baselines import baselines

    if not isinstance(estimator, Estimator):
        raise InputError(f"expected an amsapr classifier first, got a {type(estimator).__name__}")
    if not isinstance(folds, int | np.integer) or folds < 2:
        raise InputError(f"`folds` must be a whole number of at least 2, got {folds!r}")
    data = training_sequences(X, channels_first=estimator.channels_first)
    given = examples_of(data, y, groups, positive=estimator.positive, negative=estimator.negative)
    Schema.of(given.data)  # refuses a bad case by its place in X, not in a fold
    examples, together = _with_enough_units(given)
    data, y, units = examples.data, examples.y, np.asarray(examples.data.units)
    pairs = splits.folds(data, y, folds, seed=seed)
    if any(len(np.unique(y[train])) < 2 for train, _ in pairs):
        raise CannotSplit(
            "no held-out estimate is possible: the windows overlap so much that holding some out "
            "leaves a single class to learn from; use a shorter `window`"
        )
    log_probabilities, answers, fold, rules = _held_out(estimator, examples, pairs)

    jackknife, classes = Jackknife(y, units, seed), tuple(map(str, examples.labels.classes))
    own, by_class = jackknife.measure(log_probabilities, answers)
    others = {name: jackknife.measure(*rest)[0] for name, *rest in baselines(data, y, pairs)}
    counts, groups = unit_counts(units, y), parts.by_group(data, answers != y)
    inflation = variance_inflation(units)
    doubts = caveats.doubts(own, _names(examples), counts, inflation)
    estimates = partial(_estimates, inflation=inflation, folds=len(pairs), classes=len(by_class))
    return Evaluation(
        classes=classes,
        units=tuple(counts.tolist()),
        method=f"{len(pairs)}-fold cross-validation{together}",
        model=estimates(own),
        baselines={name: estimates(row) | _if_blind(row) for name, row in others.items()},
        by_class={classes[k]: estimates(row) for k, row in by_class.items()},
        by_steps=parts.by_steps(data, y, log_probabilities, answers, len(pairs)),
        by_group=groups,
        warnings=doubts + caveats.shortcuts(own, others, inflation) + parts.uneven_mistakes(groups),
        rules=rules,
        y=y,
        answers=answers,
        fold=fold,
        log_probabilities=log_probabilities,
        fingerprint=Fingerprint.of(data),
    )


def _with_enough_units(examples: Examples) -> tuple[Examples, str]:
    """The examples with their units, and what these keep together, to end a sentence with."""
    data = with_units(examples.data, examples.y)
    joins, units = data.kept_together, np.asarray(data.units)
    if joins is None and (count := len(np.unique(units))) < len(units):
        joins = f"each of {count:,} units"
    together = f", keeping together {joins}" if joins else ""
    try:
        judged_classes(examples.y, units, _names(examples))
    except CannotSplit as reason:
        raise CannotSplit(f"{reason}{together.replace(',', '; that is after', 1)}") from None
    return replace(examples, data=data), together


def _names(examples: Examples) -> list[str]:
    classes = examples.labels.classes
    return ["negative", "positive"] if len(classes) == 2 else [repr(name) for name in classes]


def _held_out(
    estimator: Estimator, examples: Examples, pairs: list[splits.Split]
) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[str]]:
    """Each case's log-probabilities, answer and fold; and each fold's rule, if it has one."""
    from sklearn.base import clone

    data, labels = replace(examples.data, labels=None), examples.labels
    logits = np.full((len(data), len(labels.classes)), _NEVER)
    answers, fold = np.zeros((2, len(data)), np.int64)
    rules = []
    for number, (train, held) in enumerate(counted("folds", pairs)):
        y = examples.y[train]
        negative = labels.negative if 0 in y else None
        copy = clone(estimator).set_params(positive=labels.positive, negative=negative)
        with warnings.catch_warnings(action="ignore", category=Notice):
            model = copy.fit(data[train], labels.decode(y)).model_
            scores = model.log_probabilities(data[held])
            is_blind = _is_constant(scores) and _is_constant(model.log_probabilities(data[train]))
        known = np.array([labels.classes.index(name) for name in model.labels.classes])
        # A fold rich in a class leaves a model that expects little of it; pooled, that would rank
        # below chance. So all scores are moved to the class shares of the whole.
        shift = np.log(examples.shares[known] / examples[train].shares[known])
        # With nothing else to rank by, any error in that would reveal the fold's own shares.
        logits[np.ix_(held, known)] = np.log(examples.shares[known]) if is_blind else scores + shift
        answers[held], fold[held] = known[model.decide(scores)], number
        rules += [str(copy.rule_)] if hasattr(copy, "rule_") else []
    return log_softmax(logits), answers, fold, rules


def _is_constant(scores: np.ndarray) -> bool:
    return not np.ptp(scores, axis=0).any()


def _estimates(row: Row, inflation: float, folds: int, classes: int) -> dict[str, Estimate]:
    """Intervals that always reach up to chance.

    Holding units out tilts the rest the other way, so a fit with no skill scores below chance
    here, though it would not on new data.
    """
    chance = {"auroc": 0.5, "balanced_accuracy": 1 / classes}
    found = {name: measured.cross_validated(inflation, folds) for name, measured in row.items()}
    return {k: replace(one, high=max(one.high, chance.get(k, 0))) for k, one in found.items()}


def _if_blind(row: Row) -> dict[str, Estimate]:
    """A baseline that gives every case one score is at chance for certain."""
    if (row["auroc"].replicates != 0.5).any():
        return {}
    values = {name: row[name].value for name in ("auroc", "balanced_accuracy")}
    return {name: Estimate(value, value, value) for name, value in values.items()}
