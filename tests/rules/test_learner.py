"""`RuleClassifier` on symbols, with its defaults."""

import itertools
import subprocess
import sys

import jax
import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score

from amsapr import InputError, Notice, Rule, RuleClassifier, read
from benchmarks import symbol_tasks
from experiments.rules_synthetic.experiment import FORMS, world_for
from experiments.rules_synthetic.motifs import DNA, MOTIFS, PROTEIN, Motif
from experiments.rules_synthetic.planted import PAPER_FORMS, World, random_task

WORLD = World()


def fit(cases, labels, **options):
    return RuleClassifier(**{"random_state": 0, **options}).fit(cases, labels)


def strings(count, length=20, letters="ABCDEF", seed=0):
    rows = np.random.default_rng(seed).choice(list(letters), (count, length))
    return ["".join(row) for row in rows]


def learnt(text, cases):
    return fit(cases, Rule.parse(text).matches(cases))


@pytest.mark.parametrize(
    ("text", "seed"), [*itertools.product(FORMS, [0]), *itertools.product(PAPER_FORMS, [1])]
)
def test_each_form_is_recovered(text, seed):
    planted, rng = Rule.parse(text), np.random.default_rng(seed)
    world = world_for(planted)
    rule = fit(*world.labelled(planted, 3000, rng), random_state=seed).rule_
    assert world.recovers(rule, planted, rng), rule


@pytest.mark.parametrize(("seed", "flipped"), [(0, 0.0), (1, 0.0), (2, 0.05), (3, 0.05)])
def test_random_rules_are_recovered(seed, flipped):
    rng = np.random.default_rng(seed)
    world, planted = random_task(rng)
    rule = fit(*world.labelled(planted, 9000, rng, flipped)).rule_
    assert world.recovers(rule, planted, rng), (rule, planted)


@pytest.mark.parametrize("other", ["B-D in window [t-18; t]", "B-D in sequence or B-D at t-1"])
def test_a_rule_that_is_slightly_off_or_longer_is_no_recovery(other):
    planted = Rule.parse("B-D in sequence")
    assert not WORLD.recovers(Rule.parse(other), planted, np.random.default_rng(0))


@pytest.mark.parametrize("twin", ["", "_balanced"])
@pytest.mark.parametrize(
    ("number", "text"), [(1, "C at t-4"), (2, "A at t-6 and C at t-4"), (4, "B-D in sequence")]
)
def test_ibm_sets(real_data, number, text, twin):
    rule = fit(*symbol_tasks.ibm(real_data, f"dataset{number}{twin}")).rule_
    assert WORLD.recovers(rule, Rule.parse(text), np.random.default_rng(0)), rule


@pytest.mark.parametrize("twin", ["", "_balanced"])
def test_ibm_set_3(real_data, twin):
    cases, labels = symbol_tasks.ibm(real_data, f"dataset3{twin}")
    assert balanced_accuracy_score(labels, fit(cases, labels).predict(cases)) >= 0.99


def test_awkward_tokens_stay_text():
    tokens = ["NA", "007", "1e5", "0", "*", "a-b", "ER Triage", "and"]
    rng = np.random.default_rng(0)
    cases = [rng.choice(tokens, length).tolist() for length in rng.integers(1, 21, 1500)]
    planted = Rule.parse('"NA"-"*" in sequence or "0" at t-9')
    rule = fit(cases, planted.matches(cases)).rule_
    assert set(Rule.parse(str(rule)).clauses) == set(planted.clauses)


def test_several_symbols_at_a_step():
    rng = np.random.default_rng(0)
    cases = [[[s for s in "ABCDE" if rng.random() < 0.3] for _ in range(20)] for _ in range(800)]
    assert learnt("A&B-C in sequence", cases).rule_ == Rule.parse("A&B-C in sequence")


def test_new_symbols_and_far_positions_are_scored():
    model = learnt("B-D in sequence", strings(500))
    far = "A" * 4999 + "BD" + "A" * 3000
    assert model.predict([far, far.replace("BD", "BA")]).tolist() == [True, False]
    assert [(span.start, span.stop) for span in model.rule_.locate([far])[0]] == [(4999, 5001)]
    with pytest.warns(Notice, match="Z"):
        assert model.predict(["ZBDZ", "BZD"]).tolist() == [True, False]


def test_a_word_in_cases_so_long_that_they_all_hold_its_parts():
    cases = strings(200, length=1000, letters=DNA)
    assert str(learnt("T-A-C-A-G in sequence", cases).rule_).startswith(
        "if T-A-C-A-G in sequence then"
    )


def test_four_positives_among_200_that_share_a_word():
    cases = strings(200)
    cases[:4] = [case[: 4 * n] + "FEDCBAF" + case[4 * n + 7 :] for n, case in enumerate(cases[:4])]
    model = fit(cases, np.arange(200) < 4)
    assert model.predict(["AAAFEDCBAFAAA", "AAAAAAAAAAAAA"]).tolist() == [True, False]
    assert model.predict_proba(strings(500, seed=1))[:, 1].mean() < 0.02


def test_a_rare_token_of_a_large_vocabulary():
    rng = np.random.default_rng(0)
    cases = rng.integers(1000, size=(2000, 20)).astype(str).tolist()
    assert learnt('"777" in sequence', cases).rule_ == Rule.parse('"777" in sequence')


def test_a_clause_too_rare_for_the_sample_is_found_in_the_rest():
    cases = strings(60_000)
    model = learnt("A in window [1; 4] or B-B-C-D-D at position 7", cases)
    assert model.rule_.size <= 6 and len(model.rule_.clauses) == 2


