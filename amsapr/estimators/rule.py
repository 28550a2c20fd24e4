"""The rule learner as a scikit-learn estimator."""

import numbers
from typing import Any

from sklearn.utils.validation import check_is_fitted

from amsapr.data.calibration import log_odds_of
from amsapr.data.labels import Examples
from amsapr.data.scorer import Learnt
from amsapr.errors import InputError
from amsapr.estimators.base import SequenceClassifier
from amsapr.learners.rules.fitting import fit
from amsapr.learners.rules.given import grade
from amsapr.rules import Rule
from amsapr.rules.scorecard import Scorecard
from amsapr.rules.scorer import ClauseReport, RuleScorer


class RuleClassifier(SequenceClassifier):
    """Learns a short rule. The printed rule is the model: `predict` follows `rule_`.

    Args:
        rule: A rule of your own, as text or a `Rule`. It is graded on the cases, and not changed.
        max_size: The most conditions that the rule may have, as `Rule.size` counts them. For
            signals, None means 6 for each class.
        train: Whether the gradient stage may run. Without it no pattern has points.
        positive: The label or labels to tell from all the rest. Of two labels it is by default 1,
            true or the rarer; more labels are by default one class each.
        negative: The ordinary class. Alarms and explanations speak of the others.
        channels_first: Signals come as `[cases, channels, time]`.
        random_state: Seeds the network and the resampling.

    Attributes:
        rule_: The learnt `Rule`; `if false ...` when nothing beats chance.
        scorecard_: The rule with the lines that grade its scores; its text is the whole model.
        clauses_: A `ClauseReport` for each clause: held-out support, precision and stability.
    """

    def __init__(
        self,
        *,
        rule: Rule | str | None = None,
        max_size: int | None = None,
        train: bool = True,
        positive: Any = None,
        negative: Any = None,
        channels_first: bool = False,
        random_state: Any = None,
    ) -> None:
        self.rule = rule
        self.max_size = max_size
        self.train = train
        self.positive = positive
        self.negative = negative
        self.channels_first = channels_first
        self.random_state = random_state

    @property
    def rule_(self) -> Rule:
        return self._scorer.rule

    @property
    def scorecard_(self) -> Scorecard:
        return self._scorer.scorecard

    @property
    def clauses_(self) -> tuple[ClauseReport, ...]:
        return self._scorer.clauses

    @property
    def _scorer(self) -> RuleScorer:
        check_is_fitted(self)
        assert isinstance(self.model_.scorer, RuleScorer)
        return self.model_.scorer

    def _learn(self, examples: Examples, seed: int) -> Learnt:
        size = self.max_size
        if size is not None and not (isinstance(size, numbers.Integral) and size >= 1):
            raise InputError(f"`max_size` must be a whole number from 1, or None; got {size!r}")
        if self.train not in (True, False):
            raise InputError(f"`train` must be True or False; got {self.train!r}")
        if self.rule is None:
            scorer = fit(examples, max_size=size, seed=seed, train=self.train)
        elif size is None:
            scorer = grade(Rule.parse(str(self.rule)), examples, seed=seed)
        else:
            raise InputError("`max_size` limits a learnt rule; it cannot be set with `rule`")
        # Paging needs scores of windows; a rule is too short to fit its training cases much better.
        data = examples.data
        scores = log_odds_of(scorer.log_probabilities(data)) if data.windowed else None
        return Learnt(scorer, scorer.scorecard.offsets, scores)
