"""The bits needed to send the labels to someone who has the rule."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import gammaln

from amsapr.learners.rules.search import bitsets

_PARTS = 12  # weights are whole twelfths, so that the code can be looked up
_LEAST_WEIGHT = 1 / 3
_FULLY_COUNTED = 200


class LabelCode:
    """The cases that a rule covers have one share of positives, and the rest a lower one.

    Each side is coded with a uniform prior on its share, so a rule that shortens the code by more
    than its own length is unlikely to be chance. A case of the commoner class counts for less
    than one, which leans the rule towards balanced accuracy and never overstates the evidence.
    """

    def __init__(self, is_positive: np.ndarray) -> None:
        self.classes = bitsets.pack(np.stack([is_positive, ~is_positive]))
        sizes = np.array([is_positive.sum(), (~is_positive).sum()])
        shares = np.clip(max(sizes.min(), _FULLY_COUNTED) / np.maximum(sizes, 1), _LEAST_WEIGHT, 1)
        self._weights = np.round(shares * _PARTS).astype(int).tolist()
        parts = np.arange(sizes @ self._weights + _PARTS + 1)
        self._log_factorial = gammaln(1 + parts / _PARTS) / np.log(2)

    def counts(self, cases: np.ndarray) -> tuple[int, int]:
        """The positives and negatives in a bitset."""
        return tuple(bitsets.count(self.classes & cases).tolist())

    def side(self, positives: np.ndarray | int, negatives: np.ndarray | int) -> np.ndarray:
        table, (positive, negative) = self._log_factorial, self._weights
        positives, negatives = positives * positive, negatives * negative
        return table[positives + negatives + _PARTS] - table[positives] - table[negatives]

    def cost(
        self, positives: np.ndarray | int, negatives: np.ndarray | int, total: tuple[int, int]
    ) -> np.ndarray:
        """For covering so many of `total`. Covering mostly negatives counts as a loss."""
        none = self.side(*total)
        split = self.side(positives, negatives) + self.side(
            total[0] - positives, total[1] - negatives
        )
        enriched = positives * total[1] > negatives * total[0]
        return np.where(enriched, split, none + np.maximum(none - split, 0))


@dataclass(frozen=True, eq=False)
class Slot:
    """The place of one condition in a rule whose other parts are fixed.

    Attributes:
        open: The cases that the rule covers if, and only if, the condition holds.
        covered: The positives and negatives that other clauses cover.
        total: All positives and negatives.
        room: The largest size that the condition may have.
        price: What a bit of the condition counts for, against a bit of the labels.
    """

    code: LabelCode
    open: np.ndarray
    covered: tuple[int, int]
    total: tuple[int, int]
    room: int
    price: float = 1.0

    @cached_property
    def key(self) -> tuple[object, ...]:
        return self.open.tobytes(), self.covered, self.total, self.room, self.price

    @cached_property
    def classes(self) -> np.ndarray:
        return self.code.classes & self.open

    @cached_property
    def _open(self) -> tuple[int, int]:
        return self.code.counts(self.open)

    def cost(self, bits: np.ndarray) -> float:
        """The labels' cost with a condition that holds on `bits`."""
        positives, negatives = bitsets.count(self.classes & bits).tolist()
        return float(
            self.code.cost(self.covered[0] + positives, self.covered[1] + negatives, self.total)
        )

    def costs(self, bits: np.ndarray) -> np.ndarray:
        """`[count, words] -> [2, count]`: with each condition, and with its negation."""
        covered = [
            before + np.array([held, among - held])
            for before, among, held in zip(self.covered, self._open, self.held(bits), strict=True)
        ]
        return self.code.cost(covered[0], covered[1], self.total)

    def held(self, bits: np.ndarray) -> Iterator[np.ndarray]:
        """The open positives, then negatives, on which each of `[count, words]` holds."""
        for members in self.classes:
            used = np.flatnonzero(members)
            words = slice(used[0], used[-1] + 1) if len(used) else slice(0)
            yield bitsets.count(bits[:, words] & members[words])
