"""orbax, imported late because it is slow, and without its changes to logging."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType


@contextmanager
def orbax() -> Iterator[ModuleType]:
    """`orbax.checkpoint`, which would otherwise give a bare root logger a handler."""
    placeholder = logging.NullHandler()
    logging.root.addHandler(placeholder)
    try:
        import orbax.checkpoint

        yield orbax.checkpoint
    finally:
        logging.root.removeHandler(placeholder)
