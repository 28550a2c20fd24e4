"""The default model's features as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from amsapr.data.convert import as_sequences, training_sequences
from amsapr.data.schema import Schema
from amsapr.learners.multiscale import signals
from amsapr.learners.multiscale.features import Features, trimmed
from amsapr.learners.multiscale.symbols import SymbolBank
from amsapr.pyramid.learner import moments

_SAMPLED_CASES = 1024


class MultiScaleFeatures(TransformerMixin, BaseEstimator):
    """The features under `MultiScaleClassifier`'s head, for any other estimator. No label is used.

    Each is standardised, and is zero where a case is too short or too empty to have it.

    Args:
        channels_first: Signals come as `[cases, channels, time]`.
        random_state: Seeds the filters.
    """

    def __init__(self, *, channels_first: bool = False, random_state: Any = None) -> None:
        self.channels_first = channels_first
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        data = training_sequences(X, channels_first=self.channels_first)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        self.schema_, data = Schema.of(data), trimmed(data)
        self.features_ = Features.fit(data, rng)
        sample = data[np.sort(rng.permutation(len(data))[:_SAMPLED_CASES])]
        self.centre_, self.spread_ = moments(np.hstack(self.features_(sample)))
        self.n_features_in_ = self.schema_.length
        return self

    def transform(self, X: Any) -> np.ndarray:
        """`[cases, features]`, in float32."""
        check_is_fitted(self)
        data = self.schema_.conform(as_sequences(X, channels_first=self.channels_first))
        return np.nan_to_num(
            (np.hstack(self.features_(trimmed(data))) - self.centre_) / self.spread_
        )

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Such as `scale4.flow.tones3.loudest`; the features of symbols are only numbered."""
        check_is_fitted(self)
        bank, scales = self.features_.bank, self.features_.scales
        if isinstance(bank, SymbolBank):
            names = bank.names()
        else:
            channels = self.schema_.channels or [f"channel{i}" for i in range(self.schema_.width)]
            names = [signals.feature_names(bank, list(channels))] * len(scales)
        pairs = zip(scales, names, strict=True)
        return np.array([f"scale{scale}.{name}" for scale, own in pairs for name in own], object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
