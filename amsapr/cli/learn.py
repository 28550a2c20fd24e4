"""`amsapr fit` and `amsapr evaluate`."""

import json
import pkgutil
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from amsapr import evaluation
from amsapr.cli.console import account, say, tell
from amsapr.cli.flags.data import read_flags
from amsapr.data.convert import training_sequences
from amsapr.data.labels import Examples, examples_of
from amsapr.data.sequences import Sequences
from amsapr.data.units import unit_counts, with_units
from amsapr.errors import InputError, listing, notify
from amsapr.evaluation.crossval import CannotSplit
from amsapr.progress import Progress
from amsapr.readers import read_described
from amsapr.storage import ESTIMATORS, save
from amsapr.storage.archive import check_model_target
from amsapr.wording import learnt

if TYPE_CHECKING:
    from amsapr.estimators.base import SequenceClassifier

_MANY_CASES, _MANY_VALUES, _ENOUGH_UNITS = 1000, 1_000_000, 15
_JSON_WORDS = {"true": "true", "false": "false", "none": "null"}


def fit(args: Namespace) -> None:
    check_model_target(args.out)
    if args.report and args.report.resolve() == args.out.resolve():
        raise InputError("--out and --report name the same file")
    estimator, examples = _prepared(args, say)
    data = examples.data
    save(estimator.fit(data), args.out)  # now, so that stopping the estimate loses nothing
    result = None
    if folds := _folds_for(examples) if args.folds is None else args.folds:
        try:
            result = evaluation.evaluate(estimator, data, folds=folds, seed=args.seed)
        except CannotSplit as reason:
            notify(str(reason))
        else:
            save(estimator, args.out, evaluation=result)
            say(f"\n{result}")
    say(f"\n{learnt(estimator.model_)}")
    if result and result.rules:
        from amsapr.estimators.gain import default_model_gain  # it loads the rule learner

        if gain := default_model_gain(estimator, data, result):
            say(gain)
    tell(f"wrote {args.out}")
    _report(estimator, data, result, args)


def evaluate(args: Namespace) -> None:
    estimator, examples = _prepared(args, tell if args.json else say)
    data = examples.data
    result = evaluation.evaluate(estimator, data, folds=args.folds, seed=args.seed)
    say(json.dumps(result.summary(), indent=2) if args.json else f"\n{result}")
    if args.report:
        _report(estimator.fit(data), data, result, args)


def _prepared(
    args: Namespace, show: Callable[[str], None]
) -> tuple["SequenceClassifier", Examples]:
    """Reads the data and says what it is. Nothing slow starts before the outputs are checked."""
    if args.report:
        from amsapr.report import check_report_target  # matplotlib is slow to import

        check_report_target(args.report)
    if args.rule is not None and args.model == "cnn":
        raise InputError("--rule is a rule model, so it cannot go with --model cnn")
    if args.folds == 1:
        raise InputError("`folds` must be at least 2, got 1")
    reading = read_described(*args.data, **read_flags(args))
    data = training_sequences(reading.data)
    show(account(reading.summary))
    if data.labels is None:
        raise InputError(
            "no labels were found: give a file or folder for each class, or say where they are "
            "with `label`, `labels`, `incidents` or `event`. For positives alone, set `background`"
        )
    kind = args.model or ("rules" if data.is_symbolic or args.rule is not None else "cnn")
    estimator = pkgutil.resolve_name(ESTIMATORS[kind])(random_state=args.seed)
    if args.rule is not None:
        estimator.set_params(rule=args.rule)
    estimator.set_params(**_settings(args.set, estimator.get_params()))
    examples = examples_of(data)
    show(_classes(examples))
    with Progress("finding the independent units"):
        return estimator, replace(examples, data=with_units(data, examples.y))


def _classes(examples: Examples) -> str:
    labels, counts = examples.labels, np.bincount(examples.y)
    if len(counts) == 2:
        return f"Positive class: {labels.positive} ({counts[1]:,} of {counts.sum():,} cases)"
    ordinary = f"; {labels.negative} is the ordinary one" if labels.has_ordinary else ""
    return f"Classes: {len(counts)}, one for each label{ordinary}"


def _settings(assignments: list[str], known: dict[str, Any]) -> dict[str, Any]:
    names = sorted(set(known) - {"positive", "negative", "rule", "random_state", "channels_first"})
    settings = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        name = name.replace("-", "_")
        if not equals or name not in names:
            raise InputError(
                f"--set {assignment}: expected NAME=VALUE, with one of {listing(names)}"
            )
        settings[name] = text
        with suppress(json.JSONDecodeError):
            settings[name] = json.loads(_JSON_WORDS.get(text.lower(), text))
    return settings


def _folds_for(examples: Examples) -> int:
    """Three folds take half the time of five, and with much data they estimate nearly as well."""
    data = examples.data
    is_slow = len(data) >= _MANY_CASES or data.lengths.sum() * data.values.shape[1] >= _MANY_VALUES
    units = unit_counts(np.asarray(data.units), examples.y)
    return 3 if is_slow and units.min() >= _ENOUGH_UNITS else 5


def _report(
    estimator: "SequenceClassifier",
    data: Sequences,
    result: evaluation.Evaluation | None,
    args: Namespace,
) -> None:
    if args.report:
        with Progress("making the report"):
            estimator.explain(data, evaluation=result).save(args.report)
        tell(f"wrote {args.report}")
