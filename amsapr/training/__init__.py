"""The host loop that trains a network on `Sequences`, in memory or from disk."""

import importlib
from typing import Any

from amsapr.training.encoding import Encoding
from amsapr.training.loop import Check, Labelled, Run, train
from amsapr.training.options import Options
from amsapr.training.scoring import log_probabilities, score

__all__ = ["Check", "Encoding", "Labelled", "Options", "Run", "log_probabilities", "score", "train"]


def __getattr__(name: str) -> Any:
    """The paper's whole fit is offered here too, though it is built on this package."""
    if name not in ("fit", "PaperScorer"):
        raise AttributeError(f"module 'amsapr.training' has no attribute {name!r}")
    return getattr(importlib.import_module("amsapr.learners.paper"), name)
