"""The default model as a pure function, and with more than two classes."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline

import amsapr
from amsapr import MultiScaleClassifier, MultiScaleFeatures, pyramid
from amsapr.export import serialize

NAMES = np.array(["spike", "calm", "fast", "slow"])


def faults(seed, y=None, size=1.0):
    y = np.arange(64) % 4 if y is None else y
    rng = np.random.default_rng(seed)
    x, phase = rng.normal(size=(len(y), 64)), rng.uniform(0, 6, (len(y), 1))
    x[np.arange(len(y)), rng.integers(64, size=len(y))] += 8 * size * (y == 0)
    x += (
        1.5
        * size
        * (y[:, None] > 1)
        * np.sin(np.where(y == 2, 2.5, 0.5)[:, None] * np.arange(64) + phase)
    )
    return x[..., None], NAMES[y]


@pytest.fixture(scope="module")
def model():
    return MultiScaleClassifier(negative="calm", random_state=0).fit(*faults(0))


def test_each_label_is_a_class(model):
    X, y = faults(1)
    assert model.classes_.tolist() == sorted(NAMES) and model.positive_label_ is None
    assert model.score(X, y) > 0.9
    np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1, atol=1e-12)
    assert (model.classes_[model.decision_function(X).argmax(axis=1)] == model.predict(X)).all()


@pytest.mark.parametrize("transform", [lambda f: f, jax.jit])
def test_apply_is_predict_proba_for_gaps_padding_and_long_cases(model, transform):
    x = np.tile(faults(1)[0][:4], (1, 2, 1))
    x[0, 10:14] = np.nan
    lengths = np.array([64, 9, 75, 128])
    expected = model.predict_proba([case[:n] for case, n in zip(x, lengths, strict=True)])
    np.testing.assert_allclose(
        np.exp(transform(pyramid.apply)(model.params_, x, lengths)), expected, atol=1e-3
    )


def test_apply_under_vmap_and_grad(model):
    x = faults(1, size=0.4)[0][:4].astype("f4")
    x[0, 10:14], x[1, 20:], x[2] = np.nan, np.nan, 1

    def one(params, case):
        return pyramid.apply(params, case[None])[0, 2]

    each = jax.jit(jax.vmap(jax.value_and_grad(one, (0, 1)), (None, 0)))
    values, (by_params, by_input) = each(model.params_, x)
    probabilities = model.predict_proba(x)
    np.testing.assert_allclose(np.exp(values), probabilities[:, 2], atol=1e-3)
    assert all(jnp.isfinite(leaf).all() for leaf in jax.tree.leaves((by_params, by_input)))
    np.testing.assert_allclose(by_params.head.bias, np.eye(4)[2] - probabilities, atol=1e-3)
    assert np.abs(by_params.bank.filters).sum() > 0
    # Counts of threshold crossings have no gradient, so a small step agrees only roughly.
    step = 0.02 * by_input[3] / np.linalg.norm(by_input[3])
    ends = np.log(model.predict_proba(np.stack([x[3] - step, x[3] + step]))[:, 2])
    assert ends[1] - ends[0] == pytest.approx(2 * float((step * by_input[3]).sum()), rel=0.5)


def test_the_skeleton_learns_without_an_estimator():
    (x, names), config = faults(0), pyramid.Config()
    y = np.unique(names, return_inverse=True)[1]
    state = pyramid.init(config, jax.random.key(0), x, classes=4)
    features = pyramid.features(state.params.bank, x).swapaxes(0, 1)
    state = pyramid.update_scales(config, state, np.arange(5, dtype="f4"))
    assert (np.diff(state.phi) < 0).sum() >= 3 and state.phi.argmax() == 0
    state, _ = pyramid.step(config, state, pyramid.Batch.of(state.params.head, features, y))
    assert (pyramid.apply(state.params, faults(1)[0]).argmax(axis=1) == y).mean() > 0.9


def test_probabilities_are_calibrated_and_answers_follow_class_weight():
    y = np.tile([1, 1, 1, 1, 1, 1, 2, 3], 32)
    (X, names), (new, truth) = faults(0, y, 0.3), faults(1, np.tile(y, 4), 0.3)
    even, plain = (
        MultiScaleClassifier(class_weight=weight, random_state=0).fit(X, names)
        for weight in ("balanced", None)
    )
    probabilities = plain.predict_proba(new)
    np.testing.assert_allclose(probabilities.mean(axis=0), [0.75, 0.125, 0.125], atol=0.05)
    assert probabilities.max(axis=1).mean() == pytest.approx(plain.score(new, truth), abs=0.06)
    assert log_loss(truth, probabilities) < 0.9 * log_loss(truth, [[0.75, 0.125, 0.125]] * 1024)
    assert (plain.predict(new) == plain.classes_[probabilities.argmax(axis=1)]).all()
    assert (even.predict(new) != "calm").mean() > 1.3 * (plain.predict(new) != "calm").mean()


def test_sample_weight_settles_labels_that_disagree():
    X, y = faults(0)
    swapped = np.where(np.arange(64) < 32, y, np.roll(y, 1))
    weights = np.where(np.arange(64) < 32, 1, 1e-3)
    model = MultiScaleClassifier(random_state=0).fit(X, swapped, sample_weight=weights)
    assert model.score(*faults(1)) > 0.85


def test_many_classes_survive_the_file_and_the_export(model, tmp_path):
    X, _ = faults(1)
    amsapr.save(model, tmp_path / "model")
    np.testing.assert_array_equal(
        amsapr.load(tmp_path / "model").predict_proba(X), model.predict_proba(X)
    )
    result = jax.export.deserialize(bytearray(serialize(model))).call(X.astype("f4"))
    np.testing.assert_allclose(result["probabilities"], model.predict_proba(X), atol=1e-3)
    assert (model.classes_[np.asarray(result["class_index"])] == model.predict(X)).all()
    assert (result["is_positive"] == (model.predict(X) != "calm")).all()


def test_no_template_is_a_piece_of_a_training_case(model):
    pieces = np.lib.stride_tricks.sliding_window_view(faults(0)[0][..., 0], 9, axis=1).reshape(
        -1, 9
    )
    pieces = pieces - pieces.mean(axis=1, keepdims=True)
    pieces /= np.linalg.norm(pieces, axis=1, keepdims=True)
    assert (pieces @ model.params_.bank.templates.shapes[0, 0, :, :, 0].T).max() < 0.999


def test_the_features_serve_another_estimator_and_go_by_name():
    features = MultiScaleFeatures(random_state=0)
    assert make_pipeline(features, RidgeClassifier()).fit(*faults(0)).score(*faults(1)) > 0.9
    X, _ = faults(0)
    columns = dict(zip(features.get_feature_names_out(), features.transform(X).T, strict=True))
    x = X[..., 0] - X.mean(axis=1)
    power = np.abs(np.fft.rfft(x, 128)) ** 2
    shape = features.features_.bank.templates.shapes[0, 0, 5, :, 0]
    pieces = np.lib.stride_tricks.sliding_window_view(np.pad(x, ((0, 0), (4, 4)), "edge"), 9, 1)
    pieces = pieces - pieces.mean(axis=2, keepdims=True)
    correlations = pieces @ shape / np.linalg.norm(pieces, axis=2)
    expected = {
        "scale1.channel0.part2of2.maximum": X[:, 32:, 0].max(axis=1),
        "scale1.channel0.band3": np.log(power[:, 33 + 3]),
        "scale1.template5.mismatch": np.sqrt(1 - correlations.max(axis=1)),
    }
    for name, values in expected.items():
        np.testing.assert_allclose(
            columns[name], (values - values.mean()) / values.std(), atol=0.02
        )
