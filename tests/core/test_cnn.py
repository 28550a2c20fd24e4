"""The functional API."""

from dataclasses import replace

import chex
import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from sklearn.metrics import roc_auc_score

from amsapr import InputError, ams, cnn
from tests.core.generated import tone

KEY = jax.random.key(0)


class Own(nn.Module):
    """A caller's network, of Flax's own layers."""

    @nn.compact
    def __call__(self, x):
        activations = nn.relu(nn.Conv(6, (5,))(x))
        return nn.Dense(1)(activations.mean(axis=1))[:, 0], activations


CONFIG = cnn.Config(window=8, scales=(1, 3), network=Own(), optimizer=optax.adam(0.03))


@pytest.fixture(scope="module")
def state():
    return cnn.init(CONFIG, KEY, 1)._replace(phi=np.array([0.0, 1.0], np.float32))


def by_hand(state, case):
    """The paper's prediction, one window at a time."""
    means = []
    for scale in CONFIG.scales:
        span = CONFIG.window * scale
        x = np.pad(case, ((0, max(span - len(case), 0)), (0, 0)), "symmetric")
        starts = np.ceil(np.linspace(0, len(x) - span, -(-len(x) // span)) - 1e-9).astype(int)
        windows = np.stack([x[start : start + span : scale] for start in starts])
        means.append(jax.nn.sigmoid(CONFIG.network.apply(state.params, windows)[0]).mean())
    return np.dot(means, np.exp(state.phi)) / np.exp(state.phi).sum()


@pytest.mark.parametrize(("channels", "stride", "reach"), [(1, 2, 2), (8, 4, 2), (8, 2, 3)])
def test_conv_is_a_convolution(channels, stride, reach):
    rng = np.random.default_rng(0)
    x, kernel = rng.normal(size=(2, 11, channels)), rng.normal(size=(stride * reach, channels, 3))
    padded = np.pad(x, ((0, 0), (0, stride * reach), (0, 0)))
    patches = np.stack([padded[:, t : t + stride * reach] for t in range(0, 11, stride)], axis=1)
    params = {"params": {"kernel": kernel, "bias": np.ones(3)}}
    result = jax.jit(cnn.Conv(3, stride, reach).apply)(params, x)
    np.testing.assert_allclose(result, np.einsum("btkc,kcf->btf", patches, kernel) + 1, atol=1e-4)


def test_crops_are_balanced_follow_phi_and_stay_inside_their_series(state):
    lengths, is_positive = [40, 5, 300, 24], np.array([False, True, False, False])
    cases = [1000.0 * i + np.arange(n)[:, None] for i, n in enumerate(lengths)]
    series = cnn.pack(CONFIG, cases, is_positive, rows=500, slots=8)
    draw = jax.vmap(lambda key: cnn.draw(CONFIG, state, key, series))
    windows, labels = map(np.array, draw(jax.random.split(KEY, 200)))
    case, step = np.divmod(windows[..., 0].astype(int), 1000)
    assert (labels.sum(axis=1) == 16).all()
    assert (case == case[..., :1]).all() and (is_positive[case[..., 0]] == labels).all()
    assert set(step[case == 0]) == set(range(40)) and set(step[case == 1]) == set(range(5))
    scales = np.diff(step[~labels])
    assert (scales == scales[:, :1]).all()
    assert np.mean(scales == 3) == pytest.approx(np.e / (1 + np.e), abs=0.03)


def test_prediction_fuses_windows_and_scales(state):
    rng = np.random.default_rng(0)
    cases = [rng.normal(size=(n, 1)).astype(np.float32) for n in (3, 24, 97, 300)]
    scores = cnn.predict(CONFIG, state, cnn.pack(CONFIG, cases, slots=6))
    np.testing.assert_allclose(scores[:4], [by_hand(state, case) for case in cases], 1e-5)
    assert np.isfinite(scores).all()


def test_predict_is_differentiable_in_its_input(state):
    def score(x):
        return cnn.predict(CONFIG, state, cnn.stack(CONFIG, x))[0]

    gradient = jax.grad(score)(tone(2, 30)[0][..., None])
    assert np.abs(gradient[0]).sum() > 0 and not gradient[1].any()


def test_phi_takes_one_step_down_the_papers_gradient(state):
    x, is_positive = tone()
    series = cnn.stack(CONFIG, x[..., None], is_positive)
    updated, losses = cnn.update_scales(CONFIG, state, KEY, series, 0.5)
    p = np.exp(state.phi) / np.exp(state.phi).sum()
    expected = state.phi - (np.diag(p) - np.outer(p, p)) @ losses
    np.testing.assert_allclose(updated.phi, expected, atol=1e-6)
    chex.assert_trees_all_equal(updated.params, state.params)
    assert losses[0] != losses[1]


def test_advance_is_k_steps_and_one_update(state):
    x, is_positive = tone()
    series, expected = cnn.stack(CONFIG, x[..., None], is_positive), state
    last_key, *keys = jax.random.split(KEY, CONFIG.update_every + 1)
    for key in keys:
        expected, _ = cnn.step(CONFIG, expected, cnn.draw(CONFIG, expected, key, series), 0.5)
    expected, _ = cnn.update_scales(CONFIG, expected, last_key, series, 0.5)
    result, _ = cnn.advance(CONFIG, state, KEY, series, 0.5)
    chex.assert_trees_all_close(result, expected, atol=1e-5)


def test_own_network_learns_under_own_vmap_and_scan():
    (x, is_positive), (held, truth) = tone(), tone(seed=1)
    series = cnn.stack(CONFIG, x[..., None], is_positive)

    def train(adaptive):
        def turn(state, key):
            return cnn.advance(CONFIG, state, key, series, 0.1)

        start = cnn.init(CONFIG, KEY, 1, adaptive=adaptive)
        state, _ = jax.lax.scan(turn, start, jax.random.split(KEY, 15))
        scores = cnn.predict(CONFIG, state, cnn.stack(CONFIG, held[..., None]))
        return scores, ams.probabilities(state.phi, 1.0)

    scores, chances = jax.jit(jax.vmap(train))(np.array([False, True]))
    assert min(roc_auc_score(truth, row) for row in scores) > 0.95
    assert chances[0].tolist() == [1, 0] and 0 < chances[1, 0] < 1 and chances[1, 0] != 0.5


@pytest.mark.parametrize("bad", [{"scales": ()}, {"batch_size": 3}, {"temperature": 0}])
def test_bad_config_is_refused(bad):
    with pytest.raises(ValueError, match="must"):
        cnn.Config(window=8, **bad)


def test_minus_one_is_negative_and_other_labels_are_refused():
    x = np.zeros((3, 24, 1))
    stack = jax.jit(lambda y: cnn.stack(CONFIG, x, y).labels)
    assert stack(np.array([-1, 1, -1])).tolist() == [0, 1, 0]
    assert cnn.pack(CONFIG, list(x), [-1, 1, -1]).labels.tolist() == [0, 1, 0]
    for labels in ([1, 2, 1], [-1, 0, 1], [0, 0.5, 1], ["a", "b", "a"]):
        with pytest.raises(InputError, match="class numbers"):
            cnn.stack(CONFIG, x, labels)


def test_empty_input_is_refused(state):
    nothing = np.zeros((0, 8, 1))
    for call in (
        lambda: cnn.stack(CONFIG, nothing),
        lambda: cnn.pack(CONFIG, []),
        lambda: cnn.step(CONFIG, state, cnn.Batch(nothing, np.zeros(0, bool))),
    ):
        with pytest.raises(InputError, match="empty"):
            call()


@pytest.mark.parametrize("classes", [3, 40])
def test_crops_come_evenly_from_the_classes_present_and_by_weight_within_them(state, classes):
    config = replace(CONFIG, classes=classes + 1)
    labels = np.r_[np.arange(1, classes + 1), 1, 1]
    weights = np.r_[np.full(classes, 5.0), 15, 0]
    x = np.arange(len(labels))[:, None, None] * np.ones((1, 24, 1))
    series = cnn.stack(config, x, labels=labels, weights=weights)
    batches = jax.vmap(lambda key: cnn.draw(config, state, key, series))(jax.random.split(KEY, 999))
    cases = np.array(batches.windows[:, :, 0, 0], int)
    assert (labels[cases] == batches.labels).all()
    for batch in labels[cases]:
        assert np.ptp(np.bincount(batch, minlength=classes + 1)[1:]) <= 1
    drawn = np.bincount(cases.ravel(), minlength=len(labels)) / cases.size * classes
    np.testing.assert_allclose(drawn, np.r_[0.25, np.ones(classes - 1), 0.75, 0], atol=0.06)


@pytest.mark.parametrize("has_ordinary", [True, False])
def test_the_loss_of_many_classes(has_ordinary):
    config = cnn.Config(window=8, classes=3, has_ordinary=has_ordinary)
    params = cnn.init(config, KEY, 1).params
    windows, y = np.random.default_rng(0).normal(size=(9, 8, 1)), np.arange(9) % 3
    logits, z = map(np.float64, jax.jit(config.network.apply)(params, windows))
    grams = np.einsum("bti,btj->bij", z, z) / z.shape[1]
    penalty = np.mean([grams[y == k].var(axis=0).mean() for k in range(has_ordinary, 3)])
    cross_entropy = np.mean(np.log(np.exp(logits).sum(axis=1)) - logits[np.arange(9), y])
    total, _ = jax.jit(cnn.loss, static_argnums=0)(config, params, cnn.Batch(windows, y), 2.0)
    assert total == pytest.approx(cross_entropy + 2 * penalty, rel=1e-5)


def test_bfloat16_activations_give_the_loss_of_their_values():
    class Half(nn.Module):
        @nn.compact
        def __call__(self, x):
            return nn.Dense(1, dtype=x.dtype)(x.mean(axis=1))[:, 0], x

    config, y = replace(CONFIG, network=Half()), np.arange(30) % 3 > 0
    alike = np.broadcast_to(np.linspace(3, 90, 8)[None, :, None], (30, 8, 1))
    batch = cnn.Batch(jnp.asarray(alike, jnp.bfloat16), y)
    _, losses = cnn.step(config, cnn.init(config, KEY, 1), batch, 1.0)
    assert losses.penalty < 1e-6 and losses.cross_entropy.dtype == np.float32
