"""FASTA files, and the labels in their headers."""

import re
from typing import Any

import numpy as np

from amsapr.errors import InputError
from amsapr.readers.cells import key, spelling
from amsapr.readers.labelling import MOST_CLASSES, are_classes
from amsapr.readers.names import NAMES
from amsapr.readers.parts import Part, line_details
from amsapr.readers.request import Request
from amsapr.readers.sources import Source
from amsapr.readers.symbols import unsplit
from amsapr.readers.text import numbered_lines

_MOST_FIELD_CLASSES = 5
_KEYED = re.compile(r"([A-Za-z_]+)\s*[=:]\s*([^\s|;,\]]+)")


def read_fasta(source: Source, request: Request) -> Part:
    lines, headers, pieces = [], [], list[list[str]]()
    for line, text in numbered_lines(source.origin):
        if text[0] == ">":
            lines.append(line)
            headers.append(text[1:].strip())
            pieces.append([])
        elif text[0] not in ";#":
            if not pieces:
                raise InputError(f"{source.name}, line {line}: a FASTA record starts with '>'")
            pieces[-1] += text.split()
    if not pieces:
        raise InputError(f"{source.name} has no FASTA records")
    if [] in pieces:
        line = lines[pieces.index([])]
        raise InputError(
            f"{source.name}, line {line}: the record has no sequence; is the file cut off?"
        )
    labels = _header_labels(headers, lines, source, request)
    ids = None if labels == headers else [next(iter(h.split()), "") for h in headers]
    request.infer(tokens=request.options.tokens if "tokens" in request.given else "characters")
    return unsplit(
        ["".join(record) for record in pieces],
        labels=labels and np.array(labels, object),
        **line_details(source, np.array(lines), ids),
    )


def _header_labels(
    headers: list[str], lines: list[int], source: Source, request: Request
) -> list[str] | None:
    """The whole header, a `label=` entry, or the one field that has only a few values."""
    name = request.options.label
    entries = [{key(k): v for k, v in _KEYED.findall(h)} for h in headers]
    for wanted in [key(name)] if name else NAMES["label"]:
        if any(wanted in entry for entry in entries):
            request.show("label", f"{wanted!r} in the header")
            return _complete([entry.get(wanted) for entry in entries], lines, source, request)
    fields = [re.split(r"\s*[|,;]\s*|\s+", header) for header in headers]
    if name and "label" in request.given:
        if not name.isdecimal() or not int(name):
            raise InputError(
                f"{source.name}: no header has {name}=...; `label` may be a field's number"
            )
        return _complete(
            [[*row[int(name) - 1 :], None][0] for row in fields], lines, source, request
        )
    if request.options.labels is not None:
        return None
    candidates = {"the header": headers}
    if not (source.stem or source.folder):
        candidates |= _fields(fields, "field") | _fields(
            [re.split(r"[\W_]+", h) for h in headers], "word"
        )
    found = {
        tuple(cells): where
        for where, cells in reversed(candidates.items())
        if _could_be(cells, where, len(fields[0]), request)
    }
    return _only(found, source, request)


def _could_be(cells: list[str], where: str, fields: int, request: Request) -> bool:
    distinct = set(map(spelling, set(cells)))
    if distinct == {"+", "-"} and fields > 2:  # a strand
        return False
    fewest = 1 if "classes" in request.facts else 2
    most = MOST_CLASSES if where == "the header" else _MOST_FIELD_CLASSES
    return fewest <= len(distinct) <= most and are_classes(cells, request)


def _fields(rows: list[list[str]], word: str) -> dict[str, list[str]]:
    count = min(map(len, rows))
    found = {f"{word} {i + 1} of the header": [row[i] for row in rows] for i in range(count)}
    return found | {f"the last {word} of the header": [row[-1] for row in rows]}


def _only(found: dict[tuple[str, ...], str], source: Source, request: Request) -> list[str] | None:
    """The whole header comes before its fields, and they come before its words."""
    for level in ("the header", "field"):
        if preferred := {cells: at for cells, at in found.items() if level in (at, *at.split())}:
            found = preferred
            break
    if len(found) > 1 and request.training:
        raise InputError(
            f"{source.name}: {' and '.join(found.values())} could each be the label; "
            "give the field's number as `label`"
        )
    for cells, where in found.items():
        request.show("label", where)
        return list(cells)
    return None


def _complete(
    labels: list[Any], lines: list[int], source: Source, request: Request
) -> list[str] | None:
    if None not in labels:
        return labels
    if request.training:
        raise InputError(f"{source.name}, line {lines[labels.index(None)]}: the label is missing")
    return None
