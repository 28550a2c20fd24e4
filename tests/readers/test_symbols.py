"""Sequence tables, token lines, FASTA and event logs."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from amsapr import InputError, Notice, read
from tests.readers.helpers import rows, strings, tokens

AWKWARD = ["NA", "007", "1e5", "0", "*", "a-b", "and"]
DNA = ["ACGTNACGTT", "GGCATTACAG", "TTTTGACCAA", "CAGTCAGTCA"]


def test_awkward_tokens_stay_text(write):
    cases = [AWKWARD, AWKWARD[:2], AWKWARD[3:]]
    assert tokens(read(write("a.txt", [" ".join(case) for case in cases]))) == cases
    cases.append(["ER Triage", "NA"])
    assert tokens(read(write("a.txt", [",".join(case) for case in cases]))) == cases
    log = ["case,activity", *(f"{n},{token}" for n, case in enumerate(cases) for token in case)]
    assert tokens(read(write("log.csv", log))) == cases


def test_sequences_that_look_like_other_types_stay_text(write):
    data = read(write("a.csv", "sequence,label\n0011,007\nNA,7\nT,7\n0100,7\n"))
    assert strings(data) == ["0011", "NA", "T", "0100"] and data.labels.tolist() == [
        "007",
        "7",
        "7",
        "7",
    ]


@pytest.mark.parametrize(
    "cell", ["E5 E22", "E5,E22", "E5 -> E22", "E5|E22", "[E5,E22]", "['E5', 'E22']"]
)
def test_ways_to_write_tokens_in_a_cell(write, cell):
    assert (
        tokens(read(write("a.csv", ["events,label", f'"{cell}",1', f'"{cell}",0'])))
        == [["E5", "E22"]] * 2
    )


@pytest.mark.parametrize(
    "lines",
    [
        ["5 22 5", "5 11", "9"],
        ["    5   22    5", "    5   11", "    9"],
        ["5 22 5", "5 11 9", "9 9 9"],
        ["open read", "open close", "read read"],
    ],
)
def test_a_file_of_token_lines_per_class(write, lines):
    data = read(write("normal.txt", lines), write("abnormal.txt", lines[:2]))
    assert tokens(data) == [line.split() for line in lines + lines[:2]]
    assert data.labels.tolist() == ["normal"] * 3 + ["abnormal"] * 2
    assert data.ids[3] == "abnormal.txt:1"
    assert tokens(read(write("new.txt", ["22", "11"]), like=data)) == [["22"], ["11"]]


def test_a_label_at_the_start_of_each_line(write):
    data = read(write("a.txt", ["bad 5 22", "ok 5", "ok 9 9 9"]), label=1)
    assert tokens(data) == [["5", "22"], ["5"], ["9"] * 3] and data.labels[0] == "bad"
    assert tokens(read(write("new.txt", ["5 22", "9"]), like=data)) == [["5", "22"], ["9"]]


@pytest.mark.parametrize(
    "text",
    [
        "ACGTNACGTT\nGGCATTACAG\n",
        "sequence\nacgtnacgtt\nGGCATTACAG\n",
        "x1,ACGTNACGTT\nx2,GGCATTACAG\n",
        ">a\nACGTNACGTT\n>b\nGGCATTACAG",
        "1,x1,ACGTNACGTT\n,x2,GGCATTACAG\n",
    ],
)
def test_new_sequences_in_another_layout(write, text):
    trained = read(write("train.data", rows([1, 0, 1, 0], ["n1", "n2", "n3", "n4"], DNA)))
    assert trained.ids.tolist() == ["n1", "n2", "n3", "n4"]
    assert strings(read(write("new.txt", text), like=trained)) == DNA[:2]


def test_two_possible_label_columns_are_not_guessed(write):
    path = write("a.csv", ["seq,batch,bound", *rows(DNA, "aabb", [0, 1, 0, 1])])
    with pytest.raises(InputError, match="'batch', 'bound' could each be the label"):
        read(path)
    assert read(path, label="Bound", group="batch").groups.tolist() == list("aabb")


def test_paired_chains(write):
    betas = [DNA[1], "NA", DNA[3], DNA[0] + "CC"]
    path = write("a.csv", ["alpha,beta,bound", *rows(DNA, betas, [0, 1, 0, 1])])
    data = read(path, path, sequence=["alpha", "beta"])
    assert data.chains == ("alpha", "beta") and data.labels.tolist() == [0, 1] * 4
    assert strings(data.chain("alpha")) == DNA * 2
    assert strings(data.chain("beta")) == [DNA[1], "", DNA[3], DNA[0] + "CC"] * 2
    new = read(write("b.csv", ["BETA,ALPHA", *rows(betas, DNA)]), like=data)
    assert new.chains == data.chains and strings(new) == strings(data)[:4]
    with pytest.warns(Notice, match="'alpha' is taken for the sequence.*`sequence`"):
        assert read(path).chains is None
    with pytest.raises(InputError, match="no column 'beta', which the model needs"):
        read(write("c.csv", ["alpha,y", *rows(DNA, "abab")]), like=data)


def test_labels_that_differ_only_in_case_are_one(write):
    with pytest.warns(Notice, match="spellings.*'Hit' as 'hit'"):
        data = read(write("a.csv", ["seq,class", *rows(DNA, ["Hit", "hit", "hit", "miss"])]))
    assert data.labels.tolist() == ["hit", "hit", "hit", "miss"]


def test_letter_case_counts_outside_dna_and_peptides(write):
    assert strings(read(write("a.txt", ["xXyY", "Xyyx"]))) == ["xXyY", "Xyyx"]
    assert strings(read(write("a.txt", ["acGT", "ACgt"]), keep_case=True)) == ["acGT", "ACgt"]


FASTA = "".join(f">{n % 2}\n{dna}\n" for n, dna in enumerate(DNA))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.fasta", FASTA.lower()),
        ("a.fa", FASTA.replace("CA", "C\nA")),
        ("a.FASTA", FASTA.replace("\n", "\r\n\r\n")),
        ("a.fasta", "\ufeff" + FASTA),
        ("a.fasta.gz", FASTA),
        ("a.txt", FASTA),
        ("a.fasta", "".join(f">s{n} label={n % 2} len=10\n{d}\n" for n, d in enumerate(DNA))),
        ("a.fasta", "".join(f">s{n}|{n % 2}|train\n{d}\n" for n, d in enumerate(DNA))),
        ("a.fasta", "".join(f">s{n}_{n % 2}\n{d}\n" for n, d in enumerate(DNA))),
    ],
)
def test_fasta_reads_as_the_clean_file(write, name, text):
    data = read(write(name, text))
    assert strings(data) == DNA and data.labels.tolist() == [0, 1, 0, 1]


def test_fasta_with_a_file_per_class(write):
    records = [f">s{n} chr{n % 2}\n{dna}" for n, dna in enumerate(DNA)]
    data = read(write("bound.fa", records), write("free.fa", records[:1]))
    assert data.labels.tolist() == ["bound"] * 4 + ["free"] and data.ids[1] == "s1"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (FASTA + ">1\n", "line 9: the record has no sequence"),
        ("ACGT\n" + FASTA, "line 1: a FASTA record starts"),
        (">DL;a\na made-up gene, 4 bases\n ACGT*\n", "line 2: .*only its sequence"),
        (">a\n26 26 18\n", "line 2: .*only its sequence"),
        (">a label=1\nAC\n>b\nAC", "line 3: the label is missing"),
    ],
)
def test_faulty_fasta_is_refused(write, text, cause):
    with pytest.raises(InputError, match=cause):
        read(write("a.txt" if text[0] == ">" else "a.fasta", text))


LOG = """case_id;activity;timestamp;outcome
NA;arrive;2024-01-01 08:00;
b;test;2024-01-01 09:30;good
b;arrive;2024-01-01 09:00;good
NA;test;2024-01-01 09:00;
NA;order bed;2024-01-01 10:00;bad
NA;ICU;2024-01-01 10:00;
NA;leave ICU;2024-01-02 10:00;
c;ICU;2024-01-03 10:00;bad
"""


def test_an_event_log_labelled_by_a_column(write):
    data = read(write("log.csv", LOG))
    assert tokens(data) == [
        ["arrive", "test", "order bed", "ICU", "leave ICU"],
        ["arrive", "test"],
        ["ICU"],
    ]
    assert data.ids.tolist() == ["NA", "b", "c"] and data.labels.tolist() == ["bad", "good", "bad"]
    with pytest.raises(InputError, match=r"line 4.*'b' has two different labels"):
        read(write("log.csv", LOG.replace("09:00;good", "09:00;bad")))
    with pytest.raises(InputError, match="label of the case 'c' is missing"):
        read(write("log.csv", LOG.removesuffix("bad\n")))


def test_an_event_log_labelled_by_a_second_file(write):
    log = write("log.csv", LOG)
    assert read(log, labels=write("y.csv", "case,y\nc,0\nb,1\nNA,0\n")).labels.tolist() == [0, 1, 0]
    with pytest.raises(InputError, match="no label for the cases 'NA'"):
        read(log, labels=write("y.csv", "case,y\nc,0\nb,1\n"))


def test_ids_that_were_saved_with_a_point(write):
    log = write("log.csv", "case,activity\n7.0,a\n7.0,b\n8.0,a\n")
    assert read(log, labels={8: "bad", 7: "good"}).labels.tolist() == ["good", "bad"]


def test_nothing_at_or_after_the_event_remains(write):
    log = write("log.csv", LOG)
    with pytest.warns(Notice, match="nothing before the event"):
        data = read(log, event="ICU", keep_endings=True)
    assert tokens(data) == [["arrive", "test"]] * 2 and data.labels.tolist() == [1, 0]
    assert data.vocabulary == ("arrive", "test")
    assert tokens(read(log, like=data)) == [["arrive", "test"], ["arrive", "test"], []]
    assert tokens(read(log, event="ICU", lead="90min", keep_endings=True))[0] == ["arrive"]
    with pytest.raises(InputError, match=r"'icu' never occurs; there are 'ICU'"):
        read(log, event="icu")


def test_cases_without_the_event_do_not_betray_themselves_by_ending(write):
    sizes = np.random.default_rng(0).integers(2, 12, 400)
    lines = [
        " ".join(["step"] * size + ["fail"] * (n % 2) + ["close"]) for n, size in enumerate(sizes)
    ]
    data = read(write("a.txt", lines), event="fail")
    assert data.running and {step for case in tokens(data) for step in case} == {"step"}
    assert abs(data.lengths[data.labels == 1].mean() - data.lengths[data.labels == 0].mean()) < 0.2
    assert tokens(read(write("new.txt", lines[:1]), like=data)) == [lines[0].split()]
    assert tokens(read(write("b.txt", lines), like=data, as_test=True)) == tokens(data)


def test_a_signal_is_not_read_as_symbols_to_suit_a_model(write):
    signal = write("a.txt", list(range(-20, 20)))
    assert not read(signal, like=read(write("log.csv", LOG), event="ICU")).is_symbolic


def test_logs_in_several_files_share_a_vocabulary(write):
    first = write("won.csv", "a,open,2024-01-01\na,pay,2024-01-02\n")
    data = read(first, write("lost.csv", "b,quit,2024-01-02\nb,open,2024-01-01\n"))
    assert tokens(data) == [["open", "pay"], ["open", "quit"]] and data.labels.tolist() == [
        "won",
        "lost",
    ]


def test_data_frames():
    data = read(pd.DataFrame({"sequence": DNA, "label": [True, False] * 2}))
    assert strings(data) == DNA and data.labels.tolist() == [True, False] * 2
    assert tokens(read(pd.DataFrame({"trace": [["a b", "c"], ["c"]], "y": [0, 1]}))) == [
        ["a b", "c"],
        ["c"],
    ]
    times = pd.to_datetime(["2024-01-02", "2024-01-01"], utc=True)
    log = pd.DataFrame(
        {"case:concept:name": [7, 7], "concept:name": ["b", "a"], "time:timestamp": times}
    )
    assert tokens(read(log)) == [["a", "b"]]


def test_reading_a_table_imports_nothing_slow(write):
    slow = "{'jax', 'sklearn', 'pandas', 'scipy'}"
    code = f"import sys, amsapr; amsapr.read(sys.argv[1]); print({slow} & set(sys.modules))"
    for text in (LOG + "\n;;;\n", "\n".join(["sequence,y", *rows(DNA, [0, 1, 0, 1])])):
        run = subprocess.run(
            [sys.executable, "-c", code, write("a.csv", text)], capture_output=True, text=True
        )
        assert run.stdout == "set()\n", run.stderr


@pytest.mark.parametrize("header", [[], ["id,p1,p2,p3,p4,p5,p6,p7,p8,p9,p10,Class"]])
def test_a_column_for_each_position(write, header):
    lines = [f"n{n},{','.join(dna)},{'EI' if n % 2 else 'IE'}" for n, dna in enumerate(DNA)]
    data = read(write("a.csv", header + lines))
    assert strings(data) == DNA and data.labels.tolist() == ["IE", "EI"] * 2


def test_one_named_column_of_tokens(write):
    assert tokens(read(write("a.csv", 'sequence\n"a b, c"\n"d, e, f"\n'))) == [
        ["a b", "c"],
        list("def"),
    ]


def test_strings_of_digits_are_sequences(write):
    assert strings(read(write("a.csv", "00101101,1\n11100010,0\n"))) == ["00101101", "11100010"]


def test_files_with_a_token_on_each_line_are_cases(tmp_path, write):
    paths = [write(f"{label}/1.log", ["open", "read", "read", "read"]) for label in ("ok", "bad")]
    data = read(tmp_path)
    assert tokens(data) == [["open", "read", "read", "read"]] * 2
    assert tokens(read(paths[0], like=data)) == tokens(data[0])


def test_a_chromosome_is_no_label(write):
    records = [f">chr{n % 2 + 1}:{n}-{n + 10}(+)\n{dna}" for n, dna in enumerate(DNA)]
    assert read(write("a.fa", records)).labels is None


@pytest.mark.parametrize("new", [["name,dna", "x,GATTACA"], ["x,GATTACA"], ["GATTACA,?"]])
def test_column_numbers_are_not_carried_over_to_another_kind_of_table(write, new):
    data = read(write("train.csv", ["ACGTACGT,1", "TTGACCAT,0", "GGGACCAT,0", "ACGTTTGT,1"]))
    assert tokens(read(write("new.csv", new), like=data)) == [list("GATTACA")]


def test_numbers_as_tokens_before_a_label(write):
    data = read(write("a.csv", ["12 5 7,1", "5 5,0", "7 12 5 9,1", "9 9 7,0"] * 3))
    assert tokens(data)[0] == ["12", "5", "7"] and data.labels[:2].tolist() == [1, 0]


def test_a_stop_mark_does_not_tell_two_protein_files_apart(write):
    data = read(write("pos.faa", [">a", "MKVLW*"]), write("neg.faa", [">b", "MKVLW"]))
    assert tokens(data) == [list("MKVLW")] * 2


def test_running_cases_are_not_taken_for_negatives(write):
    data = read(write("a.txt", ["go go fail", "go go go end", "go fail"]), event="fail")
    assert read(write("new.txt", ["go go"]), like=data).labels is None
