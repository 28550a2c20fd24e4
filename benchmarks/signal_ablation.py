"""The default model with one ingredient taken away at a time.

    python -m benchmarks.signal_ablation [ROW...]

AMS and APR are options of the estimator. For the other rows, features are blanked or a setting is
patched. The trained stage is left out; `benchmarks.subjects` has its ablation.
"""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
from sklearn.metrics import roc_auc_score

from amsapr import MultiScaleClassifier, pyramid
from amsapr.learners import multiscale
from amsapr.learners.multiscale import signals
from benchmarks import signal_tasks
from benchmarks.measure import data_folder, print_table

SEEDS = 3


def blanked(group: str | None, features: Callable = signals.features) -> AbstractContextManager:
    """The head is fitted without a group of features; with None, on the first scale alone."""

    def without(bank: pyramid.Bank, data: Any) -> Any:
        for batch, scales in features(bank, data):
            columns = signals.in_groups(bank, np.arange(scales[0].shape[1]))
            for x in scales if group else scales[1:]:
                x[:, getattr(columns, group).ravel() if group else slice(None)] = np.nan
            yield batch, scales

    return patch.object(signals, "features", without)


def configured(**settings: Any) -> AbstractContextManager:
    return patch.object(
        multiscale, "fit", partial(multiscale.fit, config=pyramid.Config(**settings))
    )


ROWS: dict[str, tuple[dict[str, Any], AbstractContextManager]] = {
    "The default": ({}, nullcontext()),
    "No AMS": ({"adaptive": False}, nullcontext()),
    "With APR, λ = 10": ({"strength": 10.0}, nullcontext()),
    "One scale": ({}, blanked(None)),
    "No profile": ({}, blanked("profile")),
    "No templates": ({}, blanked("templates")),
    "No spectrum": ({}, blanked("spectrum")),
    "No weighting by F-ratio": ({}, configured(selectivity=0.0)),
}


def auroc(options: dict[str, Any], seed: int, task: tuple[signal_tasks.Split, ...]) -> float:
    train, test = task
    model = MultiScaleClassifier(train=False, random_state=seed, **options).fit(
        train.signals, train.is_positive
    )
    return roc_auc_score(test.is_positive, model.decision_function(test.signals))


def measure(name: str, suite: list, bursts: list) -> list[Any]:
    options, patched = ROWS[name]
    with patched:
        on_suite = [np.mean([auroc(options, seed, t) for t in suite]) for seed in range(SEEDS)]
        on_bursts = np.mean([auroc(options, seed, task) for seed, task in enumerate(bursts)])
    return [name, np.mean(on_suite), np.ptp(on_suite), on_bursts]


def main(*names: str) -> None:
    suite, clips = signal_tasks.suite(data_folder()), signal_tasks.bonn_clips(data_folder())
    bursts = [signal_tasks.bursts(clips, seed) for seed in range(SEEDS)]
    rows = (measure(name, list(suite.values()), bursts) for name in names or ROWS)
    print_table(["AUROC", "Suite mean", "Its range over seeds", "`bursts`"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
