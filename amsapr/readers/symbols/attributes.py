"""The attributes of an event log: which belong to a case, and which are numbers."""

import re
from dataclasses import replace

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.errors import InputError
from amsapr.readers.names import may_be_id, words
from amsapr.readers.request import Request
from amsapr.readers.tables.cells import MISSING, decimal_mark, kind, to_numbers, without_unit
from amsapr.readers.tables.coded import Coded

# An export writes these on every row of a case, though they are known only once it is over.
_HINDSIGHT = {"final", "last", "end", "closed", "result", "outcome", "duration", "total", "variant"}
_NAMES_SOMEONE = re.compile(r"resource|code$|group$|role$")


def with_attributes(data: Sequences, request: Request) -> Sequences:
    """`data` has all its attributes as text on each step. New data follows the training data."""
    known, found = request.facts.get("attributes"), {}
    scopes: dict[str, dict[str, np.ndarray]] = {"case": {}, "step": {}}
    for name, texts in (data.step_attributes or {}).items():
        if known is not None and name not in known:
            continue
        scope, form = known[name] if known else (None, None)
        values = texts if form == "text" else _numbers(name, texts, request, is_sure=bool(form))
        scope = scope or _scope(values, data)
        scopes[scope][name] = values[data.starts] if scope == "case" else values
        found[name] = [scope, "text" if values is texts else "number"]
    request.infer(attributes=None if known else found or None)
    data = replace(data, case_attributes=scopes["case"], step_attributes=scopes["step"] or None)
    return without_telling_attributes(data, request)


def without_telling_attributes(data: Sequences, request: Request) -> Sequences:
    """In training, a case keeps no attribute that seems to have been written after its end."""
    kept = dict(data.case_attributes or {})
    for name in list(kept) if request.training else ():
        if why := _tells(name, kept[name], data):
            del kept[name], request.inferred["attributes"][name]
            request.leave_out(name, why, "an attribute")
    return replace(data, case_attributes=kept or None)


def _scope(values: np.ndarray, data: Sequences) -> str:
    """A case's attribute is there from its first event, and never changes."""
    is_missing = values == "" if values.dtype == object else np.isnan(values)
    is_as_first = values == np.repeat(values[data.starts], data.lengths)
    return "case" if (is_as_first | is_missing).all() else "step"


def _numbers(name: str, texts: np.ndarray, request: Request, *, is_sure: bool) -> np.ndarray:
    """The texts as numbers, if they all are and they name nothing; else the same array."""
    coded = Coded.of(texts.tolist())
    present = [value.replace(" ", "") for value in coded.values if value not in MISSING]
    are_numbers = present and all(kind(v) == "number" and not v.isalpha() for v in present)
    if not is_sure and (not are_numbers or may_be_id(name) or _NAMES_SOMEONE.search(name.lower())):
        return texts
    try:
        decimal = request.options.decimal or decimal_mark(present, name)
        unit = without_unit(present[0])[1] if present else ""
        return to_numbers(coded.values, decimal, lambda _: f"attribute {name!r}", unit)[coded.codes]
    except InputError:
        if is_sure:
            raise
        return texts


def _tells(name: str, values: np.ndarray, data: Sequences) -> str | None:
    if _HINDSIGHT.intersection(words(name)):
        return "seems to be known only at a case's end"
    codes = Coded.of(values.astype(str).tolist()).codes
    distinct = len(set(codes.tolist()))
    if data.labels is None or not 1 < distinct <= len(data) // 10:
        return None
    pairs = set(zip(codes.tolist(), data.labels.tolist(), strict=True))
    return (
        "gives the label away"
        if len(pairs) == distinct and len({p[1] for p in pairs}) > 1
        else None
    )
