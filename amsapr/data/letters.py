"""Letter case, which counts in new symbols only if it did in training."""

from dataclasses import replace

import numpy as np

from amsapr.data.proteins import AMINO_ACIDS
from amsapr.data.sequences import NO_SYMBOL, Sequences

_NUCLEOTIDES = set("ACGTUNRYSWKMBDHV-")
_FEWEST_AMINO_ACIDS = 15


def ignores_case(data: Sequences) -> bool:
    """As the reader decided; for strings from Python, if they are DNA or protein in one case."""
    if (keep_case := (data.read_options or {}).get("keep_case")) is not None:
        return not keep_case
    text = "".join(data.vocabulary or ())
    if len(text) != len(data.vocabulary or ()) or not (text.isupper() or text.islower()):
        return False
    letters = set(text.upper())
    is_nucleic = set("ACG") < letters <= _NUCLEOTIDES
    return is_nucleic or len(letters & set(AMINO_ACIDS)) >= _FEWEST_AMINO_ACIDS


def in_case_of(vocabulary: tuple[str, ...], data: Sequences) -> Sequences:
    """`data` with its symbols in the letter case that they have in `vocabulary`."""
    known = {symbol.upper(): symbol for symbol in reversed(vocabulary)}
    spelt = tuple(known.get(symbol.upper(), symbol.upper()) for symbol in data.vocabulary or ())
    if spelt == data.vocabulary:
        return data
    symbols, codes = np.unique(spelt, return_inverse=True)
    recoded = np.append(codes, NO_SYMBOL).astype(data.values.dtype)
    return replace(data, values=recoded[data.values], vocabulary=tuple(symbols.tolist()))
