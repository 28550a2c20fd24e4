"""Scaling, AMS and APR against plain NumPy."""

from functools import partial

import chex
import jax
import jax.numpy as jnp
import numpy as np
from absl.testing import parameterized
from hypothesis import given
from hypothesis import strategies as st

from amsapr import ams, apr, scaling

X = np.random.default_rng(0).normal(size=(50, 3)).astype(np.float32)
Z = np.random.default_rng(1).normal(size=(6, 7, 4)).astype(np.float32)
both_ways = chex.variants(with_jit=True, without_jit=True)


def softmax(x):
    return np.exp(x) / np.exp(x).sum()


def gram_variance(activations):
    return np.var([z.T @ z for z in activations.astype(np.float64)], axis=0)


class ScalingTest(chex.TestCase):
    @both_ways
    def test_strided_takes_every_sth_sample_from_its_offset(self):
        strided = self.variant(partial(scaling.strided, length=8))
        for start, scale, offset in [(0, 1, 0), (5, 3, 0), (5, 3, 2), (18, 4, 3)]:
            expected = X[start + offset :: scale][:8]
            np.testing.assert_array_equal(strided(X, start, scale, offset=offset), expected)

    @both_ways
    def test_mean_averages_blocks(self):
        mean = self.variant(partial(scaling.mean, length=8, max_scale=4))
        for start, scale in [(0, 1), (5, 3), (18, 4)]:
            expected = X[start : start + 8 * scale].reshape(8, scale, 3).mean(axis=1)
            np.testing.assert_allclose(mean(X, start, scale), expected, atol=1e-6)
        assert np.isnan(mean(X, 0, 5)).all()

    @both_ways
    def test_samples_outside_the_series_are_not_invented(self):
        x = np.arange(1.0, 11)[:, None]
        strided = self.variant(partial(scaling.strided, length=5))(x, -1, 3)
        mean = self.variant(partial(scaling.mean, length=4, max_scale=4))(x, 1, 4)
        assert strided[:, 0].tolist() == [0, 3, 6, 9, 0]
        assert mean[:, 0].tolist() == [3.5, 7.5, 10, 0]

    def test_scales_can_be_vmapped_and_differentiated(self):
        def total(x):
            crops = jax.vmap(lambda s: scaling.mean(x, 0, s, length=2, max_scale=2))
            return crops(np.array([1, 2])).sum()

        assert jax.grad(total)(X[:5, :1])[:, 0].tolist() == [1.5, 1.5, 0.5, 0.5, 0]


@given(st.integers(1, 2**40), st.integers(1, 200))
def test_windows_cover_a_series_and_none_is_spare(steps, pieces):
    span = max(steps // pieces, 1) + pieces % 3
    count = scaling.window_count(steps, span)
    starts = scaling.window_start(np.arange(count), steps, span)
    assert (count - 1) * span < steps
    assert starts[0] == 0 and starts[-1] == max(steps - span, 0)
    assert (np.diff(starts) <= span).all() and (np.diff(starts) > 0).all()


class AmsTest(chex.TestCase):
    PHI, LOSSES = np.array([1.0, 0.2, -0.7, 2.0]), np.array([0.9, 0.3, 1.4, 0.6])

    @both_ways
    @parameterized.parameters(0.5, 3.0)
    def test_gradient_is_the_papers_j_times_l(self, temperature):
        p = softmax(self.PHI / temperature)
        jacobian = (np.diag(p) - np.outer(p, p)) / temperature
        value, gradient = self.variant(jax.value_and_grad(ams.expected_loss))(
            self.PHI, self.LOSSES, temperature
        )
        np.testing.assert_allclose(self.variant(ams.probabilities)(self.PHI, temperature), p, 1e-5)
        np.testing.assert_allclose(value, p @ self.LOSSES, 1e-5)
        np.testing.assert_allclose(gradient, jacobian @ self.LOSSES, atol=1e-6)

    def test_samples_follow_the_probabilities(self):
        drawn = ams.sample(jax.random.key(0), self.PHI, 2.0, (20_000,))
        np.testing.assert_allclose(np.bincount(drawn) / 20_000, softmax(self.PHI / 2), atol=0.01)


class AprTest(chex.TestCase):
    @both_ways
    def test_penalty_is_the_mean_variance_of_the_positives_grams(self):
        is_positive = np.array([1, 0, 1, 1, 0, 0], bool)
        expected = gram_variance(Z[is_positive]).mean()
        np.testing.assert_allclose(self.variant(apr.gram)(Z[0]), Z[0].T @ Z[0], atol=1e-5)
        np.testing.assert_allclose(self.variant(apr.penalty)(Z, is_positive), expected, 1e-5)

    @both_ways
    def test_fewer_than_two_positives_give_zero_and_a_zero_gradient(self):
        for count in (0, 1):
            value, gradient = self.variant(jax.value_and_grad(apr.penalty))(Z, np.arange(6) < count)
            assert value == 0
            np.testing.assert_array_equal(gradient, np.zeros_like(Z))

    @both_ways
    def test_contrast_weighs_the_positives_spread_against_the_others_distances(self):
        is_positive = np.array([1, 0, 1, 1, 0, 0], bool)
        grams = np.array([z.T @ z for z in Z])
        distances = np.square(grams[~is_positive] - grams[is_positive].mean(0)).mean(axis=(1, 2))
        expected = np.log(gram_variance(Z[is_positive]).mean()) - np.log(distances).mean()
        for size in (1, 30):
            found = self.variant(apr.contrast)(size * Z, is_positive)
            np.testing.assert_allclose(found, expected, 1e-4)
        for count in (0, 1, 6):
            value, change = self.variant(jax.value_and_grad(apr.contrast))(Z, np.arange(6) < count)
            assert value == 0 and np.abs(change).max() < 1e-6

    def test_a_tiny_spread_among_large_activations_is_measured(self):
        alike = (100 + 0.1 * Z).astype(np.float32)
        expected = gram_variance(alike).mean()
        np.testing.assert_allclose(apr.penalty(alike, np.ones(6, bool)), expected, 1e-3)


def test_the_penalty_of_equal_positives_is_zero_in_bfloat16_and_for_no_cases():
    one = np.random.default_rng(0).uniform(0, 4, size=(1, 50, 3))
    alike = jnp.asarray(np.tile(one, (7, 1, 1)), jnp.bfloat16)
    assert float(apr.penalty(alike, np.ones(7, bool))) < 1e-6
    assert float(apr.penalty(np.zeros((0, 5, 3)), np.zeros(0, bool))) == 0


@given(start=st.integers(0, 20), scale=st.floats(0.3, 2.5))
def test_a_linear_crop_matches_numpy(start, scale):
    x = np.random.default_rng(0).normal(size=(40, 1))
    expected = np.interp(start + scale * np.arange(16), np.arange(40), x[:, 0])
    np.testing.assert_allclose(
        scaling.linear(x, start, scale, length=16)[:, 0], expected, atol=1e-4
    )
