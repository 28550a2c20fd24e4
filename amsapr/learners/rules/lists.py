"""An ordered list of classes, each told from the classes that come after it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from amsapr.learners.rules.entries import Entry, EntryLearner
from amsapr.learners.rules.proof import Trial
from amsapr.rules import Condition, Rule

_MAJORITY = 1.2  # times the size of the next class


class DecisionList(NamedTuple):
    """`entries` goes by class number, in order. One with no clause is left out of the rule."""

    entries: dict[int, Entry]
    default: int

    @property
    def rule(self) -> Rule:
        """Its outcomes are class numbers."""
        pairs = [(clause, k) for k, entry in self.entries.items() for clause in entry.clauses]
        return Rule(tuple(clause for clause, _ in pairs), tuple(k for _, k in pairs), self.default)

    @property
    def hints(self) -> dict[int, Sequence[Condition]]:
        return {number: entry.hints for number, entry in self.entries.items()}


Fold = tuple[DecisionList, np.ndarray]  # with `[cases]` bool, the cases it was learnt without


def learn_list(
    learner: EntryLearner,
    included: np.ndarray,
    folds: Sequence[Fold] | None = None,
    *,
    has_ordinary: bool,
    max_size: int | None,
) -> DecisionList:
    """Given `folds`, it starts from their rules, tries harder, and keeps only what is proven."""
    y, data, entries = learner.sample.y, learner.space.data, dict[int, Entry]()
    order = _order(learner, included, has_ordinary)
    answers = [(fold.rule.predict(data), held) for fold, held in folds or ()]
    unlisted = list(order)
    for place, target in enumerate(order):
        room = learner.usual_size
        if max_size is not None:
            left = max_size - sum(Rule(entry.clauses).size for entry in entries.values())
            room = math.ceil(left / max(len(order) - place - 1, 1))
        is_default = len(unlisted) == 1 or (has_ordinary and target == 0)
        if is_default or not room or len(np.unique(y[included] == target)) < 2:
            continue
        if folds is None:
            entries[target] = learner.quick(target, included, room)
        else:
            theirs = [(f.entries[target], held) for f, held in folds if target in f.entries]
            trials = [Trial(answer == target, held) for answer, held in answers]
            entries[target] = learner.final(target, included, room, theirs, trials)
        if clauses := entries[target].clauses:
            unlisted.remove(target)
            included = included & (y != target) & ~Rule(clauses).matches(data)
    sizes = np.bincount(y[included], learner.sample.importance[included], max(order) + 1)
    return DecisionList(entries, 0 if has_ordinary else max(unlisted, key=lambda k: sizes[k]))


def _order(learner: EntryLearner, included: np.ndarray, has_ordinary: bool) -> list[int]:
    """Those that one condition tells best come first; the ordinary class, or a majority, last."""
    sizes = np.bincount(learner.sample.y[included])
    classes = np.flatnonzero(sizes).tolist()
    if has_ordinary and len(classes) == 2:
        return classes[::-1]
    is_majority = sizes >= _MAJORITY * np.sort(sizes)[-2]
    is_last = np.arange(len(sizes)) == 0 if has_ordinary else is_majority
    return sorted(classes, key=lambda k: (is_last[k], learner.unexplained(k, included)))
