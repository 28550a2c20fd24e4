"""The top of the report: the finding, and how far to trust it."""

import os
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from amsapr import wording
from amsapr.evaluation import parts
from amsapr.evaluation.metrics import CannotSplit, Estimate, figures
from amsapr.evaluation.result import Evaluation
from amsapr.report.analysis import Analysis
from amsapr.report.findings import Shared
from amsapr.report.incidents import often_moved
from amsapr.report.outcome import HELD_OUT, NEW, TRAINING, UNKNOWN, Outcome
from amsapr.rules.scorer import RuleScorer
from amsapr.wording import cases, percent

Row = dict[str, Estimate]
_WHICH = {
    NEW: "given here that it was not trained on",
    UNKNOWN: "given here, which may include training cases",
    TRAINING: "given here, which are training data and so measure nothing",
}


@dataclass
class Trust:
    """How far to trust a model.

    Attributes:
        rows: Lines of the results table: a name, the basis of its figures, and the figures.
        by_class: Each class's figures, on the analysis's `best_outcome`.
        groups: Each subject, machine or recording with its mistakes, the worst first.
    """

    sentences: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    rows: list[tuple[str, str, Row]] = field(default_factory=list)
    by_class: dict[str, Row] = field(default_factory=dict)
    groups: list[dict[str, Any]] = field(default_factory=list)


def opening(analysis: Analysis) -> list[str]:
    """What must be said before any finding."""
    scorer, said = analysis.model.scorer, []
    if isinstance(scorer, RuleScorer):
        said += [wording.NO_RULE] if not scorer.rule.clauses else [wording.GUESS] * scorer.is_guess
    if analysis.evaluation and analysis.is_at_chance and wording.NO_RULE not in said:
        auroc = analysis.evaluation.model["auroc"]
        said.append(
            f"Nothing reliable was found: the held-out AUROC is {auroc.value:.2f}, but its margin "
            f"({auroc.span}) does not rule out chance, so what is marked below may be noise."
        )
    elif not said and not analysis.flagged.any():
        said.append("The model flags none of these cases.")
    elif not analysis.goes_by_labels and analysis.described.start and not said:
        count, total = analysis.flagged.sum(), len(analysis.flagged)
        said.append(f"The model flags {count:,} of the {cases(total)} given here.")
    return said


def instead_of_finding(shared: Shared) -> str:
    if shared.could_test:
        return "No plain property passed its test on held-out cases."
    return "There are too few independent cases of each kind to test what they share."


def across_incidents(analysis: Analysis) -> str:
    """The channels that most incidents involve, if any do."""
    listed, data = analysis.incidents[0], analysis.data
    said = [
        f"{wording.channel_name(data, channel, quoted=True)} in {count}"
        for channel, count in often_moved(listed).items()
        if count > max(len(listed) / 2, 1) and data.values.shape[1] > 1
    ]
    lead = f"These left their ordinary range in most of the {len(listed)} incidents: "
    return f"{lead}{', '.join(said)}." if said else ""


def summary(analysis: Analysis) -> list[str]:
    """The top of the page as text."""
    lines, each = opening(analysis), analysis.shared_by_class
    for label, shared in () if analysis.is_at_chance else each.items():
        lines += [f"{label}:"] * (len(each) > 1)
        for number, cause in enumerate(shared.causes, 1):
            lead = "  " * (len(each) > 1) + f"Cause {number}: " * (len(shared.causes) > 1)
            lines += [f"{lead}{f.sentence} {f.record(shared.names)}" for f in cause.findings]
        if not shared.causes:
            lines.append("  " * (len(each) > 1) + instead_of_finding(shared))
    if not analysis.shared.causes:
        lines += filter(None, [across_incidents(analysis)])
        changed = [one for one in analysis.incidents[0] if one.changes]
        lines += [f"In the incident from {one.start}, {one.changes[0]}." for one in changed]
    doubts = trust(analysis)
    return [*lines, *doubts.sentences, *doubts.warnings]


