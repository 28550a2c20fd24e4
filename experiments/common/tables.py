"""Results as Markdown tables."""

import pandas as pd

from experiments.common.fits import TITLES


def markdown(title: str, table: pd.DataFrame) -> str:
    """Aligned, so that it also reads well in a terminal."""
    table = table.rename(columns=TITLES, index=TITLES)
    cells = table.map(lambda cell: f"{cell:.3f}" if isinstance(cell, float) else str(cell))
    rows = [["", *cells.columns], *([name, *row] for name, *row in cells.itertuples())]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    lines = ("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)
    return f"### {title}\n\n" + "\n".join(lines) + "\n"


def with_mean(table: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([table, table.mean().to_frame("mean").T])
