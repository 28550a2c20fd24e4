"""What the default model would gain over a rule, from a quick fit beside the rule's estimate."""

import warnings
from dataclasses import replace

import numpy as np

from amsapr.data import splits
from amsapr.data.labels import Examples, examples_of
from amsapr.data.sampling import thinned
from amsapr.data.sequences import Sequences
from amsapr.errors import InputError, Notice
from amsapr.estimators.rule import RuleClassifier
from amsapr.evaluation.result import Evaluation

_MUCH = 0.03  # of AUROC
_DEVIATIONS = 2.0
_MOST_CASES, _MOST_VALUES, _FEWEST_CASES = 3_000, 1_000_000, 100  # to fit on, and to score
_ENOUGH_HELD = 300


def default_model_gain(rules: RuleClassifier, data: Sequences, result: Evaluation) -> str | None:
    """A sentence, if the default model ranks held-out cases much better; else None.

    `result` is the cross-validation of `rules` on `data`, which has its labels and units. Where
    the rule leaves little to gain, nothing is fitted and JAX is not imported.
    """
    if result.model["auroc"].value > 1 - _MUCH:
        return None
    examples = examples_of(data, positive=rules.positive, negative=rules.negative)
    values_a_case = max(data.lengths.mean() * data.values.shape[1], 1)
    most = int(np.clip(_MOST_VALUES / values_a_case, _FEWEST_CASES, _MOST_CASES))
    y, cases, theirs, ours = examples.y, list[int](), list[float](), list[float]()
    for train, held in splits.folds(data, y, int(result.fold.max()) + 1, seed=0):
        train, held = (part[thinned(y[part], most, seed=0)] for part in (train, held))
        is_whole = len(np.unique(y[train])) == y.max() + 1 and len(np.unique(y[held])) > 1
        if is_whole and len(cases) < min(_ENOUGH_HELD, most):
            try:
                scores = _default_scores(examples, train, held)
            except InputError:  # past one of the default model's own limits
                return None
            cases += list(held)
            theirs += list(_placements(scores, y[held]))
            ours += list(_placements(result.log_probabilities[held], y[held]))
    return _sentence(np.array(theirs), np.array(ours), examples[np.array(cases)]) if cases else None


def _default_scores(examples: Examples, train: np.ndarray, held: np.ndarray) -> np.ndarray:
    """`[held, classes]`, without the gradient stage."""
    from amsapr.estimators.multiscale import MultiScaleClassifier

    data = replace(examples.data, labels=None)
    with warnings.catch_warnings(action="ignore", category=Notice):
        model = MultiScaleClassifier(train=False, random_state=0)
        return model.fit(data[train], examples.y[train]).predict_proba(data[held])


def _placements(scores: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The share of the other classes' cases that each case outranks; its class's mean is AUROC."""
    shares = np.zeros(len(y))
    for number in np.unique(y):
        own, others = scores[y == number, number], np.sort(scores[y != number, number])
        ranks = np.searchsorted(others, own, "left") + np.searchsorted(others, own, "right")
        shares[y == number] = ranks / (2 * len(others))
    return shares


def _sentence(theirs: np.ndarray, ours: np.ndarray, held: Examples) -> str | None:
    """DeLong's paired test, with each class's units as its sample size."""
    members = [held.y == number for number in np.unique(held.y)]
    units = np.asarray(held.data.units)
    default, rule = (np.mean([shares[m].mean() for m in members]) for shares in (theirs, ours))
    variances = [np.var((theirs - ours)[m]) / max(len(set(units[m])) - 1, 1e-9) for m in members]
    error = 2 / len(members) * np.sqrt(sum(variances))
    if default - max(rule, 0.5) < max(_MUCH, _DEVIATIONS * error):
        return None
    return (
        f"The default model would do better: AUROC {default:.2f} against the rule's {rule:.2f}, "
        f"on {len(held.y):,} held-out cases. Fit it with --model cnn."
    )
