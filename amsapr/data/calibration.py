"""From held-out scores to probabilities at the real class shares, and a threshold."""

from dataclasses import dataclass

import numpy as np

_NEWTON_STEPS = 50
_THRESHOLDS_TRIED = 201
_UNUSUAL = 1.5  # deviations; about one ordinary case in twenty lies beyond


def probability(log_odds: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0.0, -log_odds))


def two_classes(log_odds: np.ndarray | float) -> np.ndarray:
    """The negative and the positive class's log-probabilities. `[...] -> [..., 2]`."""
    return -np.logaddexp(0.0, np.stack([log_odds, np.negative(log_odds)], axis=-1))


def log_odds_of(log_probabilities: np.ndarray) -> np.ndarray:
    """The log-odds against class 0. `[cases, classes] -> [cases]`."""
    return np.logaddexp.reduce(log_probabilities[:, 1:], axis=1) - log_probabilities[:, 0]


@dataclass(frozen=True)
class Calibration:
    """A rising line from scores to log-odds, and the log-odds above which a case is positive."""

    slope: float
    intercept: float
    threshold: float

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return self.slope * np.asarray(scores, np.float64) + self.intercept


def calibrate(scores: np.ndarray, is_positive: np.ndarray) -> Calibration:
    """Platt scaling of held-out scores, with the threshold of best balanced accuracy on them."""
    scores = np.asarray(scores, np.float64)
    centre, spread = scores.mean(), scores.std() or 1.0
    standard = (scores - centre) / spread
    slope, intercept = _logistic_line(standard, is_positive)
    threshold = slope * _balanced_cut(standard, is_positive) + intercept
    return Calibration(
        float(slope / spread), float(intercept - slope * centre / spread), float(threshold)
    )


def _logistic_line(scores: np.ndarray, is_positive: np.ndarray) -> tuple[float, float]:
    positives, negatives = is_positive.sum(), (~is_positive).sum()
    # Platt's softened targets keep the slope finite when the classes separate.
    targets = np.where(is_positive, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    design = np.stack([scores, np.ones_like(scores)], axis=1)
    base_rate = np.log(targets.mean() / (1 - targets.mean()))
    line = np.array([0.0, base_rate])

    def loss(line: np.ndarray) -> float:
        return np.sum(np.logaddexp(0, design @ line) - targets * (design @ line))

    for _ in range(_NEWTON_STEPS):
        p = probability(design @ line)
        curvature = (design.T * (p * (1 - p))) @ design + 1e-9 * np.eye(2)
        step = np.linalg.solve(curvature, design.T @ (p - targets))
        if np.abs(step).max() < 1e-6:
            break
        # Full Newton steps overshoot when positives are rare.
        line = min((line - step / 2**halvings for halvings in range(6)), key=loss)
    # Scores that did no better than chance keep their order but move the odds very little.
    return (line[0], line[1]) if line[0] > 0.01 else (0.01, base_rate)


def _balanced_cut(scores: np.ndarray, is_positive: np.ndarray) -> float:
    """Smoothing steadies the cut when cases are few, and centres it in a gap between classes."""
    positive, negative = scores[is_positive], scores[~is_positive]
    # A lone case cannot be held out, and no new one will score as well as it did.
    if len(positive) == 1 < len(negative):
        return negative.mean() + _UNUSUAL * negative.std(ddof=1)
    if len(negative) == 1 < len(positive):
        return positive.mean() - _UNUSUAL * positive.std(ddof=1)
    within = np.sqrt((positive.var() + negative.var()) / 2)
    width = max(0.6 * within * min(len(positive), len(negative)) ** -0.2, 0.01)
    cuts = np.linspace(np.median(negative), np.median(positive), _THRESHOLDS_TRIED)
    errors = [
        probability((cut - positive) / width).mean() + probability((negative - cut) / width).mean()
        for cut in cuts
    ]
    return cuts[np.argmin(errors)]
