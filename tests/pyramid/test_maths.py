"""The pyramid's pieces against plain NumPy."""

import chex
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from amsapr.data.convert import as_sequences
from amsapr.pyramid import head, levels, outline, pooling
from amsapr.pyramid.shards import Shard, Validation, shard_cases
from amsapr.pyramid.words import WordBank


def level_of(series):
    return levels.load(as_sequences([series]), np.zeros(1), np.ones(1))


def plain_features(x, filters, thresholds):
    padded = np.pad(x, 4, "edge")
    z = np.array([padded[t : t + 9] @ filters for t in range(len(x))])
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


@given(length=st.integers(16, 300) | st.just(1025), seed=st.integers(0, 100))
def test_pooled_features_match_numpy(length, seed):
    rng = np.random.default_rng(seed)
    series = [rng.normal(size=length), rng.normal(size=length // 2)]  # stand for two levels
    filters = rng.normal(size=(2, 1, 9, 16)).astype(np.float32)
    thresholds = rng.uniform(0.1, 2, (2, 1, 16)).astype(np.float32)
    pooled = pooling.pooled([levels.tiles(level_of(x)) for x in series], filters, thresholds)
    for found, x, (bank,), (threshold,) in zip(pooled, series, filters, thresholds, strict=True):
        np.testing.assert_allclose(found[0, :, 0], plain_features(x, bank, threshold), atol=2e-3)


def test_halving_is_a_binomial_mean():
    x = np.random.default_rng(0).normal(size=64)
    expected = np.convolve(np.pad(x, 1, "edge"), [1, 3, 3, 1], "valid")[::2] / 8
    np.testing.assert_allclose(levels.halve(level_of(x)).values[0, 0], expected, atol=1e-6)


def test_a_fast_tone_does_not_alias():
    tone = np.sin(0.9 * np.pi * np.arange(256))
    assert np.abs(levels.halve(level_of(tone)).values[0, 0, 1:-1]).max() < 0.01


def test_profile_and_coupling_match_numpy():
    x = np.random.default_rng(0).normal(size=(128, 2))
    level = levels.load(as_sequences([x]), np.zeros(2), np.ones(2))
    profile = outline.profile(level.values, np.array([128]))[0]
    eighths = x.reshape(8, 16, 2)
    for index, statistic in enumerate([np.mean, np.max, np.min]):
        np.testing.assert_allclose(profile[32:40, index], statistic(eighths, axis=1), atol=1e-6)
    steps = np.diff(x, axis=0)
    np.testing.assert_allclose(profile[-1, 3], np.abs(steps).sum(0) / 128, atol=1e-6)
    expected = steps[:, 0] @ steps[:, 1] / np.linalg.norm(steps, axis=0).prod()
    assert outline.coupling(level)[0, 0] == pytest.approx(expected, abs=1e-5)


class HeadTest(chex.TestCase):
    @chex.variants(with_jit=True, without_jit=True)
    def test_dual_solution_is_ridge_regression_with_the_apr_penalty(self):
        rng, strength = np.random.default_rng(0), 4.0
        is_positive, is_training = np.arange(32) % 3 == 0, np.arange(32) < 24
        z = rng.normal(size=(32, 5)) + is_positive[:, None]
        block = np.pad(z, ((0, 0), (0, head.COLUMNS - 5)), constant_values=np.nan).astype("f4")
        fold = head.Fold(is_positive, is_training)

        @self.variant
        def fit(block):
            grams = head.add_grams(np.zeros((2, 32, 32), "f4"), block, fold, strength, 1.0)
            return head.solve(grams, fold, 24)[1]

        u = 1.3 * z / np.sqrt(1 + (1.3 * z) ** 2)
        design = np.hstack([np.cos(k * np.arccos(u)) for k in (1, 2, 3)])
        design -= design[:24].mean(0)
        x, y = design[:24], is_positive[:24]
        penalty = (1 + strength * x[y].var(0) / x.var(0)) / np.repeat([1, 0.7, 0.5], 5) ** 2
        within = y.mean() * x[y].var(0) + (1 - y.mean()) * x[~y].var(0)
        separation = (x[y].mean(0) - x[~y].mean(0)) ** 2 / (within + 0.05 * x.var(0))
        for found, power in zip(fit(block), head.SHARPNESS, strict=True):
            cost = penalty / separation**power
            for scores, ridge in zip(found, head.RIDGES, strict=True):
                size = ridge * (x**2 / cost).sum() / 24
                weights = np.linalg.solve(x.T @ x + np.diag(size * cost), x.T @ (y - y.mean()))
                np.testing.assert_allclose(scores, design @ weights, atol=1e-3)


def test_reusing_each_scales_gram_matrices_changes_no_score():
    rng, is_positive = np.random.default_rng(0), np.arange(30) % 3 == 0
    features = list(rng.normal(size=(2, 30, 7)).astype("f4"))
    shard = Shard.of(as_sequences(features[0]), is_positive, features)
    fresh, reused, weights = Validation(shard, 0), Validation(shard, 0), np.array([0.2, 0.8])
    reused.by_scale()
    for strength in (0.0, 10.0):
        expected = fresh.scores(weights, strength)
        np.testing.assert_allclose(reused.scores(weights, strength), expected, atol=1e-4)


@given(positives=st.integers(1, 900), negatives=st.integers(1, 900), size=st.integers(8, 300))
def test_shards_cover_every_case_and_hold_both_classes(positives, negatives, size):
    is_positive = np.arange(positives + negatives) < positives
    shards = shard_cases(is_positive, size, np.random.default_rng(0))
    assert set(np.concatenate(shards)) == set(range(len(is_positive)))
    for cases in shards:
        assert len(set(cases)) == len(cases) <= size
        assert len(set(is_positive[cases])) == 2


@given(st.lists(st.text("AB", min_size=6, max_size=6), min_size=1, max_size=5))
def test_word_features_count_the_words(texts):
    data = as_sequences(texts * 2)  # twice, so that every word is common enough to keep
    ((_, features),) = WordBank.fit(data, np.random.default_rng(0)).features(data)
    for text, row in zip(texts, features[1], strict=False):
        pairs = [text[i : i + 2] for i in range(5)]
        anywhere, placed = [pairs.count(pair) for pair in set(pairs)], [1] * 5
        np.testing.assert_allclose(np.sort(row[row > 0] ** 2), sorted(anywhere + placed), rtol=1e-5)
