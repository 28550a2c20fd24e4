"""The threshold that keeps to a budget of false alarms on time that is yet to come."""

import numpy as np
import scipy

from amsapr.errors import InputError
from amsapr.scanning.plan import Plan
from amsapr.scanning.trigger import Firing, Trigger, episodes

_CONFIDENCE = 0.935
_FEWEST_ALLOWED = 3  # false alarms; the least for which seeing none gives that confidence
_BLOCKS = 10
_GROWTH = 1.5


def lowest_threshold(
    windows: np.ndarray, scores: np.ndarray, hours: float, per_hour: float, persistence: int
) -> float:
    """The lowest threshold down to which the budget is likely to hold on fresh data.

    None below the median window is tried: there alarms are few only because they hardly stop.

    Args:
        windows: For each ordinary window in order, the first fields of its `Firing`.
        scores: Their log-odds.
        hours: The time that they cover.
    """
    if per_hour <= 0:
        raise InputError("no recording can show that there will never be a false alarm")
    if per_hour * hours < _FEWEST_ALLOWED:
        raise InputError(
            f"a budget of {per_hour:g} false alarms an hour needs "
            f"{np.ceil(_FEWEST_ALLOWED / per_hour):,.0f} hours of ordinary recording to count "
            f"them on, and there are {hours:,.4g}; give more, or allow "
            f"{1.01 * _FEWEST_ALLOWED / hours:.3g} an hour"
        )
    levels = np.unique(scores[scores >= np.median(scores)])[::-1]
    stops = np.sort(windows[:, Firing._fields.index("stop")])

    def holds(rank: int) -> bool:
        firings = [Firing(*row) for row in windows[scores > levels[rank]].tolist()]
        raised = np.searchsorted(stops, [e.raised for e in episodes(firings, Trigger(persistence))])
        return _is_likely_to_hold(raised / len(scores), per_hour * hours)

    good, bad = 0, 1
    while bad < len(levels) and holds(bad):
        good, bad = bad, min(int(bad * _GROWTH) + 1, len(levels))
    while bad - good > 1:
        middle = (good + bad) // 2
        good, bad = (middle, bad) if holds(middle) else (good, middle)
    return float(levels[good] if good else levels[0] + _margin(scores))


def held_out_threshold(plan: Plan, scores: np.ndarray, per_hour: float, persistence: int) -> float:
    """The same from the held-out log-odds of the ordinary training windows, taken as one run."""
    if not plan.spacing:
        raise InputError("false alarms per hour need the sampling rate; give `rate` to fit")
    stride = int((plan.model.read_options or {})["stride"])
    numbers = np.arange(len(scores))
    starts = numbers * min(stride, plan.window)
    windows = np.stack([0 * numbers, numbers, starts, starts + plan.window], axis=1)
    hours = (starts[-1] + plan.window) * plan.spacing / 3600
    return lowest_threshold(windows, scores, hours, per_hour, persistence)


def _margin(scores: np.ndarray) -> float:
    """With no alarm to count, clusters cannot be seen; this would halve an exponential tail."""
    blocks = np.array_split(scores, min(3 * _BLOCKS, len(scores)))
    peaks = np.sort([block.max() for block in blocks])[-_BLOCKS:]
    return float(np.log(2) * np.mean(peaks - peaks[0]))


def _is_likely_to_hold(places: np.ndarray, allowed: float) -> bool:
    """Whether as much time again would have at most `allowed` alarms, given these at 0 to 1.

    With the threshold at the next peak, that count is negative binomial. Alarms that come in
    clusters say less, so both counts shrink by how much more they vary than chance would have it.
    """
    counts = np.histogram(places, _BLOCKS, (0, 1))[0]
    clustering = max(1, counts.var(ddof=1) / counts.mean()) if len(places) else 1
    seen, room = len(places) / clustering, np.floor(allowed) / clustering
    return bool(scipy.special.betainc(seen + 1, room + 1, 0.5) >= _CONFIDENCE)
