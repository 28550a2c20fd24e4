"""Properties of symbol sequences: which symbols they hold, how often, and in what order."""

from collections.abc import Iterator

import numpy as np

from amsapr.data.sequences import NO_SYMBOL, Sequences
from amsapr.report.findings.contrast import Measure, Sign
from amsapr.wording import percent

_MOST_COLUMNS = 2000


class Counts(Measure):
    """How often a case holds each of the commonest symbols."""

    family = "symbol"

    def __init__(self, data: Sequences) -> None:
        self.vocabulary = data.vocabulary or ()
        codes = [self.codes(np.asarray(case, np.int64)) for case in data]
        distinct, cases = np.unique(np.concatenate(list(map(np.unique, codes))), return_counts=True)
        self._kept = np.sort(distinct[np.argsort(-cases, kind="stable")[:_MOST_COLUMNS]])
        self.values = np.zeros((len(data), len(self._kept)), np.float32)
        for row, found in zip(self.values, codes, strict=True):
            np.add.at(row, np.searchsorted(self._kept, found[np.isin(found, self._kept)]), 1)

    def codes(self, case: np.ndarray) -> np.ndarray:
        return case[case != NO_SYMBOL]

    def subject(self, column: int) -> str:
        return f"“{self.vocabulary[self._kept[column]]}”"

    def words(self, sign: Sign) -> str:
        subject, limit = self.subject(sign.column), sign.threshold
        if limit <= 1:
            return f"there is {sign.either('at least one', 'no')} {subject}"
        bound = sign.either(f"at least {int(limit) + 1}", f"at most {int(np.ceil(limit)) - 1}")
        ours, theirs = sign.typical
        return f"the count of {subject} is {bound}: typically {ours:g} against {theirs:g}"


class Pairs(Counts):
    preference = -0.05

    def codes(self, case: np.ndarray) -> np.ndarray:
        steps = case[case[:, 0] != NO_SYMBOL, 0]
        return steps[:-1] * len(self.vocabulary) + steps[1:]

    def subject(self, column: int) -> str:
        first, second = divmod(self._kept[column], len(self.vocabulary))
        return f"“{self.vocabulary[first]}” straight before “{self.vocabulary[second]}”"


class Last(Counts):
    preference = -0.03

    def codes(self, case: np.ndarray) -> np.ndarray:
        return super().codes(case[-1:])

    def words(self, sign: Sign) -> str:
        return f"the last symbol {sign.either('is', 'is not')} {self.subject(sign.column)}"


class Shares(Counts):
    """The composition of sequences of letters."""

    def __init__(self, data: Sequences) -> None:
        super().__init__(data)
        self.values /= np.maximum(data.lengths, 1)[:, None]

    def name(self, column: int) -> str:
        return f"the share of {self.subject(column)}"

    def spelt(self, value: float) -> str:
        return percent(max(value, 0))

    def words(self, sign: Sign) -> str:
        return f"{self.name(sign.column)} is {sign.either('high', 'low')}: {sign.figures}"


def measures_of_symbols(data: Sequences, *, are_letters: bool) -> Iterator[Measure]:
    kinds = (Shares,) if are_letters else (Counts, Pairs, Last)
    measures = (kind(data) for kind in kinds)
    return (measure for measure in measures if measure.values.size)
