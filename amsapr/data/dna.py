"""Whether symbols are DNA, in which a word may be read on either strand."""

import numpy as np

from amsapr.data.sequences import Sequences

BASES = "ACGT"
COMPLEMENT = dict(zip("ACGTNacgtn", "TGCANtgcan", strict=True))
_LEAST_SHARE = 0.95  # leaves room for ambiguity letters; no set of peptides comes near it


def is_dna(data: Sequences) -> bool:
    """All four bases occur, one symbol to a step, and little else does."""
    sample = data[:: 1 + len(data) // 1000]
    if data.vocabulary is None or data.values.shape[1] != 1:
        return False
    ids = sample.values[sample.rows(), 0]
    counts = np.bincount(ids[ids >= 0], minlength=len(data.vocabulary))
    seen = {symbol: count for symbol, count in zip(data.vocabulary, counts, strict=True) if count}
    bases = sum(int(count) for symbol, count in seen.items() if symbol in COMPLEMENT)
    return set(BASES) <= set(map(str.upper, seen)) and bases >= _LEAST_SHARE * len(ids)
