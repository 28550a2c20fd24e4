"""`amsapr predict` and `amsapr explain`."""

from argparse import Namespace
from typing import Any

from amsapr.cli.console import account, as_text, print_csv, tell
from amsapr.cli.flags.data import read_flags
from amsapr.data.calibration import probability
from amsapr.data.sequences import Sequences
from amsapr.model import Model
from amsapr.readers import read_described
from amsapr.storage import load_evaluation, load_model

_ENOUGH_VALUES = 10**7


def predict(args: Namespace) -> None:
    model = load_model(args.model)
    data = _read(model, args, as_test=False)
    log_odds = model.log_odds(data)
    names = [as_text(str(label)) for label in (model.labels.negative, model.labels.positive)]
    ids = range(len(data)) if data.ids is None else map(as_text, data.ids.tolist())
    scores = map("{:.9g}".format, probability(log_odds).tolist())
    labels = map(names.__getitem__, (log_odds > model.threshold).tolist())
    print_csv(("id", "score", "label"), zip(ids, scores, labels, strict=True))


def explain(args: Namespace) -> None:
    from amsapr.report import Explanation, check_report_target

    check_report_target(args.out)
    model = load_model(args.model)
    data = _read(model, args, as_test=True)
    data = data if args.stride else _thinned(data)
    explanation = Explanation(model, data, evaluation=load_evaluation(args.model))
    explanation.save(args.out)
    print(explanation)
    tell(f"wrote {args.out}")


def like(model: Model) -> dict[str, Any]:
    """How to read files for this model. One fitted on arrays has only its schema to go by."""
    if model.read_options is not None:
        return model.read_options
    if model.schema.vocabulary is not None:
        single = all(len(symbol) == 1 for symbol in model.schema.vocabulary)
        has_lower = any(symbol.islower() for symbol in model.schema.vocabulary)
        return {"tokens": "characters" if single else "words", "keep_case": has_lower}
    return {"channels": list(model.schema.channels)} if model.schema.channels else {}


def _thinned(data: Sequences) -> Sequences:
    """The windows of a very long recording overlap less, or not at all, for the report's speed."""
    if not data.windowed or data.read_options is None:
        return data
    overlap = int(data.read_options["window"]) // int(data.read_options["stride"])
    step = min(overlap, int(data.lengths.sum()) * data.values.shape[1] // _ENOUGH_VALUES + 1)
    if step < 2:
        return data
    tell(f"the report scores one window in {step}; set --stride to choose")
    return data[::step]


def _read(model: Model, args: Namespace, *, as_test: bool) -> Sequences:
    reading = read_described(*args.data, like=like(model), as_test=as_test, **read_flags(args))
    tell(account(reading.summary))
    return reading.data
