"""The conditions on an event log: those on its symbols, and those on its attributes and times."""

import copy
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from amsapr.data.clock import time_unit
from amsapr.data.sequences import Sequences
from amsapr.learners.rules.search import bitsets
from amsapr.learners.rules.search.score import LabelCode
from amsapr.learners.rules.search.space import Candidates, exactly
from amsapr.learners.rules.search.symbols import SymbolSpace, costs
from amsapr.learners.rules.search.symbols.sites import single
from amsapr.rules import Clause, Condition, Found, Not, Pattern, Window, logs
from amsapr.rules.logs import Attribute, Elapsed, Timed, Where
from amsapr.rules.signals import Amount

_KIND_BITS, _DIGIT_BITS = 4.0, 3.0
_SEED_LEVELS, _EDIT_LEVELS = 6, 60
_MOST_DIGITS = 4
_MOST_VALUES = 32  # of an attribute that holds text
_MOST_SYMBOLS, _MOST_ATTRIBUTES = 24, 16  # in the seeds on events
_FEWEST_CASES = 5


class LogSpace(SymbolSpace):
    """Thresholds are round numbers, and each further digit costs more."""

    @staticmethod
    def suits(data: Sequences) -> bool:
        return bool(data.times is not None or data.case_attributes or data.step_attributes)

    def __init__(self, data: Sequences) -> None:
        super().__init__(data)
        self._own_seeds = [
            Candidates.joined(family)
            for families in (self._on_cases(), self._on_events(), self._on_gaps())
            if (family := [candidates for candidates in families if len(candidates.costs)])
        ]

    def narrowed(self, code: LabelCode) -> "LogSpace":
        if (symbols := super().narrowed(code)) is self:
            return self
        space = copy.copy(self)
        space.corpus = symbols.corpus
        return space

    def cost(self, condition: Condition) -> float:
        match condition:
            case Attribute():
                return _KIND_BITS + _test_bits(condition, self.data.case_attributes)
            case Where(pattern, test):
                own = _KIND_BITS + _test_bits(test, self.data.step_attributes)
                return own + costs.pattern_cost(self.corpus, pattern)
            case Elapsed(_, limit):
                return _KIND_BITS + _number_bits(limit.number)
            case Timed(chain, _, limit):
                return _KIND_BITS + _number_bits(limit.number) + super().cost(Found(chain))
        return super().cost(condition)

    def seeds(self) -> list[Candidates]:
        return [*super().seeds(), *self._own_seeds]

    def edits(self, condition: Condition) -> list[Candidates]:
        match condition:
            case Attribute(name):
                return [*self._case_tests(name, _EDIT_LEVELS), *exactly(self, _nudged(condition))]
            case Elapsed():
                return [self._elapsed(_EDIT_LEVELS)]
            case Where(pattern, test):
                tests = self._event_tests(pattern, test.name, _EDIT_LEVELS)
                near = (Where(pattern, other) for other in _nudged(test))
                return [*tests, *exactly(self, [Found((pattern,)), *near])]
            case Timed(chain):
                return [*self._gaps(chain, _EDIT_LEVELS), *exactly(self, [Found(chain)])]
            case Found(events, window) if window == Window():
                chain = costs.patterns(condition)
                more = self._gaps(chain, _SEED_LEVELS) if len(events) > 1 else ()
                return [*super().edits(condition), *more]
        return super().edits(condition)

    def quantities(self) -> list[Condition]:
        found = super().quantities()
        for name, values in (self.data.case_attributes or {}).items():
            if values.dtype.kind == "f":
                levels = _round_levels(values, 1)
                found += [Attribute(name, sign, level) for sign in ">≤" for level in levels]
        if self.data.times is not None:
            limits = _round_times(logs.durations(self.data), 1)
            found += [Elapsed(sign, limit) for sign in ">≤" for limit in limits]
        return found

    def finish(self, rule: Sequence[Clause], code: LabelCode) -> tuple[Clause, ...]:
        return tuple(tuple(map(self._affirmed, clause)) for clause in super().finish(rule, code))

    def _affirmed(self, condition: Condition) -> Condition:
        """`not x > 3` becomes `x ≤ 3`, where no case lacks `x`."""
        match condition:
            case Not(Attribute(comparison=">" | "≤") | Elapsed() as inner):
                turned = replace(inner, comparison="≤" if inner.comparison == ">" else ">")
                if np.array_equal(self.holds(turned), self.holds(condition)):
                    return turned
        return condition

    def _on_cases(self) -> Iterator[Candidates]:
        for name in self.data.case_attributes or ():
            yield from self._case_tests(name, 4 * _SEED_LEVELS)
        if self.data.times is not None:
            yield self._elapsed(4 * _SEED_LEVELS)

    def _on_events(self) -> Iterator[Candidates]:
        names = list(self.data.step_attributes or ())[:_MOST_ATTRIBUTES]
        for pattern, name in itertools.product(self._commonest(), names):
            yield from self._event_tests(pattern, name, _SEED_LEVELS)

    def _on_gaps(self) -> Iterator[Candidates]:
        for pair in itertools.product(self._commonest(), repeat=2):
            yield from self._gaps(pair, _SEED_LEVELS)

    def _commonest(self) -> list[Pattern]:
        alphabet = self.corpus.alphabet
        counts = np.bincount(self.corpus.ids.ravel(), minlength=len(alphabet))[: len(alphabet)]
        return [single(alphabet[i]) for i in np.argsort(-counts, kind="stable")[:_MOST_SYMBOLS]]

    def _case_tests(self, name: str, count: int) -> Iterator[Candidates]:
        values = (self.data.case_attributes or {})[name]
        return self._tests(name, values, np.arange(len(values)), count, lambda test: test)

    def _event_tests(self, pattern: Pattern, name: str, count: int) -> Iterator[Candidates]:
        rows = logs.occurrences(pattern, self.data)
        values = (self.data.step_attributes or {})[name][rows]
        return self._tests(name, values, self.corpus.case[rows], count, partial(Where, pattern))

    def _tests(
        self,
        name: str,
        values: np.ndarray,
        case: np.ndarray,
        count: int,
        wrap: Callable[[Attribute], Condition],
    ) -> Iterator[Candidates]:
        """That some value of a case passes a test, given each value's `case`."""
        if values.dtype.kind == "f":
            levels = _round_levels(values, count)
            tests = [Attribute(name, sign, level) for sign in ">≤" for level in levels]
        else:
            tests = [Attribute(name, "=", text) for text in _common_texts(values)]
        if tests:
            which, place = np.nonzero([test.met_by(values) for test in tests])
            bits = self.corpus.scatter(len(tests), which, case[place])
            yield Candidates.listed(list(map(wrap, tests)), bits, self.cost)

    def _elapsed(self, count: int) -> Candidates:
        taken = logs.durations(self.data)
        limits = _round_times(taken, count)
        holds = taken[None, :] > np.array(list(map(logs.in_seconds, limits)))[:, None]
        return Candidates.listed([Elapsed(">", t) for t in limits], bitsets.pack(holds), self.cost)

    def _gaps(self, chain: tuple[Pattern, ...], count: int) -> Iterator[Candidates]:
        if self.data.times is None:
            return
        quickest, slowest = logs.extreme_times(chain, self.data)
        for is_within, taken in ((True, quickest), (False, slowest)):
            if np.isfinite(taken).sum() >= _FEWEST_CASES:
                limits = _round_times(taken, count)
                seconds = np.array(list(map(logs.in_seconds, limits)))[:, None]
                holds = taken[None, :] <= seconds if is_within else taken[None, :] > seconds
                timed = [Timed(chain, is_within, limit) for limit in limits]
                yield Candidates.listed(timed, bitsets.pack(holds), self.cost)


