"""Balanced accuracy on new people: `python -m benchmarks.subjects [suite] [ablation] [peers]`.

`suite` is the default model on all the data, with and without its trained stage. `ablation` is the
network alone, on samples, with AMS and APR in several designs. `peers` times it beside
MultiRocket, on samples. Each result is kept in `results/` as it comes, so a stopped run goes on.
"""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from amsapr import MultiScaleClassifier, Sequences, ams, pyramid, training
from amsapr.data import splits
from amsapr.data.convert import as_sequences
from amsapr.data.labels import Examples, examples_of
from amsapr.data.moments import centre_and_spread
from amsapr.data.sampling import thinned
from amsapr.learners.multiscale import stage
from benchmarks.measure import chosen_parts, data_folder, print_table, resumed, timed

TASKS = {"har": None, "af2017": ["A", "N", "O"], "mitbih": ["N", "S", "V"]}
# One class against the rest, with few positives. The last two played no part in any design.
ONE_SIDED = ["mitbih V", "mitbih S", "har sitting", "af2017 A", "har standing", "af2017 O"]
FEW_POSITIVES, SEEDS, ABLATION_STEPS = 30, 3, 750
PEERS_CASES = 4500, 800  # MultiRocket cannot hold all of `mitbih` in memory
DESIGNS: dict[str, dict] = {
    "Offsets and even tempos": {},
    "Offsets alone": {"scales": (1.0,), "window_share": 0.8},
    "AMS on held-out groups": {"scale_learning_rate": 1.0},
    "AMS on held-out groups, ten times as fast": {"scale_learning_rate": 10.0},
    "AMS on the training series": {"scale_learning_rate": 1.0, "scales_on_validation": False},
    "APR as published, λ = 10": {"penalty": "variance", "strength": 10.0},
    "APR as a contrast, λ = 0.2": {"strength": 0.2},
}


@cache
def task(name: str) -> tuple[Sequences, Sequences]:
    """The training and test people."""
    file = np.load(data_folder() / "subjects" / f"{name}.npz")
    y, data = file["y"], as_sequences(file["X"])
    lengths = np.minimum(file["length"], data.lengths) if "length" in file else data.lengths
    data = replace(data, lengths=lengths, labels=y, groups=file["groups"])
    is_training = file["split"] == "train" if "split" in file else np.arange(len(y)) % 2 == 0
    is_used = np.isin(y, TASKS[name] or y)
    return data[is_used & is_training], data[is_used & ~is_training]


def whole_model(name: str, model: str, seed: int, is_sampled: bool) -> dict[str, float]:
    train, test = task(name)
    if is_sampled:
        train, test = (_sample(name, side, seed, PEERS_CASES[side]).data for side in (0, 1))
    if model.endswith("Rocket"):
        answers, seconds = timed(lambda: _rocket(model, train, test, seed))
        return {"accuracy": balanced_accuracy_score(test.labels, answers), "seconds": seconds}
    estimator = MultiScaleClassifier(train=model == "Default" and "auto", random_state=seed)
    answers, seconds = timed(lambda: estimator.fit(train).predict(test))
    return {
        "accuracy": balanced_accuracy_score(test.labels, answers),
        "seconds": seconds,
        "network's share": estimator.model_.scorer.network_share,
    }


def network_alone(name: str, design: str, seed: int) -> dict[str, object]:
    train, test = (_sample(name, side, seed, (8000, 1500)[side]) for side in (0, 1))
    inside, held = (train[side] for side in splits.folds(train.data, train.y, 5, seed=seed)[0])
    changes = {"steps": ABLATION_STEPS, "check_every": ABLATION_STEPS} | DESIGNS[design]
    share = changes.pop("window_share", None)
    options = stage.sized_for(replace(stage.OPTIONS, **changes), train)
    options = replace(options, window=int(share * options.window)) if share else options
    centre, spread = centre_and_spread(train.data, np.random.default_rng(seed))
    bank = pyramid.Bank(centre, spread, np.empty(0), np.empty(0))
    state, _ = stage.train(options, bank, inside, held[thinned(held.y, 300, seed=seed)], seed)
    encoding = stage.PlacedEncoding(centre, 1 / spread)
    scores = training.log_probabilities(options, encoding, [state], test.data)[0]
    return {
        "accuracy": balanced_accuracy_score(test.y, scores.argmax(axis=1)),
        "AUROC": roc_auc_score(np.eye(scores.shape[1])[test.y], scores),
        "P": ams.probabilities(state.phi, options.temperature).tolist(),
    }


def _sample(name: str, side: int, seed: int, most: int) -> Examples:
    base, _, positive = name.partition(" ")
    examples = examples_of(task(base)[side], positive=positive or None)
    units = np.unique(examples.data.groups, return_inverse=True)[1]
    examples = replace(examples, data=replace(examples.data, units=units))
    examples = examples[thinned(examples.y, most, units=units, seed=seed)]
    if positive and not side:
        spare = np.random.default_rng(seed).permutation(np.flatnonzero(examples.y))[FEW_POSITIVES:]
        return examples[np.setdiff1d(np.arange(len(examples.y)), spare)]
    return examples


def _rocket(model: str, train: Sequences, test: Sequences, seed: int) -> np.ndarray:
    from aeon.classification import convolution_based

    def array(data: Sequences) -> np.ndarray:
        rows = data.starts[:, None] + np.arange(data.lengths.max())
        return np.ascontiguousarray(data.values[rows].swapaxes(1, 2), np.float32)

    kind = getattr(convolution_based, f"{model}Classifier")
    peer = kind(class_weight="balanced", n_jobs=os.cpu_count(), random_state=seed)
    return peer.fit(array(train), train.labels).predict(array(test))


def compare(*models: str, is_sampled: bool = False) -> None:
    jobs = [
        {"name": name, "model": model, "seed": 0, "is_sampled": is_sampled}
        for name in TASKS
        for model in models
    ]
    results = pd.DataFrame(resumed(Path("results/subjects.jsonl"), jobs, whole_model))
    for figure in results.columns[4:]:
        _print(results, figure, "model")


def ablation() -> None:
    jobs = [
        {"name": name, "design": design, "seed": seed}
        for name in [*ONE_SIDED, *TASKS]
        for design in DESIGNS
        for seed in range(SEEDS)
        if name in TASKS or design.startswith(("APR", "Offsets and"))
    ]
    results = pd.DataFrame(resumed(Path("results/stage.jsonl"), jobs, network_alone))
    for figure in ("accuracy", "AUROC"):
        _print(results, figure, "design")


def _print(results: pd.DataFrame, figure: str, rows: str) -> None:
    table = results.pivot_table(figure, rows, "name", sort=False)
    print_table([figure, *table.columns], table.reset_index().to_numpy().tolist())


PARTS = {
    "suite": lambda: compare("Default", "Closed form"),
    "ablation": ablation,
    "peers": lambda: compare("Default", "MultiRocket", is_sampled=True),
}

if __name__ == "__main__":
    for part in chosen_parts(PARTS):
        part()
