"""Draws accuracy against time on the UCR sets, from the journal of `benchmarks.archive`.

    python -m benchmarks.plot [JOURNAL] [SVG]

Only the sets that every method finished are counted.
"""

import json
import sys
from pathlib import Path

import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from benchmarks.measure import data_folder

OURS, PEER = "#1f5fa8", "#5f6670"


def finished_by_all(journal: Path) -> pd.DataFrame:
    """A row for each method and set: the mean accuracy, and the seconds of the first seed."""
    lines = map(json.loads, journal.read_text().splitlines())
    runs = pd.DataFrame(job | results for job, results in lines).query("archive == 'ucr'")
    # Later seeds find their code compiled, so their times would flatter.
    by_set = runs.sort_values("seed").groupby(["model", "name"], as_index=False)
    rows = by_set.agg(accuracy=("accuracy", "mean"), seconds=("seconds", "first"))
    return rows[rows.groupby("name")["model"].transform("size") == rows["model"].nunique()]


def draw(rows: pd.DataFrame, published: pd.DataFrame) -> Figure:
    sets = rows["name"].unique()
    points = rows.groupby("model").agg({"seconds": "sum", "accuracy": "mean"})
    figure = Figure(figsize=(6.4, 3.2), layout="constrained")
    axes = figure.subplots()
    for model, seconds, accuracy in points.itertuples():
        colour = OURS if model == "amsapr" else PEER
        axes.plot(seconds, accuracy, "o", color=colour)
        label = f"{model}\n{accuracy:.3f} in {seconds:,.0f} s"
        side = "bottom" if model == "amsapr" else "top"
        axes.annotate(
            label, (seconds, accuracy), (7, 0), textcoords="offset points", color=colour, va=side
        )

    best = published.loc[sets, "HC2"].mean()
    label = f"HIVE-COTE 2, as published ({best:.3f}); not timed"
    axes.axhline(best, color=PEER, linestyle=":", linewidth=1, label=label)
    figure.legend(loc="outside upper right", frameon=False)
    axes.set(
        xscale="log",
        xlim=(points["seconds"].min() / 2, points["seconds"].max() * 4),
        xlabel="Seconds to fit and predict them all, compiling included",
        ylabel=f"Mean accuracy on {len(sets)} UCR sets",
    )
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.margins(y=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def main(
    journal: str = "results/archive.jsonl", svg: str = "docs/pictures/accuracy-time.svg"
) -> None:
    published = pd.read_csv(data_folder() / "archive" / "ucr_published.csv", index_col=0)
    with mpl.rc_context({"font.size": 9, "svg.hashsalt": "amsapr"}):
        draw(finished_by_all(Path(journal)), published).savefig(svg, metadata={"Date": None})


if __name__ == "__main__":
    main(*sys.argv[1:])
