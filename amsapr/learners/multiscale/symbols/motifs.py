"""The trained stage for symbols, as it scores whole sequences on the host."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from amsapr.data import proteins
from amsapr.data.dna import is_dna
from amsapr.data.sequences import NO_SYMBOL, Sequences
from amsapr.data.words import batches
from amsapr.learners.multiscale.symbols.filters import Filters

PLACE_CHANNELS = 3
_MOST_TOKENS, _STEPS_AT_ONCE = 32, 1 << 18

Kind = Literal["dna", "protein", "tokens"]


@dataclass(frozen=True)
class Alphabet:
    """The symbols that have a channel. For DNA their reverse order is their complement."""

    kind: Kind
    symbols: list[str]

    @classmethod
    def of(cls, data: Sequences) -> Self:
        if is_dna(data):
            return cls("dna", list("ACGT"))
        if proteins.is_protein(data):
            return cls("protein", list(proteins.AMINO_ACIDS))
        vocabulary, ids = data.vocabulary or (), data.values[data[:: 1 + len(data) // 1000].rows()]
        counts = np.bincount(ids[ids != NO_SYMBOL], minlength=len(vocabulary))
        commonest = np.argsort(-counts, kind="stable")[:_MOST_TOKENS]
        return cls("tokens", [vocabulary[index] for index in commonest])

    def channels(self, data: Sequences) -> np.ndarray:
        """For each symbol of `data`, and last `NO_SYMBOL`, its channel; -1 if it has none."""
        channel_of = {symbol: channel for channel, symbol in enumerate(self.symbols)}
        spelt = (s if self.kind == "tokens" else s.upper() for s in data.vocabulary or ())
        return np.array([*(channel_of.get(symbol, -1) for symbol in spelt), -1])

    def encoded(self, channels: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """`[steps, slots]` channels of cases that lie end to end, as the filters read them.

        The symbols are one-hot. Powers 0 to 2 of the step's place follow, from -1 to 1 in its case.
        """
        steps = np.arange(len(channels)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
        place = (2 * steps + 1) / np.repeat(lengths, lengths) - 1
        one_hot = (channels[..., None] == np.arange(len(self.symbols))).any(axis=1)
        return np.hstack([one_hot, place[:, None] ** np.arange(PLACE_CHANNELS)], dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Motifs:
    """Each motif's odds are summed over the case and the strands, and the logarithms are weighed.

    Attributes:
        scores: `[strands, motifs, width, channels]`.
        weights: `[motifs, classes]`.
        bias: `[classes]`.
    """

    alphabet: Alphabet
    scores: np.ndarray
    weights: np.ndarray
    bias: np.ndarray

    def logits(self, data: Sequences) -> np.ndarray:
        """`[cases, classes]`."""
        totals = [self._totals(data[batch]) for batch in batches(data, _STEPS_AT_ONCE)]
        return np.log1p(np.concatenate(totals)) @ self.weights + self.bias

    def mixed(self, mixing: np.ndarray) -> Self:
        """Motifs whose logits are these times the `[classes, n]` matrix."""
        return replace(self, weights=self.weights @ mixing, bias=self.bias @ mixing)

    def averaged_with(self, other: Self) -> Self:
        """Both sets of motifs, whose logits are the mean of the two."""
        scores = np.concatenate([self.scores, other.scores], axis=1)
        weights = np.concatenate([self.weights, other.weights]) / 2
        return replace(self, scores=scores, weights=weights, bias=(self.bias + other.bias) / 2)

    def locate(self, case: Sequences) -> np.ndarray:
        """Spreads one case's first logit, less its bias, over the motifs' sites. `[time, 1]`."""
        totals = self._totals(case)[0]
        weights = self.weights[:, 0] * np.log1p(totals) / (totals + 1e-30)
        return self._filters.spread(self._encoded(case), np.tile(weights, len(self.scores)))[
            :, None
        ]

    def _totals(self, data: Sequences) -> np.ndarray:
        by_strand = self._filters.totals(self._encoded(data), data.lengths)
        return by_strand.reshape(len(data), *self.scores.shape[:2]).sum(axis=1)

    def _encoded(self, data: Sequences) -> np.ndarray:
        channels = self.alphabet.channels(data)[data.values[data.rows()]]
        return self.alphabet.encoded(channels, data.lengths)

    @property
    def _filters(self) -> Filters:
        return Filters(np.concatenate(self.scores))
