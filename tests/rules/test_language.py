import json
import re
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from amsapr.data.convert import as_sequences
from amsapr.errors import InputError
from amsapr.rules import Rule
from tests.rules import reference

STRINGS = reference.all_strings("ACT", 6)
AWKWARD = ["NA", "007", "1e5", "0", "*", "a-b", "ER Triage", "and", '"', "\\", "\n", "t", "é", ""]


@pytest.mark.parametrize(
    ("text", "size", "yes", "no"),
    [
        ("A at t-2", 1, ["ABC", "CABC"], ["BC", "ABCD"]),
        ("A at t", 1, ["A", "BA"], ["", "AB"]),
        ("B-D in sequence", 2, ["BD", "ABDA"], ["DB", "BAD", "B", "D"]),
        ("B-*-D in window [t-6; t-3]", 2, ["BADxxx", "xBADxxxx"], ["BADxx", "BADxxxxx"]),
        ("4 ≤ length of sequence ≤ 6", 1, ["AAAA", "AAAAAA"], ["AAA", "AAAAAAA"]),
        ("[A,B]-[^C] at position 2", 2, ["xAx", "xBAC"], ["xAC", "xA", "Axx"]),
        ("A-*{4}-B in window [2; t-1]", 2, ["xAxxxxBx"], ["AxxxxBx", "xAxxxxB"]),
        ("not A in sequence", 1, ["", "BB"], ["BA"]),
        ("count of A-A in sequence ≥ 2", 2, ["AAA", "AAxAA"], ["AAxA"]),
        ("count of A in window [1; 3] = 1", 1, ["AxxA"], ["AAx", "xxxA"]),
        ("A-B followed later by B in sequence", 3, ["ABB", "ABxxB"], ["AB", "BAB"]),
        ("A-B-C with at most 1 mismatch in sequence", 3, ["xBC", "AxC"], ["AB", "Axx"]),
        ("A-A-C on either strand in sequence", 3, ["AAC", "GTT"], ["TTG", "CAA"]),
        ("A:3-*-[C:2,B:1]-D:1 with at least 4 points in sequence", 3, ["AxBx"], ["xxCD", "AxC"]),
        ("false", 0, [], ["", "A"]),
        ("true", 0, ["", "A"], []),
    ],
)
def test_each_form_means_what_the_reference_page_says(text, size, yes, no):
    rule = Rule.parse(text)
    assert str(rule) == f"if {text} then class = 1 else class = 0"
    assert rule.size == size
    assert rule.matches(yes + no).tolist() == [True] * len(yes) + [False] * len(no)


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("4 <= length of sequence <= 6", "4 ≤ length of sequence ≤ 6"),
        ("3 < length of sequence < 7", "4 ≤ length of sequence ≤ 6"),
        ("count of A > 1", "count of A in sequence ≥ 2"),
        ("login-5 IN Sequence", '"login"-"5" in sequence'),
        ("A at 3 AND (B at t or C at t)", "(A at 3 and B at t) or (A at 3 and C at t)"),
        ("not (A at t or not B at t-1)", "not A at t and B at t-1"),
        ("not (A at t and B at t-1)", "not A at t or not B at t-1"),
    ],
)
def test_other_spellings(typed, printed):
    assert Rule.parse(typed) == Rule.parse(printed)


@given(reference.rules("ACT"))
def test_rule_text_regex_and_reference_agree_on_every_short_string(rule):
    expected = reference.matches(rule, STRINGS)
    assert Rule.parse(str(rule)) == rule
    assert rule.matches(STRINGS).tolist() == expected
    assert rule.matches(as_sequences(STRINGS)[::-1]).tolist() == expected[::-1]
    regex = re.compile(rule.to_regex())
    assert [bool(regex.match(string)) for string in STRINGS] == expected


@given(reference.rules(AWKWARD), st.randoms(use_true_random=True))
def test_awkward_tokens_several_at_a_step(rule, random):
    random.seed(0)
    cases = [[random.sample(AWKWARD, 5 - n % 6) for n in range(length)] for length in range(1, 9)]
    assert Rule.parse(str(rule)) == rule
    assert rule.matches(cases).tolist() == reference.matches(rule, cases)


