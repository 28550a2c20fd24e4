"""The way from sources to cases."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from amsapr.data.sequences import Sequences


@dataclass(frozen=True)
class Reading:
    """The cases, and what was inferred on the way.

    Attributes:
        data: Its `read_options` are what `like` needs to read new files in the same way.
        summary: Lines to show the user.
        incidents: From `read_whole`, where there are labels: `[incidents, 2]` first and
            past-the-last rows of `data.values`, merged and in order.
        window: In samples, where one is set; `stride` and `lead` likewise.
    """

    data: Sequences
    summary: tuple[str, ...]
    incidents: np.ndarray | None = None
    window: int | None = None
    stride: int | None = None
    lead: int | None = None


def read_sources(
    sources: tuple[Any, ...], like: Any, given: dict[str, Any], *, whole: bool
) -> Reading:
    raise NotImplementedError
