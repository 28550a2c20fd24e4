"""A rule's scores: one for each clause, and points for how strongly its conditions hold."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import log_softmax

from amsapr.data.labels import Examples
from amsapr.data.sampling import thinned
from amsapr.learners.rules.margins import Fit, Further, fitted, rounded
from amsapr.learners.rules.reports import FoldRule, clause_reports, deciding, precision
from amsapr.learners.rules.weights import Sample
from amsapr.rules import Rule
from amsapr.rules.grades import Margin
from amsapr.rules.scorer import RuleScorer

_MOST_CASES = 20_000
_SHRINKAGES = np.linspace(1, 0.3, 15)
_LEAST_GAP = 0.01
_WORTHWHILE = 0.005  # the share of the held-out loss that hints must save


def graded(
    rule: Rule,
    folds: Sequence[FoldRule],
    examples: Examples,
    *,
    further: Further,
    hints: Further,
    max_size: int | None,
    seed: int,
) -> RuleScorer:
    """From a rule whose outcomes are class numbers. Each class's most precise clause comes first.

    `hints` grade the scores only if the folds' hints helped on held-out cases. The scores are
    drawn towards the class shares as far as the folds' scores needed to be.
    """
    rule, prior = _by_precision(rule, examples), np.log(examples.shares / examples.shares[0])
    if not rule.clauses:
        return _scorer(Fit(rule, [], np.zeros(0, int), prior, np.zeros(0)), folds, examples)
    chosen = thinned(examples.y, _MOST_CASES, units=examples.data.units, seed=seed)
    some, most = replace(examples[chosen], weights=_weights(examples, chosen)), max_size or math.inf
    losses, vouched = _held_out_losses(folds, some, chosen, prior, max_size=0), {}
    if any(hints.values()):
        hinted = _held_out_losses(folds, some, chosen, prior, max_size=most)
        if hinted.min() < (1 - _WORTHWHILE) * losses.min():
            losses, vouched = hinted, dict(hints)
    fit = fitted(rule, some, further=further, hints=vouched, room=most - rule.size)
    kept = _SHRINKAGES[losses.argmin()]
    intercepts = np.round(prior + kept * (fit.intercepts - prior), 2) + 0.0
    fit = replace(fit, intercepts=intercepts, weights=kept * fit.weights)
    scorer = _scorer(fit, folds, examples)
    if len(prior) > 2:
        return scorer
    return replace(
        scorer, cut=_cut(fit, some) if any(scorer.margins) else round(scorer.threshold, 3)
    )


def _by_precision(rule: Rule, examples: Examples) -> Rule:
    rows = zip(deciding(rule, examples), rule.outcomes, strict=True)
    precisions = [precision(fired, outcome, examples) or 0.0 for fired, outcome in rows]
    entry = np.cumsum(np.diff(rule.outcomes, prepend=-1) != 0)
    order = np.lexsort((np.negative(precisions), entry))
    return replace(rule, clauses=tuple(rule.clauses[place] for place in order))


def _weights(examples: Examples, chosen: np.ndarray) -> np.ndarray:
    """For the chosen cases: at the real class shares, and adding up to the independent cases."""
    sample, y = Sample.of(examples[chosen]), examples.y[chosen]
    relative = sample.importance / sample.importance.max()
    effects = sample.design_effects(y == np.bincount(y).argmin(), np.ones(len(y), bool))
    effective = np.mean(1 / effects) * relative.sum() ** 2 / np.square(relative).sum()
    return effective * relative * (examples.shares / np.bincount(y, relative))[y]


def _held_out_losses(
    folds: Sequence[FoldRule],
    examples: Examples,
    chosen: np.ndarray,
    prior: np.ndarray,
    *,
    max_size: float,
) -> np.ndarray:
    """Of the folds' scores at each shrinkage towards `prior`, with hints up to `max_size`."""
    losses = np.zeros(len(_SHRINKAGES))
    for fold in folds:
        train, held = (examples[np.isin(chosen, part)] for part in (fold.train, fold.held))
        if fold.rule.clauses and len(train.y) and len(held.y):
            room = max(max_size - fold.rule.size, 0)
            fit = fitted(fold.rule, train, further={}, hints=fold.hints if room else {}, room=room)
            leaning = fit.logits(held.data) - prior
            log_p = log_softmax(prior + _SHRINKAGES[:, None, None] * leaning, axis=2)
            losses -= log_p[:, np.arange(len(held.y)), held.y] @ np.asarray(held.weights)
    return losses


def _cut(fit: Fit, examples: Examples) -> float:
    """The score that as many cases exceed as match; or, if that is near them, even odds."""
    scores = np.sort(np.diff(fit.logits(examples.data), axis=1)[:, 0])
    unmatched = np.count_nonzero(~fit.rule.matches(examples.data))
    below, above = scores[np.clip([unmatched - 1, unmatched], 0, len(scores) - 1)]
    return 0.0 if below - 0.5 < 0 < above + 0.5 else round(float(below + above) / 2, 2)


def _scorer(fit: Fit, folds: Sequence[FoldRule], examples: Examples) -> RuleScorer:
    rule, count, classes = fit.rule, len(fit.rule.clauses), examples.labels.classes
    names = classes if len(classes) > 2 else (0, 1)
    gains = np.maximum(fit.weights[:count], _LEAST_GAP)
    scores = np.round(fit.intercepts[fit.owners[:count]] + gains, 2).tolist()
    margins: list[list[Margin]] = [[] for _ in names]
    for margin, owner, weight in zip(
        fit.margins, fit.owners[count:], fit.weights[count:], strict=True
    ):
        if weight > _LEAST_GAP:
            margins[owner].append(replace(margin, weight=rounded(weight * margin.weight, 3)))
    return RuleScorer(
        Rule(rule.clauses, tuple(names[int(k)] for k in rule.outcomes), names[int(rule.default)]),
        clause_reports(rule, scores, folds, examples),
        float(fit.intercepts[1]) if len(names) == 2 else tuple(fit.intercepts.tolist()),
        names,
        tuple(map(tuple, margins)),
    )
