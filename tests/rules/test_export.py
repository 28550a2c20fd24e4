"""SQL on a real engine, regular expressions over tokens, and the export command."""

import json
import re
import sqlite3

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import amsapr
from amsapr import InputError, Notice, Rule, RuleClassifier
from amsapr.cli import run
from amsapr.data.synthetic import tone_bursts
from amsapr.rules import meme
from benchmarks import planted_logs
from tests.rules import reference
from tests.rules.test_learner import strings

HOSTILE = ["'); DROP TABLE events; --", 'a"b', "a", "A", "\\", "%_", "x\ny", "(?:|)", "é😀", "NULL"]
steps = st.lists(st.sampled_from(HOSTILE[:5]), min_size=1, max_size=2, unique=True)


def classes_by_sql(query, rows, columns='case_id, "position", symbol', table="events"):
    with sqlite3.connect(":memory:") as database:
        database.execute(f"CREATE TABLE {table} ({columns})")
        database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)
        answers = dict(database.execute(query))
    database.close()
    return [answers[case] for case in sorted(answers)]


def event_rows(cases):
    """In reverse, and with holes in the positions."""
    return [
        (number, 10 * place, symbol)
        for number, case in enumerate(cases)
        for place, step in enumerate(case)
        for symbol in ([step] if isinstance(step, str) else step)
    ][::-1]


@given(
    reference.rules(HOSTILE[:5]),
    st.lists(st.lists(steps, min_size=1, max_size=9), min_size=8, max_size=12),
)
def test_sql_gives_the_rules_answers(rule, cases):
    assert classes_by_sql(rule.to_sql(), event_rows(cases)) == reference.matches(rule, cases)


@given(reference.rules("ACGT"))
def test_sql_reads_both_strands(rule):
    cases = strings(30, length=9, letters="ACGT")
    assert classes_by_sql(rule.to_sql(), event_rows(cases)) == reference.matches(rule, cases)


def test_sql_keeps_hostile_names_and_labels_as_text():
    clauses = Rule.parse(" or ".join(f"{json.dumps(token)} at t" for token in HOSTILE)).clauses
    query = Rule(clauses, tuple(HOSTILE), "'").to_sql(table='a"; --', case="select", order="x y")
    rows = event_rows([[token] for token in [*HOSTILE, "other"]])
    answers = classes_by_sql(query, rows, '"select", "x y", symbol', '"a""; --"')
    assert answers == [*HOSTILE, "'"]
    with pytest.raises(InputError, match="no SQL"):
        Rule.parse("mean of x > 1").to_sql()


@given(st.integers(0, 10**6))
def test_sql_knows_times_and_attributes(seed):
    rng = np.random.default_rng(seed)
    rule, data = planted_logs.random_rule(rng), planted_logs.log(25, rng)
    case = np.repeat(np.arange(25), data.lengths)
    columns = [case, np.arange(len(case)), np.array(data.vocabulary)[data.values[:, 0]]]
    columns += [data.times.astype(int), data.step_attributes["cost"]]
    columns += [data.case_attributes[name][case] for name in ("amount", "channel")]
    rows = list(zip(*(column.tolist() for column in columns), strict=True))
    names = 'case_id, "position", symbol, "time", cost, amount, channel'
    assert classes_by_sql(rule.to_sql(), rows, names) == rule.matches(data).tolist()


@given(
    reference.rules(HOSTILE[1:4] + HOSTILE[6:8]),
    st.lists(st.lists(st.sampled_from([*HOSTILE[1:], "aa"]), max_size=9), min_size=10, max_size=20),
    st.sampled_from(" ]^"),
)
def test_a_regular_expression_over_tokens_of_any_length(rule, cases, separator):
    expression = re.compile(rule.to_regex(separator))
    answers = [bool(expression.match(separator.join(case))) for case in cases]
    assert answers == reference.matches(rule, cases)


def test_a_token_that_holds_the_separator_is_refused():
    with pytest.raises(InputError, match="set `separator`"):
        Rule.parse('"ER Triage" in sequence').to_regex()


def matrices(text):
    blocks = re.findall(r"w= (\d+).*\n((?:[\d. ]+\n)+)", text)
    return [np.array(rows.split(), float).reshape(int(width), -1) for width, rows in blocks]


def test_a_motifs_letters_are_counted_on_its_own_strand():
    rule = Rule.parse("A-*-{S}-C on either strand in sequence and not G-G-G in sequence")
    data = amsapr.data.convert.as_sequences(["TATGCT", "AGGAT", "AACCA"])
    (counted,) = matrices(meme.text(meme.motifs_of(rule, "ACGT", data), "ACGT"))
    expected = [[3, 0, 0, 0], [1, 0, 0, 2], [0, 2, 1, 0], [0, 3, 0, 0]]
    np.testing.assert_allclose(3 * counted, expected, atol=1e-5)
    (written,) = matrices(meme.text(meme.motifs_of(rule, "ACGT"), "ACGT"))
    np.testing.assert_allclose(written[:3], [[1, 0, 0, 0], [0.25] * 4, [0, 0.5, 0.5, 0]], atol=1e-5)


