"""A check of the marks: deleting them should cost more score than deleting as much elsewhere."""

from dataclasses import dataclass, replace

import numpy as np

from amsapr.data.scorer import Scorer
from amsapr.data.sequences import Sequences
from amsapr.data.spans import Span, marked_steps
from amsapr.rules.pieces import packed


@dataclass(frozen=True)
class Deletion:
    """Of `cases` flagged cases, `spread` are marked whole, which leaves nothing to compare.

    The share marked and the probabilities are means over the others, unless there are none.
    """

    cases: int
    spread: int
    share: float
    intact: float
    without_marked: float
    without_random: float

    @property
    def shows_little(self) -> bool:
        return self.without_marked > 0.75 * self.intact


def deletion(
    scorer: Scorer,
    flagged: Sequences,
    targets: np.ndarray,
    evidence: list[list[Span]],
    donors: Sequences,
) -> Deletion:
    """A deleted step takes the value that its case's donor has there, so lengths stay the same.

    The random stretches are the marked ones, moved along the case by a random distance.
    """
    rng = np.random.default_rng(0)
    marks = [marked_steps(s, length) for s, length in zip(evidence, flagged.lengths, strict=True)]
    moved = [np.roll(mark, rng.integers(len(mark))) for mark in marks]
    pairs = zip(flagged, donors, strict=True)
    filler = np.concatenate([np.resize(donor, case.shape) for case, donor in pairs])
    intact = packed(flagged)

    is_spread = np.array([mark.all() for mark in marks])
    counted = ~is_spread | is_spread.all()

    def score(deleted: np.ndarray) -> float:
        cases = replace(intact, values=np.where(deleted[:, None], filler, intact.values))
        scores = scorer.log_probabilities(cases)[np.arange(len(cases)), targets]
        return float(np.exp(scores[counted]).mean())

    share = float(np.mean([mark.mean() for mark in marks], where=counted))
    masks = np.zeros(len(filler), bool), np.concatenate(marks), np.concatenate(moved)
    return Deletion(len(flagged), int(is_spread.sum()), share, *map(score, masks))
