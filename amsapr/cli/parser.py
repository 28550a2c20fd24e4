"""The commands and their flags."""

import argparse
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

from amsapr.readers import ReadOptions

_READ_KINDS: dict[str, dict[str, Any]] = {
    "text": {},
    "texts": {"action": "append"},
    "number": {"type": float},
    "switch": {"action": argparse.BooleanOptionalAction},
}


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="amsapr", description="Find what the positives have in common."
    )
    top.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, module: str, about: str) -> argparse.ArgumentParser:
        usage = f"%(prog)s {_USAGE[name]} [options]"
        sub = commands.add_parser(name, prog=f"amsapr {name}", usage=usage, help=about)
        sub.description = f"{about[0].upper()}{about[1:]}."
        sub.set_defaults(handler=f"amsapr.cli.{module}:{name}")
        return sub

    demo = command("demo", "demo", "run both learners on generated data with a known cause")
    demo.add_argument(
        "--out", type=Path, default=Path("amsapr-demo"), metavar="DIR", help="where to write"
    )

    fit = command("fit", "learn", "learn a model from labelled files")
    fit.add_argument("--out", type=Path, required=True, metavar="MODEL", help="the file to write")
    _add_learning(fit, "folds of the held-out estimate (5); 0 skips it")

    predict = command("predict", "apply", "score cases; prints CSV: id,score,label")
    _add_applying(predict)

    evaluate = command("evaluate", "learn", "cross-validate a learner beside cheap baselines")
    evaluate.add_argument("--json", action="store_true", help="print the results as JSON")
    _add_learning(evaluate, "the number of folds (5)")

    explain = command("explain", "apply", "write a report on what a model sees in the data")
    explain.add_argument("--out", type=Path, required=True, metavar="HTML", help="the page")
    _add_applying(explain)

    scan = command("scan", "scan", "find alarms in a long recording; prints CSV: start,end,score")
    _add_thresholds(scan)
    _add_applying(scan, "RECORDING")
    return top


_USAGE = {
    "demo": "[--out DIR]",
    "fit": "DATA... --out MODEL",
    "predict": "MODEL DATA...",
    "evaluate": "DATA...",
    "explain": "MODEL DATA... --out HTML",
    "scan": "MODEL RECORDING...",
}


def read_flags(args: argparse.Namespace) -> dict[str, Any]:
    return {option.name: getattr(args, option.name) for option in fields(ReadOptions)}


def _add_learning(command: argparse.ArgumentParser, about_folds: str) -> None:
    add = command.add_argument
    add("--model", choices=("cnn", "rules"), help="by default cnn for signals, rules for symbols")
    add("--folds", type=_between(int, 0, 1000), default=5, metavar="N", help=about_folds)
    add("--seed", type=_between(int, 0, 2**32 - 1), default=0, metavar="N", help="0 by default")
    add("--report", type=Path, metavar="HTML", help="also write the page that explain writes")
    add(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="an option of the estimator, such as max_size=6; repeat for several",
    )
    _add_data(command, "DATA")


def _add_applying(command: argparse.ArgumentParser, data: str = "DATA") -> None:
    command.add_argument("model", type=Path, metavar="MODEL", help="a file that fit wrote")
    _add_data(command, data)


def _add_thresholds(command: argparse.ArgumentParser) -> None:
    either = command.add_mutually_exclusive_group()
    either.add_argument(
        "--threshold",
        type=_between(float, 0, 1),
        metavar="P",
        help="raise an alarm above this probability, instead of the model's own threshold",
    )
    either.add_argument(
        "--false-alarms",
        type=_between(float, 0, 1e9),
        metavar="N",
        help="set the threshold so that there are at most this many false alarms an hour",
    )
    command.add_argument(
        "--normal",
        type=Path,
        action="append",
        metavar="FILE",
        help="an ordinary recording on which to count those; by default the scanned one",
    )


def _add_data(command: argparse.ArgumentParser, name: str) -> None:
    command.add_argument("data", type=Path, nargs="+", metavar=name, help="files or folders")
    group = command.add_argument_group("reading", ReadOptions.__doc__)
    for option in fields(ReadOptions):
        about = option.metadata
        shown = {key: about[key] for key in ("metavar", "choices") if about[key]}
        flag = "--" + option.name.replace("_", "-")
        text = about["help"].replace("%", "%%")
        group.add_argument(flag, help=text, **shown, **_READ_KINDS[about["kind"]])


def _between(kind: type, low: float, high: float) -> Callable[[str], Any]:
    def number(text: str) -> Any:
        if not low <= kind(text) <= high:
            raise argparse.ArgumentTypeError(f"expected {low} to {high:.0f}, got {text}")
        return kind(text)

    return number


class _Version(argparse.Action):
    """Looks the version up only when asked: that takes longer than all the rest of `--help`."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"amsapr {version('amsapr')}")
        parser.exit()
