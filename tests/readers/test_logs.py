"""Raw logs, and positives alone."""

import itertools
import json
import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from amsapr import InputError, Notice, read
from amsapr.readers import read_text
from amsapr.readers.symbols.background import shuffled
from tests.readers.helpers import stamps, strings, tokens

USERS = ["alice", "bob", "carol", "dave", "erin"]
STATES = ["started", "finished", "failed", "queued", "paused"]
MESSAGES = [
    f"INFO login by {USERS[n % 5]} from 10.0.0.{n} req=r{n // 4}"
    if n % 2
    else f"INFO job {n} {STATES[n % 5]} in /srv/{USERS[n % 3]} req=r{n // 4}"
    for n in range(60)
]
TEMPLATES = [
    "INFO login by <*> from <*> req=<*>"
    if n % 2
    else f"INFO job <*> {STATES[n % 5]} in <*> req=<*>"
    for n in range(60)
]
TIMES = stamps(60, 10, "2024-01-30T12:00:00")
LOG = [f"{time},123 {message}" for time, message in zip(TIMES, MESSAGES, strict=True)]


def test_ids_and_numbers_never_become_symbols_but_what_happened_does(write):
    data = read(write("a.txt", LOG))
    assert tokens(data) == [TEMPLATES] and data.lines.tolist() == list(range(1, 61))


def test_the_lines_keep_their_times_unless_these_read_both_ways(write):
    data = read(write("a.log", LOG), window=20)
    assert str(data.times[data.starts[1]]) == "2024-01-30T12:03:20.123000"
    doubtful = write("b.log", [line.replace("2024-01-30", "01/02/2024") for line in LOG])
    with pytest.warns(Notice, match="times are not used.*`dates`"):
        assert read(doubtful).times is None
    assert str(read(doubtful, dates="day-first").times[0]).startswith("2024-02-01")


def test_a_terminals_colours_are_no_part_of_a_line(write):
    coloured = [f"\x1b[32m{line[:23]}\x1b[0m{line[23:]}" for line in LOG]
    assert tokens(read(write("a.log", coloured))) == [TEMPLATES]


def test_the_model_keeps_its_templates(write):
    like = json.loads(json.dumps(read(write("a.log", LOG)).read_options))
    new = [f"{TIMES[0]} INFO login by zoe from 1.2.3.4 req=x9", f"{TIMES[1]} WARN disk 3 full"]
    assert tokens(read(write("b.log", new), like=like)) == [[TEMPLATES[1], "WARN disk <*> full"]]
    sent = read_text(new[0], like=like).data
    assert tokens(sent) == [[TEMPLATES[1]]] and str(sent.times[0]).startswith("2024-01-30T12:00")
    assert read_text("at some.Place(File.java:1)", like=like).data.times is None


@pytest.mark.parametrize("session", ["req", r"=(r\d+)", r"\br\d+"])
def test_sessions_by_a_key_or_a_pattern(write, session):
    mixed = LOG[0:8:2] + LOG[1:8:2] + ["", f"{TIMES[9]} INFO nothing to do"] + LOG[8:]
    data = read(write("a.log", mixed), session=session, labels={f"r{n}": n % 2 for n in range(15)})
    assert data.ids.tolist() == [f"r{n}" for n in range(15)] and data.labels.sum() == 7
    assert data.lines[data[1].rows()].tolist() == [3, 4, 7, 8]
    with pytest.raises(InputError, match="which no line"):
        read(write("a.log", mixed), session="trace")


@pytest.mark.parametrize(
    "form",
    [
        "2024-01-30T{}Z",
        "Jan 30 {}",
        "[Tue Jan 30 {} 2024]",
        "[30/Jan/2024:{} +0100]",
        "30.01.2024 {}",
        "{}",
    ],
)
def test_windows_of_time(write, form):
    lines = [f"{form.format(t[11:])} {m}" for t, m in zip(TIMES, MESSAGES, strict=True)]
    lines = [*lines[:12], "    at some.Place(File.java:1)", *lines[30:]]
    data = read(write("a.log", lines), window="1min")
    assert data.lengths.tolist() == [6, 7, 6, 6, 6, 6, 6] and tokens(data)[0] == TEMPLATES[:6]


@pytest.mark.parametrize("as_table", [False, True])
def test_a_label_on_each_line(write, as_table):
    tags = ["DISK" if n == 25 else "NET" if n == 59 else "-" for n in range(60)]
    lines = [f"{tag} {line}" for tag, line in zip(tags, LOG, strict=True)]
    if as_table:
        lines = ["Label,Time,Content", *map(",".join, zip(tags, TIMES, MESSAGES, strict=True))]
    path = write("a.csv" if as_table else "a.log", lines)
    data = read(path)
    assert tokens(data) == [TEMPLATES[n : n + 20] for n in (0, 20, 40)]
    assert (
        data.labels.tolist()
        == read(path, like=data).labels.tolist()
        == ["-", *["not ordinary"] * 2]
    )
    assert read(path, positive="NET", window=30).labels.tolist() == ["other", "NET"]
    assert data.lines[data.starts[1]] == 21 + as_table


def test_a_log_for_each_class_is_cut_into_windows(write):
    data = read(write("good.log", LOG * 2), write("bad.log", LOG * 2))
    assert data.windowed and Counter(data.labels.tolist()) == {"good": 6, "bad": 6}


def test_the_lines_of_one_of_many_files_are_one_group(tmp_path, write):
    for n in range(6):
        write(f"{'ab'[n % 2]}/{n}.txt", ["5 22 5", "5 11", "9"])
    assert len(set(read(tmp_path).groups)) == 6


def pairs(text):
    return Counter(itertools.pairwise(text))


@given(st.lists(st.integers(0, 4), min_size=1, max_size=40), st.integers(0, 99))
def test_a_shuffle_keeps_every_pair(letters, seed):
    other = shuffled(letters, random.Random(seed))
    assert pairs(other) == pairs(letters) and other[0] == letters[0]


def test_every_such_shuffle_is_as_likely():
    letters, rng = [0, 0, 1, 0, 2, 1, 1, 0], random.Random(0)
    possible = {
        p for p in itertools.permutations(letters) if pairs(p) == pairs(letters) and p[0] == 0
    }
    drawn = Counter(tuple(shuffled(letters, rng)) for _ in range(400 * len(possible)))
    assert set(drawn) == possible and all(330 < count < 470 for count in drawn.values())


def test_positives_alone(write):
    rng = random.Random(0)
    dna = ["".join(rng.choices("ACGT", k=50)) for _ in range(6)]
    path = write("a.fa", [f">peak\n{text}" for text in dna])
    data = read(path, background="shuffled")
    assert strings(data)[::2] == dna and data.labels.tolist() == [1, 0] * 6
    assert data.groups[::2].tolist() == data.groups[1::2].tolist() and len(set(data.groups)) == 6
    assert all(
        a != b and pairs(a) == pairs(b) for a, b in zip(dna, strings(data)[1::2], strict=True)
    )
    assert strings(read(path, like=data)) == dna
    both = write("b.fa", [f">{n % 2}\n{text}" for n, text in enumerate(dna)])
    assert strings(read(both, background="shuffled", positive=1))[::2] == dna[1::2]
    with pytest.raises(InputError, match="name the `positive` ones"):
        read(both, background="shuffled")


def test_a_model_of_lines_of_words_still_gets_them(write):
    like = {"layout": "lines", "tokens": "words"}
    lines = [line.replace(",", ".") for line in LOG]
    assert tokens(read(write("a.log", lines), like=like)) == [line.split() for line in lines]
