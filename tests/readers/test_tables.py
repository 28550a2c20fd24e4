"""Tables as people save them read as the clean table does, or are refused with the cause."""

import csv
import io
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from amsapr import InputError, Notice, read
from amsapr.data import buffer
from amsapr.readers import files
from tests.readers.helpers import noise, numbers, rows, stamps, strings, tokens

VALUES = noise(30, 2)
CLEAN = "".join(f"{row}\n" for row in ["time,a,température", *rows(stamps(30), *VALUES.T)])
HEADER, BODY = CLEAN.split("\n", 1)
SEMICOLONS = CLEAN.replace(",", ";")
SAVED = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "bare cr": CLEAN.replace("\n", "\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "bom": "\ufeff" + CLEAN,
    "utf-16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": SEMICOLONS,
    "decimal comma": SEMICOLONS.replace(".", ","),
    "quoted decimal comma": re.sub(r"(-?\d)\.(\d+)", r'"\1,\2"', CLEAN),
    "blank after separator": CLEAN.replace(",", ", "),
    "all quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "header case": f"{HEADER.replace('time', 'TIME ')}\n{BODY}",
    "blank rows": f"\n{HEADER}\n\n{BODY.replace(chr(10), chr(10) + ' ' + chr(10), 2)}\n\n",
    "rows of separators": CLEAN + ",,\n,,\n",
    "title": f"Pump 7, January\n\n{CLEAN}",
    "padded title": f"Pump 7,,\n,,\n{CLEAN}",
    "export details": f"Exported,2024-02-01,\nRows,30,\n\n{CLEAN}",
    "comments": f"# made by a logger\n{CLEAN}",
    "sep line": f"sep=;\n{SEMICOLONS}",
    "units": f"{HEADER}\n,bar,°C\n{BODY}",
    "group names": f"When,Sensors,\n{CLEAN}",
    "index column": "".join(
        f"{n - 1 if n else ''},{r}\n" for n, r in enumerate(CLEAN.splitlines())
    ),
    "typographic minus": CLEAN.replace(",-", ",−"),
    "bracketed negatives": re.sub(r",-([\d.]+)", r",(\1)", CLEAN),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "day first": CLEAN.replace("2024-01-30", "30/01/2024"),
    "month first": CLEAN.replace("2024-01-30", "1/30/2024"),
    "dotted dates": CLEAN.replace("2024-01-30", "30.01.2024"),
    "month names": CLEAN.replace("2024-01-30", "30 Jan 2024"),
    "date and time apart": "date," + CLEAN.replace("2024-01-30 ", "2024-01-30,"),
    "totals": f"{CLEAN}\nTotal,1.5,2.5\nExported by a logger\n",
    "settings": "".join(f"Setting {n},{n},\n" for n in range(300)) + CLEAN,
    "last column lacking": f"{HEADER},Comment\n{BODY.replace(chr(10), ',hm' + chr(10), 1)}",
    "quoted units": f'{HEADER}\n"","bar","Deg C"\n"","Min","Avg"\n{BODY}',
    "twelve hours": re.sub(r"2024-01-30 23(:..:..)", r"2024/01/30 11\1 PM", CLEAN),
    "newest first": "\n".join([HEADER, *BODY.splitlines()[::-1]]),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_recording_reads_the_same_however_it_is_saved(write, form):
    data = read(write("pump.csv", SAVED[form]))
    assert data.channels == ("a", "température")
    np.testing.assert_array_equal(data.values, VALUES)
    np.testing.assert_array_equal(data.times, np.array(stamps(30), "datetime64[us]"))
    assert data.rate == 1


@pytest.mark.parametrize(
    "text",
    [
        "sequence,y\nABCA,1\nCCB,0\nBAB,0\n",
        "Y;Sequence\r1;ABCA\r0;CCB\r0;BAB",
        "Report\n\nsequence,y\nABCA,1\n\nCCB,0\nBAB,0\n",
        "ABCA,1\nCCB,0\nBAB,0\n",
        "1\tABCA\n0\tCCB\n0\tBAB\n",
        "motif,hit\nABCA,1\nCCB,0\nBAB,0\n",
        "sequence label\nABCA 1\nCCB 0\nBAB 0\n",
        ",sequence,label\n0,ABCA,1\n1,CCB,0\n2,BAB,0\n",
    ],
)
def test_a_table_of_sequences_reads_the_same_however_it_is_saved(write, text):
    data = read(write("cases.csv.gz", text))
    assert strings(data) == ["ABCA", "CCB", "BAB"]
    assert data.labels.tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "a,b\n1.5,2\n2.5,3\n3.5,oops\n4.5,5\n",
            r"bad.csv, line 4, column 'b': 'oops' is not a num",
        ),
        ("a,b\n1.5,oops\n2.5,3\n3.5,4\n4.5,5\n", r"line 2, column 'b': 'oops' is not a number"),
        ("a,b\n1.5 s,1\n2.5 s,2\n900 ms,3\n", r"line 4, column 'a': '900 ms' has a unit"),
        ("a,b\n1.5,2\n\n2.5,inf\n", r"line 4, column 'b': 'inf' is infinite"),
        (CLEAN[:-12], r"line 31, column 'température'.*cut off"),
        (CLEAN + "Total,1.5,2.5\n" + BODY, r"line 32, column 'time': 'Total' is not a time"),
        (CLEAN + "2024-01-31 00:00:00,1,5,2\n", r"line 32, column 4: the row .* has 4 cells"),
        ("sequence,y\nAB,1\nBA,0\nsequence,y\nBB,1\n", r"line 4: the header comes again"),
        ("1.5,2\n2.5,3\n3.5,1\nsecond,part\n" + "4.5,1\n5.5,2\n" * 9, r"line 4.*'second' is not"),
        ("sequence,y\nAB,1\nBA,\nBB,0\n", r"line 3, column 'y': the label is missing"),
        ("sequence,y\nAB,1\nBA,NA\nBB,0\n", r"line 3, column 'y': the label is missing"),
        ("sequence,y\nAB,1\n,0\n", r"line 3, column 'sequence': the sequence is empty"),
        ('sequence,y\nAB,1\n"BA,0\nBB,1\nAA,0\n', r"line 3"),
        ("a;b\n1,234;2,345\n3,456;4,567\n", r"'1,234' the comma may be .* `decimal`"),
        (b"time,a\n\x00\x01\x02\xff\xfe" * 9, r"bad.csv, line 2, column 1: this is a binary file"),
        (b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03\xcb\x48", r"gzip file is cut off"),
        ("", "bad.csv is empty"),
        ("time,a\n", "no rows of data"),
    ],
)
def test_a_faulty_table_is_refused_with_its_place(write, text, cause):
    with pytest.raises(InputError, match=cause):
        read(write("bad.csv", text))


