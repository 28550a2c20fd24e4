"""Makes the small saved models that every later release must open.

    python -m tests.workflow.saved.make [NAME...]

Once a release is out, its files never change: name only a kind that is new.
"""

import json
import sys
from pathlib import Path

import amsapr
from amsapr.data.synthetic import motif_sequences, tone_bursts

FOLDER = Path(__file__).parent
LENGTH = 64
KINDS = {
    "signals": ("MultiScaleClassifier", {}, tone_bursts),
    "words": ("MultiScaleClassifier", {}, motif_sequences),
    "paper": ("MultiScaleClassifier", {"network": "paper"}, tone_bursts),
    "rules": ("RuleClassifier", {}, motif_sequences),
    "signal-rules": ("RuleClassifier", {}, tone_bursts),
}


def new_cases(name):
    return KINDS[name][2](cases=9, length=LENGTH, seed=1).data


def main(names):
    record = FOLDER / "scores.json"
    scores = json.loads(record.read_text()) if record.exists() else {}
    for name in names:
        estimator, options, generate = KINDS[name]
        model = getattr(amsapr, estimator)(random_state=0, **options)
        data = generate(cases=90, length=LENGTH).data
        result = amsapr.evaluate(model, data, folds=2) if name == "rules" else None
        amsapr.save(model.fit(data), FOLDER / f"{name}.amsapr", evaluation=result)
        scores[name] = model.decision_function(new_cases(name)).round(5).tolist()
    record.write_text(json.dumps(scores) + "\n")


if __name__ == "__main__":
    main(sys.argv[1:] or KINDS)
