"""The bits needed to send the labels to someone who has the rule."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from amsapr.discrete import bitsets


class LabelCode:
    """The cases that a rule covers have one share of positives, and the rest a lower one.

    Each side is coded with a uniform prior on its share. That is a true code, so a rule that
    shortens it by more than its own length is unlikely to be chance.
    """

    def __init__(self, is_positive: np.ndarray) -> None:
        self.classes = bitsets.pack(np.stack([is_positive, ~is_positive]))
        self._log_factorial = np.log2(np.r_[1, 1 : len(is_positive) + 2]).cumsum()

    def counts(self, cases: np.ndarray) -> tuple[int, int]:
        """The positives and negatives in a bitset."""
        return tuple(bitsets.count(self.classes & cases).tolist())

    def side(self, positives: np.ndarray | int, negatives: np.ndarray | int) -> np.ndarray:
        table = self._log_factorial
        return table[positives + negatives + 1] - table[positives] - table[negatives]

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
    """

    code: LabelCode
    open: np.ndarray
    covered: tuple[int, int]
    total: tuple[int, int]
    room: int

    @cached_property
    def key(self) -> tuple[object, ...]:
        return self.open.tobytes(), self.covered, self.total, self.room

    @cached_property
    def _classes(self) -> np.ndarray:
        return self.code.classes & self.open

    @cached_property
    def _open(self) -> tuple[int, int]:
        return self.code.counts(self.open)

    def cost(self, bits: np.ndarray) -> float:
        """The labels' cost with a condition that holds on `bits`."""
        positives, negatives = bitsets.count(self._classes & bits).tolist()
        return float(
            self.code.cost(self.covered[0] + positives, self.covered[1] + negatives, self.total)
        )

    def costs(self, bits: np.ndarray) -> np.ndarray:
        """`[count, words] -> [2, count]`: with each condition, and with its negation."""
        positives, negatives = (
            covered + np.array([held, among - held])
            for covered, among, held in zip(
                self.covered,
                self._open,
                (bitsets.count(bits & members) for members in self._classes),
                strict=True,
            )
        )
        return self.code.cost(positives, negatives, self.total)
