"""The threshold of `amsapr scan`, from its flags."""

from argparse import Namespace

import numpy as np

from amsapr import scanning
from amsapr.cli.flags.data import read_flags
from amsapr.data.calibration import probability
from amsapr.errors import InputError, notify
from amsapr.model import Model
from amsapr.readers import read_whole
from amsapr.readers.reading import Reading
from amsapr.scanning.budget import held_out_threshold
from amsapr.scanning.plan import Plan
from amsapr.scanning.rows import as_one_log
from amsapr.storage import load_evaluation


def scanned(model: Model, reading: Reading, args: Namespace) -> scanning.Scan:
    """The reader knows a file's own rate, by which a time becomes a number of samples."""
    window = args.window and (reading.window or args.window)
    stride = args.stride and (reading.stride or args.stride)
    data = as_one_log(Plan.of(model, window, stride), reading.data)
    return scanning.scan(model, data, window=window, stride=stride)


def threshold(
    plan: Plan, args: Namespace, found: scanning.Scan | None, left_out: np.ndarray | None
) -> float | None:
    """In log-odds; None leaves it to the model. A stream has no `found` to count alarms on."""
    if args.threshold is not None:
        with np.errstate(divide="ignore"):
            return float(np.log(args.threshold) - np.log1p(-args.threshold))
    if args.false_alarms is None:
        return None
    budget, persistence = args.false_alarms, args.persistence or 1
    if args.normal:
        flags = read_flags(args) | {"incidents": None, "labels": None}
        reading = read_whole(*args.normal, like=plan.model.like, split_at_gaps=False, **flags)
        found, left_out = scanned(plan.model, reading, args), reading.incidents
    elif found is None:
        return _from_held_out(plan, args)
    elif left_out is None:
        notify("with no incidents and no --normal recording, every alarm counts against the budget")
    else:
        notify("the threshold is set on this same recording, so its false alarms are no test of it")
    counted = found.threshold_for(budget, left_out, persistence)
    if is_training_data(found, args) and "stride" in (plan.model.read_options or {}):
        notify("the model was trained on that recording, so its held-out scores count as well")
        return max(counted, _from_held_out(plan, args))
    return counted


def in_words(plan: Plan, threshold: float | None, args: Namespace) -> str:
    """A threshold that was worked out is given in full, to be used again."""
    setting, digits = plan.setting(threshold, args.persistence), 3 if threshold is None else 6
    if setting.threshold is None:
        text = "by the model's answers"
    elif paging := setting.on_change:
        low, high = probability(np.array([paging.with_change, paging.urgent]))
        text = f"above a probability of {high:.3g}, or {low:.3g} with a sudden change"
    else:
        text = f"above a probability of {probability(np.array(setting.threshold)):.{digits}g}"
    if setting.persistence > 1:
        text += f" in {setting.persistence} windows in a row"
        text += f", or {setting.urgent:.3g} in one" if setting.urgent < 0.9995 else ""
    return text


def is_training_data(found: scanning.Scan, args: Namespace) -> bool:
    """False where the model's file cannot tell, so nothing may claim that the data is new."""
    evaluation = load_evaluation(args.model)
    return evaluation is not None and bool(evaluation.fingerprint.match(found.data).is_seen.any())


def _from_held_out(plan: Plan, args: Namespace) -> float:
    evaluation = load_evaluation(args.model)
    if evaluation is None or "stride" not in (plan.model.read_options or {}):
        raise InputError(
            "this model holds no held-out scores of a recording to count false alarms on; "
            "give an ordinary recording with --normal"
        )
    scores = evaluation.log_odds[evaluation.y == 0]
    return held_out_threshold(plan, scores, args.false_alarms, args.persistence or 1)
