"""From held-out scores to probabilities at the real class shares, and a threshold."""

from dataclasses import dataclass
from functools import partial

import numpy as np

_NEWTON_STEPS = 50
_CHANCE_GAIN = 4.0  # nats; held-out scores of noise gain more in about one fit of fifty
_LEAST_TRUST, _LEAST_SLOPE = 0.02, 0.01
_LONE = 2.5


def probability(log_odds: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0.0, -log_odds))


def two_classes(log_odds: np.ndarray | float) -> np.ndarray:
    """The negative and the positive class's log-probabilities. `[...] -> [..., 2]`."""
    return -np.logaddexp(0.0, np.stack([log_odds, np.negative(log_odds)], axis=-1))


def log_odds_of(log_probabilities: np.ndarray) -> np.ndarray:
    """The log-odds against class 0. `[cases, classes] -> [cases]`."""
    return np.logaddexp.reduce(log_probabilities[:, 1:], axis=1) - log_probabilities[:, 0]


@dataclass(frozen=True, eq=False)
class Calibrator:
    """Temperature scaling: the logits are `slope * scores + intercepts`.

    Attributes:
        offsets: `[classes]`; taken from the logits, they weigh the classes equally.
    """

    slope: float
    intercepts: np.ndarray
    offsets: np.ndarray

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        """`[cases, classes]` scores to log-probabilities."""
        return log_softmax(self.slope * np.asarray(scores, np.float64) + self.intercepts)


def log_softmax(logits: np.ndarray) -> np.ndarray:
    return logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True)


def fit_calibrator(
    scores: np.ndarray,
    y: np.ndarray,
    shares: np.ndarray,
    *,
    units: np.ndarray | None = None,
    weights: np.ndarray | None = None,
    intercept_spread: float = 0.25,
) -> Calibrator:
    """From held-out `[cases, classes]` scores, to probabilities at the class `shares`.

    Unless the scores clearly beat chance, counted in independent `units`, the probabilities stay
    near the class shares. They keep their order all the same. `intercept_spread` is how far, in
    logits, the scores may be expected to lean towards a class.
    """
    classes = len(shares)
    scores = _without_lone_cases(np.asarray(scores, np.float64), y)
    scores = scores - scores.mean(axis=1, keepdims=True)
    size = scores.std(axis=0).mean() or 1.0
    weights = np.ones(len(y)) if weights is None else weights
    within_class = weights / np.bincount(y, weights, classes)[y]
    even = np.full(classes, 1 / classes)
    prior = _intercept_prior(np.bincount(y, minlength=classes), intercept_spread)
    fit = partial(_softmax_line, scores / size, y, within_class, prior)
    (slope, intercepts), (even_slope, even_intercepts) = fit(shares), fit(even)

    counts = _independent_cases(y, np.arange(len(y)) if units is None else units, classes)
    chance = np.log(counts / counts.sum())
    fitted = log_softmax(even_slope * scores / size + even_intercepts + chance)
    gain = (counts[y] * within_class) @ (fitted - chance)[np.arange(len(y)), y]
    trust = max(float(probability(1.5 * (gain - _CHANCE_GAIN))), _LEAST_TRUST)
    slope, intercepts = trust * slope, trust * intercepts + (1 - trust) * np.log(shares)
    offsets = intercepts - even_intercepts * slope / even_slope
    if np.ptp(shares) == 0:
        offsets = np.zeros(classes)
    return Calibrator(float(slope / size), intercepts, offsets)


def balanced_size(counts: np.ndarray) -> float:
    """The number of cases, evenly spread over the classes, that would tell as much."""
    counts = counts[counts > 0]
    return float(len(counts) ** 2 / (1 / counts).sum())


def _independent_cases(y: np.ndarray, units: np.ndarray, classes: int) -> np.ndarray:
    """`[classes]`. A unit of one class counts once. One of several tells a little more."""
    cells, sizes = np.unique(np.stack([units, y]), axis=1, return_counts=True)
    _, unit, classes_held = np.unique(cells[0], return_inverse=True, return_counts=True)
    worth = np.where(classes_held[unit] > 1, np.minimum(sizes, 3), 1)
    return np.maximum(np.bincount(cells[1], worth, classes), 1)


def _without_lone_cases(scores: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A class's only case cannot be held out, and no new one will score as well as it did.

    It is placed `_LONE` deviations out, so that about one other case in twenty is taken for it.
    """
    is_lone = np.bincount(y)[y] == 1
    others, scores = scores[~is_lone], scores.copy()
    for case in np.flatnonzero(is_lone) if len(others) else ():
        direction = np.eye(scores.shape[1])[y[case]] - 1 / scores.shape[1]
        spread = (others @ direction).std(ddof=1) / (direction @ direction)
        scores[case] = others.mean(axis=0) + _LONE * spread * direction
    return scores


def _softmax_line(
    scores: np.ndarray,
    y: np.ndarray,
    within_class: np.ndarray,
    prior: np.ndarray,
    shares: np.ndarray,
) -> tuple[float, np.ndarray]:
    """The likeliest slope and intercepts, were the classes to come in these shares."""
    cases, classes = scores.shape
    weights = cases * shares[y] * within_class
    # As in Platt scaling, softened targets keep the slope finite when the classes separate.
    doubt = 1 / (cases * classes * shares[y, None] + 2)
    own = np.eye(classes)[y]
    targets = (1 - doubt) * own + doubt * (1 - own) * shares / (1 - shares[y, None])
    start = np.r_[0.0, np.log(shares)]
    precision = np.zeros((classes + 1, classes + 1))
    precision[0, 0], precision[1:, 1:] = 1e-6, np.linalg.inv(prior)

    def log_probabilities(line: np.ndarray) -> np.ndarray:
        return log_softmax(line[0] * scores + line[1:])

    def loss(line: np.ndarray) -> float:
        fit = -weights @ (targets * log_probabilities(line)).sum(axis=1)
        return fit + (line - start) @ precision @ (line - start) / 2

    line = start
    for _ in range(_NEWTON_STEPS):
        p = np.exp(log_probabilities(line))
        errors, mass = weights[:, None] * (p - targets), weights[:, None] * p
        centred = scores - (p * scores).sum(axis=1, keepdims=True)
        gradient = np.r_[(errors * scores).sum(), errors.sum(axis=0)] + precision @ (line - start)
        cross = (mass * centred).sum(axis=0, keepdims=True)
        among = np.diag(mass.sum(axis=0)) - mass.T @ p
        curvature = np.block([[(mass * centred**2).sum(), cross], [cross.T, among]])
        step = np.linalg.solve(curvature + precision, gradient)
        if np.abs(step).max() < 1e-6:
            break
        # Full Newton steps overshoot when a class is rare.
        line = min((line - step / 2**halvings for halvings in range(6)), key=loss)
    if line[0] < _LEAST_SLOPE:
        return _LEAST_SLOPE, start[1:] - _LEAST_SLOPE * (weights @ scores) / cases
    return line[0], line[1:]


def _intercept_prior(counts: np.ndarray, spread: float) -> np.ndarray:
    """The covariance of the intercepts: free to follow the classes' sizes, and little else.

    With a few cases a class, free intercepts would add more noise than they take away.
    """
    sizes = (counts + 0.5) / (counts + 0.5).mean()
    directions = np.stack([sizes, np.log(sizes)])
    directions -= directions.mean(axis=1, keepdims=True)
    return spread**2 * np.eye(len(counts)) + 9 * directions.T @ directions
