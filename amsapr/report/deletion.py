"""A check of the marks: deleting them should cost more score than deleting as much elsewhere."""

from dataclasses import dataclass, replace

import numpy as np

from amsapr.data.calibration import log_odds_of, probability
from amsapr.data.scorer import Scorer
from amsapr.data.sequences import Sequences
from amsapr.data.spans import Span


@dataclass(frozen=True)
class Deletion:
    """Mean probabilities over `cases` flagged cases, of which `share` of the steps are marked."""

    cases: int
    share: float
    intact: float
    without_marked: float
    without_random: float

    @property
    def shows_little(self) -> bool:
        return self.without_marked > 0.75 * self.intact


def marked_steps(spans: list[Span], length: int) -> np.ndarray:
    marked = np.zeros(length, bool)
    for span in spans:
        marked[max(span.start, 0) : span.stop] = True
    return marked


def deletion(
    scorer: Scorer, flagged: Sequences, evidence: list[list[Span]], ordinary: Sequences
) -> Deletion:
    """A deleted step takes the value that an ordinary case has there, so lengths stay the same.

    The random stretches are the marked ones, moved along the case by a random distance.
    """
    rng = np.random.default_rng(0)
    marks = [marked_steps(s, length) for s, length in zip(evidence, flagged.lengths, strict=True)]
    moved = [np.roll(mark, rng.integers(len(mark))) for mark in marks]
    donors = rng.integers(len(ordinary), size=len(flagged)).tolist()
    pairs = zip(flagged, donors, strict=True)
    filler = np.concatenate([np.resize(ordinary.case(d), case.shape) for case, d in pairs])
    values = flagged.values[flagged.rows()]
    starts = np.cumsum(flagged.lengths) - flagged.lengths

    def score(deleted: list[np.ndarray]) -> float:
        changed = np.where(np.concatenate(deleted)[:, None], filler, values)
        cases = replace(flagged, values=changed, starts=starts, times=None)
        return float(probability(log_odds_of(scorer.log_probabilities(cases))).mean())

    intact = float(probability(log_odds_of(scorer.log_probabilities(flagged))).mean())
    share = float(np.mean([mark.mean() for mark in marks]))
    return Deletion(len(flagged), share, intact, score(marks), score(moved))
