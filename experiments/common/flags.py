"""How every binary starts and fails."""

import os
import sys
import warnings
from collections.abc import Callable
from typing import NoReturn

from absl import app, flags, logging

from amsapr.errors import InputError
from amsapr.progress import reporting


def run(main: Callable[[list[str]], object]) -> None:
    """`app.run`, but bad flags or data end with one message and exit status 2."""
    warnings.formatwarning = lambda message, *_, **__: f"note: {message}\n"
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    logging.set_verbosity(logging.WARNING)  # orbax logs dozens of lines for each checkpoint
    try:
        with reporting():
            app.run(main, flags_parser=_parse)
    except (InputError, OSError) as error:
        _refuse(error)
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr, flush=True)
        os._exit(130)  # sys.exit would wait for the fits that worker threads have begun


def _parse(argv: list[str]) -> list[str]:
    try:
        rest = flags.FLAGS(argv)
    except flags.Error as error:
        _refuse(f"{error}; see --help")
    if rest[1:]:
        _refuse(f"unexpected argument {rest[1]!r}; flags are written --name=value")
    return rest


def _refuse(reason: object) -> NoReturn:
    print(f"error: {reason}", file=sys.stderr)
    sys.exit(2)
