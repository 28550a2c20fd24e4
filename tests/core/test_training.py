"""Training on `Sequences`."""

import json
from dataclasses import replace

import chex
import jax
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from amsapr import ams
from amsapr.data.convert import as_sequences
from amsapr.data.labels import examples_of
from amsapr.errors import InputError, Notice
from amsapr.learners.paper import PaperScorer, fit, learn
from amsapr.training import Encoding, Options, loop, score, train
from experiments.common.fits import gram_variance
from tests.core.generated import OPTIONS, echo, tone


def trained(x, is_positive, options=OPTIONS, seed=0, **more):
    data = as_sequences(x)
    encoding = Encoding.of(data)
    return encoding, train(options, encoding, (data, is_positive), seed=seed, **more)


def held_out_auroc(x, is_positive):
    encoding, run = trained(x[:30], is_positive[:30])
    scores = score(OPTIONS, encoding, [run.state], as_sequences(x[30:]))[0]
    return roc_auc_score(is_positive[30:], scores)


# A window of 16 at scale s sees a lag only if s divides it and it is under 16 s.
@pytest.mark.parametrize(("lag", "scale"), [(5, 1), (21, 3)])
def test_phi_moves_to_the_one_scale_that_shows_the_evidence(lag, scale):
    _, run = trained(*echo(lag, length=4096), replace(OPTIONS, steps=1400))
    assert ams.probabilities(run.state.phi, 1.0)[scale - 1] > 0.8


def test_apr_lowers_the_gram_variance_of_held_out_positives():
    x, is_positive = tone(seed=1)
    variances = []
    for strength in (0.0, 1.0):
        options = replace(OPTIONS, strength=strength)
        encoding, run = trained(*tone(30), options)
        positives = as_sequences(x[is_positive])
        variances.append(gram_variance(options, encoding, run.state, positives).mean())
        scores = score(options, encoding, [run.state], as_sequences(x))[0]
        assert roc_auc_score(is_positive, scores) > 0.9
    assert variances[1] < variances[0] / 5


def test_methods_seeds_and_strengths_share_one_compiled_loop():
    trained(*tone(30), replace(OPTIONS, steps=10))
    compiled = loop._round._cache_size()
    trained(*tone(20), replace(OPTIONS, steps=70, adaptive=False, strength=0), seed=5)
    trained(*tone(26, 50), replace(OPTIONS, steps=10, strength=3, patience=None))
    assert loop._round._cache_size() == compiled


@pytest.mark.parametrize(("level", "size"), [(1e9, 1), (0, 1e-9)])
def test_magnitude_does_not_matter(level, size):
    x, is_positive = tone(60)
    assert held_out_auroc(level + size * x, is_positive) > 0.9


def test_a_difference_of_level_alone_is_learnt():
    x, is_positive = tone(60, size=0)
    assert held_out_auroc(x + is_positive[:, None], is_positive) > 0.95


def test_ragged_series_with_gaps_are_learnt():
    x, is_positive = tone(60)
    x[:, 20:23] = np.nan
    lengths = np.random.default_rng(0).integers(12, 257, 60)
    assert held_out_auroc([case[:n] for case, n in zip(x, lengths, strict=True)], is_positive) > 0.8


def test_early_stopping_keeps_the_best_state():
    x, is_positive = tone(30, 64)
    contrary = as_sequences(x), ~is_positive
    _, run = trained(x, is_positive, replace(OPTIONS, steps=1000, patience=2), validation=contrary)
    assert [check.step for check in run.history] == [50, 100, 150]
    chex.assert_trees_all_equal(
        run.state, trained(x, is_positive, replace(OPTIONS, steps=50))[1].state
    )


def test_watching_validation_data_changes_nothing():
    x, is_positive = tone(30, 64)
    contrary = as_sequences(x), ~is_positive
    _, watched = trained(x, is_positive, replace(OPTIONS, patience=None), validation=contrary)
    chex.assert_trees_all_equal(watched.state, trained(x, is_positive)[1].state)
    assert watched.history[-1].validation_accuracy < 0.1


