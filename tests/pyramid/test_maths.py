"""The pyramid's pieces against plain NumPy."""

from dataclasses import replace

import chex
import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from amsapr import pyramid, scaling
from amsapr.data.convert import as_sequences
from amsapr.data.labels import examples_of
from amsapr.data.windows import window_places
from amsapr.learners.multiscale.shards import shards
from amsapr.learners.multiscale.symbols import SymbolBank
from amsapr.learners.multiscale.validation import validate
from amsapr.pyramid import head, levels, pooling, profile, ridge, templates, windows
from amsapr.pyramid.learner import from_features
from amsapr.pyramid.loops import repeat

CONFIG = pyramid.Config()


@jax.jit
def pooled(bank, x, lengths):
    def of_level(level, _, own):
        return None, pooling.pooled(*own, level)

    by_scale = bank.filters, bank.thresholds
    return levels.scan(of_level, levels.finest(bank, x, lengths), None, by_scale)[1]


def plain_halve(x):
    return np.convolve(np.pad(x, (1, 1 + len(x) % 2), "edge"), [1, 3, 3, 1], "valid")[::2] / 8


def plain_features(x, length, filters, thresholds):
    padded = np.pad(x, 4, "edge")
    z = np.array([padded[t : t + 9] @ filters for t in range(length)])
    energy = (z**2).mean(0) + 1e-6
    rms, share = np.sqrt(energy), z / np.sqrt((z**2).mean(1, keepdims=True) + 1e-6)
    blocks = [z[start : start + 16] for start in range(0, len(z), 16)]
    runs = sum(((block[1:] > 1e-3) & (block[:-1] > 1e-3)).sum(0) for block in blocks)
    local = np.log([(block**2).mean(0) + 1e-6 for block in blocks if len(block) >= 8])
    relative = local - local.mean(1, keepdims=True)
    highest, lowest = np.maximum(z.max(0), 0), np.maximum(-z.min(0), 0)
    return [
        *(np.log(energy), abs(z).mean(0) / rms, (z * abs(z)).mean(0) / energy),
        *((z > thresholds).mean(0), runs / len(z)),
        *(np.sqrt(np.maximum(sign * share - 1, 0).mean(0)) for sign in (1, -1)),
        *(highest / rms, lowest / rms, np.arcsinh(10 * highest), np.arcsinh(10 * lowest)),
        *(local.max(0), -local.min(0), relative.max(0), -relative.min(0)),
    ]


