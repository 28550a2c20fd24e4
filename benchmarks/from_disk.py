"""Fit and predict on a memory-mapped file of generated recordings, with peak private memory.

python -m benchmarks.from_disk [GIGABYTES [NETWORK...]]
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from amsapr import MultiScaleClassifier
from benchmarks.measure import in_fresh_process, print_table

STEPS, CHANNELS = 240_000, 16


def write(path: Path, gigabytes: float) -> None:
    """Ten-minute clips of float32 noise; every other one holds a faint rhythm."""
    rng, cases = np.random.default_rng(0), round(gigabytes * 1e9 / (4 * STEPS * CHANNELS))
    x = np.lib.format.open_memmap(path, "w+", np.float32, (cases, STEPS, CHANNELS))
    rhythm = 0.1 * np.sin(0.3 * np.arange(STEPS, dtype=np.float32))[:, None]
    for case in range(cases):
        x[case] = rng.random((STEPS, CHANNELS), np.float32) + rhythm * (case % 2)


def fit_and_predict(network: str, path: Path) -> float:
    """The accuracy on the half that is not trained on."""
    x = np.load(path, mmap_mode="r")
    y, half = np.arange(len(x)) % 2, len(x) // 2
    model = MultiScaleClassifier(network=network, random_state=0).fit(x[:half], y[:half])
    return float(np.mean(model.predict(x[half:]) == y[half:]))


def main(gigabytes: str = "10", *networks: str) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder, "clips.npy"), float(gigabytes))
        for network in networks or ("pyramid", "paper"):
            accuracy, seconds, peak = in_fresh_process(partial(fit_and_predict, network, path))
            rows.append([network, f"{gigabytes} GB", f"{seconds:.0f}", f"{peak:,}", accuracy])
    print_table(["Network", "Data", "Seconds", "Peak private memory, MB", "Accuracy"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
