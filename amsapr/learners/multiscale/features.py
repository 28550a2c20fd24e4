"""The default model's features, of either kind of data."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from amsapr import pyramid
from amsapr.data.sequences import Sequences
from amsapr.learners.multiscale import signals
from amsapr.learners.multiscale.symbols import SymbolBank

# A word's few occurrences make its F-ratio noisy, and the evidence is spread over many words.
_WORD_SELECTIVITY = 0.5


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
    def selectivity(self) -> float | None:
        """That of `pyramid.Config` which suits these features; None for its default."""
        return _WORD_SELECTIVITY if isinstance(self.bank, SymbolBank) else None

    def in_batches(self, data: Sequences) -> Iterator[tuple[np.ndarray, list[np.ndarray]]]:
        """Batch by batch, the cases' indices and each scale's `[cases, features]`."""
        if isinstance(self.bank, SymbolBank):
            return self.bank.features(data)
        return signals.features(self.bank, data)

    def __call__(self, data: Sequences) -> list[np.ndarray]:
        """Each scale's `[cases, features]`, in the order of the cases."""
        batches, parts = zip(*self.in_batches(data), strict=True)
        order = np.argsort(np.concatenate(batches))
        return [np.concatenate(scale)[order] for scale in zip(*parts, strict=True)]


def trimmed(data: Sequences) -> Sequences:
    return data if data.is_symbolic else signals.without_padding(data)