@pytest.mark.parametrize("length", [64, 1000], ids=["in memory", "streamed"])
def test_an_interrupted_run_resumes_to_the_same_result(tmp_path, length):
    def interrupt(check):
        raise KeyboardInterrupt

    (tmp_path / "7").mkdir()
    x, is_positive = tone(30, length)
    held = {"validation": (as_sequences(tone(8, seed=1)[0]), is_positive[:8])}
    with pytest.raises(KeyboardInterrupt):
        trained(x, is_positive, checkpoint=tmp_path, on_check=interrupt, **held)
    seen = []
    _, resumed = trained(x, is_positive, checkpoint=tmp_path, on_check=seen.append, **held)
    assert [check.step for check in seen] == [100, 150]
    chex.assert_trees_all_equal(resumed, trained(x, is_positive, **held)[1])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["7", "checkpoint_3"]


def test_a_foreign_or_damaged_checkpoint_is_refused(tmp_path):
    (x, is_positive), options = tone(30), replace(OPTIONS, steps=10)
    trained(x, is_positive, options, checkpoint=tmp_path)
    with pytest.raises(InputError, match="other data or options"):
        trained(x[::-1], is_positive, options, checkpoint=tmp_path)
    for path in filter(lambda path: path.is_file(), tmp_path.rglob("d/*")):
        path.write_bytes(b"junk")
    with pytest.raises(InputError, match="damaged"):
        trained(x, is_positive, options, checkpoint=tmp_path)


def test_fit_is_accurate_and_restores_whole(fitted):
    (scorer, threshold), (x, is_positive) = fitted, tone(30, seed=1)
    scores = scorer.log_odds(as_sequences(x))
    assert roc_auc_score(is_positive, scores) > 0.95
    assert np.mean((scores > threshold) == is_positive) > 0.85
    settings, arrays = scorer.dump()
    restored = PaperScorer.restore(json.loads(json.dumps(settings)), arrays)
    np.testing.assert_array_equal(restored.log_odds(as_sequences(x)), scores)
    assert restored.scale_probabilities.sum() == pytest.approx(1)


def test_a_score_depends_on_neither_company_nor_padding(fitted):
    scorer, x = fitted[0], tone(8, 300, seed=1)[0]
    padded = np.r_[x[0, :97], np.full(50, np.nan)]
    together = scorer.log_odds(as_sequences([x[1], x[0, :97], x[2, :3], np.zeros(40), padded]))
    assert np.isfinite(together).all()
    np.testing.assert_allclose(
        together[[1, 4]], scorer.log_odds(as_sequences([x[0, :97]]))[0], 1e-5
    )


def test_a_case_larger_than_a_pool_scores_as_if_whole(fitted):
    scorer, data = fitted[0], as_sequences(tone(2, 7680, seed=1)[0])
    whole = score(replace(OPTIONS, pool_mb=1), scorer.encoding, scorer.states, data)
    np.testing.assert_allclose(score(OPTIONS, scorer.encoding, scorer.states, data), whole, 1e-4)


@pytest.mark.parametrize("shrink", ["strided", "linear"])
def test_evidence_points_at_the_tone_beyond_a_gap(fitted, shrink):
    scorer = replace(fitted[0], options=replace(fitted[0].options, shrink=shrink))
    x = 0.3 * np.random.default_rng(0).normal(size=900)
    x[100:300], x[600:700] = np.nan, tone(1, 100, size=2)[0][0]
    strongest = scorer.evidence(as_sequences([x]))[0][0]
    assert 580 <= strongest.start < strongest.stop <= 720


