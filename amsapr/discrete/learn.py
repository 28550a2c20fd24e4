"""From a source of conditions to a scored rule: a search for each fold, then one on all cases."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.data.splits import folds
from amsapr.discrete.catalogue import Catalogue
from amsapr.discrete.grades import Trial, graded
from amsapr.discrete.search import Clauses, Search
from amsapr.discrete.source import Source
from amsapr.rules import Condition, Rule
from amsapr.rules.scorer import RuleScorer

FOLDS = 3
LARGEST_RULE = 100
_MOST_CASES = 10_000
_FEWEST_CASES = 2_000
_MOST_STEPS = 600_000
_LARGEST_START = 16


class Proposal(NamedTuple):
    """From the gradient stage: a rule to start from, and conditions to try."""

    rule: Rule | None = None
    conditions: tuple[Condition, ...] = ()


Proposer = Callable[[Sequence[np.ndarray]], Iterable[Proposal]]


def sample(data: Sequences, is_positive: np.ndarray, seed: int) -> np.ndarray:
    """The cases to search on: all of them, or of many, as even a share of each class as can be."""
    most = int(np.clip(_MOST_STEPS / max(data.lengths.mean(), 1), _FEWEST_CASES, _MOST_CASES))
    rng = np.random.default_rng(seed)
    rarer, commoner = sorted((np.flatnonzero(is_positive), np.flatnonzero(~is_positive)), key=len)
    rarer = rng.permutation(rarer)[: most // 2]
    return np.sort(np.r_[rarer, rng.permutation(commoner)[: most - len(rarer)]])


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
        included = np.bincount(cases, minlength=len(labels)) > 0
        size = LARGEST_RULE if max_size is None else max_size
        unique = tuple(dict.fromkeys(conditions))
        return Search(catalogue, labels, included, proposals=unique, max_size=size)

    found: list[Clauses] = []
    tried: list[Condition] = []
    for (train, _), (rule, conditions) in zip(splits, proposals, strict=True):
        starts = [rule.clauses] if rule is not None and rule.size <= _LARGEST_START else []
        found.append(search(train, conditions).best(starts, thorough=False))
        tried += [*conditions, *itertools.chain(*found[-1])]
    best = search(np.arange(len(labels)), tried).best(found, thorough=True)
    trials = [
        Trial(Rule(rule), chosen[held]) for rule, (_, held) in zip(found, splits, strict=True)
    ]
    return graded(Rule(tuple(map(source.tidy, best))), trials, data, is_positive, chosen)
