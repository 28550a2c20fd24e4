"""Charts of a whole analysis: its curves, its recordings, and what the model leans on."""

import numpy as np

from amsapr import wording
from amsapr.model import Model
from amsapr.report.analysis import Analysis
from amsapr.report.cases import timeline
from amsapr.report.charts import Chart, bars
from amsapr.report.curves import curves
from amsapr.report.incidents import often_moved
from amsapr.report.outcome import HELD_OUT, Outcome

_RECORDINGS, _CHANNELS_LISTED = 2, 10


def trade_offs(analysis: Analysis, judged: Outcome | None) -> list[Chart]:
    """With more than two classes, of any other class against the ordinary one."""
    if judged is None or not analysis.described.start or judged.y.all() or not judged.y.any():
        return []
    return curves(judged.y > 0, judged.log_odds, judged.answers > 0)


def contributions(model: Model) -> list[Chart]:
    """What each scale and channel adds on held-out cases; failing that, the scales' weights."""
    scorer, scales = model.scorer, wording.scale_names(model)
    if not scales:
        return []
    by_scale, label = getattr(scorer, "scale_contributions", None), "% of held-out error removed"
    if by_scale is None:
        weights = 100 * scorer.scale_probabilities  # type: ignore[attr-defined]
        return [bars(scales, weights.tolist(), "The weight of each scale", "%")]
    charts = [bars(scales, (100 * by_scale).tolist(), "What each scale contributes", label)]
    by_channel = getattr(scorer, "channel_contributions", None)
    if by_channel is not None and len(by_channel) > 1:
        order = np.argsort(-by_channel, kind="stable")
        best, rest = order[:_CHANNELS_LISTED], order[_CHANNELS_LISTED:]
        names, shares = list(map(model.schema.channel_name, best)), list(100 * by_channel[best])
        if len(rest):
            names.append(f"the other {len(rest)}")
            shares.append(100 * by_channel[rest].sum())
        charts.append(bars(names, shares, "What each channel contributes", label))
    return charts


def timelines(analysis: Analysis) -> list[list[Chart]]:
    """The recordings with the highest scores. Training windows show their held-out scores."""
    data, judged = analysis.data, analysis.outcome
    is_recording = data.windowed and not data.is_symbolic
    if not (is_recording and analysis.described.start) or data.sources is None:
        return []
    scores = 1 - analysis.probabilities[:, 0]
    if judged is not None and judged.basis == HELD_OUT:
        scores = np.full(len(data), np.nan)
        scores[judged.cases] = 1 - np.exp(judged.log_probabilities[:, 0])
    sources = list(dict.fromkeys(data.sources[np.argsort(-scores)].tolist()))[:_RECORDINGS]
    channel = [*analysis.shared.channels, *often_moved(analysis.incidents[0]), 0][0]
    charts = []
    for source in sources:
        cases = np.flatnonzero(data.sources == source)
        cases = cases[np.argsort(data.starts[cases])]
        labelled = None if analysis.y is None else analysis.y[cases] > 0
        charts.append(timeline(data[cases], scores[cases], labelled, channel))
    return charts
