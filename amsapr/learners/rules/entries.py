"""One class's clauses: a quick search in each fold, and a thorough one that must be proven."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from amsapr.learners.rules import proof, proposals, pruning
from amsapr.learners.rules.proof import Trial, Verdict
from amsapr.learners.rules.search import bitsets
from amsapr.learners.rules.search.catalogue import Catalogue
from amsapr.learners.rules.search.score import LabelCode, Slot
from amsapr.learners.rules.search.search import Clauses, Search
from amsapr.learners.rules.search.signals import SignalSpace
from amsapr.learners.rules.search.signals.guess import guess
from amsapr.learners.rules.search.space import ConditionSpace, least_cost
from amsapr.learners.rules.search.symbols import SymbolSpace
from amsapr.learners.rules.weights import Sample
from amsapr.rules import Condition, Found, Rule
from amsapr.rules.conditions import negation
from amsapr.rules.structure import patterns_in

_SIGNAL_SIZE, _SYMBOL_SIZE = 6, 100
_FURTHER_SIZE = 6
_ENOUGH_BITS = 16.0  # of labels, to pay for one condition on signals
_MARGIN_BITS, _MARGIN_SHARE = 5.0, 0.1
_EFFORT = 12e6  # neighbourhoods times steps of data
_EFFORT_RANGE = (60, 400)
_MAJORITY = 1.2  # positives for each negative
_POOR = 0.1  # the share of the labels' bits that a poor rule leaves
_STUCK, _ROUGH = 0.75, 0.2  # the same with its own bits: for any rule, and an approximate one
_ALIGNED = 32  # steps: a window so narrow names a position
_MOST_NEGATED_CLAUSES = 16


@dataclass(frozen=True, eq=False)
class Entry:
    """A class's clauses as they are printed, and what was met on the way to them.

    Attributes:
        found: In a fold, the clauses as the search left them.
        is_trained: In a fold, whether the gradient stage ran.
        pruned: In a fold, the `[cases]` covered at each level of pruning.
        further: Conditions outside the rule that may grade its scores.
        hints: More of those, which held-out cases must vouch for.
        nearest: With no clause, the best candidates.
    """

    clauses: Clauses
    found: Clauses = ()
    is_trained: bool = False
    pruned: Sequence[np.ndarray] = ()
    further: Sequence[Condition] = ()
    hints: Sequence[Condition] = ()
    nearest: Sequence[Clauses] = ()
    is_guess: bool = False


class EntryLearner:
    """Tells class `target` from the other `included` cases, and reads no other label."""

    def __init__(
        self, space: ConditionSpace, sample: Sample, *, seed: int, train: bool = True
    ) -> None:
        self.space, self.sample, self._seed, self._train = space, sample, seed, train
        self._catalogue = Catalogue(space)
        self.usual_size = _SIGNAL_SIZE if isinstance(space, SignalSpace) else _SYMBOL_SIZE

    def is_too_few(self, target: int, included: np.ndarray) -> bool:
        """Whether signals are so few that even a perfect condition could not pay."""
        cases, positives = int(included.sum()), int((self.sample.y[included] == target).sum())
        bits = math.log2(math.comb(cases, positives))
        return isinstance(self.space, SignalSpace) and bits < _ENOUGH_BITS

    def unexplained(self, target: int, included: np.ndarray) -> float:
        """The share of the labels' bits that the best simple condition leaves."""
        code = self._code(target, included)
        slot = Slot(code, code.cases, (0, 0), code.total, self.usual_size)
        least = min((least_cost(slot, family) for family in self._catalogue.seeds), default=np.inf)
        return least / max(code.bits_without_rule, 1)

    def quick(self, target: int, included: np.ndarray, room: int) -> Entry:
        code = self._code(target, included)
        catalogue = self._narrowed(code)
        search = Search(catalogue, code, max_size=room)
        found = self._first_found(search, code, [], room)
        is_open = _may_have_missed_a_motif(
            found, search.cost(found) / max(code.bits_without_rule, 1)
        )
        if proposed := self._proposals(catalogue.space, code) if is_open else []:
            search = Search(catalogue, code, proposals=proposed, max_size=room)
            found = min(found, search.best([], effort=0), key=search.cost)
        pruned = [catalogue.covered(rule) for rule in pruning.path(search, found)]
        hints = _hints(catalogue, code, found, proposed)
        clauses = catalogue.space.finish(found, code)
        return Entry(clauses, found, bool(proposed), pruned, hints=hints)

    def final(
        self,
        target: int,
        included: np.ndarray,
        room: int,
        folds: Sequence[tuple[Entry, np.ndarray]],
        trials: Sequence[Trial],
    ) -> Entry:
        """`folds` holds the class's entry in each fold that sought one, and its held-out cases."""
        code = self._code(target, included)
        if isinstance(self.space, SignalSpace) and self.is_too_few(target, included):
            return Entry(guess(self.space, code.sides, room), is_guess=True)
        catalogue = self._narrowed(code)
        is_trained = any(entry.is_trained for entry, _ in folds)
        proposed = self._proposals(catalogue.space, code) if is_trained else []
        starts = [entry.found for entry, _ in folds]
        search, found = self._thorough(catalogue, code, room, starts, proposed)
        verdict = self._verdict(target, code, search, found, trials) if found else Verdict.CHANCE

        def alone(conditions: Sequence[Condition]) -> list[Clauses]:
            return [catalogue.space.finish(((condition,),), code) for condition in conditions]

        if verdict is Verdict.CHANCE:
            return Entry((), nearest=alone(search.nearest()))
        kept = pruning.pruned(search, code, found, [(entry.pruned, held) for entry, held in folds])
        refinements = search.refinements(kept, min(room - Rule(kept).size, _FURTHER_SIZE))
        return Entry(
            catalogue.space.finish(kept, code),
            further=[condition for (clause,) in alone(refinements) for condition in clause],
            hints=_hints(catalogue, code, kept, proposed),
            is_guess=verdict is Verdict.GUESS,
        )

    def _thorough(
        self,
        catalogue: Catalogue,
        code: LabelCode,
        room: int,
        starts: Sequence[Clauses],
        proposed: Sequence[Condition],
    ) -> tuple[Search, Clauses]:
        tried = [*proposed, *(c for start in starts for clause in start for c in clause)]
        steps = max(len(self.space.data.values), 1) * int(self.sample.y.max())
        effort = int(np.clip(_EFFORT / steps, *_EFFORT_RANGE))
        search = Search(catalogue, code, proposals=list(dict.fromkeys(tried)), max_size=room)
        found = search.best([self._first_found(search, code, starts, room)], effort=effort)
        if isinstance(self.space, SignalSpace):
            # Many measures part the classes equally well, and the folds' may hide the plainest.
            afresh = Search(catalogue, code, max_size=room).best([], effort=effort)
            found = min(found, afresh, key=search.cost)
        return search, found

    def _first_found(
        self, search: Search, code: LabelCode, starts: Sequence[Clauses], room: int
    ) -> Clauses:
        """A majority may be told best by the negation of the other cases' rule."""
        found = search.best(starts, effort=0)
        positives, negatives = code.sides.sum(axis=1)
        if not (_is_poor(code, search.covered(found)) and positives > _MAJORITY * negatives):
            return found
        turned = LabelCode(code.sides[1], code.weights)
        theirs = Search(self._narrowed(turned), turned, max_size=room).best([], effort=0)
        if not theirs or math.prod(map(len, theirs)) > _MOST_NEGATED_CLAUSES:
            return found
        negated = tuple(tuple(map(negation, chosen)) for chosen in itertools.product(*theirs))
        return search.best([found, negated], effort=0)

    def _proposals(self, space: ConditionSpace, code: LabelCode) -> Sequence[Condition]:
        if not (self._train and isinstance(space, SymbolSpace)):
            return []
        return proposals.propose(space.corpus, code.sides, self._seed)

    def _verdict(
        self, target: int, code: LabelCode, search: Search, found: Clauses, trials: Sequence[Trial]
    ) -> Verdict:
        bits, included = search.own_bits(found), code.weights > 0
        if isinstance(self.space, SignalSpace):
            # A wide gap is discounted, so noise pays for a threshold now and then, but only just.
            bits += min(_MARGIN_BITS, _MARGIN_SHARE * code.bits_without_rule)
        covered = search.covered(found)
        return proof.judge(self.sample, target, included, covered, bits, trials, seed=self._seed)

    def _code(self, target: int, included: np.ndarray) -> LabelCode:
        return LabelCode(self.sample.y == target, self.sample.search_weights(target, included))

    def _narrowed(self, code: LabelCode) -> Catalogue:
        space = self.space.narrowed(code)
        return self._catalogue if space is self.space else Catalogue(space)


