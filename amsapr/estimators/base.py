"""What the two estimators share: inputs, labels and the scikit-learn conventions."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, column_or_1d

from amsapr.data.convert import as_sequences, training_sequences
from amsapr.data.labels import Examples, examples_of
from amsapr.data.paging import choose_paging
from amsapr.data.schema import Schema
from amsapr.data.scorer import Learnt
from amsapr.data.sequences import Sequences
from amsapr.data.units import with_units
from amsapr.model import Model

if TYPE_CHECKING:
    from amsapr.evaluation import Evaluation
    from amsapr.report import Explanation


class SequenceClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A subclass stores its options and supplies `_learn`. All that is learnt is in `model_`."""

    positive: Any
    negative: Any
    channels_first: bool
    random_state: Any

    @abstractmethod
    def _learn(self, examples: Examples, seed: int) -> Learnt:
        """Fits a scorer."""

    def fit(self, X: Any, y: Any = None, groups: Any = None, sample_weight: Any = None) -> Self:
        """Learns from `X`. `y` and `groups` default to those that `read` found."""
        if np.asarray(y).shape[1:] == (1,):
            y = column_or_1d(y, warn=True)
        named = {"positive": self.positive, "negative": self.negative}
        data = training_sequences(X, channels_first=self.channels_first)
        examples = examples_of(data, y, groups, sample_weight, **named)
        schema = Schema.of(examples.data)
        examples = replace(examples, data=with_units(examples.data, examples.y))
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        scorer, offsets, held_out, _ = Learnt(*self._learn(examples, seed))
        schema = schema.relying_on(scorer.used_channels(schema.channels))
        model = Model(schema, examples.labels, scorer, offsets, data.read_options)
        if held_out is not None:
            model = replace(model, paging=choose_paging(examples, held_out, model.threshold))
        self.model_ = model
        return self

    @property
    def classes_(self) -> np.ndarray:
        return np.sort(self.model_.labels.classes)

    @property
    def positive_label_(self) -> Any:
        """The positive one of two classes; None with more."""
        return self.model_.labels.positive

    @property
    def n_features_in_(self) -> int:
        """The median length of the training cases. New cases may have any length."""
        return self.model_.schema.length

    def predict(self, X: Any) -> np.ndarray:
        y = self._decide(X)
        return self.model_.labels.decode(y)

    def predict_proba(self, X: Any) -> np.ndarray:
        """`[cases, classes]` in the order of `classes_`, at the training data's class shares."""
        return np.exp(self._sorted(self._log_probabilities(X)))

    def decision_function(self, X: Any) -> np.ndarray:
        """`[cases, classes]`, highest for the class predicted.

        Two classes give `[cases]`, the log-odds past the threshold: as in scikit-learn, above zero
        means `classes_[1]`.
        """
        margins = self._sorted(self._log_probabilities(X) - self.model_.offsets)
        return margins[:, 1] - margins[:, 0] if margins.shape[1] == 2 else margins

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Accuracy; with `positive`, at telling those labels from the rest."""
        data = self._sequences(X)
        predicted = self._decide(data)
        actual = self.model_.labels.encode(data.labels if y is None else y)
        return float(accuracy_score(actual, predicted, sample_weight=sample_weight))

    def unlike_training(self, X: Any) -> list[dict[str, str]]:
        """For each case, the channels that are unlike the training data, and how."""
        check_is_fitted(self)
        return self.model_.schema.unlike_training(self._sequences(X))

    def explain(
        self, X: Any, y: Any = None, *, evaluation: "Evaluation | None" = None
    ) -> "Explanation":
        """Why each case scored as it did; given the result of `evaluate`, how far to trust it."""
        from amsapr.report import Explanation

        check_is_fitted(self)
        return Explanation(self.model_, self._sequences(X), y, evaluation)

    def _sequences(self, X: Any) -> Sequences:
        return as_sequences(X, channels_first=self.channels_first)

    def _log_probabilities(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.model_.log_probabilities(self._sequences(X))

    def _decide(self, X: Any) -> np.ndarray:
        log_probabilities = self._log_probabilities(X)
        return self.model_.decide(log_probabilities)

    def _sorted(self, by_class: np.ndarray) -> np.ndarray:
        """Columns in the order of `classes_`."""
        return by_class[:, np.argsort(self.model_.labels.classes)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags
