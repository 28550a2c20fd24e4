"""With very few cases no rule can pay for itself, yet what sets them apart is worth saying."""

import numpy as np

from amsapr.discrete.signals.cuts import roundest
from amsapr.discrete.signals.settle import asking, cuts_of, upright
from amsapr.discrete.signals.source import SignalSource
from amsapr.discrete.signals.survey import Feature
from amsapr.rules import Rule

# Against a bit of the measure's cost: perfect separation, and each doubling of the clearance.
_SEPARATION_BITS, _CLEARANCE_BITS = 40.0, 3.0
# The level stays near the class that has been seen more, since the other may reach much further.
_NEAR, _LEEWAY = 0.15, 0.07


def guess(source: SignalSource, is_positive: np.ndarray) -> Rule:
    """The one plain condition on which the positives lie furthest from the rest."""
    gaps = {feature: _best_gap(source, feature, is_positive) for feature in source.features}
    feature = max(gaps, key=gaps.__getitem__, default=None)
    if feature is None or gaps[feature][0] <= 0:
        return Rule(())
    _, below, above = gaps[feature]
    share = np.clip(is_positive.mean(), _NEAR, 1 - _NEAR)
    level = roundest(*(below + (above - below) * (share + side) for side in (-_LEEWAY, _LEEWAY)))
    return Rule(((asking((upright(feature.past(level)),)),),))


def _best_gap(
    source: SignalSource, feature: Feature, is_positive: np.ndarray
) -> tuple[float, float, float]:
    """Its merit, and the values on either side."""
    values = source.survey.profile(feature).peak
    cuts = cuts_of(feature, values)
    caught, false = (
        1 - np.searchsorted(np.sort(values[side]), cuts.above) / side.sum()
        for side in (is_positive, ~is_positive)
    )
    merits = _SEPARATION_BITS * (caught - false) + _CLEARANCE_BITS * np.log2(1 + cuts.clearance)
    merits = np.where(caught > false, merits - source.menu.cost(feature.measure), 0)
    gap = merits.argmax()
    return merits[gap], cuts.below[gap], cuts.above[gap]
