"""The flags that say how files are read."""

import argparse
from dataclasses import fields
from pathlib import Path
from typing import Any

from amsapr.readers import ReadOptions


class _Once(argparse.Action):
    """argparse would keep the last of two values in silence."""

    def __call__(self, parser: Any, args: argparse.Namespace, value: Any, flag: Any = None) -> None:
        if (earlier := getattr(args, self.dest)) not in (None, value):
            parser.error(f"{flag} takes one value, but was given {earlier!r} and {value!r}")
        setattr(args, self.dest, value)


_READ_KINDS: dict[str, dict[str, Any]] = {
    "text": {"action": _Once},
    "texts": {"action": "append"},
    "number": {"action": _Once, "type": float},
    "count": {"action": _Once, "type": int},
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
