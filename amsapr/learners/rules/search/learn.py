"""From a source of conditions to a scored rule: a search for each fold, then one on all cases."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.data.splits import folds
from amsapr.learners.rules.search.catalogue import Catalogue
from amsapr.learners.rules.search.grades import Trial, graded, memorised
from amsapr.learners.rules.search.search import Clauses, Search
from amsapr.learners.rules.search.source import Source
from amsapr.rules import Condition, Rule
from amsapr.rules.scorer import RuleScorer

FOLDS = 3
LARGEST_RULE = 100
_MOST_CASES = 10_000
_AFFORDED = ((600_000, np.inf), (3_000_000, 2_000), (np.inf, 200))  # steps, for so many cases
_RARE_MISTAKES = 0.005
_LARGEST_START = 16
_EFFORT = 12e6  # neighbourhoods times steps of data
_EFFORT_RANGE = (60, 400)


class Proposal(NamedTuple):
    """From the gradient stage: a rule to start from, and conditions to try."""

    rule: Rule | None = None
    conditions: tuple[Condition, ...] = ()


Proposer = Callable[[Sequence[np.ndarray]], Iterable[Proposal]]


def sample(data: Sequences, is_positive: np.ndarray, seed: int) -> np.ndarray:
    """The cases to search on: all of them, or of many, as even a share of each class as can be."""
    length = max(data.lengths.mean(), 1)
    most = int(min(_MOST_CASES, max(min(steps / length, cases) for steps, cases in _AFFORDED)))
    rng = np.random.default_rng(seed)
    rarer, commoner = sorted((np.flatnonzero(is_positive), np.flatnonzero(~is_positive)), key=len)
    rarer = np.sort(rng.permutation(rarer)[: most // 2])
    # With each class in its own words of a bitset, counting one skips the other.
    return np.r_[rarer, np.sort(rng.permutation(commoner)[: most - len(rarer)])]


def overlooked(
    rule: Rule, data: Sequences, is_positive: np.ndarray, chosen: np.ndarray
) -> np.ndarray:
    """Some of the rule's mistakes outside the sample, if they are too rare for it to have shown."""
    if len(chosen) == len(data):
        return chosen[:0]
    wrong = np.flatnonzero((rule.matches(data) != is_positive) & ~_mask(chosen, len(data)))
    is_rare = len(wrong) < _RARE_MISTAKES * (len(data) - len(chosen))
    return wrong[:: len(wrong) * 20 // len(chosen) + 1] if is_rare else wrong[:0]


def learn(
    source: Source,
    data: Sequences,
    is_positive: np.ndarray,
    chosen: np.ndarray,
    *,
    propose: Proposer,
    seed: int,
    max_size: int | None,
) -> RuleScorer:
    """`source` holds the `chosen` cases of `data`. `propose` takes indices into `chosen`."""
    labels = is_positive[chosen]
    splits = folds(data[chosen], labels, FOLDS, seed=seed)
    splits = [(train, held) for train, held in splits if 0 < labels[train].sum() < len(train)]
    proposals = iter(propose([train for train, _ in splits]))
    catalogue = Catalogue(source)

    def search(cases: np.ndarray, conditions: Iterable[Condition]) -> Search:
        included = _mask(cases, len(labels))
        size = LARGEST_RULE if max_size is None else max_size
        unique = tuple(dict.fromkeys(conditions))
        return Search(catalogue, labels, included, proposals=unique, max_size=size)

    found: list[Clauses] = []
    tried: list[Condition] = []
    for (train, _), (rule, conditions) in zip(splits, proposals, strict=True):
        starts = [rule.clauses] if rule is not None and rule.size <= _LARGEST_START else []
        found.append(search(train, conditions).best(starts, effort=0))
        tried += [*conditions, *itertools.chain(*found[-1])]
    effort = int(np.clip(_EFFORT / max(len(source.data.values), 1), *_EFFORT_RANGE))
    best = search(np.arange(len(labels)), tried).best(found, effort=effort)
    unseen = np.setdiff1d(np.arange(len(data)), chosen, assume_unique=True)
    trials = []
    for fold, (clauses, (train, held)) in enumerate(zip(found, splits, strict=True)):
        fired = Rule(source.finish(clauses, train)).clause_matches(data)
        trials.append(
            Trial(fired, _mask(np.r_[chosen[held], unseen[fold :: len(found)]], len(data)))
        )
    kept = () if memorised(trials, is_positive) else source.finish(best, np.arange(len(labels)))
    return graded(Rule(kept), trials, data, is_positive)


def _mask(cases: np.ndarray, count: int) -> np.ndarray:
    return np.bincount(cases, minlength=count) > 0
