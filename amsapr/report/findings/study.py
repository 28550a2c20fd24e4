"""A sample of the cases, halved by independent units and measured once for every class."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from amsapr.data import splits
from amsapr.data.sampling import thinned
from amsapr.data.sequences import Sequences
from amsapr.data.units import with_units
from amsapr.report.charts import Chart
from amsapr.report.findings.beats import Height, Width, measures_of_beats
from amsapr.report.findings.causes import Cause, find_causes
from amsapr.report.findings.contrast import Contrast, Measure
from amsapr.report.findings.coupling import Coupling
from amsapr.report.findings.impacts import Impacts
from amsapr.report.findings.levels import Length, measures_of_level
from amsapr.report.findings.motifs import Letters, find_motifs
from amsapr.report.findings.shapes import measures_of_shape
from amsapr.report.findings.spectra import measures_in_frequency
from amsapr.report.findings.symbols import measures_of_symbols
from amsapr.report.findings.traces import MOST_VALUES, Traces
from amsapr.report.findings.trains import Beats

LEVEL = 0.02  # the chance that noise gives any finding, over all the classes
_SIGNALS, _SEQUENCES, _FEWEST = 400, 2000, 24  # cases sampled for each class
_SIGNAL_VALUES, _SYMBOLS = 4_000_000, 400_000


@dataclass(frozen=True)
class Shared:
    """What the cases of one class have in common.

    Attributes:
        names: What the class and the cases that it was compared with are called.
        causes: Each holds in other cases than those before it. Empty where nothing passed its test.
        could_test: False where the independent units were too few for any test to pass.
    """

    names: tuple[str, str]
    causes: list[Cause] = field(default_factory=list)
    could_test: bool = True

    @property
    def is_empty(self) -> bool:
        return not self.causes

    @property
    def finding(self) -> str:
        """All the findings in words."""
        return " ".join(found.sentence for cause in self.causes for found in cause.findings)

    @property
    def consensus(self) -> str:
        """The first motif in letters, for symbols."""
        return next((cause.consensus for cause in self.causes if cause.consensus), "")

    @property
    def charts(self) -> list[Chart]:
        return [chart for cause in self.causes for chart in cause.charts]

    @property
    def channels(self) -> list[int]:
        return list(dict.fromkeys(channel for cause in self.causes for channel in cause.channels))


class Study:
    """Compares classes of `data`; a case whose `y` is negative is of none. No model takes part."""

    def __init__(self, data: Sequences, y: np.ndarray) -> None:
        cases = np.flatnonzero((y >= 0) & (data.lengths > 0))
        data, y = data[cases], y[cases]
        self._has_contrast = len(np.unique(y)) > 1
        if self._has_contrast:
            data = with_units(data, y)
            chosen = thinned(y, _affordable(data, len(np.unique(y))), units=data.units, seed=0)
            data, y = data[chosen], y[chosen]
        self._data, self._y = data, y

    def shared(
        self, target: int, others: Sequence[int], names: tuple[str, str], *, tests: int = 1
    ) -> Shared:
        """Class `target` against `others`, as one of `tests` such comparisons."""
        if not self._has_contrast:
            return Shared(names, could_test=False)
        sides, units = (self._y == target, np.isin(self._y, others)), np.asarray(self._data.units)
        # Either half may do the choosing, and letters have both motifs and other properties.
        level = LEVEL / tests / 2 / (1 + (self._letters is not None))
        both_ways = [
            Contrast(*sides, *halves, units, names, level)
            for halves in (self._halves, self._halves[::-1])
        ]
        contrasts = [contrast for contrast in both_ways if contrast.can_test]
        for contrast in contrasts:
            if self._letters and (causes := find_motifs(contrast, self._letters)):
                return Shared(names, causes)
        for contrast in contrasts:
            if causes := find_causes(contrast, self._measures):
                return Shared(names, causes)
        return Shared(names, could_test=bool(contrasts))

    @cached_property
    def _halves(self) -> tuple[np.ndarray, np.ndarray]:
        first, second = splits.folds(self._data, self._y, 2, seed=0)[0]
        cases = np.arange(len(self._y))
        return np.isin(cases, first), np.isin(cases, second)

    @cached_property
    def _letters(self) -> Letters | None:
        return Letters.of(self._data) if self._data.is_symbolic else None

    @cached_property
    def _measures(self) -> list[Measure]:
        data = self._data
        if data.is_symbolic:
            return [Length(data), *measures_of_symbols(data, are_letters=self._letters is not None)]
        return [Length(data), *_measures_of_signals(Traces.of(data))]


def _measures_of_signals(channels: list[Traces]) -> Iterator[Measure]:
    for traces in channels:
        yield from measures_of_level(traces)
        yield from measures_of_shape(traces)
        yield from measures_in_frequency(traces)
        if beats := Beats.of(traces):
            yield from measures_of_beats(beats)
        elif lone := Beats.lone(traces):
            yield from (Width(lone, "main"), Height(lone, "main"))
        else:
            yield Impacts(traces)
    if len(channels) > 1:
        yield Coupling(channels)


def _affordable(data: Sequences, classes: int) -> int:
    size = np.minimum(data.lengths * data.values.shape[1], MOST_VALUES).mean()
    each, budget = (_SEQUENCES, _SYMBOLS) if data.is_symbolic else (_SIGNALS, _SIGNAL_VALUES)
    fewest = _FEWEST * classes
    return int(np.clip(budget / size, fewest, max(each * min(classes, 4), fewest)))
