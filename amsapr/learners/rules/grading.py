"""A rule's scores: one for each clause, and points for how strongly its conditions hold."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_softmax, softmax

from amsapr.data.labels import Examples
from amsapr.data.sampling import thinned
from amsapr.learners.rules import regression
from amsapr.learners.rules.reports import FoldRule, clause_reports, deciding, precision
from amsapr.learners.rules.weights import Sample
from amsapr.rules import Condition, Count, Found, Pattern, Rule
from amsapr.rules.grades import Margin
from amsapr.rules.pieces import pieces
from amsapr.rules.rule import first_holding
from amsapr.rules.scorer import RuleScorer

Further = Mapping[int, Sequence[Condition]]  # by class, conditions that are not in the rule
_MOST_CASES = 20_000
_TAIL = 0.01  # the share of cases at each end over which a margin is flat
# By which a margin must improve on the clauses alone. A further one was picked for doing so.
_DEVIATIONS, _FURTHER_DEVIATIONS = 1.5, 4.0
_ALIKE = 0.98  # the correlation from which two margins say one thing
_LEAST_POINTS = 0.25  # from one end of a margin to the other, for it to be worth a line
_SHRINKAGES = np.linspace(1, 0.3, 15)
_LEAST_GAP = 0.01


@dataclass(frozen=True, eq=False)
class _Fit:
    """A regression on which clause of each class fires first, and then on the margins."""

    rule: Rule
    margins: list[Margin]
    owners: np.ndarray
    intercepts: np.ndarray
    weights: np.ndarray

    def logits(self, examples: Examples) -> np.ndarray:
        columns = _columns(self.rule, self.margins, examples)
        return regression.logits(columns, self.owners, self.intercepts, self.weights)


def graded(
    rule: Rule, folds: Sequence[FoldRule], examples: Examples, *, further: Further, seed: int
) -> RuleScorer:
    """From a rule whose outcomes are class numbers. Each class's most precise clause comes first.

    The scores are drawn towards the class shares as far as the folds' scores needed to be.
    """
    rule, prior = _by_precision(rule, examples), np.log(examples.shares / examples.shares[0])
    if not rule.clauses:
        return _scorer(_Fit(rule, [], np.zeros(0, int), prior, np.zeros(0)), folds, examples)
    chosen = thinned(examples.y, _MOST_CASES, units=examples.data.units, seed=seed)
    some = replace(examples[chosen], weights=_weights(examples, chosen))
    fit = _fitted(rule, further, some)
    kept = _shrinkage(folds, some, chosen, prior)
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


def _fitted(rule: Rule, further: Further, examples: Examples) -> _Fit:
    plain = _regressed(rule, [], examples)
    probabilities = softmax(plain.logits(examples), axis=1)
    group = first_holding(rule.clause_matches(examples.data))
    bars = {
        (condition, int(outcome)): _DEVIATIONS
        for outcome, clause in zip(rule.outcomes, rule.clauses, strict=True)
        for own in clause
        for condition in _degrees(own)
    }
    for owner, conditions in further.items():
        bars |= {(c, owner): _FURTHER_DEVIATIONS for c in conditions if (c, owner) not in bars}
    telling: dict[tuple[Margin, int], np.ndarray] = {}
    for (condition, owner), bar in bars.items():
        for margin, values in _margin_of(condition, examples):
            earlier = (other for (_, theirs), other in telling.items() if theirs == owner)
            is_new = all(np.corrcoef(values, other)[0, 1] < _ALIKE for other in earlier)
            if (
                is_new
                and _deviations(values, group, probabilities[:, owner], owner, examples) > bar
            ):
                telling[margin, owner] = values
    if not telling:
        return plain
    weights = _regressed(rule, list(telling), examples).weights[len(rule.clauses) :]
    return _regressed(rule, list(itertools.compress(telling, weights > _LEAST_POINTS)), examples)


def _regressed(rule: Rule, terms: list[tuple[Margin, int]], examples: Examples) -> _Fit:
    """Each clause gets one more case, shared out as the classes are, to keep its score finite."""
    margins, owners = [m for m, _ in terms], np.array([*rule.outcomes, *(k for _, k in terms)], int)
    columns = _columns(rule, margins, examples)
    group = first_holding(columns[:, : len(rule.clauses)].T > 0)
    typical = [columns[group == number].mean(axis=0) for number in np.unique(group)]
    targets = np.eye(len(examples.shares))[examples.y] * np.c_[examples.weights]
    targets = np.vstack([targets, np.tile(examples.shares + 1e-9, (len(typical), 1))])
    return _Fit(
        rule, margins, owners, *regression.logistic(np.vstack([columns, *typical]), owners, targets)
    )


def _columns(rule: Rule, margins: Sequence[Margin], examples: Examples) -> np.ndarray:
    """`[cases, clauses + margins]`."""
    parts = []
    for piece in pieces(examples.data):
        rows = []
        for _, entry in rule.entries:
            first = first_holding(entry.fired(piece))
            rows += [first == place for place in range(len(entry.clauses))]
        rows += [margin.points(piece) for margin in margins]
        parts.append(np.reshape(rows, (len(rows), len(piece))))
    return np.concatenate(parts, axis=1).T.astype(np.float64)


def _margin_of(condition: Condition, examples: Examples) -> Iterator[tuple[Margin, np.ndarray]]:
    """With its points, which span 1; nothing if it hardly varies."""
    values = np.concatenate([condition.margins(piece) for piece in pieces(examples.data)])
    if len(finite := values[np.isfinite(values)]):
        ends = np.quantile(finite, [_TAIL, 1 - _TAIL], method="nearest")
        low, high = (_rounded(end, 2) for end in ends)
        if low < high and np.ptp(np.clip(values, low, high)):
            yield (
                Margin(condition, 1 / (high - low), low, high),
                np.clip(values, low, high) / (high - low),
            )


def _degrees(condition: Condition) -> list[Condition]:
    """A pattern holds more strongly by matching better, and also by occurring more often."""
    match condition:
        case Found((Pattern() as pattern,), window) if window.width != pattern.span:
            return [condition, Count(pattern, 1, None, window)]
    return [condition]


def _deviations(
    values: np.ndarray, group: np.ndarray, fitted: np.ndarray, owner: int, examples: Examples
) -> float:
    """The score test of one more column, within the cases that each clause decides."""
    weights = np.asarray(examples.weights)
    means = np.bincount(group, weights * values) / np.maximum(np.bincount(group, weights), 1e-300)
    centred = values - means[group]
    slope = np.sum(weights * centred * ((examples.y == owner) - fitted))
    return float(slope / np.sqrt(np.sum(weights * centred**2 * fitted * (1 - fitted)) + 1e-12))


def _shrinkage(
    folds: Sequence[FoldRule], examples: Examples, chosen: np.ndarray, prior: np.ndarray
) -> float:
    """The share of their distance from `prior` at which the folds' scores do best held out."""
    losses = np.zeros(len(_SHRINKAGES))
    for fold in folds:
        train, held = (examples[np.isin(chosen, part)] for part in (fold.train, fold.held))
        if fold.rule.clauses and len(train.y) and len(held.y):
            leaning = _fitted(fold.rule, {}, train).logits(held) - prior
            log_p = log_softmax(prior + _SHRINKAGES[:, None, None] * leaning, axis=2)
            losses -= log_p[:, np.arange(len(held.y)), held.y] @ np.asarray(held.weights)
    return float(_SHRINKAGES[losses.argmin()])


