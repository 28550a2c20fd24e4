"""An honest estimate of a classifier, beside cheap baselines."""

from amsapr.evaluation.crossval import evaluate
from amsapr.evaluation.intervals import CannotSplit, Estimate
from amsapr.evaluation.result import Evaluation

__all__ = ["CannotSplit", "Estimate", "Evaluation", "evaluate"]
