"""Symbol sequences laid out for the search."""

import numpy as np

from amsapr.data.sequences import NO_SYMBOL, Sequences
from amsapr.discrete import bitsets
from amsapr.rules.patterns import COMPLEMENT

MAX_ALPHABET = 64
_KEPT_FOR_FREQUENCY = 16
_BASE_SHARE = 0.85  # of all symbols, in one letter case
_DNA_SHARE = 0.98  # with N and the other letter case


class Corpus:
    """Packed cases, with their symbols renumbered by a short alphabet.

    Attributes:
        alphabet: The symbols that the search may use. A large vocabulary is cut to the most
            frequent and those whose presence says most about the label.
        ids: `[rows, slots]` indices into `alphabet`; `len(alphabet)` for any other symbol or none.
        case: `[rows]` each row's case.
        choices: The number of symbols that the alphabet was chosen from.
        is_dna: The alphabet is the four bases, so that reversing it gives their complements.
        anchors: For each end that positions count from, whether it is the last step. Cases of
            one length need only one.
        reach: The steps from an anchor within which a position can be named.
    """

    def __init__(self, data: Sequences, is_positive: np.ndarray) -> None:
        assert data.vocabulary is not None
        self.data = data
        self.cases = len(data)
        self.case = np.repeat(np.arange(self.cases), data.lengths)
        self.several = data.values.shape[1] > 1
        frequency = np.bincount(data.values[data.values != NO_SYMBOL])
        bases = [] if self.several else _bases(data.vocabulary, frequency)
        self.is_dna = bool(bases)
        kept = bases or self._shortlist(frequency, is_positive)
        self.alphabet = tuple(data.vocabulary[index] for index in kept)
        self.choices = len(bases) or max(int(np.count_nonzero(frequency)), 2)
        renumbered = np.full(len(data.vocabulary) + 1, len(kept), np.int16)
        renumbered[kept] = np.arange(len(kept))
        self.ids = renumbered[data.values]
        one_length = data.lengths.min() == data.lengths.max()
        self.anchors = (not self.is_dna,) if one_length else (True, False)
        self.reach = max(1, int(min(data.lengths.max(), 2 * data.lengths.mean() + 32)))

    def scatter(self, sets: int, which: np.ndarray, case: np.ndarray) -> np.ndarray:
        return bitsets.scatter(sets, which, case, self.cases)

    def rows_within(self, first: np.ndarray, stop: np.ndarray) -> np.ndarray:
        """`[rows]` bool, given a range of rows inside each case."""
        ends = self.data.starts + self.data.lengths
        first = np.minimum(first, ends)
        stop = np.minimum(np.maximum(stop, first), ends)
        runs = np.stack([first - self.data.starts, stop - first, ends - stop], axis=1)
        return np.repeat(np.tile([False, True, False], self.cases), runs.ravel())

    def columns(self, rows: np.ndarray, from_end: bool) -> np.ndarray:
        """Each row's step in a frame of `reach` steps at one end of its case, plus 1.

        Steps before the frame are 0, and those after it `reach + 1`.
        """
        case = self.case[rows]
        steps = rows - self.data.starts[case] + 1
        if from_end:
            steps += self.reach - self.data.lengths[case]
        return np.minimum(np.maximum(steps, 0), self.reach + 1)

    def step(self, column: int, from_end: bool) -> int:
        """A column of that frame, counted from 0, as a `Window` counts it."""
        return column - self.reach * from_end

    def _shortlist(self, frequency: np.ndarray, is_positive: np.ndarray) -> list[int]:
        seen = np.flatnonzero(frequency)
        if len(seen) <= MAX_ALPHABET:
            return seen.tolist()
        values = self.data.values
        pairs = (values.astype(np.int64) * self.cases + self.case[:, None])[values != NO_SYMBOL]
        symbol, case = np.divmod(np.unique(pairs), self.cases)
        merit = _association(
            np.bincount(symbol, is_positive[case]), np.bincount(symbol), is_positive
        )
        merit[np.argsort(-frequency, kind="stable")[:_KEPT_FOR_FREQUENCY]] = np.inf
        return sorted(seen[np.argsort(-merit[seen], kind="stable")[:MAX_ALPHABET]].tolist())


def _bases(vocabulary: tuple[str, ...], frequency: np.ndarray) -> list[int]:
    """The indices of A, C, G and T, if the text is DNA."""
    seen = {vocabulary[index]: index for index in np.flatnonzero(frequency).tolist()}
    for letters in ("ACGT", "acgt"):
        found = [seen[letter] for letter in letters if letter in seen]
        known = sum(frequency[index] for symbol, index in seen.items() if symbol in COMPLEMENT)
        if len(found) == 4 and frequency[found].sum() >= _BASE_SHARE * frequency.sum():
            return found if known >= _DNA_SHARE * frequency.sum() else []
    return []


def _association(positives: np.ndarray, cases: np.ndarray, is_positive: np.ndarray) -> np.ndarray:
    """The G statistic of each symbol's presence against the label, up to a constant."""
    absent, missed = len(is_positive) - cases, is_positive.sum() - positives

    def spread(counts: np.ndarray) -> np.ndarray:
        return counts * np.log(np.maximum(counts, 1))

    cells = (positives, cases - positives, missed, absent - missed)
    return sum(map(spread, cells)) - spread(cases) - spread(absent)
