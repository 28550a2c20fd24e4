"""The differentiable rule network: AND, Conv-OR and a further AND/OR layer, with binary weights."""

from amsapr.rulenet.learner import (
    Diagnostics,
    State,
    best,
    init,
    predict,
    step,
    validate,
)
from amsapr.rulenet.network import Batch, Config, Weights

__all__ = [
    "Batch",
    "Config",
    "Diagnostics",
    "State",
    "Weights",
    "best",
    "init",
    "predict",
    "step",
    "validate",
]
