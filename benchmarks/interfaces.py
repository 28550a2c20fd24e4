"""Times every interface, in Python and on the command line, cold and warm, with peak memory.

    python -m benchmarks.interfaces                      everything, which is slow
    python -m benchmarks.interfaces --size usual --workload "many cases" --through cli
    python -m benchmarks.interfaces --promises           start-up, report and demo figures

Cold is the first call in a new process with an empty compilation cache. Warm is a second call:
in the same process for Python, and in a new process that finds the cache for the command line.
A call of over 45 s is not repeated. CPU is the last call's processor time, summed over cores.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.measure import print_table, timed
from benchmarks.workloads import SIZES, WORKLOADS, Files, long_recording, many_cases, many_signals

STEPS = ("read", "fit", "predict", "evaluate", "explain", "save", "load", "scan")
FOLDS = 2
_LONG_SECONDS = 45
_COMMAND = [sys.executable, "-m", "amsapr"]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_megabytes: int


def cold_and_warm(name: str, measure: Callable[[], Cost]) -> list[Any]:
    cold = measure()
    last = measure() if cold.seconds < _LONG_SECONDS else cold
    peak = max(cold.peak_megabytes, last.peak_megabytes)
    return [name, cold.seconds, "" if last is cold else last.seconds, last.cpu_seconds, peak]


def process(arguments: list[Any], folder: Path, cache: str | None = None) -> Cost:
    """Runs one process. Its standard output is left in the folder's file `out`."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith("JAX_")}
    if cache:
        environment["JAX_COMPILATION_CACHE_DIR"] = str(folder / cache)
    with open(folder / "out", "w") as out, open(folder / "err", "w") as err:
        start = time.perf_counter()
        child = subprocess.Popen(list(map(str, arguments)), stdout=out, stderr=err, env=environment)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
    if status:
        raise RuntimeError(f"{arguments} failed:\n{(folder / 'err').read_text()}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, _megabytes(usage.ru_maxrss))


def _megabytes(peak: int) -> int:
    return peak >> (20 if sys.platform == "darwin" else 10)


def through_cli(files: Files, folder: Path, steps: list[str]) -> Iterator[list[Any]]:
    model = folder / "model"
    commands: dict[str, list[Any]] = {
        "fit": ["--out", model, "--folds", 0],
        "predict": [model],
        "evaluate": ["--folds", FOLDS],
        "explain": ["--out", folder / "report.html", model],
        "scan": [model],
    }
    for name, arguments in commands.items():
        if name in ("fit", *steps):
            line = [*_COMMAND, name, *arguments, *files.paths, *files.flags]
            yield cold_and_warm(name, partial(process, line, folder, f"cache-{name}"))
    if "estimate" in steps:
        line = [*_COMMAND, "fit", "--out", model, *files.paths, *files.flags]
        yield cold_and_warm("fit with its estimate", partial(process, line, folder, "cache-fit"))


def through_python(files: Files, folder: Path, steps: list[str]) -> Iterator[list[Any]]:
    job = json.dumps([list(map(str, files.paths)), files.options, steps, str(folder / "saved")])
    process([sys.executable, "-m", "benchmarks.interfaces", "--child", job], folder)
    return map(json.loads, (folder / "out").read_text().splitlines())


def in_child(paths: list[str], options: dict[str, Any], steps: list[str], saved: str) -> None:
    """A step's cold time includes its imports; the peak is the process's so far."""
    import resource

    import amsapr

    made: dict[str, Any] = {}

    def fit() -> Any:
        learner = "RuleClassifier" if made["read"].is_symbolic else "MultiScaleClassifier"
        return getattr(amsapr, learner)(random_state=0).fit(made["read"])

    def scan() -> Any:
        from amsapr import readers, scanning

        whole, model = readers.read_whole(*paths, like=made["read"], **options), made["fit"].model_
        return scanning.scan(model, whole.data).alarms(model.threshold)

    work: dict[str, Callable[[], Any]] = {
        "read": lambda: amsapr.read(*paths, **options),
        "fit": fit,
        "predict": lambda: made["fit"].predict_proba(made["read"]),
        "evaluate": lambda: amsapr.evaluate(made["fit"], made["read"], folds=FOLDS),
        "explain": lambda: made["fit"].explain(made["read"]).to_html(),
        "save": lambda: amsapr.save(made["fit"], saved),
        "load": lambda: amsapr.load(saved),
        "scan": scan,
    }

    def measure(name: str) -> Cost:
        before = time.process_time()
        made[name], seconds = timed(work[name])
        peak = _megabytes(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
        return Cost(seconds, time.process_time() - before, peak)

    warnings.simplefilter("ignore", amsapr.Notice)
    needed = {"read", "fit", *steps, *["save"] * ("load" in steps)}
    for name in filter(needed.__contains__, STEPS):
        print(json.dumps(cold_and_warm(name, partial(measure, name))), flush=True)


def promises(folder: Path) -> Iterator[list[Any]]:
    """The figures that a user meets first, each a whole process."""

    def seconds(*arguments: Any, repeats: int = 1, cache: str = "cache") -> float:
        return min(process([*_COMMAND, *arguments], folder, cache).seconds for _ in range(repeats))

    yield ["`--help`", seconds("--help", repeats=3), ""]
    yield ["`demo`, empty cache", seconds("demo", "--out", folder / "demo", cache="demo"), ""]
    model, page = folder / "model", folder / "report.html"
    for name, write, size in (
        ("10,000 sequences", many_cases, 1),
        ("10,000 signals", many_signals, 5),
        ("a recording of 10⁷ samples", long_recording, 10),
    ):
        (folder / name).mkdir()
        files = write(folder / name, SIZES["small"])
        fit = "fit", *files.paths, *files.flags, "--out", model, "--folds", 0
        first = seconds(*fit)
        if not files.is_recording:
            compiled = set((folder / "cache").iterdir())
            second = seconds(*fit)
            again = len(set((folder / "cache").iterdir()) - compiled)
            remark = f"{again} compilations; the first took {first:.1f} s"
            yield [f"a second `fit` on {name.split()[-1]}", second, remark]
        files = write(folder / name, size)
        data = *files.paths, *files.flags
        if write is many_cases:
            yield [f"`predict`, {name}", seconds("predict", model, *data, repeats=3), ""]
        taken = seconds("explain", model, *data, "--out", page)
        yield [f"`explain`, {name}", taken, f"{page.stat().st_size / 1e6:.2f} MB"]


def measured(args: argparse.Namespace) -> Iterator[list[Any]]:
    for workload in args.workload:
        for size in args.size:
            with tempfile.TemporaryDirectory() as scratch:
                files = WORKLOADS[workload](Path(scratch), SIZES[size])
                steps = [step for step in args.step if step != "scan" or files.is_recording]
                for name in args.through:
                    through = through_cli if name == "cli" else through_python
                    for row in through(files, Path(scratch), steps):
                        yield [workload, size, name, *row]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for flag, choices in (
        ("--workload", WORKLOADS),
        ("--size", SIZES),
        ("--through", ("python", "cli")),
        ("--step", (*STEPS, "estimate")),
    ):
        parser.add_argument(flag, nargs="+", choices=choices, default=list(choices))
    parser.add_argument("--promises", action="store_true")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.child:
        in_child(*json.loads(args.child))
    elif args.promises:
        with tempfile.TemporaryDirectory() as scratch:
            print_table(["Command", "Seconds", ""], list(promises(Path(scratch))))
    else:
        header = ["Workload", "Size", "Through", "Step", "Cold s", "Warm s", "CPU s", "Peak MB"]
        print_table(header, list(measured(args)))


if __name__ == "__main__":
    main()