def _cut(fit: _Fit, examples: Examples) -> float:
    """The score that as many cases exceed as match; or, if that is near them, even odds."""
    scores = np.sort(np.diff(fit.logits(examples), axis=1)[:, 0])
    unmatched = np.count_nonzero(~fit.rule.matches(examples.data))
    below, above = scores[np.clip([unmatched - 1, unmatched], 0, len(scores) - 1)]
    return 0.0 if below - 0.5 < 0 < above + 0.5 else round(float(below + above) / 2, 2)


def _scorer(fit: _Fit, folds: Sequence[FoldRule], examples: Examples) -> RuleScorer:
    rule, count, classes = fit.rule, len(fit.rule.clauses), examples.labels.classes
    names = classes if len(classes) > 2 else (0, 1)
    gains = np.maximum(fit.weights[:count], _LEAST_GAP)
    scores = np.round(fit.intercepts[fit.owners[:count]] + gains, 2).tolist()
    margins: list[list[Margin]] = [[] for _ in names]
    for margin, owner, weight in zip(
        fit.margins, fit.owners[count:], fit.weights[count:], strict=True
    ):
        if weight > _LEAST_GAP:
            margins[owner].append(replace(margin, weight=_rounded(weight * margin.weight, 3)))
    return RuleScorer(
        Rule(rule.clauses, tuple(names[int(k)] for k in rule.outcomes), names[int(rule.default)]),
        clause_reports(rule, scores, folds, examples),
        float(fit.intercepts[1]) if len(names) == 2 else tuple(fit.intercepts.tolist()),
        names,
        tuple(map(tuple, margins)),
    )


def _rounded(number: float, digits: int) -> float:
    return float(f"{number:.{digits}g}")
