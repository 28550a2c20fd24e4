"""The logic layers against plain NumPy."""

import itertools

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from amsapr import logic

FORMULAS = {
    logic.conjunction: lambda x, w: np.prod(1 - w * (1 - x), axis=-1),
    logic.disjunction: lambda x, w: 1 - np.prod(1 - w * x, axis=-1),
    logic.conv_or: lambda x, w: 1 - np.prod(1 - w * x, axis=-1),
}
each_layer = pytest.mark.parametrize("layer", FORMULAS, ids=lambda layer: layer.__name__)
each_mode = pytest.mark.parametrize("compiled", [lambda f: f, jax.jit], ids=["eager", "jit"])
shares = arrays(float, (3, 5), elements=st.floats(0, 1))


@each_mode
@each_layer
def test_the_truth_table(layer, compiled):
    rows = np.array(list(itertools.product([False, True], repeat=6)))
    x, included = rows[:, :3], rows[:, 3:]
    reduce = np.all if layer is logic.conjunction else np.any
    truths = compiled(layer)(x.astype(float), included.astype(float))
    np.testing.assert_array_equal(truths, reduce(x, axis=1, where=included))


@each_mode
@each_layer
@given(x=shares, weights=shares)
def test_between_zero_and_one(layer, compiled, x, weights):
    for w in (weights, weights[0]):
        np.testing.assert_allclose(compiled(layer)(x, w), FORMULAS[layer](x, w), atol=1e-5)


@each_mode
@each_layer
def test_gradients_match_finite_differences(layer, compiled):
    x, weights = np.random.default_rng(0).uniform(0.1, 0.9, (2, 4))
    formula, nudge = FORMULAS[layer], 1e-6 * np.eye(4)
    expected = [
        (formula(x + nudge, weights) - formula(x - nudge, weights)) / 2e-6,
        (formula(x, weights + nudge) - formula(x, weights - nudge)) / 2e-6,
    ]
    gradient = compiled(jax.grad(layer, (0, 1)))
    np.testing.assert_allclose(gradient(x, weights), expected, rtol=1e-4)
    assert np.isfinite(gradient(np.array([0.0, 0, 1, 1]), np.array([0.0, 1, 0, 1]))).all()


@each_layer
def test_unequal_widths_are_refused(layer):
    with pytest.raises(AssertionError):
        layer(np.ones(3), np.ones(1))


@each_mode
def test_a_pruned_weight_is_zero_but_keeps_its_gradient(compiled):
    weights, factors = np.array([0.1, 0.25, 0.9]), np.array([2.0, 3.0, 4.0])
    np.testing.assert_allclose(compiled(logic.prune)(weights, 0.25), [0, 0.25, 0.9])
    gradient = compiled(jax.grad(lambda w: logic.prune(w, 0.25) @ factors))(weights)
    np.testing.assert_allclose(gradient, factors)


@each_layer
@pytest.mark.parametrize("dtype", ["bfloat16", "float16", "float64"])
def test_many_small_inputs_add_up_at_any_precision(layer, dtype):
    small = 1 - 2.0**-8 if layer is logic.conjunction else 2.0**-10
    x, weights = np.full(1024, small), np.full(1024, 0.25)
    with jax.enable_x64(dtype == "float64"):
        truth = layer(jax.numpy.asarray(x, dtype), jax.numpy.asarray(weights, dtype))
    assert float(truth) == pytest.approx(FORMULAS[layer](x, weights), rel=1e-3)


@each_layer
def test_an_empty_batch_and_no_inputs(layer):
    assert layer(np.ones((0, 3)), np.ones(3)).shape == (0,)
    assert layer(np.ones(0), np.ones(0)) == (layer is logic.conjunction)
