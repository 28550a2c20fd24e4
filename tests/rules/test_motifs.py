"""Weighted patterns, the gradient stage that trains them, and the margins that grade scores."""

import re

import jax
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from amsapr import InputError, Rule, Scorecard
from amsapr.data.convert import as_sequences
from amsapr.learners.rules.proposals import propose
from amsapr.learners.rules.search.symbols.corpus import Corpus
from amsapr.rulenet import soft
from experiments.rules_synthetic.motifs import DNA, MOTIFS, PROTEIN
from tests.rules.test_learner import fit, strings

CTCF = (
    "A:1-C:4-C:6-[A:3,G:1]-C:3-[T:2,C:1]-A:4-G:5-[G:5,A:4]-G:2-G:7-G:4-C:4-[G:5,A:3]-C:2-"
    "[T:3,C:2]-A:1 with at least 45 points on either strand in sequence"
)


def test_a_soft_motifs_logits_follow_the_formula():
    rng = np.random.default_rng(0)
    weights, case = rng.random((1, 3, 4)), [2, 0, 3, 1]
    ratios = weights[0] - np.log(np.exp(weights[0]).mean(axis=1, keepdims=True))
    odds = [
        np.exp(sum(strand[o, case[t + o - 1]] for o in range(3) if 0 <= t + o - 1 < 4))
        for strand in (ratios, ratios[::-1, ::-1])
        for t in range(4)
    ]
    motifs = soft.Motifs(weights, np.array([0.5]), np.array([-1.0]))
    logits = jax.jit(soft.logits, static_argnames="both_strands")
    found = np.asarray(logits(motifs, np.array([[*case, -1]]), both_strands=True))
    assert found[0, 0] == pytest.approx(np.log(np.exp(-1) + np.exp(0.5) * sum(odds) / 10), rel=1e-5)


def test_a_motif_of_uneven_letters_gets_points_and_its_text_is_the_model():
    data, y = MOTIFS["DNA, 16 uneven in 100, either strand"].task(3000, np.random.default_rng(0))
    model, plain = (fit(data[:1000], y[:1000], train=train) for train in (True, False))
    assert "points" in str(model.rule_) and "points" not in str(plain.rule_)
    assert model.score(data[1000:], y[1000:]) > plain.score(data[1000:], y[1000:]) + 0.01
    card = Scorecard.parse(str(model.scorecard_))
    assert "margin of clause 1" in str(card)
    np.testing.assert_allclose(np.exp(card.log_probabilities(data)), model.predict_proba(data))


def test_nothing_is_trained_on_noise():
    corpus = Corpus(as_sequences(strings(400, 100, DNA)))
    for seed in range(5):
        y = np.random.default_rng(seed).random(400) < 0.5
        assert not propose(corpus, np.stack([y, ~y]), seed)


def test_a_real_sized_motif_is_still_a_regular_expression():
    rule, rng = Rule.parse(CTCF), np.random.default_rng(0)
    site = np.array(list("ACCACTAGGGGGCGCTA"))
    cases = [
        "".join(np.where(rng.random(17) < 0.35, rng.choice([*DNA], 17), site)) for _ in range(99)
    ]
    expression = re.compile(rule.to_regex())
    assert 20 < rule.matches(cases).sum() < 80
    assert [bool(expression.match(case)) for case in cases] == rule.matches(cases).tolist()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A:2-B in sequence", "expected 'with at least'"),
        ("A:2-B with at least 4 points in sequence", "from 1 to the pattern's total"),
        ("A:0 with at least 1 point in sequence", "from 1 to 99"),
        ("chain a has elapsed time > 1 h", "a chain has patterns"),
        ("A at t\nscore of class 1 = 0 + 1 × margin of clause 2 from 0 to 1", "place in the rule"),
    ],
)
def test_bad_text_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        Rule.parse(text)


def test_many_weak_hints_grade_the_scores_and_none_is_added_to_a_noisy_crisp_rule():
    cases, rng = strings(3000, letters="ABCDEFGH"), np.random.default_rng(0)
    counts = np.array([[case.count(letter) for letter in "ABCDE"] for case in cases])
    odds = (counts - 2.5) @ [0.9, 0.6, 0.4, -0.4, -0.6]
    y = rng.logistic(odds) > 0
    scores = fit(cases[:1500], y[:1500]).decision_function(cases[1500:])
    assert roc_auc_score(y[1500:], scores) > roc_auc_score(y[1500:], odds[1500:]) - 0.02
    crisp = Rule.parse("B-D in sequence").matches(cases) ^ (rng.random(3000) < 0.1)
    assert "margin" not in str(fit(cases, crisp).scorecard_)


def test_a_named_class_is_not_chosen_where_one_member_does_as_well():
    cases = [case.replace("SS", "SA") for case in strings(200, 12, PROTEIN)]
    cases[::2] = [case[: n % 9] + "RSS" + case[n % 9 + 3 :] for n, case in enumerate(cases[::2])]
    cases[1::4] = [case[:5] + "ASS" + case[8:] for case in cases[1::4]]
    assert fit(cases, np.arange(200) % 2 == 0).rule_ == Rule.parse("R-S-S in sequence")
