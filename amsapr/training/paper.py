"""The name under which storage still looks for the paper's scorer."""

from amsapr.learners.paper import PaperScorer, fit

__all__ = ["PaperScorer", "fit"]
PaperScorer.__module__ = __name__
