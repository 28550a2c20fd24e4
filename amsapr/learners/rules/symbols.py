"""Both stages, for symbol sequences."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.learners.rules.proposals import propose
from amsapr.learners.rules.search.learn import Proposal, learn, overlooked, sample
from amsapr.learners.rules.search.symbols import SymbolSource
from amsapr.rules.scorer import RuleScorer


def fit(
    data: Sequences,
    is_positive: np.ndarray,
    seed: int,
    max_size: int | None,
    *,
    propose: Callable[..., Iterable[Proposal]] = propose,
) -> RuleScorer:
    """Searches a sample, and once more if that rule makes a few mistakes on the other cases."""

    def learn_from(chosen: np.ndarray) -> RuleScorer:
        source = SymbolSource(data[chosen].compact(), is_positive[chosen])
        proposer = partial(propose, source.corpus, is_positive[chosen], seed=seed)
        return learn(
            source, data, is_positive, chosen, propose=proposer, seed=seed, max_size=max_size
        )

    chosen = sample(data, is_positive, seed)
    scorer = learn_from(chosen)
    more = overlooked(scorer.rule, data, is_positive, chosen)
    return learn_from(np.r_[chosen, more]) if len(more) else scorer
