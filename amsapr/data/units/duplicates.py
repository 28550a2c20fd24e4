"""Equal cases: copies, unless they are plain enough to recur in unrelated groups by nature."""

from dataclasses import replace

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.data.units.background import Background
from amsapr.data.units.blocks import are_enough
from amsapr.data.units.links import joined, links_of

_STEPS = 256
_FEWEST_VALUES = 8


def duplicates(
    data: Sequences, y: np.ndarray, content: np.ndarray, group: np.ndarray
) -> np.ndarray:
    """`[links, 2]` between cases of equal `content`.

    A common log line or a flat clip may tie every group to the next. Then only cases too intricate
    to be equal by chance are linked.
    """
    links = links_of(content)
    is_grouped = group.max() + 1 < len(group)
    if not (is_grouped and are_enough(group, y)) or are_enough(joined(group, links), y):
        return links
    shared = np.unique(links[group[links[:, 0]] != group[links[:, 1]], 0])
    openings = replace(data, lengths=np.minimum(data.lengths, _STEPS))[shared]
    if data.is_symbolic:
        background = Background.of(data, y)
        bits = [-np.log2(background.chances(case.T[:1])).sum() for case in openings]
        is_intricate = np.greater(bits, background.bits_needed(len(data) ** 2))
    else:
        is_intricate = np.array([len(np.unique(case)) >= _FEWEST_VALUES for case in openings])
    return links[np.isin(links[:, 0], shared[is_intricate])]
