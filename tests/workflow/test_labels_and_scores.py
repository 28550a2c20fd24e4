"""What both estimators promise about labels and scores."""

import subprocess
import sys

import numpy as np
import pytest

import amsapr
from amsapr import InputError, Notice
from amsapr.data.synthetic import motif_sequences, tone_bursts
from tests.workflow.doubles import PeakClassifier, spiked

X, IS_POSITIVE = spiked()


@pytest.mark.parametrize(
    ("no", "yes"), [(0, 1), (-1, 1), (False, True), (0.0, 1.0), ("0", "1"), ("-", "+")]
)
@pytest.mark.parametrize("flip", [False, True])
def test_one_or_true_is_positive_even_in_the_majority(no, yes, flip):
    y = np.where(IS_POSITIVE ^ flip, yes, no)
    model = PeakClassifier().fit(X, y)
    assert model.positive_label_ == yes
    np.testing.assert_array_equal(model.predict(X), np.where(IS_POSITIVE, yes, no), strict=True)


@pytest.mark.parametrize(("rare", "usual"), [("anomaly", "normal"), ("z", "a"), (1, 2), (2, 1)])
def test_otherwise_the_rarer_class_is_positive_and_that_is_said(rare, usual):
    y = np.where(IS_POSITIVE, rare, usual)
    with pytest.warns(Notice, match=f"taking {rare!r}, the rarer class"):
        model = PeakClassifier().fit(X, y)
    assert (model.predict(X) == y).all()
    assert (model.classes_[model.predict_proba(X).argmax(axis=1)] == y).all()
    assert (model.classes_[(model.decision_function(X) > 0).astype(int)] == y).all()
    assert PeakClassifier(positive=usual).fit(X, y).positive_label_ == usual


def test_three_labels_are_two_classes_if_the_positive_ones_are_named():
    y = np.array(["spike", "calm", "quiet"] * 20)
    model = PeakClassifier(positive="spike").fit(X, y)
    assert model.classes_.tolist() == ["not spike", "spike"] and model.score(X, y) == 1


@pytest.mark.parametrize("missing", [None, np.nan, "", " "])
def test_a_missing_label_is_never_a_negative(missing):
    y = ["a", "b"] * 30
    y[7] = missing
    with pytest.raises(InputError, match="row 7 is missing"):
        PeakClassifier().fit(X, y)


def test_one_class_is_refused():
    with pytest.raises(InputError, match="only one class"):
        PeakClassifier().fit(X, np.ones(60))


@pytest.mark.parametrize(
    ("name", "generate"),
    [("MultiScaleClassifier", tone_bursts), ("RuleClassifier", motif_sequences)],
)
def test_four_positives_among_200(name, generate):
    data = generate(cases=300).data
    rare = data[np.r_[0:12:3, np.flatnonzero(np.arange(300) % 3)[:196]]]
    model = getattr(amsapr, name)(random_state=0).fit(rare)
    new = generate(cases=300, seed=1)
    is_positive = new.places[:, 1] > 0
    flagged = model.predict(new.data) == model.positive_label_
    assert flagged[is_positive].mean() > 0.7 and flagged[~is_positive].mean() < 0.1
    scores = model.predict_proba(new.data)[:, list(model.classes_).index(model.positive_label_)]
    assert 0.005 < 0.02 * scores[is_positive].mean() + 0.98 * scores[~is_positive].mean() < 0.05


def test_clauses_of_different_precision_give_graded_scores():
    rng = np.random.default_rng(0)
    starts = np.array(["X", "abcdab", "", ""] * 150)
    cases = [start + "".join(rng.choice(list("abcd"), 12 - len(start))) for start in starts]
    y = rng.random(600) < np.tile([0.97, 0.7, 0.03, 0.03], 150)
    scores = amsapr.RuleClassifier(random_state=0).fit(cases, y).predict_proba(cases)[:, 1]
    assert scores.reshape(-1, 4).mean(axis=0) == pytest.approx([0.97, 0.7, 0.03, 0.03], abs=0.1)


@pytest.mark.parametrize("count", [1, 7, 65])
def test_a_score_never_depends_on_the_other_cases(fitted, count):
    model, planted = fitted
    chosen = np.random.default_rng(count).integers(20, size=count)
    among_all = model.decision_function(planted.data)[chosen]
    np.testing.assert_allclose(model.decision_function(planted.data[chosen]), among_all, atol=1e-4)


def test_another_process_fits_the_same_models_with_the_code_compiled_here(tones, motifs):
    script = """
import jax, amsapr
from amsapr.data.synthetic import motif_sequences, tone_bursts

jax.config.update("jax_num_cpu_devices", 2)
jax.monitoring.register_event_listener(lambda event: "cache_misses" in event and print(event))
tasks = {amsapr.MultiScaleClassifier: tone_bursts, amsapr.RuleClassifier: motif_sequences}
for learner, make in tasks.items():
    model = learner(random_state=0).fit(make().data)
    print(model.decision_function(make(seed=1).data).tolist())
amsapr.MultiScaleClassifier(random_state=1).fit(tone_bursts(seed=2).data)
"""
    here = [str(model.decision_function(new.data).tolist()) for model, new in (tones, motifs)]
    there = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert there.stdout.splitlines() == here
