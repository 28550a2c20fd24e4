"""Conversion to `Sequences`, the choice of labels, and calibration."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from amsapr import InputError, Notice
from amsapr.data.convert import as_sequences
from amsapr.data.labels import Labels
from amsapr.data.schema import Schema


@given(st.lists(st.text(max_size=8), min_size=1, max_size=8))
def test_strings_survive_conversion_and_subsetting(texts):
    data = as_sequences(texts)[::-1]
    assert ["".join(data.vocabulary[i] for i in case[:, 0]) for case in data] == texts[::-1]
    np.testing.assert_array_equal(data.values[data.rows()], np.concatenate(list(data)))


@given(st.lists(st.lists(st.sets(st.sampled_from(["NA", "007", "a-b"])), min_size=1), min_size=1))
def test_simultaneous_tokens_survive_conversion(cases):
    data = as_sequences(cases)
    found = [[{data.vocabulary[i] for i in step if i >= 0} for step in case] for case in data]
    assert found == cases


def test_channels_first_takes_arrays_and_lists():
    x = np.arange(24.0).reshape(2, 3, 4)
    for cases in (x, list(x)):
        np.testing.assert_array_equal(as_sequences(cases, channels_first=True).case(1), x[1].T)


@given(st.permutations(["a", "b", "c"]))
def test_channels_are_matched_by_name(names):
    trained = replace(as_sequences(np.arange(6.0).reshape(1, 2, 3)), channels=("a", "b", "c"))
    order = ["abc".index(name) for name in names]
    given = replace(trained, values=trained.values[:, order], channels=tuple(names))
    np.testing.assert_array_equal(Schema.of(trained).conform(given).case(0), trained.case(0))


@pytest.mark.parametrize(
    ("change", "message"),
    [({"channels": ("a", "x")}, "needs the channels 'b'"), ({"rate": 50.0}, "100 Hz.*50 Hz")],
)
def test_other_channels_or_rates_are_refused(change, message):
    trained = replace(as_sequences(np.zeros((1, 5, 2))), channels=("a", "b"), rate=100.0)
    with pytest.raises(InputError, match=message):
        Schema.of(trained).conform(replace(trained, **change))


@pytest.mark.parametrize(("rare", "common"), [("anomaly", "normal"), ("z", "a"), (1, 2), (2, 1)])
def test_the_rarer_class_is_positive_whatever_its_name(rare, common):
    with pytest.warns(Notice, match="rarer"):
        assert Labels.choose([common, rare, common]).positive == rare


def test_a_transposed_file_is_not_copied_into_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("amsapr.data.buffer.SPILL_BYTES", 100)
    x = np.random.default_rng(0).normal(size=(5, 2, 30))
    np.save(tmp_path / "x.npy", x)
    data = as_sequences(np.load(tmp_path / "x.npy", mmap_mode="r"), channels_first=True)
    assert not data.values.flags.writeable  # as a copy in memory would be
    np.testing.assert_array_equal(data.case(3), x[3].T)


@pytest.mark.parametrize(
    ("trained", "keep_case", "expected"),
    [
        ("acgt", None, "acgt"),
        ("ACGT", None, "ACGT"),
        ("aCGT", None, "acGT"),
        ("aCGT", False, "aCGT"),
    ],
)
def test_letter_case_counts_only_if_it_did_in_training_and_was_read(trained, keep_case, expected):
    new = replace(as_sequences(["acGT"]), read_options={"keep_case": keep_case})
    data = Schema.of(as_sequences([trained])).aligned(new)
    assert "".join(data.vocabulary[code] for code in data.values[:, 0]) == expected
