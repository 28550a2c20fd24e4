"""What left its ordinary range during each incident of a recording. This is description only."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from amsapr.data.changes import extremes
from amsapr.data.clock import duration, moment
from amsapr.data.sequences import Sequences
from amsapr.report.cases import file_name
from amsapr.wording import channel_name, number

_MOST_LISTED, _CHANNELS_NAMED = 16, 2
_WINDOWS_MEASURED, _ORDINARY_MEASURED, _FEWEST_ORDINARY = 40, 2000, 20
_VALUES_MEASURED = 4_000_000
_RARE = 0.02  # of the ordinary windows lie beyond each limit
_CLEAR = 0.1  # of the ordinary range
_WORDS = [
    (1, "rises to {} (ordinarily below {})"),
    (-1, "falls to {} (ordinarily above {})"),
    (-1, "goes flat (a range of {} in a window, ordinarily over {})"),
    (1, "drops by {} in one step (ordinarily under {})"),
    (1, "jumps by {} in one step (ordinarily under {})"),
]
_FALL = 3


@dataclass(frozen=True)
class Incident:
    """A run of overlapping windows of one class. `changes` describes the first of `channels`."""

    windows: np.ndarray
    start: str
    lasting: str
    changes: list[str]
    channels: list[int]


def incidents(data: Sequences, y: np.ndarray) -> tuple[list[Incident], int]:
    """The longest incidents in order of time, and how many there are. Class 0 is ordinary."""
    first, reach = data.starts, data.lengths.max()
    inside = np.flatnonzero(y > 0)[np.argsort(first[y > 0], kind="stable")]
    # A window beside an incident may hold the start of it.
    before, after = (np.searchsorted(first[inside], first + side * reach) for side in (-1, 1))
    ordinary = np.flatnonzero((y == 0) & (before == after))
    if len(ordinary) < _FEWEST_ORDINARY or not len(inside):
        return [], 0
    is_apart = (np.diff(first[inside]) > data.lengths[inside[:-1]]) | (np.diff(y[inside]) != 0)
    if data.sources is not None:
        is_apart |= data.sources[inside[1:]] != data.sources[inside[:-1]]
    runs = np.split(inside, np.flatnonzero(is_apart) + 1)
    longest = np.sort(np.argsort([-len(run) for run in runs], kind="stable")[:_MOST_LISTED])
    limits = _quantiles(_figures(data, ordinary, _ORDINARY_MEASURED), 1 - _RARE)
    return [_incident(data, runs[number], limits) for number in longest], len(runs)


def often_moved(listed: list[Incident]) -> dict[int, int]:
    """The few channels that left their range in the most incidents, and in how many."""
    return dict(Counter(channel for one in listed for channel in one.channels).most_common(3))


def _incident(data: Sequences, run: np.ndarray, limits: np.ndarray) -> Incident:
    figures = _figures(data, run, _WINDOWS_MEASURED)
    # A level or a flat line must last; a sudden step comes once.
    reached = np.r_[_quantiles(figures, 0.75)[:_FALL], np.fmax.reduce(figures)[_FALL:]]
    beyond = _beyond(reached, limits)
    order = np.argsort(-beyond.max(axis=0), kind="stable")
    channels = [int(channel) for channel in order if beyond[:, channel].max() > 1]
    changes = []
    for channel in channels[:_CHANNELS_NAMED]:
        kind = int(beyond[:, channel].argmax())
        sign, words = _WORDS[kind]
        value, limit = (sign * x[kind, channel] + 0.0 for x in (reached, limits))
        name = channel_name(data, channel, quoted=True)
        changes.append(f"{name} {words.format(number(value, limit), number(limit, value))}")
    steps = data.starts[run[-1]] + data.lengths[run[-1]] - data.starts[run[0]]
    is_one_file = data.sources is None or (data.sources == data.sources[0]).all()
    start = ("" if is_one_file else f"{file_name(data, run[0])}, ") + moment(data, run[0], 0)
    return Incident(run, start, duration(steps, data.rate), changes, channels)


def _beyond(reached: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """`[figures, channels]`, above 1 where a figure is clearly past its limit."""
    extent, excess = limits[0] + limits[1], reached - limits
    clear = np.tile(_CLEAR * extent, (len(limits), 1))
    clear[2], clear[_FALL:] = -0.6 * limits[2], np.maximum(clear[_FALL:], limits[_FALL:])
    # A channel that ordinarily never moves has no scale, and any move of it is clear.
    clear = np.maximum(clear, np.abs(excess) / 10)
    return np.nan_to_num(excess / np.where(clear > 0, clear, np.nan))


def _figures(data: Sequences, windows: np.ndarray, most: int) -> np.ndarray:
    """`[windows, figures, channels]` of some windows, signed as in `_WORDS`: high is unusual."""
    most = min(most, max(_VALUES_MEASURED // (data.lengths.max() * data.values.shape[1]), 20))
    some = data[windows[:: len(windows) // most + 1]]
    high, low, rise, fall = np.stack([extremes(window) for window in some], axis=1)
    return np.stack([high, -low, low - high, fall, rise], axis=1)


def _quantiles(values: np.ndarray, share: float) -> np.ndarray:
    """Along the first axis, leaving out NaN; NaN where there is nothing else."""
    ranked, known = np.sort(values, axis=0), np.isfinite(values).sum(axis=0, keepdims=True)
    return np.take_along_axis(ranked, np.round(share * (known - 1)).astype(int), axis=0)[0]
