"""`amsapr demo`."""

import pkgutil
import textwrap
from argparse import Namespace

import numpy as np

from amsapr.data.synthetic import Planted, motif_sequences, tone_bursts
from amsapr.evaluation import evaluate
from amsapr.report import Explanation, check_report_target
from amsapr.rules.scorer import RuleScorer
from amsapr.storage import ESTIMATORS

_FOLDS = 3


def demo(args: Namespace) -> None:
    runs = [
        ("Signals, multi-scale model", "cnn", tone_bursts(), "faulty", "report.html"),
        ("Sequences, rule model", "rules", motif_sequences(), "bound", "rules.html"),
    ]
    for *_, name in runs:
        check_report_target(args.out / name)
    for title, kind, planted, positive, name in runs:
        print(f"{title}\n  planted:   {planted.cause}", flush=True)
        estimator = pkgutil.resolve_name(ESTIMATORS[kind])(positive=positive, random_state=0)
        result = evaluate(estimator, planted.data, folds=_FOLDS)
        explanation = estimator.fit(planted.data).explain(planted.data, evaluation=result)
        explanation.save(args.out / name)
        baseline = max(row["auroc"].value for row in result.baselines.values())
        hits = _on_target(explanation, planted)
        print(f"  found:     {_found(explanation)}")
        print(f"  marks:     on the planted place in {hits:.0%} of positives")
        print(f"  held-out:  AUROC {result.model['auroc']}; best simple baseline {baseline:.3f}")
        print(f"  report:    {args.out / name}\n")


def _found(explanation: Explanation) -> str:
    scorer = explanation.model.scorer
    text = str(scorer.rule) if isinstance(scorer, RuleScorer) else explanation.shared.finding
    return ("\n" + " " * 13).join(textwrap.wrap(text, 80))


def _on_target(explanation: Explanation, planted: Planted) -> float:
    positives = np.flatnonzero(planted.places[:, 1])
    pairs = zip(explanation.evidence_of(positives), planted.places[positives], strict=True)
    return float(
        np.mean([bool(s) and s[0].start < stop and start < s[0].stop for s, (start, stop) in pairs])
    )
