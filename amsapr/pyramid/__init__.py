"""The default model, as pure functions: filters on a scale pyramid under a closed-form head."""

from amsapr.pyramid.batch import Batch
from amsapr.pyramid.config import Config
from amsapr.pyramid.forward import apply, features
from amsapr.pyramid.learner import State, init, step, update_scales
from amsapr.pyramid.params import Bank, Head, Params

__all__ = [
    "Bank",
    "Batch",
    "Config",
    "Head",
    "Params",
    "State",
    "apply",
    "features",
    "init",
    "step",
    "update_scales",
]
