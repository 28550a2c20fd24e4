"""The rule network: its forward pass, its training, and the rule that it stands for."""

from functools import partial

import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from amsapr import InputError, Rule, ams, rulenet
from amsapr.data.convert import as_sequences
from amsapr.learners.rules.extract import extract
from amsapr.learners.rules.search.catalogue import Catalogue
from amsapr.learners.rules.search.score import LabelCode
from amsapr.learners.rules.search.search import Search
from amsapr.learners.rules.search.symbols import SymbolSpace
from amsapr.rulenet import Batch, Config, Weights
from amsapr.rulenet.learner import relaxed
from amsapr.rulenet.network import forward
from tests.rules import reference

LETTERS = ("A", "B", "C")
STRINGS = reference.all_strings(LETTERS, 6)
truths = jax.jit(jax.vmap(forward, in_axes=(None, 0, 0, None)))
init = jax.jit(rulenet.init, static_argnums=0)


def encoded(cases, length):
    x, real = np.zeros((len(cases), length, 3)), np.zeros((len(cases), length))
    for row, case in enumerate(cases):
        for step, symbols in enumerate(case, length - len(case)):
            x[row, step], real[row, step] = [letter in symbols for letter in LETTERS], 1
    return x, real


def hard_weights(seed):
    rng = np.random.default_rng(seed)
    where = (rng.random((2, 6)) < 0.4) | (rng.random((2, 1)) < 0.4)
    flags = [rng.random((2, 3, 3)) < 0.13, rng.random((2, 3, 3)) < 0.1, where]
    flags += [np.eye(2, 4, dtype=bool) ^ (rng.random((2, 4)) < 0.2), rng.random(2) < 0.8]
    return Weights(*(flag.astype(np.float32) for flag in flags))


networks = given(st.integers(0, 10**6).map(hard_weights), st.sampled_from([1, 2]))


@networks
def test_network_rule_text_and_reference_agree_on_every_short_string(weights, scale):
    answers = np.asarray(truths(weights, *encoded(STRINGS, 6), scale))
    rule = extract(weights, scale, LETTERS)
    expected = reference.matches(rule, STRINGS)
    np.testing.assert_allclose(answers, expected, atol=1e-4)
    assert rule.matches(STRINGS).tolist() == expected
    assert Rule.parse(str(rule)).matches(STRINGS).tolist() == expected


@settings(max_examples=25)
@networks
def test_simplifying_a_networks_rule_keeps_its_answers(weights, scale):
    rule, data = extract(weights, scale, LETTERS), as_sequences(STRINGS)
    labels, space = rule.matches(data), SymbolSpace(data)
    if min(labels.sum(), (~labels).sum()) < 50:
        return  # too few cases to pay for any rule
    code = LabelCode(labels, np.ones(len(labels)))
    search = Search(Catalogue(space), code, max_size=100)
    simplified = Rule(space.finish(search.best([rule.clauses], effort=0), code))
    assert reference.matches(Rule.parse(str(simplified)), STRINGS) == labels.tolist()


@networks
def test_steps_with_several_symbols_or_none(weights, scale):
    rng = np.random.default_rng(0)
    cases = [[[s for s in LETTERS if rng.random() < 0.5] for _ in range(n % 7)] for n in range(99)]
    expected = reference.matches(extract(weights, scale, LETTERS), cases)
    np.testing.assert_allclose(truths(weights, *encoded(cases, 6), scale), expected, atol=1e-4)


def test_soft_weights_follow_the_product_formulas():
    rng = np.random.default_rng(0)
    w = Weights(*(0.4 * rng.random(leaf.shape) for leaf in hard_weights(0)))
    (x,), (real,) = encoded(["ABCA"], 6)
    has, lacks = (np.pad(flags, ((2, 2), (0, 0))) for flags in (x, real[:, None] - x))
    found = []
    for required, forbidden, where in zip(*w[:3], strict=True):
        empty = np.prod((1 - required) * (1 - forbidden)) ** 2
        hits = [
            np.prod((1 - required * (1 - has[rows])) * (1 - forbidden * (1 - lacks[rows])))
            for rows in ([t, t + 2, t + 4] for t in range(6))
        ]
        found.append(1 - np.prod(1 - where * (hits - empty * (1 - real))))
    clauses = np.prod(1 - w.literals * (1 - np.r_[found, 1 - np.array(found)]), axis=1)
    expected = 1 - np.prod(1 - w.clauses * clauses)
    assert jax.jit(forward)(w, x, real, 2) == pytest.approx(expected, rel=1e-4)


def test_sparsity_rises_during_training():
    config = Config(length=8, features=3)
    params = np.asarray(init(config, jax.random.key(0)).params)[0, 0]
    weights = jax.jit(partial(relaxed, config))
    shares = [np.mean(np.asarray(weights(params, p)) == 0) for p in (0.0, 0.3, 1.0)]
    assert 0 == shares[0] < shares[1] < shares[2]


def test_ams_finds_the_scale_of_a_pattern_wider_than_the_window():
    config = Config(length=12, features=3, window=3, scales=(1, 4), patterns=2, steps=300)
    planted, rng = Rule.parse("A-*-*-*-B-*-*-*-C in sequence"), np.random.default_rng(0)
    cases = ["".join(row) for row in rng.choice(LETTERS, (3000, 12))]
    (x, real), labels = encoded(cases, 12), planted.matches(cases)

    def batch(size):
        rows = np.r_[tuple(rng.choice(np.flatnonzero(labels == side), size) for side in (1, 0))]
        return Batch(x[rows], real[rows], labels[rows])

    step, validate = (jax.jit(partial(f, config)) for f in (rulenet.step, rulenet.validate))
    state = init(config, jax.random.key(0))
    for count in range(1, config.steps + 1):
        state, _ = step(state, batch(16), jax.random.key(count))
        state = state if count % 50 else validate(state, batch(64))
    table, scale = rulenet.best(config, state)
    assert scale == 4 and ams.probabilities(state.phi, 1.0)[1] > 0.9
    assert (jax.jit(partial(rulenet.predict, config))(state, x, real) == labels).all()
    assert (extract(Weights.of(config, table), 4, LETTERS).matches(cases) == labels).all()


@pytest.mark.parametrize("dtype", ["bfloat16", "float64"])
def test_other_precisions_train_inside_a_scan(dtype):
    config = Config(length=6, features=3, window=2, scales=(1,), restarts=1)
    x, real = encoded(STRINGS[-8:], 6)
    with jax.enable_x64(dtype == "float64"):
        batch = Batch(jax.numpy.asarray(x, dtype), real, np.arange(8) < 4)

        def advance(state, key):
            state, diagnostics = rulenet.step(config, state, batch, key)
            return rulenet.validate(config, state, batch), diagnostics.losses

        keys = jax.random.split(jax.random.key(0), 20)
        state, losses = jax.lax.scan(advance, init(config, keys[0]), keys)
        assert losses[-1] < losses[0]
        assert jax.jit(partial(rulenet.predict, config))(state, batch.x[:0], real[:0]).shape == (0,)
        with pytest.raises(InputError, match="batch is empty"):
            rulenet.step(config, state, Batch(*(part[:0] for part in batch)), keys[0])
