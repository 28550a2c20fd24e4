"""The flags that say how files are read."""

import argparse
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


def add_data(command: argparse.ArgumentParser, name: str) -> None:
    command.add_argument("data", type=Path, nargs="+", metavar=name, help="files or folders")
    group = command.add_argument_group("reading", ReadOptions.__doc__)
    for option in fields(ReadOptions):
        about = option.metadata
        shown = {key: about[key] for key in ("metavar", "choices") if about[key]}
        flag = "--" + option.name.replace("_", "-")
        text = about["help"].replace("%", "%%")
        group.add_argument(flag, help=text, **shown, **_READ_KINDS[about["kind"]])


def read_flags(args: argparse.Namespace) -> dict[str, Any]:
    return {option.name: getattr(args, option.name) for option in fields(ReadOptions)}
