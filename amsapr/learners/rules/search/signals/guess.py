"""With very few cases no rule can pay for itself, yet what sets them apart is worth saying."""

from typing import NamedTuple

import numpy as np

from amsapr.learners.rules.search.signals.cuts import roundest
from amsapr.learners.rules.search.signals.space import SignalSpace
from amsapr.learners.rules.search.signals.survey import Feature
from amsapr.learners.rules.search.signals.thresholds import (
    condition_of,
    cuts_of,
    with_positive_level,
)
from amsapr.rules import Clause
from amsapr.rules.signals import Crossing

# Against a bit of the measure's cost: perfect separation, and each doubling of the clearance.
_SEPARATION_BITS, _CLEARANCE_BITS = 40.0, 3.0
_MOST_CONDITIONS, _SLACK_BITS = 3, 5.0
_NEAREST = 0.15  # of a gap


class _Lead(NamedTuple):
    merit: float
    crossing: Crossing


def guess(space: SignalSpace, sides: np.ndarray, max_size: int) -> tuple[Clause, ...]:
    """Any of the few kinds of measure on which the positives lie furthest from the rest.

    So few cases cannot tell which of these is the cause, and the next positive may show only one.
    """
    leads = filter(None, (_lead(space, feature, sides) for feature in space.features))
    ranked = sorted(leads, key=lambda lead: -lead.merit)
    kinds: dict[tuple[object, ...], Crossing] = {}
    for merit, crossing in ranked:
        if merit >= ranked[0].merit - _SLACK_BITS:
            measure = crossing.measure
            kinds.setdefault((measure.channel, measure.kind, crossing.above), crossing)
    chosen = list(kinds.values())[: min(_MOST_CONDITIONS, max_size)]
    return tuple((condition_of((with_positive_level(crossing),)),) for crossing in chosen)


def _lead(space: SignalSpace, feature: Feature, sides: np.ndarray) -> _Lead | None:
    known = sides.any(axis=0)
    values, is_positive = space.survey.profile(feature).peak[known], sides[0, known]
    cuts = cuts_of(feature, values)
    if not len(cuts.above):
        return None
    caught, false = (
        1 - np.searchsorted(np.sort(values[side]), cuts.above) / side.sum()
        for side in (is_positive, ~is_positive)
    )
    merits = _SEPARATION_BITS * (caught - false) + _CLEARANCE_BITS * np.log2(1 + cuts.clearance)
    merits = np.where(caught > false, merits - space.grid.cost(feature.measure), 0)
    if merits[gap := merits.argmax()] <= 0:
        return None
    low, width = cuts.below[gap], cuts.above[gap] - cuts.below[gap]
    # The level stays near the class that has been seen more: the other may reach much further.
    margin = width * np.clip(is_positive.mean(), _NEAREST, 1 - _NEAREST)
    margin = min(margin, values[np.isfinite(values) & (values <= low)].std() or margin)
    leeway = min(margin, width - margin) / 2
    return _Lead(merits[gap], feature.past(roundest(low + margin - leeway, low + margin + leeway)))
