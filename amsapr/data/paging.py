"""When a model should wake someone, and when it should let them sleep, chosen on held-out time."""

from dataclasses import dataclass

import numpy as np

from amsapr.data.labels import Examples

_MOST_FIRING = 0.2  # of ordinary windows
_MOST_IN_A_ROW = 4
_SHARE_OF_AN_INCIDENT = 0.25  # the next may well be briefer than any so far
_LONGEST_QUIET = 2  # windows' lengths


@dataclass(frozen=True)
class Paging:
    """An alarm needs log-odds above `threshold` in every window for `hold` further steps.

    One window above `urgent`, which no ordinary held-out window was, need not wait. An alarm lasts
    through pauses of up to `quiet` steps, so that a wavering score pages once.
    """

    threshold: float
    hold: int
    urgent: float
    quiet: int = 0


def choose_paging(examples: Examples, held_out: np.ndarray, threshold: float) -> Paging | None:
    """A setting that quietens the held-out false alarms, and loses or merges no incident.

    A few incidents are too few to tune a threshold on: it would fit them and miss the next.

    Args:
        examples: The training windows.
        held_out: Their log-odds against class 0, from fits without them; NaN where there is none.
        threshold: The model's own, which is raised if too many ordinary windows exceed it.
    """
    data, known = examples.data, np.flatnonzero(np.isfinite(held_out))
    if not (data.windowed and examples.labels.has_ordinary and len(set(examples.y[known] > 0)) > 1):
        return None
    order = known[np.argsort(data.starts[known], kind="stable")]
    starts, scores, is_positive = data.starts[order], held_out[order], examples.y[order] > 0
    stride, window = max(int(np.median(np.diff(starts))), 1), int(data.lengths.max())
    unusual = np.quantile(scores[~is_positive], 1 - _MOST_FIRING)
    if threshold < unusual < scores[is_positive].max():
        threshold = unusual

    stretches = np.r_[0, np.cumsum((np.diff(starts) > window) | np.diff(is_positive))]
    true = _longest_runs((scores > threshold) & is_positive, stretches)
    false = _longest_runs((scores > threshold) & ~is_positive, stretches)
    allowed = int(_SHARE_OF_AN_INCIDENT * true.min()) if len(true) else 1
    # The wait is under a window, so that a fault of one sample can still fill it.
    in_a_row = max(min(false.max(initial=0) + 1, allowed, _MOST_IN_A_ROW, window // stride), 1)

    pauses = np.diff(np.sort(data.starts[examples.y > 0])) - window
    quiet = (pauses[pauses > 0] // 2).min(initial=_LONGEST_QUIET * window) if len(false) else 0
    urgent = scores[~is_positive].max()
    return Paging(float(threshold), int(in_a_row - 1) * stride, float(urgent), int(quiet))


def _longest_runs(fired: np.ndarray, stretches: np.ndarray) -> np.ndarray:
    """The most windows in a row that fire, for each stretch in which any does."""
    run = np.cumsum(np.r_[True, np.diff(fired) | (np.diff(stretches) > 0)])
    longest = np.zeros(stretches[-1] + 1, np.int64)
    np.maximum.at(longest, stretches[fired], np.bincount(run)[run[fired]])
    return longest[longest > 0]
