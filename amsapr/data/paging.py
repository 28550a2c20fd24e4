"""When a model should wake someone, and when it should let them sleep, chosen on held-out time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from amsapr.data.buffer import run_starts
from amsapr.data.changes import changes, is_sudden, limits_of
from amsapr.data.labels import Examples

_MOST_FIRING = 0.2  # of ordinary windows
_MOST_IN_A_ROW = 4
_SHARE_OF_AN_INCIDENT = 0.25  # the next may well be briefer than any so far
_LONGEST_QUIET = 2  # windows' lengths
_SCORES_OF_A_RULE = 32  # at most; a rule's alarm should mean just what the rule says


@dataclass(frozen=True)
class Paging:
    """An alarm needs log-odds above `threshold` in every window for `hold` further steps.

    One window above `urgent`, which no ordinary held-out window was, need not wait. An alarm lasts
    through pauses of up to `quiet` steps, so that a wavering score pages once.

    With `limits`, a window that is not urgent needs a sudden change beyond them, and then only
    log-odds above `with_change`.
    """

    threshold: float
    hold: int
    urgent: float
    quiet: int = 0
    limits: Sequence[float] = ()
    with_change: float = 0.0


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
    fired, urgent = scores > threshold, float(max(scores[~is_positive].max(), threshold))
    true = _longest_runs(fired & is_positive, stretches)
    false = _longest_runs(fired & ~is_positive, stretches)
    if not len(false):
        return Paging(float(threshold), 0, urgent)
    pauses = np.diff(np.sort(data.starts[examples.y > 0])) - window
    quiet = int((pauses[pauses > 0] // 2).min(initial=_LONGEST_QUIET * window))

    # Incidents of machines often differ in all but this: something moves abruptly.
    if not data.is_symbolic and len(np.unique(scores)) > _SCORES_OF_A_RULE:
        found = changes(data[order])
        limits = limits_of(found[~is_positive])
        # The score may be lower than `threshold` only as far as the faintest incident's was.
        incidents = np.split(scores[is_positive], run_starts(stretches[is_positive])[1:])
        faintest = min(np.median(incident) for incident in incidents)
        lower = min(max(faintest, np.median(scores[~is_positive])), threshold)
        instead = (is_sudden(found, limits) & (scores > lower)) | (scores > urgent)
        loses_none = len(_longest_runs(instead & is_positive, stretches)) >= len(true)
        if loses_none and instead[~is_positive].sum() < fired[~is_positive].sum():
            return Paging(float(threshold), 0, urgent, quiet, limits.tolist(), float(lower))

    allowed = int(_SHARE_OF_AN_INCIDENT * true.min()) if len(true) else 1
    # The wait is under a window, so that a fault of one sample can still fill it.
    in_a_row = max(min(false.max() + 1, allowed, _MOST_IN_A_ROW, window // stride), 1)
    return Paging(float(threshold), int(in_a_row - 1) * stride, urgent, quiet)


def _longest_runs(fired: np.ndarray, stretches: np.ndarray) -> np.ndarray:
    """The most windows in a row that fire, for each stretch in which any does."""
    run = np.cumsum(np.r_[True, np.diff(fired) | (np.diff(stretches) > 0)])
    longest = np.zeros(stretches[-1] + 1, np.int64)
    np.maximum.at(longest, stretches[fired], np.bincount(run)[run[fired]])
    return longest[longest > 0]
