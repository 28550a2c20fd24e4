"""The paper's learner: a CNN trained with AMS and APR, as pure jitted functions."""

from amsapr.cnn.config import Config
from amsapr.cnn.learner import (
    Losses,
    State,
    advance,
    draw,
    init,
    loss,
    scale_losses,
    step,
    update_scales,
)
from amsapr.cnn.network import Conv, Network
from amsapr.cnn.prediction import apply, log_odds, predict, window_log_probabilities
from amsapr.cnn.series import Batch, Series, pack, stack

__all__ = [
    "Batch",
    "Config",
    "Conv",
    "Losses",
    "Network",
    "Series",
    "State",
    "advance",
    "apply",
    "draw",
    "init",
    "log_odds",
    "loss",
    "pack",
    "predict",
    "scale_losses",
    "stack",
    "step",
    "update_scales",
    "window_log_probabilities",
]