@given(length=st.integers(32, 500), seed=st.integers(0, 100))
def test_pooled_features_match_numpy(length, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=512).astype("f4")
    filters = rng.normal(size=(2, 1, 9, 16)).astype("f4")
    thresholds = rng.uniform(0.1, 2, (2, 1, 16)).astype("f4")
    bank = pyramid.Bank(np.zeros(1), np.ones(1), filters, thresholds)
    found = pooled(bank, x[None, :, None], np.array([length], "i4"))[:, :, 0, :, 0]
    extended = np.pad(x[:length], (0, -length % 64), "edge")
    by_level = (extended, length), (plain_halve(extended), -(-length // 2))
    for scale, (values, real) in enumerate(by_level):
        expected = plain_features(values, real, filters[scale, 0], thresholds[scale, 0])
        np.testing.assert_allclose(found[scale], expected, atol=2e-3)


class ScalingTest(chex.TestCase):
    @chex.variants(with_jit=True, without_jit=True)
    def test_halving_is_a_binomial_mean(self):
        for length in (64, 7):
            x = np.random.default_rng(0).normal(size=length)
            found = self.variant(scaling.halve)(x[:, None])[:, 0]
            np.testing.assert_allclose(found, plain_halve(x), atol=1e-6)

    def test_a_fast_tone_does_not_alias(self):
        tone = np.sin(0.9 * np.pi * np.arange(256))
        assert np.abs(scaling.halve(tone[:, None])[1:-1]).max() < 0.01

    @chex.variants(with_jit=True, without_jit=True)
    def test_gaps_are_bridged_by_lines(self):
        x = np.array([[np.nan, 1, np.nan, np.nan, 7, np.nan], [np.nan] * 6]).T
        expected = [[1, 1, 3, 5, 7, 7], [0] * 6]
        np.testing.assert_allclose(self.variant(scaling.bridge)(x).T, expected, atol=1e-6)


def test_profile_and_coupling_match_numpy():
    x = np.random.default_rng(0).normal(size=(128, 2)).astype("f4")

    @jax.jit
    def measure(x):
        bank = pyramid.Bank(np.zeros(2), np.ones(2), np.zeros((1, 4, 9, 16)), np.ones((1, 4, 16)))
        level = levels.finest(bank, x[None], np.array([128], "i4"))
        return profile.profile(level)[..., 0], profile.coupling(level)[0, 0]

    parts, coupling = measure(x)
    eighths = x.reshape(8, 16, 2)
    for index, statistic in enumerate([np.mean, np.max, np.min]):
        np.testing.assert_allclose(parts[32:40, index], statistic(eighths, axis=1), atol=1e-6)
    steps = np.diff(x, axis=0)
    np.testing.assert_allclose(parts[-1, 3], np.abs(steps).sum(0) / 128, atol=1e-5)
    expected = steps[:, 0] @ steps[:, 1] / np.linalg.norm(steps, axis=0).prod()
    assert coupling == pytest.approx(expected, abs=1e-5)


def test_templates_match_numpy_on_a_few_of_many_channels():
    rng = np.random.default_rng(0)
    x = (rng.normal(size=(64, 30)).cumsum(axis=0) + 100).astype("f4")
    shapes = templates.draw(rng.normal(size=(30, 50, 9)).cumsum(axis=2), np.arange(50), rng)
    x[20, shapes.channels[0, :, 0].argmax()] = np.nan
    bank = pyramid.Bank(np.zeros(30), np.ones(30), np.zeros((1, 60, 9, 16)), np.ones((1, 60, 16)))
    level = jax.jit(levels.finest)(bank, x[None], np.array([64], "i4"))
    mismatch, frequency = jax.jit(templates.pooled)(shapes, level)[..., 0]

    padded = np.pad(np.asarray(level.values[:, :, 0], float), ((0, 0), (4, 4)), "edge")
    patches = np.lib.stride_tricks.sliding_window_view(padded, 9, axis=1)
    for group, (picks, own) in enumerate(zip(*shapes, strict=True)):
        seen = np.einsum("ctw,cs->tws", patches, picks)[np.isnan(x) @ picks.sum(axis=1) == 0]
        seen -= seen.mean(axis=1, keepdims=True)
        matches = np.einsum("tws,mws->mt", seen, own) / np.sqrt((seen**2).sum((1, 2)) + 1e-4)
        np.testing.assert_allclose(1.0001 - mismatch[group] ** 2, matches.max(axis=1), atol=1e-4)
        np.testing.assert_allclose(frequency[group] ** 2, (matches > 0.8).mean(axis=1), atol=1e-6)


def test_levels_are_whole_under_a_gradient_for_an_odd_number_of_cases():
    x, lengths = np.random.default_rng(0).normal(size=(3, 256, 1)).astype("f4"), np.full(3, 256)
    bank = pyramid.Bank(np.zeros(1), np.ones(1), np.zeros((2, 1, 9, 16)), np.ones((2, 1, 16)))

    def second(x):
        finest = levels.finest(bank, x, jax.numpy.int32(lengths))
        _, values = levels.scan(lambda level, *_: (None, level.values), finest, None, bank.filters)
        return values[1, 0, :128].T

    for found in jax.jit(lambda x: jax.jvp(second, (x,), (x,)))(x):  # halving is linear
        np.testing.assert_allclose(found, [plain_halve(case[:, 0]) for case in x], atol=1e-5)


def test_a_loop_of_a_traced_length_has_a_gradient():
    def power(x, count):
        return repeat(lambda x, _, so_far: so_far * x, 5, count, x, np.float32(1))

    assert jax.jit(jax.value_and_grad(power))(np.float32(2), np.int32(3)) == (8, 12)


@pytest.mark.parametrize(
    ("length", "longest"), [(125, 100), (126, 100), (977, 33), (9, 1), (10**7, 99)]
)
def test_the_host_and_the_device_cut_the_same_windows(length, longest):
    size = longest if length > 1.25 * longest else length
    _, expected, _ = window_places(np.array([length]), size, size / 2, ending="spread")
    index = np.arange(windows.count(length, longest))
    assert windows.start(index, np.array(length), longest).tolist() == expected.tolist()


class HeadTest(chex.TestCase):
    @chex.variants(with_jit=True, without_jit=True)
    def test_a_step_is_weighted_ridge_regression_with_the_apr_penalty(self):
        rng, strength, mix = np.random.default_rng(0), 4.0, np.array([0, 1, 0, 0], "f4")
        y, weights = np.arange(32) % 3, np.tile([0.5, 1.5], 16)
        raw = (rng.normal(size=(32, 5)) + y[:, None]).astype("f4")
        state = from_features(CONFIG, None, [raw], 3, longest=1)
        batch = pyramid.Batch.of(state.params.head, [raw], y, weights=weights, ordinary=0)
        step = self.variant(lambda state, batch: pyramid.step(CONFIG, state, batch, strength, mix))
        state, scores = step(state, batch._replace(targets=batch.targets.only(np.arange(24))))

        z = 1.3 * (raw - raw.mean(0)) / raw.std(0)
        design = np.hstack([np.cos(k * np.arccos(z / np.sqrt(1 + z * z))) for k in (1, 2, 3)])
        w, targets = weights[:24], np.eye(3)[y[:24]]
        design -= np.average(design[:24], 0, w)
        x = design[:24]
        means = (targets.T * w) @ x / (w @ targets)[:, None]
        squares = np.square(x - means[y[:24]])
        total, within = np.average(x**2, 0, w), np.average(squares, 0, w)
        contrast = means * np.sqrt((w @ targets)[:, None] / w.sum() / (within + 0.05 * total))
        by_degree = np.repeat([1, 0.7, 0.5], 5) ** 2
        sampled = np.tile(np.bincount((np.arange(512) * 5 + 2.5).astype(int) // 512), 3)
        scatter = (contrast * sampled * by_degree * np.linalg.norm(contrast, axis=0)) @ contrast.T
        evened = np.linalg.solve(scatter / np.linalg.norm(scatter) + 0.003 * np.eye(3), contrast)
        prior = (evened * contrast).sum(axis=0) ** 1.5
        prior += (4 * np.mean(1 / (w @ targets)) / 3) ** 2 * prior.mean()
        prior /= 1 + strength * np.average(squares, 0, w * (y[:24] > 0)) / total
        prior *= by_degree
        size = CONFIG.ridges[1] * (w @ x**2 @ prior) / 32
        centred = targets - np.average(targets, 0, w)
        solution = np.linalg.solve((x.T * w) @ x + np.diag(size / prior), (x.T * w) @ centred)
        np.testing.assert_allclose(scores[:, :3], design @ solution, atol=2e-3)
        np.testing.assert_allclose(
            head.logits(state.params.head, raw.T), design @ solution, atol=2e-3
        )


def test_a_head_on_many_cases_keeps_the_terms_that_tell_most():
    rng, y, config = np.random.default_rng(0), np.arange(600) % 2, pyramid.Config(terms=1)
    features = list(rng.normal(size=(2, 600, 1500)).astype("f4"))
    features[1][:, 700] += 4 * y  # past the first block of the second scale
    features[0][:, 3] *= 0.1 + 4 * y
    state = from_features(config, None, features, 2, longest=1)
    state, scores = pyramid.step(config, state, pyramid.Batch.of(state.params.head, features, y))

    sizes = np.abs(state.params.head.weights[1:, :, 1])
    assert np.count_nonzero(sizes) == 2**21 // 640
    assert sizes[0].argmax() == 2200 and sizes[1].argmax() == 3
    logits = head.logits(state.params.head, np.hstack(features).T)
    np.testing.assert_allclose(logits, scores[:600], atol=2e-3)


def test_a_pruned_head_keeps_every_feature_that_has_weight():
    rng, weights = np.random.default_rng(0), np.zeros((4, 20_000, 2), "f4")
    weights[rng.integers(4, size=900), rng.integers(20_000, size=900), 1] = rng.normal(size=900)
    whole = pyramid.Head(*rng.uniform(1, 2, (2, 20_000)).astype("f4"), weights, np.ones(2, "f4"))
    small, kept = head.pruned(whole)
    assert len(kept) == 4096 and np.count_nonzero(small.weights) == np.count_nonzero(weights)
    x, logits = rng.normal(size=(20_000, 3)).astype("f4"), jax.jit(head.logits)
    np.testing.assert_allclose(logits(small, x[kept]), logits(whole, x), atol=1e-4)


@pytest.mark.parametrize("rows", [32, 256, 1024])
def test_a_gram_matrix_in_parts_is_the_whole(rows):
    values = np.random.default_rng(0).normal(size=(7, rows)).astype("f4")
    np.testing.assert_allclose(jax.jit(ridge._gram)(values), values.T @ values, atol=1e-5)


def test_terms_for_an_easy_class_do_not_crowd_out_those_for_a_hard_pair():
    rng, y, config = np.random.default_rng(0), np.arange(1200) % 3, pyramid.Config()
    x = rng.normal(size=(1200, 6000)).astype("f4")
    x[:, np.arange(6000) % 20 > 0] += 3 * (y == 0)[:, None]
    x[:, ::20] += 0.3 * (y == 1)[:, None]
    state = from_features(config, None, [x[:600]], 3, longest=1)
    state, _ = pyramid.step(config, state, pyramid.Batch.of(state.params.head, [x[:600]], y[:600]))
    assert (head.logits(state.params.head, x[600:].T).argmax(axis=1) == y[600:]).mean() > 0.9


def test_a_held_out_score_is_that_of_a_head_which_never_saw_the_case():
    rng, y, mix = np.random.default_rng(0), np.arange(30) % 3, np.array([0, 0, 1, 0], "f4")
    features = list(rng.normal(size=(2, 30, 7)).astype("f4"))
    features[1][:, 2] += 3 * y
    state = from_features(CONFIG, None, features, 3, longest=1)
    examples = examples_of(as_sequences(features[0]), y)
    batch = pyramid.Batch.of(state.params.head, features, y)
    validation = validate(CONFIG, state, batch, examples, 0.0, 0)

    held = validation.held[:6]
    rest = np.setdiff1d(np.arange(30), held)
    batch = pyramid.Batch.of(state.params.head, [x[rest] for x in features], y[rest])
    scaled = replace(CONFIG, ridges=tuple(24 / 30 * np.array(CONFIG.ridges)))
    alone, _ = pyramid.step(scaled, state, batch, mix=mix)
    expected = head.logits(alone.params.head, np.hstack(features)[held].T)
    np.testing.assert_allclose(validation.scores[2, :6], expected, atol=1e-3)
    assert validation.contributions(mix).argmax() == 7 + 2


@given(counts=st.lists(st.integers(1, 900), min_size=2, max_size=5), size=st.integers(10, 300))
def test_shards_cover_every_case_and_hold_every_class(counts, size):
    y = np.repeat(np.arange(len(counts)), counts)
    parts = shards(y, size, np.random.default_rng(0))
    assert set(np.concatenate(parts)) == set(range(len(y)))
    for cases in parts:
        assert len(set(cases)) == len(cases) <= size
        assert len(set(y[cases])) == len(counts)


@given(st.lists(st.text("AB", min_size=6, max_size=6), min_size=1, max_size=5))
def test_word_features_count_the_words(texts):
    data = as_sequences(texts * 2)  # twice, so that every word is common enough to keep
    ((_, features),) = SymbolBank.fit(data, np.random.default_rng(0)).features(data)
    for text, row in zip(texts, features[1], strict=False):
        pairs = [text[i : i + 2] for i in range(5)]
        anywhere, placed = [pairs.count(pair) for pair in set(pairs)], [1] * 5
        np.testing.assert_allclose(np.sort(row[row > 0] ** 2), sorted(anywhere + placed), rtol=1e-5)
