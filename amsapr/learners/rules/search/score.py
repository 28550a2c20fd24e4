"""The bits needed to send the labels to someone who has the rule."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import gammaln

from amsapr.learners.rules.search import bitsets

Counts = np.ndarray | int
# Counts are whole numbers, so that they add up exactly; shifted, they index a table.
_PARTS, _SHIFT = 12, 10
ONE_CASE = _PARTS << _SHIFT
_LEVELS_AN_OCTAVE = 4


class Tally:
    """The weight of one class's cases in a bitset, where `ONE_CASE` is a weight of 1."""

    def __init__(self, weights: np.ndarray) -> None:
        """`[cases]`, 0 outside the class. It is quickest where like weights lie together."""
        self._words, self._masks, self._weights = (np.zeros(0, t) for t in (int, np.uint64, int))
        self.each = levels = _rounded(weights)
        self.whole = int(levels.sum())
        distinct, sizes = np.unique(levels[levels > 0], return_counts=True)
        self._usual = int(distinct[sizes.argmax()]) if len(distinct) else 1
        usual = bitsets.pack(levels == self._usual)
        used = np.flatnonzero(usual)
        self._span = slice(used[0], used[-1] + 1) if len(used) else slice(0)
        self._usual_mask = usual[self._span]
        if len(others := distinct[distinct != self._usual]):
            masks = bitsets.pack(levels[None, :] == others[:, None])
            level, self._words = np.nonzero(masks)
            self._masks, self._weights = masks[level, self._words], others[level]

    def __call__(self, bits: np.ndarray, among: np.ndarray | None = None) -> np.ndarray:
        """`[..., words] -> [...]`, of only the cases `among` if given."""
        usual, others = self._usual_mask, self._masks
        if among is not None:
            usual, others = usual & among[self._span], others & among[self._words]
        total = bitsets.count(bits[..., self._span] & usual) * self._usual
        if len(others):
            counts = np.bitwise_count(bits[..., self._words] & others)
            total += (counts @ self._weights.astype(np.float64)).astype(np.intp)
        return total


def _rounded(weights: np.ndarray) -> np.ndarray:
    """To a few levels, each a whole number. The largest weight keeps its value."""
    largest = weights.max(initial=0) or 1.0
    octaves = np.log2(np.maximum(weights / largest, 1 / ONE_CASE))
    levels = largest * np.exp2(np.round(octaves * _LEVELS_AN_OCTAVE) / _LEVELS_AN_OCTAVE)
    return np.ceil(levels * ONE_CASE).astype(np.int64) * (weights > 0)


class LabelCode:
    """The cases that a rule covers have one share of positives, and the rest a lower one.

    Each side is coded with a uniform prior on its share, so a rule that shortens the code by more
    than its own length is unlikely to be chance. A case counts as its weight; the label of one
    that has none is never read.

    Attributes:
        sides: `[2, cases]` bool: the positives that count, and the negatives.
        cases: The bitset of both.
        total: The weights of both.
    """

    def __init__(self, is_positive: np.ndarray, weights: np.ndarray) -> None:
        self.sides = np.stack([is_positive, ~is_positive]) & (weights > 0)
        self.weights = weights
        self.cases = bitsets.pack(weights > 0)
        self.tallies = [Tally(weights * side) for side in self.sides]
        self.total = (self.tallies[0].whole, self.tallies[1].whole)
        parts = np.arange((sum(self.total) >> _SHIFT) + _PARTS + 1)
        self._log_factorial = gammaln(1 + parts / _PARTS) / np.log(2)

    def counts(self, cases: np.ndarray) -> tuple[int, int]:
        """The weights of the positives and of the negatives in a bitset."""
        return int(self.tallies[0](cases)), int(self.tallies[1](cases))

    def side(self, positives: Counts, negatives: Counts) -> np.ndarray:
        table, positives, negatives = self._log_factorial, positives >> _SHIFT, negatives >> _SHIFT
        return table[positives + negatives + _PARTS] - table[positives] - table[negatives]

    def cost(self, positives: Counts, negatives: Counts, total: tuple[int, int]) -> np.ndarray:
        """For covering so much of `total`. Covering mostly negatives counts as a loss."""
        none = self.side(*total)
        split = self.side(positives, negatives) + self.side(
            total[0] - positives, total[1] - negatives
        )
        enriched = positives * total[1] > negatives * total[0]
        return np.where(enriched, split, none + np.maximum(none - split, 0))

    def bits(self, covered: np.ndarray) -> float:
        """For all the labels, given a rule that covers a bitset."""
        return float(self.cost(*self.counts(covered), self.total))

    @property
    def bits_without_rule(self) -> float:
        return float(self.side(*self.total))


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
    def _open(self) -> tuple[int, int]:
        return self.code.counts(self.open)

    def cost(self, bits: np.ndarray) -> float:
        """The labels' cost with a condition that holds on `bits`."""
        positives, negatives = self.code.counts(self.open & bits)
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

    def held(self, bits: np.ndarray) -> list[np.ndarray]:
        """The open positives, then negatives, on which each of `[..., words]` holds."""
        return [tally(bits, self.open) for tally in self.code.tallies]
