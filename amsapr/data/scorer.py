"""What every learner leaves behind."""

from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.data.spans import Span


class Scorer(Protocol):
    """Classes go by their numbers in `Labels`. `data` has already passed `Schema.conform`."""

    def log_probabilities(self, data: Sequences) -> np.ndarray:
        """`[cases, classes]`, at the training data's class shares."""

    def evidence(self, data: Sequences, target: int = 1) -> list[list[Span]]:
        """For each case the stretches that speak for class `target`, strongest first."""

    def used_channels(self, channels: tuple[str, ...] | None) -> set[int]:
        """The numbers of the channels whose failure would change an answer, given their names."""

    def dump(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """All that `restore` needs, as JSON values and numeric arrays."""

    @classmethod
    def restore(cls, settings: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self: ...


class Learnt(NamedTuple):
    """What a learner returns.

    Attributes:
        offsets: `[classes]`, for `Model`.
        held_out: `[cases]` log-odds against class 0, from fits without them; NaN where unknown.
        loss: Their cross-entropy with the classes weighed equally; infinite if not measured.
    """

    scorer: Scorer
    offsets: np.ndarray
    held_out: np.ndarray | None = None
    loss: float = np.inf
