"""The last step for a rule: central, round thresholds, and the plainest wording."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from amsapr.learners.rules.search import bitsets
from amsapr.learners.rules.search.score import LabelCode
from amsapr.learners.rules.search.signals.cuts import Cuts, roundest
from amsapr.learners.rules.search.signals.survey import Chain, Feature, Survey
from amsapr.rules import Clause, Condition, Length, Not
from amsapr.rules.signals import Always, Crossing, Overall, Sometime
from amsapr.rules.signals.conditions import crossings
from amsapr.rules.signals.measures import BANDED

_RATIO_KINDS = ("spread", *BANDED)
_OPPOSITES = {"rise": "fall", "spike": "dip"}
_MISTAKE_BITS = 8.0  # about what one more mistake costs
_LEEWAYS = (0.2, 0.1, 0.02, 0.001)  # shares of the belief, either side of its median


def condition_of(chain: Chain) -> Condition:
    return Overall(chain[0]) if chain[0].measure.is_whole else Sometime(chain)


def cuts_of(feature: Feature, values: np.ndarray) -> Cuts:
    return Cuts(values, is_ratio=feature.measure.kind in _RATIO_KINDS)


class ThresholdFitter:
    def __init__(
        self, survey: Survey, holds: Callable[[Condition], np.ndarray], code: LabelCode
    ) -> None:
        self._survey, self._plain_holds, self._code = survey, holds, code
        self._included = code.sides.any(axis=0)

    def fitted(self, rule: Sequence[Clause]) -> tuple[Clause, ...]:
        clauses = [list(clause) for clause in rule]
        for clause in clauses:
            others = [self._all_hold(other) for other in clauses if other is not clause]
            covered = np.any([np.zeros_like(self._included), *others], axis=0)
            for place, condition in enumerate(clause):
                undecided = self._all_hold(clause[:place] + clause[place + 1 :]) & ~covered
                clause[place] = self._affirmed(condition, undecided, covered)
        return tuple(tuple(map(self._plainest, clause)) for clause in clauses)

    def _all_hold(self, conditions: Sequence[Condition]) -> np.ndarray:
        cases = self._included.copy()
        for c in conditions:
            cases &= ~self._plain_holds(c.condition) if isinstance(c, Not) else self._plain_holds(c)
        return cases

    def _affirmed(
        self, condition: Condition, undecided: np.ndarray, covered: np.ndarray
    ) -> Condition:
        """Centred; and `A followed later by B`, which can be marked, for `not B ... by A`."""
        centred = self._centred(condition, undecided, covered)
        if not (isinstance(centred, Not) and centred.size == 2):
            return centred
        turned = self._centred(condition_of(crossings(centred.condition)[::-1]), undecided, covered)
        matched = (covered | undecided & self._all_hold([c]) for c in (centred, turned))
        ours, theirs = (self._code.bits(bitsets.pack(cases)) for cases in matched)
        return turned if theirs <= ours + _MISTAKE_BITS else centred

    def _centred(
        self, condition: Condition, undecided: np.ndarray, covered: np.ndarray
    ) -> Condition:
        inner = condition.condition if isinstance(condition, Not) else condition
        if not crossings(inner):
            return condition
        chain = crossings(inner)
        for index, event in enumerate(chain):
            feature, before, after = Feature.of(event), chain[:index], chain[index + 1 :]
            values = self._survey.peaks(feature, before, after)
            cuts = cuts_of(feature, values[undecided])
            if not len(cuts.above):
                cuts = cuts_of(feature, values)
            counts = []
            for tally in self._code.tallies:
                order = np.flatnonzero(undecided)[np.argsort(values[undecided])]
                running = np.r_[0, np.cumsum(tally.each[order])]
                under = running[np.searchsorted(values[order], cuts.below, side="right")]
                held = running[-1] - under if inner is condition else under
                counts.append(held + tally.each[covered].sum())
            if len(cuts.above):
                level = _central(cuts, self._code.cost(counts[0], counts[1], self._code.total))
                chain = (*before, feature.past(level), *after)
        return condition_of(chain) if inner is condition else Not(condition_of(chain))

    def _plainest(self, condition: Condition) -> Condition:
        """Says `always` in place of `not`, where every case can be measured and none is level."""
        match condition:
            case Length():
                return condition
            case Not(Length(low)):
                return Length(0, low - 1)
            case Not(inner):
                event, *rest = chain = crossings(inner)
                feature = Feature.of(event)
                peak = self._survey.profile(feature).peak
                if (
                    rest
                    or not np.isfinite(peak).all()
                    or (peak == feature.sign * event.level).any()
                ):
                    return Not(condition_of(tuple(map(with_positive_level, chain))))
                opposite = with_positive_level(replace(event, above=not event.above))
                return Overall(opposite) if event.measure.is_whole else Always(opposite)
        return condition_of(tuple(map(with_positive_level, crossings(condition))))


def _central(cuts: Cuts, bits: np.ndarray) -> float:
    """A round level near the median of all levels, each weighed by how well it codes the labels."""
    below, above = cuts.warped(cuts.below), cuts.warped(cuts.above)
    belief = np.exp2(bits.min() - bits) * (above - below)
    shares = np.cumsum(belief) / belief.sum()
    steps, places = np.c_[np.r_[0, shares[:-1]], shares].ravel(), np.c_[below, above].ravel()
    for leeway in _LEEWAYS:
        level = roundest(*cuts.unwarped(np.interp([0.5 - leeway, 0.5 + leeway], steps, places)))
        gap = np.searchsorted(cuts.above[:-1], level)
        is_clear = cuts.below[gap] < level < cuts.above[gap]
        if is_clear and bits[gap] <= bits[np.searchsorted(shares, 0.5)] + 1:
            return level
    gap = np.searchsorted(shares, 0.5)
    quarter = (cuts.above[gap] - cuts.below[gap]) / 4
    return roundest(cuts.below[gap] + quarter, cuts.above[gap] - quarter)


def with_positive_level(crossing: Crossing) -> Crossing:
    """`rise < -2` becomes `fall > 2`."""
    if crossing.measure.kind not in _OPPOSITES or crossing.level >= 0:
        return crossing
    measure = replace(crossing.measure, kind=_OPPOSITES[crossing.measure.kind])
    return Crossing(measure, not crossing.above, -crossing.level)
