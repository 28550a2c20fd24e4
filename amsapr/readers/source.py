"""One thing to read, with what its place says of it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from amsapr.readers.files import suffix


@dataclass(frozen=True)
class Source:
    """A file, or an object such as a data frame.

    Attributes:
        name: For messages; `short` is for ids.
        label: Given by a manifest.
        folder: The class that the file's folder suggests; `stem` is what its name suggests.
        is_member: The file is one of many, and so likely to be a single case.
        annotations: The file that annotates this one.
    """

    origin: Any
    name: str
    short: str
    label: str | None = None
    group: str | None = None
    folder: str | None = None
    stem: str | None = None
    is_member: bool = False
    annotations: Path | None = None

    @property
    def has_class(self) -> bool:
        return self.label is not None or self.folder is not None

    @property
    def suffix(self) -> str:
        return suffix(self.origin) if isinstance(self.origin, Path) else ""
