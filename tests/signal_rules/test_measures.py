"""What a rule computes, against plain NumPy."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from amsapr import InputError, Rule
from amsapr.data.convert import as_sequences
from amsapr.rules.signals import Amount, Band, Measure
from amsapr.rules.signals.measures import BANDED, KINDS
from tests.signal_rules import reference

SEEDS = st.integers(0, 2**32 - 1)
BAND, BASE = (1 / 8, 1 / 4), (1 / 3, 1 / 2)


def periods(low, high):
    return Band(Amount(1 / high, "samples"), Amount(1 / low, "samples"))


def measure_of(kind, width=None):
    over = None if width is None or kind == "value" else Amount(width, "samples")
    base = periods(*BASE) if kind == "energy ratio" else None
    return Measure(kind, None, over, periods(*BAND) if kind in BANDED else None, base)


def ragged(seed, shortest=1):
    rng = np.random.default_rng(seed)
    return [rng.normal(5, 2, length) for length in rng.integers(shortest, 60, 5)]


def holds(text, *cases, **details):
    return Rule.parse(text).matches(replace(as_sequences(list(cases)), **details)).tolist()


@given(SEEDS, st.integers(17, 40))
def test_every_stretch_of_ragged_cases(seed, width):
    cases = ragged(seed)
    for kind in KINDS:
        expected = [np.full(len(case), np.nan) for case in cases]
        for row, case in zip(expected, cases, strict=True):
            values = reference.sliding(kind, case, 1 if kind == "value" else width, BAND, BASE)
            row[: len(values)] = values
        actual = measure_of(kind, width).of(as_sequences(cases))
        np.testing.assert_allclose(actual, np.concatenate(expected), atol=1e-9, err_msg=kind)


@given(SEEDS)
def test_whole_cases_and_those_too_short_to_measure(seed):
    cases = [*ragged(seed, shortest=17), np.ones(1)]
    for kind in set(KINDS) - {"value", "mean"}:
        expected = [reference.measure(kind, case, BAND, BASE) for case in cases[:-1]]
        actual = measure_of(kind).of(as_sequences(cases))
        np.testing.assert_allclose(actual, [*expected, np.nan], atol=1e-9, err_msg=kind)


@pytest.mark.parametrize(("hertz", "gain"), [(15, 1), (10, 0.5), (20, 0.5), (2, 0), (45, 0)])
def test_energy_is_the_root_mean_square_of_a_tone_in_the_band(hertz, gain):
    tone = 1e3 + 3 * np.sin(2 * np.pi * hertz * np.arange(2000) / 100)
    measure = Measure("energy", None, None, Band(Amount(10, "Hz"), Amount(20, "Hz")))
    energy = measure.of(replace(as_sequences([tone]), rate=100.0))
    assert energy[0] / tone.std() == pytest.approx(gain, abs=0.1)


@given(SEEDS, st.sampled_from(KINDS), st.sampled_from([None, 20]))
def test_neither_company_nor_padding_changes_a_single_bit(seed, kind, width):
    cases, measure = ragged(seed), measure_of(kind, width)
    alone = np.concatenate([measure.of(as_sequences([case])) for case in cases])
    padded = [np.pad(case, (2, 30), constant_values=np.nan) for case in cases]
    together = measure.of(as_sequences([1e12 * cases[0], *padded]))
    together = together[1 if measure.is_whole else len(cases[0]) :]
    np.testing.assert_array_equal(together[~np.isnan(together)], alone[~np.isnan(alone)])


def test_a_case_too_long_for_its_sums_to_be_kept():
    case = np.random.default_rng(0).normal(size=600_000)
    means = measure_of("mean", 21).of(as_sequences([case]))
    np.testing.assert_allclose(means[:-20], np.convolve(case, np.ones(21) / 21, "valid"), atol=1e-9)


@pytest.mark.parametrize("kind", ["spread", "rise", "spike", *BANDED])
def test_a_large_offset_costs_no_precision(kind):
    case, measure = np.sin(np.arange(500.0)) + np.sin(np.arange(500.0) * 2.6), measure_of(kind, 20)
    far, near = (measure.of(as_sequences([offset + case])) for offset in (1e9, 0))
    np.testing.assert_allclose(far, near, atol=1e-5)


def test_gaps_are_bridged_unless_they_are_most_of_a_stretch():
    case = np.array([0, np.nan, 2, np.nan, np.nan, np.nan, 6, 7])
    means = measure_of("mean", 2).of(as_sequences([case]))
    np.testing.assert_array_equal(means, [0.5, 1.5, 2.5, np.nan, np.nan, 5.5, 6.5, np.nan])


@given(SEEDS, st.floats(3, 7), st.floats(0.5, 3))
def test_conditions_against_a_search_of_all_stretches(seed, level, spread):
    cases = ragged(seed)
    highs = [np.flatnonzero(reference.sliding("mean", case, 4) > level) for case in cases]
    calms = [np.flatnonzero(reference.sliding("spread", case, 6) < spread) for case in cases]
    high = f"mean of the signal over 4 samples > {level}"
    calm = f"spread of the signal over 6 samples < {spread}"
    assert holds(high, *cases) == [len(starts) > 0 for starts in highs]
    assert holds(f"{high} in window [3; 10]", *cases) == [
        any(2 <= s <= 6 for s in h) for h in highs
    ]
    assert holds(high.replace(">", "always >"), *cases) == [
        0 < len(starts) == len(case) - 3 for starts, case in zip(highs, cases, strict=True)
    ]
    assert holds(f"{high} followed later by {calm}", *cases) == [
        any(first + 4 <= second for first in h for second in c)
        for h, c in zip(highs, calms, strict=True)
    ]


def test_times_are_read_at_the_rate_of_the_data():
    pulse = np.r_[np.zeros(50), np.ones(10), np.zeros(50)]
    rule = "mean of the signal over 2 s > 0.9"
    assert [holds(rule, pulse, rate=rate) for rate in (5.0, 10.0)] == [[True], [False]]
    assert holds("mean of the signal over 2 min > 0.9", pulse, rate=5 / 60) == [True]


def test_marks_lie_where_the_crossings_do():
    case = np.zeros((40, 2))
    case[5:9, 1], case[20, 0] = 1, 9
    text = "mean of channel 1 over 2 samples > 0.9 followed later by value of channel 0 > 5"
    spans = Rule.parse(text).locate([case, case[::-1]])
    assert [[(s.start, s.stop, s.channel) for s in found] for found in spans] == [
        [(5, 9, 1), (20, 21, 0)],
        [],
    ]


def test_a_whole_case_is_marked_where_it_is_past_the_level():
    burst = np.r_[np.zeros(300), np.resize([3.0, -3.0], 40), np.zeros(300)]
    steady = np.resize([1.0, -1.0], 640)
    [first], [second] = Rule.parse("spread of the signal > 0.5").locate([burst, steady])
    assert 300 - 80 < first.start <= 300 and 340 <= first.stop < 340 + 80
    assert (second.start, second.stop) == (0, 640)


@pytest.mark.parametrize(
    ("text", "details", "message"),
    [
        ("mean of the signal over 2 s > 0", {}, "no sampling rate"),
        ("mean of Flow > 0", {}, "needs the channel 'Flow'; the data has no channel names"),
        ("mean of Flow > 0", {"channels": ("Load",)}, "'Flow'; the data has 'Load'"),
        ("mean of channel 1 > 0", {}, "has 1 channels"),
        ("spread of the signal over 1 s > 0", {"rate": 1.0}, "at least 2 samples, but spans 1"),
        ("energy of the signal at 8 to 12 Hz > 0", {"rate": 10.0}, "sampled too slowly"),
        ("energy of the signal at 2 to 2 Hz > 0", {"rate": 10.0}, "has no width"),
    ],
)
def test_data_that_a_rule_cannot_measure_is_refused(text, details, message):
    with pytest.raises(InputError, match=message):
        holds(text, np.zeros(50), **details)


def test_symbols_and_infinity_are_refused():
    rule = Rule.parse("value of the signal > 0")
    with pytest.raises(InputError, match="the data is symbol sequences"):
        rule.matches(["ABC"])
    with pytest.raises(InputError, match="infinity"):
        rule.matches([[0.0, np.inf]])
