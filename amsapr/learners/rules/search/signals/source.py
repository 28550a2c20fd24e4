"""Puts measures, thresholds and chains of them behind the `Source` protocol."""

import functools
from collections.abc import Iterator, Sequence

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.learners.rules.search import bitsets
from amsapr.learners.rules.search.catalogue import NEGATION_BITS, unnegated
from amsapr.learners.rules.search.score import LabelCode, Slot
from amsapr.learners.rules.search.search import rule_bits
from amsapr.learners.rules.search.signals.cuts import Cuts
from amsapr.learners.rules.search.signals.events import shortlist
from amsapr.learners.rules.search.signals.menu import Menu
from amsapr.learners.rules.search.signals.settle import Settler, asking, chain_of, cuts_of
from amsapr.learners.rules.search.signals.survey import Chain, Feature, Survey
from amsapr.learners.rules.search.source import Candidates
from amsapr.rules import Clause, Condition, Length, Not
from amsapr.rules.signals import Crossing, Sometime
from amsapr.rules.signals.measures import BANDED

LONGEST_CHAIN = 3
_LINK_BITS = 1.0
_LENGTH_BITS = 0.5
_MARGIN_BITS, _MARGIN_SHARE = 5.0, 0.1
_SEED_CUTS, _EDIT_CUTS = 24, 200
_MOST_SEED_FEATURES = 600
_FURTHER_WORK = 60e6  # measures times rows, beyond the seeds
_FURTHER_MEASURES = 30
_FAMILIES = (("value", "mean"), ("spread",), ("rise", "spike"), *zip(BANDED))


