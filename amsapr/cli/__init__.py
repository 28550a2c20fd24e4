"""The command line. Each command imports what it needs when it runs, so `--help` is quick."""

import atexit
import gc
import os
import pkgutil
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

from platformdirs import user_cache_path

from amsapr.cli.console import show_warning, silence, tell, with_flags
from amsapr.cli.parser import parser
from amsapr.errors import InputError, Notice
from amsapr.progress import reporting

_BAD_INPUT, _INTERRUPTED, _BROKEN_PIPE = 2, 130, 141


def main() -> None:
    _keep_compiled_code(user_cache_path("amsapr") / "jax")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    atexit.register(gc.freeze)  # or Python spends most of a second on JAX's objects as it ends
    with reporting():
        sys.exit(run(sys.argv[1:]))


def run(arguments: Sequence[str]) -> int:
    """Runs one command and returns its exit status."""
    args = parser().parse_args(arguments)
    try:
        with warnings.catch_warnings(action="always", category=Notice):
            warnings.showwarning = show_warning()
            pkgutil.resolve_name(args.handler)(args)
        sys.stdout.flush()
    except BrokenPipeError:
        silence(sys.stdout)
        return _BROKEN_PIPE
    except (InputError, OSError) as error:
        tell(f"amsapr: error: {with_flags(str(error))}")
        return _BAD_INPUT
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0


def _keep_compiled_code(folder: Path) -> None:
    """Turns on JAX's cache. Whoever can write to it can run code, so it must be private."""
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError:
            return
        status = folder.stat()
        if os.name == "posix" and (status.st_uid != os.getuid() or status.st_mode & 0o022):
            return
        os.environ["JAX_COMPILATION_CACHE_DIR"] = str(folder)
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
