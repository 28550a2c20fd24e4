"""The commands."""

import argparse
from typing import Any

from amsapr.cli.flags import apply, check, export, inspect, learn, scan


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="amsapr", description="Find what the positives have in common."
    )
    top.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = top.add_subparsers(required=True, metavar="COMMAND")
    for flags in (inspect, learn, apply, scan, export, check):
        flags.add(commands)
    return top


class _Version(argparse.Action):
    """Looks the version up only when asked: that takes longer than all the rest of `--help`."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"amsapr {version('amsapr')}")
        parser.exit()
