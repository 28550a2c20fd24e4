"""Find what the positives have in common."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from amsapr.data.sequences import Sequences
    from amsapr.errors import InputError, Notice
    from amsapr.estimators.features import MultiScaleFeatures
    from amsapr.estimators.multiscale import MultiScaleClassifier
    from amsapr.estimators.rule import RuleClassifier
    from amsapr.evaluation import evaluate
    from amsapr.readers import read
    from amsapr.rules import Rule
    from amsapr.rules.scorecard import Scorecard
    from amsapr.scanning import Monitor
    from amsapr.storage import load, save

__all__ = [
    "InputError",
    "Monitor",
    "MultiScaleClassifier",
    "MultiScaleFeatures",
    "Notice",
    "Rule",
    "RuleClassifier",
    "Scorecard",
    "Sequences",
    "evaluate",
    "load",
    "read",
    "save",
]

# Loaded on first use: JAX and scikit-learn are slow to import, and rules need neither.
_HOMES = {
    "InputError": "errors",
    "Monitor": "scanning",
    "MultiScaleClassifier": "estimators.multiscale",
    "MultiScaleFeatures": "estimators.features",
    "Notice": "errors",
    "Rule": "rules",
    "RuleClassifier": "estimators.rule",
    "Scorecard": "rules.scorecard",
    "Sequences": "data.sequences",
    "evaluate": "evaluation",
    "load": "storage",
    "read": "readers",
    "save": "storage",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'amsapr' has no attribute {name!r}")
    return getattr(importlib.import_module(f"amsapr.{_HOMES[name]}"), name)
