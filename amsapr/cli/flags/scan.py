"""The flags of `scan`."""

import argparse
from pathlib import Path

from amsapr.cli.flags import Commands, between, command
from amsapr.cli.flags.apply import add_applying


def add(commands: Commands) -> None:
    about = "find alarms in a recording, or in a pipe named -; prints CSV: start,end,score"
    scan = command(commands, "scan", "MODEL RECORDING...", about, module="scan")
    scan.add_argument("--json", action="store_true", help="print JSON lines instead of CSV")
    _add_thresholds(scan)
    _add_live(scan)
    add_applying(scan, "RECORDING")


def _add_thresholds(command: argparse.ArgumentParser) -> None:
    either = command.add_mutually_exclusive_group()
    either.add_argument(
        "--threshold",
        type=between(float, 0, 1),
        metavar="P",
        help="raise an alarm above this probability, instead of the model's own threshold",
    )
    either.add_argument(
        "--false-alarms",
        type=between(float, 0, 1e9),
        metavar="N",
        help="set the threshold so that fresh data has at most this many false alarms an hour",
    )
    command.add_argument(
        "--normal",
        type=Path,
        action="append",
        metavar="FILE",
        help="an ordinary recording on which to count those; by default the scanned one",
    )
    command.add_argument(
        "--persistence",
        type=between(int, 1, 10_000),
        metavar="N",
        help="raise an alarm only when this many windows in a row fire",
    )


def _add_live(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("live").add_argument
    add("--follow", action="store_true", help="keep reading as the file grows or is rotated")
    add("--state", type=Path, metavar="FILE", help="keep the place here, to go on after a restart")
    add(
        "--silence",
        type=between(float, 0.1, 1e9),
        metavar="SECONDS",
        help="report a source that sends nothing for this long",
    )
