"""A small everyday file for each sign that tells one layout, role or header from another."""

import numpy as np
import pytest

from amsapr import InputError, read
from tests.readers.helpers import noise, rows, stamps, tokens

N = np.arange(60)
A, B, TIMES = noise(60), noise(60, seed=1), stamps(60)
RNG = np.random.default_rng(0)
WIDE = noise(30, 60)
DNA = ["".join(RNG.choice(list("ACGT"), 20)) for _ in N]
STEPS = ["new", "check", "fix", "check", "done"] * 12
BITS = ["0" + "".join(RNG.choice(list("01"), 11)) for _ in N]


def names(prefix):
    return ",".join(f"{prefix}{n}" for n in range(30))


def blank_separated(values):
    return rows(*np.asarray(values).T, separator=" ")


# The lines; then how many cases, how long the first, and the channels' count or names.
SIGNALS = {
    "numbered electrodes": ([names("ch"), *rows(*WIDE)], 1, 60, 30),
    "numbered steps": ([names("t"), *rows(*WIDE.cumsum(axis=1))], 60, 30, 1),
    "wavelengths": (
        [f"label,{','.join(map(str, N[:30] * 2 + 400))}", *rows(N % 2, *WIDE)],
        60,
        30,
        1,
    ),
    "short series with a label": (rows(*WIDE[:5], N % 2), 60, 5, 1),
    "short series by class": (rows(N // 30, *WIDE[:9]), 60, 9, 1),
    "three very long rows": (rows(*noise(700, 3)), 1, 700, 3),
    "a series from pandas": ([",0", *rows(N, A)], 1, 60, 1),
    "T is a temperature": (["T,p", *rows(A, B)], 1, 60, ("T", "p")),
    "an id": (["a,frame_id,PID", *rows(A, N * N % 61, N * N % 59)], 1, 60, ("a",)),
    "a second label": (["a,anomaly_score", *rows(A, B)], 1, 60, ("a",)),
    "whole numbers under names": (["x y", *blank_separated(RNG.integers(0, 9, (60, 2)))], 1, 60, 2),
    "units between blanks": (["Time (s) Force (N)", *rows(N / 4, A, separator=" ")], 1, 60, 1),
    "an activity that lasts": (
        ["id,time,activity,a", *rows(N // 30, N % 30, np.repeat(["sit", "run"], 30), A)],
        *(2, 30, ("a",)),
    ),
    "a slow thermometer": (rows(abs(N % 40 - 20)), 1, 60, 1),
    "words beside each sample": (rows(TIMES, ["north hall"] * 60, ["dry bulb"] * 60, A), 1, 60, 1),
    "changing notes": (
        ["time,wind,a,b", *rows(TIMES, RNG.choice(["N", "SW"], 60), A, B)],
        1,
        60,
        2,
    ),
    "idle time called id": (["t,us,id", *rows(N, A, RNG.integers(95, 99, 60))], 1, 60, ("us",)),
    "an id in blocks": (["wafer_id,a", *rows(N // 20 * 7, A)], 3, 20, ("a",)),
    "a variant of a metric": (
        [
            "time,host,metric,mode,value",
            *rows(N // 2, ["web"] * 60, ["cpu"] * 60, ["idle", "user"] * 30, A),
        ],
        *(1, 30, ("cpu.idle", "cpu.user")),
    ),
    "one metric": (["time,metric,value", *rows(N, ["cpu"] * 60, A)], 1, 60, ("cpu",)),
    "labelled series": (
        ["series,time,value,label", *rows(np.repeat(["p", "q"], 30), N % 30, A, N // 30)],
        *(2, 30, ("value",)),
    ),
    "decimal commas under a name": (["value", *rows(N % 7 + 1, N % 4 + 1)], 1, 60, 1),
}


@pytest.mark.parametrize("name", SIGNALS)
def test_signals(write, name):
    lines, cases, length, channels = SIGNALS[name]
    data = read(write("a.txt", lines))
    assert not data.is_symbolic and (len(data), data.lengths[0]) == (cases, length)
    assert channels in (data.channels, data.values.shape[1])


# The lines; then how many cases, and the first one's symbols.
SYMBOLS = {
    "unusual names over text": (["motif,kind", *rows(DNA, ["in", "out"] * 30)], 60, DNA[0]),
    "columns of other text": (
        rows([f"s{n}" for n in N], ["hs"] * 60, DNA, ["in", "out"] * 30),
        60,
        DNA[0],
    ),
    "a rule under the names": (
        ["sequence|label", "---|---", *rows(DNA, "ab" * 30, separator="|")],
        60,
        DNA[0],
    ),
    "bits between blanks": (rows(BITS, N % 2, separator=" "), 60, BITS[0]),
    "few codes on long lines": (blank_separated(np.tile([1, 2, 3], (60, 4))), 60, "123" * 4),
    "names with brackets": (
        ["go,sent (mail)", "go", "go,go,sent (mail)"],
        3,
        ["go", "sent (mail)"],
    ),
    "codes with a point": (
        ["codes,died", "I10 401.9,1", "250.1,0", "I10 I10 J45,0"],
        3,
        ["I10", "401.9"],
    ),
    "three positions": (
        rows("xob" * 20, "oxxb" * 15, "bbxox" * 12, ["won", "lost"] * 30),
        60,
        "xob",
    ),
    "patients as cases": (["patient,activity,time", *rows(N // 5, STEPS, TIMES)], 12, STEPS[:5]),
    "numbered words as ids": (
        ["was,wer,wann", *rows(np.repeat(STEPS[:20], 3), ["s1", "s2", "s3"] * 20, TIMES)],
        *(3, STEPS[:20]),
    ),
    "ids that are handed out in order": (
        ["was,wer,wann", *rows(STEPS, N // 4 + N % 2 + 700, TIMES)],
        *(16, ["new", "fix"]),
    ),
    "names in blocks as ids": (
        ["was,wer,wann", *rows(STEPS, np.repeat(["ann", "bob", "eve"], 20), TIMES)],
        *(3, STEPS[:20]),
    ),
}


@pytest.mark.parametrize("name", SYMBOLS)
def test_symbols(write, name):
    lines, cases, first = SYMBOLS[name]
    data = read(write("a.txt", lines))
    assert (len(data), tokens(data)[0]) == (cases, list(first))


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("wer,was", (N // 5, [7, 3, 9, 3, 1] * 12)),
        ("wer,was", ([80045, 70031, 75002] * 20, np.repeat(STEPS[:20], 3))),
        ("wer,was,a,b", (N // 5, STEPS, A, B)),
        ("was,ms", (RNG.choice(STEPS, 60), A)),
        ("event,a,b", (RNG.choice(STEPS, 60), A, B)),
        ("label,a,b", (RNG.choice(["Home", "Cart"], 60), A, B)),
    ],
)
def test_evenly_timed_rows_may_be_events_or_a_signal(write, header, columns):
    with pytest.raises(InputError, match=r"`activity`.*'samples'"):
        read(write("a.csv", [f"{header},wann", *rows(*columns, TIMES)]))


def test_with_no_clock_an_id_that_wanders_may_be_measured(write):
    with pytest.raises(InputError, match=r"`case`.*`ignore`"):
        read(write("a.txt", ["us,id", *rows(A, RNG.integers(95, 99, 60))]))


def test_a_message_is_preferred_to_an_event_id_if_it_is_named(write):
    path = write("a.csv", ["time,EventId,text", *rows(TIMES, ["E1"] * 60, ["disk is full"] * 60)])
    assert read(path, message="text").vocabulary == ("disk is full",)
