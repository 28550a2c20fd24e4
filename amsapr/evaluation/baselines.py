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

from amsapr.data.sequences import NO_SYMBOL, Sequences

_MOST_TRAINING_CASES = 20_000
_VALUES_AT_ONCE = 1 << 22


def baselines(
    data: Sequences, is_positive: np.ndarray, splits: list[tuple[np.ndarray, np.ndarray]]
) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each baseline's name, held-out scores and held-out answers."""
    yield "majority", np.zeros(len(data)), np.full(len(data), is_positive.mean() > 0.5)
    logistic = LogisticRegression(class_weight="balanced", max_iter=200)
    tree = DecisionTreeClassifier(
        max_leaf_nodes=8, min_weight_fraction_leaf=0.03, class_weight="balanced", random_state=0
    )
    plans: dict[str, tuple[Any, Any]] = {"length alone": (tree, data.lengths[:, None])}
    if data.is_symbolic:
        plans["symbol counts"] = logistic, _counts(data)
    else:
        plans["summary statistics"] = make_pipeline(StandardScaler(), logistic), _statistics(data)
    for name, (learner, features) in plans.items():
        scores = np.zeros(len(data))
        for train, held in splits:
            train = _thinned(train, is_positive)
            with warnings.catch_warnings(action="ignore"):
                learner.fit(features[train], is_positive[train])
            scores[held] = learner.predict_proba(features[held])[:, 1]
        # Rounding undoes the noise of class weights, which would rank cases that are all alike.
        scores = np.where(np.abs(scores - 0.5) < 1e-9, 0.5, scores)
        yield name, scores, scores > 0.5


def _thinned(train: np.ndarray, is_positive: np.ndarray) -> np.ndarray:
    classes = train[is_positive[train]], train[~is_positive[train]]
    return np.concatenate([c[:: -(-2 * len(c) // _MOST_TRAINING_CASES)] for c in classes])


def _counts(data: Sequences) -> csr_array:
    """`[cases, symbols]`, the log of one more than each count."""
    ids = data.values[data.rows()]
    case = np.broadcast_to(np.repeat(np.arange(len(data)), data.lengths)[:, None], ids.shape)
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
