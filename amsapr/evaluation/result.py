"""What `evaluate` returns."""

import html
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from amsapr.data.calibration import log_odds_of, two_classes
from amsapr.evaluation.fingerprint import Fingerprint
from amsapr.evaluation.intervals import Estimate
from amsapr.evaluation.metrics import CLASS_METRICS, METRICS, confusion

_MOST_IN_MATRIX = 12
_WORST_GROUPS = 3


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Evaluation:
    """Held-out results: each case was scored by a model that was fitted without its unit.

    Attributes:
        classes: The classes as text, by number. Of two, the second is the positive one.
        units: How many independent units hold each class.
        method: How the data was split, in words.
        model: Each metric of the model; with more than two classes, its mean over them.
        baselines: The same for each baseline.
        by_class: Each class against the rest, for the classes with enough units.
        by_steps: For running cases: the `auroc` of the `cases` from `first` to `last` steps long.
        by_group: Each `group` with its `cases` and `mistakes`, worst first. Not saved.
        warnings: Plain sentences on what should limit trust, such as a baseline that does as well.
        rules: The rule that each fold learnt, for a rule model.
        y, answers, fold: `[cases]`, the true class, the held-out answer and its fold.
        log_probabilities: `[cases, classes]`, held out.
        fingerprint: Tells the training cases from new ones.
    """

    classes: tuple[str, ...]
    units: tuple[int, ...]
    method: str
    model: dict[str, Estimate]
    baselines: dict[str, dict[str, Estimate]]
    by_class: dict[str, dict[str, Estimate]]
    by_steps: list[dict[str, Any]] = field(default_factory=list)
    by_group: list[dict[str, Any]] = field(default_factory=list)
    warnings: list[str]
    rules: list[str] = field(default_factory=list)
    y: np.ndarray
    answers: np.ndarray
    fold: np.ndarray
    log_probabilities: np.ndarray
    fingerprint: Fingerprint

    @property
    def positive(self) -> str | None:
        """The positive one of two classes; None with more."""
        return self.classes[1] if len(self.classes) == 2 else None

    @property
    def is_positive(self) -> np.ndarray:
        return self.y > 0

    @property
    def log_odds(self) -> np.ndarray:
        """Against class 0; with two classes, those of the positive one."""
        return log_odds_of(self.log_probabilities)

    @property
    def predicted(self) -> np.ndarray:
        """`answers`; with two classes, as booleans."""
        return self.answers > 0 if len(self.classes) == 2 else self.answers

    @property
    def confusion(self) -> np.ndarray:
        """`[true class, answer]` numbers of cases."""
        return confusion(self.y, self.answers, len(self.classes))

    @property
    def beats_chance(self) -> bool:
        return self.model["auroc"].low > 0.5

    def summary(self) -> dict[str, Any]:
        """All but the per-case columns, as JSON values."""
        return {
            "cases": len(self.y),
            "positives": int(self.is_positive.sum()) if len(self.classes) == 2 else None,
            "positive": self.positive,
            "classes": list(self.classes),
            "units": list(self.units),
            "folds": len(np.unique(self.fold)),
            "method": self.method,
            "model": _plain(self.model),
            "baselines": {name: _plain(row) for name, row in self.baselines.items()},
            "by_class": {name: _plain(row) for name, row in self.by_class.items()},
            "confusion": self.confusion.tolist(),
            "by_steps": [stage | {"auroc": asdict(stage["auroc"])} for stage in self.by_steps],
            "by_group": self.by_group,
            "warnings": self.warnings,
            "rules": self.rules,
        }

    def dump(self) -> dict[str, Any]:
        """What a model file keeps. Groups are left out: their names are training data."""
        columns = ("y", "answers", "fold", "log_probabilities")
        saved = self.summary() | {name: getattr(self, name).tolist() for name in columns}
        return saved | {"by_group": [], "fingerprint": self.fingerprint.dump()}

    @classmethod
    def restore(cls, saved: dict[str, Any]) -> "Evaluation":
        if "fingerprint" in saved:
            fingerprint = Fingerprint.restore(saved["fingerprint"])
        else:
            fingerprint = Fingerprint.of_digests(np.array(saved["digests"], np.int64))
            saved = _from_format_1(saved)
        return cls(
            classes=tuple(saved["classes"]),
            units=tuple(saved["units"]),
            model=_estimates(saved["model"]),
            baselines={name: _estimates(row) for name, row in saved["baselines"].items()},
            by_class={name: _estimates(row) for name, row in saved["by_class"].items()},
            by_steps=[stage | {"auroc": Estimate(**stage["auroc"])} for stage in saved["by_steps"]],
            y=np.array(saved["y"], np.int64),
            answers=np.array(saved["answers"], np.int64),
            fold=np.array(saved["fold"], np.int64),
            log_probabilities=np.array(saved["log_probabilities"], float),
            fingerprint=fingerprint,
            **{name: saved[name] for name in ("method", "warnings", "rules")},
        )

    def __repr__(self) -> str:
        lines = [f"Held-out results, with 95% intervals ({self.method}):"]
        lines += _figures({"model": self.model, **self.baselines}, METRICS)
        if len(self.classes) > 2:
            lines += ["", "Each class against the rest; the figures above are their means:"]
            shown = {key: name for key, name in CLASS_METRICS.items() if key != "average_precision"}
            lines += _figures(self.by_class, shown)
        if 2 < len(self.classes) <= _MOST_IN_MATRIX:
            rows = [[name, *row] for name, row in zip(self.classes, self.confusion, strict=True)]
            lines += ["", *_table([["true \\ answered", *self.classes], *rows], 6)]
        if self.by_steps:
            rows = [[f"{s['first']}–{s['last']}", s["auroc"], s["cases"]] for s in self.by_steps]
            lines += ["", *_table([["steps seen so far", "AUROC", "Prefixes"], *rows], 20)]
        if worst := [group for group in self.by_group[:_WORST_GROUPS] if group["mistakes"]]:
            parts = (f"{g['group']} ({g['mistakes']:,} of {g['cases']:,})" for g in worst)
            lines.append(f"Most often wrong: {', '.join(parts)}.")
        return "\n".join(lines + self.warnings)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"


def _figures(rows: dict[str, dict[str, Estimate]], titles: dict[str, str]) -> list[str]:
    body = [[name, *(row[metric] for metric in titles)] for name, row in rows.items()]
    return _table([["", *titles.values()], *body], 20)


def _table(rows: list[list[Any]], narrowest: int) -> list[str]:
    cells = [list(map(str, row)) for row in rows]
    widths = [max(narrowest, max(map(len, column)) + 2) for column in zip(*cells, strict=True)]
    return ["".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def _from_format_1(saved: dict[str, Any]) -> dict[str, Any]:
    return saved | {
        "classes": [f"not {saved['positive']}", saved["positive"]],
        "units": [],
        "by_class": {},
        "by_steps": [],
        "y": saved["is_positive"],
        "answers": saved["predicted"],
        "log_probabilities": two_classes(np.array(saved["log_odds"], float)),
    }


def _plain(row: dict[str, Estimate]) -> dict[str, Any]:
    return {metric: asdict(estimate) for metric, estimate in row.items()}


def _estimates(row: dict[str, Any]) -> dict[str, Estimate]:
    return {metric: Estimate(**estimate) for metric, estimate in row.items()}
