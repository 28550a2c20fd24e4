"""From labels as users give them to numbered classes, and back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.errors import InputError, listing, notify

MAX_CLASSES = 1000
_FEW_CLASSES = 20
_NO_YES = [("0", "1"), ("-1", "1"), ("false", "true"), ("no", "yes"), ("-", "+")]
_NO_YES += [("neg", "pos"), ("negative", "positive")]
_ORDINARY = {"normal", "control", "healthy", "other", "ok", "background", "interictal"}


@dataclass(frozen=True)
class Labels:
    """What a model answers with.

    Attributes:
        classes: The answers, by number. Of two, 0 is the negative one and 1 the positive.
        has_ordinary: Class 0 is the ordinary one. Of two classes it always is.
        positive_values: With two classes, the given labels that count as positive.
    """

    classes: tuple[Any, ...]
    has_ordinary: bool = True
    positive_values: tuple[Any, ...] = ()

    @classmethod
    def choose(cls, y: Any, positive: Any = None, negative: Any = None) -> "Labels":
        """One class a label, unless `positive` names one label or several to tell from the rest.

        Of two labels, the positive one is by default 1 or true, else the rarer.
        """
        distinct, first_seen, counts = np.unique(checked(y), return_index=True, return_counts=True)
        values = distinct.tolist()
        if len(values) < 2:
            raise InputError(f"the labels hold only one class, {listing(values)}; two are needed")
        ordinary = [] if negative is None else _named(values, negative, "negative")
        if len(ordinary) > 1:
            raise InputError(f"`negative` names one ordinary class, got {listing(ordinary)}")
        others = [value for value in values if value not in ordinary]
        if positive is not None:
            return cls._against_the_rest(values, _named(values, positive, "positive"), ordinary)
        if len(values) > 2:
            _check_are_classes(values, counts)
            return cls((*ordinary, *others), has_ordinary=bool(ordinary))
        positives = others if ordinary else [_usual_positive(values, counts, first_seen)]
        return cls._against_the_rest(values, positives, ordinary)

    @classmethod
    def _against_the_rest(cls, values: list, positives: list, ordinary: list) -> "Labels":
        negatives = [value for value in values if value not in positives]
        if not negatives:
            raise InputError(f"every label, {listing(values)}, is named as positive")
        if ordinary and ordinary != negatives:
            raise InputError(
                f"with `positive`, all other labels are negative ({listing(negatives)}), but "
                f"`negative` is {listing(ordinary)}; give one of the two options"
            )
        if len(values) == 2:
            classes = negatives[0], positives[0]
        elif isinstance(values[0], str):
            name = " or ".join(positives)
            classes = negatives[0] if len(negatives) == 1 else f"not {name}", name
        else:
            classes = False, True
        return cls(classes, positive_values=tuple(positives))

    @property
    def negative(self) -> Any:
        """The ordinary class, or None."""
        return self.classes[0] if self.has_ordinary else None

    @property
    def positive(self) -> Any:
        """The positive one of two classes; None with more."""
        return self.classes[1] if len(self.classes) == 2 else None

    def encode(self, y: Any) -> np.ndarray:
        """Each label's class. An unknown label is negative among two classes, and -1 among more."""
        if len(self.classes) == 2:
            numbers, unknown = {spelling(value): 1 for value in self.positive_values}, 0
        else:
            numbers, unknown = {spelling(value): k for k, value in enumerate(self.classes)}, -1
        distinct, inverse = np.unique(checked(y), return_inverse=True)
        known = [numbers.get(spelling(value), unknown) for value in distinct.tolist()]
        return np.array(known, np.int64)[inverse]

    def decode(self, y: np.ndarray) -> np.ndarray:
        return np.array(self.classes)[y.astype(np.intp)]


@dataclass(frozen=True, eq=False)
class Examples:
    """Cases to learn from, with each one's class number `y` and, if they differ, its weight."""

    data: Sequences
    labels: Labels
    y: np.ndarray
    weights: np.ndarray | None = None

    def __getitem__(self, which: Any) -> "Examples":
        weights = None if self.weights is None else self.weights[which]
        return Examples(self.data[which], self.labels, self.y[which], weights)

    @property
    def shares(self) -> np.ndarray:
        """`[classes]`, each class's part of the total weight."""
        totals = np.bincount(self.y, self.weights, len(self.labels.classes))
        return totals / totals.sum()


