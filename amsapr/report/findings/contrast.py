"""Choosing a difference on half of the independent units, and testing it on the other half."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.stats import hypergeom

from amsapr.report.charts import Chart

_SHUFFLES, _MOST_TAKEN = 10_000, 30
_LEAST_KNOWN = 0.7
# By how much more often a sign must show in the class than outside it to be worth a sentence.
_LEAST_GAP = 0.1


class Measure(ABC):
    """Plain properties of each case, worked out without its label.

    Attributes:
        values: `[cases, columns]`; NaN where a case has no such property.
        family: A cause names one property of each family in a channel.
        preference: Added to its separation, so that specific properties are named before vague.
        directions: Whether values that are high (1) or low (-1) may be a sign.
    """

    values: np.ndarray
    family: str
    channel: int | None = None
    preference: float = 0.0
    directions: tuple[int, ...] = (1, -1)

    @property
    def kind(self) -> str:
        """Measures of one kind, such as those of each channel, are rivals for the best."""
        return type(self).__name__

    @abstractmethod
    def words(self, sign: "Sign") -> str:
        """What the cases with this sign are like, with figures."""

    def name(self, column: int) -> str:
        """What is measured, as the title of an axis."""
        return ""

    def spelt(self, value: float) -> str:
        return f"{value:.3g}"

    def picture(self, sign: "Sign") -> Chart | None:
        return None

    def is_apt(self, ours: np.ndarray, theirs: np.ndarray, direction: int) -> np.ndarray | bool:
        """For each column, whether a difference in it is more than an echo of a broader one."""
        return True


@dataclass(frozen=True, eq=False)
class Contrast:
    """One class against others. The arrays are `[cases]`; a case may be on neither side or half."""

    ours: np.ndarray
    theirs: np.ndarray
    for_choosing: np.ndarray
    for_testing: np.ndarray
    units: np.ndarray
    names: tuple[str, str]
    level: float  # the chance of a false finding

    def among(self, ours: np.ndarray, theirs: np.ndarray | bool = True) -> "Contrast":
        return replace(self, ours=self.ours & ours, theirs=self.theirs & theirs)

    @property
    def choosing(self) -> tuple[np.ndarray, np.ndarray]:
        return self.ours & self.for_choosing, self.theirs & self.for_choosing

    @property
    def testing(self) -> tuple[np.ndarray, np.ndarray]:
        return self.ours & self.for_testing, self.theirs & self.for_testing

    @property
    def can_test(self) -> bool:
        """Whether even a perfect sign could pass."""
        return all(map(np.any, self.choosing)) and self.p_value(self.ours) <= self.level

    def signs(self, measure: Measure, rivals: int = 1) -> list["Sign"]:
        """The best column in each direction. `rivals` counts the measures of its kind."""
        ours, theirs = self.choosing
        if not ours.any() or not theirs.any():
            return []
        sides = measure.values[ours], measure.values[theirs]
        is_known = np.minimum(*(np.isfinite(side).mean(axis=0) for side in sides)) >= _LEAST_KNOWN
        # The best of many looks good by luck, by about this much.
        error = np.sqrt(sum(1 / len(set(self.units[side])) for side in (ours, theirs))) / np.pi
        luck = error * np.sqrt(np.log(rivals * measure.values.shape[1]) / 2)
        found = []
        for direction in measure.directions:
            quality, cuts = separation(*(direction * side for side in sides))
            quality[~(is_known & measure.is_apt(ours, theirs, direction))] = -np.inf
            column = int(quality.argmax())
            if quality[column] > 0:
                cut = direction * cuts[column]
                found.append(Sign(measure, column, direction, cut, quality[column] - luck, self))
        return found

    def p_value(self, shows: np.ndarray) -> float:
        """A permutation test of the held-out units' shares of cases that show a sign."""
        ours, theirs = (np.array([shows[c].mean() for c in side]) for side in self._held_units)
        if not len(ours) or not len(theirs):
            return 1.0
        both = np.r_[ours, theirs]
        if not (both % 1).any():  # the exact answer is then Fisher's
            return float(hypergeom.sf(ours.sum() - 1, len(both), both.sum(), len(ours)))
        shuffled = np.random.default_rng(0).permuted(np.tile(both, (_SHUFFLES, 1)), axis=1)
        as_high = shuffled[:, : len(ours)].sum(axis=1) >= ours.sum() - 1e-9
        return float((as_high.sum() + 1) / (_SHUFFLES + 1))

    def confirms(self, sign: "Sign", *, is_further: bool = False) -> bool:
        """A further cause must also be clear, or any weak leftover of the first would pass."""
        if self.p_value(sign.shows) > self.level:
            return False
        ours, theirs = (sign.shows[side].mean() for side in self.testing)
        return bool(ours - theirs >= _LEAST_GAP and (not is_further or ours >= 3 * theirs))

    @cached_property
    def _held_units(self) -> list[list[np.ndarray]]:
        """For each side, some successive cases of each of its held-out units.

        Both sides give equally many, or the shares of one would scatter more, which shuffling
        does not allow for.
        """
        sides = []
        for side in self.testing:
            cases = np.flatnonzero(side)[np.argsort(self.units[side], kind="stable")]
            firsts = np.unique(self.units[cases], return_index=True)[1]
            sides.append(np.split(cases, firsts)[1:])
        sizes = [np.median(list(map(len, side))) for side in sides if side]
        taken, rng = int(min([*sizes, _MOST_TAKEN])), np.random.default_rng(0)
        return [
            [unit[rng.integers(max(len(unit) - taken, 0) + 1) :][:taken] for unit in side]
            for side in sides
        ]