def test_settings_that_look_like_the_data_cost_none_of_its_rows(write):
    settings = [f"Key{n},{n}" for n in range(30)]
    lines = [*settings, "sequence,label", *rows(["ACGTAC", "GGTACA"] * 6, "++++++------")]
    assert "".join(read(write("a.csv", lines)).labels) == "++++++------"


def test_a_title_is_reported(write):
    with pytest.warns(Notice, match="passed over.*Pump 7"):
        read(write("pump.csv", SAVED["title"]))


@pytest.mark.parametrize(("decimal", "first"), [(",", 1.234), (".", 1234)])
def test_the_decimal_option_settles_an_ambiguous_comma(write, decimal, first):
    assert (
        read(write("a.csv", "a;b\n1,234;2,345\n3,456;4,567\n"), decimal=decimal).values[0, 0]
        == first
    )


@pytest.mark.parametrize(
    "text", ["value\n1,5\n-2,25\n3,5\n", "1,5\n-2,25\n3,5\n4\n", "1.5\n-2.25\n3.5"]
)
def test_one_column_of_numbers(write, text):
    assert read(write("a.csv", text)).values[:3].tolist() == [[1.5], [-2.25], [3.5]]


def test_missing_values_are_gaps_and_large_offsets_keep_their_detail(write):
    data = read(write("a.csv", "a,b\n1000000000.125,\nNA,1e-9\n?,n/a\n2,3\n"))
    np.testing.assert_array_equal(
        data.values, [[1e9 + 0.125, np.nan], [np.nan, 1e-9], [np.nan] * 2, [2, 3]]
    )


