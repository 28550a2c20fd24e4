"""What the two estimators share: inputs, labels and the scikit-learn conventions."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, column_or_1d

from amsapr.data.convert import as_sequences
from amsapr.data.labels import Labels
from amsapr.data.schema import Schema
from amsapr.data.sequences import Sequences
from amsapr.errors import InputError
from amsapr.model import Model, Scorer, probability

if TYPE_CHECKING:
    from amsapr.evaluation import Evaluation
    from amsapr.report import Explanation


class SequenceClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A subclass stores its options and supplies `_learn`. All that is learnt is in `model_`."""

    positive: Any
    channels_first: bool
    random_state: Any

    @abstractmethod
    def _learn(self, data: Sequences, is_positive: np.ndarray, seed: int) -> tuple[Scorer, float]:
        """The scorer, and the log-odds above which a case is positive."""

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Learns from `X`. `y` and `groups` default to those that `read` found."""
        data, labels, is_positive = self._labelled(X, y, groups)
        schema = Schema.of(data)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        scorer, threshold = self._learn(data, is_positive, seed)
        self.model_ = Model(schema, labels, scorer, float(threshold), data.read_options)
        return self

    def _labelled(self, X: Any, y: Any, groups: Any) -> tuple[Sequences, Labels, np.ndarray]:
        """The cases with their groups, the choice of positive labels, and who has one."""
        data, positive = self._sequences(X), self.positive
        y = data.labels if y is None else y
        if y is None:
            raise InputError("fit requires y to be passed, but the target y is None")
        if positive is None and data.labels is not None and np.array_equal(y, data.labels):
            positive = (data.read_options or {}).get("positive")
        if np.asarray(y).shape[1:] == (1,):
            y = column_or_1d(y, warn=True)
        labels = Labels.choose(y, positive)
        is_positive = labels.is_positive(y)
        if groups is not None:
            data = replace(data, groups=np.asarray(groups))
        for name, column in (("labels", is_positive), ("groups", data.groups)):
            if column is not None and len(column) != len(data):
                raise InputError(f"there are {len(data)} cases but {len(column)} {name}")
        return data, labels, is_positive

    @property
    def classes_(self) -> np.ndarray:
        return np.sort(self.model_.labels.decode(np.array([False, True])))

    @property
    def positive_label_(self) -> Any:
        return self.model_.labels.positive

    @property
    def n_features_in_(self) -> int:
        """The median length of the training cases. New cases may have any length."""
        return self.model_.schema.length

    def predict(self, X: Any) -> np.ndarray:
        is_positive = self._log_odds(X) > self.model_.threshold
        return self.model_.labels.decode(is_positive)

    def predict_proba(self, X: Any) -> np.ndarray:
        """`[cases, 2]` in the order of `classes_`, at the training data's class shares."""
        log_odds = self._log_odds(X) * self._direction
        return probability(np.stack([-log_odds, log_odds], axis=1))

    def decision_function(self, X: Any) -> np.ndarray:
        """Log-odds past the threshold. As in scikit-learn, above zero means `classes_[1]`."""
        return (self._log_odds(X) - self.model_.threshold) * self._direction

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Accuracy at telling the positive labels from the rest."""
        data = self._sequences(X)
        predicted = self._log_odds(data) > self.model_.threshold
        actual = self.model_.labels.is_positive(data.labels if y is None else y)
        return float(accuracy_score(actual, predicted, sample_weight=sample_weight))

    def explain(
        self, X: Any, y: Any = None, *, evaluation: "Evaluation | None" = None
    ) -> "Explanation":
        """Why each case scored as it did; given the result of `evaluate`, how far to trust it."""
        from amsapr.report import Explanation

        check_is_fitted(self)
        return Explanation(self.model_, self._sequences(X), y, evaluation)

    @property
    def _direction(self) -> int:
        return 1 if self.classes_[1] == self.positive_label_ else -1

    def _sequences(self, X: Any) -> Sequences:
        return as_sequences(X, channels_first=self.channels_first)

    def _log_odds(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.model_.log_odds(self._sequences(X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.three_d_array = True
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags
