"""Live scanning of 16 channels at 256 Hz: its speed beside real time, and its memory.

python -m benchmarks.live [--samples N], where N counts the values of the test of memory.
"""

import argparse
import io
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import amsapr
from amsapr.data.convert import as_sequences
from amsapr.scanning import Monitor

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


def through_monitor(monitor: Monitor, values: np.ndarray, rows: int) -> tuple[float, float]:
    """Times real time, by the clock and by processor time."""
    wall, cpu = time.perf_counter(), time.process_time()
    for start in range(0, len(values), rows):
        monitor.feed(values[start : start + rows])
    seconds = len(values) / RATE
    return seconds / (time.perf_counter() - wall), seconds / (time.process_time() - cpu)


def through_pipe(model: amsapr.MultiScaleClassifier, values: np.ndarray) -> float:
    """Times real time, start-up included."""
    text, times = io.BytesIO(), np.arange(len(values)) / RATE
    header = ",".join(["time", *NAMES])
    np.savetxt(text, np.c_[times, values], "%.6f", ",", header=header, comments="")
    with tempfile.TemporaryDirectory() as folder:
        amsapr.save(model, path := Path(folder) / "model.amsapr")
        start, command = time.perf_counter(), [sys.executable, "-m", "amsapr", "scan", path, "-"]
        subprocess.run(command, input=text.getvalue(), capture_output=True, check=True)
        return SECONDS / (time.perf_counter() - start)


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("--samples", type=float, default=1e8)
    rng = np.random.default_rng(0)
    model, values = fitted(rng), signal(rng)
    monitor = Monitor(model)
    monitor.feed(values[: 110 * RATE])  # compiles
    for rows in (RATE // 8, RATE, 60 * RATE):
        wall, cpu = through_monitor(monitor, values[: 300 * RATE], rows)
        print(f"chunks of {rows:,} rows: {wall:,.0f}× real time ({cpu:,.0f}× by processor time)")
    rounds, resident = int(flags.parse_args().samples / values.size) + 1, []
    for _ in range(rounds):
        through_monitor(monitor, values, 60 * RATE)
        resident.append(int(Path("/proc/self/statm").read_text().split()[1]))
    first, last = (pages * resource.getpagesize() / 1e6 for pages in (resident[0], resident[-1]))
    print(f"{first:,.0f} MB after {values.size:,} values, {last:,.0f} MB after {rounds} times that")
    print(f"CSV through a pipe: {through_pipe(model, values):,.0f}× real time", flush=True)


if __name__ == "__main__":
    main()
