"""From what every step adds to a score to the few stretches worth marking."""

from collections.abc import Callable, Iterator

import numpy as np
import scipy

from amsapr.data.sequences import Sequences
from amsapr.data.spans import Span, marked_steps
from amsapr.learners.multiscale.edges import to_the_sample

_MOST_SPANS, _MOST_CHANNELS = 5, 3
# Between the floor and the peak, above which a step is marked; the second if the first fails.
_HEIGHT, _LOWER_HEIGHT = 0.3, 0.1
_EVEN = 0.7  # a floor this near the peak means that the evidence is everywhere
_WORTH_MARKING = 0.33  # of the strongest stretch, or channel
_CARRIED = 0.5  # the part of the score that must go with the marks
_SMOOTHING = 9  # steps; a trained network's heat is rough, and would break a stretch up
_VALUES_AT_ONCE = 1 << 20


def marks(heat: np.ndarray) -> list[Span]:
    """The stretches of `[time, channels]` log-odds that stand out, strongest first."""
    return _spans(heat, _runs(heat, _HEIGHT))


def tested_marks(
    heats: Iterator[np.ndarray],
    cases: Sequences,
    log_probabilities: Callable[[Sequences], np.ndarray],
    target: int,
) -> Iterator[list[Span]]:
    """For each signal, the shortest marks without which it loses much of its score.

    Where none do, as in an irregular rhythm, the evidence is everywhere and the whole is marked.
    """

    def log_odds(signals: list[np.ndarray]) -> np.ndarray:
        lengths = np.array([len(signal) for signal in signals])
        starts, values = np.cumsum(lengths) - lengths, np.concatenate(signals)
        scores = log_probabilities(Sequences(values=values, starts=starts, lengths=lengths))
        return scores[:, target] - np.logaddexp.reduce(np.delete(scores, target, axis=1), axis=1)

    batch = np.cumsum(cases.lengths * cases.values.shape[1]) // _VALUES_AT_ONCE
    for number in np.unique(batch):
        some = cases[batch == number]
        yield from _tested([next(heats) for _ in range(len(some))], list(some), log_odds)


def _tested(
    heats: list[np.ndarray], signals: list[np.ndarray], log_odds: Callable[[list], np.ndarray]
) -> list[list[Span]]:
    intact = log_odds(signals)
    found = [_spans(heat, [slice(0, len(heat))]) for heat in heats]
    pending: list[Iterator] = list(map(_trials, heats, signals))
    while tried := {case: one for case, rest in enumerate(pending) if (one := next(rest, None))}:
        left = log_odds([signal for _, signal in tried.values()])
        for (case, (spans, _)), score in zip(tried.items(), left, strict=True):
            at_stake = max(heats[case].sum(), sum(span.strength for span in spans))
            if intact[case] - score >= _CARRIED * at_stake:
                found[case], pending[case] = spans, iter(())
    return found


def _trials(heat: np.ndarray, signal: np.ndarray) -> Iterator[tuple[list[Span], np.ndarray]]:
    """Ever longer marks, each with the signal in which unmarked steps have taken their place."""
    runs, wider = (_runs(heat, height, _SMOOTHING) for height in (_HEIGHT, _LOWER_HEIGHT))
    for spans in (_spans(heat, runs, signal), _spans(heat, runs), _spans(heat, wider)):
        is_marked, steps = marked_steps(spans, len(signal)), np.arange(len(signal))
        if is_marked.all() or not spans:
            return
        # One stand-in may happen to hold the cause again, so a second is tried.
        for stand_in in (steps[~is_marked], np.roll(steps[~is_marked], is_marked.sum())):
            steps[is_marked] = np.resize(stand_in, is_marked.sum())
            yield spans, signal[steps]


def _runs(heat: np.ndarray, height: float, smoothing: int = 1) -> list[slice]:
    """The few that rise most above the floor."""
    width = max(1 + 2 * (len(heat) // 256), smoothing)
    total = scipy.ndimage.uniform_filter1d(heat.sum(axis=1), width, mode="nearest")
    if not len(total) or total.max() <= 0:
        return []
    floor, peak = max(np.quantile(total, 0.25), 0), total.max()
    if floor > _EVEN * peak:
        return [slice(0, len(total))]
    numbers, _ = scipy.ndimage.label(total > floor + height * (peak - floor))
    runs = [run for (run,) in scipy.ndimage.find_objects(numbers)]
    sizes = np.array([(total[run] - floor).sum() for run in runs])
    best = np.argsort(-sizes, kind="stable")[:_MOST_SPANS]
    return [runs[index] for index in best if sizes[index] >= _WORTH_MARKING * sizes.max()]


def _spans(heat: np.ndarray, runs: list[slice], signal: np.ndarray | None = None) -> list[Span]:
    """Each run on the channels that carry it. Given the `signal`, it is cut where that changes."""
    spans, is_marked = [], np.zeros(len(heat), bool)
    for run in runs:
        by_channel = heat[run].sum(axis=0)
        if by_channel.max() <= 0:
            continue
        channels = np.argsort(-by_channel, kind="stable")[:_MOST_CHANNELS]
        channels = channels[by_channel[channels] >= _WORTH_MARKING * by_channel.max()]
        if signal is not None:
            run = to_the_sample(signal[:, channels], run)
        if is_marked[run].any():
            continue
        is_marked[run] = True
        for channel in channels.tolist():
            strength = float(by_channel[channel])
            reason = f"adds {strength:.2g} to the log-odds"
            named = channel if heat.shape[1] > 1 else None
            spans.append(Span(run.start, run.stop, strength, reason, named))
    return sorted(spans, key=lambda span: -span.strength)
