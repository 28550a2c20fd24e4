"""Whether a class's clauses are more than chance, counted in independent units."""

import enum
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from amsapr.learners.rules.search.score import LabelCode
from amsapr.learners.rules.weights import Sample

_LEAST_CARRIED_OVER = 0.25
_LEVEL, _SHUFFLES = 0.0025, 4000  # strict, since the folds share most of their training cases
# A rule that nearly passes both tests is a guess, if there are units enough for that to be rare.
_NEAR_LEVEL, _NEAR_BITS, _NEAR_UNITS = 0.025, 5.0, 30
_FEWEST_UNITS = 6  # of each class; fewer can hardly pass a test at that level
_REPEATS = 1.25  # cases for each unit, past which a unit says more than one case would


class Verdict(enum.Enum):
    PROVEN = enum.auto()
    GUESS = enum.auto()
    CHANCE = enum.auto()


class Trial(NamedTuple):
    """`[cases]` bool: where a fold's rule gives the class, and the cases it was learnt without."""

    answered: np.ndarray
    held: np.ndarray


def judge(
    sample: Sample,
    target: int,
    included: np.ndarray,
    covered: np.ndarray,
    own_bits: float,
    trials: Sequence[Trial],
    *,
    seed: int,
) -> Verdict:
    """For a rule that takes `own_bits` to describe and holds on the bitset `covered`.

    It must pay for itself in units. A few large units cannot pay for the choice among thousands
    of conditions, but the folds' rules may still sort held-out units too well for chance.
    """
    is_positive, weights = sample.y == target, sample.strict_weights(target, included)
    if _is_memorised(trials, is_positive, weights):
        return Verdict.CHANCE
    code, rivals = LabelCode(is_positive, weights), max(int(sample.y.max()), 1)
    saving = code.bits_without_rule - code.bits(covered) - own_bits - np.log2(rivals)
    if saving > 0:
        return Verdict.PROVEN
    cells = sample.cells(target, included)
    sizes = np.bincount(cells)
    cell_is_positive = np.bincount(cells, is_positive[included]) > 0
    if len(cells) < _REPEATS * len(sizes):
        return Verdict.CHANCE
    if np.bincount(cell_is_positive, minlength=2).min() < _FEWEST_UNITS:
        return Verdict.GUESS
    answered = np.zeros(len(included), bool)
    for trial in trials:
        answered |= trial.answered & trial.held
    shares = np.bincount(cells, answered[included]) / sizes
    p_value = _p_value(shares, cell_is_positive, seed) * rivals
    if p_value <= _LEVEL:
        return Verdict.PROVEN
    is_near = p_value <= _NEAR_LEVEL and saving > -_NEAR_BITS and len(sizes) >= _NEAR_UNITS
    return Verdict.GUESS if is_near else Verdict.CHANCE


def _is_memorised(trials: Sequence[Trial], is_positive: np.ndarray, weights: np.ndarray) -> bool:
    """Whether the folds found rules that were of little use on their held-out cases."""
    found = [trial for trial in trials if 0 < trial.answered.sum() < len(trial.answered)]
    seen = sum(_separation(t.answered, is_positive, weights * ~t.held) for t in found)
    unseen = sum(_separation(t.answered, is_positive, weights * t.held) for t in found)
    return 2 * len(found) > len(trials) and unseen < _LEAST_CARRIED_OVER * seen


def _separation(answered: np.ndarray, is_positive: np.ndarray, weights: np.ndarray) -> float:
    """The share of positives covered, less that of negatives."""
    totals = np.bincount(is_positive, weights, 2)
    negatives, positives = np.bincount(is_positive, weights * answered, 2) / np.maximum(
        totals, 1e-9
    )
    return float(positives - negatives)


def _p_value(shares: np.ndarray, is_positive: np.ndarray, seed: int) -> float:
    """A permutation test that the positives' shares are the higher."""
    rng, count = np.random.default_rng(seed), int(is_positive.sum())
    sums = np.array([rng.choice(shares, count, replace=False).sum() for _ in range(_SHUFFLES)])
    return (1 + np.count_nonzero(sums >= shares[is_positive].sum() - 1e-9)) / (1 + _SHUFFLES)
