"""What left its ordinary range during each incident of a recording. This is description only."""

from dataclasses import dataclass

import numpy as np

from amsapr.data.clock import duration, moment
from amsapr.data.sequences import Sequences
from amsapr.report.cases import file_name
from amsapr.report.words import channel_name, number

_MOST_LISTED, _CHANNELS_NAMED = 16, 3
_WINDOWS_MEASURED, _ORDINARY_MEASURED, _FEWEST_ORDINARY = 40, 2000, 20
_VALUES_MEASURED = 4_000_000
_RARE = 0.02  # of the ordinary windows lie beyond each limit
_CLEAR = 0.1  # of the ordinary range


@dataclass(frozen=True)
class Incident:
    """A run of overlapping windows of one class. `changes` names the furthest channels first."""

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
    usual = _extremes(data, ordinary, _ORDINARY_MEASURED)
    limits = _quantiles(usual, 1 - _RARE)
    return [_incident(data, runs[number], limits) for number in longest], len(runs)


def _incident(data: Sequences, run: np.ndarray, limits: np.ndarray) -> Incident:
    reached = _quantiles(_extremes(data, run, _WINDOWS_MEASURED), 0.75)
    extent = np.maximum(limits.sum(axis=0, keepdims=True), 0.05 * np.abs(reached - limits))
    beyond = np.nan_to_num((reached - limits) / np.where(extent > 0, extent, np.nan))
    furthest = np.argsort(-beyond.max(axis=0), kind="stable")[:_CHANNELS_NAMED]
    channels = [int(channel) for channel in furthest if beyond[:, channel].max() > _CLEAR]
    changes = []
    for channel in channels:
        side = int(beyond[:, channel].argmax())
        value, limit = (x[side, channel] * (1 - 2 * side) + 0.0 for x in (reached, limits))
        verb, usually = ("falls", "above") if side else ("rises", "below")
        changes.append(
            f"{channel_name(data, channel, quoted=True)} {verb} to {number(value, limit)} "
            f"(ordinarily {usually} {number(limit, value)})"
        )
    steps = data.starts[run[-1]] + data.lengths[run[-1]] - data.starts[run[0]]
    is_one_file = data.sources is None or (data.sources == data.sources[0]).all()
    start = ("" if is_one_file else f"{file_name(data, run[0])}, ") + moment(data, run[0], 0)
    return Incident(run, start, duration(steps, data.rate), changes, channels)


def _extremes(data: Sequences, windows: np.ndarray, most: int) -> np.ndarray:
    """`[windows, 2, channels]`: the highest value and minus the lowest, of some windows."""
    most = min(most, max(_VALUES_MEASURED // (data.lengths.max() * data.values.shape[1]), 20))
    some = data[windows[:: len(windows) // most + 1]]
    return np.array([(np.fmax.reduce(x), -np.fmin.reduce(x).astype(float)) for x in some], float)


def _quantiles(values: np.ndarray, share: float) -> np.ndarray:
    """Along the first axis, leaving out NaN; NaN where there is nothing else."""
    ranked, known = np.sort(values, axis=0), np.isfinite(values).sum(axis=0, keepdims=True)
    return np.take_along_axis(ranked, np.round(share * (known - 1)).astype(int), axis=0)[0]
