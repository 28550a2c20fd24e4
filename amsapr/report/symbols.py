"""The single symbols that one set of cases uses more, or less, than another."""

from dataclasses import replace

import numpy as np

from amsapr.data.sequences import NO_SYMBOL, Sequences
from amsapr.report.shared import Shared, SymbolUse
from amsapr.report.words import percent

_SHOWN, _STANDARD_ERRORS = 8, 3


def symbol_counts(data: Sequences) -> np.ndarray:
    """`[cases, symbols]`."""
    size = len(data.vocabulary or ())
    return np.stack([np.bincount(c[c != NO_SYMBOL], minlength=size).astype("i4") for c in data])


def with_symbols(
    shared: Shared, first: Sequences, second: Sequences, sides: tuple[str, str]
) -> Shared:
    """Adds the symbols whose counts differ by more than chance."""
    ours, theirs = symbol_counts(first), symbol_counts(second)
    error = np.sqrt(ours.var(axis=0) / len(ours) + theirs.var(axis=0) / len(theirs))
    clarity = np.abs(ours.mean(axis=0) - theirs.mean(axis=0)) / (error + 0.01)
    uses = [
        SymbolUse(
            (first.vocabulary or ())[symbol],
            ((ours[:, symbol] > 0).mean(), (theirs[:, symbol] > 0).mean()),
            (ours[:, symbol].mean(), theirs[:, symbol].mean()),
        )
        for symbol in np.argsort(-clarity)[:_SHOWN]
        if clarity[symbol] > _STANDARD_ERRORS
    ]
    if not uses:
        return shared
    return replace(shared, finding=_sentence(uses[0], *sides), symbols=uses, sides=sides)


def _sentence(use: SymbolUse, first: str, second: str) -> str:
    if abs(use.present[0] - use.present[1]) > 0.2:
        ours, theirs = map(percent, use.present)
        difference = f"it is in {ours} of the {first} cases and {theirs} of the {second} ones"
    else:
        ours, theirs = (f"{count:.1f}" for count in use.mean_count)
        difference = f"on average {first} cases have {ours} and {second} ones {theirs}"
    return f"Of single symbols, “{use.symbol}” differs most: {difference}."