class SignalSource:
    """The labels serve to shortlist events and features, and `finish` sees those it is given.

    Attributes:
        features: The seed measures that vary among the cases, in both directions.
        events: Crossings that look like events.
    """

    def __init__(self, data: Sequences, is_positive: np.ndarray, price: float) -> None:
        """A condition costs `price` times its bits."""
        self.data, self._is_positive, self._price = data, is_positive, price
        self.menu, self.survey = Menu(data), Survey(data)
        self._cuts = functools.lru_cache(2 * _MOST_SEED_FEATURES)(self._placed_cuts)
        self.features = [f for channel in self.menu.channels for f in self._surveyed(channel)]
        self.events = shortlist(self.survey, self.features, is_positive)
        further = max(_FURTHER_WORK / data.lengths.sum(), _FURTHER_MEASURES)
        self._most_work = self.survey.work + len(self.events) + further

    def holds(self, condition: Condition) -> np.ndarray:
        if isinstance(condition, Length):
            return condition.holds(self.data)
        chain = chain_of(condition)
        if len(chain) > 1:
            return self.survey.gaps(chain)[0][-1] <= self.survey.stops
        feature = Feature.of(chain[0])
        return self.survey.profile(feature).peak > feature.sign * chain[0].level

    def cost(self, condition: Condition) -> float:
        if isinstance(condition, Length):
            return self._price * self._length_cuts.cost(_LENGTH_BITS, condition.low - 0.5)
        chain = chain_of(condition)
        bits = _LINK_BITS * (len(chain) - 1)
        for index, event in enumerate(chain):
            feature = Feature.of(event)
            cuts = self._cuts(feature, chain[:index], chain[index + 1 :])
            bits += cuts.cost(self.menu.cost(event.measure), feature.sign * event.level)
        return self._price * bits

    def seeds(self) -> list[Candidates]:
        singles = {f: self._thresholds(f, (), (), _SEED_CUTS) for f in self.features}
        if len(singles) > _MOST_SEED_FEATURES:
            code, cases = LabelCode(self._is_positive), bitsets.pack(np.ones(len(self.data), bool))
            slot = Slot(code, cases, (0, 0), code.counts(cases), room=1)
            ranked = sorted(singles, key=lambda feature: _least_cost(slot, singles[feature]))
            singles = {feature: singles[feature] for feature in ranked[:_MOST_SEED_FEATURES]}
        families = [[c for f, c in singles.items() if f.measure.kind in k] for k in _FAMILIES]
        families.append([pairs for event in self.events for pairs in self._insertions((event,))])
        return [self._lengths(), *(Candidates.joined(family) for family in families if family)]

    def edits(self, condition: Condition) -> list[Candidates]:
        if isinstance(condition, Length):
            return [self._lengths()]
        chain = chain_of(condition)
        families = [
            self._thresholds(feature, chain[:index], chain[index + 1 :], _EDIT_CUTS)
            for index in range(len(chain))
            for feature in self._alternatives(chain, index)
        ]
        if len(chain) > 1:
            shorter = (asking(chain[:index] + chain[index + 1 :]) for index in range(len(chain)))
            families += [*map(self._exactly, shorter), *self._insertions(chain)]
        return families

    def suggestions(self, slot: Slot) -> list[Candidates]:
        return []

    def blends(self, first: Condition, second: Condition) -> list[Condition]:
        if not (isinstance(first, Sometime) and isinstance(second, Sometime)):
            return []
        if first.size + second.size > LONGEST_CHAIN or not self._may_work:
            return []
        return [Sometime(first.events + second.events), Sometime(second.events + first.events)]

    def finish(self, rule: Sequence[Clause], cases: np.ndarray) -> tuple[Clause, ...]:
        settler = Settler(self.survey, self.holds, self._is_positive, cases)
        # Among thousands of measures, noise pays for a rule now and then, but only just.
        own = rule_bits(
            rule, lambda c: self.cost(unnegated(c)) + NEGATION_BITS * isinstance(c, Not)
        )
        without = settler.label_bits(())
        margin = min(_MARGIN_BITS, _MARGIN_SHARE * without)
        return settler.settled(rule) if own + settler.label_bits(rule) + margin < without else ()

    @property
    def _may_work(self) -> bool:
        return self.survey.work < self._most_work

    @functools.cached_property
    def _length_cuts(self) -> Cuts:
        return Cuts(self.data.lengths.astype(float), is_ratio=False)

    def _surveyed(self, channel: str | int | None) -> list[Feature]:
        measures = self.menu.seeds(channel)
        self.survey.take(measures)
        features = (Feature(measure, above) for measure in measures for above in (True, False))
        return [feature for feature in features if len(self._cuts(feature, (), ()).above)]

    def _placed_cuts(self, feature: Feature, before: Chain, after: Chain) -> Cuts:
        return cuts_of(feature, self.survey.peaks(feature, before, after))

    def _alternatives(self, chain: Chain, index: int) -> list[Feature]:
        """An event's own feature and those near it, as far as there is time to measure them."""
        own = Feature.of(chain[index])
        measures = self.menu.neighbours(own.measure)
        if len(chain) > 1:
            near = [Feature(measure, own.above) for measure in measures]
            alike = [Feature.of(e) for e in self.events if e.measure.channel == own.measure.channel]
            return list(dict.fromkeys([own, *near, *alike])) if self._may_work else [own]
        if self._may_work:
            self.survey.take(measures)
        features = (Feature(measure, own.above) for measure in measures)
        return [own, *(feature for feature in features if feature in self.survey)]

    def _thresholds(self, feature: Feature, before: Chain, after: Chain, count: int) -> Candidates:
        """`feature` at about `count` levels, between two parts of a chain."""
        cuts = self._cuts(feature, before, after)
        gaps = cuts.some(count)
        levels = cuts.levels(gaps)
        bits = cuts.costs(self.menu.cost(feature.measure), gaps) + self._hoped(before + after)
        return Candidates.grid(
            bitsets.pack(cuts.values[None, :] > levels[:, None]),
            self._price * bits,
            len(before + after) + 1,
            lambda index: asking((*before, feature.past(levels[index]), *after)),
        )

    def _insertions(self, chain: Chain) -> Iterator[Candidates]:
        """Each event at each place in the chain."""
        if len(chain) < LONGEST_CHAIN and self.events:
            rooms = list(zip(*self.survey.gaps(chain), strict=True))
            for event in self.events:
                fits = [self.survey.end_of_next(event, first) <= stop for first, stop in rooms]
                cost = self._price * self._hoped((*chain, event))
                build = functools.partial(_inserted, chain, event)
                yield Candidates.grid(bitsets.pack(np.array(fits)), cost, len(chain) + 1, build)

    def _hoped(self, chain: Chain) -> float:
        """Bits for links whose clearance is not yet known; low, so that they get a hearing."""
        return sum(_LINK_BITS + self.menu.cost(event.measure) for event in chain)

    def _lengths(self) -> Candidates:
        cuts = self._length_cuts
        gaps = cuts.some(_EDIT_CUTS)
        lows = np.floor(cuts.levels(gaps)).astype(int) + 1
        bits = bitsets.pack(self.data.lengths[None, :] >= lows[:, None])
        costs = self._price * cuts.costs(_LENGTH_BITS, gaps)
        return Candidates.grid(bits, costs, 1, lambda index: Length(int(lows[index])))

    def _exactly(self, condition: Condition) -> Candidates:
        bits = bitsets.pack(self.holds(condition))[None]
        return Candidates.grid(bits, self.cost(condition), condition.size, lambda _: condition)


def _inserted(chain: Chain, event: Crossing, place: int) -> Condition:
    return asking((*chain[:place], event, *chain[place:]))


def _least_cost(slot: Slot, family: Candidates) -> float:
    return float((slot.costs(family.bits).min(axis=0) + family.costs).min())
