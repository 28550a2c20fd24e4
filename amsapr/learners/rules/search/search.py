"""Local search over whole rules, for the least cost of the rule plus the labels given the rule."""

import itertools
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from amsapr.learners.rules.search.catalogue import Catalogue
from amsapr.learners.rules.search.chooser import TOLERANCE, Chooser
from amsapr.learners.rules.search.descent import descend
from amsapr.learners.rules.search.score import LabelCode, Slot
from amsapr.rules import Clause, Condition, Not

Clauses = tuple[Clause, ...]
_CLAUSE_BITS = 2.0
_SHORT, _LENGTHY_BITS = 15, 4.0  # past this size, a rule pays for being harder to read
_FIRST_TRIES = 4
_LATER_TRIES = 2
_DISCOUNT = 0.5


class Search:
    def __init__(
        self,
        catalogue: Catalogue,
        code: LabelCode,
        *,
        proposals: Sequence[Condition] = (),
        max_size: int,
    ) -> None:
        self._catalogue, self._code, self._max_size = catalogue, code, max_size
        self._chooser = Chooser(catalogue, proposals)
        self._polished: dict[Clauses, Clauses] = {}

    def cost(self, rule: Clauses) -> float:
        if _size(rule) > self._max_size:
            return np.inf
        return self.own_bits(rule) + self._code.bits(self.covered(rule))

    def own_bits(self, rule: Clauses) -> float:
        """To describe the rule."""
        bits = sum(_CLAUSE_BITS + sum(map(self._chooser.cost, clause)) for clause in rule)
        return bits + _LENGTHY_BITS * max(_size(rule) - _SHORT, 0)

    def nearest(self) -> list[Condition]:
        """The conditions that come closest to paying for themselves, best first."""
        slot = Slot(
            self._code, self._code.cases, (0, 0), self._code.total, self._max_size, _DISCOUNT
        )
        conditions = (choice.condition for choice in self._chooser.fresh(slot, _FIRST_TRIES))
        none = self._code.bits_without_rule
        return [c for c in conditions if self._code.bits(self._holds((c,))) < none]

    def best(self, starts: Sequence[Clauses], *, effort: int) -> Clauses:
        """The best rule reached from the best of `starts`, or from no rule.

        After that, `effort` more neighbourhoods go to leaving local optima.
        """
        fitting = [start for start in starts if _size(start) <= self._max_size]
        rule = self._extended(min([(), *map(self._polish, fitting)], key=self.cost))
        limit = self._catalogue.work + effort
        while self._catalogue.work < limit:
            tries = _while(lambda: self._catalogue.work < limit, self._rebuilt(rule))
            if (better := self._first_better(rule, tries)) is None:
                break
            rule = self._extended(better)
        return rule

    def refinements(self, rule: Clauses, room: int) -> list[Condition]:
        """Conditions, of `room` in all, that pay for parting cases that the rule treats alike.

        Each splits the part of the cases, so far, where that saves most, as in a small tree.
        """
        parts, found = [self.covered(rule), self._left(rule)[0]], list[Condition]()
        while room := room - (found[-1].size if found else 0):
            splits = [self._splits(cases, room, _LATER_TRIES) for cases in parts]
            options = [(index, c) for index, some in enumerate(splits) for c in some]
            if not options:
                break
            index, condition = max(options, key=lambda pair: self._saving(parts[pair[0]], pair[1]))
            cases, bits = parts.pop(index), self._catalogue.bits(condition)
            parts += [cases & bits, cases & ~bits]
            found.append(condition)
        return found

    def _saving(self, cases: np.ndarray, condition: Condition) -> float:
        total = self._code.counts(cases)
        slot = Slot(self._code, cases, (0, 0), total, self._max_size)
        return float(self._code.side(*total)) - self._chooser.exact(condition, slot).cost

    def simplified(self, rule: Clauses, price: float) -> Clauses:
        """After the single changes that pay when the rule's bits cost `price` times as much."""
        code = LabelCode(self._code.sides[0], self._code.weights / price)
        search = Search(self._catalogue, code, max_size=_size(rule))
        search._chooser.suggested_costs.update(self._chooser.suggested_costs)
        return search._polish(rule)

    def _extended(self, rule: Clauses) -> Clauses:
        """Adds clauses for the positives still uncovered, while that pays."""
        while True:
            grown = [self._polish((*rule, clause)) for clause in self._new_clauses(rule)]
            better = self._first_better(rule, iter(sorted(grown, key=self.cost)))
            if better is None:
                return rule
            rule = better

    def _new_clauses(self, rule: Clauses) -> list[Clause]:
        """Grown on the uncovered cases alone, where a half-made clause already shows its worth."""
        firsts = self._splits(*self._left(rule), _FIRST_TRIES, discount=_DISCOUNT)[:2]
        return [self._grown(rule, first) for first in firsts]

    def _grown(self, rule: Clauses, first: Condition) -> Clause:
        rest, room = self._left(rule)
        clause: Clause = (first,)
        while more := self._splits(
            rest & self._holds(clause), room - _size((clause,)), _LATER_TRIES
        ):
            clause += (more[0],)
        return clause

    def _left(self, rule: Clauses) -> tuple[np.ndarray, int]:
        """The cases that a rule does not cover, and the size that it may still grow by."""
        return self._code.cases & ~self.covered(rule), self._max_size - _size(rule)

    def _weak_starts(self, cases: np.ndarray, room: int) -> Iterator[Condition]:
        if all(total := self._code.counts(cases)):
            yield from self._chooser.weak_starts(Slot(self._code, cases, (0, 0), total, room))

    def _splits(
        self, cases: np.ndarray, room: int, tries: int, discount: float = 0
    ) -> list[Condition]:
        """The conditions that best part the positives of `cases` from their negatives.

        With `discount`, a condition need only pay for part of its own cost.
        """
        total = self._code.counts(cases)
        if not all(total):
            return []
        choices = self._chooser.fresh(Slot(self._code, cases, (0, 0), total, room), tries)
        bar, price = self._code.side(*total), self._chooser.cost
        return [
            choice.condition
            for choice in choices
            if choice.cost - discount * price(choice.condition) < bar
        ]

    def _rebuilt(self, rule: Clauses) -> Iterator[Clauses]:
        """Rules that take a step back first, which single changes cannot do. Cheap ones first."""
        for index, place in _places(rule):
            if len(rule[index]) > 1:
                yield self._recovered(_with(rule, index, _without(rule[index], place)))
        for index, clause in enumerate(rule):
            # One broad condition and its exceptions may really be two clauses.
            if not isinstance(clause[0], Not):
                narrow = self._chooser.purest(clause[0], self._slot(rule, index, ()))
                yield self._extended(_with(rule, index, (narrow,)))
        for index in range(len(rule) if len(rule) > 1 else 0):
            yield self._extended(self._polish(_without(rule, index)))
        for index, clause in enumerate(rule):
            slot = self._slot(rule, index, clause)
            for extra in self._weak_starts(slot.open, slot.room):
                yield self._recovered(_with(rule, index, (*clause, extra)))
        for first in self._weak_starts(*self._left(rule)):
            yield self._recovered((*rule, self._grown(rule, first)))
        for index, place in _places(rule):
            slot = self._slot(rule, index, _without(rule[index], place))
            for other in self._chooser.detours(rule[index][place], slot):
                yield self._recovered(_with(rule, index, _with(rule[index], place, other)))
        for index in range(len(rule)):
            others = _without(rule, index)
            for first in self._weak_starts(*self._left(others)):
                yield self._extended(self._recovered((*others, self._grown(others, first))))

    def _recovered(self, rule: Clauses) -> Clauses:
        """Every condition adapts to a change before `_polish` may undo it."""
        for index, place in _places(rule):
            rule = self._refined(rule, index, place)
        return self._polish(rule)

    def _refined(self, rule: Clauses, index: int, place: int) -> Clauses:
        slot = self._slot(rule, index, _without(rule[index], place))
        choices = [self._chooser.refine(rule[index][place], slot), *self._chooser.suggested(slot)]
        best = min(choices, key=lambda choice: choice.cost)
        return _with(rule, index, _with(rule[index], place, best.condition))

    def _polish(self, rule: Clauses) -> Clauses:
        """Takes single changes until none helps."""
        return descend(rule, lambda r: self._first_better(r, self._changed(r)), self._polished)

    def _changed(self, rule: Clauses) -> Iterator[Clauses]:
        """Rules one change away, those that simplify first."""
        places = _places(rule)
        simpler = [_with(rule, i, _without(rule[i], j)) for i, j in places if len(rule[i]) > 1]
        simpler += [_without(rule, index) for index in range(len(rule))]
        simpler += [
            _with(rule, i, c) for i, clause in enumerate(rule) for c in self._blends(clause)
        ]
        yield min(simpler, key=self.cost, default=rule)
        yield from (self._refined(rule, index, place) for index, place in places)
        for index, clause in enumerate(rule):
            slot = self._slot(rule, index, clause)
            for extra in self._splits(slot.open, slot.room, _LATER_TRIES)[:1]:
                yield self._refined(_with(rule, index, (*clause, extra)), index, len(clause))

    def _blends(self, clause: Clause) -> Iterator[Clause]:
        plain = [condition for condition in clause if not isinstance(condition, Not)]
        for pair in itertools.combinations(plain, 2):
            rest = [condition for condition in clause if condition not in pair]
            yield from ((*rest, blend) for blend in self._catalogue.space.blends(*pair))

    def _slot(self, rule: Clauses, index: int, kept: Clause) -> Slot:
        """For one more condition in clause `index`, of which only `kept` stays."""
        others = self.covered(_without(rule, index))
        room = self._max_size - _size(_with(rule, index, kept))
        covered = self._code.counts(others)
        return Slot(self._code, self._holds(kept) & ~others, covered, self._code.total, room)

    def _first_better(self, rule: Clauses, others: Iterator[Clauses]) -> Clauses | None:
        bar = self.cost(rule) - TOLERANCE
        return next((other for other in others if self.cost(other) < bar), None)

    def _holds(self, clause: Clause) -> np.ndarray:
        cases = self._code.cases
        for condition in clause:
            cases = cases & self._catalogue.bits(condition)
        return cases

    def covered(self, rule: Clauses) -> np.ndarray:
        cases = np.zeros_like(self._code.cases)
        for clause in rule:
            cases |= self._holds(clause)
        return cases


def _while(allowed: Callable[[], bool], rules: Iterator[Clauses]) -> Iterator[Clauses]:
    while allowed() and (rule := next(rules, None)) is not None:
        yield rule


def _size(rule: Clauses) -> int:
    return sum(condition.size for clause in rule for condition in clause)


def _places(rule: Clauses) -> list[tuple[int, int]]:
    return [(index, place) for index, clause in enumerate(rule) for place in range(len(clause))]


def _with(items: tuple, index: int, item: object) -> tuple:
    return (*items[:index], item, *items[index + 1 :])


def _without(items: tuple, index: int) -> tuple:
    return items[:index] + items[index + 1 :]
