"""Training the paper's network on `Sequences`, in memory or from disk."""

from amsapr.training.encoding import Encoding
from amsapr.training.loop import Check, Run, train
from amsapr.training.options import Options
from amsapr.training.paper import PaperScorer, fit
from amsapr.training.scoring import score

__all__ = ["Check", "Encoding", "Options", "PaperScorer", "Run", "fit", "score", "train"]
