"""Each command's flags. Nothing here imports more than it must, so `--help` is quick."""

import argparse
from collections.abc import Callable
from typing import Any

Commands = argparse._SubParsersAction


def command(
    commands: Commands, name: str, usage: str, about: str, *, module: str
) -> argparse.ArgumentParser:
    """A command that is run by the function of the same name in `amsapr.cli.<module>`."""
    usage = f"%(prog)s {usage} [options]"
    parser = commands.add_parser(name, prog=f"amsapr {name}", usage=usage, help=about)
    parser.description = f"{about[0].upper()}{about[1:]}."
    parser.set_defaults(handler=f"amsapr.cli.{module}:{name}")
    return parser


def between(kind: type, low: float, high: float) -> Callable[[str], Any]:
    def number(text: str) -> Any:
        if not low <= kind(text) <= high:
            raise argparse.ArgumentTypeError(f"expected {low} to {high:.0f}, got {text}")
        return kind(text)

    return number
