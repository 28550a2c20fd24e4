"""Puts measures, thresholds and chains of them behind the `ConditionSpace` protocol."""

import copy
import functools
from collections.abc import Iterator, Sequence

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.learners.rules.search import bitsets
from amsapr.learners.rules.search.score import LabelCode, Slot
from amsapr.learners.rules.search.signals.cuts import Cuts
from amsapr.learners.rules.search.signals.events import shortlist
from amsapr.learners.rules.search.signals.grid import MeasureGrid
from amsapr.learners.rules.search.signals.survey import Chain, Feature, Survey
from amsapr.learners.rules.search.signals.thresholds import ThresholdFitter, condition_of, cuts_of
from amsapr.learners.rules.search.space import Candidates, exactly, least_cost
from amsapr.rules import Clause, Condition, Length
from amsapr.rules.signals import Crossing, Measure, Sometime
from amsapr.rules.signals.conditions import crossings
from amsapr.rules.signals.measures import BANDED

LONGEST_CHAIN = 3
_LINK_BITS = 1.0
_LENGTH_BITS = 0.5
_SEED_CUTS, _EDIT_CUTS = 24, 200
_MOST_SEED_FEATURES = 600
_FURTHER_WORK = 40e6  # measures times rows, beyond the seeds
_FURTHER_MEASURES = 30
_FAMILIES = (("value", "mean"), ("spread",), ("rise", "spike"), *zip(BANDED))


