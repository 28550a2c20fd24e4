"""Sets of cases few enough to solve the head on exactly."""

import numpy as np


def shards(y: np.ndarray, size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Random sets of at most `size` cases that cover all.

    A rare class recurs in every set, up to half of an even share.
    """
    counts = np.bincount(y)
    least = np.minimum(counts, max(1, size // (2 * len(counts))))
    number = -(-len(y) // size)
    while (each := np.maximum(least, -(-counts // number))).sum() > size:
        number += 1
    parts = [
        np.resize(rng.permutation(np.flatnonzero(y == k)), (number, count))
        for k, count in enumerate(each)
    ]
    return list(np.sort(np.hstack(parts), axis=1))
