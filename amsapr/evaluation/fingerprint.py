"""Knows training cases when it meets them again, without being able to give one back.

A checksum gives a case away if all possible cases can be tried, as short strings can. So a saved
fingerprint holds nothing of single cases unless they open with a run of many distinct numbers.
"""

import hashlib
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from amsapr.data.digests import digests
from amsapr.data.numbering import numbered
from amsapr.data.sequences import Sequences
from amsapr.data.windows import cut_windows
from amsapr.data.words import Lookup, batches, places, scrambled, word_hashes

_RUN, _DISTINCT = 32, 24
_VALUES_AT_ONCE = 1 << 20
_WITHHELD = 0


class Match(NamedTuple):
    """`[cases]` each. A case may be neither seen nor new, if the fingerprint cannot tell.

    Attributes:
        rows: The case's place among the training cases, or -1.
        is_seen: It is a training case, or shares samples or a recording with one.
        is_new: It was not trained on.
    """

    rows: np.ndarray
    is_seen: np.ndarray
    is_new: np.ndarray


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """Checksums of the training data.

    Attributes:
        whole: Of all the cases, in order.
        digests: `[cases]` of each case, or zero where it is withheld.
        is_safe: `[cases]`, true where the digest may be saved.
        marks: Sorted hashes of the safe cases' opening runs, which any other cut also holds.
    """

    whole: str
    digests: np.ndarray
    is_safe: np.ndarray
    marks: np.ndarray

    @classmethod
    def of(cls, data: Sequences) -> "Fingerprint":
        own, (marks, is_varied) = digests(data), _openings(data)
        return cls(
            _whole(own), own, is_varied & (data.lengths >= _RUN), np.unique(marks[is_varied])
        )

    @classmethod
    def of_digests(cls, own: np.ndarray) -> "Fingerprint":
        return cls(_whole(own), own, np.zeros(len(own), bool), np.empty(0, np.uint64))

    def match(self, data: Sequences) -> Match:
        """`data` may be cases, windows or whole recordings, with the training channels."""
        own = digests(data)
        if _whole(own) == self.whole:
            return Match(np.arange(len(own)), np.ones(len(own), bool), np.zeros(len(own), bool))
        order = np.argsort(self.digests)
        twin = order[np.searchsorted(self.digests[order], own).clip(max=len(order) - 1)]
        rows = np.where(self.digests[twin] == own, twin, -1)
        is_seen = (rows >= 0) | self._holds_mark(data)
        if data.windowed:
            source = np.zeros_like(rows) if data.sources is None else numbered(data.sources)
            is_seen = np.isin(source, source[is_seen])
        elif (self.digests != _WITHHELD).all():
            return Match(rows, is_seen, ~is_seen)
        # Had such a case been trained on, it would have left a mark.
        would_show = _openings(data)[1] & (data.lengths >= _RUN) & (self.is_safe.mean() > 0.5)
        return Match(rows, is_seen, would_show & ~is_seen)

    def _holds_mark(self, data: Sequences) -> np.ndarray:
        found = np.zeros(len(data), bool)
        if data.is_symbolic or not len(self.marks):
            return found
        steps, marks = max(_VALUES_AT_ONCE // data.values.shape[1], 2 * _RUN), Lookup(self.marks)
        pieces, owner, _ = cut_windows(data, steps, steps - _RUN)
        for batch in batches(pieces, steps):
            place, piece, _ = places(pieces[batch], _RUN)
            hashes = word_hashes(_codes(data.values[pieces[batch].rows()]), _RUN)
            found[owner[batch[piece[marks.find(hashes[place])[0]]]]] = True
        return found

    def dump(self) -> dict[str, Any]:
        kept = np.where(self.is_safe, self.digests, _WITHHELD)
        return {"whole": self.whole, "digests": kept.tolist(), "marks": self.marks.tolist()}

    @classmethod
    def restore(cls, saved: dict[str, Any]) -> "Fingerprint":
        kept, marks = np.array(saved["digests"], np.int64), np.array(saved["marks"], np.uint64)
        return cls(saved["whole"], kept, kept != _WITHHELD, marks)


def _whole(own: np.ndarray) -> str:
    return hashlib.sha256(own.astype("<i8").tobytes()).hexdigest()[:16]


def _codes(rows: np.ndarray) -> np.ndarray:
    """One number for each row of `[..., channels]`, whatever the channels' order."""
    bits = np.nan_to_num(rows.astype(np.float64)).view(np.uint64)
    return scrambled(bits).sum(axis=-1)


def _openings(data: Sequences) -> tuple[np.ndarray, np.ndarray]:
    """The hash of each case's first samples, and whether they are too varied to be guessed."""
    hashes, is_varied = np.zeros(len(data), np.uint64), np.zeros(len(data), bool)
    if data.is_symbolic:
        return hashes, is_varied
    # A short window's run goes on into its recording.
    room = len(data.values) - data.starts if data.windowed else data.lengths
    cases = np.flatnonzero(room >= _RUN)
    runs = replace(data[cases], lengths=np.full(len(cases), _RUN))
    for batch in batches(runs, _VALUES_AT_ONCE // data.values.shape[1] + 1):
        codes = _codes(data.values[runs[batch].rows()]).reshape(-1, _RUN)
        hashes[cases[batch]] = word_hashes(codes, _RUN)[:, 0]
        is_varied[cases[batch]] = np.count_nonzero(np.diff(np.sort(codes)), axis=1) >= _DISTINCT
    return hashes, is_varied
