"""The discrete stage: its score against plain maths, and its bitsets against the rule language."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from amsapr import Rule
from amsapr.data.convert import as_sequences
from amsapr.learners.rules.search import bitsets
from amsapr.learners.rules.search.catalogue import Catalogue
from amsapr.learners.rules.search.score import ONE_CASE, LabelCode
from amsapr.learners.rules.search.search import Search
from amsapr.learners.rules.search.symbols import SymbolSpace
from tests.rules import reference

STRINGS = reference.all_strings("ABC", 6)
DATA = as_sequences(STRINGS)


@given(st.lists(st.booleans(), max_size=200))
def test_bitsets_hold_what_they_were_given(flags):
    bits = bitsets.pack(np.array(flags, bool))
    assert bitsets.unpack(bits, len(flags)).tolist() == flags
    assert bitsets.count(bits) == sum(flags)


@given(st.integers(0, 60), st.integers(0, 90))
def test_labels_cost_their_count_and_then_their_order(positives, negatives):
    def bits(ones, zeros):
        return math.log2((ones + zeros + 1) * math.comb(ones + zeros, ones))

    code = LabelCode(np.arange(150) < 60, np.ones(150))
    cost = code.cost(positives * ONE_CASE, negatives * ONE_CASE, code.total)
    if positives / 60 > negatives / 90:
        assert cost == pytest.approx(
            bits(positives, negatives) + bits(60 - positives, 90 - negatives)
        )
    else:
        assert cost >= bits(60, 90) - 1e-6


@given(st.integers(0, 1000))
def test_cases_count_by_their_weights_in_any_order(seed):
    rng = np.random.default_rng(seed)
    is_positive, covered = rng.random((2, 300)) < 0.5
    weights = rng.choice([0, 1, 1, 1 / 2, 1 / 64], 300)
    counts = LabelCode(is_positive, weights).counts(bitsets.pack(covered))
    expected = [weights[covered & side].sum() for side in (is_positive, ~is_positive)]
    assert np.divide(counts, ONE_CASE).tolist() == expected


def test_every_seed_has_the_cases_and_size_of_the_condition_that_it_builds():
    space = SymbolSpace(DATA)
    for family in space.seeds():
        for index, bits in enumerate(np.ascontiguousarray(family.bits)):
            condition = family.build(index)
            assert (bitsets.unpack(bits, len(DATA)) == condition.holds(DATA)).all(), condition
            assert family.sizes[index] == condition.size


WEIGHTED = Rule.parse("A:3-[B:2,C:1]-*-A:1 with at least 5 points in sequence").clauses[0][0]
UNWEIGHTED = reference.conditions(list("ABC")).filter(lambda c: "point" not in str(c))


@given(UNWEIGHTED | st.just(WEIGHTED), st.randoms(use_true_random=True))
def test_every_edit_can_be_printed_and_read_back(condition, random):
    random.seed(0)
    space = SymbolSpace(DATA)
    for family in space.edits(getattr(condition, "condition", condition)):
        for index in random.sample(range(len(family.costs)), min(len(family.costs), 3)):
            rule = Rule(((family.build(index),),))
            assert Rule.parse(str(rule)) == rule


@pytest.mark.parametrize(
    ("start", "simple"),
    [
        ("A-B in sequence or A-B-C in sequence or A-B in sequence", "A-B in sequence"),
        ("A-B in sequence and A in sequence", "A-B in sequence"),
        ("A-B in sequence or (A at t and B at t)", "A-B in sequence"),
        ("A-A at t-1 or A-B at t-1", "A-[A,B] at t-1"),
        (" or ".join(f"A-B at t-{n}" for n in range(1, 6)), "A-B in sequence"),
    ],
    ids=["subsumed", "implied", "impossible", "merged", "generalised"],
)
def test_a_rule_is_simplified(start, simple):
    labels = Rule.parse(start).matches(DATA)
    catalogue = Catalogue(SymbolSpace(DATA))
    search = Search(catalogue, LabelCode(labels, np.ones(len(labels))), max_size=100)
    found = Rule(search.best([Rule.parse(start).clauses], effort=20))
    assert found.size <= Rule.parse(simple).size
    assert (found.matches(DATA) == labels).all()