def test_an_untidy_fasta_file_gives_the_clean_files_rule(tmp_path):
    cases, planted = strings(800, letters=DNA), Rule.parse("A-A-C-G on either strand in sequence")
    labels = planted.matches(cases)
    records = (
        f">{n}\r\n{c[:9].lower()}\r\n{c[9:]}{'N' * (n % 9 == 0)}" for n, c in enumerate(cases)
    )
    (tmp_path / "a.fasta").write_text("\r\n".join(records), encoding="utf-8-sig", newline="")
    rule = fit(read(tmp_path / "a.fasta"), labels).rule_
    assert World(DNA).recovers(rule, planted, np.random.default_rng(0)), rule


@pytest.mark.parametrize(
    ("letters", "text"),
    [
        (DNA, "G-{R}-T-{Y}-A in sequence"),
        (PROTEIN, "count of {positive} in sequence ≥ 4"),
        (PROTEIN, "{hydrophobic}-P in sequence"),
    ],
)
def test_sets_go_by_the_fields_names(letters, text):
    assert text in str(learnt(text, strings(1500, letters=letters)).rule_)


def test_a_fit_that_the_search_settles_needs_no_jax():
    script = (
        "import sys, amsapr; from amsapr.data.synthetic import *\n"
        "for make in motif_sequences, tone_bursts:\n"
        "    assert amsapr.RuleClassifier().fit(make().data).rule_.clauses\n"
        "assert 'jax' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_network_finds_a_spaced_motif_that_the_search_misses_also_in_64_bits():
    data, labels = MOTIFS["DNA, 9 in 120, every 4th step"].task(2000, np.random.default_rng(5))
    alone = fit(data[:1000], labels[:1000], train=False).rule_
    with jax.enable_x64():
        model = fit(data[:1000], labels[:1000])
    assert model.score(data[1000:], labels[1000:]) > 0.88
    assert np.mean(alone.matches(data[1000:]) == labels[1000:]) < 0.7


def test_peptides_have_no_strands():
    cases = strings(1500, letters="ACGTKL")
    assert "strand" not in str(learnt("A-A-C on either strand in sequence", cases).rule_)


@pytest.mark.parametrize(
    "motif", [Motif(DNA, 60, 10, 0.1, either_strand=True), Motif(PROTEIN[:8], 30, 7, 0.15)]
)
def test_a_mutated_motif_becomes_one_pattern_with_mismatches(motif):
    data, labels = motif.task(1600, np.random.default_rng(0))
    model = fit(data[:600], labels[:600])
    assert model.score(data[600:], labels[600:]) > 0.9
    assert model.rule_.size <= motif.width and "mismatch" in str(model.rule_)


@pytest.mark.parametrize(("count", "share"), [(40, 0.5), (300, 0.5), (1000, 0.05)])
def test_noise_gives_no_rule_and_says_so(count, share):
    cases, labels = strings(count), np.random.default_rng(1).random(count) < share
    with pytest.warns(Notice, match="no rule was found"):
        model = fit(cases, labels)
    assert model.rule_ == Rule.parse("false") and not model.predict(cases).any()
    assert model.predict_proba(cases)[:, 1] == pytest.approx(labels.mean())


def test_copies_of_noise_give_no_rule():
    cases, labels = strings(60), np.random.default_rng(1).random(60) < 0.5
    assert not fit(cases * 10, np.tile(labels, 10)).rule_.clauses


@pytest.mark.parametrize("limit", [1, 3, 5])
def test_the_size_limit_holds_with_no_idle_clause(limit):
    cases = strings(1500)
    labels = Rule.parse("A at t or B-D in sequence or C-C-E in sequence").matches(cases)
    rule = fit(cases, labels, max_size=limit).rule_
    fired = rule.clause_matches(cases)
    assert 0 < rule.size <= limit
    assert (fired & (fired.sum(axis=0) == 1)).any(axis=1).all()


@pytest.mark.parametrize("limit", [0, 2.5, "3"])
def test_a_bad_size_limit_is_refused(limit):
    with pytest.raises(InputError, match="max_size"):
        fit(["A", "B"], [0, 1], max_size=limit)


@pytest.mark.parametrize(
    "cases",
    [["A", "B"], ["A"] * 40, ["", "AB"] * 20, ["A" * n for n in range(40)], [[], ["x"]] * 20],
    ids=["two", "identical", "empty", "one symbol", "one token"],
)
def test_tiny_and_degenerate_data(cases):
    labels = np.arange(len(cases)) % 2
    model = fit(cases, labels)
    assert np.isfinite(model.decision_function(cases)).all()
    assert (model.predict(cases) == Rule.parse(str(model.rule_)).matches(cases)).all()


def test_each_clause_reports_held_out_figures():
    cases, rng = strings(3000), np.random.default_rng(1)
    sure, likely = Rule.parse("A at t or B-D-E in sequence").clause_matches(cases)
    labels = rng.random(3000) < np.where(sure, 0.97, np.where(likely, 0.7, 0.03))
    model = fit(cases, labels)
    assert [clause.text for clause in model.clauses_] == ["A at t", "B-D-E in sequence"]
    for clause, fired in zip(model.clauses_, (sure, likely), strict=True):
        assert (clause.support, clause.stability) == (fired.sum(), 1.0)
        assert clause.precision == pytest.approx(labels[fired].mean())
    scores = model.predict_proba(cases)[:, 1]
    assert scores[sure].min() > scores[likely & ~sure].max() > scores[~likely & ~sure].max()
    assert (model.predict(cases) == model.rule_.matches(cases)).all()
