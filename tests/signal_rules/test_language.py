"""The text of rules on signals."""

import contextlib
import json
import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from amsapr import InputError, Rule
from amsapr.data.convert import as_sequences
from amsapr.rules import Not
from amsapr.rules.signals import Always, Amount, Band, Crossing, Measure, Overall, Sometime
from amsapr.rules.signals.amounts import SECONDS
from amsapr.rules.signals.measures import BANDED, KINDS

TEXTS = [
    "mean of Pressure over 30 s > 0.42 followed later by spread of Current over 10 s > 0.3",
    'value of "Flow rate" < -1e-09 in window [t-9; t]',
    "energy of channel 1 at 8 to 12 Hz over 500 ms always < 1e+20",
    "energy share of Current at periods of 500 ms to 2 s > 0.2 and not dip of Current > 0",
    "energy ratio of Current at 8 to 16 Hz to that at periods of 4 to 8 samples over 1 min > 2",
]
SIZES = st.floats(1e-9, 1e9)
TIMES = st.builds(Amount, SIZES, st.sampled_from(["samples", *SECONDS]))
HERTZ = st.builds(Amount, SIZES, st.just("Hz"))
BANDS = st.builds(Band, TIMES, TIMES) | st.builds(Band, HERTZ, HERTZ)
NAMES = st.sampled_from(["the", "channel", "over", "always", "to", "mean", "7", "C3..", "<b>"])


@st.composite
def crossings(draw, *, whole=False):
    kind = draw(st.sampled_from(KINDS[whole:]))
    measure = Measure(
        kind,
        draw(st.none() | st.integers(0, 99) | NAMES | st.text(max_size=5)),
        None if whole or kind == "value" else draw(TIMES),
        draw(BANDS) if kind in BANDED else None,
        draw(BANDS) if kind == "energy ratio" else None,
    )
    level = draw(st.floats(allow_nan=False, allow_infinity=False))
    return Crossing(measure, draw(st.booleans()), level)


def tuples(elements):
    return st.lists(elements, min_size=1, max_size=2).map(tuple)


PLAIN = (
    st.builds(Sometime, tuples(crossings()))
    | st.builds(Always, crossings())
    | st.builds(Overall, crossings(whole=True))
)


@pytest.mark.parametrize("text", TEXTS)
def test_text_prints_as_it_was_typed(text):
    rule = Rule.parse(text)
    assert str(rule) == f"if {text} then class = 1 else class = 0"
    assert json.loads(rule.to_json())["size"] == len(re.findall(" [<>] ", text))


@settings(max_examples=100)
@given(tuples(tuples(PLAIN | st.builds(Not, PLAIN))))
def test_any_rule_parses_back(clauses):
    assert Rule.parse(str(Rule(clauses))) == Rule(clauses)


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ("mean of ", "> 1", "expected a channel"),
        ("mean of A over ", "s > 1", "expected a number"),
        ("mean of A over ", "0 s > 1", "must be from"),
        ("mean of A over 3 ", "weeks > 1", "expected a unit"),
        ("mean of A over 3 s ", ">= 1", "expected '<' or '>'"),
        ("mean of A > ", "1e999", "expected a number"),
        ("mean of A > ", "nan", "expected a number"),
        ("mean of A ", "always > 1", "expected 'over'"),
        ("value of A ", "over 3 s > 1", "expected '<' or '>'"),
        ("energy of A ", "over 3 s > 1", "expected 'at'"),
        ("energy of A at 1 to 2 ", "s > 1", r"expected a unit \(Hz\)"),
        ("energy ratio of A at 1 to 2 Hz ", "> 1", "expected 'to'"),
        ("value of A > 1 followed later by ", "B", "expected a measure"),
        ("value of A > 1 followed later by mean of B ", "> 1", "expected 'over'"),
    ],
)
def test_errors_give_the_place_and_the_cause(before, after, message):
    with pytest.raises(InputError, match=f"line 2, column {len(before) + 1}: .*{message}"):
        Rule.parse(f"value of A > 0 or\n{before}{after}")


def test_damaged_text_is_refused_or_is_a_rule_like_any_other():
    rng, parsed = np.random.default_rng(0), 0
    names = ("Pressure", "Current", "Flow rate")
    data = replace(as_sequences(rng.normal(size=(2, 64, 3))), channels=names, rate=50.0)
    words = [*" ".join(TEXTS).split(), "", "0", "1e-9", "1e9", "1e308", "٣", "²", "1.2.3", "(", '"']
    for _ in range(4000):
        text = TEXTS[rng.integers(len(TEXTS))].split()
        text[rng.integers(len(text))] = words[rng.integers(len(words))]
        try:
            rule = Rule.parse(" ".join(text))
        except InputError as error:
            assert "line 1, column" in str(error)
            continue
        parsed += 1
        assert Rule.parse(str(rule)) == rule
        with contextlib.suppress(InputError):
            assert [bool(spans) for spans in rule.locate(data)] <= rule.matches(data).tolist()
    assert parsed > 200
