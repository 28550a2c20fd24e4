"""Timing and printing that every benchmark uses."""

import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")


def data_folder() -> Path:
    """`$AMSAPR_DATA`, or `shared/data` beside the checkout."""
    return Path(os.environ.get("AMSAPR_DATA", Path(__file__).parents[2] / "shared" / "data"))


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    """The result of `work`, and the seconds it took."""
    start = time.perf_counter()
    result = work()
    return result, time.perf_counter() - start


def best_time(work: Callable[[], object], repeats: int = 3) -> float:
    return min(timed(work)[1] for _ in range(repeats))


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Prints Markdown, ready for the docs."""
    for row in [header, ["---"] * len(header), *rows]:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)
