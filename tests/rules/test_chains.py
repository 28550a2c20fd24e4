"""Several sequences for one case."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import amsapr
from amsapr import InputError, Rule
from amsapr.data.convert import as_sequences
from amsapr.data.schema import Schema
from amsapr.rules.chains import in_chain
from tests.rules import reference
from tests.rules.test_export import classes_by_sql, event_rows
from tests.rules.test_learner import fit, strings

PAIRS = {"alpha": ["CAVRDSNY", "", "CA"], "beta": ["CASS", "CSA", None]}


def spelt(data):
    return ["".join(data.vocabulary[i] for i in case[:, 0]) for case in data]


@pytest.mark.parametrize("chains", [PAIRS, pd.DataFrame(PAIRS)], ids=["dict", "frame"])
def test_a_case_is_its_chains_end_to_end(chains):
    data = as_sequences(chains)
    assert spelt(data) == ["CAVRDSNYCASS", "CSA", "CA"]
    assert spelt(data[[2, 0]].compact().chain("beta")) == ["", "CASS"]


def test_a_frame_of_tokens_has_no_chains():
    data = as_sequences(pd.DataFrame({"first": ["START", "LOGIN"], "second": ["END", "CANCELLED"]}))
    assert data.chains is None and data.lengths.tolist() == [2, 2]


def test_new_chains_are_matched_by_name():
    schema = Schema.of(as_sequences(PAIRS))
    data = schema.aligned(as_sequences({"other": ["AA"], "beta": ["SS"], "alpha": ["C"]}))
    assert spelt(data) == ["CSS"] and data.chain_lengths.tolist() == [[1, 2]]
    with pytest.raises(InputError, match="'alpha' is needed, but the data has one sequence"):
        schema.aligned(as_sequences(["CASS"]))
    with pytest.raises(InputError, match="trained on one sequence a case"):
        Schema.of(as_sequences(["CASS"])).aligned(data)
    with pytest.raises(InputError, match="one sequence for every case"):
        as_sequences({"alpha": ["C"], "beta": []})


@given(reference.conditions(list("ACG")), st.sampled_from(["alpha", "be ta"]), st.integers(0, 99))
def test_a_condition_sees_only_its_chain_in_every_form(condition, name, seed):
    rng = np.random.default_rng(seed)
    chains = {
        key: ["".join(rng.choice(list("ACG"), rng.integers(least, 9))) for _ in range(12)]
        for key, least in (("alpha", 1), ("be ta", 0))
    }
    rule = Rule(((in_chain(name, condition),),))
    expected = reference.matches(Rule(((condition,),)), chains[name])
    assert Rule.parse(str(rule)).matches(chains).tolist() == expected
    for separator in ("", " "):
        expression = re.compile(rule.to_regex(separator, chains=list(chains)))
        texts = (
            "\n".join(map(separator.join, case)) for case in zip(*chains.values(), strict=True)
        )
        assert [bool(expression.match(text)) for text in texts] == expected
    rows = [(*row, key) for key, cases in chains.items() for row in event_rows(cases)]
    assert classes_by_sql(rule.to_sql(), rows, 'case_id, "position", symbol, chain') == expected


def test_a_rule_on_both_chains_is_learnt_marked_and_saved(tmp_path):
    chains = {name: strings(1500, 12, seed=seed) for seed, name in enumerate(["alpha", "beta"])}
    planted = Rule.parse("chain beta has B-D in sequence and not chain alpha has A at t")
    amsapr.save(fit(chains, planted.matches(chains)), tmp_path / "model")
    model = amsapr.load(tmp_path / "model")
    assert {*model.rule_.clauses[0]} == {*planted.clauses[0]} and model.rule_.size == 3
    new = {"beta": ["CBD", "DCC"], "alpha": ["CC", "BDB"]}
    assert model.predict(new).tolist() == [True, False]
    (span,), _ = model.rule_.locate(as_sequences(new).with_chains(("alpha", "beta")))
    assert (span.start, span.stop) == (3, 5)


@pytest.mark.parametrize("letters", ["ABCDEF", "ACGT"])
def test_random_labels_on_chains_give_no_rule(letters):
    chains = {name: strings(200, 20, letters, seed) for seed, name in enumerate(["alpha", "beta"])}
    assert not fit(chains, np.random.default_rng(99).random(200) < 0.5).rule_.clauses