def _is_poor(code: LabelCode, covered: np.ndarray) -> bool:
    return code.bits(covered) > _POOR * code.bits_without_rule


def _may_have_missed_a_motif(rule: Clauses, left: float) -> bool:
    """`left` is the share of the bits that remain. Exact patterns that explain much leave noise."""
    is_approximate = any(
        pattern.mismatches or any(len(element.symbols) > 1 for element in pattern.elements)
        for pattern in patterns_in(rule)
    )
    return not _has_places(rule) and left > (_ROUGH if is_approximate else _STUCK)


def _has_places(rule: Clauses) -> bool:
    """Whether it begins by naming a position, as on aligned cases, where no motif floats."""
    first = rule[0][0] if rule else None
    return isinstance(first, Found) and (first.window.width or math.inf) < _ALIGNED


def _hints(
    catalogue: Catalogue, code: LabelCode, rule: Clauses, proposed: Sequence[Condition]
) -> list[Condition]:
    """What may add up to better scores, where a rule leaves much unexplained."""
    if not rule or _has_places(rule) or not _is_poor(code, bitsets.pack(catalogue.covered(rule))):
        return []
    weighted = [c for c in proposed if any(p.least_points for p in patterns_in(c))]
    return [*catalogue.space.quantities(), *weighted]
