"""Features of proteins that outlast mutation: how well a case matches each of many profiles."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from amsapr.data import proteins
from amsapr.data.sequences import Sequences
from amsapr.data.words import places

_PROFILES, _MEMBERS, _SAMPLED_STRETCHES = 720, 8, 20_000
_SHARPNESS = 2.0  # of the soft maximum over a case's steps
_STEPS_AT_ONCE = 2048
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
            matches = np.tensordot(profiles, stretches, [(1, 2), (1, 2)])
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
        sums = np.zeros((len(data), len(self)))
        case = np.repeat(np.arange(len(data)), data.lengths)
        for centres, _, odds in self._matches(data):
            own, local = np.unique(case[centres], return_inverse=True)
            membership = csr_array((np.ones(len(local), "f4"), (local, np.arange(len(local)))))
            sums[own] += membership @ odds
        lengths = data.lengths[:, None]
        means = np.divide(sums, lengths, out=np.ones_like(sums), where=lengths > 0)
        return np.log(means).astype(np.float32)

    def locate(self, case: Sequences, shares: np.ndarray) -> np.ndarray:
        """Spreads each profile's share over the stretches of one case that match it. `[time]`."""
        length = int(case.lengths[0])
        totals, heat = np.exp(self.features(case)[0]) * length, np.zeros(length + 1)
        for _, steps, odds in self._matches(case):
            each = odds @ (shares / totals) / (steps < length).sum(axis=1)
            np.add.at(heat, steps, each[:, None])
        return heat[:length]

    def _matches(self, data: Sequences) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Some steps at a time: they, the steps around them, and `[steps, profiles]` odds.

        Steps are counted over the cases end to end. One past the last stands for any outside.
        """
        residues = np.append(proteins.residues(data), proteins.UNKNOWN)
        case = np.repeat(np.arange(len(data)), data.lengths)
        stops = np.cumsum(data.lengths)
        weights = _SHARPNESS * self.scores.reshape(len(self), -1).T
        for first in range(0, len(case), _STEPS_AT_ONCE):
            centres = np.arange(first, min(first + _STEPS_AT_ONCE, len(case)))
            steps = centres[:, None] + np.arange(self.width) - self.width // 2
            own = case[centres, None]
            steps[(steps < stops[own] - data.lengths[own]) | (steps >= stops[own])] = len(case)
            stretches = _ONE_HOT[residues[steps]].reshape(len(centres), -1)
            yield centres, steps, np.exp(stretches @ weights)


def _scores(frequencies: np.ndarray) -> np.ndarray:
    """From `[profiles, width, amino acids]` frequencies, so that like residues match too."""
    scores = frequencies @ proteins.likeness()
    sizes = np.sqrt((scores * frequencies).sum(axis=(1, 2), keepdims=True))
    return (scores / (sizes + 1e-6)).astype(np.float32)