def test_a_rule_of_ones_own_is_graded_and_kept_as_written(tmp_path):
    cases, rng = strings(2000), np.random.default_rng(0)
    text = "B-D in sequence or A at t or Z at t"
    weak, strong, _ = Rule.parse(text).clause_matches(cases)
    y = np.where(rng.random(2000) < np.where(strong, 0.9, np.where(weak, 0.6, 0.1)), "bad", "ok")
    with pytest.warns(Notice, match="never holds: 'Z'"):
        model = RuleClassifier(rule=text, positive="bad").fit(cases, y)
    amsapr.save(model, tmp_path / "model")
    model = amsapr.load(tmp_path / "model")
    assert model.rule_ == Rule.parse(text) and model.clauses_[1].text == "A at t"
    assert ((model.predict(cases) == "bad") == (weak | strong)).all()
    scores = model.predict_proba(cases)[:, 0]
    means = [scores[group].mean() for group in (strong, weak & ~strong, ~weak & ~strong)]
    assert means == pytest.approx([0.9, 0.6, 0.1], abs=0.05)


@pytest.mark.parametrize(
    ("text", "y", "message"),
    [
        ("A at t", "abc", "the labels are 'a', 'b', 'c'"),
        ("if A at t then class = 0 else class = 1", [0, 1], "must give the positive one"),
        ("mean of x > 1", [0, 1], "the data is symbol sequences"),
        ("A at", [0, 1], "cannot read the rule"),
    ],
)
def test_a_rule_that_does_not_fit_the_data_is_refused(text, y, message):
    with pytest.raises(InputError, match=message):
        RuleClassifier(rule=text).fit(strings(30), np.resize(list(y), 30))


@pytest.fixture
def exported(tmp_path, capsysbinary):
    def export(model, *flags, status=0):
        amsapr.save(model, tmp_path / "model")
        assert run(["export", str(tmp_path / "model"), *map(str, flags)]) == status
        out, err = capsysbinary.readouterr()
        return (err if status else out).decode()

    return export


def test_the_command_writes_a_list_over_tokens_in_each_text_format(exported):
    rule = Rule.parse(
        'if "log in"-"5" in sequence then class = a else if "5" at t then class = b else class = c'
    )
    cases = np.random.default_rng(0).choice(["log in", "5", "55"], (90, 5)).tolist()
    expected = rule.predict(cases).tolist()
    model = RuleClassifier(rule=str(rule)).fit(cases, expected)
    assert (
        classes_by_sql(
            exported(model, "--format", "sql", "--table", "t"), event_rows(cases), table="t"
        )
        == expected
    )
    lines = [line.split("\t") for line in exported(model, "--format", "regex").splitlines()]
    firsts = [
        next(json.loads(k) for k, text in lines if re.match(text, ",".join(c))) for c in cases
    ]
    assert firsts == expected
    assert Rule.parse(json.loads(exported(model, "--format", "json"))["scorecard"]) == rule
    assert "DNA or proteins" in exported(model, "--format", "meme", status=2)
    assert "--table is for" in exported(model, "--format", "json", "--table", "t", status=2)


def test_exports_ignore_letter_case_where_the_model_does(exported):
    for letters, ignores in (("ACGT", True), ("ACGTXY", False)):
        cases = strings(100, letters=letters)
        model = RuleClassifier(rule="G-A-T in sequence").fit(cases, ["GAT" in c for c in cases])
        new, expected = ["CGATC", "CgatC", "cgtac"], [True, ignores, False]
        expression = re.compile(exported(model, "--format", "regex").strip())
        assert model.predict(new).tolist() == [bool(expression.match(c)) for c in new] == expected
        assert classes_by_sql(exported(model, "--format", "sql"), event_rows(new)) == expected


@pytest.mark.parametrize("learner", [RuleClassifier, amsapr.MultiScaleClassifier])
def test_either_learners_motif_is_written_for_the_meme_suite(exported, tmp_path, learner):
    data, y = strings(400, length=40, letters="ACGT"), np.arange(400) % 2
    cases = [c[: n % 30] + "TGACTCAG" + c[n % 30 + 8 :] if n % 2 else c for n, c in enumerate(data)]
    path = tmp_path / "cases.fasta"
    path.write_text("".join(f">{label}\n{case}\n" for label, case in zip(y, cases, strict=True)))
    text = exported(learner(random_state=0).fit(amsapr.read(path)), path, "--format", "meme")
    assert text.startswith("MEME version 4") and "GACTC" in text
    np.testing.assert_allclose(matrices(text)[0].sum(axis=1), 1, atol=1e-5)


def test_the_jax_function_is_written_to_a_new_file(exported, tmp_path):
    from jax import export

    data, out = tone_bursts().data, tmp_path / "function"
    model = amsapr.MultiScaleClassifier(random_state=0).fit(data)
    exported(model, "--format", "jax", "--out", out)
    answers = export.deserialize(bytearray(out.read_bytes())).call(np.float32(list(data[:3])))
    np.testing.assert_allclose(answers["probabilities"], model.predict_proba(data[:3]), atol=1e-3)
    assert "exists" in exported(model, "--format", "jax", "--out", out, status=2)
    assert "is for rules" in exported(model, "--format", "sql", status=2)
