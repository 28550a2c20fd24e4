"""Both stages, for numeric signals."""

import itertools
import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.errors import notify
from amsapr.learners.rules.proposals import propose
from amsapr.learners.rules.search.grades import graded
from amsapr.learners.rules.search.learn import Proposal, learn, sample
from amsapr.learners.rules.search.signals import SignalSource
from amsapr.learners.rules.search.signals.events import as_symbols
from amsapr.learners.rules.search.signals.guess import guess
from amsapr.learners.rules.search.signals.source import LONGEST_CHAIN
from amsapr.learners.rules.search.symbols.corpus import Corpus
from amsapr.rules import Condition, Found, Not, Pattern, Rule
from amsapr.rules.scorer import RuleScorer
from amsapr.rules.signals import Crossing, Sometime

DEFAULT_SIZE = 6
_MOST_VALUES = 12_000_000
_FEWEST_CASES = 100
_ENOUGH_BITS = 16.0  # of labels, to pay for one condition


def fit(data: Sequences, is_positive: np.ndarray, seed: int, max_size: int | None) -> RuleScorer:
    chosen = _thinned(sample(data, is_positive, seed), data, is_positive, seed)
    cases, labels = data[chosen], is_positive[chosen]
    size = DEFAULT_SIZE if max_size is None else max_size
    bits = math.log2(math.comb(len(labels), int(labels.sum())))
    # Overlapping windows repeat their evidence, so a condition must earn more among them.
    source = SignalSource(cases, labels, min(_overlap(cases), bits / _ENOUGH_BITS))
    if bits < _ENOUGH_BITS:
        notify(
            f"with {labels.sum()} positive and {(~labels).sum()} negative cases, any rule is a "
            "guess: noise would set them apart as well"
        )
        return graded(guess(source, labels, size), [], data, is_positive)
    proposer = partial(_propose, source, labels, seed=seed)
    return learn(source, data, is_positive, chosen, propose=proposer, seed=seed, max_size=size)


def _thinned(chosen: np.ndarray, data: Sequences, is_positive: np.ndarray, seed: int) -> np.ndarray:
    """Measuring takes the time, so long cases and many channels mean fewer cases."""
    each = data.lengths.mean() * data.values.shape[1]
    most = max(int(_MOST_VALUES / each), _FEWEST_CASES)
    rng = np.random.default_rng(seed)
    rarer, commoner = sorted((chosen[is_positive[chosen] == side] for side in (0, 1)), key=len)
    rarer = np.sort(rng.permutation(rarer)[: most // 2])
    return np.r_[rarer, np.sort(rng.permutation(commoner)[: most - len(rarer)])]


def _overlap(data: Sequences) -> float:
    """In how many cases a sample lies, on average."""
    order = np.argsort(data.starts)
    starts, lengths = data.starts[order], data.lengths[order]
    return float(lengths.sum() / np.minimum(np.diff(starts, append=np.inf), lengths).sum())


def _propose(
    source: SignalSource, is_positive: np.ndarray, trains: Sequence[np.ndarray], seed: int
) -> Iterator[Proposal]:
    """The network's patterns of events, as chains that keep their order but not their spacing."""
    if not source.events:
        yield from (Proposal() for _ in trains)
        return
    corpus = Corpus(as_symbols(source.survey, source.events), is_positive)
    translate = partial(_translated, source.events)
    for rule, conditions in propose(corpus, is_positive, trains, seed):
        clauses = (
            tuple(dict.fromkeys(filter(None, map(translate, clause))))
            for clause in (rule.clauses if rule else ())
        )
        yield Proposal(
            Rule(tuple(dict.fromkeys(filter(None, clauses)))),
            tuple(dict.fromkeys(filter(None, map(translate, conditions)))),
        )


def _translated(events: Sequence[Crossing], condition: Condition) -> Condition | None:
    match condition:
        case Not(inner):
            translated = _translated(events, inner)
            return translated and Not(translated)
        case Found((Pattern(elements),)):
            required = {e.offset: int(e.symbols[0]) for e in elements if not e.negated}
            chain = [events[index] for index, _ in itertools.groupby(required.values())]
            return Sometime(tuple(chain[:LONGEST_CHAIN])) if chain else None
    return None
