"""The default model as users meet it. Most fits have 64 cases, to share compiled code."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from amsapr import InputError, MultiScaleClassifier, Notice

Y = np.arange(64) % 2 == 1
TIME = np.arange(256)


def noise(seed, shape=(64, 256)):
    return np.random.default_rng(seed).normal(size=shape)


def level(seed):
    return noise(seed) + 0.5 * Y[:, None]


def fast_tone(seed):
    return noise(seed) + 0.7 * Y[:, None] * np.sin(0.95 * np.pi * TIME + 3 * noise(seed, (64, 1)))


def slow_tone(seed):
    return noise(seed) + 0.7 * Y[:, None] * np.sin(TIME / 10 + 3 * noise(seed, (64, 1)))


def close_tones(seed):
    return noise(seed) + 0.7 * np.sin((1 + 0.06 * Y[:, None]) * TIME + 3 * noise(seed, (64, 1)))


def spike(seed):
    x = noise(seed)
    x[np.arange(64), np.random.default_rng(seed).integers(256, size=64)] += 7 * Y
    return x


def fitted(X, y=Y, **options):
    return MultiScaleClassifier(random_state=0, **options).fit(X, y)


def auroc(model, X, y=Y):
    return roc_auc_score(y, model.decision_function(X))


@pytest.fixture(scope="module")
def spike_model():
    return fitted(spike(0))


@pytest.mark.parametrize("task", [level, fast_tone, slow_tone, close_tones, spike])
def test_learns_by_default(task):
    assert auroc(fitted(task(0)), task(1)) > 0.97


def test_phi_moves_to_the_scale_of_the_evidence():
    fast, slow = fitted(fast_tone(0)), fitted(slow_tone(0))
    assert fast.scales_.tolist() == [1, 2, 4, 8, 16, 32, 64]
    assert fast.scale_probabilities_.sum() == pytest.approx(1)
    assert fast.scale_probabilities_.argmax() == 0
    assert slow.scale_probabilities_[2:5].sum() > 3 * slow.scale_probabilities_[0]
    assert np.ptp(fitted(fast_tone(0), adaptive=False).scale_probabilities_) == 0


def test_apr_leans_on_what_the_positives_share():
    def task(seed):  # channel 0 is alike in the positives, channel 1 in the negatives
        loose = np.stack([~Y, Y], axis=1)[:, None] * (1 + np.abs(noise(seed + 9, (64, 1, 2))))
        return noise(seed, (64, 64, 2)) * (1 + loose)

    def positives_spread(strength, seed):
        scores = fitted(task(seed), strength=strength).decision_function(task(seed + 1))
        return scores[Y].std() / scores[~Y].std()

    ratios = [positives_spread(30.0, seed) / positives_spread(0.0, seed) for seed in range(4)]
    assert np.mean(ratios) < 0.9


@pytest.mark.parametrize("change", [lambda x: 1e9 + x, lambda x: 1e-9 * x])
def test_magnitude_does_not_matter(change, spike_model):
    scores = fitted(change(spike(0))).decision_function(change(spike(1)))
    np.testing.assert_allclose(scores, spike_model.decision_function(spike(1)), atol=0.05)


def test_flat_cases_and_a_dead_channel():
    def task(seed):
        x = np.stack([level(seed), np.full((64, 256), 3.0)], axis=2)
        x[0] = 0
        return x

    assert auroc(fitted(task(0)), task(1)) > 0.97


def test_a_score_does_not_depend_on_its_company(spike_model):
    cases = [noise(n, n) for n in (1, 3, 40, 97, 256, 300, 12_000)] + list(spike(1))
    together = spike_model.decision_function(cases)
    alone = [spike_model.decision_function([case])[0] for case in cases[:9]]
    assert np.isfinite(together).all()
    np.testing.assert_allclose(together[:9], alone, atol=1e-4)


def test_mixed_lengths_are_learnt_and_padding_is_not_evidence():
    def task(seed):
        lengths = np.random.default_rng(seed).choice([40, 97, 256], 64)
        return [case[:length] for case, length in zip(level(seed), lengths, strict=True)]

    model, cases = fitted(task(0)), task(1)
    padded = [np.pad(case, (0, 400 - len(case)), constant_values=np.nan) for case in cases]
    assert auroc(model, cases) > 0.95
    np.testing.assert_array_equal(model.decision_function(padded), model.decision_function(cases))


def test_gaps_are_left_out(spike_model):
    x = spike(1)
    gapped = np.where((TIME % 100 < 20) & (x < 4), np.nan, x)
    assert (spike_model.predict(gapped) == Y).mean() > 0.85


def test_a_long_case_is_flagged_for_evidence_and_not_for_length(spike_model):
    long = noise(1, (20, 12_800))
    assert spike_model.predict(long).mean() <= 0.1
    long[:, 3333] += 7
    assert spike_model.predict(long).mean() >= 0.9


def test_fill_values_in_training_are_gaps(spike_model):
    x = spike(0)
    x[[3, 20, 41], [7, 100, 200]] = 9.9e37
    gapped = fitted(np.where(x > 1e30, np.nan, x)).decision_function(spike(1))
    np.testing.assert_allclose(fitted(x).decision_function(spike(1)), gapped, atol=1e-4)
    assert roc_auc_score(Y, gapped) > 0.97


def test_noise_gives_probabilities_near_the_class_shares():
    spreads = [
        np.abs(fitted(noise(s)).predict_proba(noise(99))[:, 1] - 0.5).max() for s in range(10)
    ]
    assert np.sort(spreads)[-2] < 0.2


def test_with_even_classes_the_answer_is_the_likeliest(spike_model):
    weak = noise(1) + 0.6 * (spike(1) - noise(1))
    assert (spike_model.predict(weak) == spike_model.predict_proba(weak).argmax(axis=1)).all()


def test_the_top_stretch_is_on_the_evidence(spike_model):
    x = spike(1)[Y]
    tops = np.array([scores.sum(axis=1).argmax() for scores in spike_model.stretch_scores(x)])
    assert (np.abs(tops - x.argmax(axis=1)) < 16).mean() >= 0.9


def test_stretch_scores_add_up_to_the_log_odds(spike_model):
    x = spike(1)[:6]
    totals = np.array([scores.sum() for scores in spike_model.stretch_scores(x)])
    assert np.ptp(spike_model.decision_function(x) - totals) < 1e-3


def test_one_channel_of_many_and_their_coupling():
    def task(seed):
        x = noise(seed, (64, 64, 12))
        x[Y, :, 7] = 0.8 * x[Y, :, 2] + 0.6 * x[Y, :, 7]
        return x

    assert auroc(fitted(task(0)), task(1)) > 0.97


def test_probabilities_follow_the_real_class_shares_across_shards(monkeypatch):
    monkeypatch.setattr("amsapr.learners.multiscale.fitting.MOST_ROWS", 128)
    y = np.arange(1000) % 25 == 0

    def task(seed):
        return noise(seed, (1000, 32)) + 0.4 * y[:, None]

    model = fitted(task(0), y)
    assert auroc(model, task(1), y) > 0.85
    assert model.predict_proba(task(1))[:, 1].mean() == pytest.approx(0.04, abs=0.02)


def test_a_single_positive_trains_with_a_notice():
    y = np.arange(64) == 1
    with pytest.warns(Notice, match="too few independent cases"):
        model = fitted(noise(0) + 3 * y[:, None], y)
    assert auroc(model, noise(1) + 3 * Y[:, None]) == 1


@pytest.mark.parametrize("lone", [True, False])
def test_a_class_of_one_case_is_still_predicted(lone):
    y = (np.arange(64) == 1) == lone
    model = fitted(noise(0) * (1 + 0.5 * (y == lone)[:, None]), y)
    assert (model.predict(noise(1) * (1 + 0.5 * (lone == Y)[:, None])) == Y).mean() > 0.9


def test_groups_reach_the_calibration():
    subject = np.arange(64) // 4
    x = noise(0) + 2 * np.sin(np.linspace(0.3, 2.8, 16)[subject, None] * TIME)
    y = np.random.default_rng(1).permutation(16)[subject] < 8

    def confidence(groups):
        model = MultiScaleClassifier(random_state=0).fit(x, y, groups)
        return np.abs(model.predict_proba(x)[:, 1] - 0.5).mean()

    assert confidence(subject) < 0.5 * confidence(None)


def test_a_motif_is_found_on_either_strand():
    def task(seed, motif):
        rng = np.random.default_rng(seed)
        texts = ["".join(rng.choice(list("ACGT"), 40)) for _ in Y]
        places = rng.integers(30, size=64)
        pairs = zip(texts, places, Y, strict=True)
        return [t[:p] + motif + t[p + 10 :] if y else t for t, p, y in pairs], places

    model, (texts, places) = fitted(task(0, "CCAGCAGGTG")[0]), task(1, "CACCTGCTGG")
    assert auroc(model, texts) > 0.9
    texts, places = task(2, "CCAGCAGGTG")
    assert 0 <= model.stretch_scores(texts[1:2])[0].argmax() - places[1] < 10


def test_tokens_that_are_simultaneous_unseen_or_absent():
    rng = np.random.default_rng(0)
    cases = [[set(rng.choice(list("abcde"), 2)) for _ in range(6)] for _ in Y]
    for case in cases[1::2]:
        case[rng.integers(6)].add("z")
    model = fitted(cases)
    with pytest.warns(Notice, match="never seen"):
        scores = model.decision_function([[*cases[1], "new"], [*cases[0], "new"], []])
    assert scores[0] > 0 > scores[1]
    assert np.isfinite(scores[2])


def test_the_papers_method_is_a_configuration():
    model = fitted(level(0), network="paper", paper_options={"steps": 60, "scales": (1, 2)})
    assert model.scales_.tolist() == [1, 2]
    assert auroc(model, level(1)) > 0.9


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (np.where(np.arange(64)[:, None] == 5, np.inf, noise(0)), {}, "case 5 contains infinity"),
        (np.where(np.arange(64)[:, None] == 7, np.nan, noise(0)), {}, "case 7 is empty"),
        ([*noise(0)[:63], []], {}, "case 63 is empty"),
        (noise(0, (64, 3, 500)), {}, "channels_first"),
        (noise(0, (64, 1, 64)), {}, "channels_first"),
        (noise(0, (64, 3, 49)), {}, "channels_first"),
        (noise(0, (64, 12, 30)).cumsum(axis=2), {}, "channels_first"),
        (noise(0), {"train": "yes"}, "`train`"),
        (noise(0), {"class_weight": "even"}, "`class_weight`"),
        (noise(0), {"network": "big"}, "'pyramid' or 'paper'"),
        (noise(0), {"strength": -1}, "`strength`"),
        (noise(0), {"paper_options": {"steps": 5}}, "network='paper'"),
        (noise(0), {"network": "paper", "paper_options": {"step": 5}}, "has no 'step'"),
    ],
)
def test_refusals_name_the_cause(X, options, message):
    with pytest.raises(InputError, match=message):
        fitted(X, **options)
