"""An honest estimate of a classifier, beside cheap baselines."""

from amsapr.evaluation.crossval import evaluate
from amsapr.evaluation.metrics import Estimate
from amsapr.evaluation.result import Evaluation

__all__ = ["Estimate", "Evaluation", "evaluate"]
