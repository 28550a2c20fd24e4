"""From files, folders and data frames to `Sequences`. Nothing here imports JAX.

The readers load on first use, so that the command line can list `ReadOptions` without NumPy.
"""

from typing import TYPE_CHECKING, Any

from amsapr.errors import InputError
from amsapr.readers.options import ReadOptions
from amsapr.readers.request import Request

if TYPE_CHECKING:
    from amsapr.data.sequences import Sequences
    from amsapr.readers.reading import Reading

__all__ = ["ReadOptions", "preview", "read", "read_described", "read_text", "read_whole"]

_PREVIEW_BYTES = 1 << 22


def read(*sources: Any, like: Any = None, as_test: bool = False, **options: Any) -> "Sequences":
    """The cases in files, folders or data frames, with their labels where there are any.

    Args:
        sources: Paths, data frames, or MNE `Raw` or `Epochs`, all of one kind.
        like: What `read` returned for the training data, its `read_options`, or a model fitted on
            it. The new data is then read in the same way, needs no labels, and loses no case.
        as_test: With `like`, the scores are to be held against the labels. Windows of doubtful
            label are then left out, and cases taken while they run, as in training.
        options: The fields of `ReadOptions`.
    """
    return read_described(*sources, like=like, as_test=as_test, **options).data


def read_described(
    *sources: Any, like: Any = None, as_test: bool = False, **options: Any
) -> "Reading":
    """As `read`, with an account of what was read and inferred."""
    return _read(sources, Request.of(like, options, as_test=as_test))


def read_whole(
    *sources: Any, like: Any = None, split_at_gaps: bool = True, **options: Any
) -> "Reading":
    """Recordings or logs uncut, with their incidents. By default a long gap ends a case."""
    return _read(sources, Request.of(like, options, whole=True, split_at_gaps=split_at_gaps))


def read_text(text: str, name: str = "-", *, like: Any = None, **options: Any) -> "Reading":
    """As `read_whole`, for some lines of a stream: a table with its header, JSON lines or a log.

    The rows stay in their order and at their spacing. Cases have ids only if the lines name them.
    """
    from amsapr.readers.reading import read_sources
    from amsapr.readers.source import Source

    request = Request.of(like, options, whole=True, split_at_gaps=False, as_sent=True)
    return read_sources([Source(text, name, name)], request)


def preview(*sources: Any, **options: Any) -> "Reading":
    """As `read_described`, but of large data it reads only a part, and its summary says so."""
    request = Request.of(None, options, most_bytes=_PREVIEW_BYTES)
    try:
        return _read(sources, request)
    except InputError:
        if not request.is_partial:
            raise
    return read_described(*sources, **options)  # the rest may hold what the part lacks


def _read(named: tuple[Any, ...], request: Request) -> "Reading":
    from amsapr.readers.finding import find_sources
    from amsapr.readers.reading import read_sources

    try:
        return read_sources(find_sources(named, request), request)
    except OSError as error:
        name = error.filename or "a file"
        raise InputError(f"{name} cannot be read: {error.strerror or error}") from None