def examples_of(
    data: Sequences,
    y: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    *,
    positive: Any = None,
    negative: Any = None,
) -> Examples:
    """What is not given is taken from what `read` found. Cases of no weight are left out."""
    y = data.labels if y is None else y
    if y is None:
        raise InputError("fit requires y to be passed, but the target y is None")
    y = checked(y)
    if groups is not None:
        data = replace(data, groups=np.asarray(groups), units=None)
    for name, column in (("labels", y), ("groups", data.groups)):
        if column is not None and len(column) != len(data):
            raise InputError(f"there are {len(data)} cases but {len(column)} {name}")
    weights = None if sample_weight is None else _weights(sample_weight, len(data))
    if weights is not None and not weights.all():
        data, y, weights = data[weights > 0], y[weights > 0], weights[weights > 0]
    labels = Labels.choose(y, *_names_for(y, data, positive, negative))
    return Examples(data, labels, labels.encode(y), weights)


def _weights(sample_weight: Any, cases: int) -> np.ndarray:
    weights = np.asarray(sample_weight, np.float64)
    if weights.shape != (cases,):
        raise InputError(f"`sample_weight` has shape {weights.shape}; expected ({cases},)")
    if not (np.isfinite(weights).all() and weights.min() >= 0):
        raise InputError("`sample_weight` must be finite, and not negative")
    if not weights.any():
        raise InputError("`sample_weight` must hold at least one weight above zero")
    return weights


def _names_for(y: np.ndarray, data: Sequences, positive: Any, negative: Any) -> tuple[Any, Any]:
    """`positive` and `negative` in the terms of `y`.

    scikit-learn's ensembles and `cross_val_predict` pass each label's rank in place of the label.
    """
    if data.labels is not None and np.array_equal(y, data.labels):
        if positive is None and negative is None:
            options = data.read_options or {}
            return options.get("positive"), options.get("negative")
        return positive, negative
    ranks, counts = np.unique(y, return_counts=True)
    if y.dtype.kind != "i" or not np.array_equal(ranks, np.arange(len(ranks))):
        return positive, negative
    named = [name for name in (positive, negative) if name is not None]
    if named and all(_are_among(name, ranks.tolist()) for name in named):
        return positive, negative
    if data.labels is not None:
        values, own_ranks = np.unique(data.labels, return_inverse=True)
        if np.array_equal(y, own_ranks):
            own = examples_of(data, positive=positive, negative=negative).labels
            if len(own.classes) == 2:
                return np.flatnonzero(own.encode(values)), None
            return None, np.flatnonzero(own.encode(values) == 0) if own.has_ordinary else None
    if not named or (positive is not None and len(ranks) > 2):
        return positive, negative
    usual = int(np.argmax(counts))
    notify(
        f"the labels are numbers from 0, as scikit-learn's tools pass them, so {listing(named)} "
        f"cannot be found; taking the largest class, {usual}, as the ordinary one"
    )
    return None, usual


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


def spelling(value: Any) -> str:
    """One spelling for 1, 1.0, "1" and "1.0", as a flag, a file and an array each give them."""
    return str(value).removesuffix(".0")


def _check_are_classes(values: list[Any], counts: np.ndarray) -> None:
    """Refuses labels that look like a measurement or an id."""
    lone, is_many = int((counts == 1).sum()), len(values) > _FEW_CLASSES
    if isinstance(values[0], int | float):
        has_fractions = any(value % 1 for value in values)
        has_holes = values[-1] - values[0] >= len(values)
        if (has_fractions and (lone or is_many)) or (has_holes and is_many and lone):
            raise InputError(
                f"the labels look like a continuous measurement, not classes: {len(values):,} "
                f"values, {listing(values)}. Turn them into classes, or name the `positive` ones"
            )
    if len(values) > MAX_CLASSES or (is_many and 2 * lone > len(values)):
        raise InputError(
            f"the labels look like ids, not classes: {len(values):,} values for {counts.sum():,} "
            f"cases, {listing(values)}. At most {MAX_CLASSES:,} classes are learnt"
        )


def _usual_positive(values: list[Any], counts: np.ndarray, first_seen: np.ndarray) -> Any:
    words = [spelling(value).lower() for value in values]
    for no, yes in _NO_YES:
        if set(words) == {no, yes}:
            return values[words.index(yes)]
    index = min(range(2), key=lambda i: (counts[i], words[i] in _ORDINARY, first_seen[i]))
    reason = "the rarer class" if counts[0] != counts[1] else "of two equal classes"
    notify(f"taking {values[index]!r}, {reason}, as positive; set `positive` to choose")
    return values[index]


def _are_among(names: Any, values: Sequence[Any]) -> bool:
    wanted = set(map(spelling, np.atleast_1d(names).tolist()))
    return bool(wanted) and wanted <= set(map(spelling, values))


def _named(values: list[Any], names: Any, option: str) -> list[Any]:
    names = np.atleast_1d(names).tolist()
    if not _are_among(names, values):
        raise InputError(
            f"the {option} labels ({listing(names)}) must be among the labels: {listing(values)}"
        )
    wanted = set(map(spelling, names))
    return [value for value in values if spelling(value) in wanted]
