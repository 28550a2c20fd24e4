"""Which labels are positive. Both learners are one-sided, so the choice matters."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from amsapr.errors import InputError, listing, notify

_NO_YES = [("0", "1"), ("-1", "1"), ("false", "true"), ("no", "yes"), ("-", "+")]
_NO_YES += [("neg", "pos"), ("negative", "positive")]
_ORDINARY = {"normal", "control", "healthy", "other", "ok", "background", "interictal"}


@dataclass(frozen=True)
class Labels:
    """The two labels that a model answers with, and the given values that count as positive."""

    negative: Any
    positive: Any
    positive_values: tuple[Any, ...]

    @classmethod
    def choose(cls, y: Any, positive: Any = None) -> "Labels":
        """`positive` names one value or several; otherwise 1 or true, else the rarer class."""
        given = checked(y)
        distinct, first_seen, counts = np.unique(given, return_index=True, return_counts=True)
        values = distinct.tolist()
        if len(values) < 2:
            raise InputError(f"the labels hold only one class, {listing(values)}; two are needed")
        if positive is None:
            positives = [_usual_positive(values, counts, first_seen)]
        else:
            positives = _named(values, np.atleast_1d(positive).tolist())
        negatives = [value for value in values if value not in positives]
        if not negatives:
            raise InputError(f"every label, {listing(values)}, is named as positive")
        if len(values) == 2:
            return cls(negatives[0], positives[0], tuple(positives))
        if not isinstance(values[0], str):
            return cls(False, True, tuple(positives))
        name = " or ".join(positives)
        return cls(negatives[0] if len(negatives) == 1 else f"not {name}", name, tuple(positives))

    def is_positive(self, y: Any) -> np.ndarray:
        distinct, inverse = np.unique(checked(y), return_inverse=True)
        wanted = set(map(_spelling, self.positive_values))
        return np.array([_spelling(value) in wanted for value in distinct.tolist()])[inverse]

    def decode(self, is_positive: np.ndarray) -> np.ndarray:
        return np.array([self.negative, self.positive])[is_positive.astype(np.intp)]


def checked(y: Any) -> np.ndarray:
    """The labels as a flat array of one type, none of them missing."""
    # Through objects, since NumPy would turn a NaN among strings into the text "nan".
    array = np.asarray(y) if hasattr(y, "__array__") else np.array(y, object)
    if array.ndim != 1:
        raise InputError(f"y should be a 1d array, one label per case; got shape {array.shape}")
    items = array.tolist()
    if missing := [value for value in set(items) if _is_missing(value)]:
        row = next(row for row, value in enumerate(items) if _is_missing(value))
        raise InputError(f"the label of row {row} is missing or infinite: {missing[0]!r}")
    return np.array(items) if array.dtype.kind in "OT" else array


def _is_missing(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return value is None or str(value) in {"nan", "inf", "-inf", "<NA>", "NaT"}


def _spelling(value: Any) -> str:
    """One spelling for 1, 1.0, "1" and "1.0", as a flag, a file and an array each give them."""
    return str(value).removesuffix(".0")


def _usual_positive(values: list[Any], counts: np.ndarray, first_seen: np.ndarray) -> Any:
    if len(values) > 2:
        continuous = any(isinstance(value, float) and value % 1 for value in values)
        raise InputError(
            f"Only binary classification is supported. The labels hold {len(values)} "
            f"{'continuous ' if continuous else ''}values, {listing(values)}: "
            "name the positive ones with `positive`"
        )
    words = [_spelling(value).lower() for value in values]
    for no, yes in _NO_YES:
        if set(words) == {no, yes}:
            return values[words.index(yes)]
    index = min(range(2), key=lambda i: (counts[i], words[i] in _ORDINARY, first_seen[i]))
    reason = "the rarer class" if counts[0] != counts[1] else "of two equal classes"
    notify(f"taking {values[index]!r}, {reason}, as positive; set `positive` to choose")
    return values[index]


def _named(values: list[Any], names: list[Any]) -> list[Any]:
    wanted = {_spelling(name) for name in names}
    if not wanted or wanted - set(map(_spelling, values)):
        raise InputError(
            f"the positive labels ({listing(names)}) must be among the labels: {listing(values)}"
        )
    return [value for value in values if _spelling(value) in wanted]
