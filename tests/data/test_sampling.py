from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from amsapr import InputError
from amsapr.data.convert import as_sequences
from amsapr.data.prefixes import running_prefixes
from amsapr.data.sampling import thinned


@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 6)), min_size=1, max_size=80),
    st.integers(1, 60),
)
def test_thinning_is_even_among_classes_and_among_the_units_of_each(rows, most):
    y, units = np.array(rows).T
    kept = thinned(y, most, units=units, seed=0)
    assert len(kept) == min(most, len(y)) and (np.diff(kept) > 0).all()

    def is_even(keys, chosen):
        given, taken = np.bincount(keys), np.bincount(chosen, minlength=keys.max() + 1)
        return (taken[taken < given] >= taken.max() - 1).all()

    assert is_even(y, y[kept])
    assert all(is_even(units[y == k], units[kept][y[kept] == k]) for k in set(y))


def cut_log(cases=3000):
    """The event strikes with a 3% chance at each step, unless the case has ended."""
    rng = np.random.default_rng(0)
    ends, strikes = rng.integers(5, 40, cases), rng.geometric(0.03, cases)
    occurs = strikes < ends
    lengths = np.where(occurs, strikes - 1, ends)
    data = as_sequences(["a" * length for length in lengths])
    return replace(data, labels=occurs, ids=np.arange(cases).astype(str)), occurs


def test_a_prefixs_length_says_nothing_and_no_ending_is_shown():
    data, occurs = cut_log()
    prefixes = running_prefixes(data, occurs)
    case = prefixes.groups.astype(int)
    assert roc_auc_score(prefixes.labels, prefixes.lengths) == pytest.approx(0.5, abs=0.002)
    assert prefixes.labels.mean() == pytest.approx(occurs[data.lengths > 0].mean(), abs=0.002)
    assert (prefixes.starts == data.starts[case]).all() and (prefixes.labels == occurs[case]).all()
    assert (prefixes.lengths <= (data.lengths - ~occurs)[case]).all()
    assert len(set(prefixes.ids)) == len(prefixes) > 2 * len(data)


def test_a_prefix_is_no_nearer_to_its_event_than_a_running_case_is():
    data, occurs = cut_log()
    prefixes = running_prefixes(data, occurs)
    early = prefixes[prefixes.labels & (prefixes.lengths <= 4)]
    live = np.mean([data.lengths[occurs & (data.lengths >= k)].mean() for k in (1, 2, 3, 4)])
    assert data.lengths[early.groups.astype(int)].mean() == pytest.approx(live, rel=0.06)


def test_a_class_that_is_never_seen_running_is_refused():
    data = replace(as_sequences(["ab", "a", "b"]), labels=np.array([1, 0, 0]))
    with pytest.raises(InputError, match="while the cases run"):
        running_prefixes(data, data.labels == 1)
