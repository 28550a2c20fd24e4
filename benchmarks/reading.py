"""Reading a large CSV beside pandas, in time and in private memory.

    python -m benchmarks.reading [MEGABYTES...]

Each run is a fresh process, whose imports count; the quicker of two is shown. Linux only.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.measure import in_fresh_process, print_table

CHANNELS, ROWS_AT_ONCE, REPEATS = 8, 100_000, 2


def write_recording(path: Path, megabytes: int) -> None:
    """Timestamps at 100 Hz, eight sensors, and a label that is 1 a tenth of the time."""
    values = np.random.default_rng(0).normal(size=(ROWS_AT_ONCE, CHANNELS))
    tails = [
        "".join(f",{value:.6f}" for value in row) + f",{int(index < ROWS_AT_ONCE // 10)}\n"
        for index, row in enumerate(values.tolist())
    ]
    times = np.datetime64("2024-01-01", "ms") + 10 * np.arange(ROWS_AT_ONCE)
    with path.open("w") as file:
        file.write(f"time,{','.join(f'sensor{n}' for n in range(CHANNELS))},label\n")
        while file.tell() < megabytes * 10**6:
            file.write("".join(map(str.__add__, times.astype(str).tolist(), tails)))
            times += 10 * ROWS_AT_ONCE


def with_amsapr(path: Path) -> None:
    from amsapr import read

    read(path)


def with_pandas(path: Path) -> None:
    import pandas as pd

    pd.read_csv(path)


def with_pandas_and_dates(path: Path) -> None:
    import pandas as pd

    pd.read_csv(path, parse_dates=["time"])


READERS = {
    "amsapr.read": with_amsapr,
    "pandas.read_csv": with_pandas,
    "pandas.read_csv, parsing the times": with_pandas_and_dates,
}


def main() -> None:
    rows = []
    for megabytes in map(int, sys.argv[1:] or ["100", "1000"]):
        with tempfile.TemporaryDirectory() as folder:
            write_recording(path := Path(folder, "recording.csv"), megabytes)
            for name, reader in READERS.items():
                runs = (in_fresh_process(partial(reader, path))[1:] for _ in range(REPEATS))
                seconds, peak = min(runs)
                rows.append([f"{megabytes:,} MB", name, f"{seconds:.2f}", f"{peak:,}"])
    print_table(["CSV", "Reader", "Seconds", "Peak private memory, MB"], rows)


if __name__ == "__main__":
    main()
