"""Why a window raised an alarm: the channel, and a reason in words."""

import numpy as np

from amsapr.data.changes import changes
from amsapr.data.clock import moment
from amsapr.data.paging import Paging
from amsapr.data.spans import Span
from amsapr.errors import listing
from amsapr.scanning.plan import Setting
from amsapr.scanning.scoring import Scores

Reason = tuple[str | None, str]

_LONGEST_REASON = 120  # letters; a condition on a log may list dozens of lines
_CHANGES = "moves by {} within the window", "jumps by {} in one step", "drops by {} in one step"


def reasons(scores: Scores, setting: Setting, windows: list[int]) -> dict[int, Reason]:
    """The model's evidence; or the sudden change, where the model alone would not have fired."""
    found = {}
    if paging := setting.on_change:
        mild = (window for window in windows if scores.log_odds[window] <= paging.threshold)
        found = {window: _of_change(scores, window, paging) for window in mild}
    evidence = scores.evidence([window for window in windows if window not in found])
    return found | {window: _of_evidence(scores, window, evidence[window]) for window in evidence}


def _of_change(scores: Scores, window: int, paging: Paging) -> Reason:
    ((_, windows),) = scores.batches(np.array([window]))
    (found,), limits, schema = changes(windows), np.array(paging.limits), scores.plan.model.schema
    most = int(np.argmax(found / np.maximum(limits, 1e-30)))
    kind, channel = divmod(most, schema.width)
    change = _CHANGES[kind].format(f"{found[most]:.3g}")
    return schema.channel_name(channel), f"{change}, ordinarily under {limits[most]:.3g}"


def _of_evidence(scores: Scores, window: int, evidence: list[Span]) -> Reason:
    if not evidence:
        return None, "no one place stands out"
    span, schema = evidence[0], scores.plan.model.schema
    case, start = int(scores.recording[window]), int(scores.starts[window])
    stop = min(start + span.stop, int(scores.stops[window]))
    first, last = (moment(scores.data, case, step) for step in (start + span.start, stop - 1))
    last = last.removeprefix(first[:11]) if first[4:5] == "-" else last
    place = f"at {first}" if span.stop - span.start == 1 else f"from {first} to {last}"
    ((_, windows),) = scores.batches(np.array([window]))
    values, why = windows.case(0)[span.start : span.stop], span.reason
    if windows.vocabulary and len(why) > _LONGEST_REASON:
        found = dict.fromkeys(windows.vocabulary[code] for code in values[values >= 0])
        why = f"{listing(found)}, for the condition {why[: _LONGEST_REASON // 2]}…"
    reason = f"{why}, {place}"
    if schema.vocabulary is not None or (span.channel is None and schema.width > 1):
        return None, reason
    channel = span.channel or 0
    if (values := values[~np.isnan(values[:, channel]), channel]).size:
        reason += f", with values of {values.min():.4g} to {values.max():.4g}"
        if schema.ranges and (usual := schema.ranges[channel]):
            reason += f" against a usual {usual.centre:.4g}"
    return schema.channel_name(channel), reason