@dataclass(frozen=True, eq=False)
class Sign:
    """One property above (`direction` 1) or below (-1) a threshold."""

    measure: Measure
    column: int
    direction: int
    threshold: float
    separation: float
    contrast: Contrast

    @property
    def values(self) -> np.ndarray:
        return self.measure.values[:, self.column]

    @property
    def merit(self) -> float:
        return self.separation + self.measure.preference

    @cached_property
    def shows(self) -> np.ndarray:
        return self.direction * self.values > self.direction * self.threshold

    @cached_property
    def examples(self) -> tuple[np.ndarray, np.ndarray]:
        """The held-out cases of the class that show it, and those of the others."""
        ours, theirs = self.contrast.testing
        return np.flatnonzero(ours & self.shows), np.flatnonzero(theirs & np.isfinite(self.values))

    @property
    def typical(self) -> tuple[float, float]:
        return self.medians(self.values)

    @property
    def figures(self) -> str:
        return " against ".join(map(self.measure.spelt, self.typical))

    @property
    def typical_cases(self) -> list[int]:
        return [int(c[np.argsort(self.values[c])[len(c) // 2]]) for c in self.examples]

    def medians(self, values: np.ndarray) -> tuple[float, float]:
        """Of any other `[cases]` property, over the two sets of `examples`."""
        ours, theirs = (float(np.nanmedian(values[cases])) for cases in self.examples)
        return ours, theirs

    def either(self, high: str, low: str) -> str:
        return high if self.direction > 0 else low


def separation(ours: np.ndarray, theirs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each column, how well high values pick out `ours`, up to about 1, and the threshold.

    It is the mean of Youden's index and Cohen's h over π. The latter values a threshold which few
    of `theirs` pass, so a cause is found even if only some of the class have it.
    """
    values = np.concatenate([ours, theirs])
    is_known = np.isfinite(values)
    values = np.where(is_known, values, np.where(is_known, values, 0).min(axis=0, keepdims=True))
    order = np.argsort(-values, axis=0, kind="stable")
    ranked, hits = np.take_along_axis(values, order, 0), np.cumsum(order < len(ours), axis=0)
    wrong = np.arange(1, len(values) + 1)[:, None] - hits
    shares = (hits[:-1] + 0.5) / (len(ours) + 1), (wrong[:-1] + 0.5) / (len(theirs) + 1)
    stretched = [share / 2 + np.arcsin(np.sqrt(share)) / np.pi for share in shares]
    quality = np.where(ranked[:-1] > ranked[1:], stretched[0] - stretched[1], -1)
    best, columns = quality.argmax(axis=0), np.arange(values.shape[1])
    cuts = (ranked[best, columns] + ranked[best + 1, columns]) / 2
    # Among properties that all separate the classes, the widest margin wins.
    sides = values[: len(ours)], values[len(ours) :]
    spread = np.hypot(sides[0].std(axis=0), sides[1].std(axis=0)) + 1e-3 * values.std(axis=0)
    margin = (sides[0].mean(axis=0) - sides[1].mean(axis=0)) / np.where(spread > 0, spread, 1)
    return quality[best, columns] + 0.1 * margin / (np.abs(margin) + 3), cuts


def gain(values: np.ndarray, ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """`[columns]`, the difference between the means of two sets of cases; NaN is left out."""
    means = [
        np.nansum(values[side], axis=0) / np.maximum(np.isfinite(values[side]).sum(axis=0), 1)
        for side in (ours, theirs)
    ]
    return means[0] - means[1]
