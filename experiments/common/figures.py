"""The AMS paper's three figures, with one panel for each task."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from experiments.common.fits import TITLES, Record

Panel = Callable[[Axes, list[Record]], None]
_CURVES = {
    "cross_entropy": ("training loss", "C3"),
    "validation_accuracy": ("held-out accuracy", "C0"),
    "validation_f_score": ("held-out F-score", "C2"),
}


def draw(records: list[Record], scales: Sequence[float], folder: Path) -> None:
    """Writes each figure whose methods were run."""
    ran = {record["method"] for record in records}
    figures: dict[str, tuple[object, Panel, str]] = {
        "scales": (ran & {"ams", "ams_apr"}, partial(_scales, scales), "Learnt P(scale)"),
        "learning_curves": (ran & {"baseline", "ams"}, _curves, "Learning curves, by step"),
        "gram_variance": (
            ran >= {"baseline", "apr"},
            _gram_variance,
            "Variance of each Gram entry over held-out positives: baseline minus APR, first fold.\n"
            "Green where APR's accuracy and F-score are at least the baseline's",
        ),
    }
    for name, (is_possible, panel, title) in figures.items():
        path = folder / f"{name}.png"
        if is_possible:
            _grid(records, panel, title).savefig(path, dpi=110)
        else:
            path.unlink(missing_ok=True)  # an earlier run's would pass for this one's


def _grid(records: list[Record], panel: Panel, title: str) -> Figure:
    tasks = list(dict.fromkeys(record["task"] for record in records))
    columns = min(len(tasks), 4)
    rows = -(-len(tasks) // columns)
    figure = Figure(figsize=(max(3.4 * columns, 9), 2.5 * rows + 1.3), layout="constrained")
    figure.suptitle(title)
    for index, task in enumerate(tasks):
        axes = figure.add_subplot(rows, columns, index + 1)
        axes.set_title(task, fontsize=9, parse_math=False)
        panel(axes, [record for record in records if record["task"] == task])
    handles, labels = figure.axes[0].get_legend_handles_labels()
    if handles:
        figure.legend(handles, labels, loc="outside lower center", ncols=3, frameon=False)
    return figure


def _scales(scales: Sequence[float], axes: Axes, records: list[Record]) -> None:
    for shift, method in ((-0.2, "ams"), (0.2, "ams_apr")):
        if learnt := [r["scale_probabilities"] for r in records if r["method"] == method]:
            axes.bar(np.arange(len(scales)) + shift, np.mean(learnt, 0), 0.4, label=TITLES[method])
    axes.set(xticks=range(len(scales)), xticklabels=scales, ylim=(0, 1))


def _curves(axes: Axes, records: list[Record]) -> None:
    for method, style in (("baseline", "--"), ("ams", "-")):
        if checks := [c for r in records if r["method"] == method for c in r["history"]]:
            means = pd.DataFrame(checks).groupby("step").mean()
            for column, (name, colour) in _CURVES.items():
                axes.plot(means[column], style, color=colour, label=f"{TITLES[method]}: {name}")
    axes.set_ylim(0, 1.02)


def _gram_variance(axes: Axes, records: list[Record]) -> None:
    first = [record for record in records if "gram_variances" in record]
    baseline = next(record for record in first if record["method"] == "baseline")
    settings = [record for record in first if record["method"] == "apr"]
    levels = 12.0 * np.arange(len(settings))
    for level, record in zip(levels, settings, strict=True):
        difference = np.subtract(baseline["gram_variances"], record["gram_variances"])
        wins = all(record[score] >= baseline[score] for score in ("accuracy", "f_score"))
        axes.axhline(level, color="0.7", linewidth=0.5)
        scaled = difference / (difference.std() or 1)
        axes.plot(level + scaled, color="green" if wins else "black", linewidth=0.5)
    axes.set_yticks(levels, [f"0, λ={record['strength']:g}" for record in settings])
