"""Local search over whole rules, for the least cost of the rule plus the labels given the rule."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from amsapr.discrete import bitsets
from amsapr.discrete.catalogue import Catalogue
from amsapr.discrete.conditions import TOLERANCE, Chooser
from amsapr.discrete.score import LabelCode, Slot
from amsapr.rules import Clause, Condition, Not, Rule

Clauses = tuple[Clause, ...]
CLAUSE_BITS = 2.0
_FIRST_TRIES = 4
_LATER_TRIES = 2


class Search:
    """Sees only the labels of the cases in `included`."""

    def __init__(
        self,
        catalogue: Catalogue,
        is_positive: np.ndarray,
        included: np.ndarray,
        *,
        proposals: Sequence[Condition],
        max_size: int,
    ) -> None:
        self._catalogue = catalogue
        self._chooser = Chooser(catalogue, proposals)
        self._code = LabelCode(is_positive)
        self._cases = bitsets.pack(included)
        self._total = self._code.counts(self._cases)
        self._max_size = max_size
        self._polished: dict[Clauses, Clauses] = {}

    def cost(self, rule: Clauses) -> float:
        if Rule(rule).size > self._max_size:
            return np.inf
        own = sum(CLAUSE_BITS + sum(map(self._catalogue.cost, clause)) for clause in rule)
        return own + float(self._code.cost(*self._code.counts(self._covered(rule)), self._total))

    def best(self, starts: Sequence[Clauses], *, thorough: bool) -> Clauses:
        """The best rule reached from the best of `starts`, or from no rule."""
        fitting = [start for start in starts if Rule(start).size <= self._max_size]
        rule = self._extended(min([(), *map(self._polish, fitting)], key=self.cost))
        while thorough and (better := self._first_better(rule, self._rebuilt(rule))) is not None:
            rule = self._extended(better)
        return rule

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
        rest = self._cases & ~self._covered(rule)
        total, room = self._code.counts(rest), self._max_size - Rule(rule).size
        if not all(total):
            return []
        slot = Slot(self._code, rest, (0, 0), total, room)
        clauses = []
        for cost, first in self._chooser.fresh(slot, _FIRST_TRIES)[:2]:
            clause, labels = (first,), cost - self._catalogue.cost(first)
            while np.isfinite(cost):
                left = room - Rule((clause,)).size
                slot = Slot(self._code, rest & self._holds(clause), (0, 0), total, left)
                choices = self._chooser.fresh(slot, _LATER_TRIES)
                if not choices or choices[0].cost >= labels:
                    break
                clause += (choices[0].condition,)
                labels = choices[0].cost - self._catalogue.cost(clause[-1])
            own = sum(map(self._catalogue.cost, clause))
            if labels + own / 2 < self._code.side(*total):
                clauses.append(clause)
        return clauses

    def _rebuilt(self, rule: Clauses) -> Iterator[Clauses]:
        """Rules that take a step back first, which single changes cannot do."""
        for index, clause in enumerate(rule):
            if len(rule) > 1:
                yield self._extended(self._polish(_without(rule, index)))
            for place in range(len(clause) if len(clause) > 1 else 0):
                yield self._polish(_with(rule, index, _without(clause, place)))
            for place in range(len(clause)):
                yield from self._narrowed(rule, index, place)

    def _narrowed(self, rule: Clauses, index: int, place: int) -> Iterator[Clauses]:
        return iter(())

    def _polish(self, rule: Clauses) -> Clauses:
        """Takes single changes until none helps."""
        path = []
        while rule not in self._polished:
            path.append(rule)
            better = self._first_better(rule, self._changed(rule))
            if better is None:
                self._polished[rule] = rule
            else:
                rule = better
        self._polished.update(dict.fromkeys(path, self._polished[rule]))
        return self._polished[rule]

    def _changed(self, rule: Clauses) -> Iterator[Clauses]:
        """Rules one change away, those that simplify first."""
        places = [(i, j) for i, clause in enumerate(rule) for j in range(len(clause))]
        simpler = [_with(rule, i, _without(rule[i], j)) for i, j in places if len(rule[i]) > 1]
        simpler += [_without(rule, index) for index in range(len(rule))]
        simpler += [
            _with(rule, i, c) for i, clause in enumerate(rule) for c in self._blends(clause)
        ]
        yield min(simpler, key=self.cost, default=rule)
        for i, j in places:
            slot = self._slot(rule, i, _without(rule[i], j))
            yield _with(
                rule, i, _with(rule[i], j, self._chooser.refine(rule[i][j], slot).condition)
            )
        for index, clause in enumerate(rule):
            for choice in self._chooser.fresh(self._slot(rule, index, clause), _LATER_TRIES)[:1]:
                yield _with(rule, index, (*clause, choice.condition))

    def _blends(self, clause: Clause) -> Iterator[Clause]:
        plain = [condition for condition in clause if not isinstance(condition, Not)]
        for pair in itertools.combinations(plain, 2):
            rest = [condition for condition in clause if condition not in pair]
            yield from ((*rest, blend) for blend in self._catalogue.source.blends(*pair))

    def _slot(self, rule: Clauses, index: int, kept: Clause) -> Slot:
        """For one more condition in clause `index`, of which only `kept` stays."""
        others = self._covered(_without(rule, index))
        room = self._max_size - Rule(_with(rule, index, kept)).size
        covered = self._code.counts(others)
        return Slot(self._code, self._holds(kept) & ~others, covered, self._total, room)

    def _first_better(self, rule: Clauses, others: Iterator[Clauses]) -> Clauses | None:
        bar = self.cost(rule) - TOLERANCE
        return next((other for other in others if self.cost(other) < bar), None)

    def _holds(self, clause: Clause) -> np.ndarray:
        cases = self._cases
        for condition in clause:
            cases = cases & self._catalogue.bits(condition)
        return cases

    def _covered(self, rule: Clauses) -> np.ndarray:
        cases = np.zeros_like(self._cases)
        for clause in rule:
            cases |= self._holds(clause)
        return cases


def _with(items: tuple, index: int, item: object) -> tuple:
    return (*items[:index], item, *items[index + 1 :])


def _without(items: tuple, index: int) -> tuple:
    return items[:index] + items[index + 1 :]
