"""Times every interface, in Python and on the command line, cold and warm, with peak memory.

    python -m benchmarks.interfaces                      everything; it takes about an hour
    python -m benchmarks.interfaces --size small usual --workload "many cases" --through cli
    python -m benchmarks.interfaces --promises           start-up, report and demo figures

Cold is the first call in a new process with an empty compilation cache. Warm is a second call:
in the same process for Python, and in a new process that finds the cache for the command line.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.measure import print_table, timed
from benchmarks.workloads import SIZES, WORKLOADS, Files, long_recording, many_cases

_COMMAND = [sys.executable, "-m", "amsapr"]


def process(arguments: list[Any], folder: Path, cache: str = "cache") -> tuple[float, int, str]:
    """Seconds, peak resident megabytes and standard output of one process."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith("JAX_")}
    if arguments[:3] == _COMMAND:
        environment["JAX_COMPILATION_CACHE_DIR"] = str(folder / cache)
    with open(folder / "out", "w") as out, open(folder / "err", "w") as err:
        start = time.perf_counter()
        child = subprocess.Popen(list(map(str, arguments)), stdout=out, stderr=err, env=environment)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
    if status:
        raise RuntimeError(f"{arguments} failed:\n{(folder / 'err').read_text()}")
    return seconds, _megabytes(usage.ru_maxrss), (folder / "out").read_text()


def _megabytes(peak: int) -> int:
    return peak >> (20 if sys.platform == "darwin" else 10)


def through_cli(files: Files, folder: Path) -> Iterator[list[Any]]:
    model = folder / "model"
    commands = {
        "fit": ["fit", *files.paths, "--out", model, "--folds", 0],
        "predict": ["predict", model, *files.paths],
        "evaluate": ["evaluate", *files.paths],
        "explain": ["explain", model, *files.paths, "--out", folder / "report.html"],
        "scan": ["scan", model, *files.paths],
    }
    for name, arguments in commands.items():
        if name != "scan" or files.is_recording:
            line = [*_COMMAND, *arguments, *files.flags]
            cold, warm = (process(line, folder, f"cache-{name}") for _ in range(2))
            yield [name, cold[0], warm[0], max(cold[1], warm[1])]


def through_python(files: Files, folder: Path) -> Iterator[list[Any]]:
    job = json.dumps([list(map(str, files.paths)), files.options, files.is_recording, str(folder)])
    printed = process([sys.executable, "-m", "benchmarks.interfaces", "--child", job], folder)[2]
    return map(json.loads, printed.splitlines())


def in_child(paths: list[str], options: dict[str, Any], is_recording: bool, folder: str) -> None:
    """Each step twice. Its cold time includes its imports; the peak is the process's so far."""
    import resource

    import amsapr

    def step(name: str, work: Any) -> Any:
        (result, cold), warm = timed(work), timed(work)[1]
        peak = _megabytes(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
        print(json.dumps([name, cold, warm, peak]), flush=True)
        return result

    def scan() -> Any:
        from amsapr import readers, scanning

        whole = readers.read_whole(*paths, like=data, **options)
        return scanning.scan(model.model_, whole.data).alarms(model.model_.threshold)

    warnings.simplefilter("ignore", amsapr.Notice)
    data = step("read", lambda: amsapr.read(*paths, **options))
    learner = "RuleClassifier" if data.is_symbolic else "MultiScaleClassifier"
    model = step("fit", lambda: getattr(amsapr, learner)(random_state=0).fit(data))
    step("predict", lambda: model.predict_proba(data))
    result = step("evaluate", lambda: amsapr.evaluate(model, data))
    step("explain", lambda: model.explain(data, evaluation=result).to_html())
    step("save", lambda: amsapr.save(model, Path(folder, "saved")))
    step("load", lambda: amsapr.load(Path(folder, "saved")))
    if is_recording:
        step("scan", scan)


def promises(folder: Path) -> Iterator[list[Any]]:
    """The figures that a user meets first, each a whole process."""

    def seconds(*arguments: Any, repeats: int = 1, cache: str = "cache") -> float:
        return min(process([*_COMMAND, *arguments], folder, cache)[0] for _ in range(repeats))

    yield ["`--help`", seconds("--help", repeats=3), ""]
    yield ["`demo`, empty cache", seconds("demo", "--out", folder / "demo", cache="demo"), ""]
    model, page = folder / "model", folder / "report.html"
    for name, write, small, large in (
        ("10,000 sequences, rule model", many_cases, 0.1, 1),
        ("a recording of 10⁷ samples, signal model", long_recording, 0.1, 10),
    ):
        (folder / name).mkdir()
        files = write(folder / name, small)
        fit = "fit", *files.paths, *files.flags, "--out", model, "--folds", 0
        first = seconds(*fit)
        compiled = set((folder / "cache").iterdir())
        second = seconds(*fit)
        again = len(set((folder / "cache").iterdir()) - compiled)
        kind = name.split(", ")[-1]
        yield [
            f"a second `fit`, {kind}",
            second,
            f"{again} compilations; the first took {first:.1f} s",
        ]
        files = write(folder / name, large)
        data = *files.paths, *files.flags
        if not files.is_recording:
            yield [f"`predict`, {name}", seconds("predict", model, *data, repeats=3), ""]
        taken = seconds("explain", model, *data, "--out", page)
        yield [f"`explain`, {name}", taken, f"{page.stat().st_size / 1e6:.2f} MB"]


def measured(args: argparse.Namespace) -> Iterator[list[Any]]:
    for workload in args.workload:
        for size in args.size:
            with tempfile.TemporaryDirectory() as scratch:
                files = WORKLOADS[workload](Path(scratch), SIZES[size])
                for name in args.through:
                    through = through_cli if name == "cli" else through_python
                    for row in through(files, Path(scratch)):
                        yield [workload, size, name, *row]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for flag, choices in (
        ("--workload", WORKLOADS),
        ("--size", SIZES),
        ("--through", ("python", "cli")),
    ):
        parser.add_argument(flag, nargs="+", choices=choices, default=list(choices))
    parser.add_argument("--promises", action="store_true")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.child:
        in_child(*json.loads(args.child))
    elif args.promises:
        with tempfile.TemporaryDirectory() as scratch:
            print_table(["Command", "Seconds", ""], promises(Path(scratch)))
    else:
        header = ["Workload", "Size", "Through", "Step", "Cold s", "Warm s", "Peak MB"]
        print_table(header, measured(args))


if __name__ == "__main__":
    main()
