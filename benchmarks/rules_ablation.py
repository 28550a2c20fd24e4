"""What the gradient stage adds to the rule learner.

python -m benchmarks.rules_ablation [motifs] [real]
"""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold

from amsapr import Notice, RuleClassifier
from amsapr.data.convert import as_sequences
from amsapr.data.sequences import Sequences
from benchmarks.measure import chosen_parts, data_folder, print_table
from benchmarks.symbol_tasks import BIOLOGICAL, SUITE
from experiments.rules_synthetic.motifs import MOTIFS

Split = tuple[Sequences, np.ndarray, Sequences, np.ndarray]
SEEDS, CASES = 3, 1_000
# The stage does not run on the other real sets.
REAL = {
    "CTCF": SUITE["CTCF"],
    **{k: partial(BIOLOGICAL[k], part="train") for k in ("RAD21", "JUND")},
}


def motifs() -> Iterator[list[object]]:
    for name, motif in MOTIFS.items():
        tasks = (motif.task(3 * CASES, np.random.default_rng(seed)) for seed in range(SEEDS))
        yield _scored(name, [(x[:CASES], y[:CASES], x[CASES:], y[CASES:]) for x, y in tasks])


def real() -> Iterator[list[object]]:
    """By cross-validation inside the training files."""
    for name, load in REAL.items():
        cases, y = load(data_folder())
        x, folds = as_sequences(cases), StratifiedKFold(3, shuffle=True, random_state=1).split(y, y)
        yield _scored(name, [(x[train], y[train], x[test], y[test]) for train, test in folds])


def _scored(name: str, splits: list[Split]) -> list[object]:
    """The mean AUROC, balanced accuracy and size, without the stage and with it."""
    cells: list[object] = [name]
    for is_trained in (False, True):
        results = []
        for seed, (train, labels, test, truth) in enumerate(splits):
            model = RuleClassifier(train=is_trained, random_state=seed).fit(train, labels)
            auroc = roc_auc_score(truth, model.decision_function(test))
            accuracy = balanced_accuracy_score(truth, model.predict(test))
            results.append((auroc, accuracy, model.rule_.size))
        cells.append("{:.3f}, {:.3f} ({:.0f})".format(*np.mean(results, axis=0)))
    return cells


if __name__ == "__main__":
    warnings.simplefilter("ignore", Notice)
    for part in chosen_parts({"motifs": motifs, "real": real}):
        header = ["AUROC, balanced accuracy (size)", "Search alone", "With the gradient stage"]
        print_table(header, list(part()))
        print()
