"""A fitted model of either kind. It needs no scikit-learn, and a rule model needs no JAX."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from amsapr.data.calibration import log_odds_of
from amsapr.data.labels import Labels
from amsapr.data.paging import Paging
from amsapr.data.schema import Schema
from amsapr.data.scorer import Scorer
from amsapr.data.sequences import Sequences
from amsapr.data.spans import Span


@dataclass(frozen=True, eq=False)
class Model:
    """All that prediction needs. Classes go by their numbers in `labels`.

    Attributes:
        offsets: `[classes]`. The answer is the class whose log-probability most exceeds its
            offset: zeros give the likeliest class, and log class shares weigh the classes equally.
        read_options: How the training files were read, so that new ones are read alike.
        paging: For a model of windows, when a scan should raise an alarm.
    """

    schema: Schema
    labels: Labels
    scorer: Scorer
    offsets: np.ndarray
    read_options: dict[str, Any] | None = None
    paging: Paging | None = None

    def log_probabilities(self, data: Sequences) -> np.ndarray:
        return self.scorer.log_probabilities(self.schema.conform(data))

    def decide(self, log_probabilities: np.ndarray) -> np.ndarray:
        return np.argmax(log_probabilities - self.offsets, axis=1)

    def targets(self, log_probabilities: np.ndarray) -> np.ndarray:
        """Each case's answer, or where that is the ordinary class the nearest other one."""
        first = int(self.labels.has_ordinary)
        return first + np.argmax((log_probabilities - self.offsets)[:, first:], axis=1)

    def evidence(self, data: Sequences, target: int = 1) -> list[list[Span]]:
        return self.scorer.evidence(self.schema.conform(data), target)

    def log_odds(self, data: Sequences) -> np.ndarray:
        """Against class 0; with two classes, those of the positive one."""
        return log_odds_of(self.log_probabilities(data))

    @property
    def threshold(self) -> float:
        """With two classes, a case is positive when its log-odds exceed this."""
        return float(log_odds_of(self.offsets[None])[0])

    @property
    def like(self) -> dict[str, Any]:
        """How to read files for it. One fitted on arrays has only its schema to go by."""
        schema, options = self.schema, self.read_options
        if schema.vocabulary is None:
            named = {"channels": list(schema.channels)} if schema.channels else {}
            return {"sampled": schema.rate, "length": schema.length} | (options or named)
        if options is not None:
            return options
        single = all(len(symbol) == 1 for symbol in schema.vocabulary)
        has_lower = any(symbol.islower() for symbol in schema.vocabulary)
        return {"tokens": "characters" if single else "words", "keep_case": has_lower}
