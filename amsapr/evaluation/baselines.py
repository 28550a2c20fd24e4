"""Classifiers that know nothing of order or shape. A model must beat them to have found any."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from amsapr.data.sampling import thinned
from amsapr.data.sequences import NO_SYMBOL, Sequences
from amsapr.data.splits import Split

_MOST_TRAINING_CASES = 20_000
_VALUES_AT_ONCE = 1 << 22


def baselines(
    data: Sequences, y: np.ndarray, splits: list[Split]
) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each baseline's name, held-out log-probabilities and held-out answers."""
    shape = len(data), y.max() + 1
    yield "majority", np.zeros(shape), np.full(len(data), np.bincount(y).argmax())
    logistic = LogisticRegression(class_weight="balanced", max_iter=200)
    tree = DecisionTreeClassifier(
        max_leaf_nodes=4 * shape[1],
        min_weight_fraction_leaf=0.06 / shape[1],
        class_weight="balanced",
        random_state=0,
    )
    plans: dict[str, tuple[Any, Any]] = {"length alone": (tree, data.lengths[:, None])}
    if data.is_symbolic:
        plans["symbol counts"] = logistic, _counts(data)
    else:
        plans["summary statistics"] = make_pipeline(StandardScaler(), logistic), _statistics(data)
    for name, (learner, features) in plans.items():
        shares = np.zeros(shape)
        for train, held in splits:
            train = train[thinned(y[train], _MOST_TRAINING_CASES, units=data[train].units, seed=0)]
            with warnings.catch_warnings(action="ignore"):
                learner.fit(features[train], y[train])
            even = len(learner.classes_) * learner.predict_proba(features[held])
            shares[np.ix_(held, learner.classes_)] = even
        # Rounding undoes the noise of class weights, which would rank cases that are all alike.
        shares[np.abs(shares - 1) < 1e-9] = 1
        yield name, np.log(np.maximum(shares / shape[1], 1e-300)), shares.argmax(axis=1)


def _counts(data: Sequences) -> csr_array:
    """`[cases, symbols]`, the log of one more than each count."""
    ids = data.values[data.rows()]
    case = np.broadcast_to(data.row_cases()[:, None], ids.shape)
    known = ids != NO_SYMBOL
    cells = case[known].astype(np.int32), ids[known].astype(np.int32)
    shape = len(data), max(1, len(data.vocabulary or ()))
    return csr_array((np.ones(known.sum(), np.float32), cells), shape).log1p()


def _statistics(data: Sequences) -> np.ndarray:
    """`[cases, 4 * channels]`: each channel's mean, deviation, minimum and maximum."""
    width = data.values.shape[1]
    features = np.empty((len(data), 4 * width))
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        for index, batch in _equally_long(data):
            # NumPy reduces the last axis fastest, and the plain functions faster than the NaN ones.
            batch = np.ascontiguousarray(batch.transpose(0, 2, 1), np.float64)
            names = ("mean", "std", "min", "max")
            prefix = "nan" if np.isnan(batch).any() else ""
            features[index] = np.hstack([getattr(np, prefix + name)(batch, 2) for name in names])
        return np.nan_to_num(features - np.nanmedian(features, axis=0))


def _equally_long(data: Sequences) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Indices of cases of one length, and their `[cases, time, channels]` values."""
    order = np.argsort(data.lengths, kind="stable")
    for same in np.split(order, np.flatnonzero(np.diff(data.lengths[order])) + 1):
        step = max(1, _VALUES_AT_ONCE // data.case(same[0]).size)
        for index in np.split(same, np.arange(step, len(same), step)):
            yield index, np.stack(list(data[index]))
