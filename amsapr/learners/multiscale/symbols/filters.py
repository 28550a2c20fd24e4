"""Weighted patterns slid along one-hot sequences, on the host."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

_STEPS_AT_ONCE = 2048
LARGEST_MATCH = 40.0  # keeps a sum of odds far from overflowing float32


class Filters(NamedTuple):
    """A filter's odds at a step are the exponential of its match with the stretch around it.

    The methods take `x`, the `[steps, channels]` of cases that lie end to end.

    Attributes:
        scores: `[filters, width, channels]`, what each channel adds to a match.
    """

    scores: np.ndarray

    def totals(self, x: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """`[cases, filters]`, the odds summed over each case."""
        totals = np.zeros((len(lengths), len(self.scores)))
        for case, _, stretches in self._stretches(x, lengths):
            own, local = np.unique(case, return_inverse=True)
            membership = csr_array((np.ones(len(local), "f4"), (local, np.arange(len(local)))))
            totals[own] += membership @ self._odds(stretches)
        return totals

    def spread(self, x: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """`[steps]` of one case: `totals @ weights`, laid on the steps that made the matches."""
        gains = np.maximum(self.scores, 0).reshape(len(self.scores), -1) + 1e-4
        heat = np.zeros(len(x) + 1)
        for _, steps, stretches in self._stretches(x, np.array([len(x)])):
            present = np.abs(stretches, dtype=float)
            pull = self._odds(stretches) * weights / (present @ gains.T + 1e-30)
            np.add.at(heat, steps, (pull @ gains * present).reshape(*steps.shape, -1).sum(axis=2))
        return heat[:-1]

    def _odds(self, stretches: np.ndarray) -> np.ndarray:
        matches = stretches @ self.scores.reshape(len(self.scores), -1).T
        return np.exp(np.minimum(matches, LARGEST_MATCH, out=matches), out=matches)

    def _stretches(self, x: np.ndarray, lengths: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
        """Some steps at a time: their cases, the steps around each, and those steps' values."""
        width, outside = self.scores.shape[1], len(x)
        padded = np.pad(x.astype(np.float32), ((0, 1), (0, 0)))
        case, stops = np.repeat(np.arange(len(lengths)), lengths), np.cumsum(lengths)
        for first in range(0, len(x), _STEPS_AT_ONCE):
            own = case[first : first + _STEPS_AT_ONCE, None]
            steps = first + np.arange(len(own))[:, None] + np.arange(width) - width // 2
            steps[(steps < stops[own] - lengths[own]) | (steps >= stops[own])] = outside
            yield own[:, 0], steps, padded[steps].reshape(len(own), -1)
