"""From files, folders and data frames to `Sequences`. Nothing here imports JAX.

The readers load on first use, so that the command line can list `ReadOptions` without NumPy.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from amsapr.readers.options import ReadOptions
from amsapr.readers.request import Request

if TYPE_CHECKING:
    from amsapr.data.sequences import Sequences
    from amsapr.readers.reading import Reading

__all__ = ["ReadOptions", "read", "read_described", "read_whole"]


def read(*sources: Any, like: Any = None, as_test: bool = False, **options: Any) -> "Sequences":
    """The cases in files, folders or data frames, with their labels where there are any.

    Args:
        sources: Paths or data frames, all of one kind.
        like: What `read` returned for the training data, or its `read_options`. The new data is
            then read in the same way, needs no labels, and loses no case.
        as_test: With `like`, the scores are to be held against the labels. Windows of doubtful
            label are then left out, and cases without the `event` cut, as in training.
        options: The fields of `ReadOptions`.
    """
    return read_described(*sources, like=like, as_test=as_test, **options).data


def read_described(
    *sources: Any, like: Any = None, as_test: bool = False, **options: Any
) -> "Reading":
    """As `read`, with an account of what was read and inferred."""
    from amsapr.readers.reading import read_sources

    return read_sources(sources, Request.of(like, options, as_test=as_test))


def read_whole(
    *sources: Any, like: Any = None, split_at_gaps: bool = True, **options: Any
) -> "Reading":
    """Recordings uncut, one case for each unbroken stretch, with their incidents."""
    from amsapr.readers.reading import read_sources

    return read_sources(
        sources, replace(Request.of(like, options, whole=True), split_at_gaps=split_at_gaps)
    )
