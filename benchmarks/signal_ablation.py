"""The default model with one ingredient taken away at a time.

    python -m benchmarks.signal_ablation [ROW...]

AMS and APR are options of the estimator. The other ingredients are not, so they are patched out.
"""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any
from unittest.mock import patch

import jax
import numpy as np
from sklearn.metrics import roc_auc_score

from amsapr import MultiScaleClassifier
from amsapr.pyramid import head, levels, outline, signals
from benchmarks import signal_tasks
from benchmarks.measure import data_folder, print_table

SEEDS = 3


def blanked(measure: Callable) -> Callable:
    return lambda *arguments: 0 * measure(*arguments)


def every_other(level: levels.Level) -> levels.Level:
    return levels.Level(level.values[..., ::2], level.real[..., ::2])


def first_term_only(z: jax.Array, terms: Callable = head.terms) -> list[jax.Array]:
    first, *rest = terms(z)
    return [first, *(0 * term for term in rest)]


ROWS: dict[str, tuple[dict[str, Any], AbstractContextManager]] = {
    "The default": ({}, nullcontext()),
    "No AMS": ({"adaptive": False}, nullcontext()),
    "No APR": ({"strength": 0.0}, nullcontext()),
    "APR always": ({"strength": 10.0}, nullcontext()),
    "One scale": ({}, patch.object(signals, "_SHORTEST_LEVEL", 1e9)),
    "Halving without smoothing": ({}, patch.object(levels, "halve", every_other)),
    "Only the plain filters": ({}, patch.object(signals, "_VIEWS", signals._VIEWS[:1])),
    "No profile": ({}, patch.object(outline, "profile", blanked(outline.profile))),
    "No curve in the head": ({}, patch.object(head, "terms", first_term_only)),
    "No weighting by separation": ({}, patch.object(head, "SHARPNESS", (0.0,))),
}


def auroc(options: dict[str, Any], seed: int, task: tuple[signal_tasks.Split, ...]) -> float:
    train, test = task
    model = MultiScaleClassifier(random_state=seed, **options).fit(train.signals, train.is_positive)
    return roc_auc_score(test.is_positive, model.decision_function(test.signals))


def measure(name: str, suite: list, bursts: list) -> list[Any]:
    options, patched = ROWS[name]
    jax.clear_caches()  # compiled code would hide a patch, or outlive it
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
