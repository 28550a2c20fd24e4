"""Saving and loading models. A file names no code: its kind picks from the table below."""

import os
import pkgutil
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from amsapr.data.labels import Labels
from amsapr.data.paging import Paging
from amsapr.data.schema import Schema
from amsapr.errors import InputError
from amsapr.model import Model
from amsapr.storage.archive import Archive, open_archive, write_archive
from amsapr.storage.migration import from_format_1

if TYPE_CHECKING:
    from amsapr.estimators.base import SequenceClassifier
    from amsapr.evaluation.result import Evaluation

__all__ = ["load", "load_evaluation", "load_model", "save"]

_EVALUATION = "evaluation.json"
# The keys are written into files, so they never change.
ESTIMATORS = {
    "cnn": "amsapr.estimators.multiscale:MultiScaleClassifier",
    "rules": "amsapr.estimators.rule:RuleClassifier",
}
SCORERS = {
    "paper": "amsapr.learners.paper.scorer:PaperScorer",
    "pyramid": "amsapr.learners.multiscale.scorer:PyramidScorer",
    "rule": "amsapr.rules.scorer:RuleScorer",
}


def save(
    model: "SequenceClassifier", path: str | os.PathLike, *, evaluation: "Evaluation | None" = None
) -> None:
    """Writes a fitted estimator to one file, with its `evaluate` result for later reports.

    An earlier model at `path` is replaced in one step; any other file is left alone.
    """
    estimator_kind = _kind(model, ESTIMATORS)
    if not hasattr(model, "model_"):
        raise InputError("the model is not fitted yet; call fit before save")
    fitted, parameters = model.model_, model.get_params()
    if isinstance(parameters["random_state"], np.random.RandomState):
        parameters["random_state"] = None
    if parameters.get("rule") is not None:
        parameters["rule"] = str(parameters["rule"])
    if isinstance(parameters.get("class_weight"), dict):  # JSON keys are text
        parameters["class_weight"] = {str(k): v for k, v in parameters["class_weight"].items()}
    parameters.pop("checkpoint", None)  # a folder on this machine
    if not isinstance(parameters.get("network", ""), str):
        parameters["network"] = "paper"  # a file holds no code; `load` is given the module
    settings, arrays = fitted.scorer.dump()
    manifest = {
        "estimator": {"kind": estimator_kind, "parameters": parameters},
        "schema": asdict(fitted.schema),
        "labels": asdict(fitted.labels),
        "offsets": fitted.offsets,
        "read_options": fitted.read_options,
        "paging": fitted.paging and asdict(fitted.paging),
        "scorer": {"kind": _kind(fitted.scorer, SCORERS), "settings": settings},
    }
    documents = {} if evaluation is None else {_EVALUATION: evaluation.dump()}
    write_archive(Path(path), manifest, arrays, documents)


def load(path: str | os.PathLike, *, network: Any = None) -> "SequenceClassifier":
    """The fitted estimator that `save` wrote. One with a Flax module of its own needs it again."""
    with open_archive(Path(path)) as archive:
        about = archive.manifest["estimator"]
        estimator = _class(about["kind"], ESTIMATORS)(**_tuples(about["parameters"]))
        estimator.model_ = _model(archive, network)
    return estimator if network is None else estimator.set_params(network=network)


def load_model(path: str | os.PathLike) -> Model:
    """The bare model, without the time that importing scikit-learn takes."""
    with open_archive(Path(path)) as archive:
        return _model(archive)


def load_evaluation(path: str | os.PathLike) -> "Evaluation | None":
    """The evaluation that was saved with the model, if any."""
    from amsapr.evaluation.result import Evaluation

    with open_archive(Path(path)) as archive:
        document = archive.document(_EVALUATION)
        return None if document is None else Evaluation.restore(document)


def _model(archive: Archive, network: Any = None) -> Model:
    manifest, arrays = archive.manifest, archive.arrays()
    if manifest["format"] == 1:
        manifest, arrays = from_format_1(manifest, arrays)
    kind, settings = manifest["scorer"]["kind"], manifest["scorer"]["settings"]
    if network is not None and kind != "paper":
        raise InputError("this model was not trained with a Flax module, so it takes no `network`")
    given = {} if network is None else {"network": network}
    return Model(
        schema=Schema(**_tuples(manifest["schema"])),
        labels=Labels(**_tuples(manifest["labels"])),
        scorer=_class(kind, SCORERS).restore(settings, arrays, **given),
        offsets=np.array(manifest["offsets"], np.float64),
        read_options=manifest["read_options"],
        paging=manifest["paging"] and Paging(**manifest["paging"]),
    )


def _kind(thing: object, table: dict[str, str]) -> str:
    """Goes by name, so that saving one kind of model does not import the others."""
    name = f"{type(thing).__module__}:{type(thing).__qualname__}"
    for kind, known in table.items():
        if known == name:
            return kind
    raise InputError(f"only amsapr's own classifiers can be saved, not a {type(thing).__name__}")


def _class(kind: str, table: dict[str, str]) -> Any:
    if kind not in table:
        raise InputError(f"the model is of the kind {kind!r}, which needs a newer amsapr")
    return pkgutil.resolve_name(table[kind])


def _tuples(values: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(v) if isinstance(v, list) else v for name, v in values.items()}
