"""Ordered lists for several classes, weights, and scores that are graded by the printed text."""

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

import amsapr
from amsapr import InputError, Notice, Rule, RuleClassifier
from amsapr.rules import Scorecard
from benchmarks import symbol_tasks
from tests.rules.test_learner import fit, strings

LIST = """if A-B in sequence
then class = "x"
else if C at t
or D at t
then class = "y"
else class = "z\""""
CARD = """if count of A in sequence ≥ 2 then class = 1 else class = 0
score of class 1 = -1, or 1 if clause 1
  + 0.5 × margin of (count of A in sequence ≥ 2) from -1 to 2
  + 3 × margin of (B-C in sequence) from -1 to 0
threshold = 0"""


def test_the_first_entry_that_holds_gives_the_class():
    rule = Rule.parse(LIST)
    assert str(rule) == LIST and [outcome for outcome, _ in rule.entries] == ["x", "y"]
    assert rule.predict(["ABC", "BAD", "BA"]).tolist() == ["x", "y", "z"]
    with pytest.raises(InputError, match="two classes"):
        rule.to_regex()


@pytest.mark.parametrize("label", [-3, 2.5, 1e-7, True, 2**60 + 1, "1", "else", 'a "b"\n', "é"])
def test_any_label_parses_back(label):
    for rule in (Rule(Rule.parse("A at t").clauses, (label,), "other"), Rule((), (), label)):
        assert repr(Rule.parse(str(rule))) == repr(rule) and Rule.parse(str(rule)) == rule


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_a_rule_printed_in_a_narrow_encoding_parses_back(encoding):
    rule = Rule.parse(r'2 ≤ count of α-"é😀"-"\\u2264" in sequence ≤ 3 and mean of x over 5 µs > 1')
    assert Rule.parse(str(rule).encode(encoding, "backslashreplace").decode(encoding)) == rule


def test_a_scorecard_adds_its_lines_and_keeps_to_the_rules_side():
    card = Scorecard.parse(CARD)
    log_p = card.log_probabilities(["AAAAABC", "ABC", "D", "AA"])
    assert log_p[:, 1] - log_p[:, 0] == pytest.approx([2, -1.5, -4.5, 0.001])
    assert str(card) == CARD and Rule.parse(CARD) == card.rule
    with pytest.raises(InputError, match="no clause 2"):
        Scorecard.parse(CARD.replace("clause 1", "clause 2"))
    with pytest.raises(InputError, match="score of class"):
        Scorecard.parse(LIST)


@pytest.mark.parametrize("negative", [None, "z", "y"])
def test_a_planted_list_is_recovered_and_its_text_is_the_model(negative, tmp_path):
    cases, new, planted = strings(1500), strings(500, seed=1), Rule.parse(LIST)
    amsapr.save(fit(cases, planted.predict(cases), negative=negative), tmp_path / "model")
    model = amsapr.load(tmp_path / "model")
    assert (model.predict(new) == planted.predict(new)).all() and model.rule_.size <= 7
    assert (Rule.parse(str(model.rule_)).predict(new) == model.predict(new)).all()
    assert negative in (None, model.rule_.default) and len(model.rule_.entries) == 2
    card, probabilities = Scorecard.parse(str(model.scorecard_)), model.predict_proba(new)
    in_order = np.exp(card.log_probabilities(new))[:, np.argsort(card.classes)]
    np.testing.assert_allclose(probabilities, in_order)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert (model.classes_[probabilities.argmax(axis=1)] == model.predict(new)).all()


def test_evidence_is_of_the_class_asked_for():
    cases = strings(1500)
    model = fit(cases, Rule.parse(LIST).predict(cases), negative="z").model_
    data = amsapr.data.convert.as_sequences(["FFABFF" + "F" * 13 + "C"])
    marks = [model.evidence(data, model.labels.classes.index(name))[0] for name in "xyz"]
    assert [[(s.start, s.stop) for s in spans] for spans in marks] == [[(2, 4)], [(19, 20)], []]