def trust(analysis: Analysis) -> Trust:
    result, judged, evaluation = Trust(), analysis.outcome, analysis.evaluation
    if judged is not None:
        result.groups = parts.by_group(
            analysis.with_units[judged.cases], judged.y != judged.answers
        )
    elif evaluation is not None:
        result.groups = evaluation.by_group
    result.groups = _without_folder(result.groups)
    if judged is not None and judged.basis != HELD_OUT:
        _add_given_cases(result, analysis, judged)
    if evaluation is not None:
        _add_cross_validation(result, analysis, evaluation)
    else:
        result.warnings.append(
            "This model comes with no held-out estimate and no baselines. If it was trained on "
            "these cases, every figure here flatters it."
        )
    if unlike := sum(map(bool, analysis.unlike_training)):
        verb = "is" if unlike == 1 else "are"
        result.warnings.append(
            f"{cases(unlike)} given here {verb} unlike the training data, with a channel that is "
            "dead or far out of range. The model's answers for those cannot be relied on."
        )
    result.warnings = list(dict.fromkeys(result.warnings))
    return result


def _add_given_cases(result: Trust, analysis: Analysis, judged: Outcome) -> None:
    which = f"On the {cases(len(judged.cases))} {_WHICH[judged.basis]}"
    result.sentences.append(f"{which}, {_record(judged)}.")
    if judged.basis == TRAINING or not judged.has_two_classes:
        return
    units = np.asarray(analysis.with_units[judged.cases].units)
    try:
        overall, by_class = figures(judged.y, judged.log_probabilities, judged.answers, units)
    except CannotSplit as reason:
        result.sentences.append(f"For these, {reason}.")
        return
    result.rows.append(("model", judged.basis, overall))
    result.warnings += parts.uneven_mistakes(result.groups) if result.groups else []
    if analysis.best_outcome is judged:
        names = wording.class_names(analysis.model.labels)
        result.by_class = {names[number]: row for number, row in by_class.items()}


def _add_cross_validation(result: Trust, analysis: Analysis, evaluation: Evaluation) -> None:
    name, best = max(evaluation.baselines.items(), key=lambda pair: pair[1]["auroc"].value)
    auroc = "AUROC" if len(evaluation.classes) == 2 else "mean AUROC"
    result.sentences += [
        f"On training cases held out in turn ({evaluation.method}), "
        f"{_record(Outcome.of(evaluation))}.",
        f"Its {auroc} there is {evaluation.model['auroc'].value:.3f}, where 0.5 is chance and 1 is "
        f"perfect; the best simple baseline, {name}, reaches {best['auroc'].value:.3f}.",
    ]
    result.warnings += evaluation.warnings
    rows = {"model": evaluation.model, **evaluation.baselines}
    result.rows += [(name, HELD_OUT, row) for name, row in rows.items()]
    if analysis.best_outcome is not analysis.outcome:
        result.by_class = evaluation.by_class


def _without_folder(groups: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Groups that are files lose the folder that they all lie in."""
    paths = [str(one["group"]).rpartition(os.sep) for one in groups]
    if len({folder for folder, _, _ in paths}) > 1:
        return groups
    return [one | {"group": name} for one, (_, _, name) in zip(groups, paths, strict=True)]


def _record(judged: Outcome) -> str:
    if judged.log_probabilities.shape[1] > 2:
        is_right = judged.y == judged.answers
        count, share = f"{is_right.sum():,} of {len(is_right):,}", percent(is_right.mean())
        return f"the model gave the right class to {count} ({share})"
    is_flagged = judged.answers > 0
    said = [
        f"{verb} {is_flagged[side].sum():,} of {side.sum():,} {noun} "
        f"({percent(is_flagged[side].mean())})"
        for verb, noun, side in (
            ("caught", "positives", judged.y > 0),
            ("wrongly flagged", "negatives", judged.y == 0),
        )
        if side.any()
    ]
    return f"the model {' and '.join(said)}"
