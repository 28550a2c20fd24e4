"""A rule pays for itself in independent units, and no held-out label reaches a fold's fit."""

import numpy as np
import pytest

from amsapr import Notice, RuleClassifier
from amsapr.data.convert import as_sequences
from amsapr.learners.rules.entries import EntryLearner
from amsapr.learners.rules.search.signals import SignalSpace
from amsapr.learners.rules.search.symbols import SymbolSpace
from amsapr.learners.rules.weights import Sample


def spelt(rows):
    return ["".join("ACGT"[letter] for letter in row) for row in rows]


def families(seed, count=12, size=20, motif=()):
    """Each family has one label, and its members are mutated copies of one sequence."""
    rng, family = np.random.default_rng(seed), np.repeat(np.arange(count), size)
    x = rng.integers(4, size=(count, 40))[family]
    x = np.where(rng.random(x.shape) < 0.15, rng.integers(4, size=x.shape), x)
    y = (rng.permutation(count) < count // 2)[family]
    for row, start in zip(np.flatnonzero(y), rng.integers(30, size=y.sum()), strict=True):
        x[row, start : start + len(motif)] = motif
    return spelt(x), y, family


def subjects(seed, spike=0):
    """Each subject has one label, and its own gain and tone."""
    rng, subject = np.random.default_rng(seed), np.repeat(np.arange(12), 10)
    x = rng.normal(size=(120, 64)) * rng.lognormal(0, 0.3, (12, 1))[subject]
    x += np.sin(rng.uniform(0.2, 3, (12, 1))[subject] * np.arange(64))
    y = (rng.permutation(12) < 6)[subject]
    x[np.arange(120), rng.integers(64, size=120)] += spike * y
    return x, y, subject


def fit(*arguments, **options):
    return RuleClassifier(random_state=0).fit(*arguments, **options)


@pytest.mark.parametrize("task", [families, subjects])
def test_twelve_groups_with_random_labels_seldom_give_a_rule(task):
    assert sum(bool(fit(*task(seed)).rule_.clauses) for seed in range(8)) <= 1


@pytest.mark.parametrize("task", [families(0, motif=(0, 1, 1, 3, 2, 0)), subjects(0, spike=15)])
def test_twelve_groups_that_share_a_cause_give_its_rule(task):
    model = fit(*task)
    assert model.score(*task[:2]) > 0.95 and not model.model_.scorer.is_guess
    assert model.predict_proba(task[0]).max() < 0.99  # twelve units can vouch for no more


def test_eight_groups_give_only_a_declared_guess():
    with pytest.warns(Notice, match=r"4 positive and 4 negative independent units.* a guess"):
        model = fit(*families(0, count=8, size=30, motif=(0, 1, 1, 3, 2, 0)))
    assert model.model_.scorer.is_guess


def test_copies_beyond_the_sample_stay_with_their_unit():
    rng, string = np.random.default_rng(0), np.repeat(np.arange(60), 500)
    cases = spelt(rng.integers(4, size=(60, 12))[string])
    model = fit(cases, (rng.random(60) < 0.5)[string], string)
    assert not model.rule_.clauses


def test_groups_within_which_labels_vary_freely_cost_no_power():
    cases = spelt(np.random.default_rng(0).integers(4, size=(1500, 12)))
    y = np.array(["ACG" in case or case.endswith("TT") or case.startswith("GGA") for case in cases])
    model = fit(cases, y, np.arange(1500) % 7)
    assert model.score(cases, y) == 1 and not model.model_.scorer.is_guess


def test_the_design_effect_is_the_size_of_a_unit_with_one_label():
    units, everyone = np.repeat(np.arange(4), [1, 3, 2, 6]), np.ones(12, bool)
    sample = Sample(units % 2, units, np.ones(12))
    sizes = [1, 3, 3, 3, 2, 2, 6, 6, 6, 6, 6, 6]
    assert sample.design_effects(units % 2 == 1, everyone).tolist() == sizes
    assert sample.design_effects(np.arange(12) % 2 == 1, everyone).tolist() == [1] * 12


def tokens(rng, y):
    """Over a vocabulary that must be shortlisted."""
    cases = rng.integers(300, size=(len(y), 10))
    cases[y == 1, 0] = rng.choice([290, 291, 292], y.sum())
    return SymbolSpace, as_sequences(cases.astype(str).tolist())


def ordered_events(rng, y):
    """Over enough channels that the measures must be shortlisted, as the events are."""
    x = rng.normal(size=(len(y), 64, 12))
    x[np.arange(len(y)), np.where(y, 10, 50), 0] += 6
    x[:, 30, 1] += 6
    return SignalSpace, as_sequences(x)


@pytest.mark.parametrize("task", [tokens, ordered_events])
def test_held_out_labels_change_nothing_in_a_folds_rule(task):
    rng, y = np.random.default_rng(0), np.arange(120) % 2
    (space, data), included = task(rng, y), np.arange(120) < 70
    rules = []
    for labels in (y, np.where(included, y, 1 - y)):
        sample = Sample(labels, np.arange(120), np.ones(120))
        rules.append(EntryLearner(space(data), sample, seed=0).quick(1, included, 6).clauses)
    assert rules[0] and rules[0] == rules[1]
