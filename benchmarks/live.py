"""Live scanning of 16 channels at 256 Hz: its speed beside real time, and its memory.

python -m benchmarks.live [--samples N], where N counts the values of the test of memory.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import amsapr
from amsapr.data.convert import as_sequences
from amsapr.scanning import Monitor, scan

RATE, CHANNELS, WINDOW = 256, 16, 1024
NAMES = tuple(f"c{index}" for index in range(CHANNELS))
SECONDS = 1200
BURST = 3 * np.sin(np.arange(WINDOW) * 0.3)


def fitted(rng: np.random.Generator) -> amsapr.MultiScaleClassifier:
    X, y = rng.normal(size=(60, WINDOW, CHANNELS)), np.arange(60) % 3 == 0
    X[y, :, 3] += BURST
    data = replace(as_sequences(X), channels=NAMES, rate=float(RATE))
    return amsapr.MultiScaleClassifier(random_state=0).fit(data, y)


def signal(rng: np.random.Generator) -> np.ndarray:
    """Noise, with a burst every five minutes."""
    values = rng.normal(size=(SECONDS * RATE, CHANNELS))
    for start in range(100 * RATE, len(values), 300 * RATE):
        values[start : start + WINDOW, 3] += BURST
    return values


def report(name: str, rows: int, work: Callable[[], object]) -> None:
    start, cpu = time.perf_counter(), sum(os.times()[:4])
    work()
    wall, cpu = time.perf_counter() - start, sum(os.times()[:4]) - cpu
    speeds = f"{rows / RATE / wall:,.0f}× real time ({rows / RATE / cpu:,.0f}× by processor time)"
    print(f"{name}: {speeds}", flush=True)


def feed(monitor: Monitor, values: np.ndarray, rows: int) -> None:
    for start in range(0, len(values), rows):
        monitor.feed(values[start : start + rows])


def in_python(model: amsapr.MultiScaleClassifier, values: np.ndarray) -> None:
    monitor, part = Monitor(model), values[: 200 * RATE]
    monitor.feed(values[: 110 * RATE])  # compiles
    for rows in (1, RATE // 8, RATE, 60 * RATE):
        report(f"Monitor, chunks of {rows:,} rows", len(part), partial(feed, monitor, part, rows))
    report("scan", len(part), lambda: scan(model, [part]).alarms())


def on_the_command_line(model: amsapr.MultiScaleClassifier, values: np.ndarray) -> None:
    """Each run includes its start-up. Only the first also compiles."""
    table = pd.DataFrame(values, columns=NAMES).round(6)
    table.insert(0, "time", np.arange(len(values)) / RATE)
    csv, lines = table.to_csv(index=False), table.to_json(orient="records", lines=True)
    with tempfile.TemporaryDirectory() as folder:
        amsapr.save(model, Path(folder, "model"))
        Path(folder, "rows.csv").write_text(csv)
        run = partial(subprocess.run, cwd=folder, capture_output=True, check=True)
        settings = os.environ | {"JAX_COMPILATION_CACHE_DIR": str(Path(folder, "compiled"))}
        for name, arguments, text in (
            ("CSV through a pipe, compiling", ["-"], csv),
            ("CSV through a pipe", ["-"], csv),
            ("JSON lines through a pipe", ["-"], lines),
            ("A growing file, with saved state", ["rows.csv", "--state", "state"], ""),
            ("A whole file", ["rows.csv"], ""),
        ):
            command = [sys.executable, "-m", "amsapr", "scan", "model", *arguments]
            report(name, len(values), partial(run, command, input=text.encode(), env=settings))


def memory(model: amsapr.MultiScaleClassifier, values: np.ndarray, samples: float) -> None:
    monitor, rounds, resident = Monitor(model), int(samples / values.size) + 1, []
    for _ in range(rounds):
        feed(monitor, values, 60 * RATE)
        resident.append(int(Path("/proc/self/statm").read_text().split()[1]))
    first, last = (pages * resource.getpagesize() / 1e6 for pages in (resident[0], resident[-1]))
    print(f"{first:,.0f} MB after {values.size:,} values, {last:,.0f} MB after {rounds} times that")


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("--samples", type=float, default=1e8)
    samples, rng = flags.parse_args().samples, np.random.default_rng(0)
    model, values = fitted(rng), signal(rng)
    in_python(model, values)
    on_the_command_line(model, values)
    if samples:
        memory(model, values, samples)


if __name__ == "__main__":
    main()
