"""Several sequences for one case."""

import pandas as pd
import pytest

from amsapr import InputError
from amsapr.data.convert import as_sequences
from amsapr.data.schema import Schema

PAIRS = {"alpha": ["CAVRDSNY", "", "CA"], "beta": ["CASS", "CSA", None]}


def spelt(data):
    return ["".join(data.vocabulary[i] for i in case[:, 0]) for case in data]


@pytest.mark.parametrize("given", [PAIRS, pd.DataFrame(PAIRS)], ids=["dict", "frame"])
def test_a_case_is_its_chains_end_to_end(given):
    data = as_sequences(given)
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
