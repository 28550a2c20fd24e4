from dataclasses import replace

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import VotingClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_classifiers_train, parametrize_with_checks

from amsapr import MultiScaleClassifier, RuleClassifier
from amsapr.data.synthetic import motif_sequences, tone_bursts

ANY_LENGTH = "columns are time steps, and a fitted model takes series of any length"
EXCEPTIONS = {
    "check_n_features_in_after_fitting": ANY_LENGTH,
    "check_classifiers_train": ANY_LENGTH,
    "check_sample_weight_equivalence_on_dense_data": "copies are one case; a weight is importance",
}


@parametrize_with_checks(
    [MultiScaleClassifier(random_state=0), RuleClassifier(random_state=0)],
    expected_failed_checks=lambda estimator: EXCEPTIONS,
    xfail_strict=True,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", [MultiScaleClassifier, RuleClassifier])
def test_the_training_check_apart_from_its_demand_for_one_length(estimator):
    class AnyLength(estimator):
        def __sklearn_tags__(self):
            return replace(super().__sklearn_tags__(), no_validation=True)

    check_classifiers_train(estimator.__name__, AnyLength(random_state=0))


def ragged(planted):
    """Each case cut a little, though never into its cause, and the labels."""
    stops = np.maximum(
        planted.data.lengths - np.arange(len(planted.data)) % 7, planted.places[:, 1]
    )
    return [
        case[:stop] for case, stop in zip(planted.data, stops, strict=True)
    ], planted.data.labels


def test_ragged_signals_in_a_pipeline_with_groups():
    X, y = ragged(tone_bursts())
    centred = FunctionTransformer(lambda cases: [case - case.mean() for case in cases])
    pipeline = make_pipeline(centred, MultiScaleClassifier(random_state=0))
    groups = np.arange(len(X)) // 10
    scores = cross_val_score(pipeline, X, y, groups=groups, cv=GroupKFold(2), scoring="roc_auc")
    assert scores.min() > 0.9


def test_ragged_strings_in_a_grid_search():
    cases, y = ragged(motif_sequences())
    X = ["".join(np.array(list("ACGT"))[case[:, 0]]) for case in cases]
    search = GridSearchCV(RuleClassifier(random_state=0), {"max_size": [2, 8]}, cv=2).fit(X, y)
    assert search.best_params_ == {"max_size": 8} and search.best_score_ > 0.95
    assert roc_auc_score(y, search.decision_function(X)) > 0.95


def test_what_read_returns_is_cross_validated_as_it_is():
    data = tone_bursts().data
    scores = cross_val_score(MultiScaleClassifier(random_state=0), data, data.labels, cv=2)
    assert scores == pytest.approx([1, 1], abs=0.15)


@pytest.mark.parametrize("positive", [None, "bound"])
@pytest.mark.parametrize("learner", [MultiScaleClassifier, RuleClassifier])
def test_tools_that_number_the_labels_give_the_right_scores(learner, positive):
    cases, y = ragged(motif_sequences(cases=240))
    X = ["".join(np.array(list("ACGT"))[case[:, 0]]) for case in cases]
    model = learner(positive=positive, random_state=0)
    scores = [
        cross_val_predict(model, X, y, cv=2, method="predict_proba"),
        VotingClassifier([("only", model)], voting="soft").fit(X[:120], y[:120]).predict_proba(X),
        CalibratedClassifierCV(model, cv=2).fit(X, y).predict_proba(X),
    ]
    for columns in scores:
        assert roc_auc_score(y[120:] == "bound", columns[120:, 0]) > 0.9
