"""An ordered list of classes, each told by a search from the classes that come after it."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from amsapr.learners.rules import proof, pruning
from amsapr.learners.rules.proof import Trial, Verdict
from amsapr.learners.rules.search.catalogue import Catalogue
from amsapr.learners.rules.search.score import ONE_CASE, LabelCode, Slot
from amsapr.learners.rules.search.search import Clauses, Search
from amsapr.learners.rules.search.signals import SignalSpace
from amsapr.learners.rules.search.signals.guess import guess
from amsapr.learners.rules.search.space import ConditionSpace, least_cost
from amsapr.learners.rules.search.symbols import SymbolSpace
from amsapr.learners.rules.search.symbols.corpus import Corpus
from amsapr.learners.rules.weights import Sample
from amsapr.rules import Condition, Rule
from amsapr.rules.conditions import negation

_SIGNAL_SIZE, _SYMBOL_SIZE = 6, 100  # for each class, unless the user sets a limit
_FURTHER_SIZE = 6  # of the conditions that only grade the scores
_ENOUGH_BITS = 16.0  # of labels, to pay for one condition on signals
_MARGIN_BITS, _MARGIN_SHARE = 5.0, 0.1
_EFFORT = 12e6  # neighbourhoods times steps of data
_EFFORT_RANGE = (60, 400)
_MAJORITY = 1.2  # times the size of the next class
_POOR = 0.1  # the share of the labels' bits that a poor rule leaves
_STUCK = 0.75  # the same, for a rule that may have missed the cause altogether
_NETWORK_CASES, _NETWORK_STEPS = 100, 40  # of each class, and in a case
_MOST_NEGATED_CLAUSES = 16


@dataclass
class Listing:
    """A list whose outcomes are class numbers, and what was met on the way to it.

    Attributes:
        found: Each class's clauses as the search left them.
        pruned: For each class of a fold, the cases covered at each level of pruning.
        proposed: For each class, the conditions that the gradient stage gave.
        further: For each class, conditions outside the rule that may grade its scores.
        guessed: The classes whose clauses are a guess.
        nearest: For each class that got no clause, the best candidates.
    """

    rule: Rule = field(default_factory=lambda: Rule(()))
    found: dict[int, Clauses] = field(default_factory=dict)
    pruned: dict[int, list[np.ndarray]] = field(default_factory=dict)
    proposed: dict[int, Sequence[Condition]] = field(default_factory=dict)
    further: dict[int, list[Condition]] = field(default_factory=dict)
    guessed: list[int] = field(default_factory=list)
    nearest: dict[int, list[Clauses]] = field(default_factory=dict)


Proposer = Callable[[Corpus, np.ndarray, int], Sequence[Condition]]  # given sides and a seed
Fold = tuple[Listing, np.ndarray]  # with `[cases]` bool, the cases that it was learnt without


class ListLearner:
    """Learns on any part of one sample, and reads the labels of that part alone."""

    def __init__(
        self,
        space: ConditionSpace,
        sample: Sample,
        *,
        has_ordinary: bool,
        max_size: int | None,
        seed: int,
        propose: Proposer | None = None,
    ) -> None:
        self._propose = propose
        self._space, self._sample, self._catalogue = space, sample, Catalogue(space)
        self._has_ordinary, self._max_size, self._seed = has_ordinary, max_size, seed

    def learn(self, included: np.ndarray, folds: Sequence[Fold] | None = None) -> Listing:
        """Given `folds`, it starts from their rules, tries harder, and keeps what is proven."""
        y, learnt = self._sample.y, Listing()
        order = self._order(included)
        unlisted = list(order)
        for target in order:
            is_last = len(unlisted) == 1 or (self._has_ordinary and target == 0)
            room = self._room(learnt, order[order.index(target) :])
            if is_last or not room or len(set(y[included] == target)) < 2:
                continue
            about = (target, self._code(target, included), room, learnt)
            if (
                clauses := self._trial_entry(*about)
                if folds is None
                else self._final_entry(*about, folds)
            ):
                outcomes = learnt.rule.outcomes + (target,) * len(clauses)
                learnt.rule = Rule(learnt.rule.clauses + clauses, outcomes)
                unlisted.remove(target)
                included = included & (y != target) & ~Rule(clauses).matches(self._space.data)
        left = np.bincount(y[included], self._sample.importance[included], max(order) + 1)
        default = 0 if self._has_ordinary else max(unlisted, key=left.__getitem__)
        learnt.rule = Rule(learnt.rule.clauses, learnt.rule.outcomes, default)
        return learnt

    def is_too_few(self, target: int, included: np.ndarray) -> bool:
        """Whether signals are so few that even a perfect condition could not pay."""
        cases, positives = int(included.sum()), int((self._sample.y[included] == target).sum())
        bits = math.log2(math.comb(cases, positives))
        return isinstance(self._space, SignalSpace) and bits < _ENOUGH_BITS

    def _order(self, included: np.ndarray) -> list[int]:
        """The classes, those that one condition tells best first; an ordinary one is last."""
        sizes = np.bincount(self._sample.y[included])
        classes = np.flatnonzero(sizes).tolist()
        if self._has_ordinary and len(classes) == 2:
            return classes[::-1]
        is_majority = sizes >= _MAJORITY * np.sort(sizes)[-2]
        is_last = np.arange(len(sizes)) == 0 if self._has_ordinary else is_majority
        return sorted(classes, key=lambda k: (is_last[k], self._unexplained(k, included)))

    def _unexplained(self, target: int, included: np.ndarray) -> float:
        code = self._code(target, included)
        slot = Slot(code, code.cases, (0, 0), code.total, room=_SYMBOL_SIZE)
        least = min((least_cost(slot, family) for family in self._catalogue.seeds), default=np.inf)
        return least / max(code.bits_without_rule, 1)

    def _room(self, learnt: Listing, waiting: Sequence[int]) -> int:
        """The size that the next class may have: its share of what the limit leaves."""
        if self._max_size is None:
            return _SIGNAL_SIZE if isinstance(self._space, SignalSpace) else _SYMBOL_SIZE
        used = learnt.rule.size + sum(c.size for c in itertools.chain(*learnt.further.values()))
        return math.ceil((self._max_size - used) / max(len(waiting) - 1, 1))

    def _trial_entry(self, target: int, code: LabelCode, room: int, learnt: Listing) -> Clauses:
        """A quick search, as a fold makes it."""
        catalogue = self._narrowed(code)
        search = Search(catalogue, code, max_size=room)
        found = self._first_found(search, code, [], room)
        space = catalogue.space
        if (
            self._propose
            and isinstance(space, SymbolSpace)
            and _is_stuck(space, code, search.cost(found))
        ):
            learnt.proposed[target] = self._propose(space.corpus, code.sides, self._seed)
            search = Search(catalogue, code, proposals=learnt.proposed[target], max_size=room)
            found = min(found, search.best([], effort=0), key=search.cost)
        learnt.found[target] = found
        learnt.pruned[target] = [catalogue.covered(r) for r in pruning.path(search, found)]
        return space.finish(found, code)

    def _final_entry(
        self, target: int, code: LabelCode, room: int, learnt: Listing, folds: Sequence[Fold]
    ) -> Clauses:
        space = self._space
        if isinstance(space, SignalSpace) and self.is_too_few(target, code.weights > 0):
            learnt.guessed.append(target)
            return guess(space, code.sides, room)
        folds_with = [(fold, held) for fold, held in folds if target in fold.found]
        starts = [fold.found[target] for fold, _ in folds_with]
        tried = [c for fold, _ in folds_with for c in fold.proposed.get(target, ())]
        tried += [condition for start in starts for clause in start for condition in clause]
        catalogue = self._narrowed(code)
        search = Search(catalogue, code, proposals=list(dict.fromkeys(tried)), max_size=room)
        found = search.best([self._first_found(search, code, starts, room)], effort=self._effort())
        if isinstance(space, SignalSpace):
            # Many measures part the classes equally well, and the folds' may hide the plainest.
            afresh = Search(catalogue, code, max_size=room).best([], effort=self._effort())
            found = min(found, afresh, key=search.cost)
        learnt.found[target] = found
        if not (found and self._holds_up(target, code, search, learnt, folds)):
            nearest = (((condition,),) for condition in search.nearest())
            learnt.nearest[target] = [catalogue.space.finish(one, code) for one in nearest]
            return ()
        level = pruning.held_out_level(
            [(fold.pruned[target], held) for fold, held in folds_with], code
        )
        pruned = pruning.path(search, found, level)[-1]
        further = search.refinements(pruned, min(room - Rule(pruned).size, _FURTHER_SIZE))
        finished = (catalogue.space.finish(((condition,),), code) for condition in further)
        learnt.further[target] = [condition for (clause,) in finished for condition in clause]
        return catalogue.space.finish(pruned, code)

    def _first_found(
        self, search: Search, code: LabelCode, starts: Sequence[Clauses], room: int
    ) -> Clauses:
        found = search.best(starts, effort=0)
        if _is_poor_for_a_majority(code, search.covered(found)):
            return search.best([found, self._by_the_rest(code, room)], effort=0)
        return found

    def _holds_up(
        self, target: int, code: LabelCode, search: Search, learnt: Listing, folds: Sequence[Fold]
    ) -> bool:
        found, included = learnt.found[target], code.weights > 0
        trials = [
            Trial(fold.rule.predict(self._space.data) == target, held) for fold, held in folds
        ]
        bits = search.own_bits(found)
        if isinstance(self._space, SignalSpace):
            # A wide gap is discounted, so noise pays for a threshold now and then, but only just.
            bits += min(_MARGIN_BITS, _MARGIN_SHARE * code.bits_without_rule)
        about = (search.covered(found), bits, trials)
        verdict = proof.judge(self._sample, target, included, *about, seed=self._seed)
        if verdict is Verdict.GUESS:
            learnt.guessed.append(target)
        return verdict is not Verdict.CHANCE

    def _by_the_rest(self, code: LabelCode, room: int) -> Clauses:
        """The negation of the other cases' rule, so that little hangs on which class is 1."""
        turned = LabelCode(code.sides[1], code.weights)
        theirs = Search(self._narrowed(turned), turned, max_size=room).best([], effort=0)
        if not theirs or math.prod(map(len, theirs)) > _MOST_NEGATED_CLAUSES:
            return ()
        return tuple(tuple(map(negation, chosen)) for chosen in itertools.product(*theirs))

    def _code(self, target: int, included: np.ndarray) -> LabelCode:
        return LabelCode(self._sample.y == target, self._sample.search_weights(target, included))

    def _narrowed(self, code: LabelCode) -> Catalogue:
        space = self._space.narrowed(code)
        return self._catalogue if space is self._space else Catalogue(space)

    def _effort(self) -> int:
        steps = max(len(self._space.data.values), 1) * int(self._sample.y.max())
        return int(np.clip(_EFFORT / steps, *_EFFORT_RANGE))


def _is_poor_for_a_majority(code: LabelCode, covered: np.ndarray) -> bool:
    positives, negatives = code.sides.sum(axis=1)
    is_poor = code.bits(covered) > _POOR * code.bits_without_rule
    return bool(positives > _MAJORITY * negatives and is_poor)


def _is_stuck(space: SymbolSpace, code: LabelCode, cost: float) -> bool:
    """Whether many long strings of letters may hide a motif, where the network has an advantage."""
    is_letters = {len(symbol) for symbol in space.corpus.alphabet} == {1}
    is_ample = min(code.total) >= _NETWORK_CASES * ONE_CASE
    is_long = np.median(space.data.lengths) >= _NETWORK_STEPS
    return bool(is_letters and is_ample and is_long and cost > _STUCK * code.bits_without_rule)
