"""What is chosen on held-out cases: φ, the mix of ridges, and the head's calibration."""

from dataclasses import replace

import numpy as np

from amsapr import pyramid
from amsapr.data.calibration import Calibrator, fit_calibrator, log_odds_of, log_softmax
from amsapr.data.labels import Examples
from amsapr.learners.multiscale.validation import Validation

_PHI_STEPS = 20  # φ stops well short of a single scale
# A held-out case's weight in mixing the heads. It is below a likelihood's 0.5 because few cases
# rank the heads poorly, and averaging is the safer mistake.
_TRUST = 0.15
_MOST_SHARPNESS = 20.0


def adapted(config: pyramid.Config, state: pyramid.State, removed: np.ndarray) -> pyramid.State:
    """AMS: φ descends the expected held-out loss, given the share of it that each scale removes."""
    losses = (1 - removed).astype(np.float32)
    for _ in range(_PHI_STEPS):
        state = pyramid.update_scales(config, state, losses)
    return state


def ridge_mix(validation: Validation) -> np.ndarray:
    """`[ridges]`: each head's weight, by its held-out loss, over the size of its scores."""
    scores = validation.scores
    likelihood = -_TRUST * validation.size * np.log(validation.losses(scores) + 0.05)
    sizes = scores.std(axis=1).mean(axis=1) + 1e-12
    return (np.exp(log_softmax(likelihood)) / sizes).astype(np.float32)


def calibrated(
    params: pyramid.Params, scores: np.ndarray, held: Examples, shares: np.ndarray
) -> tuple[pyramid.Params, Calibrator]:
    """The head with the calibration of its held-out `scores` inside, and that calibration."""
    line = fit_calibrator(scores, held.y, shares, units=held.data.units, weights=held.weights)
    has_ordinary = held.labels.has_ordinary
    weights = relative(line.slope * np.asarray(params.head.weights), has_ordinary)
    head = params.head._replace(weights=weights, bias=relative(line.intercepts, has_ordinary))
    sharpness = _sharpness(log_odds_of(line(scores)), held.y) if has_ordinary else params.sharpness
    return replace(params, head=head, sharpness=sharpness), line


def relative(logits: np.ndarray, has_ordinary: bool) -> np.ndarray:
    """Less the ordinary class's, or else their mean, so that windows can be pooled by class."""
    reference = logits[..., :1] if has_ordinary else logits.mean(axis=-1, keepdims=True)
    return (logits - reference).astype(np.float32)


def _sharpness(log_odds: np.ndarray, y: np.ndarray) -> np.ndarray:
    """What turns held-out log-odds into log-likelihood ratios, if ordinary ones are Gaussian.

    Calibration is cautious far from the boundary. Left so, the one telling window of a long case
    would be outweighed by its many ordinary ones.
    """
    ordinary = log_odds[y == 0]
    gap = log_odds[y > 0].mean() - ordinary.mean()
    return np.array(np.clip(gap / (ordinary.var() + 1e-12), 1, _MOST_SHARPNESS), np.float32)


def even_weights(held: Examples) -> np.ndarray:
    weights = np.ones(len(held.y)) if held.weights is None else held.weights
    return weights / np.bincount(held.y, weights)[held.y] / len(held.shares)


def even_losses(logits: np.ndarray, held: Examples) -> np.ndarray:
    """Each case's part in the cross-entropy with the classes weighed equally."""
    return -even_weights(held) * log_softmax(logits)[np.arange(len(held.y)), held.y]
