"""Runs the fits that no earlier run has finished, and writes every fold's results."""

import csv
import json
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from pathlib import Path

from amsapr.progress import Progress
from experiments.common.fits import Fit, Record

_COLUMNS = (
    *("task", "trial", "fold", "method", "strength"),
    *("accuracy", "balanced_accuracy", "auroc", "f_score", "gram_variance", "seconds"),
)


def complete(
    fits: Sequence[Fit], folder: Path, run: Callable[[Fit], Record], *, workers: int = 1
) -> list[Record]:
    """A record for each fit. One in the journal is reused only for the same data and settings."""
    folder.mkdir(parents=True, exist_ok=True)
    path, keys = folder / "journal.jsonl", [fit.key for fit in fits]
    done = _read(path)
    todo = {key: fit for key, fit in zip(keys, fits, strict=True) if key not in done}
    threads = ThreadPoolExecutor(workers)
    try:
        with path.open("a") as journal, Progress("fits", len(todo)) as progress:
            running = {threads.submit(run, fit): key for key, fit in todo.items()}
            for future in as_completed(running):
                done[running[future]] = future.result()
                # The newline comes first, to close any line that a kill cut short.
                journal.write("\n" + json.dumps([running[future], future.result()]))
                journal.flush()
                progress.advance()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
    records = [done[key] for key in keys]
    _write_folds(records, folder)
    return records


def _read(path: Path) -> dict[str, Record]:
    done = {}
    for line in path.read_bytes().splitlines() if path.exists() else []:
        with suppress(ValueError):
            key, record = json.loads(line)
            done[key] = record
    return done


def _write_folds(records: list[Record], folder: Path) -> None:
    (folder / "folds.json").write_text(json.dumps(records))
    with (folder / "folds.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, _COLUMNS, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(records)
