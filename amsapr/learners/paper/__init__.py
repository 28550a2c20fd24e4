"""The paper's training, of its network or of a caller's own, from data to a scorer."""

from amsapr.learners.paper.fitting import fit, learn, options_from
from amsapr.learners.paper.scorer import PaperScorer

__all__ = ["PaperScorer", "fit", "learn", "options_from"]
