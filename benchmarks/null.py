"""How often amsapr claims skill or prints a rule on random labels, and covers a real effect.

    python -m benchmarks.null [NAME...] [--runs 100] [--first-seed 0] [--out null.jsonl]

Each finished run is added to the output file, and a later call does only those that it lacks.
"""

import argparse
import json
import tempfile
import warnings
import zlib
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

import amsapr
from amsapr.errors import Notice
from amsapr.evaluation import CannotSplit
from benchmarks.measure import print_table
from benchmarks.null_data import EFFECTS, NULLS

LEARNERS = {"default": amsapr.MultiScaleClassifier, "rules": amsapr.RuleClassifier}
_FRESH_CASES = 1000
_BOLD = 0.75


def run(name: str, estimator, seed: int, folds: int = 5) -> dict:
    """What `amsapr fit` would print for one data set; for an effect, also the true AUROC."""
    rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
    estimator, record = clone(estimator).set_params(random_state=seed), {}
    with warnings.catch_warnings(action="ignore", category=Notice):
        with tempfile.TemporaryDirectory() as folder:
            data = NULLS[name](rng, Path(folder)) if name in NULLS else EFFECTS[name](rng)
        with suppress(CannotSplit):
            result = amsapr.evaluate(estimator, data, folds=folds, seed=seed)
            record |= vars(result.model["auroc"])
        if isinstance(estimator, amsapr.RuleClassifier):
            scorer = estimator.fit(data).model_.scorer
            record["rule"] = bool(scorer.rule.clauses) and not scorer.is_guess
        elif name in (*EFFECTS, "noise"):
            estimator.fit(data)
        if name == "noise":
            record["highest"] = float(estimator.predict_proba(NULLS[name](rng, None)).max())
        if name in EFFECTS:
            record["truth"] = _auroc(estimator, EFFECTS[name](rng, _FRESH_CASES))
    return record


def _auroc(fitted, data) -> float:
    probabilities = fitted.predict_proba(data)
    return float(roc_auc_score(data.labels[:, None] == fitted.classes_, probabilities))


def completed(names: list[str], learners: list[str], seeds: range, folds: int, path: Path) -> dict:
    """The records of each data set and learner. Seeds go outermost, so any part is even."""
    done = {}
    for line in path.read_text().splitlines() if path.exists() else []:
        with suppress(ValueError):  # a line that a kill cut short
            key, record = json.loads(line)
            done[tuple(key)] = record
    records = defaultdict(list)
    with path.open("a") as journal:
        for key in ((n, kind, seed, folds) for seed in seeds for n in names for kind in learners):
            name, kind, seed, _ = key
            if key not in done:
                done[key] = run(name, LEARNERS[kind](), seed, folds)
                print("\n" + json.dumps([key, done[key]]), end="", file=journal, flush=True)
            records[name, kind].append(done[key])
    return records


def tally(records: list[dict]) -> dict:
    figures = [record for record in records if "value" in record]
    truths = [record.get("truth", 0.5) for record in figures]
    return {
        "runs": len(records),
        "refused": len(records) - len(figures),
        "mean AUROC": float(np.mean([r["value"] for r in figures])) if figures else "",
        "true AUROC": float(np.mean(truths)) if figures else "",
        "covered": sum(r["low"] <= t <= r["high"] for r, t in zip(figures, truths, strict=True)),
        "skill claimed": sum(record["low"] > 0.5 for record in figures),
        "rule printed": sum(r["rule"] for r in records) if "rule" in records[0] else "",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[*NULLS, *EFFECTS], metavar="NAME")
    parser.add_argument("--learner", choices=LEARNERS, help="by default both")
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--out", type=Path, default=Path("null.jsonl"))
    args = parser.parse_args()
    if unknown := set(args.names) - {*NULLS, *EFFECTS}:
        parser.error(f"no data set {min(unknown)!r}; there are {', '.join([*NULLS, *EFFECTS])}")
    learners = [args.learner] if args.learner else list(LEARNERS)
    seeds = range(args.first_seed, args.first_seed + args.runs)
    records = completed(args.names, learners, seeds, args.folds, args.out)
    rows = [{"data": key[0], "learner": key[1], **tally(part)} for key, part in records.items()]
    print_table(list(rows[0]), [list(row.values()) for row in rows])
    for kind in learners if "noise" in args.names else ():
        bold = sum(record["highest"] > _BOLD for record in records["noise", kind])
        print(f"{kind}: {bold} fits on noise give some new case a probability above {_BOLD}")


if __name__ == "__main__":
    main()
