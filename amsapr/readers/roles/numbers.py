"""What bare numbers are, by how they vary: which way time runs, and whether they are codes."""

import numpy as np

from amsapr.errors import InputError
from amsapr.readers.request import Request
from amsapr.readers.source import Source

_SERIES_WIDTH = 24
_SMOOTHER = 0.7  # by this factor one direction must beat the other
_MOST_CODES = 64


def are_rows_series(
    head: np.ndarray, rows: int, width: int, source: Source, request: Request
) -> bool:
    """Whether a row is a case rather than a sample. `head` is the matrix's top left corner."""
    options = request.options
    if "layout" in request.given:
        return options.layout == "series"
    if width == 1 or request.whole or options.window or options.incidents is not None:
        return False
    if options.layout in ("series", "samples"):
        # A model of whole series or of one channel has no use for this many channels.
        trained = request.facts.get("width", 0)
        is_wide = width >= _SERIES_WIDTH or (width > 3 and abs(width - trained) <= 1)
        return is_wide and (options.layout == "series" or trained == 1)
    if source.is_member or width < _SERIES_WIDTH or (rows < 10 and width > 200 * rows):
        return False
    if request.layout in ("series", "samples"):
        return request.layout == "series"
    down, along = _roughness(head), _roughness(head.T)
    if rows > 2 * width and down < _SMOOTHER * along and options.labels is None:
        request.remark(
            "rows are read as samples, as values run smoothly down; see `layout`", source.name
        )
        return False
    if rows > 20 * width and not along < _SMOOTHER * down and options.labels is None:
        raise InputError(
            f"{source.name} may be one recording of {width} channels, or a series of {width} "
            "samples on each row; set `layout` to 'samples' or 'series'"
        )
    request.show("layout", "a series on each row; for one recording, set `layout` to 'samples'")
    request.remark("each row is read as a series; see `layout`", source.name)
    return True


def are_codes(values: np.ndarray, source: Source, request: Request) -> bool:
    """Whether whole numbers from 0 up, `[steps, columns]`, are tokens rather than measurements."""
    steps, width = values.shape
    distinct = np.unique(values)
    if steps < 20 and not source.is_member:
        return width > 1 and len(distinct) <= _MOST_CODES
    shuffled = np.random.default_rng(0).permutation(values.ravel())
    if len(distinct) < 4 or _typical_move(values) < 0.5 * _typical_move(shuffled[:, None]):
        return width >= 8 and len(distinct) < 4 and not source.is_member
    # Measurements fill their range and crowd its middle. Codes recur, and leave holes.
    low, high = np.quantile(values, [0.05, 0.95])
    gaps = np.diff(distinct[(low <= distinct) & (distinct <= high)])
    recur = values.size >= 4 * len(distinct)
    if recur and len(gaps) > 2 and gaps.mean() > 2 and gaps.std() > 0.5 * gaps.mean():
        request.remark("whole numbers are read as tokens, as they recur; see `layout`", source.name)
        return True
    if width >= 8 and len(distinct) <= _MOST_CODES and not source.is_member:
        return True
    is_crowded = values.std() < 0.25 * np.ptp(values)
    if is_crowded or steps < 20 or len(distinct) > _MOST_CODES:
        return False
    raise InputError(
        f"{source.name} holds whole numbers that may be measurements, or codes of events; set "
        "`layout` to 'samples' or 'lines'"
    )


def _roughness(values: np.ndarray) -> float:
    steps = np.abs(np.diff(values, axis=0)) if values.ndim == 2 else np.empty(0)
    return float(steps[np.isfinite(steps)].mean()) if np.isfinite(steps).any() else np.nan


def _typical_move(values: np.ndarray) -> float:
    moves = np.abs(np.diff(values, axis=0))
    return float(np.median(moves[moves > 0])) if moves.any() else 0.0
