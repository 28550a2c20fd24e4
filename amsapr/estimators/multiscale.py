"""The multi-scale CNN as a scikit-learn estimator."""

import math
import numbers
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from amsapr import pyramid
from amsapr.data.labels import Examples, Labels, spelling
from amsapr.data.scorer import Learnt
from amsapr.errors import InputError, listing
from amsapr.estimators.base import SequenceClassifier
from amsapr.learners import multiscale

if TYPE_CHECKING:
    from amsapr.cnn.modules import Module
    from amsapr.learners.paper import PaperScorer


class MultiScaleClassifier(SequenceClassifier):
    """The most accurate model, for signals and for symbols. It needs no tuning.

    Args:
        network: "pyramid", the default model; "paper", the published network and training; or
            a Flax module of your own, trained as the paper's is.
        train: Whether the default model also trains a network, and mixes it in as far as it
            helps held-out groups. "auto" tries one from about 2,000 signals, or 250 of DNA.
        checkpoint: A folder from which a killed training of a network goes on.
        adaptive: AMS. Without it the pyramid weighs its scales equally, and the paper's network
            uses only its first. "tempo" also learns which changes of tempo the trained stage
            sees; by default they are drawn evenly.
        strength: APR's λ; 0 turns it off. By default it is on for the paper's network, and for a
            trained stage with few positives.
        paper_options: For the paper's network, fields of `amsapr.training.Options`.
        class_weight: How `predict` weighs the classes: "balanced", equally; None, as they come,
            which gives the likeliest; or a factor for each label. Probabilities are not affected.
        positive: The label or labels to tell from all the rest. Of two labels it is by default 1,
            true or the rarer; more labels are by default one class each.
        negative: The ordinary class. Alarms and explanations speak of the others.
        channels_first: Signals come as `[cases, channels, time]`.
        random_state: Seeds the filters and the folds.

    Attributes:
        scales_: The scales, in samples; for symbols, the widest word of each, and 0 for
            the measures of a whole case.
        scale_probabilities_: How much AMS found each scale to matter; they sum to 1.
        params_: For `amsapr.pyramid.apply`, with the classes in the order of `classes_`.
    """

    def __init__(
        self,
        *,
        network: "str | Module" = "pyramid",
        train: str | bool = "auto",
        checkpoint: str | None = None,
        adaptive: bool | str = True,
        strength: float | None = None,
        paper_options: dict[str, Any] | None = None,
        class_weight: str | dict[Any, float] | None = "balanced",
        positive: Any = None,
        negative: Any = None,
        channels_first: bool = False,
        random_state: Any = None,
    ) -> None:
        self.network = network
        self.train = train
        self.checkpoint = checkpoint
        self.adaptive = adaptive
        self.strength = strength
        self.paper_options = paper_options
        self.class_weight = class_weight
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

    @property
    def params_(self) -> pyramid.Params:
        scorer = self._scorer
        if not isinstance(scorer, multiscale.PyramidScorer) or scorer.words:
            raise AttributeError("only the default model of numeric signals has params_")
        head, order = scorer.params.head, np.argsort(self.model_.labels.classes)
        head = head._replace(weights=head.weights[..., order], bias=head.bias[order])
        stage = scorer.params.stage
        stage = stage and replace(stage, mixing=stage.mixing[:, order])
        return replace(scorer.params, head=head, stage=stage)

    def stretch_scores(self, X: Any, label: Any = None) -> list[np.ndarray]:
        """For each case, `[time, channels]`: what every step adds to the log-odds of a class.

        That is the class of `label`; by default the positive one of two, or else the one predicted.
        """
        scorer = self._scorer
        if not isinstance(scorer, multiscale.PyramidScorer):
            raise InputError("the paper's network scores whole windows only; use `explain`")
        labels, data = self.model_.labels, self.model_.schema.conform(self._sequences(X))
        if label is not None:
            return scorer.stretch_scores(data, _numbers_of([label], labels)[0])
        if len(labels.classes) == 2:
            return scorer.stretch_scores(data)
        y = self.model_.decide(scorer.log_probabilities(data))
        by_class = {k: iter(scorer.stretch_scores(data[y == k], k)) for k in np.unique(y)}
        return [next(by_class[k]) for k in y]

    @property
    def _scorer(self) -> "multiscale.PyramidScorer | PaperScorer":
        check_is_fitted(self)
        return self.model_.scorer  # type: ignore[return-value]

    def _learn(self, examples: Examples, seed: int) -> Learnt:
        strength = self.strength
        if strength is not None and not (
            isinstance(strength, numbers.Real) and 0 <= strength < math.inf
        ):
            raise InputError(f"`strength` must be a number from 0, or None; got {strength!r}")
        if self.adaptive not in (True, False, "tempo"):
            raise InputError(f"`adaptive` must be True, False or 'tempo'; got {self.adaptive!r}")
        offsets = self._fixed_offsets(examples.labels)
        learnt = (
            self._learn_pyramid(examples, seed)
            if self.network == "pyramid"
            else self._learn_network(examples, seed)
        )
        return learnt if offsets is None else learnt._replace(offsets=offsets)

    def _learn_pyramid(self, examples: Examples, seed: int) -> Learnt:
        if self.paper_options:
            raise InputError("`paper_options` needs network='paper'")
        strength = float(self.strength or 0)
        if self.train not in ("auto", True, False):
            raise InputError(f"`train` must be 'auto', True or False; got {self.train!r}")
        is_forced = self.train != "auto" and bool(self.train)
        closed_form = partial(multiscale.fit, adaptive=bool(self.adaptive), strength=strength)
        learnt = closed_form(examples, seed)
        if not (is_forced or (self.train and multiscale.is_worth_training(examples))):
            return learnt
        return multiscale.with_stage(
            learnt,
            examples,
            seed,
            closed_form,
            is_forced=is_forced,
            adaptive=self.adaptive,
            strength=self.strength,
            checkpoint=self.checkpoint,
        )

    def _learn_network(self, examples: Examples, seed: int) -> Learnt:
        from amsapr.learners import paper  # Flax is slow to import

        if isinstance(self.network, str) and self.network != "paper":
            raise InputError(
                f"`network` must be 'pyramid' or 'paper', or a Flax module; got {self.network!r}"
            )
        options = paper.options_from(
            self.network, bool(self.adaptive), self.strength, self.paper_options
        )
        return Learnt(*paper.learn(examples, seed, options, checkpoint=self.checkpoint))

    def _fixed_offsets(self, labels: Labels) -> np.ndarray | None:
        """Those that `class_weight` asks for; None if they are to be learnt."""
        given, weights = self.class_weight, np.ones(len(labels.classes))
        if isinstance(given, dict) and all(0 < weight < math.inf for weight in given.values()):
            weights[_numbers_of(list(given), labels)] = list(given.values())
        elif given not in ("balanced", None):
            raise InputError(
                "`class_weight` must be 'balanced', None, or a dict of factors above 0; "
                f"got {given!r}"
            )
        return None if given == "balanced" else -np.log(weights)


def _numbers_of(names: list[Any], labels: Labels) -> list[int]:
    known = list(map(spelling, labels.classes))
    if unknown := [name for name in names if spelling(name) not in known]:
        raise InputError(
            f"there is no class {listing(unknown)}; there are {listing(labels.classes)}"
        )
    return [known.index(spelling(name)) for name in names]
