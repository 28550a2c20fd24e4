"""What a stream's times show to be wrong: another rate, missing rows, or a silent machine."""

from collections.abc import Collection

import numpy as np

from amsapr.data.clock import duration, elapsed, usual_step
from amsapr.errors import InputError
from amsapr.scanning.cutting import is_coarse
from amsapr.scanning.track import Track

_EVEN, _RATE_SLACK = 0.2, 0.1  # a few rounded times give the rate only roughly


def check_rate(times: np.ndarray, trained: float) -> None:
    """Refuses times that are not about `trained` seconds apart."""
    seconds = elapsed(times)
    if is_coarse(seconds) and 0 < seconds.max() < 1.5 * trained:
        raise InputError("the times repeat; if the rows are of several machines, give their `case`")
    if is_coarse(seconds) or not (mean := usual_step(seconds)):
        return
    usual = float(np.median(seconds))
    is_even = np.mean(np.abs(seconds / usual - 1) < _EVEN) > 1 - _EVEN
    slack = 1 + _RATE_SLACK if is_even else 2
    if min(abs(np.log(step / trained)) for step in (usual, mean)) > np.log(slack):
        raise InputError(
            f"the model was trained on a sample every {duration(trained, 1)}, but the rows have "
            f"one about every {duration(usual if is_even else mean, 1)}; resample them first"
        )


def missing_rows(track: Track, done: int) -> tuple[np.ndarray, int]:
    """The steps, after the first `done`, that missing rows follow; and how many are missing."""
    if track.times is None or not track.cutter.spacing:
        return np.zeros(0, int), 0
    first = max(done - 1, track.first)
    missing = np.rint(elapsed(track.times[first - track.first :]) / track.cutter.spacing - 1.1)
    return first + np.flatnonzero(missing > 0), int(missing[missing > 0].sum())


def newly_silent(tracks: Collection[Track]) -> list[tuple[Track, float]]:
    """Those whose times are over a window behind the others', with the seconds."""
    now = max((track.arrivals.latest for track in tracks), default=0)
    behind = [(track, (now - track.arrivals.latest) / 1e6) for track in tracks]
    return [(t, s) for t, s in behind if not t.is_silent and s > (t.cutter.longest or np.inf)]
