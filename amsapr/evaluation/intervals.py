"""95% intervals that reflect the number of independent units and the luck of the fit."""

from dataclasses import dataclass, replace
from math import ceil, floor

import numpy as np

from amsapr.errors import InputError

FEWEST_UNITS = 4  # of each class: three against three are told apart by chance once in 20
_Z, _TAIL = 1.959964, 0.025
_PRIOR_UNITS = 4
_INFLATION, _INFLATION_A_UNIT = (1.25, 2.25), 0.02
_HEADROOM = 12


class CannotSplit(InputError):
    """The data can be learnt from, but holds too few independent units for a figure."""


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% interval."""

    value: float
    low: float
    high: float

    @property
    def span(self) -> str:
        """The interval in words, rounded outwards so that it still holds the value."""
        low, high = floor(round(self.low * 100, 6)), ceil(round(self.high * 100, 6))
        return f"{low / 100:.2f}–{high / 100:.2f}"

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.span})"


@dataclass(frozen=True, eq=False)
class Measured:
    """A figure between 0 and 1, and what its interval is made from.

    Attributes:
        replicates: The figure with each unit, or pool of units, left out in turn.
        trials: If every unit were one case, it would vary as a share of so many trials does.
        units: The effective number of units in the scarcest class that it rests on.
        ceiling: The highest lower end that so few units can justify.
    """

    value: float
    replicates: np.ndarray
    trials: float
    units: float
    ceiling: float = 1.0

    def estimate(self, inflation: float = 1.0) -> Estimate:
        """Wilson's interval. Few units cannot show their own spread, so theory fills in."""
        value, spread = self.value, 1 / self.trials
        if 0 < value < 1:
            seen = jackknife_variance(self.replicates) / (value * (1 - value))
            spread += (seen - spread) * (self.units - 1) / (self.units - 1 + _PRIOR_UNITS)
        width = _Z**2 * inflation * spread
        centre = (value + width / 2) / (1 + width)
        half = np.sqrt(width * value * (1 - value) + width**2 / 4) / (1 + width)
        low, high = min(centre - half, value, self.ceiling), max(centre + half, value)
        return Estimate(value, float(max(low, 0)), float(min(high, 1)))

    def cross_validated(self, inflation: float, folds: int) -> Estimate:
        """With more room above: the final model may learn what no fold had the cases to."""
        upper = inflation * (1 + _HEADROOM / (folds - 1))
        return replace(self.estimate(inflation), high=self.estimate(upper).high)

    def clearly_exceeds(self, other: "Measured", inflation: float) -> bool:
        """Compares in pairs; both must be measured on the same units."""
        variance = inflation * jackknife_variance(self.replicates - other.replicates)
        return bool(self.value - other.value > _Z * np.sqrt(variance))


def variance_inflation(units: np.ndarray) -> float:
    """How many times as much a cross-validated figure varies as one of a fixed model.

    Each unit is scored by a fit on the others and trains the fits that score them, so without skill
    its luck counts twice. With few units, holding some out tilts the rest against them, and less is
    needed. The constants keep false claims of skill under 2% for simple learners on random labels.
    """
    return min(_INFLATION[0] + _INFLATION_A_UNIT * len(np.unique(units)), _INFLATION[1])


def jackknife_variance(replicates: np.ndarray) -> float:
    return float((len(replicates) - 1) * replicates.var())


def unseen_share(units: int) -> float:
    """The share that could still go wrong when so many units were all right."""
    return 1 - _TAIL ** (1 / units)
