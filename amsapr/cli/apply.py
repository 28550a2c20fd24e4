"""`amsapr predict` and `amsapr explain`."""

from argparse import Namespace
from typing import Any

import numpy as np

from amsapr.cli.console import account, as_text, print_csv, tell
from amsapr.cli.flags.data import read_flags
from amsapr.data.calibration import log_odds_of, probability
from amsapr.data.schema import in_words
from amsapr.data.sequences import Sequences
from amsapr.errors import InputError
from amsapr.model import Model
from amsapr.progress import Progress
from amsapr.readers import read_described
from amsapr.storage import load_evaluation, load_model

_ENOUGH_VALUES = 10**7


def predict(args: Namespace) -> None:
    """With three or more classes each gets a column. `unlike` appears only where it is needed."""
    model = load_model(args.model)
    data = _read(model, args, as_test=False)
    with Progress("scoring"):
        log_probabilities = model.log_probabilities(data)
    y, labels = model.decide(log_probabilities), model.labels
    if labels.has_ordinary:
        scores = probability(log_odds_of(log_probabilities))
    else:
        scores = np.exp(log_probabilities[np.arange(len(y)), y])
    names = np.array([as_text(str(label)) for label in labels.classes], object)
    columns: dict[str, Any] = {
        "id": range(len(data)) if data.ids is None else list(map(as_text, data.ids.tolist())),
        "score": _numbers(scores),
        "label": names[y],
    }
    if len(names) > 2:
        by_class = zip(labels.classes, np.exp(log_probabilities).T, strict=True)
        columns |= {f"p({label})": _numbers(column) for label, column in by_class}
    if any(marks := model.schema.unlike_training(data)):
        # The model may have missed what it could not see, so such a case is never all clear.
        is_doubted = np.array(list(map(bool, marks))) & (y == 0) & labels.has_ordinary
        columns["label"] = np.where(is_doubted, "", names[y])
        columns["unlike"] = [as_text(in_words(case)) for case in marks]
    print_csv(list(columns), zip(*columns.values(), strict=True))


def explain(args: Namespace) -> None:
    from amsapr.report import Explanation, check_report_target

    check_report_target(args.out)
    if args.figures and args.figures.is_file():
        raise InputError(f"--figures needs a folder, but {args.figures} is a file")
    model = load_model(args.model)
    data = _read(model, args, as_test=True)
    data = data if args.stride else _thinned(data)
    with Progress("making the report"):
        explanation = Explanation(model, data, evaluation=load_evaluation(args.model))
        explanation.save(args.out)
    print(explanation)
    tell(f"wrote {args.out}")
    if args.figures:
        paths = explanation.save_figures(args.figures, args.figure_format)
        tell(f"wrote {len(paths)} figures in {args.figures}")


def _numbers(values: np.ndarray) -> list[str]:
    return list(map("{:.9g}".format, values.tolist()))


def _thinned(data: Sequences) -> Sequences:
    """The windows of a very long recording overlap less, or not at all, for the report's speed."""
    if data.is_symbolic or not data.windowed or data.read_options is None:
        return data
    overlap = int(data.read_options["window"]) // int(data.read_options["stride"])
    step = min(overlap, int(data.lengths.sum()) * data.values.shape[1] // _ENOUGH_VALUES + 1)
    if step < 2:
        return data
    tell(f"the report scores one window in {step}; set --stride to choose")
    return data[::step]


def _read(model: Model, args: Namespace, *, as_test: bool) -> Sequences:
    reading = read_described(*args.data, like=model.like, as_test=as_test, **read_flags(args))
    tell(account(reading.summary))
    return reading.data
