"""The multi-scale CNN as a scikit-learn estimator."""

import dataclasses
import math
import numbers
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from amsapr import pyramid
from amsapr.data.calibration import two_classes
from amsapr.data.labels import Examples
from amsapr.data.scorer import Scorer
from amsapr.data.sequences import Sequences
from amsapr.errors import InputError, listing
from amsapr.estimators.base import SequenceClassifier

if TYPE_CHECKING:
    from amsapr.training import PaperScorer


class MultiScaleClassifier(SequenceClassifier):
    """The most accurate model, for signals and for symbols. It needs no tuning.

    Args:
        network: "pyramid", the default model, or "paper", the published network and training.
        adaptive: AMS. Without it the pyramid weighs its scales equally, and the paper's network
            uses only its first.
        strength: APR's λ; 0 turns it off. By default the pyramid picks it on held-out cases.
        paper_options: For the paper's network, fields of `amsapr.training.Options`.
        positive: The label or labels to tell from all the rest. Of two labels it is by default 1,
            true or the rarer; more labels are by default one class each.
        negative: The ordinary class. Alarms and explanations speak of the others.
        channels_first: Signals come as `[cases, channels, time]`.
        random_state: Seeds the filters and the folds.

    Attributes:
        scales_: The scales, in samples; for symbols, the widest word of each.
        scale_probabilities_: How much AMS found each scale to matter; they sum to 1.
    """

    def __init__(
        self,
        *,
        network: str = "pyramid",
        adaptive: bool = True,
        strength: float | None = None,
        paper_options: dict[str, Any] | None = None,
        positive: Any = None,
        negative: Any = None,
        channels_first: bool = False,
        random_state: Any = None,
    ) -> None:
        self.network = network
        self.adaptive = adaptive
        self.strength = strength
        self.paper_options = paper_options
        self.positive = positive
        self.negative = negative
        self.channels_first = channels_first
        self.random_state = random_state

    @property
    def scales_(self) -> np.ndarray:
        return self._scorer.scales

    @property
    def scale_probabilities_(self) -> np.ndarray:
        return self._scorer.scale_probabilities

    def stretch_scores(self, X: Any) -> list[np.ndarray]:
        """For each case, `[time, channels]`: what every step adds to the positive log-odds."""
        scorer = self._scorer
        if not isinstance(scorer, pyramid.PyramidScorer):
            raise InputError("the paper's network scores whole windows only; use `explain`")
        return scorer.stretch_scores(self.model_.schema.conform(self._sequences(X)))

    @property
    def _scorer(self) -> "pyramid.PyramidScorer | PaperScorer":
        check_is_fitted(self)
        return self.model_.scorer  # type: ignore[return-value]

    def _learn(self, examples: Examples, seed: int) -> tuple[Scorer, np.ndarray]:
        if len(examples.labels.classes) > 2:
            raise InputError("name the positive labels with `positive`")
        scorer, threshold = self._learn_two(examples.data, examples.y > 0, seed)
        return scorer, two_classes(threshold)

    def _learn_two(
        self, data: Sequences, is_positive: np.ndarray, seed: int
    ) -> tuple[Scorer, float]:
        strength = self.strength
        if strength is not None and not (
            isinstance(strength, numbers.Real) and 0 <= strength < math.inf
        ):
            raise InputError(f"`strength` must be a number from 0, or None; got {strength!r}")
        if self.network == "paper":
            return self._learn_as_published(data, is_positive, seed)
        if self.network != "pyramid":
            raise InputError(f"`network` must be 'pyramid' or 'paper', got {self.network!r}")
        if self.paper_options:
            raise InputError("`paper_options` needs network='paper'")
        strengths = pyramid.STRENGTHS if strength is None else (float(strength),)
        return pyramid.fit(data, is_positive, seed, adaptive=self.adaptive, strengths=strengths)

    def _learn_as_published(
        self, data: Sequences, is_positive: np.ndarray, seed: int
    ) -> tuple[Scorer, float]:
        from amsapr import training  # Flax is slow to import, and the default does without it

        given: dict[str, Any] = {"adaptive": self.adaptive, **(self.paper_options or {})}
        if self.strength is not None:
            given["strength"] = self.strength
        known = [field.name for field in dataclasses.fields(training.Options)]
        if unknown := [name for name in given if name not in known]:
            raise InputError(
                f"`paper_options` has no {listing(unknown)}; it has {listing(known, 20)}"
            )
        return training.fit(data, is_positive, seed, training.Options(**given))
