"""A rule: the `or` of clauses, each the `and` of conditions."""

import itertools
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from amsapr.data.convert import as_sequences
from amsapr.data.sequences import Sequences
from amsapr.data.spans import Span
from amsapr.rules import export
from amsapr.rules.conditions import Clause, clause_text
from amsapr.rules.parser import parse

# Pieces that stay in the processor's cache, and bound the memory used.
_VALUES_AT_ONCE = 1 << 19
_STRINGS_AT_ONCE = 1 << 13
_ASCII = tuple(map(chr, range(128)))


@dataclass(frozen=True, repr=False)
class Rule:
    """`str(rule)` is the whole model: `Rule.parse` gives back an equal rule."""

    clauses: tuple[Clause, ...]

    @classmethod
    def parse(cls, text: str) -> "Rule":
        return cls(parse(text))

    @property
    def size(self) -> int:
        """Pattern positions other than wildcards, plus one for each other condition."""
        return sum(condition.size for clause in self.clauses for condition in clause)

    def matches(self, sequences: Any) -> np.ndarray:
        """`[cases]` bool: whether the rule calls each case positive."""
        return np.any(self.clause_matches(sequences), axis=0)

    def clause_matches(self, sequences: Any) -> np.ndarray:
        """`[clauses, cases]` bool."""
        return np.concatenate([self._fired(piece) for piece in _pieces(sequences)], axis=1)

    def locate(self, sequences: Any, strengths: Any = None) -> list[list[Span]]:
        """For each case, the stretches through which its clauses hold, clause by clause.

        Absence and length mark nothing. A span's strength is its clause's in `strengths`, or 1.
        """
        strengths = np.ones(len(self.clauses)) if strengths is None else strengths
        located: list[list[Span]] = []
        for piece in _pieces(sequences):
            found: list[list[Span]] = [[] for _ in range(len(piece))]
            for clause, fired, strength in zip(
                self.clauses, self._fired(piece), map(float, strengths), strict=True
            ):
                for spans in (condition.spans(piece) for condition in clause if fired.any()):
                    for case in np.flatnonzero(fired):
                        found[case] += [
                            Span(s.start, s.stop, strength, s.reason, s.channel)
                            for s in spans[case]
                        ]
            located += found
        return located

    def to_json(self) -> str:
        """The rule's text, size and structure."""
        clauses = export.plain(self.clauses)
        return json.dumps({"text": str(self), "size": self.size, "clauses": clauses})

    def to_regex(self) -> str:
        """A pattern with which `re.match` accepts the same strings; refused if there is none."""
        return export.regex(self.clauses)

    def __str__(self) -> str:
        several = len(self.clauses) > 1
        texts = [
            f"({clause_text(clause)})" if several and len(clause) > 1 else clause_text(clause)
            for clause in self.clauses
        ]
        gap = "\n" if several else " "
        return f"if {f'{gap}or '.join(texts) or 'false'}{gap}then class = 1 else class = 0"

    def __repr__(self) -> str:
        return f"Rule.parse({str(self)!r})"

    def _fired(self, piece: Sequences) -> np.ndarray:
        fired = np.ones((len(self.clauses), len(piece)), bool)
        for row, clause in zip(fired, self.clauses, strict=True):
            for condition in clause:
                row &= condition.holds(piece)
        return fired


def _pieces(sequences: Any) -> Iterator[Sequences]:
    """The cases in order, a few at a time, each piece packed."""
    if isinstance(sequences, list) and sequences and isinstance(sequences[0], str):
        for start in range(0, len(sequences), _STRINGS_AT_ONCE):
            piece = _ascii_piece(sequences[start : start + _STRINGS_AT_ONCE])
            if piece is None:
                yield from _packed_pieces(as_sequences(sequences)[start:])
                return
            yield piece
    else:
        yield from _packed_pieces(as_sequences(sequences))


def _ascii_piece(strings: list[str]) -> Sequences | None:
    """Bytes serve as symbol indices as they are, which saves most of the time of a match."""
    try:
        values = np.frombuffer("".join(strings).encode("ascii"), np.int8)
    except (TypeError, UnicodeEncodeError):
        return None
    lengths = np.fromiter(map(len, strings), np.int64, len(strings))
    return Sequences.packed(values[:, None], lengths, vocabulary=_ASCII)


def _packed_pieces(data: Sequences) -> Iterator[Sequences]:
    piece_of = np.cumsum(data.lengths) * data.values.shape[1] // _VALUES_AT_ONCE
    edges = [0, *(np.flatnonzero(np.diff(piece_of)) + 1).tolist(), len(data)]
    for start, stop in itertools.pairwise(edges):
        yield data[start:stop].compact()
