"""The default model beside logistic regression on the symbol suite: `python -m benchmarks.symbols`.

amsapr gets the raw sequences, and its peer the features that suit each task.
"""

import numpy as np
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold

from amsapr import MultiScaleClassifier
from benchmarks.measure import data_folder, print_table
from benchmarks.rules_peers import FEATURES, logistic
from benchmarks.symbol_tasks import SUITE

FOLDS, SEED = 5, 0


def measure(task: str) -> list[object]:
    cases, labels = SUITE[task](data_folder())
    raw, features, scores = np.fromiter(cases, object), FEATURES[task](cases), []
    for train, test in StratifiedKFold(FOLDS, shuffle=True, random_state=SEED).split(raw, labels):
        ours = MultiScaleClassifier(random_state=SEED).fit(raw[train], labels[train])
        peer = logistic(features[train], labels[train], SEED)
        answers = ours.predict(raw[test]), peer.predict(features[test])
        scores.append([balanced_accuracy_score(labels[test], answer) for answer in answers])
    return [task, *np.mean(scores, axis=0)]


if __name__ == "__main__":
    print_table(["Balanced accuracy", "amsapr", "Logistic regression"], map(measure, SUITE))
