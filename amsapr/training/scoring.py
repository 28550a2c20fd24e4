"""Scores and evidence for `Sequences` of any size, read one pool at a time."""

from collections.abc import Iterator, Sequence

import jax
import numpy as np

from amsapr import cnn
from amsapr.data.calibration import log_odds_of
from amsapr.data.sequences import Sequences
from amsapr.data.spans import Span
from amsapr.training.encoding import Encoding, present
from amsapr.training.feed import Feed, Pieces, prefetched
from amsapr.training.options import Options

_MOST_SPANS = 5


def log_probabilities(
    options: Options, encoding: Encoding, states: Sequence[cnn.State], data: Sequences
) -> np.ndarray:
    """`[states, cases, classes]` at even class shares."""
    # The pieces of a very long case are averaged like windows: as probabilities, by length.
    sums = np.zeros((len(data), len(states), options.classes))
    for pieces, pool in _pools(Feed(options, encoding, data)):
        count = len(pieces.case)
        by_state = [cnn.apply(options.config, for_prediction(state), pool) for state in states]
        probabilities = np.exp(np.stack(by_state, axis=1, dtype=np.float64)[:count])
        np.add.at(sums, pieces.case, np.asarray(pool.lengths)[:count, None, None] * probabilities)
    return np.log(sums / sums.sum(axis=2, keepdims=True)).swapaxes(0, 1)


def score(
    options: Options, encoding: Encoding, states: Sequence[cnn.State], data: Sequences
) -> np.ndarray:
    """`[states, cases]` log-odds against class 0, at even class shares."""
    return np.array(list(map(log_odds_of, log_probabilities(options, encoding, states, data))))


def evidence(
    options: Options, encoding: Encoding, states: Sequence[cnn.State], data: Sequences, target: int
) -> list[list[Span]]:
    """For each case the windows most like class `target`, without overlaps, strongest first."""
    feed, config = Feed(options, encoding, data), options.config
    found: list[list[Span]] = [[] for _ in range(len(data))]
    for pieces, pool in _pools(feed):
        steps = [present(feed.rows(*piece)) + piece[1] for piece in zip(*pieces, strict=True)]
        for state in states:
            windows, scores = jax.device_get(cnn.window_log_probabilities(config, state, pool))
            leads = scores[:, target] - np.delete(scores, target, axis=1).max(axis=1)
            for index in np.flatnonzero((windows.share > 0) & (leads > 0)):
                slot, which = windows.slot[index], windows.scale[index]
                seen = steps[slot][windows.start[index] :][: config.spans[which]]
                if len(seen):
                    strength, reason = (
                        float(leads[index]),
                        f"a window at scale {config.scales[which]:g}",
                    )
                    span = Span(int(seen[0]), int(seen[-1]) + 1, strength, reason)
                    found[pieces.case[slot]].append(span)
    return [_strongest_apart(spans) for spans in found]


def for_prediction(state: cnn.State) -> cnn.State:
    """On the host and without the optimizers' states, so that all callers share compiled code."""
    return jax.device_get(state._replace(opt_state=(), phi_opt_state=()))


def _pools(feed: Feed) -> Iterator[tuple[Pieces, cnn.Series]]:
    return prefetched(lambda pieces: (pieces, jax.device_put(feed.read(pieces))), feed.cover())


def _strongest_apart(spans: list[Span]) -> list[Span]:
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: -span.strength):
        if all(span.stop <= other.start or other.stop <= span.start for other in kept):
            kept.append(span)
        if len(kept) == _MOST_SPANS:
            break
    return kept
