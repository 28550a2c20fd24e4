"""Scores and evidence for `Sequences` of any size, read one pool at a time."""

from collections.abc import Iterator, Sequence

import jax
import numpy as np

from amsapr import cnn
from amsapr.data.calibration import probability
from amsapr.data.sequences import Sequences
from amsapr.data.spans import Span
from amsapr.training.encoding import Encoding, present
from amsapr.training.feed import Feed, Pieces, prefetched
from amsapr.training.options import Options

_MOST_SPANS = 5


def score(
    options: Options, encoding: Encoding, states: Sequence[cnn.State], data: Sequences
) -> np.ndarray:
    """`[states, cases]` log-odds at even class shares."""
    # The pieces of a very long case are averaged like windows: as probabilities, by length.
    sums = np.zeros((2, len(data), len(states)))
    for pieces, pool in _pools(Feed(options, encoding, data)):
        count = len(pieces.case)
        by_state = [cnn.log_odds(options.config, for_prediction(state), pool) for state in states]
        log_odds = np.stack(by_state, axis=1, dtype=np.float64)[:count]
        weights = np.asarray(pool.lengths)[:count, None]
        np.add.at(sums[0], pieces.case, weights * probability(log_odds))
        np.add.at(sums[1], pieces.case, weights * probability(-log_odds))
    return np.log(sums[0] / sums[1]).T


def evidence(
    options: Options, encoding: Encoding, states: Sequence[cnn.State], data: Sequences
) -> list[list[Span]]:
    """For each case the windows that look most positive, without overlaps, strongest first."""
    feed, config = Feed(options, encoding, data), options.config
    found: list[list[Span]] = [[] for _ in range(len(data))]
    for pieces, pool in _pools(feed):
        steps = [present(feed.rows(*piece)) + piece[1] for piece in zip(*pieces, strict=True)]
        for state in states:
            windows, logits = jax.device_get(cnn.window_logits(config, state, pool))
            for index in np.flatnonzero((windows.share > 0) & (logits > 0)):
                slot, scale = windows.slot[index], config.scales[windows.scale[index]]
                seen = steps[slot][windows.start[index] :][: config.window * scale]
                if len(seen):
                    strength, reason = float(logits[index]), f"a window at scale {scale}"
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
