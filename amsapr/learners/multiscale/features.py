"""The default model's features, of either kind of data."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from amsapr import pyramid
from amsapr.data.sequences import Sequences
from amsapr.learners.multiscale import signals
from amsapr.learners.multiscale.symbols import SymbolBank
from amsapr.pyramid import forward

# Averaging takes out a shard's noise but not its bias, so the ridge that one prefers is too strong.
_MANY_SHARDS, _RIDGES_OF_MANY_SHARDS = 5, (0.03, 0.3, 1.0)


@dataclass(frozen=True, eq=False)
class Features:
    """Filters for signals, or words and more for symbols. Neither is chosen by the labels."""

    bank: pyramid.Bank | SymbolBank

    @classmethod
    def fit(cls, data: Sequences, rng: np.random.Generator) -> Self:
        return cls(SymbolBank.fit(data, rng) if data.is_symbolic else signals.fit_bank(data, rng))

    @property
    def scales(self) -> np.ndarray:
        """The samples that one step of each level stands for, or each scale's widest word."""
        if isinstance(self.bank, SymbolBank):
            return self.bank.scales
        return 2 ** np.arange(len(self.bank.filters))

    @property
    def count(self) -> int:
        """The number of features over all scales."""
        if isinstance(self.bank, SymbolBank):
            return sum(map(len, self.bank.names()))
        groups = filter(None, forward.shapes(self.bank))
        return len(self.bank.filters) * sum(map(math.prod, groups))

    def suited(self, config: pyramid.Config, shards: int) -> pyramid.Config:
        """`config` as it suits these features, for a head that is the mean of so many shards'."""
        if not isinstance(self.bank, SymbolBank):
            return config
        ridges = _RIDGES_OF_MANY_SHARDS if shards >= _MANY_SHARDS else config.ridges
        return replace(config, selectivity=self.bank.selectivity, ridges=ridges)

    def in_batches(self, data: Sequences) -> Iterator[tuple[np.ndarray, list[np.ndarray]]]:
        """Batch by batch, the cases' indices and each scale's `[cases, features]`."""
        if isinstance(self.bank, SymbolBank):
            return self.bank.features(data)
        return signals.features(self.bank, data)

    def __call__(self, data: Sequences) -> list[np.ndarray]:
        """Each scale's `[cases, features]`, in the order of the cases."""
        found: list[np.ndarray] = []
        for batch, scales in self.in_batches(data):
            is_run = (np.diff(batch) == 1).all()
            if is_run and len(batch) == len(data):
                return scales
            found = found or [np.empty_like(x, shape=(len(data), x.shape[1])) for x in scales]
            rows = slice(batch[0], batch[-1] + 1) if is_run else batch  # several times quicker
            for whole, x in zip(found, scales, strict=True):
                whole[rows] = x
        return found


def trimmed(data: Sequences) -> Sequences:
    return data if data.is_symbolic else signals.without_padding(data)
