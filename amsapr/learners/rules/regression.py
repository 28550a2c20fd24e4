"""Multinomial logistic regression in which each column speaks for one class, never against it."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

_RIDGE = 0.01


def logistic(
    columns: np.ndarray, owners: np.ndarray, targets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The classes' intercepts, the first of them 0, and the columns' weights, none negative.

    Args:
        columns: `[rows, columns]`, each of about unit size.
        owners: `[columns]` the class that each adds to.
        targets: `[rows, classes]` the weight of each class in each row.
    """
    classes, total = targets.shape[1], targets.sum()
    sizes, centre = targets.sum(axis=1, keepdims=True), np.average(columns, 0, targets.sum(axis=1))
    centred = columns - centre

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        intercepts, weights = parameters[:classes], parameters[classes:]
        log_p = log_softmax(logits(centred, owners, intercepts, weights), axis=1)
        errors = sizes * np.exp(log_p) - targets
        slopes = np.einsum("rc,rc->c", centred, errors[:, owners]) + _RIDGE * weights
        value = _RIDGE * weights @ weights / 2 - np.sum(targets * log_p)
        return value / total, np.r_[errors.sum(axis=0), slopes] / total

    start = np.r_[np.log(targets.sum(axis=0) / total), np.zeros(len(owners))]
    bounds = [(None, None)] * classes + [(0, None)] * len(owners)
    options = {"gtol": 0.01 / total, "ftol": 1e-10}
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    weights = best[classes:]
    intercepts = best[:classes] - np.bincount(owners, weights * centre, classes)
    return intercepts - intercepts[0], weights


def logits(
    columns: np.ndarray, owners: np.ndarray, intercepts: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """`[rows, classes]`."""
    by_class = weights[:, None] * (owners[:, None] == np.arange(len(intercepts))[None, :])
    return intercepts[None, :] + columns @ by_class
