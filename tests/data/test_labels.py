from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from amsapr import InputError
from amsapr.data.convert import as_sequences
from amsapr.data.labels import Labels, examples_of

DATA = as_sequences(np.zeros((6, 4)))


@given(st.lists(st.sampled_from("abcde"), min_size=5).filter(lambda y: len(set(y)) > 1))
def test_labels_come_back_from_their_numbers(y):
    labels = Labels.choose(y, negative=y[-1])
    assert labels.decode(labels.encode(y)).tolist() == y
    assert labels.encode(y)[-1] == 0 and labels.negative == y[-1]


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (np.random.default_rng(0).normal(size=12), {}, "measurement"),
        (np.random.default_rng(0).integers(18, 90, 150), {}, "measurement"),
        ([f"case{number}" for number in range(40)], {}, "ids"),
        (list("abcabc"), {"negative": "z"}, "must be among"),
        (list("abcabc"), {"negative": ["a", "b"]}, "one ordinary class"),
        (list("abcabc"), {"negative": "a", "positive": "b"}, "one of the two"),
    ],
)
def test_refusals(y, options, message):
    with pytest.raises(InputError, match=message):
        Labels.choose(y, **options)


def test_a_few_sizes_of_fault_are_classes():
    assert len(Labels.choose([0.007, 0.014, 0.021] * 5).classes) == 3


def test_ranks_in_place_of_labels_keep_the_positive_class_of_what_was_read():
    data = replace(DATA, labels=np.array(["fault"] * 4 + ["normal"] * 2))
    assert examples_of(data, [0, 0, 0, 0, 1, 1], positive="fault").labels.positive == 0


def test_cases_of_no_weight_are_left_out():
    examples = examples_of(DATA, list("aabbcc"), sample_weight=[1, 0, 1, 2, 0, 0])
    assert examples.labels.classes == ("b", "a") and examples.shares.tolist() == [0.75, 0.25]
    with pytest.raises(InputError, match="not negative"):
        examples_of(DATA, list("aabbcc"), sample_weight=[1, -1, 1, 1, 1, 1])


def test_a_frame_of_one_column_holds_strings():
    assert as_sequences(pd.DataFrame({"sequence": ["ACG", "TT"]})).lengths.tolist() == [3, 2]
