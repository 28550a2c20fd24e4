"""The flags of `predict` and `explain`."""

import argparse
from pathlib import Path

from amsapr.cli.flags import Commands, command
from amsapr.cli.flags.data import add_data


def add(commands: Commands) -> None:
    about = "score cases; prints CSV: id,score,label"
    add_applying(command(commands, "predict", "MODEL DATA...", about, module="apply"))

    about = "write a report on what a model sees in the data"
    explain = command(commands, "explain", "MODEL DATA... --out HTML", about, module="apply")
    explain.add_argument("--out", type=Path, required=True, metavar="HTML", help="the page")
    explain.add_argument("--figures", type=Path, metavar="DIR", help="also save each figure here")
    explain.add_argument(
        "--figure-format", choices=("svg", "pdf", "png"), default="svg", help="svg by default"
    )
    add_applying(explain)


def add_applying(command: argparse.ArgumentParser, data: str = "DATA") -> None:
    command.add_argument("model", type=Path, metavar="MODEL", help="a file that fit wrote")
    add_data(command, data)
