"""The flags of `demo`, `fit` and `evaluate`."""

import argparse
from pathlib import Path

from amsapr.cli.flags import Commands, between, command
from amsapr.cli.flags.data import add_data


def add(commands: Commands) -> None:
    about = "run both learners on generated data with a known cause"
    demo = command(commands, "demo", "[--out DIR]", about, module="demo")
    demo.add_argument(
        "--out", type=Path, default=Path("amsapr-demo"), metavar="DIR", help="where to write"
    )

    about = "learn a model from labelled files"
    fit = command(commands, "fit", "DATA... --out MODEL", about, module="learn")
    fit.add_argument("--out", type=Path, required=True, metavar="MODEL", help="the file to write")
    _add_learning(fit, None, "folds of the held-out estimate (5, or 3 on large data); 0 skips it")

    about = "cross-validate a learner beside cheap baselines"
    evaluate = command(commands, "evaluate", "DATA...", about, module="learn")
    evaluate.add_argument("--json", action="store_true", help="print the results as JSON")
    _add_learning(evaluate, 5, "the number of folds (5)")


def _add_learning(command: argparse.ArgumentParser, folds: int | None, about_folds: str) -> None:
    add = command.add_argument
    add("--model", choices=("cnn", "rules"), help="by default cnn for signals, rules for symbols")
    add("--rule", metavar="TEXT", help="a rule of your own to grade, in place of a learnt one")
    add("--folds", type=between(int, 0, 1000), default=folds, metavar="N", help=about_folds)
    add("--seed", type=between(int, 0, 2**32 - 1), default=0, metavar="N", help="0 by default")
    add("--report", type=Path, metavar="HTML", help="also write the page that explain writes")
    add(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="an option of the estimator, such as max_size=6; repeat for several",
    )
    add_data(command, "DATA")
