"""Fits the default model to `Sequences`, of signals or of symbols."""

from amsapr.learners.multiscale.fitting import fit
from amsapr.learners.multiscale.mixing import is_worth_training, with_stage
from amsapr.learners.multiscale.scorer import PyramidScorer

__all__ = ["PyramidScorer", "fit", "is_worth_training", "with_stage"]
