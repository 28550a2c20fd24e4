"""A rule that the user wrote, graded on examples as a learnt one is."""

from dataclasses import replace

import numpy as np

from amsapr.data.labels import Examples, Labels, spelling
from amsapr.data.splits import folds
from amsapr.errors import InputError, listing, notify
from amsapr.learners.rules.fitting import FOLDS
from amsapr.learners.rules.grading import graded
from amsapr.learners.rules.reports import FoldRule
from amsapr.rules import Rule
from amsapr.rules.scorer import RuleScorer


def grade(rule: Rule, examples: Examples, *, seed: int) -> RuleScorer:
    """The rule keeps its clauses, and their order."""
    numbered = _numbered(rule, examples.labels)
    vocabulary = examples.data.vocabulary
    if vocabulary is not None and (unseen := sorted(rule.symbols - set(vocabulary))):
        notify(f"the rule names symbols that the data never holds: {listing(unseen)}")
    splits = folds(examples.data, examples.y, FOLDS, seed=seed)
    usable = [(train, held) for train, held in splits if len(np.unique(examples.y[train])) > 1]
    repeated = [FoldRule(numbered, train, held, {}) for train, held in usable]
    scorer = graded(numbered, repeated, examples, further={}, hints={}, max_size=None, seed=seed)
    pairs = zip(scorer.rule.clauses, scorer.rule.outcomes, strict=True)
    reports = dict(zip(pairs, scorer.clauses, strict=True))
    in_order = (reports[pair] for pair in zip(rule.clauses, scorer.rule.outcomes, strict=True))
    return replace(scorer, rule=replace(scorer.rule, clauses=rule.clauses), clauses=tuple(in_order))


def _numbered(rule: Rule, labels: Labels) -> Rule:
    is_binary = len(labels.classes) == 2
    if is_binary and rule.is_two_class:
        return Rule(rule.clauses)
    numbers = {spelling(label): number for number, label in enumerate(labels.classes)}
    named = [spelling(label) for label in (*rule.outcomes, rule.default)]
    if unknown := sorted(set(named) - set(numbers)):
        raise InputError(
            f"the rule gives the classes {listing(unknown)}, but the labels are "
            f"{listing(labels.classes)}; name them in the rule, or set `positive`"
        )
    *outcomes, default = (numbers[name] for name in named)
    numbered = Rule(rule.clauses, tuple(outcomes), default)
    if is_binary and not numbered.is_two_class:
        raise InputError(
            f"of two classes, a rule's clauses must give the positive one, {labels.positive!r}, "
            "and its `else` the other; set `positive` to choose"
        )
    return numbered
