"""The default multi-scale model: filters on a scale pyramid, pooled, under a closed-form head."""

from amsapr.pyramid.fitting import STRENGTHS
from amsapr.pyramid.scorer import PyramidScorer, fit

__all__ = ["STRENGTHS", "PyramidScorer", "fit"]
