import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from amsapr.evaluation.metrics import Bootstrap


def estimates(is_positive, scores, unit=None):
    bootstrap = Bootstrap(is_positive, np.arange(len(scores)) if unit is None else unit)
    return bootstrap.estimates(bootstrap.draws(scores, scores > 0))


def overlapping(cases, seed):
    is_positive = np.arange(cases) % 4 == 0
    return is_positive, np.random.default_rng(seed).normal(size=cases) + is_positive - 0.5


@given(st.lists(st.tuples(st.booleans(), st.integers(-3, 3))))
def test_the_figures_are_scikit_learns_even_with_ties(rows):
    y, scores = map(np.array, zip(*rows, (True, 0), (False, 1), strict=True))
    expected = {
        "auroc": metrics.roc_auc_score(y, scores),
        "average_precision": metrics.average_precision_score(y, scores),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, scores > 0),
        "f1": metrics.f1_score(y, scores > 0),
    }
    for name, found in estimates(y, scores).items():
        assert found.value == pytest.approx(expected[name])
        assert 0 <= found.low <= found.value <= found.high <= 1


def test_the_interval_covers_the_true_auroc_about_as_often_as_it_says():
    truth = 0.76025  # the normal distribution function at 1 / √2
    found = [estimates(*overlapping(120, seed))["auroc"] for seed in range(100)]
    assert 88 <= sum(one.low <= truth <= one.high for one in found) < 100


def test_many_cases_give_the_interval_that_theory_does():
    found = estimates(*overlapping(40_000, 0))["balanced_accuracy"]
    error = np.sqrt(0.6915 * 0.3085 * (1 / 10_000 + 1 / 30_000)) / 2
    assert found.high - found.low == pytest.approx(2 * 1.96 * error, rel=0.2)


def test_copies_of_a_case_do_not_narrow_the_interval():
    is_positive, scores = overlapping(80, 0)
    copied = estimates(*(np.repeat(a, 20) for a in (is_positive, scores, np.arange(80))))
    assert copied["auroc"] == estimates(is_positive, scores)["auroc"]


def test_four_positives_all_right_prove_little():
    is_positive = np.arange(200) < 4
    found = estimates(is_positive, is_positive - 0.5)
    assert all(one.value == 1 and one.low < 0.7 for one in found.values())
