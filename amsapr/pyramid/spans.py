"""From a score for every step to the few stretches worth marking."""

import numpy as np
from scipy.ndimage import find_objects, label, uniform_filter1d

from amsapr.data.spans import Span

_MOST_SPANS = 5
_SHARE_OF_PEAK = 0.3


def strongest_spans(heat: np.ndarray) -> list[Span]:
    """The runs of `[time, channels]` log-odds that stand above the rest, strongest first."""
    if not len(heat):
        return []
    smooth = uniform_filter1d(heat.sum(axis=1), 1 + 2 * (len(heat) // 256), mode="nearest")
    spans = []
    for (run,) in find_objects(label(smooth > max(_SHARE_OF_PEAK * smooth.max(), 0))[0]):
        by_channel = heat[run].sum(axis=0)
        strength = float(by_channel.sum())
        reason = f"adds {strength:.2g} to the log-odds"
        channel = int(by_channel.argmax()) if len(by_channel) > 1 else None
        spans.append(Span(run.start, run.stop, strength, reason, channel))
    return sorted((s for s in spans if s.strength > 0), key=lambda s: -s.strength)[:_MOST_SPANS]
