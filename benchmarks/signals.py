"""The default model beside MiniRocket, MultiRocket and QUANT: `python -m benchmarks.signals`."""

import os
from collections.abc import Callable

import numpy as np
import pandas as pd
from absl import app, flags
from aeon.classification.convolution_based import MiniRocketClassifier, MultiRocketClassifier
from aeon.classification.interval_based import QUANTClassifier
from scipy.ndimage import uniform_filter1d
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from amsapr import MultiScaleClassifier
from benchmarks import signal_tasks
from benchmarks.measure import data_folder, print_table, timed
from benchmarks.signal_tasks import BURST, Split

SEEDS = flags.DEFINE_integer("signal_seeds", 3, "Seeds for each model.")
PEERS = flags.DEFINE_list("signal_peers", "MiniRocket,MultiRocket,QUANT", "Which to run.")
CORES = os.cpu_count()
STRETCHES = (1, 128, BURST)  # in samples

Scores = Callable[[np.ndarray], np.ndarray]  # above zero for a positive


def ours(train: Split, seed: int) -> Scores:
    model = MultiScaleClassifier(random_state=seed)
    return model.fit(train.signals, train.is_positive).decision_function


def rocket(kind: type) -> Callable[[Split, int], Scores]:
    def fit(train: Split, seed: int) -> Scores:
        model = kind(random_state=seed, n_jobs=CORES).fit(_aeon(train.signals), train.is_positive)
        # Its probabilities are only 0 or 1, so rank by the ridge scores.
        return lambda signals: model.pipeline_.decision_function(_aeon(signals))

    return fit


def quant(train: Split, seed: int) -> Scores:
    # QUANT's own forest, given every core.
    forest = ExtraTreesClassifier(200, max_features=0.1, criterion="entropy", n_jobs=CORES)
    model = QUANTClassifier(estimator=forest, random_state=seed)
    model.fit(_aeon(train.signals), train.is_positive)
    return lambda signals: model.predict_proba(_aeon(signals))[:, 1] - 0.5


MODELS = {
    "amsapr": ours,
    "MiniRocket": rocket(MiniRocketClassifier),
    "MultiRocket": rocket(MultiRocketClassifier),
    "QUANT": quant,
}


def measure(name: str, train: Split, test: Split, seed: int) -> dict[str, float]:
    score, fit_time = timed(lambda: MODELS[name](train, seed))
    scores, predict_time = timed(lambda: score(test.signals))
    return {
        "AUROC": roc_auc_score(test.is_positive, scores),
        "Balanced accuracy": balanced_accuracy_score(test.is_positive, scores > 0),
        "Fit": fit_time,
        "Predict": predict_time,
    }


def shares_located(train: Split, test: Split, seed: int) -> list[float]:
    """For each of `STRETCHES`, the positives whose top-scoring one is centred on the burst."""
    model = MultiScaleClassifier(random_state=seed).fit(train.signals, train.is_positive)
    scores = np.stack(model.stretch_scores(test.signals[test.is_positive])).sum(axis=2)
    centres = np.array([uniform_filter1d(scores, size).argmax(axis=1) for size in STRETCHES])
    offsets = centres - test.burst_starts[test.is_positive]
    return np.mean((offsets >= 0) & (offsets < BURST), axis=1).tolist()


def main(_: list[str]) -> None:
    suite, clips = signal_tasks.suite(data_folder()), signal_tasks.bonn_clips(data_folder())
    records, located = [], []
    for seed in range(SEEDS.value):
        bursts = signal_tasks.bursts(clips, seed)
        for task, (train, test) in {**suite, "bursts": bursts}.items():
            for name in ("amsapr", *PEERS.value):
                result = measure(name, train, test, seed)
                records.append({"task": task, "model": name, "seed": seed, **result})
        located.append(shares_located(*bursts, seed))
        report(pd.DataFrame(records), list(suite))
        print_table(["Samples in a stretch", *STRETCHES], [["On the burst", *np.mean(located, 0)]])


def report(results: pd.DataFrame, suite: list[str]) -> None:
    print(f"After {results['seed'].nunique()} seeds")
    for metric in ("AUROC", "Balanced accuracy"):
        table = results.pivot_table(metric, "task", "model", sort=False)
        table.loc["**Suite mean**"] = table.loc[suite].mean()
        print_table([metric, *table.columns], table.reset_index().to_numpy().tolist())
    totals = results[results["task"].isin(suite)].groupby(["seed", "model"], sort=False)
    seconds = totals[["Fit", "Predict"]].sum()
    rows = [
        [f"{step}, seed {seed}", *(f"{value:.1f}" for value in seconds.loc[seed, step])]
        for seed in results["seed"].unique()
        for step in ("Fit", "Predict")
    ]
    print_table(["Seconds over the suite; seed 0 compiles", "amsapr", *PEERS.value], rows)


def _aeon(signals: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(signals.transpose(0, 2, 1))


if __name__ == "__main__":
    app.run(main)
