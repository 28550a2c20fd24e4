"""Features of the whole case: the ranks of its measures, and random waves over several at once.

The head adds up a curve of each feature. The waves let it learn how measures act together.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.learners.multiscale.symbols.measures import Measures

_QUANTILES, _WAVES, _MEASURES_IN_A_WAVE = 33, 1024, 16
_FREQUENCY = 1.8  # radians for a rank, over all the measures of a wave


@dataclass(frozen=True, eq=False)
class Summary:
    """Measures are ranked among the training cases', so their units and outliers do not matter.

    Attributes:
        kept: `[n]`, the places of the measures that vary.
        quantiles: `[quantiles, n]`.
        frequencies: `[n, waves]`.
        phases: `[waves]`.
    """

    measures: Measures
    kept: np.ndarray
    quantiles: np.ndarray
    frequencies: np.ndarray
    phases: np.ndarray

    @classmethod
    def fit(cls, data: Sequences, rng: np.random.Generator) -> Self | None:
        """None if there is nothing to measure."""
        if (measures := Measures.fit(data)) is None:
            return None
        groups = measures(data)
        x = np.hstack(groups)
        kept = np.flatnonzero(np.fmin.reduce(x) < np.fmax.reduce(x))
        if not len(kept):
            return None
        quantiles = np.nanquantile(x[:, kept], np.linspace(0, 1, _QUANTILES), axis=0)
        # Every group is drawn as often, so that one amount is not lost among hundreds of times.
        group = np.repeat(np.arange(len(groups)), [own.shape[1] for own in groups])[kept]
        spread = np.nan_to_num(_ranks(x[:, kept], quantiles)).std(axis=0, dtype=float)
        odds = spread / np.bincount(group, spread)[group]
        drawn = rng.choice(len(kept), (_MEASURES_IN_A_WAVE, _WAVES), p=odds / odds.sum())
        frequencies = np.zeros((len(kept), _WAVES), np.float32)
        sizes = rng.normal(0, _FREQUENCY / np.sqrt(_MEASURES_IN_A_WAVE), drawn.shape)
        np.add.at(frequencies, (drawn, np.arange(_WAVES)), sizes)
        phases = rng.uniform(0, 2 * np.pi, _WAVES).astype(np.float32)
        return cls(measures, kept, quantiles, frequencies, phases)

    def __len__(self) -> int:
        return len(self.kept) + len(self.phases)

    def features(self, data: Sequences) -> np.ndarray:
        """`[cases, features]`. An unknown measure stays so, and enters the waves as the median."""
        ranks = _ranks(np.hstack(self.measures(data))[:, self.kept], self.quantiles)
        return np.hstack([ranks, np.cos(np.nan_to_num(ranks) @ self.frequencies + self.phases)])


def _ranks(x: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """`[cases, n]`, from -1 below every quantile to 1 above them all."""
    return np.mean([np.sign(x - level).astype(np.float32) for level in quantiles], axis=0)
