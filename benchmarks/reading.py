"""Reading beside pandas, and log templates beside loghub's.

    python -m benchmarks.reading [speed] [large] [templates]

Each run is a fresh process, whose imports count; the quicker of two is shown. Both libraries are
compiled to bytecode beforehand, as an installer leaves them. Linux only.
"""

import compileall
import json
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.measure import chosen_parts, data_folder, in_fresh_process, print_table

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


def stamps(count: int) -> list[str]:
    return (np.datetime64("2024-01-01", "s") + np.arange(count)).astype(str).tolist()


def noise(*shape: int) -> list:
    return np.random.default_rng(0).normal(size=shape).round(5).tolist()


def write_folder(path: Path, files: int) -> None:
    text = "time,x,y,z\n" + "".join(
        f"{n / 100},{x},{y},{z}\n" for n, (x, y, z) in enumerate(noise(2000, 3))
    )
    for number in range(files):
        (folder := path / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.csv").write_text(text)


def write_metrics(path: Path, rows: int) -> None:
    times = stamps(rows // 40 + 1)
    lines = (f"{times[n // 40]},m{n % 8},h{n // 8 % 5},{v}\n" for n, v in enumerate(noise(rows)))
    path.write_text("time,metric,host,value\n" + "".join(lines))


def write_events(path: Path, rows: int) -> None:
    steps = np.random.default_rng(0).integers(20, size=rows).tolist()
    lines = (f"c{n // 20},step {steps[n]},{time}\n" for n, time in enumerate(stamps(rows)))
    path.write_text("case,activity,time\n" + "".join(lines))


def write_json_lines(path: Path, rows: int) -> None:
    pairs = zip(stamps(rows), noise(rows, 3), strict=True)
    records = ({"time": time, "x": x, "y": y, "z": z} for time, (x, y, z) in pairs)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def with_amsapr(path: Path) -> float:
    from amsapr import read

    with warnings.catch_warnings(action="ignore"):
        read(path)
    return time.process_time()


def with_pandas(path: Path) -> float:
    """With the times parsed and a long table pivoted, as they are by amsapr."""
    import pandas as pd

    if path.is_dir():
        pd.concat([pd.read_csv(file) for file in path.rglob("*.csv")])
    elif path.suffix == ".jsonl":
        pd.read_json(path, lines=True, convert_dates=["time"])
    else:
        frame = pd.read_csv(path, parse_dates=["time"])
        if "metric" in frame:
            frame.pivot(index=["host", "time"], columns="metric", values="value")
    return time.process_time()


def compare(inputs: dict[str, tuple[str, Callable[[Path], None]]]) -> None:
    compileall.compile_dir(Path(__file__).parents[1] / "amsapr", quiet=1)
    rows = []
    for title, (name, write) in inputs.items():
        with tempfile.TemporaryDirectory() as folder:
            write(path := Path(folder, name))
            for reader in (with_amsapr, with_pandas):
                runs = [in_fresh_process(partial(reader, path)) for _ in range(REPEATS)]
                cpu, seconds, peak = map(min, zip(*runs, strict=True))
                library = reader.__name__.removeprefix("with_")
                rows.append([title, library, f"{seconds:.2f}", f"{cpu:.2f}", f"{peak:,}"])
    print_table(["Input", "Reader", "Seconds", "CPU seconds", "Peak private memory, MB"], rows)


def speed() -> None:
    compare(
        {
            "A recording, 100 MB": ("a.csv", partial(write_recording, megabytes=100)),
            "500 files of 2,000 rows": ("classes", partial(write_folder, files=500)),
            "A long table of metrics, 1M rows": ("a.csv", partial(write_metrics, rows=10**6)),
            "An event log, 1M rows": ("a.csv", partial(write_events, rows=10**6)),
            "JSON lines, 300,000 rows": ("a.jsonl", partial(write_json_lines, rows=300_000)),
        }
    )


def large() -> None:
    compare({"A recording, 1,000 MB": ("a.csv", partial(write_recording, megabytes=1000))})


def grouping_accuracy(found: list, true: list) -> float:
    """The share of lines whose template holds just the lines that their true template does."""
    pairs = set(zip(found, true, strict=True))
    founds, trues = (list(side) for side in zip(*pairs, strict=True))
    exact = {(a, b) for a, b in pairs if founds.count(a) == trues.count(b) == 1}
    return sum(pair in exact for pair in zip(found, true, strict=True)) / len(true)


def templates() -> None:
    import pandas as pd

    from amsapr.readers import read_whole

    rows = []
    for name in ("BGL", "OpenSSH"):
        path = data_folder() / "loghub" / f"{name}_2k.csv"
        true = pd.read_csv(path)["EventId"].tolist()
        inputs = {"raw lines": (path.with_suffix(".log"), None), "messages": (path, "Content")}
        for title, (file, column) in inputs.items():
            with warnings.catch_warnings(action="ignore"):
                data = read_whole(file, message=column).data
            found = data.values[np.argsort(np.asarray(data.lines)), 0].tolist()
            share = grouping_accuracy(found, true)
            rows.append([name, title, str(len(set(true))), str(len(set(found))), f"{share:.3f}"])
    print_table(["Log", "Read from", "loghub's templates", "amsapr's", "Grouping accuracy"], rows)


if __name__ == "__main__":
    for part in chosen_parts({"speed": speed, "large": large, "templates": templates}):
        part()
