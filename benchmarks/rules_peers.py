"""The rule learner's peers, and the features that suit them on each task of the symbol suite."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from amsapr.data.dna import COMPLEMENT


class Fitted(NamedTuple):
    """`size` counts conditions, splits or weights."""

    predict: Callable[[np.ndarray], np.ndarray]
    size: int


def ripper(x: np.ndarray, labels: np.ndarray, seed: int) -> Fitted:
    import wittgenstein

    def framed(x: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(x).add_prefix("x")

    # Its time grows with the columns, and thousands would take hours.
    kept = _most_telling(x, labels, 100) if x.dtype.kind == "f" else slice(None)
    model = wittgenstein.RIPPER(random_state=seed)
    model.fit(framed(x[:, kept]), labels.astype(int), pos_class=1)
    return Fitted(
        lambda new: np.array(model.predict(framed(new[:, kept])), bool),
        model.ruleset_.count_conds(),
    )


def tree(x: np.ndarray, labels: np.ndarray, seed: int) -> Fitted:
    model = DecisionTreeClassifier(max_leaf_nodes=16, class_weight="balanced", random_state=seed)
    return Fitted(_on_numbers(model, x, labels), model.get_n_leaves() - 1)


def logistic(x: np.ndarray, labels: np.ndarray, seed: int) -> Fitted:
    model = LogisticRegression(class_weight="balanced", max_iter=2000, random_state=seed)
    return Fitted(_on_numbers(model, x, labels), int(np.count_nonzero(model.coef_)))


def by_position(cases: Sequence[str]) -> np.ndarray:
    """`[cases, steps]` letters, which RIPPER takes as categories and the others one-hot."""
    return np.array([list(case) for case in cases])


def short_words(cases: Sequence[str]) -> np.ndarray:
    return _counted([*_words(case, 1), *_words(case, 2)] for case in cases)


def six_mers(cases: Sequence[str]) -> np.ndarray:
    """Counted on both strands."""
    other = str.maketrans(COMPLEMENT)
    return _counted(_words(case, 6) + _words(case.translate(other)[::-1], 6) for case in cases)


def _words(case: str, width: int) -> list[str]:
    return [case[start : start + width] for start in range(len(case) - width + 1)]


def _counted(bags: Iterable[Iterable[str]]) -> np.ndarray:
    return DictVectorizer(sparse=False).fit_transform(map(Counter, bags))


def _on_numbers(model: Any, x: np.ndarray, labels: np.ndarray) -> Callable[..., np.ndarray]:
    letters = np.unique(x) if x.dtype.kind == "U" else None

    def encoded(x: np.ndarray) -> np.ndarray:
        return x if letters is None else (x[:, :, None] == letters).reshape(len(x), -1)

    model.fit(encoded(x), labels)
    return lambda new: model.predict(encoded(new))


def _most_telling(x: np.ndarray, labels: np.ndarray, count: int) -> np.ndarray:
    gaps = np.abs(x[labels].mean(axis=0) - x[~labels].mean(axis=0)) / (x.std(axis=0) + 1e-9)
    return np.sort(np.argsort(-gaps, kind="stable")[:count])


PEERS = {"RIPPER": ripper, "tree": tree, "logistic": logistic}
FEATURES: dict[str, Callable[[Any], np.ndarray]] = {
    "splice EI": by_position,
    "splice IE": by_position,
    "promoters": by_position,
    "peptides": short_words,
    "CTCF": six_mers,
    "HDFS": _counted,
}