def _test_bits(test: Attribute, attributes: dict[str, np.ndarray] | None) -> float:
    value = math.log2(_MOST_VALUES) if isinstance(test.value, str) else _number_bits(test.value)
    return math.log2(len(attributes or ())) + value


def _number_bits(number: float) -> float:
    """For its sense, its size and its significant digits."""
    digits = f"{abs(number):e}".partition("e")[0].replace(".", "").rstrip("0")
    return 2 + _DIGIT_BITS * max(len(digits), 1)


def _round_levels(values: np.ndarray, count: int) -> list[float]:
    """About `count` levels through the values, with as few digits as tell them apart."""
    finite = values[np.isfinite(values)]
    if not len(finite) or finite.min() == finite.max():
        return []
    quantiles = np.unique(np.quantile(finite, (np.arange(count) + 0.5) / count, method="lower"))
    levels: set[float] = set()
    for digits in range(1, _MOST_DIGITS + 1):
        levels |= {float(f"{quantile:.{digits}g}") for quantile in quantiles}
        if len(levels) >= len(quantiles) * (1 if count > _SEED_LEVELS else 0.5):
            break
    return sorted(levels)


def _nudged(test: Attribute) -> list[Attribute]:
    """With the level moved by one in its second digit, or third: the levels may step over it."""
    if isinstance(test.value, str) or not test.value:
        return []
    lead = 10.0 ** math.floor(math.log10(abs(test.value)))
    levels = (test.value + lead * step for step in (-0.1, -0.01, 0.01, 0.1))
    return [replace(test, value=float(f"{level:.{_MOST_DIGITS}g}")) for level in levels]


def _round_times(seconds: np.ndarray, count: int) -> list[Amount]:
    """Each in the unit that suits it."""
    finite = seconds[np.isfinite(seconds) & (seconds > 0)]
    if not len(finite):
        return []
    limits: list[Amount] = []
    for quantile in np.unique(np.quantile(finite, (np.arange(count) + 0.5) / count)):
        unit, size = time_unit(quantile)
        precisions = (1, 2) if count > _SEED_LEVELS else (1,)
        limits += [Amount(float(f"{quantile / size:.{digits}g}"), unit) for digits in precisions]
    return list(dict.fromkeys(limits))


def _common_texts(values: np.ndarray) -> list[str]:
    """Those that recur, so that no id of a case is ever named."""
    counts = Counter(values.tolist())
    common = (text for text, count in counts.most_common() if text and count >= _FEWEST_CASES)
    return list(itertools.islice(common, _MOST_VALUES)) if len(counts) > 1 else []
