"""Walks through the parts of a rule."""

import dataclasses
from collections.abc import Iterator
from typing import Any

from amsapr.rules.patterns import Element, Pattern


def plain(value: Any) -> Any:
    """Conditions and their parts as JSON values; each object names its `type`."""
    if isinstance(value, Element):
        return {name: plain(item) for name, item in value._asdict().items()}
    if dataclasses.is_dataclass(value):
        fields = {
            f.name: plain(getattr(value, f.name)) for f in dataclasses.fields(value) if f.compare
        }
        return {"type": type(value).__name__.lower(), **fields}
    return [plain(item) for item in value] if isinstance(value, tuple) else value


def patterns_in(value: Any) -> Iterator[Pattern]:
    """Every pattern in some clauses or a condition."""
    if isinstance(value, Pattern):
        yield value
    elif isinstance(value, tuple) or dataclasses.is_dataclass(value):
        for part in value if isinstance(value, tuple) else vars(value).values():
            yield from patterns_in(part)
