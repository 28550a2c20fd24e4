"""The threshold and persistence at which a model should wake someone, chosen on held-out time."""

from dataclasses import dataclass

import numpy as np

from amsapr.data.labels import Examples
from amsapr.data.trigger import Firing, episodes

_PERSISTENCES = (1, 2, 3, 4)
_THRESHOLDS_TRIED = 24
_COST_OF_A_MISS = 4.0  # false alarms


@dataclass(frozen=True)
class Paging:
    """An alarm needs log-odds above `threshold` in every window for `hold` further steps."""

    threshold: float
    hold: int


def choose_paging(examples: Examples, held_out: np.ndarray, threshold: float) -> Paging | None:
    """The setting with the lowest cost in missed incidents and false alarms.

    Args:
        examples: The training windows.
        held_out: Their log-odds against class 0, from fits without them; NaN where there is none.
        threshold: The model's own, which weighs windows rather than incidents. None lower is tried.
    """
    data, known = examples.data, np.flatnonzero(np.isfinite(held_out))
    if not (data.windowed and examples.labels.has_ordinary and len(set(examples.y[known] > 0)) > 1):
        return None
    order = known[np.argsort(data.starts[known], kind="stable")]
    starts, scores, is_positive = data.starts[order], held_out[order], examples.y[order] > 0
    stops, stride = starts + data.lengths[order], int(np.median(np.diff(starts)))
    stretches = np.r_[0, np.cumsum((starts[1:] > stops[:-1]) | np.diff(is_positive))]
    windows = np.stack([stretches, np.arange(len(starts)), starts, stops], axis=1)
    incidents = len(np.unique(stretches[is_positive]))
    levels = np.linspace(threshold, max(threshold, scores.max()), _THRESHOLDS_TRIED)
    costs = np.empty((len(_PERSISTENCES), len(levels)))
    for column, level in enumerate(levels):
        true, false = (
            [Firing(*row) for row in windows[(scores > level) & side].tolist()]
            for side in (is_positive, ~is_positive)
        )
        for row, persistence in enumerate(_PERSISTENCES):
            missed = incidents - len({episode.stretch for episode in episodes(true, persistence)})
            costs[row, column] = _COST_OF_A_MISS * missed + len(episodes(false, persistence))
    row = np.argmin(costs.min(axis=1))
    best = levels[costs[row] == costs.min()]
    return Paging(float(best[(len(best) - 1) // 2]), (_PERSISTENCES[row] - 1) * stride)
