"""Where a threshold can go among the cases' values, and what it costs there."""

import math

import numpy as np

_THRESHOLD_BITS = 5.0
_HALVING_CLEARANCE = 4.0
_MOST_CLEARANCE = 50.0
_ROUNDING = 64 * np.finfo(float).eps
_WIDEST_KEPT = 4


class Cuts:
    """The gaps between the distinct finite values. No label is involved.

    Attributes:
        below, above: `[gaps]` the values on either side.
        clearance: `[gaps]` each gap's width, in deviations of the larger group beside it.
    """

    def __init__(self, values: np.ndarray, *, is_ratio: bool) -> None:
        """`is_ratio`: the values are best compared by ratio, as spreads and energies are."""
        self.values = values
        ordered = np.sort(values[np.isfinite(values)])
        sizes = np.abs(ordered) if len(ordered) else np.ones(1)
        self._knee = 0.1 * max(sizes[len(sizes) // 2], 1e-3 * sizes.max()) if is_ratio else 0.0
        self._ranks = np.flatnonzero(np.diff(ordered) > _ROUNDING * sizes[1:]) + 1
        self._cases = len(ordered)
        self.below, self.above = ordered[self._ranks - 1], ordered[self._ranks]
        self.clearance = _clearance(self.warped(ordered), self._ranks)

    def warped(self, values: np.ndarray) -> np.ndarray:
        """On the scale where distances are comparable."""
        return np.arcsinh(values / self._knee) if self._knee else values

    def unwarped(self, values: np.ndarray) -> np.ndarray:
        return np.sinh(values) * self._knee if self._knee else values

    def levels(self, gaps: np.ndarray) -> np.ndarray:
        return self.below[gaps] + (self.above[gaps] - self.below[gaps]) / 2

    def some(self, count: int) -> np.ndarray:
        """About `count` gaps: evenly spread, denser towards both ends, and the clearest."""
        if len(self._ranks) <= count:
            return np.arange(len(self._ranks))
        ranks = self._cases * (1 - np.cos(np.linspace(0, np.pi, count))) / 2
        spread = np.searchsorted(self._ranks[:-1], ranks)
        return np.union1d(spread, np.argpartition(-self.clearance, _WIDEST_KEPT)[:_WIDEST_KEPT])

    def costs(self, measure_bits: float, gaps: np.ndarray) -> np.ndarray:
        """Bits for a measure and a level. Chance seldom leaves a wide gap, so one costs less."""
        return (measure_bits + _THRESHOLD_BITS) / (1 + self.clearance[gaps] / _HALVING_CLEARANCE)

    def cost(self, measure_bits: float, level: float) -> float:
        gap = np.searchsorted(self.above, level, side="right")
        if gap == len(self.above) or level < self.below[gap]:
            return measure_bits + _THRESHOLD_BITS
        return float(self.costs(measure_bits, np.array(gap)))


def _clearance(ordered: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    lower = 2 * ranks >= len(ordered)
    first, size = np.where(lower, 0, ranks), np.where(lower, ranks, len(ordered) - ranks)
    tail = size * 16 // 100
    deviation = (ordered[first + size - 1 - tail] - ordered[first + tail]) / 2
    gap = ordered[ranks] - ordered[ranks - 1]
    return gap / np.maximum(deviation + gap / _MOST_CLEARANCE, np.finfo(float).tiny)


def roundest(low: float, high: float) -> float:
    """The number from `low` to `high` with the fewest digits, and of those the most central."""
    middle = low + (high - low) / 2
    if low <= 0 <= high:
        return 0.0
    leading = math.floor(math.log10(max(abs(low), abs(high))))
    for exponent in range(leading, leading - 17, -1):
        for step in (5, 1):
            number = float(f"{round(middle / (step * 10.0**exponent)) * step}e{exponent}")
            if low <= number <= high:
                return number
    return middle