def test_many_cases_of_mixed_scripts_keep_their_order():
    strings = ["xBD", "BxD"] * 100_000 + ["éBD", "é"]
    assert Rule.parse("B-D in sequence").matches(strings).tolist() == [True, False] * 100_001


def test_matches_report_their_positions():
    rule = Rule.parse("A-A in sequence and not D in sequence or B followed later by C in sequence")
    found = rule.locate(["xAAAxAA", "", "AAD", "CBxC", "AA"])
    places = [[(span.start, span.stop) for span in spans] for spans in found]
    assert places == [[(1, 4), (5, 7)], [], [], [(1, 2), (3, 4)], [(0, 2)]]
    assert found[0][0].reason == "A-A in sequence"


def test_json_holds_text_and_structure():
    rule = Rule.parse("not [A,B] at t-1")
    exported = json.loads(rule.to_json())
    assert Rule.parse(exported["text"]) == rule
    found = exported["clauses"][0][0]["condition"]
    assert found["window"] == {"type": "window", "first": -2, "last": -2}
    assert found["events"][0]["elements"] == [
        {"offset": 0, "symbols": ["A", "B"], "negated": False, "points": 1}
    ]


def test_what_cannot_be_done_is_refused():
    with pytest.raises(InputError, match="one-character"):
        Rule.parse("login in sequence").to_regex("")
    with pytest.raises(InputError, match="numeric"):
        Rule.parse("A in sequence").matches(np.zeros((2, 5)))
    with pytest.raises(InputError, match="case 1 is None"):
        Rule.parse("A in sequence").matches(["A", None])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "column 1: expected a symbol, found the end"),
        ("if A at t-x then", "column 11: expected a whole number"),
        ("A in sequence\nor B on sequence", "line 2, column 9: expected 'either'"),
        ("if A at t then class = else class = 1", "column 24: expected a class"),
        ('"A in sequence', "column 1: this quoted text is not closed"),
        ("A-B at t", "run past t"),
        ("A at position 0", "count from 1"),
        ("A in window [t-1; t-3]", "ends before it starts"),
        ("6 ≤ length of sequence ≤ 4", "no number"),
        ("K-L on either strand in sequence", "A, C, G and T"),
        ("A at t-" + "9" * 5000, "limit for a number"),
        ("(" * 5000, "limit for nesting"),
        (" and ".join(["(A at t or B at t)"] * 40), "limit is 10,000 conditions"),
    ],
    ids=lambda value: value[:25],
)
def test_malformed_text_is_refused_with_its_position(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        Rule.parse(text)


@settings(max_examples=200)
@given(reference.rules("ACT"), st.data())
def test_damaged_text_parses_or_is_refused(rule, data):
    text = str(rule)
    start = data.draw(st.integers(0, len(text)))
    stop = data.draw(st.integers(start, start + 6))
    noise = data.draw(st.text('()[]{}*-&^,;"\\≤=<²٣ t0A', max_size=3) | st.text(max_size=3))
    try:
        damaged = Rule.parse(text[:start] + noise + text[stop:])
    except InputError as error:
        assert re.search(r"line \d+, column \d+", str(error))
    else:
        assert Rule.parse(str(damaged)) == damaged
        if '"attribute"' not in damaged.to_json():  # a damaged keyword may read as one
            cases = STRINGS[:50]
            assert damaged.matches(cases).tolist() == reference.matches(damaged, cases)


def test_rules_need_only_numpy():
    script = (
        "import sys; from amsapr import Rule; import amsapr.rules.scorer;"
        "assert Rule.parse('A at t').matches(['BA'])[0];"
        "assert not {'jax', 'sklearn', 'scipy', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_named_sets_match_as_their_members_and_print_by_name():
    text = "if {R}-[C,T]-{^positive} in sequence then class = 1 else class = 0"
    rule = Rule.parse(text)
    assert str(rule) == text and rule == Rule.parse("[A,G]-[C,T]-[^K,R] in sequence")
    with pytest.raises(InputError, match=r"expected a named set .*hydrophobic"):
        Rule.parse("{sticky} in sequence")
