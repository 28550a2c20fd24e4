"""Results go to standard output; progress and notices to standard error."""

import csv
import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from typing import Any, TextIO

from amsapr.readers import ReadOptions

_FLAGS = {option.name for option in fields(ReadOptions)}
_FLAGS |= {"folds", "seed", "threshold", "persistence", "state"}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_SIGN_OR_NUMBER = re.compile(r"[+-]([0-9.]+(e[+-]?[0-9]+)?)?")


def tell(*lines: str) -> None:
    for line in lines:
        _print(line, sys.stderr)


def say(line: str) -> None:
    """Prints for a command whose real work is a file, which goes on if the reader leaves."""
    _print(line, sys.stdout)


def _print(line: str, stream: TextIO) -> None:
    try:
        print(line, file=stream, flush=True)
    except BrokenPipeError:
        silence(stream)


def silence(stream: TextIO) -> None:
    """Python flushes a stream again at exit, and would complain of its broken pipe."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def with_flags(message: str) -> str:
    """The library names an option as `keep_case`; here it is --keep-case."""
    return re.sub(
        r"`(\w+)`", lambda m: "--" + m[1].replace("_", "-") if m[1] in _FLAGS else m[0], message
    )


def account(summary: Iterable[str]) -> str:
    """What a reader says that it read."""
    return with_flags("\n".join(summary))


def show_warning() -> Callable[..., None]:
    """A stand-in for `warnings.showwarning` that says each thing once, without source lines."""
    said = set()

    def show(message: Any, *_: Any, **__: Any) -> None:
        if str(message) not in said:
            said.add(str(message))
            tell(f"note: {with_flags(str(message))}")

    return show


def as_text(cell: str) -> str:
    """A spreadsheet runs a cell that looks like a formula, unless an apostrophe leads."""
    risky = cell.startswith(_FORMULA_STARTS) and not _SIGN_OR_NUMBER.fullmatch(cell)
    return "'" + cell if risky else cell


def print_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(rows)
