"""The symbol suite: distinct sequences with their labels, DNA and peptides upper-cased."""

import csv
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

Task = tuple[list[Any], np.ndarray]


def splice_classes(folder: Path) -> Task:
    rows = _rows(folder / "splice" / "splice.data")
    return _distinct((sequence.upper(), label) for label, _, sequence in rows)


def splice(folder: Path, kind: str) -> Task:
    cases, labels = splice_classes(folder)
    return cases, labels == kind


def promoters(folder: Path) -> Task:
    rows = _rows(folder / "promoters" / "promoters.data")
    return _distinct((sequence.upper(), label == "+") for label, _, sequence in rows)


def peptides(folder: Path) -> Task:
    rows = _rows(folder / "peptides" / "ACPs_Breast_cancer.csv")[1:]
    active = ("very active", "mod. active")
    return _distinct((sequence.upper(), label in active) for _, sequence, label in rows)


def ctcf(folder: Path, part: str = "train") -> Task:
    return _distinct(_labelled_fasta(folder / "ctcf" / f"CTCF.{part}.fasta"))


def binding(folder: Path, part: str, *, factor: str) -> Task:
    return _listed(_labelled_fasta(folder / "chip" / f"{factor}.{part}.fasta"))


def antimicrobial(folder: Path, part: str) -> Task:
    return _listed(
        (sequence, name == "AMP")
        for name in ("AMP", "DECOY")
        for _, sequence in _fasta(folder / "amp" / f"{name}.{part[:2]}.fa")
    )


def hdfs(folder: Path) -> Task:
    sessions, labels = _distinct(
        (tuple(line.split()), name == "abnormal")
        for name in ("normal", "abnormal")
        for line in (folder / "hdfs" / f"{name}.txt").read_text().splitlines()
    )
    return [list(session) for session in sessions], labels


def ibm(folder: Path, name: str) -> Task:
    """One of the paper's synthetic sets, such as `dataset1_balanced`, duplicates included."""
    rows = _rows(folder / "ibm-synthetic" / f"{name}.csv")[1:]
    return [sequence for sequence, _ in rows], np.array([float(label) == 1 for _, label in rows])


SUITE: dict[str, Callable[[Path], Task]] = {
    "splice EI": lambda folder: splice(folder, "EI"),
    "splice IE": lambda folder: splice(folder, "IE"),
    "promoters": promoters,
    "peptides": peptides,
    "CTCF": ctcf,
    "HDFS": hdfs,
}
# Each takes the folder, and "train" or "test". Their sequences are as published.
BIOLOGICAL: dict[str, Callable[[Path, str], Task]] = {
    "JUND": partial(binding, factor="JUND"),
    "RAD21": partial(binding, factor="RAD21"),
    "antimicrobial peptides": antimicrobial,
}


def _fasta(path: Path) -> list[tuple[str, str]]:
    records = (record.partition("\n") for record in path.read_text().split(">")[1:])
    return [(header.strip(), "".join(lines.split()).upper()) for header, _, lines in records]


def _labelled_fasta(path: Path) -> list[tuple[str, bool]]:
    return [(sequence, header == "1") for header, sequence in _fasta(path)]


def _listed(pairs: Iterable[tuple[Any, bool]]) -> Task:
    cases, labels = zip(*pairs, strict=True)
    return list(cases), np.array(labels)


def _rows(path: Path) -> list[list[str]]:
    lines = path.read_text().splitlines()
    return [[cell.strip() for cell in row] for row in csv.reader(lines) if row]


def _distinct(pairs: Iterable[tuple[Any, Any]]) -> Task:
    """A sequence that repeats keeps its first label."""
    labels: dict[Any, Any] = {}
    for sequence, label in pairs:
        labels.setdefault(sequence, label)
    return list(labels), np.array(list(labels.values()))
