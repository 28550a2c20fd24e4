"""Labels as cells give them: checked, their spellings merged, and given their final type."""

import unicodedata
from collections.abc import Callable, Collection, Iterable
from typing import Any

import numpy as np

from amsapr.data.buffer import blocks, gathered
from amsapr.errors import InputError, listing
from amsapr.readers.parts import line_details
from amsapr.readers.request import Request
from amsapr.readers.source import Source
from amsapr.readers.tables.cells import PLAIN_NUMBER, is_missing, spelling
from amsapr.readers.tables.coded import Coded
from amsapr.readers.tables.table import Loaded, Table


def checked_labels(table: Table, loaded: Loaded) -> Coded | None:
    """A missing label is refused in training data. In new data it makes the labels unusable."""
    if (column := table.roles.get("label")) is None:
        return None
    labels = loaded.texts[column]
    missing = [code for code, value in enumerate(labels.values) if is_missing(value)]
    if not (missing and (is_bare := np.isin(labels.codes, missing)).any()):
        return merged(labels, table.request)
    if not table.request.training:
        if len(missing) < len(labels.values) and not table.request.as_sent:
            table.request.remark("some labels are missing, so none are used", table.name)
        return None
    raise InputError(f"{table.place(loaded.lines[is_bare.argmax()], column)}: the label is missing")


def check_named_classes(present: Collection[Any], noun: str, request: Request) -> None:
    """In training, `positive` and `negative` must name labels that there are."""
    known = set(map(spelling, present))
    absent = [name for name in request.named_classes if spelling(name) not in known]
    if absent and request.training:
        there = f"there are {listing(present, 30)}" if known else "no labels were found"
        raise InputError(f"no {noun} has the label {listing(absent)}; {there}")


def named_positive(present: Iterable[str], request: Request) -> list[str]:
    named = set(map(spelling, request.options.positive))
    return [label for label in present if spelling(label) in named]


def row_details(table: Table, source: Source, loaded: Loaded) -> dict[str, Any]:
    """The labels, groups, ids and places of a table with a case on each row."""
    table.check_names(loaded, "group")
    labels = checked_labels(table, loaded)
    details = {"labels": labels and labels.at(), "groups": table.texts(loaded, "group")}
    return details | line_details(source, loaded.lines, table.texts(loaded, "case"))


def typed(labels: np.ndarray, request: Request) -> np.ndarray:
    """Text as numbers or booleans, where all of it is."""
    coded = merged(Coded.of(labels.tolist()), request)
    return np.array(list(map(_converter(coded.values) or str, coded.values)))[coded.codes]


def merged(labels: Coded, request: Request, what: str = "label") -> Coded:
    """Spellings of one label, such as 1 and 1.0 or "Normal" and "normal", become the commonest."""
    meanings = list(map(meaning_of, labels.values))
    if len(set(meanings)) == len(meanings):
        return labels
    codes = labels.codes
    counts = sum(np.bincount(codes[block], minlength=len(meanings)) for block in blocks(codes))
    usual: dict[str, str] = {}
    for code in np.argsort(-counts, kind="stable"):
        text = labels.values[code]
        if (other := usual.setdefault(meanings[code], text)) != text:
            request.remark(f"spellings of a {what} are read as one", f"{text!r} as {other!r}")
    places = {meaning: index for index, meaning in enumerate(usual)}
    recoded = np.array([places[meaning] for meaning in meanings], np.int32)
    return Coded(gathered(recoded[codes[block]] for block in blocks(codes)), list(usual.values()))


def meaning_of(label: str) -> str:
    plain = spelling(unicodedata.normalize("NFKC", label))
    return plain.casefold().removesuffix(".") if len(plain) > 1 else plain


def _converter(texts: list[str]) -> Callable[[str], object] | None:
    if set(texts) <= {"True", "False"}:
        return "True".__eq__
    if not all(map(PLAIN_NUMBER.fullmatch, texts)):
        return None
    are_whole = all(spelling(text).lstrip("-").isdigit() for text in texts)
    return lambda text: (int if are_whole else float)(spelling(text))
