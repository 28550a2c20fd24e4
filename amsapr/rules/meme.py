"""Motifs in the MEME suite's minimal text format, which Tomtom, FIMO and others read."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from amsapr.data.dna import BASES
from amsapr.data.proteins import AMINO_ACIDS
from amsapr.data.sequences import Sequences
from amsapr.errors import InputError
from amsapr.rules.chains import InChain
from amsapr.rules.conditions import Count, Found, Window
from amsapr.rules.parser import Label
from amsapr.rules.patterns import Pattern
from amsapr.rules.pieces import pieces
from amsapr.rules.rule import Rule

_FEWEST_LETTERS = 2
_BEST_ODDS = 20.0
_FOREIGN = set("BJOUXZ*-.")  # ambiguity letters, rare residues and gaps


class Motif(NamedTuple):
    """`weights` is `[width, alphabet]`, in any scale; `sites` is 0 if they were not counted."""

    outcome: Label
    weights: np.ndarray
    sites: int = 0


def alphabet_for(vocabulary: Sequence[str] | None) -> str:
    letters = {symbol.upper() for symbol in vocabulary or ()}
    if letters and letters <= set("ACGTNRYSWKMBDHV-."):
        return BASES
    if letters and letters <= set(AMINO_ACIDS) | _FOREIGN:
        return AMINO_ACIDS
    raise InputError(
        "the MEME format holds motifs of DNA or proteins, and this model is of neither"
    )


def motifs_of(rule: Rule, alphabet: str, data: Sequences | None = None) -> list[Motif]:
    """Each pattern that a clause asks for. With `data`, the letters are counted at its sites."""
    motifs = []
    for outcome, chain, pattern, window in dict.fromkeys(_patterns(rule)):
        if data is None:
            motifs.append(Motif(outcome, _allowed(pattern, alphabet)))
        else:
            cases = data if chain is None else data.chain(chain)
            counts = sum(_counted(pattern, window, alphabet, piece) for piece in pieces(cases))
            motifs.append(Motif(outcome, np.asarray(counts), int(np.sum(counts, axis=1).max())))
    return [motif for motif in motifs if motif.weights.any()]


def text(motifs: Sequence[Motif], alphabet: str) -> str:
    if not motifs:
        raise InputError("the model has no motif to write")
    lines = ["MEME version 4", "", f"ALPHABET= {alphabet}", ""]
    lines += ["strands: + -", ""] * (alphabet == BASES)
    for number, (outcome, weights, sites) in enumerate(motifs, 1):
        weights = weights + 1e-9
        shares = weights / weights.sum(axis=1, keepdims=True)
        blank = "N" if alphabet == BASES else "X"
        consensus = "".join(alphabet[row.argmax()] if row.max() > 0.4 else blank for row in shares)
        name = "".join(c if c.isascii() and c.isalnum() else "_" for c in str(outcome))
        size = f"alength= {len(alphabet)} w= {len(shares)}" + f" nsites= {sites}" * bool(sites)
        lines += [f"MOTIF {number}-{consensus} class_{name}", f"letter-probability matrix: {size}"]
        lines += [*(" ".join(f"{share:.6f}" for share in row) for row in shares), ""]
    return "\n".join(lines)


def _patterns(rule: Rule) -> Iterator[tuple[Label, str | None, Pattern, Window]]:
    for outcome, clause in zip(rule.outcomes, rule.clauses, strict=True):
        for condition in clause:
            chain = condition.chain if isinstance(condition, InChain) else None
            match condition.condition if isinstance(condition, InChain) else condition:
                case Found(events, window):
                    asked = events
                case Count(event, low, _, window) if low:
                    asked = (event,)
                case _:
                    continue
            for pattern in asked:
                if isinstance(pattern, Pattern) and pattern.size >= _FEWEST_LETTERS:
                    yield outcome, chain, pattern, window


def _allowed(pattern: Pattern, alphabet: str) -> np.ndarray:
    """An element's letters share its column evenly, less half the share of mismatches allowed.

    Points are read as log-odds, with the most that a letter earns making it 20 times likelier.
    """
    weights = np.full((pattern.span, len(alphabet)), 1 / len(alphabet))
    slack = pattern.mismatches / pattern.size / 2
    most = max(element.points for element in pattern.elements)
    for offset, symbols, negated, points in pattern.elements:
        fits = np.isin(list(alphabet), [symbol.upper() for symbol in symbols]) != negated
        if pattern.least_points:
            weights[offset, fits] *= _BEST_ODDS ** (points / most)
        else:
            shares = (1 - slack) / max(fits.sum(), 1), slack / max((~fits).sum(), 1)
            weights[offset] = np.where(fits, *shares)
    return weights


def _counted(pattern: Pattern, window: Window, alphabet: str, piece: Sequences) -> np.ndarray:
    """`[width, alphabet]` the letters at the pattern's sites, read on the pattern's own strand."""
    index = {letter: place for place, letter in enumerate(alphabet)}
    code = np.array([*(index.get(symbol.upper(), -1) for symbol in piece.vocabulary or ()), -1])
    first, stop = (np.repeat(edge, piece.lengths) for edge in window.rows(piece))
    counts, rows = np.zeros((pattern.span, len(alphabet))), np.arange(len(piece.values))
    is_free = (rows >= first) & (rows + pattern.span <= stop)
    for is_reversed, strand in enumerate(pattern.strands()):
        is_site = strand.starts(piece) & is_free
        letters = code[piece.values[rows[is_site, None] + np.arange(pattern.span), 0]]
        seen = (letters[:, :, None] == np.arange(len(alphabet))).sum(axis=0)
        counts += seen[::-1, ::-1] if is_reversed else seen
        is_free &= ~is_site
    return counts
