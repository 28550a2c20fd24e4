"""Held-out results for parts of the data: by how early the answer is given, and by group."""

from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np

from amsapr.data.numbering import numbered
from amsapr.data.sequences import Sequences
from amsapr.data.units import unit_counts
from amsapr.evaluation.intervals import CannotSplit, variance_inflation
from amsapr.evaluation.metrics import Jackknife

_STAGES = 5
_FEW = 0.25  # of the cases
_CLEAR = 4.0  # standard deviations


def by_steps(
    data: Sequences, y: np.ndarray, log_probabilities: np.ndarray, predicted: np.ndarray, folds: int
) -> list[dict[str, Any]]:
    """For running cases, the AUROC of the prefixes from `first` to `last` steps long."""
    if not data.running:
        return []
    edges = np.quantile(data.lengths, np.arange(_STAGES + 1) / _STAGES, method="lower")
    stages, units = [], np.asarray(data.units)
    for before, last in pairwise(np.unique(np.r_[0, edges[1:]]).tolist()):
        part = np.flatnonzero((before < data.lengths) & (data.lengths <= last))
        with suppress(CannotSplit):
            jackknife = Jackknife(y[part], units[part])
            auroc = jackknife.measure(log_probabilities[part], predicted[part])[0]["auroc"]
            stage = {"first": int(data.lengths[part].min()), "last": last, "cases": len(part)}
            stages.append(
                stage | {"auroc": auroc.cross_validated(variance_inflation(units), folds)}
            )
    return stages


def by_group(data: Sequences, is_wrong: np.ndarray) -> list[dict[str, Any]]:
    """The cases and mistakes of each group, subject or file, with the worst share first."""
    names = data.sources if data.groups is None else data.groups
    if names is None or data.running:
        return []
    part, units = numbered(names), np.asarray(data.units)
    if data.groups is None and unit_counts(units, part).max() == 1:
        part = numbered(units)  # the files of one subject go by the name of the first
    elif data.groups is None and not data.windowed:
        return []
    cases, mistakes = np.bincount(part), np.bincount(part, is_wrong).astype(np.int64)
    if not 2 <= len(cases) <= len(data) / 2:
        return []
    first = np.unique(part, return_index=True)[1]
    return [
        {"group": str(names[first[k]]), "cases": int(cases[k]), "mistakes": int(mistakes[k])}
        for k in np.argsort(-mistakes / cases, kind="stable")
    ]


def uneven_mistakes(groups: list[dict[str, Any]]) -> list[str]:
    """A sentence, if a few of `by_group`'s groups hold most of the mistakes and not by chance."""
    cases, mistakes = (np.array([group[key] for group in groups]) for key in ("cases", "mistakes"))
    if not 0 < mistakes.sum() < cases.sum():
        return []
    rate, freedom = mistakes.sum() / cases.sum(), len(groups) - 1
    chi_square = np.sum(np.square(mistakes - rate * cases) / (cases * rate * (1 - rate)))
    count = np.searchsorted(mistakes.cumsum(), mistakes.sum() / 2, "right") + 1
    share = cases[:count].sum() / cases.sum()
    if share > _FEW or chi_square < freedom + _CLEAR * np.sqrt(2 * freedom):
        return []
    return [
        f"{mistakes[:count].sum() / mistakes.sum():.0%} of the mistakes lie in {count:,} of the "
        f"{len(groups):,} groups, with {share:.0%} of the cases."
    ]
