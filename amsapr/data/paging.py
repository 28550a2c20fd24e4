"""When a model should wake someone, and when it should let them sleep, chosen on held-out time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from amsapr.data.buffer import run_starts
from amsapr.data.changes import changes, is_sudden, limits_of
from amsapr.data.labels import Examples
from amsapr.data.sequences import Sequences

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


class _Windows(NamedTuple):
    """Held-out windows in order of time. A stretch is an unbroken run of one side's windows."""

    data: Sequences
    scores: np.ndarray
    is_positive: np.ndarray
    stretches: np.ndarray

    def longest_runs(self, fired: np.ndarray) -> np.ndarray:
        """The most windows in a row that fire, for each stretch in which any does."""
        run = np.cumsum(np.r_[True, np.diff(fired) | (np.diff(self.stretches) > 0)])
        longest = np.zeros(self.stretches[-1] + 1, np.int64)
        np.maximum.at(longest, self.stretches[fired], np.bincount(run)[run[fired]])
        return longest[longest > 0]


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
    scores, is_positive, window = held_out[order], examples.y[order] > 0, int(data.lengths.max())
    unusual = np.quantile(scores[~is_positive], 1 - _MOST_FIRING)
    if threshold < unusual < scores[is_positive].max():
        threshold = unusual
    paging = Paging(float(threshold), 0, urgent=float(max(scores[~is_positive].max(), threshold)))
    if paging.urgent == threshold:  # there is no false alarm
        return paging
    pauses = np.diff(np.sort(data.starts[examples.y > 0])) - window
    quiet = int((pauses[pauses > 0] // 2).min(initial=_LONGEST_QUIET * window))
    is_new = (np.diff(data.starts[order]) > window) | np.diff(is_positive)
    windows = _Windows(data[order], scores, is_positive, np.r_[0, np.cumsum(is_new)])
    paging = replace(paging, quiet=quiet)
    return _on_sudden_change(paging, windows) or _waiting(paging, windows, window)


def _on_sudden_change(paging: Paging, windows: _Windows) -> Paging | None:
    """Incidents of machines often differ in all but this: something moves abruptly."""
    data, scores, is_positive, stretches = windows
    if data.is_symbolic or len(np.unique(scores)) <= _SCORES_OF_A_RULE:
        return None
    found = changes(data)
    limits = limits_of(found[~is_positive])
    # The score may be lower than the threshold only as far as the faintest incident's was.
    incidents = np.split(scores[is_positive], run_starts(stretches[is_positive])[1:])
    faintest = min(np.median(incident) for incident in incidents)
    lower = min(max(faintest, np.median(scores[~is_positive])), paging.threshold)
    before = scores > paging.threshold
    after = (is_sudden(found, limits) & (scores > lower)) | (scores > paging.urgent)
    caught_before, caught = (len(np.unique(stretches[f & is_positive])) for f in (before, after))
    if caught < caught_before or after[~is_positive].sum() >= before[~is_positive].sum():
        return None
    return replace(paging, limits=limits.tolist(), with_change=float(lower))


def _waiting(paging: Paging, windows: _Windows, window: int) -> Paging:
    """Waits out the false alarms, as far as the briefest incident allows."""
    fired = windows.scores > paging.threshold
    true = windows.longest_runs(fired & windows.is_positive)
    false = windows.longest_runs(fired & ~windows.is_positive)
    stride = max(int(np.median(np.diff(windows.data.starts))), 1)
    allowed = int(_SHARE_OF_AN_INCIDENT * true.min()) if len(true) else 1
    # The wait is under a window, so that a fault of one sample can still fill it.
    in_a_row = max(min(false.max() + 1, allowed, _MOST_IN_A_ROW, window // stride), 1)
    return replace(paging, hold=int(in_a_row - 1) * stride)
