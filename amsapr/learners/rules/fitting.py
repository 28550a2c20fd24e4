"""From examples to a scored rule: a search without each fold, then one on all cases."""

from dataclasses import replace
from functools import partial

import numpy as np

from amsapr.data.labels import Examples
from amsapr.data.sampling import thinned
from amsapr.data.sequences import Sequences
from amsapr.data.splits import folds
from amsapr.errors import listing, notify
from amsapr.learners.rules.entries import EntryLearner
from amsapr.learners.rules.grading import graded
from amsapr.learners.rules.lists import DecisionList, learn_list
from amsapr.learners.rules.reports import FoldRule, candidates
from amsapr.learners.rules.search.chains import ChainSpace
from amsapr.learners.rules.search.logs import LogSpace
from amsapr.learners.rules.search.signals import SignalSpace
from amsapr.learners.rules.search.space import ConditionSpace
from amsapr.learners.rules.search.symbols import SymbolSpace
from amsapr.learners.rules.weights import Sample
from amsapr.progress import Progress
from amsapr.rules import Rule
from amsapr.rules.pieces import packed
from amsapr.rules.scorer import RuleScorer

FOLDS = 3
_MOST_CASES = 10_000
_AFFORDED = ((600_000, np.inf), (3_000_000, 2_000), (np.inf, 200))  # steps, for so many cases
_MOST_VALUES, _FEWEST_SIGNALS = 12_000_000, 100
_FEWEST_A_CLASS = 20
_RARE_MISTAKES = 0.005


def fit(
    examples: Examples,
    *,
    max_size: int | None,
    seed: int,
    train: bool = True,
) -> RuleScorer:
    """Searches a sample, and once more if its rule makes a few mistakes on the other cases."""
    splits = folds(examples.data, examples.y, FOLDS, seed=seed)
    learn = partial(_learn, examples, splits, max_size=max_size, seed=seed, is_trained=train)
    chosen = thinned(examples.y, _affordable(examples), units=examples.data.units, seed=seed)
    learnt, fold_rules = learn(chosen)
    if len(more := _overlooked(learnt.rule, examples, chosen)):
        learnt, fold_rules = learn(np.r_[chosen, more])
    further = {number: entry.further for number, entry in learnt.entries.items()}
    scorer = graded(
        learnt.rule,
        fold_rules,
        examples,
        further=further,
        hints=learnt.hints,
        max_size=max_size,
        seed=seed,
    )
    if not learnt.rule.clauses:
        notify("no rule was found that tells the classes apart better than chance would")
        nearest = {number: entry.nearest for number, entry in learnt.entries.items()}
        return replace(scorer, unproven=candidates(nearest, examples, scorer.classes))
    if guessed := [k for k, entry in learnt.entries.items() if entry.is_guess and entry.clauses]:
        notify(_about_guess(examples, guessed))
    return replace(scorer, is_guess=bool(guessed))


def _learn(
    examples: Examples,
    splits: list[tuple[np.ndarray, np.ndarray]],
    chosen: np.ndarray,
    *,
    max_size: int | None,
    seed: int,
    is_trained: bool,
) -> tuple[DecisionList, list[FoldRule]]:
    """The splits are of all cases, so that one left out of the sample stays with its unit."""
    chosen = chosen[_counting_order(Sample.of(examples[chosen]))]
    some, everyone = examples[chosen], np.ones(len(chosen), bool)
    learner = EntryLearner(_space(some.data), Sample.of(some), seed=seed, train=is_trained)
    learn = partial(learn_list, learner, has_ordinary=some.labels.has_ordinary, max_size=max_size)
    if all(learner.is_too_few(number, everyone) for number in np.unique(some.y)):
        splits = []
    lists, fold_rules = [], []
    with Progress("rule searches", len(splits) + 1) as progress:
        for train, held in splits:
            included = np.isin(chosen, train)
            if len(np.unique(some.y[included])) > 1:
                lists.append((learn(included), np.isin(chosen, held)))
                fold_rules.append(FoldRule(lists[-1][0].rule, train, held, lists[-1][0].hints))
            progress.advance()
        return learn(everyone, lists), fold_rules


def _space(data: Sequences) -> ConditionSpace:
    if not data.is_symbolic:
        return SignalSpace(data)
    if data.chains:
        return ChainSpace(data.compact())
    return LogSpace(packed(data)) if LogSpace.suits(data) else SymbolSpace(data.compact())


def _counting_order(sample: Sample) -> np.ndarray:
    """Cases of one class and weight lie in their own words of a bitset, and are counted at once."""
    _, unit, sizes = np.unique(sample.units, return_inverse=True, return_counts=True)
    return np.lexsort((sample.importance, sizes[unit], sample.y))


def _affordable(examples: Examples) -> int:
    """How many cases to search on. Long cases, and many channels, mean fewer."""
    data = examples.data
    length = max(data.lengths.mean(), 1)
    most = min(_MOST_CASES, max(min(steps / length, cases) for steps, cases in _AFFORDED))
    if not data.is_symbolic:
        most = min(most, max(_MOST_VALUES / (length * data.values.shape[1]), _FEWEST_SIGNALS))
    return int(max(most, _FEWEST_A_CLASS * len(examples.labels.classes)))


def _overlooked(rule: Rule, examples: Examples, chosen: np.ndarray) -> np.ndarray:
    """Some of the rule's mistakes outside the sample, if they are too rare for it to have shown."""
    others = len(examples.y) - len(chosen)
    if not (others and rule.clauses and examples.data.is_symbolic):
        return chosen[:0]
    wrong = np.setdiff1d(np.flatnonzero(rule.predict(examples.data) != examples.y), chosen)
    is_rare = len(wrong) < _RARE_MISTAKES * others
    return wrong[:: len(wrong) * 20 // len(chosen) + 1] if is_rare else wrong[:0]


def _about_guess(examples: Examples, guessed: list[int]) -> str:
    unit, y = Sample.of(examples).units, examples.y
    if len(examples.labels.classes) > 2:
        names = listing(examples.labels.classes[number] for number in guessed)
        subject = f"with so few independent cases of {names}"
    else:
        positives, negatives = (len(np.unique(unit[y == number])) for number in (1, 0))
        noun = "cases" if positives + negatives == len(y) else "independent units"
        subject = f"with {positives} positive and {negatives} negative {noun}"
    return f"{subject}, any rule is a guess: noise would set them apart as well"
