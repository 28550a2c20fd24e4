"""Letter case, which counts in new symbols only if it did in training."""

from dataclasses import replace
from typing import Any

import numpy as np

from amsapr.data.sequences import NO_SYMBOL, Sequences


def in_training_case(
    data: Sequences, vocabulary: tuple[str, ...] | None, read_options: dict[str, Any] | None
) -> Sequences:
    """`data` spelt as the model's `vocabulary` is, if the model or the data was read caseless."""
    policies = [(options or {}).get("keep_case") for options in (read_options, data.read_options)]
    if vocabulary is None or data.vocabulary is None or False not in policies:
        return data
    known = {symbol.upper(): symbol for symbol in reversed(vocabulary)}
    spelt = [known.get(symbol.upper(), symbol.upper()) for symbol in data.vocabulary]
    if spelt == list(data.vocabulary):
        return data
    symbols, codes = np.unique(spelt, return_inverse=True)
    recoded = np.append(codes, NO_SYMBOL).astype(data.values.dtype)
    return replace(data, values=recoded[data.values], vocabulary=tuple(symbols.tolist()))
