import numpy as np
import pytest
from scipy.special import softmax

from amsapr.data.calibration import fit_calibrator


def calibrated(scores, y, **options):
    scores = np.c_[0 * scores, scores] if scores.ndim == 1 else scores
    return fit_calibrator(scores, y.astype(int), np.bincount(y) / len(y), **options)


def test_known_odds_are_recovered():
    rng, intercepts = np.random.default_rng(0), np.array([0, -2, 1])
    scores = rng.normal(0, 2, size=(30_000, 3))
    y = np.argmax(0.8 * scores + intercepts + rng.gumbel(size=scores.shape), axis=1)
    line = calibrated(scores, y)
    assert line.slope == pytest.approx(0.8, rel=0.05)
    np.testing.assert_allclose(softmax(line.intercepts), softmax(intercepts), atol=0.015)
    np.testing.assert_allclose(softmax(line.offsets), np.bincount(y) / len(y), atol=0.02)


def test_the_threshold_lies_midway_in_a_gap_even_with_rare_positives():
    scores = np.r_[np.linspace(-0.1, 0.1, 196), np.linspace(0.9, 1.1, 4)]
    line = calibrated(scores, scores > 0.5)
    answers = (line(np.array([[0, 0.4], [0, 0.6]])) - line.offsets).argmax(axis=1)
    assert answers.tolist() == [0, 1]


def test_scores_that_tell_only_their_unit_move_no_probability():
    rng, units, spreads = np.random.default_rng(0), np.arange(240) // 20, []
    for _ in range(100):
        scores = rng.normal(size=12)[units]
        line = calibrated(scores, units % 2, units=units)
        spreads.append(np.abs(np.exp(line(np.c_[0 * scores, scores])) - 0.5).max())
    assert np.quantile(spreads, 0.95) < 0.15
