"""The threshold and persistence at which a model should wake someone, chosen on held-out time."""

from dataclasses import dataclass

import numpy as np

from amsapr.data.labels import Examples

_MOST_FIRING = 0.2  # of ordinary windows
_MOST_WINDOWS = 4
_SHARE_OF_AN_INCIDENT = 0.75


@dataclass(frozen=True)
class Paging:
    """An alarm needs log-odds above `threshold` in every window for `hold` further steps.

    One window above `urgent`, which no ordinary held-out window was, need not wait.
    """

    threshold: float
    hold: int
    urgent: float


def choose_paging(examples: Examples, held_out: np.ndarray, threshold: float) -> Paging | None:
    """The least wait that outlasts the false alarms, within what a typical incident allows.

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
    true, false = (
        _longest_runs((scores > threshold) & side, stretches)
        for side in (is_positive, ~is_positive)
    )
    allowed = np.ceil(_SHARE_OF_AN_INCIDENT * np.median(true)) if len(true) else _MOST_WINDOWS
    # The wait is under a window, so that a fault of one sample can still fill it.
    windows = min(false.max(initial=0) + 1, allowed, _MOST_WINDOWS, max(window // stride, 1))
    return Paging(float(threshold), int(windows - 1) * stride, float(scores[~is_positive].max()))


def _longest_runs(fired: np.ndarray, stretches: np.ndarray) -> np.ndarray:
    """The most windows in a row that fire, for each stretch in which any does."""
    run = np.cumsum(np.r_[True, np.diff(fired) | (np.diff(stretches) > 0)])
    longest = np.zeros(stretches[-1] + 1, np.int64)
    np.maximum.at(longest, stretches[fired], np.bincount(run)[run[fired]])
    return longest[longest > 0]
