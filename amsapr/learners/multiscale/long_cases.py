"""The windows in which `pyramid.apply` scores a long case, cut on the host."""

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.data.windows import cut_windows
from amsapr.pyramid.windows import longest_whole


def as_windows(data: Sequences, longest: int) -> tuple[Sequences, np.ndarray, np.ndarray]:
    """The windows, each one's case, and its first step. Other cases are one window each."""
    # A window of a case with chains would hold only some of them.
    is_cut = (data.lengths > longest_whole(longest)) & (data.chains is None)
    sizes = np.where(is_cut, longest, data.lengths)
    return cut_windows(data, sizes, np.maximum(sizes, 1) / 2, ending="spread")
