"""The labels in FASTA headers."""

import random
import re
from collections.abc import Callable, Sequence
from functools import partial

from amsapr.errors import InputError
from amsapr.readers.names import NAMES, key
from amsapr.readers.request import Request
from amsapr.readers.roles.columns import are_classes
from amsapr.readers.source import Source
from amsapr.readers.tables.column import MOST_CLASSES

Pick = Callable[[str], str]

_SAMPLE, _MOST_FIELD_CLASSES = 2000, 5
_STRANDS = {"+", "-"}
_FIELD, _WORD = re.compile(r"[^\s|,;]+"), re.compile(r"[^\W\d_]+|\d+")
_NO_LABEL = re.compile(r"chr|.*=|$")  # a chromosome, or an entry with a name of its own
_KEYED = re.compile(r"(?<![A-Za-z_])([A-Za-z_]+)\s*[=:]\s*([^\s|;,\]]+)")
_STRETCH = re.compile(r"\d+(-|\.\.)\d+")
# A database's entry or a place in a genome, whose fields say where it is from.
_RECORD = re.compile(
    r"(sp|tr|gi|gb|ref|emb|dbj|pdb|pir|lcl|gnl|ENA)\|[^|]+(\||$)|chr|UniRef\d|ENS[A-Z]+\d"
    r"|[A-Z]{2}_\d{5,}|[\w.]+:\d+(-|\.\.)\d+"
)


def header_labels(
    headers: list[str], lines: list[int], source: Source, request: Request
) -> list[str] | None:
    if request.options.labels is not None:
        return None
    # Drawn from the distinct headers too, so that a rare class is seen.
    sample, distinct = headers[:_SAMPLE], list(dict.fromkeys(headers))
    if len(headers) > _SAMPLE:
        sample += random.Random(0).sample(distinct, min(len(distinct), _SAMPLE)) + headers[-1:]
    found = _named(sample, source, request) or _inferred(sample, source, request)
    if found is None:
        return None
    where, pick = found
    request.use("label")
    request.show("label", where)
    label_of = {header: pick(header) for header in set(headers)}
    labels = [label_of[header] for header in headers]
    if "" not in labels:
        return labels
    if request.training:
        raise InputError(f"{source.name}, line {lines[labels.index('')]}: the label is missing")
    return None


def _named(sample: list[str], source: Source, request: Request) -> tuple[str, Pick] | None:
    """An entry such as `label=1`, or the field whose number the user gives."""
    name = request.options.label
    entries = (entry for header in sample for entry in _KEYED.findall(header))
    present = {key(entry) for entry, value in entries if not _STRETCH.match(value)}
    for wanted in [key(name)] if name else NAMES["label"]:
        if wanted in present:
            return f"{wanted!r} in the header", partial(_entry, wanted)
    if not name or "label" not in request.given:
        return None
    if not name.isdecimal() or not int(name):
        raise InputError(f"{source.name}: no header has {name}=...; `label` may number a field")
    return f"field {name} of the header", partial(_piece, _FIELD, int(name) - 1)


def _inferred(sample: list[str], source: Source, request: Request) -> tuple[str, Pick] | None:
    """The whole header, else the one field, else the first or last word, that has few values."""
    if _could_be(sample, MOST_CLASSES, request):
        return "the header", str
    if source.stem or source.folder or 2 * sum(map(bool, map(_RECORD.match, sample))) > len(sample):
        return None
    count = len(_FIELD.findall(sample[0]))
    fields = {f"field {n + 1}": partial(_piece, _FIELD, n) for n in range(count)}
    words = {
        f"the {end} word": partial(_piece, _WORD, n) for end, n in (("first", 0), ("last", -1))
    }
    for picks in (fields, words if count == 1 else {}):
        columns = {tuple(map(pick, sample)): where for where, pick in picks.items()}
        few = [cells for cells in columns if _could_be(cells, _MOST_FIELD_CLASSES, request)]
        found = [columns[cells] for cells in few if count < 3 or set(cells) != _STRANDS]
        if len(found) > 1 and request.training:
            raise InputError(
                f"{source.name}: {' and '.join(found)} of the header could each be the label; "
                "give the field's number as `label`"
            )
        if found:
            where = f"{found[0]} of the header"
            if request.training:
                request.remark(f"{where} is taken for the label; see `label`", source.name)
            return where, picks[found[0]]
    return None


def _could_be(cells: Sequence[str], most: int, request: Request) -> bool:
    distinct = set(cells)
    fewest = 1 if "classes" in request.facts else 2
    if not fewest <= len(distinct) <= most or any(map(_NO_LABEL.match, distinct)):
        return False
    return are_classes(distinct, len(cells), request)


def _entry(name: str, header: str) -> str:
    return next((value for entry, value in _KEYED.findall(header) if key(entry) == name), "")


def _piece(pattern: re.Pattern[str], index: int, header: str) -> str:
    pieces = pattern.findall(header)
    return pieces[index] if -len(pieces) <= index < len(pieces) else ""
