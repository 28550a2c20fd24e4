"""Rules on signals: `python -m benchmarks.signal_rules [PART...]`.

The parts are `real`, `default` (the default model on the same splits), `planted` and `growth`; by
default all run.
"""

import tracemalloc
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from sklearn.metrics import balanced_accuracy_score

from amsapr import MultiScaleClassifier, Notice, RuleClassifier, Sequences, read
from amsapr.data.splits import folds
from benchmarks import planted_signals as planted
from benchmarks.measure import best_time, chosen_parts, data_folder, print_table
from experiments.nab import data as nab_data

SEEDS, PLANTED_SEEDS, NOISE_SEEDS = 3, 10, 100
BONN_RATE = 173.61

Fit = tuple[Sequences, Sequences, int]  # to train on, to test on, and the seed


def measured(kind: type, fits: Iterable[Fit]) -> tuple[float, list]:
    """The mean balanced accuracy, and the models."""
    scores, models = [], []
    for train, test, seed in fits:
        models.append(kind(random_state=seed).fit(train))
        scores.append(balanced_accuracy_score(test.labels, models[-1].predict(test)))
    return float(np.mean(scores)), models


def labelled(data: Sequences, is_positive: np.ndarray) -> Sequences:
    return replace(data, labels=is_positive, read_options=None)


def bonn(positive: str, negative: str) -> Iterator[Fit]:
    """Alternate files in name order. The clips have no subject ids to split by."""
    data = read(data_folder() / "bonn", rate=BONN_RATE)
    sets = np.array([label[0] for label in data.labels])
    data = labelled(data, np.isin(sets, [*positive]))[np.isin(sets, [*positive, *negative])]
    return ((data[::2], data[1::2], seed) for seed in range(SEEDS))


def cross_validation(data: Sequences, count: int) -> Iterator[Fit]:
    for seed in range(SEEDS):
        for train, test in folds(data, data.labels, count, seed=seed):
            yield data[train], data[test], seed


def tasks() -> dict[str, Iterable[Fit]]:
    skab = read(data_folder() / "skab" / "valve1", label="anomaly")
    files = nab_data.load(data_folder() / "nab").values()
    return {
        "Bonn E against the rest": bonn("E", "ABCD"),
        "Bonn C+D against A+B": bonn("CD", "AB"),
        "SKAB": cross_validation(labelled(skab, skab.labels == 1), 4),
        "NAB, mean of 12 files": (fit for data in files for fit in cross_validation(data, 2)),
    }


def real() -> None:
    rows, printed = [], []
    for task, fits in tasks().items():
        score, models = measured(RuleClassifier, fits)
        sizes = [model.rule_.size for model in models]
        guesses = sum(model.model_.scorer.is_guess for model in models)
        rows.append(
            [task, score, f"{np.mean(sizes):.1f}", max(sizes), f"{guesses} of {len(sizes)}"]
        )
        printed.append(f"{task}: {models[0].rule_}")
    print_table(["Task", "Balanced accuracy", "Mean size", "Largest", "Guesses"], rows)
    print(*printed, sep="\n")


def default() -> None:
    rows = [[task, measured(MultiScaleClassifier, fits)[0]] for task, fits in tasks().items()]
    print_table(["Task", "Default model's balanced accuracy"], rows)


def planted_causes() -> None:
    rows = []
    for cause in (planted.level, planted.spike, planted.tone, planted.pitch, planted.pair):
        for rough in (False, True):
            results = [_recovery(cause, rough, seed) for seed in range(PLANTED_SEEDS)]
            named, *means = np.mean(results, axis=0)
            noise = "drifting" if rough else "white"
            rows.append([cause.__name__, noise, f"{named * PLANTED_SEEDS:.0f}", *means])
    named = f"Named, of {PLANTED_SEEDS}"
    print_table(["Cause", "Noise", named, "Accuracy", "Cause marked", "Case marked"], rows)
    found = 0
    for seed in range(NOISE_SEEDS):
        data, _ = planted.planted(planted.nothing, seed=seed, rough=seed % 2 == 1)
        found += bool(RuleClassifier(random_state=seed).fit(data).rule_.clauses)
    print(f"With nothing planted, {found} of {NOISE_SEEDS} fits give a rule.")


def _recovery(cause: planted.Cause, rough: bool, seed: int) -> list[float]:
    train, _ = planted.planted(cause, seed=seed, rough=rough)
    test, places = planted.planted(cause, seed=PLANTED_SEEDS + seed, rough=rough)
    model, positives = RuleClassifier(random_state=seed).fit(train), np.flatnonzero(test.labels)
    marks = model.rule_.locate(test)
    return [
        planted.names_the_cause(model.rule_, places[positives[0]]),
        model.score(test),
        np.mean([planted.covered(marks[case], places[case]) for case in positives]),
        np.mean([planted.marked_share(marks[case]) for case in positives]),
    ]


def growth() -> None:
    rows = [_costs(cases, length) for cases, length in ((200, 4000), (2000, 4000), (200, 40_000))]
    print_table(["Cases × samples", "Fit, s", "Fit, MB", "Predict, s", "Predict, MB"], rows)


def _costs(cases: int, length: int) -> list[object]:
    """Warm times, and the peak of memory allocated beyond the data, with a level planted."""
    y = np.arange(cases) % 2 == 1
    x = np.random.default_rng(0).normal(size=(cases, length))
    x[y, 1000:1100] += 1.5
    model, row = RuleClassifier(random_state=0).fit(x[:40, :2000], y[:40]), []
    for work in (lambda: model.fit(x, y), lambda: model.predict(x)):
        tracemalloc.start()
        work()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        row += [f"{best_time(work, 1):.2f}", f"{peak / 1e6:.0f}"]
    return [f"{cases:,} × {length:,}", *row]


PARTS = {"real": real, "default": default, "planted": planted_causes, "growth": growth}


if __name__ == "__main__":
    warnings.simplefilter("ignore", Notice)
    for part in chosen_parts(PARTS):
        part()