def test_a_code_for_a_missing_value_is_a_gap_unless_measurements_come_near_it(write):
    with pytest.warns(Notice, match="-9999 is read as a code for a gap"):
        data = read(write("a.csv", "a,b\n1.5,-9999\n-9999,-9000\n0.5,7\n"))
    np.testing.assert_array_equal(data.values, [[1.5, -9999], [np.nan, -9000], [0.5, 7]])


def test_a_spreadsheet_error_on_the_first_line_is_no_comment(write):
    data = read(write("a.csv", "#DIV/0!,1.5\n2.5,3.5\n4.5,0.5\n"))
    np.testing.assert_array_equal(data.values, [[np.nan, 1.5], [2.5, 3.5], [4.5, 0.5]])


def test_numpy_and_pandas_headers(tmp_path):
    import pandas as pd

    np.savetxt(tmp_path / "numpy.txt", VALUES, header="left right")
    pd.DataFrame(VALUES).to_csv(tmp_path / "pandas.csv", index=False)
    assert read(tmp_path / "numpy.txt").channels == ("left", "right")
    assert (
        numbers(read(tmp_path / "numpy.txt"))
        == numbers(read(tmp_path / "pandas.csv"))
        == [VALUES.tolist()]
    )


def test_blocks_and_spilling_change_nothing(write, monkeypatch):
    values = noise(3000, 2)
    lines = [
        "time,a,b,note,label",
        *rows(stamps(3000), *values.T, ['"two\nlines"'] * 3000, np.arange(3000) // 1500),
    ]
    path = write("long.csv", lines)
    expected = read(path)
    monkeypatch.setattr(files, "CHUNK_BYTES", 5000)
    monkeypatch.setattr(buffer, "SPILL_BYTES", 2000)
    monkeypatch.setattr(buffer, "BLOCK_BYTES", 1000)
    data = read(path)
    assert isinstance(data.values, np.memmap)
    np.testing.assert_array_equal(data.values, values)
    for name in ("times", "starts", "labels"):
        np.testing.assert_array_equal(getattr(data, name), getattr(expected, name))
    lines[2901] = lines[2901].replace(str(values[2900, 0]), "x", 1)
    with pytest.raises(InputError, match="line 5802, column 'a'"):
        read(write("long.csv", lines))


def test_a_buffer_widens_its_type_when_it_must():
    joined = buffer.gathered([np.array([1, 2], np.int16), np.array([0.5], ">f8")])
    assert joined.tolist() == [1, 2, 0.5]


@given(
    st.lists(
        st.lists(st.text('aB0,;"|é.-', min_size=1, max_size=4), min_size=1, max_size=5),
        min_size=1,
        max_size=8,
    ),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
)
def test_whatever_the_csv_module_writes_is_read_back(tmp_path_factory, cases, separator, end):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=end)
    writer.writerows(
        [["id", "sequence", "label"], *([n, " ".join(c), n % 2] for n, c in enumerate(cases))]
    )
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(text.getvalue().encode())
    assert tokens(read(path, tokens="words")) == cases


@given(st.text('01.,;- \t\n"aT:>@#', max_size=60), st.sampled_from(["csv", "ts", "fasta"]))
def test_any_text_is_read_or_refused(tmp_path_factory, text, suffix):
    path = tmp_path_factory.getbasetemp() / f"any.{suffix}"
    path.write_text(text)
    try:
        assert len(read(path)) > 0
    except InputError as error:
        assert path.name in str(error)


def test_utf8_is_never_taken_for_another_encoding(write):
    data = read(write("a.csv", ["x,y", *rows(["−1.5"] * 40, ["1\u00a0813.5"] * 40)]))
    assert data.values.tolist() == [[-1.5, 1813.5]] * 40


def test_numbers_with_units_and_spreadsheet_errors(write):
    with pytest.warns(Notice, match="errors are read as gaps.*line 3, column 'heat'"):
        data = read(write("a.csv", "heat,load\n20.1 °C,49.0%\n#DIV/0!,50%\n-3 °C,7%\n"))
    np.testing.assert_array_equal(data.values, [[20.1, 49], [np.nan, 50], [-3, 7]])
    assert data.channel_units == ("°C", "%")
