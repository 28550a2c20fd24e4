"""Rules with times and attributes: `python -m benchmarks.rules_logs [planted] [loans]`."""

import sys

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

from amsapr import RuleClassifier, Sequences, read
from amsapr.data.splits import folds
from amsapr.rules import logs
from amsapr.rules.pieces import packed
from benchmarks import planted_logs
from benchmarks.measure import chosen_parts, data_folder, print_table

RANDOM_RULES, CASES = 100, 3_000
EVENTS = ("A_CANCELLED", "A_DECLINED", "A_APPROVED")


def planted() -> None:
    recovered = 0
    for seed in range(RANDOM_RULES):
        rng = np.random.default_rng([seed, 4])
        rule, data = planted_logs.random_rule(rng), planted_logs.log(CASES, rng)
        learnt = RuleClassifier(random_state=0).fit(data, rule.matches(data)).rule_
        if planted_logs.recovers(learnt, rule, rng):
            recovered += 1
        else:
            print(f"planted: {rule}\nlearnt: {learnt}\n", file=sys.stderr)
    print(f"Recovered: {recovered} of {RANDOM_RULES}")


def features(data: Sequences) -> np.ndarray:
    """Each activity's count, the amount, the time so far and the time of the last gap."""
    data = packed(data)
    counts = np.zeros((len(data), len(data.vocabulary)))
    np.add.at(counts, (logs.case_of(data), data.values[:, 0]), 1)
    last = data.starts + data.lengths - 1
    gap = logs.seconds_between(data, np.maximum(last - 1, data.starts), last)
    return np.c_[counts, data.case_attributes["AMOUNT_REQ"], logs.durations(data), gap]


def compared(data: Sequences) -> tuple[list[object], RuleClassifier]:
    """On running cases of a fifth of the applications, after learning on the others."""
    y = np.asarray(data.labels, bool)
    train, test = folds(data, y, 5, seed=0)[0]
    model = RuleClassifier(max_size=6, random_state=0).fit(data[train], y[train])
    x = features(data)
    peer = HistGradientBoostingClassifier(random_state=0).fit(x[train], y[train])
    scores = model.decision_function(data[test]), peer.decision_function(x[test])
    return [*(roc_auc_score(y[test], score) for score in scores), model.rule_.size], model


def loans() -> None:
    path = data_folder() / "bpi2012" / "BPI_Challenge_2012.xes.gz"
    results = {event: compared(read(path, event=event)) for event in EVENTS}
    header = ["Event, AUROC", "Rule", "Gradient boosting", "Size"]
    print_table(header, [[event, *row] for event, (row, _) in results.items()])
    print(*(f"{event}: {model.scorecard_}" for event, (_, model) in results.items()), sep="\n\n")


if __name__ == "__main__":
    for part in chosen_parts({"planted": planted, "loans": loans}):
        part()
