"""A fitted model of either kind. It needs no scikit-learn, and a rule model needs no JAX."""

from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np

from amsapr.data.labels import Labels
from amsapr.data.schema import Schema
from amsapr.data.sequences import Sequences


@dataclass(frozen=True)
class Span:
    """Steps `start:stop` of a case speak for the positive class, for the reason given."""

    start: int
    stop: int
    strength: float
    reason: str
    channel: int | None = None


class Scorer(Protocol):
    """What a learner leaves behind. `data` has already passed `Schema.conform`."""

    def log_odds(self, data: Sequences) -> np.ndarray:
        """`[cases]` log-odds of the positive class, at the training data's class shares."""

    def evidence(self, data: Sequences) -> list[list[Span]]:
        """For each case its marked stretches, strongest first."""

    def dump(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """All that `restore` needs, as JSON values and numeric arrays."""

    @classmethod
    def restore(cls, settings: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self: ...


@dataclass(frozen=True)
class Model:
    """All that prediction needs. A case is positive when its log-odds exceed `threshold`.

    `read_options` says how the training files were read, so that new ones are read alike.
    """

    schema: Schema
    labels: Labels
    scorer: Scorer
    threshold: float
    read_options: dict[str, Any] | None = None

    def log_odds(self, data: Sequences) -> np.ndarray:
        return self.scorer.log_odds(self.schema.conform(data))

    def evidence(self, data: Sequences) -> list[list[Span]]:
        return self.scorer.evidence(self.schema.conform(data))


def probability(log_odds: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0.0, -log_odds))
