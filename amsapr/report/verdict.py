"""The top of the report: the finding, and how far to trust it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from amsapr.data.splits import units
from amsapr.evaluation.metrics import Bootstrap, Estimate
from amsapr.evaluation.result import Evaluation
from amsapr.report.outcome import HELD_OUT, NEW, UNKNOWN, Outcome
from amsapr.report.words import cases, percent
from amsapr.rules.scorer import RuleScorer

if TYPE_CHECKING:
    from amsapr.report.explanation import Explanation


@dataclass
class Trust:
    """`rows` are lines of the results table: a name, the basis of its figures, and the figures."""

    sentences: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    rows: list[tuple[str, str, dict[str, Estimate]]] = field(default_factory=list)


def finding(explanation: "Explanation") -> list[str]:
    scorer, evaluation = explanation.model.scorer, explanation.evaluation
    if isinstance(scorer, RuleScorer) and not scorer.rule.clauses:
        return ["No rule was found: nothing told the classes apart better than chance."]
    if evaluation is not None and evaluation.model["auroc"].low <= 0.5:
        return [
            "Nothing reliable was found: on held-out cases the model is not clearly better than "
            "chance, so what it marks below may be noise."
        ]
    if not explanation.flagged.any():
        return ["The model flags none of these cases."]
    if explanation.shared.finding:
        check = explanation.deletion
        caveat = "The marks are only part of the evidence: without them the scores stay high."
        return [explanation.shared.finding] + [caveat] * bool(check and check.shows_little)
    count, total = explanation.flagged.sum(), len(explanation.flagged)
    return [f"The model flags {count:,} of the {cases(total)} given here."]


def trust(explanation: "Explanation") -> Trust:
    result, judged, evaluation = Trust(), explanation.outcome, explanation.evaluation
    if judged is not None and judged.basis != HELD_OUT:
        _add_given_cases(result, explanation, judged)
    if evaluation is not None:
        _add_cross_validation(result, evaluation)
    else:
        result.warnings.append(
            "This model comes with no held-out estimate and no baselines. If it was trained on "
            "these cases, every figure here flatters it."
        )
    return result


def _add_given_cases(result: Trust, explanation: "Explanation", judged: Outcome) -> None:
    which = {NEW: "given here that it was not trained on", UNKNOWN: "given here"}
    opening = f"On the {cases(len(judged.cases))} {which[judged.basis]}"
    result.sentences.append(f"{opening}, {_record(judged.is_positive, judged.predicted)}.")
    if judged.basis == NEW and explanation.data.windowed:
        result.sentences.append(
            "None is a copy of a training window; a training recording cut differently would pass."
        )
    if judged.has_both_classes:
        unit = units(explanation.data[judged.cases], judged.is_positive)
        bootstrap = Bootstrap(judged.is_positive, unit)
        figures = bootstrap.estimates(bootstrap.draws(judged.log_odds, judged.predicted))
        result.rows.append(("model", judged.basis, figures))


def _add_cross_validation(result: Trust, evaluation: Evaluation) -> None:
    record = _record(evaluation.is_positive, evaluation.predicted)
    name, best = max(evaluation.baselines.items(), key=lambda pair: pair[1]["auroc"].value)
    result.sentences += [
        f"On training cases held out in turn ({evaluation.method}), {record}.",
        f"Its AUROC there is {evaluation.model['auroc'].value:.3f}, where 0.5 is chance and 1 is "
        f"perfect; the best simple baseline, {name}, reaches {best['auroc'].value:.3f}.",
    ]
    result.warnings += evaluation.warnings
    rows = {"model": evaluation.model, **evaluation.baselines}
    result.rows += [(name, HELD_OUT, figures) for name, figures in rows.items()]


def _record(is_positive: np.ndarray, predicted: np.ndarray) -> str:
    parts = [
        f"{verb} {predicted[mask].sum():,} of {mask.sum():,} {noun} "
        f"({percent(predicted[mask].mean())})"
        for verb, noun, mask in (
            ("caught", "positives", is_positive),
            ("wrongly flagged", "negatives", ~is_positive),
        )
        if mask.any()
    ]
    return f"the model {' and '.join(parts)}"
