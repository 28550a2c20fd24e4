"""The default model on symbols: `python -m benchmarks.symbols [suite] [biological] [loans] [apr]`.

`suite` cross-validates beside logistic regression, which gets the features that suit each task.
`biological` scores the published test splits, with and without the trained motifs. `loans` predicts
events in running cases, beside gradient boosting. `apr` is the motifs alone, inside the training
splits. Each result is kept in `results/` as it comes, so a stopped run goes on.
"""

from collections.abc import Callable
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold

from amsapr import MultiScaleClassifier, Sequences, read
from amsapr.data.convert import as_sequences
from amsapr.data.labels import examples_of
from amsapr.data.splits import folds
from amsapr.learners.multiscale.symbols import stage
from amsapr.learners.multiscale.symbols.motifs import Alphabet
from benchmarks import rules_logs
from benchmarks.measure import chosen_parts, data_folder, print_table, resumed, timed
from benchmarks.rules_peers import FEATURES, logistic
from benchmarks.symbol_tasks import BIOLOGICAL, SUITE, ctcf

FOLDS, SEED = 5, 0
SPLIT_TASKS = BIOLOGICAL | {"CTCF": ctcf}
# The best published figures of the string kernels gkm-SVM and FastSK.
PUBLISHED = {"JUND": 0.969, "RAD21": 0.976, "SCOP 1.1": 0.853, "SCOP 2.19": 0.895}
STRENGTHS, FEW_POSITIVES, APR_SEEDS = (0.0, 0.03, 1.0), 75, 3


@cache
def side(task: str, part: str) -> tuple[Sequences, np.ndarray]:
    if task in SPLIT_TASKS:
        cases, y = SPLIT_TASKS[task](data_folder(), part)
        return as_sequences(cases), y
    data = read(data_folder() / "scop" / f"{task.removeprefix('SCOP ')}.{part}.fasta")
    return data, np.asarray(data.labels).astype(int) == 1


def suite_fold(task: str, fold: int) -> dict[str, float]:
    cases, y = SUITE[task](data_folder())
    raw, features = np.fromiter(cases, object), FEATURES[task](cases)
    train, test = list(StratifiedKFold(FOLDS, shuffle=True, random_state=SEED).split(raw, y))[fold]
    ours = MultiScaleClassifier(random_state=SEED).fit(raw[train], y[train])
    peer = logistic(features[train], y[train], SEED)
    answers = {"amsapr": ours.predict(raw[test]), "Logistic": peer.predict(features[test])}
    return {name: balanced_accuracy_score(y[test], answer) for name, answer in answers.items()}


def published_split(task: str) -> dict[str, float]:
    (train, y), (test, truth) = side(task, "train"), side(task, "test")
    results = {"Best published": PUBLISHED.get(task, np.nan)}
    for name, choice in {"Closed form": False, "Default": "auto"}.items():
        model = MultiScaleClassifier(train=choice, random_state=SEED)
        scores, seconds = timed(lambda model=model: model.fit(train, y).decision_function(test))
        results |= {name: roc_auc_score(truth, scores), f"{name}, seconds": seconds}
    return results | {"Motifs' share": model.model_.scorer.network_share}


def running_cases(task: str) -> dict[str, float]:
    """On those of a fifth of the applications, after learning on the others."""
    data = read(data_folder() / "bpi2012" / "BPI_Challenge_2012.xes.gz", event=task)
    y, x = np.asarray(data.labels).astype(int), rules_logs.features(data)
    train, test = folds(data, y, FOLDS, seed=SEED)[0]
    ours = MultiScaleClassifier(random_state=SEED).fit(data[train], y[train])
    peer = HistGradientBoostingClassifier(random_state=SEED).fit(x[train], y[train])
    return {
        "amsapr": roc_auc_score(y[test], ours.decision_function(data[test])),
        "Gradient boosting": roc_auc_score(y[test], peer.decision_function(x[test])),
    }


def motifs_alone(task: str, seed: int) -> dict[str, float]:
    name, _, is_few = task.partition(", ")
    examples, results = examples_of(*side(name, "train"), positive=True), {}
    inside, held = folds(examples.data, examples.y, 4, seed=0)[seed]
    if is_few:
        positives = np.random.default_rng(seed).permutation(inside[examples.y[inside] == 1])
        inside = np.setdiff1d(inside, positives[FEW_POSITIVES:])
    for strength in STRENGTHS:
        alphabet = Alphabet.of(examples.data)
        motifs = stage.train(alphabet, examples[inside], None, seed, strength=strength)
        scores = motifs.logits(examples.data[held]) @ [-1, 1]
        results[f"λ = {strength:g}"] = roc_auc_score(examples.y[held], scores)
    return results


def table(part: str, title: str, work: Callable[..., dict], **choices: object) -> None:
    """Runs `work` on every combination of the choices, and prints the means for each task."""
    jobs = [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]
    results = pd.DataFrame(resumed(Path(f"results/symbols-{part}.jsonl"), jobs, work))
    means = results.groupby("task", sort=False).mean().drop(columns=[*choices][1:])
    print_table([title, *means.columns], means.reset_index().to_numpy().tolist())


PARTS = {
    "suite": lambda: table("suite", "Balanced accuracy", suite_fold, task=SUITE, fold=range(FOLDS)),
    "biological": lambda: table(
        "biological", "Test AUROC", published_split, task=[*SPLIT_TASKS, "SCOP 1.1", "SCOP 2.19"]
    ),
    "loans": lambda: table("loans", "AUROC", running_cases, task=rules_logs.EVENTS),
    "apr": lambda: table(
        "apr",
        "Held-out AUROC",
        motifs_alone,
        task=[name + few for few in ("", ", few positives") for name in ("JUND", "RAD21", "CTCF")],
        seed=range(APR_SEEDS),
    ),
}

if __name__ == "__main__":
    for part in chosen_parts(PARTS):
        part()
