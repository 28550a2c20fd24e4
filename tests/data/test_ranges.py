import json
import warnings
from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from amsapr import InputError, Notice
from amsapr.data.convert import as_sequences
from amsapr.data.physical import conversion
from amsapr.data.schema import Schema

FAR, WEAK = "far outside the training range", "far weaker than in training"


def noise(cases=50, length=64, seed=0):
    return np.random.default_rng(seed).normal(size=(cases, length, 2))


def named(X, **details):
    return replace(as_sequences(X), channels=("a", "b"), **details)


def test_a_range_holds_the_figures_of_a_plain_loop():
    cases = [np.array([1.0, 3, np.nan, 5]), np.array([0.0, 0, 8, 8, np.nan]), np.array([9.0, 7])]
    (found,) = Schema.of(as_sequences(cases)).ranges
    # The means are 3, 4 and 8, the mean deviations 4/3, 4 and 1, and the changes 2, 1 and 1.
    assert found == pytest.approx((4, 5, 1, 3 / 4, 3))


@pytest.mark.parametrize(
    ("factor", "what"), [(1e3, FAR), (1e-3, WEAK), (0, "flat"), (np.nan, "blank")]
)
def test_the_case_and_the_channel_are_named(factor, what):
    schema, X = Schema.of(named(noise())), noise(3, seed=1)
    X[1, :, 1] *= factor
    assert schema.unlike_training(named(X)) == [{}, {"b": what}, {}]
    with pytest.warns(Notice, match=f"1 of 3 cases .* case 1 \\(b is {what}\\)"):
        schema.conform(named(X))
    assert schema.relying_on({0}).unlike_training(named(X)) == [{}, {}, {}]


@settings(max_examples=30)
@given(st.integers(1, 3000), st.sampled_from([(0, 1), (1e9, 1), (0, 1e-9)]), st.booleans())
def test_ordinary_cases_of_any_length_and_size_are_not_marked(length, moments, is_walk):
    def cases(length, seed):
        X = noise(50, length, seed)
        return named(moments[0] + moments[1] * (np.sin(X.cumsum(axis=1) / 20) if is_walk else X))

    with warnings.catch_warnings(action="error"):
        Schema.of(cases(64, 0)).conform(cases(length, 1))


def test_what_was_ordinary_in_training_stays_so():
    X = noise()
    X[::5, :, 0], X[::7, :, 1] = 0, np.nan
    assert not any(Schema.of(named(X)).unlike_training(named(X)))


def test_padding_is_no_blank_and_fill_values_do_not_widen_the_range():
    X, new = noise(), noise(2, seed=1)
    X[:3, 5, 0] = 9.9e37
    new[0, 10:], new[1, :, 0] = np.nan, new[1, :, 0] * 1e3
    assert Schema.of(named(X)).unlike_training(named(new)) == [{}, {"a": FAR}]


def test_a_schema_survives_json():
    schema = Schema.of(named(noise() * [1, 0]))
    assert schema.ranges[1] is None
    assert Schema(**json.loads(json.dumps(asdict(schema)))).ranges == schema.ranges


@pytest.mark.parametrize(
    ("units", "value", "expected"),
    [
        (("mV", "uV"), 2, 2000),
        (("µV", "millivolts"), 2, 0.002),
        (("uv", "V"), 2, 2e-6),
        (("°F", "degC"), 212, 100),
        (("mg", "m/s²"), 1000, 9.80665),
        (("bar", "kPa"), 2, 200),
        (("BPM", "bpm"), 2, 2),
        (("", "uV"), 2, 2),
    ],
)
def test_units(units, value, expected):
    factor, offset = conversion(*units)
    assert value * factor + offset == pytest.approx(expected)


def test_new_data_comes_in_the_units_of_training():
    X = noise()
    schema = Schema.of(named(X, channel_units=("uV", "mV")))
    swapped = replace(as_sequences(X[..., ::-1] / 1000), channels=("b", "a"))
    with warnings.catch_warnings(action="error"):
        converted = schema.conform(schema.conform(replace(swapped, channel_units=("V", "mV"))))
    np.testing.assert_allclose(converted.values, X.reshape(-1, 2))
    with pytest.raises(InputError, match="b: values in kPa cannot be converted to mV"):
        schema.conform(named(X, channel_units=("uV", "kPa")))
    with pytest.warns(Notice, match="b is in 'counts', not 'mV'"):
        schema.conform(named(X, channel_units=("uV", "counts")))


def test_uneven_samples_at_another_spacing_are_refused():
    times = np.random.default_rng(0).exponential(1, 64).cumsum()
    with pytest.raises(InputError, match="a sample every 60 s"):
        Schema.of(named(noise(), rate=1 / 60)).conform(named(noise(1), times=times))


@pytest.mark.parametrize(
    ("trained", "keep_case", "expected"),
    [
        ("ACGT", False, "ACGT"),
        ("ACGT", None, "ACGT"),
        ("acgt", None, "acgt"),
        ("ACGT", True, "acGT"),
        ("ACGTacgt", None, "acGT"),
        ("ABCDEFGT", None, "acGT"),
    ],
)
def test_letter_case_counts_only_if_it_did_in_training(trained, keep_case, expected):
    schema = Schema.of(replace(as_sequences([trained]), read_options={"keep_case": keep_case}))
    new = schema.conform(as_sequences(["acGT"]))
    assert "".join(new.vocabulary[index] for index in new.values[:, 0]) == expected
