"""Features of proteins that outlast mutation: how well a case matches each of many profiles."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from amsapr.data import proteins
from amsapr.data.sequences import Sequences
from amsapr.data.words import places
from amsapr.learners.multiscale.symbols.filters import Filters

_PROFILES, _MEMBERS, _SAMPLED_STRETCHES = 720, 8, 20_000
_SHARPNESS = 2.0  # of the soft maximum over a case's steps
_ONE_HOT = np.eye(proteins.UNKNOWN + 1, proteins.UNKNOWN, dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Profiles:
    """Each is the mean of several like stretches, so none spells out a training case.

    Attributes:
        scores: `[profiles, width, amino acids]`, what each residue adds to a match.
    """

    scores: np.ndarray

    @classmethod
    def fit(cls, data: Sequences, width: int, rng: np.random.Generator) -> Self | None:
        """None if there are too few distinct stretches to average."""
        starts = rng.permutation(places(data, width)[0])[:_SAMPLED_STRETCHES]
        distinct = np.unique(proteins.residues(data)[starts[:, None] + np.arange(width)], axis=0)
        if len(distinct) < _MEMBERS**2:
            return None
        stretches = _ONE_HOT[distinct]
        profiles = _scores(stretches[rng.permutation(len(stretches))[:_PROFILES]])
        for _ in range(2):
            matches = np.tensordot(profiles, stretches, ((1, 2), (1, 2)))
            nearest = np.argpartition(matches, -_MEMBERS, axis=1)[:, -_MEMBERS:]
            profiles = _scores(stretches[nearest].mean(axis=1))
        return cls(profiles)

    @property
    def width(self) -> int:
        return self.scores.shape[1]

    def __len__(self) -> int:
        return len(self.scores)

    def features(self, data: Sequences) -> np.ndarray:
        """`[cases, profiles]`, a soft maximum of the matches at all steps; 0 for an empty case."""
        totals = self._filters.totals(_ONE_HOT[proteins.residues(data)], data.lengths)
        lengths = data.lengths[:, None]
        means = np.divide(totals, lengths, out=np.ones_like(totals), where=lengths > 0)
        return np.log(means).astype(np.float32)

    def locate(self, case: Sequences, shares: np.ndarray) -> np.ndarray:
        """Spreads each profile's share over the stretches of one case that match it. `[time]`."""
        totals = np.exp(self.features(case)[0]) * max(case.lengths[0], 1)
        return self._filters.spread(_ONE_HOT[proteins.residues(case)], shares / totals)

    @property
    def _filters(self) -> Filters:
        return Filters(_SHARPNESS * self.scores)


def _scores(frequencies: np.ndarray) -> np.ndarray:
    """From `[profiles, width, amino acids]` frequencies, so that like residues match too."""
    scores = frequencies @ proteins.likeness()
    sizes = np.sqrt((scores * frequencies).sum(axis=(1, 2), keepdims=True))
    return (scores / (sizes + 1e-6)).astype(np.float32)
