"""With one or two positives no rule can pay for itself, yet what sets them apart is worth saying."""

import numpy as np

from amsapr.discrete.signals.cuts import roundest
from amsapr.discrete.signals.settle import asking, cuts_of, lean, upright
from amsapr.discrete.signals.source import SignalSource
from amsapr.discrete.signals.survey import Feature
from amsapr.rules import Rule

# Against a bit of the measure's cost: perfect separation, and each doubling of the clearance.
_SEPARATION_BITS, _CLEARANCE_BITS = 20.0, 3.0


def guess(source: SignalSource, is_positive: np.ndarray, cases: np.ndarray) -> Rule:
    """The one plain condition on which the positives of `cases` lie furthest from the rest."""
    labels, best, chosen = is_positive[cases], 0.0, None
    for feature in source.features:
        merit, below, above = _best_gap(source, feature, labels, cases)
        if merit > best:
            best, chosen = merit, (feature, below, above)
    if chosen is None:
        return Rule(())
    feature, below, above = chosen
    share = lean(labels.sum(), (~labels).sum())
    level = roundest(*(below + (above - below) * (share + side) for side in (-0.1, 0.1)))
    return Rule(((asking((upright(feature.past(level)),)),),))


def _best_gap(
    source: SignalSource, feature: Feature, labels: np.ndarray, cases: np.ndarray
) -> tuple[float, float, float]:
    """Its merit, and the values on either side."""
    values = source.survey.profile(feature).peak[cases]
    cuts = cuts_of(feature, values)
    if not len(cuts.above):
        return 0.0, 0.0, 0.0
    caught, false = (
        1 - np.searchsorted(np.sort(values[side]), cuts.above) / side.sum()
        for side in (labels, ~labels)
    )
    separation = caught - false
    merits = _SEPARATION_BITS * separation + _CLEARANCE_BITS * np.log2(1 + cuts.clearance)
    gap = np.where(separation > 0, merits, -np.inf).argmax()
    merit = merits[gap] - source.menu.cost(feature.measure) if separation[gap] > 0 else 0.0
    return merit, cuts.below[gap], cuts.above[gap]
