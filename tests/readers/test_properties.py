"""A known table in any dress comes back or is refused, and no text makes a parser crash."""

import csv
import io
import json
import os
import random

import numpy as np
import pandas as pd
import pytest

from amsapr import InputError, read
from tests.readers.helpers import strings, tokens
from tests.readers.test_formats import xes
from tests.readers.test_logs import LOG

RUNS = int(os.environ.get("AMSAPR_FUZZ_RUNS", 150))
PREAMBLES = [
    [],
    [["Pump 7"]],
    [["Export of 2024-02-01", ""], []],
    [["Model", "X9"], ["Rate", "1"], ["Gain", "2.5"], ["Date", "2024-01-30"]],
    [["# a comment"]],
    [["TOA5", "Hill", "CR1000", "1234", "Std.32"]],
    [[f"Key{n}", n] for n in range(30)],
]
CLOCKS = {
    "time": lambda t: t.isoformat(),
    "Timestamp": lambda t: t.strftime("%d/%m/%Y %H:%M:%S"),
    "Zeit": lambda t: t.strftime("%d.%m.%Y %H:%M:%S"),
    "when": lambda t: t.strftime("%b %d, %Y %I:%M:%S %p"),
    "stamp": lambda t: t.strftime("%Y-%m-%d %H:%M:%S+01:00"),
    "unix": lambda t: int(t.timestamp()),
    "time_ms": lambda t: int(t.timestamp()) % 10**6 * 1000,
    "clock": lambda t: t.strftime("%H:%M:%S"),
}
SPARES = {
    "record": lambda row, rng: row + 1,
    "spare": lambda row, rng: "",
    "gain": lambda row, rng: 7,
    "site": lambda row, rng: "north hall",
    "note": lambda row, rng: rng.choice(["", "", "", "", "checked, fine"]),
    "uptime": lambda row, rng: 5000 + 20 * row,
}


def dressed(rng, header, body, units=None):
    """The rows as text, with a preamble, spare columns and a footer."""
    separator = rng.choice(",;\t|")
    mark = "," if separator != "," and rng.random() < 0.4 else "."
    table = [list(header), *(list(row) for row in body)]
    for name in rng.sample(list(SPARES), rng.randint(0, 2)) if units else ():
        at = rng.randint(0, len(table[0]))
        units.insert(at, "")
        for index, row in enumerate(table):
            row.insert(at, SPARES[name](index, rng) if index else name)
    table = [
        [f"{c:.4f}".replace(".", mark) if isinstance(c, float) else c for c in r] for r in table
    ]
    if units and rng.random() < 0.3:
        table.insert(1, units)
    footer = rng.choice(
        [[], [], [[]], [["Total", *[1] * (len(table[0]) - 1)]], [[], ["End of the file"]]]
    )
    text = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(
        text, delimiter=separator, quoting=quoting, lineterminator=rng.choice(["\n", "\r\n"])
    )
    writer.writerows(rng.choice(PREAMBLES) + table + footer)
    return text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))


def recording(rng):
    count, width, clock = rng.choice([20, 60, 260]), rng.randint(1, 4), rng.choice(list(CLOCKS))
    values = np.random.default_rng(rng.randrange(99)).normal(0, 30, (count, width)).round(4)
    times = pd.date_range("2024-01-30 23:59:00", periods=count, freq="2s")
    names = rng.sample(["flow", "T", "position", "x", "Temp (°C)", "V+", "V-", "ch1"], width)
    body = ([CLOCKS[clock](time), *row] for time, row in zip(times, values.tolist(), strict=True))
    content = dressed(rng, [clock, *names], body, ["", *rng.choices(["V", "°C", "m/s"], k=width)])
    return (
        content,
        lambda data: (data.channels, data.values.tolist(), data.rate, len(data)),
        (tuple(names), values.tolist(), 0.5, 1),
    )


