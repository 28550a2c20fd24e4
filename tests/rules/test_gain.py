"""What `fit` says that the default model would gain."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from amsapr import RuleClassifier, evaluate
from amsapr.data.convert import as_sequences
from amsapr.data.units import with_units
from amsapr.estimators import gain
from tests.rules.test_learner import strings

CASES = strings(400)


def said(rule, y):
    data = with_units(replace(as_sequences(CASES), labels=np.array(y)), np.array(y, int))
    rules = RuleClassifier(rule=rule)
    return gain.default_model_gain(rules, data, evaluate(rules, data, folds=2))


def test_a_large_gain_is_told_and_none_on_noise_or_for_a_good_rule():
    y = [case.count("A") > 3 for case in CASES]
    assert "would do better: AUROC" in said("B at t", y)
    assert said("count of A in sequence ≥ 4", y) is None
    assert said("B at t", np.random.default_rng(1).random(400) < 0.5) is None


def test_placements_average_to_the_auroc():
    rng = np.random.default_rng(0)
    scores, y = rng.integers(5, size=(60, 3)), rng.integers(3, size=60)
    expected = roc_auc_score(y == 2, scores[:, 2])
    assert gain._placements(scores, y)[y == 2].mean() == pytest.approx(expected)
