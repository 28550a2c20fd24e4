"""Gathers what the page shows, and fills in its template."""

from dataclasses import dataclass
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

import jinja2
import numpy as np

from amsapr.data.calibration import probability
from amsapr.data.clock import duration
from amsapr.data.sequences import Sequences
from amsapr.evaluation.metrics import METRICS
from amsapr.model import Model
from amsapr.report import words
from amsapr.report.cases import CaseView, case_view, timeline
from amsapr.report.charts import Chart
from amsapr.report.curves import curves
from amsapr.report.outcome import HELD_OUT
from amsapr.report.verdict import finding, trust
from amsapr.rules.scorer import RuleScorer

if TYPE_CHECKING:
    from amsapr.report.explanation import Explanation

_STRONGEST, _MISTAKES, _RECORDINGS = 4, 3, 2
_CANDIDATES = 2000


@dataclass(frozen=True)
class Card:
    view: CaseView
    score: float
    label: str | None


def render(explanation: "Explanation") -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("amsapr.report", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"percent": words.percent, "count": "{:,}".format, "cases": words.cases}
    model = explanation.model
    strongest, ordinary = _examples(explanation)
    return templates.get_template("page.html").render(
        positive=_class_names(model)[1],
        about=_about(explanation),
        finding=finding(explanation),
        rule=model.scorer if isinstance(model.scorer, RuleScorer) else None,
        trust=trust(explanation),
        metrics=METRICS,
        threshold=float(probability(np.array(model.threshold))),
        curves=_curves(explanation),
        scales=words.scales(model),
        timelines=_timelines(explanation),
        strongest=strongest,
        ordinary=ordinary,
        deletion=explanation.deletion,
        shared=explanation.shared,
        outcome=explanation.outcome,
        mistakes=_mistakes(explanation),
        HELD_OUT=HELD_OUT,
    )


def _about(explanation: "Explanation") -> list[str]:
    data = explanation.data
    noun = "windows" if data.windowed else "sequences" if data.is_symbolic else "signals"
    step = "symbol" if data.is_symbolic else "sample"
    least, most = (duration(n, data.rate, step) for n in (data.lengths.min(), data.lengths.max()))
    start = "" if least == most else f"{least.removesuffix(' ' + most.split()[-1])} to "
    facts = [f"{len(data):,} {noun} of {start}{most}"]
    if not data.is_symbolic and data.values.shape[1] > 1:
        facts.append(f"{data.values.shape[1]} channels")
    if explanation.is_positive is not None:
        facts.append(f"{explanation.is_positive.sum():,} labelled positive")
    if data.sources is not None:
        names = [PurePath(source).name for source in dict.fromkeys(data.sources.tolist())]
        facts.append(", ".join(names) if len(names) <= 2 else f"{len(names):,} files")
    is_rule = isinstance(explanation.model.scorer, RuleScorer)
    return [*filter(None, facts), "rule model" if is_rule else "multi-scale model"]


def _curves(explanation: "Explanation") -> tuple[str, list[Chart]] | None:
    """From the given cases where they can be judged, else from the saved cross-validation."""
    source: Any = explanation.outcome
    if source is not None and source.basis != HELD_OUT and source.has_both_classes:
        basis = source.basis
    elif explanation.evaluation is not None:
        source, basis = explanation.evaluation, HELD_OUT
    else:
        return None
    return basis, curves(source.is_positive, source.log_odds, source.predicted)


def _distinct(data: Sequences, ranked: np.ndarray, count: int) -> list[int]:
    """Places in `ranked` of its first cases that neither repeat nor overlap one another."""

    def repeats(a: int, b: int) -> bool:
        near = data.windowed and abs(data.starts[a] - data.starts[b]) < 2 * data.lengths[a]
        return near or np.array_equal(data.case(a), data.case(b))

    chosen: list[int] = []
    for at, index in enumerate(ranked[:_CANDIDATES]):
        if len(chosen) < count and not any(repeats(index, ranked[other]) for other in chosen):
            chosen.append(at)
    return chosen


def _cards(
    explanation: "Explanation", cases: Any, scores: Any, beside: int | None, marks: bool = True
) -> list[Card]:
    data, channels = explanation.data, explanation.shared.channels
    evidence = explanation.marks_of(cases) if marks else [[] for _ in cases]
    return [
        Card(case_view(data, index, spans, channels, beside), score, _label(explanation, index))
        for index, spans, score in zip(cases, evidence, scores, strict=True)
    ]


def _label(explanation: "Explanation", index: int) -> str | None:
    if explanation.is_positive is None:
        return None
    return _class_names(explanation.model)[int(explanation.is_positive[index])]


def _class_names(model: Model) -> tuple[str, str]:
    """Labels such as 0 and 1 say less than the words that they stand for."""
    negative, positive = model.labels.negative, model.labels.positive
    is_word = isinstance(positive, str) and any(map(str.isalpha, positive))
    return (negative, positive) if is_word else ("negative", "positive")


def _typical_negative(explanation: "Explanation") -> int | None:
    cases = explanation.rightly(flagged=False)
    order = np.argsort(explanation.log_odds[cases], kind="stable")
    return int(cases[order[len(order) // 2]]) if len(cases) else None


def _examples(explanation: "Explanation") -> tuple[list[Card], list[Card]]:
    """The strongest cases, and a typical negative to compare them with."""
    cases = np.random.default_rng(0).permutation(explanation.rightly(flagged=True))
    ranked = cases[np.argsort(-explanation.log_odds[cases], kind="stable")]
    best, usual = (
        ranked[_distinct(explanation.data, ranked, _STRONGEST)],
        _typical_negative(explanation),
    )
    strongest = _cards(explanation, best, explanation.scores[best], usual)
    if usual is None or not len(best):
        return strongest, []
    return strongest, _cards(explanation, [usual], [explanation.scores[usual]], best[0], False)


def _mistakes(explanation: "Explanation") -> list[tuple[str, int, list[Card]]]:
    judged, kinds = explanation.outcome, []
    if judged is None:
        return []
    for title, missed in (("Positives that were missed", True), ("False alarms", False)):
        wrong = judged.mistakes(missed=missed)
        shown = wrong[_distinct(explanation.data, judged.cases[wrong], _MISTAKES)]
        scores, usual = probability(judged.log_odds[shown]), _typical_negative(explanation)
        if len(shown):
            kinds.append(
                (title, len(wrong), _cards(explanation, judged.cases[shown], scores, usual))
            )
    return kinds


def _timelines(explanation: "Explanation") -> list[list[Chart]]:
    """The recordings with the highest scores. Training windows show their held-out scores."""
    data, judged, scores = explanation.data, explanation.outcome, explanation.scores
    if not data.windowed or data.is_symbolic or data.sources is None:
        return []
    if judged is not None and judged.basis == HELD_OUT:
        scores = np.full(len(data), np.nan)
        scores[judged.cases] = probability(judged.log_odds)
    sources = list(dict.fromkeys(data.sources[np.argsort(-scores)].tolist()))[:_RECORDINGS]
    channel, truth = [*explanation.shared.channels, 0][0], explanation.is_positive
    charts = []
    for source in sources:
        cases = np.flatnonzero(data.sources == source)
        cases = cases[np.argsort(data.starts[cases])]
        labelled = None if truth is None else truth[cases]
        charts.append(timeline(data[cases], scores[cases], labelled, channel))
    return charts