def test_signals_of_four_classes_within_a_size_limit():
    rng, y = np.random.default_rng(0), np.arange(160) % 4
    x = rng.normal(size=(160, 64, 2))
    x[y == 1, 20, 0] += 9
    x[y == 2, :, 1] += 2
    x[y == 3, :, 1] -= 2
    model = fit(x[:80], y[:80], max_size=3)
    assert model.rule_.size == 3 and model.score(x[80:], y[80:]) > 0.95


def test_noise_in_three_classes_gives_the_commonest_and_names_unproven_candidates():
    cases, y = strings(300), np.random.default_rng(0).choice(list("abc"), 300, p=[0.3, 0.4, 0.3])
    with pytest.warns(Notice, match="no rule was found"):
        model = fit(cases, y)
    assert str(model.rule_) == 'always class = "b"'
    shares = [np.mean(y == name) for name in "abc"]
    assert model.predict_proba(cases)[0] == pytest.approx(shares, abs=1e-3)
    for candidate in model.model_.scorer.unproven:
        fired = Rule.parse(candidate.text).matches(cases)
        assert candidate.support == fired.sum()
        assert candidate.precision == pytest.approx(np.mean(y[fired] == candidate.outcome))
    assert model.model_.scorer.unproven


def test_weights_choose_between_two_causes_and_set_the_class_shares():
    cases, is_first = strings(1200), np.arange(1200) < 600
    first, second = Rule.parse("A-B in sequence"), Rule.parse("C-D in sequence")
    y = np.where(is_first, first.matches(cases), second.matches(cases))
    for rule, weights in ((first, is_first + 1e-3), (second, ~is_first + 1e-3)):
        assert RuleClassifier(random_state=0).fit(cases, y, sample_weight=weights).rule_ == rule
    coin = np.arange(1200) % 2
    model = RuleClassifier(random_state=0).fit(cases, coin, sample_weight=1 + 2 * coin)
    assert model.predict_proba(cases[:1])[0] == pytest.approx([0.25, 0.75])


def test_a_majority_coded_as_1_is_told_by_what_it_lacks():
    cases = strings(2000)
    rare = Rule.parse("A-B-C in sequence or (D-E in sequence and F at t)").matches(cases)
    assert fit(cases, ~rare).score(cases, ~rare) == 1


def test_scores_follow_how_strongly_the_rule_holds():
    cases, rng = strings(6000, length=40), np.random.default_rng(0)
    truth = 1 / (1 + np.exp(-0.8 * (np.char.count(cases, "A") - 7)))
    y = rng.random(6000) < truth
    model = fit(cases[:3000], y[:3000])
    scores = model.predict_proba(cases[3000:])[:, 1]
    assert np.abs(scores - truth[3000:]).mean() < 0.03
    assert roc_auc_score(y[3000:], scores) > roc_auc_score(y[3000:], truth[3000:]) - 0.01
    assert (model.predict(cases) == model.rule_.matches(cases)).all()


def test_a_condition_outside_the_rule_may_grade_it_within_the_size_limit():
    cases, rng = strings(4000), np.random.default_rng(0)
    strong, weak = Rule.parse("A-B in sequence or C at t").clause_matches(cases)
    y = rng.random(4000) < np.where(strong, 0.9, np.where(weak, 0.25, 0.03))
    model = fit(cases, y)
    assert model.rule_ == Rule.parse("A-B in sequence") and "(C at t)" in str(model.scorecard_)
    scores = model.predict_proba(cases)[:, 1]
    assert scores[weak & ~strong].min() > 3 * scores[~weak & ~strong].max()
    assert "C at t" not in str(fit(cases, y, max_size=2).scorecard_)


def test_splice_with_its_three_classes(real_data):
    cases, y = symbol_tasks.splice_classes(real_data)
    model = fit(cases[::2], y[::2])
    assert balanced_accuracy_score(y[1::2], model.predict(cases[1::2])) > 0.93
    assert model.rule_.default == "N" and model.rule_.size <= 30
