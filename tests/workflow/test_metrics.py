import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_softmax
from scipy.stats import binomtest, norm
from sklearn import metrics

from amsapr.evaluation import CannotSplit
from amsapr.evaluation.metrics import Jackknife, figures


def estimates(is_positive, scores, units=None):
    units = np.arange(len(scores)) if units is None else units
    return figures(is_positive, np.c_[0 * scores, scores], scores > 0, units)[0]


def overlapping(cases, seed):
    is_positive = np.arange(cases) % 4 == 0
    return is_positive, np.random.default_rng(seed).normal(size=cases) + is_positive - 0.5


@given(st.lists(st.tuples(st.booleans(), st.integers(-3, 3))))
def test_the_figures_are_scikit_learns_even_with_ties(rows):
    y, scores = map(np.array, zip(*rows, *[(True, 0), (False, 1)] * 4, strict=True))
    expected = {
        "auroc": metrics.roc_auc_score(y, scores),
        "average_precision": metrics.average_precision_score(y, scores),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, scores > 0),
        "f1": metrics.f1_score(y, scores > 0),
    }
    for name, found in estimates(y, scores).items():
        assert found.value == pytest.approx(expected[name])
        assert 0 <= found.low <= found.value <= found.high <= 1


def test_the_figures_of_many_classes_are_scikit_learns():
    rng = np.random.default_rng(0)
    y = rng.choice(4, 300, p=[0.5, 0.3, 0.1, 0.1])
    scores = log_softmax(rng.normal(size=(300, 4)) + np.eye(4)[y], axis=1)
    answers = scores.argmax(axis=1)
    overall, by_class = figures(y, scores, answers, np.arange(300))
    assert {name: one.value for name, one in overall.items()} == pytest.approx(
        {
            "auroc": metrics.roc_auc_score(y, np.exp(scores), multi_class="ovr"),
            "average_precision": metrics.average_precision_score(np.eye(4)[y], scores),
            "balanced_accuracy": metrics.balanced_accuracy_score(y, answers),
            "f1": metrics.f1_score(y, answers, average="macro"),
        }
    )
    found = [[by_class[k][name].value for k in range(4)] for name in ("precision", "recall", "f1")]
    np.testing.assert_allclose(found, metrics.precision_recall_fscore_support(y, answers)[:3])


def test_each_replicate_is_the_figure_without_one_unit():
    y, scores = overlapping(60, 0)
    units = np.random.default_rng(0).integers(12, size=60)
    overall, _ = Jackknife(y, units).measure(np.c_[0 * scores, scores], scores > 0)
    expected = [metrics.roc_auc_score(y[units != k], scores[units != k]) for k in set(units)]
    np.testing.assert_allclose(sorted(overall["auroc"].replicates), sorted(expected))


def test_the_recall_of_independent_cases_has_wilsons_interval():
    y, scores = overlapping(200, 0)
    recall = figures(y, np.c_[0 * scores, scores], scores > 0, np.arange(200))[1][1]["recall"]
    wilson = binomtest(int((scores[y] > 0).sum()), 50).proportion_ci(method="wilson")
    assert (recall.low, recall.high) == pytest.approx(tuple(wilson), abs=0.005)


@pytest.mark.parametrize(("subjects", "clips", "gap"), [(120, 1, 1), (16, 10, 1), (16, 10, 3)])
def test_the_interval_covers_the_true_auroc_as_often_as_it_says(subjects, clips, gap):
    rng, units = np.random.default_rng(0), np.repeat(np.arange(subjects), clips)
    y, covered = units % 4 == 0, 0
    for _ in range(200):
        scores = gap * y + rng.normal(size=subjects)[units] + rng.normal(size=len(y))
        found = estimates(y, scores, units)["auroc"]
        covered += found.low <= norm.cdf(gap / 2) <= found.high
    assert covered >= 186


def test_many_cases_give_the_interval_that_theory_does():
    found = estimates(*overlapping(40_000, 0))["balanced_accuracy"]
    error = np.sqrt(0.6915 * 0.3085 * (1 / 10_000 + 1 / 30_000)) / 2
    assert found.high - found.low == pytest.approx(2 * 1.96 * error, rel=0.15)


def test_copies_of_a_case_do_not_narrow_the_interval():
    is_positive, scores = overlapping(80, 0)
    copied = estimates(*(np.repeat(a, 20) for a in (is_positive, scores, np.arange(80))))
    assert copied["auroc"].low == pytest.approx(estimates(is_positive, scores)["auroc"].low)


def test_four_positives_all_right_prove_little_and_three_get_no_figure():
    is_positive = np.arange(200) < 4
    found = estimates(is_positive, is_positive - 0.5)
    assert all(one.value == 1 and one.low < 0.7 for one in found.values())
    with pytest.raises(CannotSplit, match="only 3 independent, and each class needs at least 4"):
        estimates(is_positive[1:], is_positive[1:] - 0.5)