class SignalSpace:
    """All that is measured is shared with its `narrowed` copies, since no label goes into it.

    Attributes:
        features: The seed measures that vary among the cases, in both directions.
        events: Crossings that look like events; none until it is `narrowed`.
    """

    def __init__(self, data: Sequences) -> None:
        self.data, self.grid, self.survey = data, MeasureGrid(data), Survey(data)
        self._cuts = functools.lru_cache(2 * _MOST_SEED_FEATURES)(self._placed_cuts)
        self.features = [f for channel in self.grid.channels for f in self._surveyed(channel)]
        self.events: list[Crossing] = []
        self._singles = {f: self._thresholds(f, (), (), _SEED_CUTS) for f in self.features}
        self._further: set[Measure] = set()

    def narrowed(self, code: LabelCode) -> "SignalSpace":
        space = copy.copy(self)
        space.events, space._further = shortlist(self.survey, self.features, code.sides), set()
        if len(self._singles) > _MOST_SEED_FEATURES:
            slot = Slot(code, code.cases, (0, 0), code.total, room=1)
            ranked = sorted(self._singles.items(), key=lambda item: least_cost(slot, item[1]))
            space._singles = dict(ranked[:_MOST_SEED_FEATURES])
        return space

    def holds(self, condition: Condition) -> np.ndarray:
        if isinstance(condition, Length):
            return condition.holds(self.data)
        chain = crossings(condition)
        if len(chain) > 1:
            return self.survey.gaps(chain)[0][-1] <= self.survey.stops
        feature = Feature.of(chain[0])
        return self.survey.profile(feature).peak > feature.sign * chain[0].level

    def cost(self, condition: Condition) -> float:
        if isinstance(condition, Length):
            return self._length_cuts.cost(_LENGTH_BITS, condition.low - 0.5)
        chain = crossings(condition)
        bits = _LINK_BITS * (len(chain) - 1)
        for index, event in enumerate(chain):
            feature = Feature.of(event)
            cuts = self._cuts(feature, chain[:index], chain[index + 1 :])
            bits += cuts.cost(self.grid.cost(event.measure), feature.sign * event.level)
        return bits

    def seeds(self) -> list[Candidates]:
        singles = self._singles
        families = [[c for f, c in singles.items() if f.measure.kind in k] for k in _FAMILIES]
        families.append([pairs for event in self.events for pairs in self._insertions((event,))])
        return [self._lengths(), *(Candidates.joined(family) for family in families if family)]

    def edits(self, condition: Condition) -> list[Candidates]:
        if isinstance(condition, Length):
            return [self._lengths()]
        chain = crossings(condition)
        families = [
            self._thresholds(feature, chain[:index], chain[index + 1 :], _EDIT_CUTS)
            for index in range(len(chain))
            for feature in self._alternatives(chain, index)
        ]
        if len(chain) > 1:
            shorter = (
                condition_of(chain[:index] + chain[index + 1 :]) for index in range(len(chain))
            )
            families += [*exactly(self, shorter), *self._insertions(chain)]
        return families

    def suggestions(self, slot: Slot) -> list[Candidates]:
        return []

    def quantities(self) -> list[Condition]:
        return []

    def blends(self, first: Condition, second: Condition) -> list[Condition]:
        if not (isinstance(first, Sometime) and isinstance(second, Sometime)):
            return []
        if first.size + second.size > LONGEST_CHAIN or not self._may_work:
            return []
        return [Sometime(first.events + second.events), Sometime(second.events + first.events)]

    def finish(self, rule: Sequence[Clause], code: LabelCode) -> tuple[Clause, ...]:
        return ThresholdFitter(self.survey, self.holds, code).fitted(rule)

    @property
    def _may_work(self) -> bool:
        """Counts only its own requests, so that another fold's labels cannot steer it."""
        return len(self._further) < max(_FURTHER_WORK / self.survey.stops[-1], _FURTHER_MEASURES)

    @functools.cached_property
    def _length_cuts(self) -> Cuts:
        return Cuts(self.data.lengths.astype(float), is_ratio=False)

    def _surveyed(self, channel: str | int | None) -> list[Feature]:
        measures = self.grid.seeds(channel)
        self.survey.take(measures)
        features = (Feature(measure, above) for measure in measures for above in (True, False))
        return [feature for feature in features if len(self._cuts(feature, (), ()).above)]

    def _placed_cuts(self, feature: Feature, before: Chain, after: Chain) -> Cuts:
        return cuts_of(feature, self.survey.peaks(feature, before, after))

    def _alternatives(self, chain: Chain, index: int) -> list[Feature]:
        """An event's own feature and those near it, as far as there is time to measure them."""
        own = Feature.of(chain[index])
        measures = self.grid.neighbours(own.measure)
        if not self._may_work:
            measures = [measure for measure in measures if measure in self._further]
        self._further.update(measures)
        near = [own, *(Feature(measure, own.above) for measure in measures)]
        if len(chain) == 1:
            self.survey.take(measures)
            return near
        alike = [Feature.of(e) for e in self.events if e.measure.channel == own.measure.channel]
        return list(dict.fromkeys([*near, *alike]))

    def _thresholds(self, feature: Feature, before: Chain, after: Chain, count: int) -> Candidates:
        """`feature` at about `count` levels, between two parts of a chain."""
        cuts = self._cuts(feature, before, after)
        gaps = cuts.some(count)
        levels = cuts.levels(gaps)
        bits = cuts.costs(self.grid.cost(feature.measure), gaps) + self._least_bits(before + after)
        return Candidates.grid(
            bitsets.pack(cuts.values[None, :] > levels[:, None]),
            bits,
            len(before + after) + 1,
            lambda index: condition_of((*before, feature.past(levels[index]), *after)),
        )

    def _insertions(self, chain: Chain) -> Iterator[Candidates]:
        """Each event at each place in the chain."""
        if len(chain) < LONGEST_CHAIN and self.events:
            rooms = list(zip(*self.survey.gaps(chain), strict=True))
            for event in self.events:
                fits = [self.survey.end_of_next(event, first) <= stop for first, stop in rooms]
                cost = self._least_bits((*chain, event))
                build = functools.partial(_inserted, chain, event)
                yield Candidates.grid(bitsets.pack(np.array(fits)), cost, len(chain) + 1, build)

    def _least_bits(self, chain: Chain) -> float:
        """Bits for links whose clearance is not yet known; low, so that they get a hearing."""
        return sum(_LINK_BITS + self.grid.cost(event.measure) for event in chain)

    def _lengths(self) -> Candidates:
        cuts = self._length_cuts
        gaps = cuts.some(_EDIT_CUTS)
        lows = np.floor(cuts.levels(gaps)).astype(int) + 1
        bits = bitsets.pack(self.data.lengths[None, :] >= lows[:, None])
        costs = cuts.costs(_LENGTH_BITS, gaps)
        return Candidates.grid(bits, costs, 1, lambda index: Length(int(lows[index])))


def _inserted(chain: Chain, event: Crossing, place: int) -> Condition:
    return condition_of((*chain[:place], event, *chain[place:]))
