"""How amsapr speaks to its user: refusals and notices."""

import warnings
from collections.abc import Iterable


class InputError(ValueError):
    """The data, a file or an option cannot be used; the message names the cause."""


class Notice(UserWarning):
    """amsapr made a choice or met an oddity that the user should know of."""


def notify(message: str) -> None:
    warnings.warn(message, Notice, stacklevel=2)


def listing(values: Iterable[object], limit: int = 10) -> str:
    """The first few values, quoted, for a message."""
    shown = [repr(value) for value in values]
    rest = f" and {len(shown) - limit} more" if len(shown) > limit else ""
    return ", ".join(shown[:limit]) + rest
