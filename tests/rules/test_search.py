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
from amsapr.learners.rules.search.score import LabelCode
from amsapr.learners.rules.search.search import Search
from amsapr.learners.rules.search.symbols import SymbolSource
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

    cost = LabelCode(np.arange(150) < 60).cost(positives, negatives, (60, 90))
    if positives / 60 > negatives / 90:
        assert cost == pytest.approx(
            bits(positives, negatives) + bits(60 - positives, 90 - negatives)
        )
    else:
        assert cost >= bits(60, 90) - 1e-6


def test_every_seed_has_the_cases_and_size_of_the_condition_that_it_builds():
    source = SymbolSource(DATA, np.arange(len(DATA)) % 2 == 0)
    for family in source.seeds():
        for index, bits in enumerate(np.ascontiguousarray(family.bits)):
            condition = family.build(index)
            assert (bitsets.unpack(bits, len(DATA)) == condition.holds(DATA)).all(), condition
            assert family.sizes[index] == condition.size


@given(reference.conditions(list("ABC")), st.randoms(use_true_random=True))
def test_every_edit_can_be_printed_and_read_back(condition, random):
    random.seed(0)
    source = SymbolSource(DATA, np.arange(len(DATA)) % 2 == 0)
    for family in source.edits(getattr(condition, "condition", condition)):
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
    catalogue = Catalogue(SymbolSource(DATA, labels))
    search = Search(catalogue, labels, np.ones_like(labels), proposals=(), max_size=100)
    found = Rule(search.best([Rule.parse(start).clauses], effort=20))
    assert found.size <= Rule.parse(simple).size
    assert (found.matches(DATA) == labels).all()
