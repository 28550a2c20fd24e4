"""Cross-validates every method on every task, and prints the rule learnt on all of a task."""

from collections.abc import Iterable, Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold

from amsapr import RuleClassifier
from amsapr.errors import InputError, listing, notify
from amsapr.progress import counted
from benchmarks.rules_peers import FEATURES, PEERS, Fitted
from benchmarks.symbol_tasks import SUITE
from experiments.common.tables import markdown


def rules(cases: np.ndarray, labels: np.ndarray, seed: int) -> Fitted:
    model = RuleClassifier(random_state=seed).fit(list(cases), labels)
    return Fitted(lambda new: model.predict(list(new)), model.rule_.size)


METHODS = {"rules": rules, **PEERS}


def run(
    folder: Path, tasks: Sequence[str], methods: Sequence[str], *, folds: int, seed: int
) -> str:
    """The report. `tasks` and `methods` hold parts of names; none means all."""
    tasks, methods = _chosen("tasks", SUITE, tasks), _chosen("methods", METHODS, methods)
    if "RIPPER" in methods and not find_spec("wittgenstein"):
        notify("RIPPER is left out; it needs `pip install wittgenstein`")
        methods.remove("RIPPER")
    rows: dict[str, dict[str, str]] = {task: {} for task in tasks}
    printed: list[str] = []
    for task in counted("tasks", tasks):
        cases, labels = SUITE[task](folder)
        if folds > (rarer := np.bincount(labels).min()):
            raise InputError(f"--folds={folds} is more than the {rarer} cases of a class in {task}")
        splits = list(StratifiedKFold(folds, shuffle=True, random_state=seed).split(labels, labels))
        features = FEATURES[task](cases) if set(methods) & set(PEERS) else np.empty(0)
        for method in methods:
            inputs = np.fromiter(cases, object) if method == "rules" else features
            rows[task][method] = _cross_validated(method, inputs, labels, splits, seed)
        if "rules" in methods:
            printed += _described(task, RuleClassifier(random_state=seed).fit(cases, labels))
    table = markdown("Balanced accuracy (mean size)", pd.DataFrame(rows).T)
    return "\n".join([table, *printed])


def _chosen(flag: str, names: Iterable[str], parts: Sequence[str]) -> list[str]:
    holding = [{name for name in names if part.lower() in name.lower()} for part in parts]
    if not all(holding):
        raise InputError(f"--{flag} takes some of {listing(list(names))}; got {listing(parts)}")
    return [name for name in names if not parts or name in set.union(*holding)]


def _cross_validated(
    method: str, inputs: np.ndarray, labels: np.ndarray, splits: list[Any], seed: int
) -> str:
    results = []
    for train, test in splits:
        predict, size = METHODS[method](inputs[train], labels[train], seed)
        results.append((balanced_accuracy_score(labels[test], predict(inputs[test])), size))
    return "{:.3f} ({:,.0f})".format(*np.mean(results, axis=0))


def _described(task: str, model: RuleClassifier) -> Iterator[str]:
    yield f"### {task}: the rule learnt on all cases, of size {model.rule_.size}\n\n{model.rule_}\n"
    for number, clause in enumerate(model.clauses_, 1):
        precision = "unknown" if clause.precision is None else f"{clause.precision:.2f}"
        yield (
            f"- clause {number}: held-out support {clause.support}, precision {precision}; "
            f"in {clause.stability:.0%} of resamples"
        )
    yield ""
