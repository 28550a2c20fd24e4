"""Cutting cases into windows on the host. No values are copied."""

from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from amsapr.data.sequences import Sequences

Ending = Literal["drop", "cover", "spread"]


def window_places(
    lengths: np.ndarray, window: ArrayLike, stride: ArrayLike, *, ending: Ending = "cover"
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each window's case, its first step in that case, and its length, in order.

    Args:
        lengths: `[cases]`.
        window: One length, or one for each case.
        stride: Likewise. With "spread" it is the longest step, and may be a fraction.
        ending: What becomes of the steps after the last full stride. "drop" leaves them out, and
            with them any case shorter than a window. "cover" adds a window that ends with the
            case, and "spread" evens out the steps instead; both keep a short case whole.
    """
    sizes = np.minimum(lengths, window)
    room = lengths - sizes
    strides = np.broadcast_to(stride, room.shape)
    if ending == "drop":
        counts = np.where(sizes == window, room // strides + 1, 0)
    else:
        counts = (-(-room // strides)).astype(np.int64) + 1
    case = np.repeat(np.arange(len(lengths)), counts)
    index = np.arange(len(case)) - (np.cumsum(counts) - counts)[case]
    if ending == "spread":
        return case, index * room[case] // np.maximum(counts - 1, 1)[case], sizes[case]
    return case, np.minimum(index * strides[case], room[case]), sizes[case]


def cut_windows(
    data: Sequences, window: ArrayLike, stride: ArrayLike, *, ending: Ending = "cover"
) -> tuple[Sequences, np.ndarray, np.ndarray]:
    """The windows, each with its case's details; then each one's case and first step in it."""
    case, offsets, lengths = window_places(data.lengths, window, stride, ending=ending)
    return replace(data[case], starts=data.starts[case] + offsets, lengths=lengths), case, offsets
