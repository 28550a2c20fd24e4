"""The paper's network: its formulas, its schedule, and the rule that it prints."""

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from amsapr import Rule
from amsapr.learners.rules.paper import rule_of
from amsapr.rulenet import Batch, paper
from experiments.rules_synthetic.experiment import run_network
from tests.rules import reference
from tests.rules.test_network import LETTERS, STRINGS, encoded

truths = jax.jit(jax.vmap(paper.forward, in_axes=(None, 0, 0)))
INPUTS = encoded(STRINGS, 6)


@given(st.integers(0, 10**6))
def test_the_printed_rule_equals_the_network_on_every_short_string(seed):
    rng = np.random.default_rng(seed)
    where = (rng.random(8) < 0.3) | (rng.random() < 0.3)
    flags = (rng.random((3, 3, 5)) < 0.12, rng.random(3) < 0.7, where)
    weights = paper.Weights(*(flag.astype(np.float32) for flag in flags))
    rule = Rule.parse(str(rule_of(weights, LETTERS)))
    np.testing.assert_allclose(
        truths(weights, *INPUTS), reference.matches(rule, STRINGS), atol=1e-4
    )


def test_soft_weights_follow_the_product_formulas():
    rng = np.random.default_rng(0)
    w = paper.Weights(0.3 * rng.random((2, 2, 5)), rng.random(2), rng.random(4))
    (x,), (real,) = encoded(["BC"], 3)
    steps = np.array([[0, 0, 0, 0, 1], [0, 0, 0, 0, 1], [0, 1, 0, 1, 0], [0, 0, 1, 1, 0], [0] * 5])
    hits = [np.prod(1 - w.required * (1 - steps[p : p + 2]), axis=(1, 2)) for p in range(4)]
    windows = 1 - np.prod(1 - w.clauses * np.array(hits), axis=1)
    assert paper.forward(w, x, real) == pytest.approx(1 - np.prod(1 - w.where * windows), rel=1e-4)


def test_the_pruned_share_follows_the_cubic_schedule():
    config = paper.Config(length=6, features=3, steps=64)
    batch = Batch(*encoded(STRINGS[-50:], 6), np.arange(50) % 3 == 0)
    state, step = paper.init(config, jax.random.key(0)), jax.jit(paper.step, static_argnums=0)
    for count in range(1, 65):
        state, _ = step(config, state, batch)
        if count % 16 == 0:
            weights = jax.nn.sigmoid(np.append(state.params.required, state.params.clauses))
            share = np.mean(weights <= state.threshold)
            assert share == pytest.approx(1 - (1 - count / 64) ** 3, abs=0.01)


def test_the_network_alone_learns_a_global_and_a_local_pattern():
    report = run_network(
        ["B-D in sequence", "A at t-6 and C at t-4"], cases=10_000, seeds=1, epochs=10
    )
    for line in report.splitlines()[4:6]:
        assert [cell.strip() for cell in line.split("|")[2:4]] == ["1 of 1", "1 of 1"]
