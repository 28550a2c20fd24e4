"""The trained stage, and how it is weighed against the closed form."""

from dataclasses import replace

import jax
import numpy as np
import pytest
from sklearn.base import clone

import amsapr
from amsapr import MultiScaleClassifier, pyramid
from amsapr.data.convert import as_sequences
from amsapr.data.labels import examples_of
from amsapr.data.windows import cut_windows
from amsapr.learners.multiscale import is_worth_training, mixing, stage
from amsapr.progress import Progress

NAMES = np.array(["slow", "calm", "fast"])


def tones(seed, cases=96):
    rng, y = np.random.default_rng(seed), np.arange(cases) % 3
    waves = np.sin(np.array([0.4, 0, 1.5])[y, None] * np.arange(64) + rng.uniform(0, 6, (cases, 1)))
    return rng.normal(size=(cases, 64)) + 1.5 * waves * (y != 1)[:, None], NAMES[y]


@pytest.fixture(scope="module")
def trained():
    """Mixed evenly whatever the held-out cases say, so that the network counts."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stage, "OPTIONS", replace(stage.OPTIONS, steps=100, check_every=50))
        patch.setattr(mixing, "best_share", lambda *_: 0.5)
        return MultiScaleClassifier(train=True, adaptive="tempo", random_state=0).fit(*tones(0))


def test_the_network_alone_has_learnt_and_phi_has_moved(trained):
    X, y = tones(1)
    params = trained.params_
    silent = params.head._replace(weights=0 * params.head.weights, bias=0 * params.head.bias)
    answers = pyramid.apply(replace(params, head=silent), X).argmax(axis=1)
    assert (trained.classes_[answers] == y).mean() > 0.85
    assert np.ptp(params.stage.phi) > 0


def test_it_is_part_of_prediction_the_file_and_the_evidence(trained, tmp_path):
    X, _ = tones(1, 6)
    expected = trained.predict_proba(X)
    np.testing.assert_allclose(
        np.exp(jax.jit(pyramid.apply)(trained.params_, X)), expected, atol=1e-3
    )
    amsapr.save(trained, tmp_path / "model")
    np.testing.assert_array_equal(amsapr.load(tmp_path / "model").predict_proba(X), expected)
    totals = np.array([scores.sum() for scores in trained.stretch_scores(X, "fast")])
    logits = np.log(expected) - np.log(expected).mean(axis=1, keepdims=True)
    assert np.ptp(logits[:, 1] - totals) < 1e-2


def test_a_score_does_not_depend_on_padding(trained):
    X, _ = tones(1, 6)
    cases = [case[:length] for case, length in zip(X, (64, 50, 33, 20, 5, 1), strict=True)]
    found = pyramid.apply(trained.params_, X, np.array([len(case) for case in cases]))
    np.testing.assert_allclose(np.exp(found), trained.predict_proba(cases), atol=1e-4)


def test_a_stopped_fit_goes_on_from_its_checkpoint(trained, tmp_path, monkeypatch):
    monkeypatch.setattr(stage, "OPTIONS", replace(stage.OPTIONS, steps=100, check_every=50))
    monkeypatch.setattr(mixing, "best_share", lambda *_: 0.5)
    model, reached = clone(trained).set_params(checkpoint=str(tmp_path)), []

    def stop_once(_, step):
        reached.append(step)
        if reached == [50]:
            raise KeyboardInterrupt

    monkeypatch.setattr(stage, "Progress", type("Stopping", (Progress,), {"reach": stop_once}))
    with pytest.raises(KeyboardInterrupt):
        model.fit(*tones(0))
    assert any(tmp_path.iterdir())
    X, _ = tones(1, 6)
    np.testing.assert_array_equal(model.fit(*tones(0)).predict_proba(X), trained.predict_proba(X))


def test_a_network_is_mixed_in_only_if_it_helps():
    rng, y = np.random.default_rng(0), np.arange(600) % 2
    held = examples_of(as_sequences(np.zeros((600, 1))), y)

    def logits():  # the true log-likelihood ratios of one more look at each case
        return np.c_[np.zeros(600), 2 * (rng.normal(size=600) + 2 * y - 1)]

    assert 0.3 <= mixing.best_share(logits(), logits(), held) <= 0.7
    shares = [mixing.best_share(logits(), rng.permutation(logits()), held) for _ in range(20)]
    assert np.mean(shares) < 0.02


def test_apr_is_on_for_few_positives_against_a_large_rest():
    def strength(y, given=None):
        examples = examples_of(as_sequences(np.zeros((len(y), 64), "f4")), y)
        return stage.options_for(examples, True, given).strength

    cases = np.arange(2000)
    assert strength(cases < 40) == strength(cases % 2, 10.0) == pytest.approx(0.2)
    assert strength(cases < 40, 0.0) == strength(cases < 400) == strength(cases[:100] < 40) == 0
    assert strength(np.minimum(cases // 40, 2)) == 0


def test_auto_counts_overlapping_windows_once():
    data = as_sequences(np.zeros((3000, 64), "f4"))
    assert is_worth_training(examples_of(data, np.arange(3000) % 2))
    assert not is_worth_training(examples_of(data, np.arange(3000) % 100 == 0))
    windows, _, _ = cut_windows(as_sequences(np.zeros((1, 24_000), "f4")), 64, 8)
    assert not is_worth_training(examples_of(windows, np.arange(len(windows)) % 2))
