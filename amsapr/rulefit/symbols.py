"""Both stages, for symbol sequences."""

from functools import partial

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.discrete.learn import learn, sample
from amsapr.discrete.symbols import SymbolSource
from amsapr.rulefit.proposals import propose
from amsapr.rules.scorer import RuleScorer


def fit(data: Sequences, is_positive: np.ndarray, seed: int, max_size: int | None) -> RuleScorer:
    chosen = sample(data, is_positive, seed)
    source = SymbolSource(data[chosen].compact(), is_positive[chosen])
    proposer = partial(propose, source.corpus, is_positive[chosen], seed=seed)
    return learn(source, data, is_positive, chosen, propose=proposer, seed=seed, max_size=max_size)
