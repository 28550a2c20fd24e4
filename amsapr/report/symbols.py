"""The single symbols that flagged cases use more, or less, than ordinary ones."""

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


def with_symbol_uses(shared: Shared, flagged: Sequences, ordinary: Sequences) -> Shared:
    """Where there is no logo, adds the symbols whose counts differ by more than chance."""
    if shared.charts:
        return shared
    ours, theirs = symbol_counts(flagged), symbol_counts(ordinary)
    error = np.sqrt(ours.var(axis=0) / len(ours) + theirs.var(axis=0) / len(theirs))
    clarity = np.abs(ours.mean(axis=0) - theirs.mean(axis=0)) / (error + 0.01)
    uses = [
        SymbolUse(
            (flagged.vocabulary or ())[symbol],
            ((ours[:, symbol] > 0).mean(), (theirs[:, symbol] > 0).mean()),
            (ours[:, symbol].mean(), theirs[:, symbol].mean()),
        )
        for symbol in np.argsort(-clarity)[:_SHOWN]
        if clarity[symbol] > _STANDARD_ERRORS
    ]
    return replace(shared, finding=_sentence(uses[0]), symbols=uses) if uses else shared


def _sentence(use: SymbolUse) -> str:
    if abs(use.present[0] - use.present[1]) > 0.3:
        ours, theirs = map(percent, use.present)
        difference = f"it is in {ours} of the flagged cases and {theirs} of the ordinary ones"
    else:
        ours, theirs = (f"{count:.1f}" for count in use.mean_count)
        difference = f"on average a flagged case has {ours} and an ordinary one {theirs}"
    return f"Of single symbols, “{use.symbol}” differs most: {difference}."
