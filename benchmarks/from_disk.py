"""Fit and predict on a memory-mapped file of generated recordings, with peak private memory.

python -m benchmarks.from_disk [GIGABYTES [NETWORK...]]
"""

import multiprocessing
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measure import print_table
from benchmarks.reading import measured

STEPS, CHANNELS = 240_000, 16


def write(path: Path, gigabytes: float) -> None:
    """Ten-minute clips of float32 noise; every other one holds a faint rhythm."""
    rng, cases = np.random.default_rng(0), round(gigabytes * 1e9 / (4 * STEPS * CHANNELS))
    x = np.lib.format.open_memmap(path, "w+", np.float32, (cases, STEPS, CHANNELS))
    rhythm = 0.1 * np.sin(0.3 * np.arange(STEPS, dtype=np.float32))[:, None]
    for case in range(cases):
        x[case] = rng.random((STEPS, CHANNELS), np.float32) + rhythm * (case % 2)


def fit_and_predict(network: str, path: Path) -> tuple[float, int, float]:
    """Seconds, peak megabytes, and accuracy on the half that is not trained on."""
    from amsapr import MultiScaleClassifier

    accuracy = []

    def work(path: Path) -> None:
        x = np.load(path, mmap_mode="r")
        y, half = np.arange(len(x)) % 2, len(x) // 2
        model = MultiScaleClassifier(network=network, random_state=0).fit(x[:half], y[:half])
        accuracy.append(np.mean(model.predict(x[half:]) == y[half:]))

    return *measured(work, path), float(accuracy[0])


def main(gigabytes: str = "10", *networks: str) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder, "clips.npy"), float(gigabytes))
        for network in networks or ("pyramid", "paper"):
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                seconds, peak, accuracy = pool.apply(fit_and_predict, (network, path))
            rows.append([network, f"{gigabytes} GB", f"{seconds:.0f}", f"{peak:,}", accuracy])
    print_table(["Network", "Data", "Seconds", "Peak private memory, MB", "Accuracy"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
