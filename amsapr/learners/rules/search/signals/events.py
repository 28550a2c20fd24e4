"""The few crossings that stand for events: the network's features, and the links of chains."""

from collections.abc import Sequence

import numpy as np

from amsapr.data.sequences import NO_SYMBOL, Sequences
from amsapr.learners.rules.search.signals.survey import FRAMES, Feature, Profile, Survey
from amsapr.rules.signals import Crossing

MOST_EVENTS = 16
_WIDEST_SHARE = 1 / 4  # of a case, or there would be no room for another event
_MISSED = 0.05  # the share of positives that may lack an event
_SLACK = 0.1


def shortlist(
    survey: Survey, features: Sequence[Feature], is_positive: np.ndarray
) -> list[Crossing]:
    """In turn: what stands out in the positives, what comes at another time, what is higher.

    Each kind of measure has one place for each channel and direction.
    """
    widest = max(np.median(survey.data.lengths) * _WIDEST_SHARE, 1)
    brief = [
        feature
        for feature in features
        if not feature.measure.is_whole
        and feature.measure.width(survey.data.rate) <= widest
        and np.isfinite(survey.profile(feature).peak[is_positive]).any()
    ]
    merits = np.reshape([_merits(survey.profile(f), is_positive) for f in brief], (-1, 3))
    chosen: dict[tuple[object, ...], Feature] = {}
    queues = [iter(order) for order in np.argsort(-merits, axis=0, kind="stable").T]
    for turn in range(MOST_EVENTS):
        for feature in (brief[index] for index in queues[turn % len(queues)]):
            place = (feature.measure.channel, feature.measure.kind, feature.above)
            if place not in chosen:
                chosen[place] = feature
                break
    return [f.past(_level(survey.profile(f), is_positive)) for f in chosen.values()]


def as_symbols(survey: Survey, events: Sequence[Crossing]) -> Sequences:
    """Each case as `FRAMES` steps, with symbol `str(i)` wherever event `i` starts."""
    lengths = survey.data.lengths
    values = np.full((len(lengths), FRAMES, MOST_EVENTS), NO_SYMBOL, np.int8)
    for index, event in enumerate(events):
        rows = survey.rows(event)
        case = np.searchsorted(survey.stops, rows, side="right")
        values[case, (rows - survey.starts[case]) * FRAMES // lengths[case], index] = index
    return Sequences.packed(
        values.reshape(-1, MOST_EVENTS),
        np.full(len(lengths), FRAMES),
        vocabulary=tuple(map(str, range(len(events)))),
    )


def _merits(profile: Profile, is_positive: np.ndarray) -> tuple[float, float, float]:
    known = np.isfinite(profile.peak)
    peak, frame, usual = (values[known].astype(float) for values in profile)
    is_positive = is_positive[known]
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
