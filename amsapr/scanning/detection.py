"""Alarms set against known incidents, beside what chance would do."""

from dataclasses import dataclass

import numpy as np

from amsapr.scanning.intervals import merged, overlaps, size, without


@dataclass(frozen=True)
class Detection:
    """Ordinary time is that watched outside the incidents and their lead times.

    Attributes:
        false_alarms: Those that touch no incident or lead time.
        in_alarm: The share of ordinary time during which an alarm was on.
        by_chance: How many incidents these alarms would catch if the incidents fell at random in
            ordinary time.
        delay: The median steps from the start of a caught incident to its alarm. With a lead it
            is negative, and is the warning time.
    """

    incidents: int
    caught: int
    false_alarms: int
    in_alarm: float
    by_chance: float
    delay: float | None


def detect(
    alarms: np.ndarray, incidents: np.ndarray, leads: np.ndarray | None, watched: np.ndarray
) -> Detection:
    """All in rows. With `leads`, only an alarm that is on in its lead time catches an incident.

    Args:
        alarms: `[alarms, 4]`: each one's first row of evidence, the row at which it was raised,
            its past-the-last row of evidence, and the row from which it was off.
        incidents: `[incidents, 2]`.
        leads: The first row of each incident's lead time.
        watched: The rows that were scored.
    """
    onsets, evidence, on = incidents[:, 0], alarms[:, [0, 2]], alarms[:, [1, 3]]
    if leads is None:
        whole, wanted, catching = incidents, incidents, evidence
    else:
        whole = np.stack([leads, incidents[:, 1]], axis=1)
        wanted, catching = np.stack([leads, onsets], axis=1), on
    caught = overlaps(wanted, catching)
    delays = [
        max(alarms[(catching[:, 0] < stop) & (catching[:, 1] > start), 1].min(), start) - onset
        for (start, stop), onset in zip(wanted[caught], onsets[caught], strict=True)
    ]
    ordinary = without(watched, whole)
    is_false = ~overlaps(evidence, whole)
    lengths, counts = np.unique(np.diff(wanted), return_counts=True)
    chances = [_chance(catching, ordinary, length) for length in lengths]
    return Detection(
        incidents=len(incidents),
        caught=int(caught.sum()),
        false_alarms=int(is_false.sum()),
        in_alarm=_share(on, ordinary),
        by_chance=float(np.dot(chances, counts)),
        delay=float(np.median(delays)) if delays else None,
    )


def _chance(alarms: np.ndarray, ordinary: np.ndarray, length: int) -> float:
    """That an interval of this length, somewhere in ordinary time, touches an alarm."""
    if not length:
        return 0.0
    starts = ordinary - [0, length - 1]
    return _share(alarms - [length - 1, 0], starts if size(starts) else ordinary)


def _share(intervals: np.ndarray, ordinary: np.ndarray) -> float:
    total = size(ordinary)
    return 1 - size(without(ordinary, merged(intervals))) / total if total else 0.0
