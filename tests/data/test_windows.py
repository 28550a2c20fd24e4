import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from amsapr.data.convert import as_sequences
from amsapr.data.windows import cut_windows, window_places

LENGTHS = st.lists(st.integers(1, 40), min_size=1, max_size=4).map(np.array)


def places(*arguments, **options):
    return list(zip(*(c.tolist() for c in window_places(*arguments, **options)), strict=True))


@given(LENGTHS, st.integers(1, 12), st.integers(1, 15))
def test_windows_are_those_of_a_plain_loop(lengths, window, stride):
    dropped, covered = [], []
    for case, length in enumerate(lengths):
        full = [(case, start, window) for start in range(0, length - window + 1, stride)]
        last = (case, max(length - window, 0), min(window, length))
        dropped += full
        covered += full + [last] * (last not in full)
    assert places(lengths, window, stride, ending="drop") == dropped
    assert places(lengths, window, stride) == covered


def test_spread_windows_take_even_steps_and_a_size_for_each_case():
    found = places(np.array([12, 3]), np.array([5, 3]), np.array([2.5, 1.5]), ending="spread")
    assert found == [(0, 0, 5), (0, 2, 5), (0, 4, 5), (0, 7, 5), (1, 0, 3)]


def test_windows_are_views_of_their_cases():
    data = as_sequences([np.arange(2), np.arange(10, 15)])
    windows, case, offsets = cut_windows(data, 3, 3)
    assert [w[:, 0].tolist() for w in windows] == [[0, 1], [10, 11, 12], [12, 13, 14]]
    assert (case.tolist(), offsets.tolist()) == ([0, 1, 1], [0, 0, 2])
    assert windows.values is data.values
