"""Symbol sequences laid out for the search."""

import functools
import weakref
from collections.abc import Callable, Hashable
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np

from amsapr.data.dna import is_dna
from amsapr.data.proteins import AMINO_ACIDS
from amsapr.data.sequences import NO_SYMBOL, Sequences
from amsapr.learners.rules.search import bitsets
from amsapr.rules.named_sets import AMINO_ACID_CLASSES

MAX_ALPHABET = 64
_MAX_REACH = 1024
_REMEMBERED = 64
_KEPT_FOR_FREQUENCY = 16
_ONE_CASE = 0.9
_FEWEST_RESIDUES, _RESIDUE_SHARE = 17, 0.97

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Corpus:
    """Packed cases, with their symbols renumbered by a short alphabet.

    Attributes:
        alphabet: The symbols that the search may use. A large vocabulary is cut to the most
            frequent and those whose presence says most about the label.
        ids: `[rows, slots]` indices into `alphabet`; `len(alphabet)` for any other symbol or none.
        case: `[rows]` each row's case.
        whole: Each case's first row, and the row after its last.
        choices: The number of symbols that the alphabet was chosen from.
        is_letters: Every symbol is one character, as in a string.
        is_dna: The alphabet is the four bases, so that reversing it gives their complements.
        classes: The amino-acid classes if the cases are proteins, else none.
        anchors: For each end that positions count from, whether it is the last step. Cases of
            one length need only one.
        reach: The steps from an anchor within which a position can be named.
    """

    def __init__(self, data: Sequences, sides: np.ndarray | None = None) -> None:
        """`sides` is `[2, cases]` bool: the positives and the negatives whose labels are known."""
        assert data.vocabulary is not None
        self.data = data
        self.cases = len(data)
        self.case = data.row_cases()
        self.whole = (data.starts, data.starts + data.lengths)
        self.memory: dict[Hashable, Callable[..., Any]] = {}
        self.several = data.values.shape[1] > 1
        frequency = np.bincount(data.values[data.values != NO_SYMBOL])
        bases = _bases(data.vocabulary, frequency) if is_dna(data) else []
        self.is_dna = bool(bases)
        kept = bases or self._shortlist(frequency, sides)
        self.alphabet = tuple(data.vocabulary[index] for index in kept)
        self.is_letters = all(len(symbol) == 1 for symbol in self.alphabet)
        self.choices = len(bases) or max(int(np.count_nonzero(frequency)), 2)
        self.classes = _amino_acid_classes(data.vocabulary, frequency)
        self.is_molecular = self.is_dna or bool(self.classes)
        renumbered = np.full(len(data.vocabulary) + 1, len(kept), np.int16)
        renumbered[kept] = np.arange(len(kept))
        self.ids = renumbered[data.values]
        one_length = data.lengths.min() == data.lengths.max() <= _MAX_REACH
        self.anchors = (not self.is_dna,) if one_length else (True, False)
        self.reach = max(1, int(min(data.lengths.max(), 2 * data.lengths.mean() + 32, _MAX_REACH)))

    def scatter(self, sets: int, which: np.ndarray, case: np.ndarray) -> np.ndarray:
        return bitsets.scatter(sets, which, case, self.cases)

    def within(self, flags: np.ndarray, first: np.ndarray, stop: np.ndarray) -> np.ndarray:
        """The flagged rows that lie in their case's range `first:stop`."""
        widths = np.maximum(stop - first, 0)
        if widths.sum() < np.count_nonzero(flags):
            rows = np.repeat(first - np.cumsum(widths) + widths, widths) + np.arange(widths.sum())
            return rows[flags[rows]]
        rows = np.flatnonzero(flags)
        case = self.case[rows]
        return rows[(rows >= first[case]) & (rows < stop[case])]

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

    def _shortlist(self, frequency: np.ndarray, sides: np.ndarray | None) -> list[int]:
        seen = np.flatnonzero(frequency)
        commonest = seen[np.argsort(-frequency[seen], kind="stable")]
        if len(seen) <= MAX_ALPHABET or sides is None:
            return sorted(commonest[:MAX_ALPHABET].tolist())
        values = self.data.values
        pairs = (values.astype(np.int64) * self.cases + self.case[:, None])[values != NO_SYMBOL]
        symbol, case = np.divmod(np.unique(pairs), self.cases)
        having = np.stack([np.bincount(symbol, side[case]) for side in sides])
        merit = _association(having, sides.sum(axis=1, keepdims=True) - having)
        merit[commonest[:_KEPT_FOR_FREQUENCY]] = np.inf
        return sorted(seen[np.argsort(-merit[seen], kind="stable")[:MAX_ALPHABET]].tolist())


def per_corpus(
    function: Callable[Concatenate[Corpus, Arguments], Result],
) -> Callable[Concatenate[Corpus, Arguments], Result]:
    """Remembers recent results, for as long as the corpus lives."""

    def remembering(corpus: Corpus, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        if function not in corpus.memory:
            bound = functools.partial(function, weakref.proxy(corpus))
            corpus.memory[function] = functools.lru_cache(_REMEMBERED)(bound)
        return corpus.memory[function](*args, **kwargs)

    return remembering


def _bases(vocabulary: tuple[str, ...], frequency: np.ndarray) -> list[int]:
    """The indices of A, C, G and T, if DNA is written in one letter case."""
    seen = {vocabulary[index]: index for index in np.flatnonzero(frequency).tolist()}
    for letters in ("ACGT", "acgt"):
        found = [seen[letter] for letter in letters if letter in seen]
        if len(found) == 4 and frequency[found].sum() >= _ONE_CASE * frequency.sum():
            return found
    return []


def _amino_acid_classes(
    vocabulary: tuple[str, ...], frequency: np.ndarray
) -> list[tuple[str, ...]]:
    counts = [
        n for symbol, n in zip(vocabulary, frequency, strict=False) if symbol in set(AMINO_ACIDS)
    ]
    is_protein = (
        np.count_nonzero(counts) >= _FEWEST_RESIDUES
        and sum(counts) >= _RESIDUE_SHARE * frequency.sum()
    )
    return [tuple(letters) for letters in AMINO_ACID_CLASSES.values()] if is_protein else []


def _association(having: np.ndarray, lacking: np.ndarray) -> np.ndarray:
    """The G statistic of each symbol, up to a constant, from `[classes, symbols]` counts."""

    def spread(counts: np.ndarray) -> np.ndarray:
        return counts * np.log(np.maximum(counts, 1))

    cells = (spread(having) + spread(lacking)).sum(axis=0)
    return cells - spread(having.sum(axis=0)) - spread(lacking.sum(axis=0))