def sequences(rng):
    cases = [
        "".join(rng.choices("ACGT", k=rng.randint(8, 30))) for _ in range(rng.choice([12, 250]))
    ]
    labels = (rng.choice([[0, 1], ["no", "yes"], ["-", "+"]]) * len(cases))[: len(cases)]
    labels = sorted(labels) if rng.random() < 0.5 else labels
    columns = {"id": [f"s{n}" for n in range(len(cases))], "sequence": cases, "label": labels}
    names = rng.sample(list(columns), 3) if rng.random() < 0.5 else ["sequence", "label"]
    content = dressed(rng, names, zip(*map(columns.get, names), strict=True))
    return content, lambda data: (strings(data), data.labels.tolist()), (cases, labels)


def events(rng):
    cases = [
        rng.choices(["open", "check it", "pay", "NA"], k=rng.randint(2, 6))
        for _ in range(rng.choice([6, 70]))
    ]
    times, clock = (
        iter(pd.date_range("2024-01-30", periods=999, freq="37s")),
        rng.choice(list(CLOCKS)),
    )
    body = (
        [f"c{n}", step, CLOCKS[clock](next(times))] for n, case in enumerate(cases) for step in case
    )
    return dressed(rng, ["case", "activity", clock], body), tokens, cases


@pytest.mark.parametrize("make", [recording, sequences, events])
def test_a_known_table_comes_back_or_is_refused(write, make):
    refused = []
    for seed in range(RUNS):
        content, view, expected = make(random.Random(seed))
        try:
            assert view(read(write("a.csv", content))) == expected, seed
        except InputError as error:
            refused.append((seed, str(error)))
    assert len(refused) <= RUNS // 20, refused


SEEDS = {
    "a.csv": "Title\ntime,host,a,label\n"
    + "".join(
        f"2024-01-30 10:00:{n // 2:02},h{n % 2},{n * 7 % 11}.5,{n // 20}\n" for n in range(40)
    ),
    "b.csv": "case;activity;time;cost\n"
    + "".join(f'c{n // 3};"s {n % 3}";30/01/2024 10:{n:02};{n},5\n' for n in range(12)),
    "c.csv": "time,metric,value\n"
    + "".join(f"{n // 2},m{n % 2},{n * 7 % 11}.5\n" for n in range(12)),
    "a.txt": "1 2.5 3.5 4\n2 1.5 0.5\n1 3.5 2.5 1.5 7\n",
    "b.txt": "ACGTACGT,1\nGGCATTAC,0\nTTTTGACC,0\n",
    "a.spmf": "@ITEM=1=a\n1 2 -1 3 -1 -2\n3 -1 -2\n",
    "a.ts": "@timeStamps true\n@classLabel true a b\n@data\n(0,1),(1,2):a\n(0,3),(1,?):b\n",
    "a.fa": ">a label=1\nACGT\nAC\n>b label=0\nGG\n",
    "a.log": "".join(f"{'-X'[n == 3]} {line}\n" for n, line in enumerate(LOG[:6])),
    "a.jsonl": "".join(
        json.dumps({"t": n, "v": {"x": n % 3 / 2}, "s": ["a"]}) + "\n" for n in range(5)
    ),
    "a.xes": xes(["a", "b"], ["a"]),
    "i.csv": "file,start,end,label\nr.csv,2,5,a\nr.csv,9,20,b\n",
    "i.json": '{"r.csv": [[2, 5], [9, 20]]}',
}
PIECES = [
    *'\n\n,;\t "#:>@[]{}<-+.0e\0é',
    "NaN",
    "inf",
    "1e999",
    "9" * 30,
    "2024-13-45",
    "null",
    "²",
]


def mutated(text, rng):
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(text) + 1)
        end = at + rng.choice([0, 0, 1, 3, 20, 200])
        text = text[:at] + rng.choice(["", rng.choice(PIECES), 2 * text[at:end]]) + text[end:]
    return text


@pytest.mark.parametrize("name", SEEDS)
def test_damaged_text_is_read_or_refused(write, name):
    signal = write("r.csv", [f"{n * 7 % 11}.5" for n in range(60)])
    for seed in range(RUNS):
        path = write(name, text := mutated(SEEDS[name], random.Random(seed)))
        options = {"window": "20s"} if name == "a.log" and seed % 2 else {}
        try:
            data = read(signal, incidents=path) if name[0] == "i" else read(path, **options)
        except InputError:
            continue
        except Exception as error:
            pytest.fail(f"{error!r} on {text!r}")
        assert len(data) and data.lengths.min() > 0, text
