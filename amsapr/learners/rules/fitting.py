"""From examples to a scored rule: a search without each fold, then one on all cases."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from amsapr.data.labels import Examples
from amsapr.data.sampling import thinned
from amsapr.data.sequences import Sequences
from amsapr.data.splits import folds
from amsapr.errors import listing, notify
from amsapr.learners.rules.grading import graded
from amsapr.learners.rules.lists import Listing, ListLearner, Proposer
from amsapr.learners.rules.reports import FoldRule, candidates
from amsapr.learners.rules.search.logs import LogSpace
from amsapr.learners.rules.search.signals import SignalSpace
from amsapr.learners.rules.search.space import ConditionSpace
from amsapr.learners.rules.search.symbols import SymbolSpace
from amsapr.learners.rules.search.symbols.corpus import Corpus
from amsapr.learners.rules.weights import Sample
from amsapr.rules import Condition, Rule
from amsapr.rules.pieces import packed
from amsapr.rules.scorer import RuleScorer

FOLDS = 3
_MOST_CASES = 10_000
_AFFORDED = ((600_000, np.inf), (3_000_000, 2_000), (np.inf, 200))  # steps, for so many cases
_MOST_VALUES, _FEWEST_SIGNALS = 12_000_000, 100
_FEWEST_A_CLASS = 20
_RARE_MISTAKES = 0.005


def network_proposals(corpus: Corpus, sides: np.ndarray, seed: int) -> Sequence[Condition]:
    from amsapr.learners.rules.proposals import propose  # imports JAX, which most fits do without

    return propose(corpus, sides, seed).conditions


def fit(
    examples: Examples,
    *,
    max_size: int | None,
    seed: int,
    propose: Proposer | None = network_proposals,
) -> RuleScorer:
    """Searches a sample, and once more if its rule makes a few mistakes on the other cases."""
    has_ordinary = examples.labels.has_ordinary
    learner = partial(
        ListLearner, has_ordinary=has_ordinary, max_size=max_size, seed=seed, propose=propose
    )
    splits = folds(examples.data, examples.y, FOLDS, seed=seed)
    chosen = thinned(examples.y, _affordable(examples), units=examples.data.units, seed=seed)
    learnt, fold_rules = _learn(examples, chosen, splits, learner)
    if len(more := _overlooked(learnt.rule, examples, chosen)):
        learnt, fold_rules = _learn(examples, np.r_[chosen, more], splits, learner)
    scorer = graded(learnt.rule, fold_rules, examples, further=learnt.further, seed=seed)
    if not learnt.rule.clauses:
        notify("no rule was found that tells the classes apart better than chance would")
        return replace(scorer, unproven=candidates(learnt.nearest, examples, scorer.classes))
    if guessed := [number for number in learnt.guessed if number in learnt.rule.outcomes]:
        notify(_about_guess(examples, guessed))
    return replace(scorer, is_guess=bool(guessed))


def _learn(
    examples: Examples,
    chosen: np.ndarray,
    splits: list[tuple[np.ndarray, np.ndarray]],
    make_learner: Callable[[ConditionSpace, Sample], ListLearner],
) -> tuple[Listing, list[FoldRule]]:
    """The splits are of all cases, so that one left out of the sample stays with its unit."""
    chosen = chosen[_counting_order(Sample.of(examples[chosen]))]
    data, y = examples.data[chosen], examples.y[chosen]
    learner = make_learner(_space(data), Sample.of(examples[chosen]))
    everyone, trials, fold_rules = np.ones(len(chosen), bool), [], []
    if all(learner.is_too_few(number, everyone) for number in np.unique(y)):
        splits = []
    for train, held in splits:
        if len(np.unique(y[included := np.isin(chosen, train)])) > 1:
            trials.append((learner.learn(included), np.isin(chosen, held)))
            fold_rules.append(FoldRule(trials[-1][0].rule, train, held))
    return learner.learn(everyone, trials), fold_rules


def _space(data: Sequences) -> ConditionSpace:
    if not data.is_symbolic:
        return SignalSpace(data)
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
