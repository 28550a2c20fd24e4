"""The few crossings that stand for events: the links of chains."""

from collections.abc import Sequence

import numpy as np

from amsapr.learners.rules.search.signals.survey import Feature, Profile, Survey
from amsapr.rules.signals import Crossing

MOST_EVENTS = 16
_WIDEST_SHARE = 1 / 4  # of a case, or there would be no room for another event
_MISSED = 0.05  # the share of positives that may lack an event
_SLACK = 0.1


def shortlist(survey: Survey, features: Sequence[Feature], sides: np.ndarray) -> list[Crossing]:
    """In turn: what stands out in the positives, what comes at another time, what is higher.

    Each kind of measure has one place for each channel and direction. `sides` is `[2, cases]`
    bool: the positives and the negatives whose labels are known.
    """
    is_positive = sides[0]
    widest = max(np.median(survey.data.lengths) * _WIDEST_SHARE, 1)
    brief = [
        feature
        for feature in features
        if not feature.measure.is_whole
        and feature.measure.width(survey.data.rate) <= widest
        and np.isfinite(survey.profile(feature).peak[is_positive]).any()
    ]
    merits = np.reshape([_merits(survey.profile(f), sides) for f in brief], (-1, 3))
    chosen: dict[tuple[object, ...], Feature] = {}
    queues = [iter(order) for order in np.argsort(-merits, axis=0, kind="stable").T]
    for turn in range(MOST_EVENTS):
        for feature in (brief[index] for index in queues[turn % len(queues)]):
            place = (feature.measure.channel, feature.measure.kind, feature.above)
            if place not in chosen:
                chosen[place] = feature
                break
    return [f.past(_level(survey.profile(f), is_positive)) for f in chosen.values()]


def _merits(profile: Profile, sides: np.ndarray) -> tuple[float, float, float]:
    known = np.isfinite(profile.peak) & sides.any(axis=0)
    peak, frame, usual = (values[known].astype(float) for values in profile)
    is_positive = sides[0, known]
    prominence = np.sort((peak - usual)[is_positive])
    # Against how much the prominence varies, which for a mere extreme of noise is much.
    salience = _ratio(prominence.mean(), prominence.std()) if len(prominence) > 2 else 0.0
    return salience, abs(_contrast(frame, is_positive)), _contrast(peak, is_positive)


def _contrast(values: np.ndarray, is_positive: np.ndarray) -> float:
    if is_positive.all():
        return 0.0
    return _ratio(values[is_positive].mean() - values[~is_positive].mean(), values.std())


def _ratio(size: float, deviation: float) -> float:
    return size / (deviation + 0.01 * abs(size)) if size else 0.0


def _level(profile: Profile, is_positive: np.ndarray) -> float:
    """A little under the positives' peaks."""
    known = is_positive & np.isfinite(profile.peak)
    peak, usual = np.quantile(profile.peak[known], _MISSED), np.median(profile.usual[known])
    return float(peak - _SLACK * abs(peak - usual))
