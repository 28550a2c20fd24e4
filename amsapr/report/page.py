"""Gathers what the page shows, and fills in its template."""

from pathlib import PurePath

import jinja2
import numpy as np
from markupsafe import Markup

from amsapr import wording
from amsapr.data.calibration import probability
from amsapr.data.clock import duration
from amsapr.evaluation.metrics import CLASS_METRICS, METRICS
from amsapr.report import examples, overview, verdict
from amsapr.report.analysis import Analysis
from amsapr.report.drawing import inline_svg
from amsapr.report.outcome import HELD_OUT, TRAINING
from amsapr.rules.scorer import RuleScorer

_ODDITIES_LISTED, _MIX_UPS_LISTED = 10, 10


def render(analysis: Analysis) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("amsapr.report", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "percent": wording.percent,
        "count": "{:,}".format,
        "cases": wording.cases,
        "candidate": wording.candidate,
        "instead": verdict.instead_of_finding,
        "svg": lambda chart: Markup(inline_svg(chart)),
    }
    model, best = analysis.model, analysis.best_outcome
    names = wording.class_names(model.labels)
    return templates.get_template("page.html").render(
        analysis=analysis,
        names=names,
        about=_about(analysis),
        opening=verdict.opening(analysis),
        across_incidents=verdict.across_incidents(analysis),
        trust=verdict.trust(analysis),
        rule=model.scorer if isinstance(model.scorer, RuleScorer) else None,
        threshold=float(probability(np.array(model.threshold))) if len(names) == 2 else None,
        curves=overview.trade_offs(analysis, best),
        mix_ups=[] if best is None else _mix_ups(best.confusion),
        contributions=overview.contributions(model),
        timelines=overview.timelines(analysis),
        strongest=examples.strongest(analysis),
        mistakes=examples.mistakes(analysis),
        oddities=_oddities(analysis),
        METRICS=METRICS,
        CLASS_METRICS=CLASS_METRICS,
        MOST_CLASSES=examples.MOST_CLASSES,
        HELD_OUT=HELD_OUT,
        TRAINING=TRAINING,
        UNPROVEN=wording.UNPROVEN,
    )


def _about(analysis: Analysis) -> list[str]:
    data, classes = analysis.data, len(analysis.classes)
    noun = "windows" if data.windowed else "sequences" if data.is_symbolic else "signals"
    step = "symbol" if data.is_symbolic else "sample"
    least, most = (duration(n, data.rate, step) for n in (data.lengths.min(), data.lengths.max()))
    facts = [f"{len(data):,} {noun} of {wording.from_to(least, most)}"]
    if not data.is_symbolic and data.values.shape[1] > 1:
        facts.append(f"{data.values.shape[1]} channels")
    if classes > 2:
        facts.append(f"{classes} classes")
    elif analysis.y is not None:
        facts.append(
            f"{(analysis.y == 1).sum():,} labelled {wording.class_names(analysis.model.labels)[1]}"
        )
    if data.sources is not None:
        names = [PurePath(source).name for source in dict.fromkeys(data.sources.tolist())]
        facts.append(", ".join(names) if len(names) <= 2 else f"{len(names):,} files")
    is_rule = isinstance(analysis.model.scorer, RuleScorer)
    return [*filter(None, facts), "rule model" if is_rule else "multi-scale model"]


def _mix_ups(confusion: np.ndarray) -> list[tuple[int, int, int]]:
    """The commonest wrong answers, as the true class, the answer and the number of cases."""
    wrong = confusion * ~np.eye(len(confusion), dtype=bool)
    cells = [(true, answer, int(wrong[true, answer])) for true, answer in np.argwhere(wrong)]
    return sorted(cells, key=lambda cell: -cell[2])[:_MIX_UPS_LISTED]


def _oddities(analysis: Analysis) -> list[tuple[str, str]]:
    cases = [case for case, what in enumerate(analysis.unlike_training) if what]
    return [(analysis.data.name(c), analysis.unlike_training[c]) for c in cases[:_ODDITIES_LISTED]]
