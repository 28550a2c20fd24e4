"""Timing and printing that every benchmark uses."""

import json
import multiprocessing
import os
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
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


def in_fresh_process(work: Callable[[], Result]) -> tuple[Result, float, int]:
    """As `timed`, then the peak of private memory in megabytes. `work` must pickle. Linux only."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(_watched, (work,))


def _watched(work: Callable[[], Result]) -> tuple[Result, float, int]:
    samples = [_private_megabytes()]

    def watch() -> None:
        while True:
            time.sleep(0.02)
            samples.append(_private_megabytes())

    threading.Thread(target=watch, daemon=True).start()
    return *timed(work), max(samples)


def _private_megabytes() -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("RssAnon")) // 1000


def resumed(journal: Path, jobs: Sequence[dict], work: Callable[..., dict]) -> list[dict]:
    """Each job with the results of `work(**job)`. Those in the journal are not run again."""
    journal.parent.mkdir(parents=True, exist_ok=True)
    lines = journal.read_text().split("\n")[:-1] if journal.exists() else []
    journal.write_text("".join(line + "\n" for line in lines))  # less any line cut short
    done = {json.dumps(job): results for job, results in map(json.loads, lines)}
    for job in jobs:
        if json.dumps(job) not in done:
            done[json.dumps(job)] = work(**job)
            with journal.open("a") as file:
                print(json.dumps([job, done[json.dumps(job)]]), file=file)
    return [job | done[json.dumps(job)] for job in jobs]


def chosen_parts(parts: Mapping[str, Result]) -> list[Result]:
    """Those named on the command line; by default all."""
    if unknown := set(sys.argv[1:]) - set(parts):
        sys.exit(f"no part {min(unknown)!r}; there are {', '.join(parts)}")
    return [parts[name] for name in sys.argv[1:] or parts]


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Prints Markdown, ready for the docs."""
    for row in [header, ["---"] * len(header), *rows]:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)
