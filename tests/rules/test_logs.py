"""Times and attributes, in the language and in the learner."""

from dataclasses import replace

import numpy as np
import pytest

import amsapr
from amsapr import InputError, Rule
from amsapr.data.convert import as_sequences
from benchmarks import planted_logs
from tests.rules.test_learner import fit

DAYS = np.array([0, 1, 9, 10, 0, 8, 0, 3, 4])
LOG = replace(
    as_sequences(["ACAB", "AB", "BAB"]),
    times=np.datetime64("2024-03-01") + DAYS.astype("m8[D]"),
    case_attributes={
        "amount": np.array([5, np.nan, 20]),
        "to be": np.array(["x", "", "y"], object),
    },
    step_attributes={"cost": np.array([1, 9, 2, 0, 7, 0, 9, np.nan, 9])},
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A followed later by B within 1 days", [1, 0, 1]),
        ("A followed later by B within 23 h", [0, 0, 0]),
        ("A followed later by B after more than 8 days", [1, 0, 0]),
        ("B followed later by A followed later by B within 4 days", [0, 0, 1]),
        ("A-B after more than 2 days", [0, 1, 0]),
        ("elapsed time ≥ 8 days", [1, 1, 0]),
        ("amount ≤ 5", [1, 0, 0]),
        ("not amount > 5", [1, 1, 0]),
        ('"to be" = "y"', [0, 0, 1]),
        ("A where cost > 2", [0, 1, 0]),
        ("B-A where cost ≥ 0", [0, 0, 1]),
    ],
)
def test_each_condition_alone_and_in_any_order_of_cases(text, expected):
    rule = Rule.parse(text)
    assert str(rule) == f"if {text} then class = 1 else class = 0"
    assert rule.matches(LOG).tolist() == expected
    assert rule.matches(LOG[[2, 0]]).tolist() == [expected[2], expected[0]]
    assert rule.matches(replace(LOG, times=86400.0 * DAYS)).tolist() == expected


def test_margins_and_marks():
    rule = Rule.parse("A followed later by B within 2 days")
    assert rule.clauses[0][0].margins(LOG).tolist() == [1, -6, 1]
    assert [[(s.start, s.stop) for s in case] for case in rule.locate(LOG)] == [
        [(2, 3), (3, 4)],
        [],
        [(1, 2), (2, 3)],
    ]


@pytest.mark.parametrize(
    ("text", "data", "message"),
    [
        ("elapsed time > 1 h", ["AB"], "no timestamps"),
        ("amount > 1", ["AB"], "case attribute 'amount'; the data has none"),
        ("cost > 1", LOG, "case attribute 'cost'; the data has 'amount'"),
        ('amount = "5"', LOG, "holds numbers"),
    ],
)
def test_what_the_data_lacks_is_named(text, data, message):
    with pytest.raises(InputError, match=message):
        Rule.parse(text).matches(data)


@pytest.mark.parametrize(
    "text",
    [
        '"offer" followed later by "return" within 7 days and amount > 10000',
        '"call" where cost > 80 or "channel" = "web"',
        'elapsed time > 12 days and not "remind" in sequence',
    ],
)
def test_a_planted_rule_is_recovered_and_saved(text, tmp_path):
    planted, rng = Rule.parse(text), np.random.default_rng(0)
    data = planted_logs.log(2000, rng)
    amsapr.save(fit(data, planted.matches(data)), tmp_path / "model")
    model = amsapr.load(tmp_path / "model")
    assert planted_logs.recovers(model.rule_, planted, rng), model.rule_
    assert (model.predict(data) == model.rule_.matches(data)).all()


def test_random_labels_give_no_rule_though_an_attribute_names_each_case():
    for seed in range(3):
        rng = np.random.default_rng(seed)
        data = planted_logs.log(200, rng)
        data.case_attributes["ticket"] = np.arange(200).astype(str).astype(object)
        assert not fit(data, rng.random(200) < 0.4).rule_.clauses