def test_one_positive_is_fitted_with_a_notice():
    x, is_positive = tone(30)
    kept = ~is_positive | (np.arange(30) == 0)
    with pytest.warns(Notice, match="too few"):
        scorer, _ = fit(as_sequences(x[kept]), is_positive[kept], 0, OPTIONS)
    assert scorer.log_odds(as_sequences(x[kept])).argmax() == 0


def test_three_classes_are_learnt_and_restored():
    x, y = tone(60, size=0)[0], np.arange(60) % 3
    x += 1.5 * np.sin(np.array([0, 0.1, 0.7])[y, None] * np.arange(256))
    scorer, offsets, _ = learn(
        examples_of(as_sequences(x[:30]), y[:30]), 0, replace(OPTIONS, steps=500)
    )
    scores = PaperScorer.restore(*scorer.dump()).log_probabilities(as_sequences(x[30:]))
    np.testing.assert_allclose(np.exp(scores).sum(axis=1), 1)
    assert np.mean((scores - offsets).argmax(axis=1) == y[30:]) > 0.85
    standard = (x[30, :, None] - scorer.encoding.centre) * scorer.encoding.gain
    np.testing.assert_allclose(jax.jit(scorer.apply)(standard), scores[0], atol=1e-4)
    spans = [scorer.evidence(as_sequences(x[[32]]), target)[0] for target in (1, 2)]
    assert sum(s.strength for s in spans[1]) > sum(s.strength for s in spans[0])


@pytest.mark.parametrize("length", [64, 256], ids=["in memory", "streamed"])
def test_weights_decide_between_contrary_labels(length):
    (x, y), (new, truth) = tone(14, length, size=3), tone(20, seed=1, size=3)
    data, labels = as_sequences(np.r_[x, x]), np.r_[y, ~y]
    encoding = Encoding.of(data)
    for weights, expected in (([1, 0.01], 1), ([0.01, 1], 0)):
        run = train(OPTIONS, encoding, (data, labels, np.repeat(weights, 14)), seed=0)
        scores = score(OPTIONS, encoding, [run.state], as_sequences(new))[0]
        assert roc_auc_score(truth, scores) == pytest.approx(expected, abs=0.1)


def test_weights_move_the_probabilities_as_copies_would():
    x, y = tone(30, size=0)
    examples = examples_of(as_sequences(x), y, sample_weight=np.where(y, 9, 1))
    scorer, *_ = learn(examples, 0, replace(OPTIONS, steps=10))
    assert np.exp(scorer.log_probabilities(examples.data)[:, 1]).mean() > 0.8


def test_training_and_scoring_work_in_double_precision():
    with jax.enable_x64():
        assert held_out_auroc(*tone(60)) > 0.9


def test_fill_values_count_as_missing():
    x, is_positive = tone(60)
    x[[0, 1, 2, 40, 41], 7] = 9.9e37
    assert held_out_auroc(x, is_positive) > 0.9
    data = as_sequences(x)
    assert Encoding.of(data).encoder(data)(data.case(0))[7] == 0


def test_encoding_of_channels_gaps_and_symbols():
    data = as_sequences([np.array([[1e9, 5], [np.nan, np.nan], [1e9 + 2, 5], [np.nan, 5]])])
    assert Encoding.of(data).encoder(data)(data.values).tolist() == [[-1, 0], [1, 0], [0, 0]]
    encoding, new = Encoding.of(as_sequences(["ABB"])), as_sequences([["A", "?", {"A", "B"}]])
    assert encoding.symbols == ("B", "A")
    assert encoding.encoder(new)(new.values).tolist() == [[0, 1], [0, 0], [1, 1]]


@pytest.mark.parametrize(
    "bad",
    [
        {"scales": (1, 1)},
        {"scales": (0.5,)},
        {"scales": (10**9,)},
        {"strength": -1},
        {"temperature": np.nan},
        {"steps": 0},
        {"batch_size": 5},
        {"shrink": "max"},
    ],
)
def test_bad_options_are_refused_by_name(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        Options(**bad)
