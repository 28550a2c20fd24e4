"""From what every step adds to a score to the few stretches worth marking."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import find_objects, label, uniform_filter1d

from amsapr.data.moments import FILL
from amsapr.data.spans import Span

_MOST_SPANS, _MOST_CHANNELS = 5, 3
_HEIGHT = 0.3  # between the floor and the peak, above which a step is marked
_EVEN = 0.7  # a floor this near the peak means that the evidence is everywhere
_LEAST_CARRIED, _SHARP = 0.25, 4.5  # so do a small part of the score and a low peak together
_WORTH_MARKING = 0.33  # of the strongest stretch, or channel
_MARGIN = 16  # the model pools its evidence in blocks of at least this many steps
_CONTEXT = 2048
_LEAST_VARIANCE = 1e-3
_ORDERS, _ROUNDS = (0, 4), 3
_CLEAR = 5.0  # nats by which a stretch must differ from its surroundings to have edges


def marks(heat: np.ndarray, signal: np.ndarray | None = None) -> list[Span]:
    """The stretches of `[time, channels]` log-odds that stand out, strongest first.

    Given the `signal`, each is cut where that changes, as the heat knows only blocks of steps.
    """
    # A trained network's share is rough from step to step, and would break a stretch up.
    width = max(1 + 2 * (len(heat) // 256), 1 if signal is None else _MARGIN // 2 + 1)
    total = uniform_filter1d(heat.sum(axis=1), width, mode="nearest")
    if not len(total) or total.max() <= 0:
        return []
    spans, is_marked = [], np.zeros(len(total), bool)
    for run in _runs(total):
        by_channel = heat[run].sum(axis=0)
        if by_channel.max() <= 0:
            continue
        channels = np.argsort(-by_channel, kind="stable")[:_MOST_CHANNELS]
        channels = channels[by_channel[channels] >= _WORTH_MARKING * by_channel.max()]
        if signal is not None:
            run = _to_the_sample(signal[:, channels], run)
        if is_marked[run].any():
            continue
        is_marked[run] = True
        for channel in channels.tolist():
            strength = float(by_channel[channel])
            reason = f"adds {strength:.2g} to the log-odds"
            named = channel if heat.shape[1] > 1 else None
            spans.append(Span(run.start, run.stop, strength, reason, named))
    return sorted(spans, key=lambda span: -span.strength)


def _runs(total: np.ndarray) -> list[slice]:
    """The few that rise most above the floor; the whole case if those would leave out too much."""
    floor, peak, whole = max(np.quantile(total, 0.25), 0), total.max(), [slice(0, len(total))]
    if floor > _EVEN * peak:
        return whole
    found = find_objects(label(total > floor + _HEIGHT * (peak - floor))[0])
    sizes = np.array([(total[run] - floor).sum() for run in found])
    best = np.argsort(-sizes, kind="stable")[:_MOST_SPANS]
    runs = [found[index][0] for index in best if sizes[index] >= _WORTH_MARKING * sizes.max()]
    carried = sum(total[run].sum() for run in runs)
    is_spread = carried < _LEAST_CARRIED * total.sum() and peak < _SHARP * total.mean()
    return whole if is_spread else runs


def _to_the_sample(signal: np.ndarray, run: slice) -> slice:
    """The stretch near `run` that differs most from its surroundings; `run` if none clearly does.

    The stretch and its surroundings each get an autoregressive model, and the edges go to where
    the likelier of the two changes.
    """
    first = max(run.start - _CONTEXT, 0)
    x = np.asarray(signal[first : run.stop + _CONTEXT], float)
    steps, margin = np.arange(first, first + len(x)), max(_MARGIN, (run.stop - run.start) // 3)
    is_near = (steps >= run.start - margin) & (steps < run.stop + margin)
    x = x[:, (np.abs(x) < FILL).all(axis=0)]
    x = x[:, np.ptp(x, axis=0) > 0]
    if not x.size or (~is_near).sum() < _MARGIN:
        return run
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    near = slice(*(steps[is_near][[0, -1]] + [0, 1] - first))
    inside, best, most = slice(run.start - first, run.stop - first), run, _CLEAR
    for order in _ORDERS:
        outside = _log_likelihoods(x, order, ~is_near)
        # The search starts from the whole run, and from its oddest step, which may be a spike.
        oddest = inside.start + int(outside[inside].argmin())
        for found in (inside, slice(oddest, oddest + 1)):
            for _ in range(_ROUNDS):
                start, stop, gain = _best_run((_log_likelihoods(x, order, found) - outside)[near])
                found = slice(near.start + start, near.start + stop)
            gain -= _CLEAR * order * x.shape[1] / 2  # each further weight fits some noise
            if gain > most and found.start < inside.stop and inside.start < found.stop:
                best, most = slice(first + int(found.start), first + int(found.stop)), gain
    return best


def _log_likelihoods(x: np.ndarray, order: int, fitted: np.ndarray | slice) -> np.ndarray:
    """Of every step, under an autoregression of each channel that is fitted on some steps."""
    total = np.zeros(len(x))
    for channel in x.T:
        lagged = sliding_window_view(np.pad(channel, (order, 0), "reflect"), order + 1)
        design = np.c_[np.ones(len(x)), lagged[:, :-1]]
        some = design[fitted]
        weights = np.linalg.solve(some.T @ some + np.eye(order + 1), some.T @ channel[fitted])
        errors = np.square(channel - design @ weights)
        # One imagined step of the case's usual error keeps a short stretch from fitting too well.
        variance = (errors[fitted].sum() + errors.mean()) / (len(some) + 1) + _LEAST_VARIANCE
        total -= (errors / variance + np.log(variance)) / 2
    return total


def _best_run(values: np.ndarray) -> tuple[int, int, float]:
    """The start, stop and sum of the run of `values` with the greatest sum."""
    sums = np.r_[0, np.cumsum(values)]
    gains = sums[1:] - np.minimum.accumulate(sums[:-1])
    stop = int(gains.argmax()) + 1
    return int(sums[:stop].argmin()), stop, float(gains[stop - 1])
