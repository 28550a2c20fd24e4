"""Cross-validation within each subject, λ chosen on it, and ensembles of its models."""

import csv
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from amsapr.data.calibration import probability
from amsapr.training import Options
from experiments.common import figures, journal
from experiments.common.fits import TITLES, Fit, Record, Task
from experiments.common.tables import markdown, with_mean

# For each (task, method), the records of its folds.
Chosen = dict[tuple[str, str], list[Record]]


def mean_ensemble(folds: list[Record]) -> np.ndarray:
    return probability(np.array([fold["test_log_odds"] for fold in folds])).mean(axis=0)


def best_fold(folds: list[Record]) -> np.ndarray:
    """The paper's "max ensemble"."""
    return mean_ensemble([max(folds, key=lambda fold: _merit([fold]))])


ENSEMBLES = {"mean": mean_ensemble, "best_fold": best_fold}


def run(
    tasks: Sequence[Task],
    methods: Sequence[str],
    options: Options,
    folder: Path,
    *,
    strengths: Sequence[float],
    folds: int,
    seed: int,
) -> str:
    """Writes all results to `folder` and returns the report."""
    fits = [
        Fit.of(fold, method, replace(options, strength=strength))
        for task in tasks
        for fold in task.folds(folds, seed)
        for method in methods
        for strength in (strengths if method in ("apr", "ams_apr") else [0.0])
    ]
    records = journal.complete(fits, folder, lambda fit: fit.run(checkpoints=folder / "unfinished"))
    chosen = choose_strengths(records)
    # The scale figure shows the chosen λ, and the Gram figure the whole grid.
    shown = [r for r in records if r["method"] != "ams_apr" or r in chosen[r["task"], "ams_apr"]]
    figures.draw(shown, options.scales, folder)
    report = "\n".join([*_tables(tasks, methods, chosen), *_submit(tasks, methods, chosen, folder)])
    (folder / "report.md").write_text(report, encoding="utf-8")
    return report


def choose_strengths(records: list[Record]) -> Chosen:
    """For each task and method, the folds of the λ that did best on validation data."""
    grid: dict[tuple[str, str], dict[float, list[Record]]] = {}
    for record in records:
        by_strength = grid.setdefault((record["task"], record["method"]), {})
        by_strength.setdefault(record["strength"], []).append(record)
    return {key: max(by_strength.values(), key=_merit) for key, by_strength in grid.items()}


def _merit(folds: list[Record]) -> tuple[float, ...]:
    """Mean validation AUROC; balanced accuracy breaks ties."""
    scores = [[fold["auroc"], fold["balanced_accuracy"]] for fold in folds]
    return tuple(np.mean(scores, axis=0).round(9).tolist())


def _tables(tasks: Sequence[Task], methods: Sequence[str], chosen: Chosen) -> Iterator[str]:
    def table(
        tasks: Sequence[Task], methods: Sequence[str], cell: Callable[[Task, list[Record]], object]
    ) -> pd.DataFrame:
        rows = [[cell(task, chosen[task.name, method]) for method in methods] for task in tasks]
        return pd.DataFrame(rows, [task.name for task in tasks], list(methods))

    validation = table(tasks, methods, lambda _, folds: _merit(folds)[0])
    title = "Validation AUROC (flattered: these clips also chose λ and when to stop)"
    yield markdown(title, with_mean(validation))
    if tuned := [method for method in methods if method in ("apr", "ams_apr")]:
        yield markdown("Chosen λ", table(tasks, tuned, lambda _, f: f"{f[0]['strength']:g}"))
    if labelled := [task for task in tasks if task.test and task.test.labels is not None]:
        for name, merge in ENSEMBLES.items():

            def auroc(task: Task, folds: list[Record], merge: Callable = merge) -> float:
                return roc_auc_score(task.test and task.test.labels, merge(folds))

            title = f"Test AUROC, {name.replace('_', '-')} ensemble"
            yield markdown(title, with_mean(table(labelled, methods, auroc)))


def _submit(
    tasks: Sequence[Task], methods: Sequence[str], chosen: Chosen, folder: Path
) -> Iterator[str]:
    tested = [(task.name, task.test) for task in tasks if task.test]
    if not tested:
        return
    (folder / "submissions").mkdir(exist_ok=True)
    for method in methods:
        for ensemble, merge in ENSEMBLES.items():
            with (folder / "submissions" / f"{method}_{ensemble}.csv").open(
                "w", newline=""
            ) as file:
                writer = csv.writer(file, lineterminator="\n")
                writer.writerow(["clip", "preictal"])
                for name, test in tested:
                    scores = merge(chosen[name, method]).tolist()
                    writer.writerows((test.name(i), score) for i, score in enumerate(scores))
    best = max(methods, key=lambda m: _merit([f for task in tasks for f in chosen[task.name, m]]))
    shutil.copyfile(folder / "submissions" / f"{best}_mean.csv", folder / "submission.csv")
    yield f"submission.csv is the mean ensemble of the best method in validation: {TITLES[best]}.\n"
