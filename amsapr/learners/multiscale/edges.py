"""Moves the edges of a marked stretch to the samples at which the signal changes."""

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from amsapr.data.moments import FILL

_MARGIN = 16  # the model pools its evidence in blocks of at least this many steps
_CONTEXT = 2048
_ORDERS = (0, 4)
_EDGES, _LIKELIEST = 48, 200  # tried at once on each side; stretches weighed against each other
_CLEAR = 2.0  # nats by which a stretch must differ from its surroundings to have edges
_LEAST_ERROR = 0.03  # of a channel's spread; added everywhere, as a signal may be noiseless
# The prior inside a stretch: the variance of each lag's weight, and the noise's variance as a
# multiple of that outside, with the number of samples that this guess is worth.
_LAG_VARIANCE, _NOISE, _NOISE_SAMPLES = 0.1, 2.0, 4


def to_the_sample(signal: np.ndarray, run: slice) -> slice:
    """The stretch near `run` that differs from its surroundings; `run` if none clearly does.

    An autoregression is fitted to the surroundings, and each stretch is weighed by how much better
    one of its own would explain it.
    """
    first = max(run.start - _CONTEXT, 0)
    x = np.asarray(signal[first : run.stop + _CONTEXT], float)
    x = x[:, (np.abs(x) < FILL).all(axis=0)]
    x = x[:, np.ptp(x, axis=0) > 0]
    margin = max(_MARGIN, (run.stop - run.start) // 3)
    low, high = max(run.start - margin, 0), min(run.stop + margin, first + len(x))
    if not x.size or len(x) - (high - low) < _MARGIN:
        return run
    near = slice(low - first, high - first)
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    moments = [_running_moments(channel, order, near) for channel in x.T for order in _ORDERS]

    # A long stretch is placed on a coarse grid first, and then on finer ones.
    ranges, step = [(low, run.stop - 1), (run.start + 1, high)], 0
    while step != 1:
        step = max(b - a for a, b in ranges) // _EDGES + 1
        starts, stops = np.meshgrid(*(np.r_[a:b:step, b] for a, b in ranges))
        starts, stops = starts[starts < stops], stops[starts < stops]
        each = [_gain(sums[stops - low] - sums[starts - low]) for sums in moments]
        gains = np.sum(each, axis=0) / len(_ORDERS)
        best = _best_overlap(starts, stops, gains)
        ranges = [(max(edge - 2 * step, low), min(edge + 2 * step, high)) for edge in best]
    return slice(*best) if gains.max() > _CLEAR else run


def _running_moments(x: np.ndarray, order: int, near: slice) -> np.ndarray:
    """Running sums along `near` of the outer products of `[1, lags, error]`.

    The error is that of an autoregression fitted outside `near`, where its spread is 1.
    """
    lags = sliding_window_view(np.pad(x, (order, 0), "reflect"), order + 1)[:, :-1]
    design = np.c_[np.ones(len(x)), lags]
    outside = np.delete(design, near, axis=0)
    gram = outside.T @ outside + np.eye(order + 1)
    errors = x - design @ np.linalg.solve(gram, outside.T @ np.delete(x, near))
    size = np.hypot(np.delete(errors, near).std(), _LEAST_ERROR)
    rows = np.c_[design, errors / size][near]
    products = rows[:, :, None] * rows[:, None]
    products[:, -1, -1] += (_LEAST_ERROR / size) ** 2
    return np.cumsum(np.concatenate([0 * products[:1], products]), axis=0)


def _gain(moments: np.ndarray) -> np.ndarray:
    """The log Bayes factor of each stretch having its own weights and noise."""
    count, squares, products = moments[:, 0, 0], moments[:, -1, -1], moments[:, :-1, -1]
    precisions = np.r_[1, np.full(products.shape[1] - 1, 1 / _LAG_VARIANCE)]
    gram = moments[:, :-1, :-1] + np.diag(precisions)[None]
    explained = (np.linalg.solve(gram, products[..., None])[..., 0] * products).sum(axis=1)
    shape, scale = _NOISE_SAMPLES / 2, _NOISE_SAMPLES * _NOISE / 2
    prior = shape * np.log(scale) - scipy.special.gammaln(shape) + np.log(precisions).sum() / 2
    shape, scale = shape + count / 2, scale + np.maximum(squares - explained, 0) / 2
    posterior = (
        shape * np.log(scale) - scipy.special.gammaln(shape) + np.linalg.slogdet(gram)[1] / 2
    )
    return prior - posterior + squares / 2


def _best_overlap(starts: np.ndarray, stops: np.ndarray, gains: np.ndarray) -> tuple[int, int]:
    """The stretch with the greatest expected intersection over union with the true one.

    The single likeliest stretch is often just the oddest two or three samples of a faint cause.
    """
    likely = np.argsort(-gains, kind="stable")[:_LIKELIEST]
    starts, stops, chances = starts[likely], stops[likely], np.exp(gains[likely] - gains.max())
    shared = np.minimum.outer(stops, stops) - np.maximum.outer(starts, starts)
    spanned = np.maximum.outer(stops, stops) - np.minimum.outer(starts, starts)
    best = np.argmax((np.maximum(shared, 0) / spanned) @ chances)
    return int(starts[best]), int(stops[best])
