"""What `evaluate` returns."""

import html
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from amsapr.data.digests import digests as digests
from amsapr.evaluation.metrics import METRICS, Estimate

_PER_CASE = {"is_positive": bool, "log_odds": float, "predicted": bool, "fold": int, "digests": int}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Evaluation:
    """Held-out results: each case was scored by a model that was fitted without it.

    Attributes:
        positive: The positive class.
        method: How the data was split, in words.
        model: Each metric of the model.
        baselines: Each metric of each baseline.
        warnings: Plain sentences on what should limit trust, such as a baseline that does as well.
        rules: The rule that each fold learnt, for a rule model.
        is_positive, log_odds, predicted, fold: `[cases]`, the truth and the held-out answers.
        digests: `[cases]`, by which a report knows a training case when it meets it again.
    """

    positive: str
    method: str
    model: dict[str, Estimate]
    baselines: dict[str, dict[str, Estimate]]
    warnings: list[str]
    rules: list[str] = field(default_factory=list)
    is_positive: np.ndarray
    log_odds: np.ndarray
    predicted: np.ndarray
    fold: np.ndarray
    digests: np.ndarray

    def summary(self) -> dict[str, Any]:
        """All but the per-case columns, as JSON values."""
        return {
            "cases": len(self.is_positive),
            "positives": int(self.is_positive.sum()),
            "positive": self.positive,
            "folds": len(np.unique(self.fold)),
            "method": self.method,
            "model": _plain(self.model),
            "baselines": {name: _plain(row) for name, row in self.baselines.items()},
            "warnings": self.warnings,
            "rules": self.rules,
        }

    def dump(self) -> dict[str, Any]:
        return self.summary() | {name: getattr(self, name).tolist() for name in _PER_CASE}

    @classmethod
    def restore(cls, saved: dict[str, Any]) -> "Evaluation":
        columns: dict[str, Any] = {k: np.array(saved[k], kind) for k, kind in _PER_CASE.items()}
        return cls(
            model=_estimates(saved["model"]),
            baselines={name: _estimates(row) for name, row in saved["baselines"].items()},
            **{name: saved[name] for name in ("positive", "method", "warnings", "rules")},
            **columns,
        )

    def __repr__(self) -> str:
        rows = [["", *METRICS.values()]]
        for name, row in {"model": self.model, **self.baselines}.items():
            rows.append([name, *(str(row[metric]) for metric in METRICS)])
        table = ["".join(cell.ljust(20) for cell in row).rstrip() for row in rows]
        heading = f"Held-out results, with 95% intervals ({self.method}):"
        return "\n".join([heading, *table, *self.warnings])

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"


def _plain(row: dict[str, Estimate]) -> dict[str, Any]:
    return {metric: asdict(estimate) for metric, estimate in row.items()}


def _estimates(row: dict[str, Any]) -> dict[str, Estimate]:
    return {metric: Estimate(**estimate) for metric, estimate in row.items()}
