"""The rule learner's speed, memory and recovery of random rules.

python -m benchmarks.rules [speed] [scaling] [memory] [clean] [noisy] [biological]
"""

import re
import sys
from functools import partial

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_score

from amsapr import MultiScaleClassifier, Rule, RuleClassifier
from benchmarks import rules_peers, symbol_tasks
from benchmarks.measure import (
    best_time,
    chosen_parts,
    data_folder,
    in_fresh_process,
    print_table,
    timed,
)
from experiments.rules_synthetic.planted import random_task

RANDOM_RULES, CASES = 100, 9_000
CR2N = 9.0  # seconds: the best run of its authors' code on these sets, not repeated here
LARGE = "B-D-A-C in sequence or (A at t-6 and C at t-4)"
# Written as a person would, since these are quicker than what `Rule.to_regex` gives.
REGEXES = {
    "B-D in sequence": re.compile("BD").search,
    "A at t-6 and C at t-4": re.compile(r"(?s).*(?<=A.C.{4})").fullmatch,
    "A-B followed later by C-D in sequence": re.compile("AB.*CD").search,
    "[A,B]-*-C-D in sequence or E-E-F in sequence": re.compile("[AB].CD|EEF").search,
}


def fit(cases: object, labels: np.ndarray) -> Rule:
    return RuleClassifier(random_state=0).fit(cases, labels).rule_


def strings(count: int) -> list[str]:
    letters = np.random.default_rng(0).integers(65, 71, (count, 50), dtype=np.uint8)
    return letters.view("S50").ravel().astype(str).tolist()


def long_traces() -> tuple[list[list[str]], np.ndarray]:
    """About 400 tokens of 150 kinds each, with 5% of labels flipped."""
    rng, shares = np.random.default_rng(0), 1 / np.arange(1, 151)
    names = np.array([f"e{n}" for n in range(150)], object)
    lengths = np.minimum(rng.lognormal(5.7, 0.8, 1200).astype(int) + 1, 3000)
    cases = [rng.choice(names, length, p=shares / shares.sum()).tolist() for length in lengths]
    return cases, Rule.parse("e5-e9 in sequence").matches(cases) ^ (rng.random(1200) < 0.05)


def speed() -> None:
    folder, rows = data_folder(), []
    for number in range(1, 5):
        work = partial(fit, *symbol_tasks.ibm(folder, f"dataset{number}"))
        first = timed(work)[1]
        name, ours = f"Fit, IBM set {number} (first call: {first:.1f} s)", best_time(work)
        rows.append([f"{name}, beside CR2N's quoted time", ours, CR2N, f"{CR2N / ours:.0f}×"])
    for kind in ("EI", "IE"):
        cases, labels = symbol_tasks.splice(folder, kind)
        ours = best_time(partial(fit, cases, labels), 2)
        theirs = timed(partial(rules_peers.ripper, rules_peers.by_position(cases), labels, 0))[1]
        rows.append([f"Fit, splice {kind}, beside RIPPER", ours, theirs, f"{theirs / ours:.1f}×"])
    traces = long_traces()
    models = (kind(random_state=0) for kind in (RuleClassifier, MultiScaleClassifier))
    ours, theirs = (best_time(partial(model.fit, *traces), 2) for model in models)
    rows.append(
        ["Fit, 1,200 traces, beside the default model", ours, theirs, f"{theirs / ours:.1f}×"]
    )
    cases = strings(1_000_000)
    for text, search in REGEXES.items():
        works = (
            partial(Rule.parse(text).matches, cases),
            lambda search=search: np.fromiter(map(bool, map(search, cases)), bool, len(cases)),
        )
        assert np.array_equal(*(work() for work in works))
        ours, theirs = map(best_time, works)
        rows.append([f"`{text}`, beside `re`", ours, theirs, f"{theirs / ours:.1f}×"])
    print_table(["Work", "Seconds", "Peer's seconds", "Faster by"], rows)


def scaling() -> None:
    rule, rows, before = Rule.parse(LARGE), [], None
    for count in (1_000, 10_000, 100_000, 1_000_000):
        cases = strings(count)
        seconds = best_time(partial(fit, cases, rule.matches(cases)), 2)
        rows.append([f"{count:,}", seconds, f"{seconds / before:.1f}×" if before else ""])
        before = seconds
    print_table(["Sequences of 50", "Seconds to fit", "Growth"], rows)


def many_cases() -> tuple[list[str], Rule]:
    return strings(1_000_000), Rule.parse(LARGE)


def many_tokens() -> tuple[list[list[str]], Rule]:
    """Token `n` is `n` times rarer than the first, as words and log events are."""
    names, shares = np.array([f"e{n}" for n in range(1, 1001)], object), 1 / np.arange(1, 1001)
    cases = np.random.default_rng(0).choice(names, (100_000, 50), p=shares / shares.sum())
    return cases.tolist(), Rule.parse("e3-e7 in sequence or e400 in sequence")


def is_recovered(name: str) -> bool:
    cases, planted = WORKLOADS[name]()
    labels = planted.matches(cases)
    learnt = fit(cases, labels)
    return learnt.size <= planted.size and all(learnt.matches(cases) == labels)


def memory() -> None:
    """Each in a fresh process, whose imports and input lists count."""
    rows = []
    for name in WORKLOADS:
        found, _, peak = in_fresh_process(partial(is_recovered, name))
        rows.append([name, f"{peak:,}", "yes" if found else "no"])
    print_table(["Data", "Peak private memory, MB", "Rule recovered"], rows)


def recovery(flipped: float) -> None:
    recovered = 0
    for seed in range(RANDOM_RULES):
        rng = np.random.default_rng([seed, 2])
        world, planted = random_task(rng)
        learnt = fit(*world.labelled(planted, CASES, rng, flipped))
        if world.recovers(learnt, planted, rng):
            recovered += 1
        else:
            print(f"planted: {planted}\nlearnt: {learnt}\n", file=sys.stderr)
    print_table(
        ["Labels flipped", "Recovered"], [[f"{flipped:.0%}", f"{recovered} of {RANDOM_RULES}"]]
    )


def biological() -> None:
    """On each set's own test split, and then the three classes of splice by cross-validation."""
    folder, rows = data_folder(), []
    for name, load in symbol_tasks.BIOLOGICAL.items():
        model = RuleClassifier(random_state=0).fit(*load(folder, "train"))
        cases, labels = load(folder, "test")
        rows.append([name, roc_auc_score(labels, model.decision_function(cases)), model.rule_.size])
        print(f"{name}:\n{model.scorecard_}\n")
    print_table(["Task", "Test AUROC", "Size"], rows)
    cases, labels = symbol_tasks.splice_classes(folder)
    model, splits = RuleClassifier(random_state=0), StratifiedKFold(5, shuffle=True, random_state=0)
    scores = cross_val_score(model, cases, labels, cv=splits, scoring="balanced_accuracy")
    print(f"Splice, balanced accuracy {scores.mean():.3f}:\n{model.fit(cases, labels).rule_}")


WORKLOADS = {"1,000,000 sequences of 50": many_cases, "100,000 of 50, 1,000 tokens": many_tokens}
PARTS = {
    "speed": speed,
    "scaling": scaling,
    "memory": memory,
    "clean": partial(recovery, 0.0),
    "noisy": partial(recovery, 0.05),
    "biological": biological,
}

if __name__ == "__main__":
    for part in chosen_parts(PARTS):
        part()
        print()
