"""The attributes of an event log: which belong to a case, and which are numbers."""

import re
from dataclasses import replace

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.errors import InputError, listing
from amsapr.readers.names import may_be_id, words
from amsapr.readers.request import Request
from amsapr.readers.tables.cells import (
    MISSING,
    decimal_mark,
    is_missing,
    kind,
    to_numbers,
    without_unit,
)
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
        values = _blanked(texts) if values is texts else values
        scope = scope or _scope(values, data)
        scopes[scope][name] = values[data.starts] if scope == "case" else values
        found[name] = [scope, "text" if values.dtype == object else "number"]
    if request.training and (unknown := sorted(set(request.options.keep) - set(found))):
        raise InputError(f"`keep` names {listing(unknown)}, but there is no such attribute")
    request.use("keep")
    request.infer(attributes=None if known else found or None)
    data = replace(data, case_attributes=scopes["case"], step_attributes=scopes["step"] or None)
    return without_telling_attributes(data, request)


def without_telling_attributes(data: Sequences, request: Request) -> Sequences:
    """In training, a case keeps no attribute that seems to have been written after its end."""
    attributes = (data.case_attributes or {}) if request.training else {}
    reasons = {name: _tells(name, values, data) for name, values in attributes.items()}
    return without(data, {name: why for name, why in reasons.items() if why}, request)


def without(data: Sequences, reasons: dict[str, str], request: Request) -> Sequences:
    """Leaves out those attributes, here and in new data, unless `keep` names them."""
    dropped = [name for name in reasons if name not in request.options.keep]
    for name in dropped:
        del request.inferred["attributes"][name]
        request.leave_out(name, reasons[name], "an attribute", ", unless `keep` names it")

    def rest(attributes: dict[str, np.ndarray] | None) -> dict[str, np.ndarray] | None:
        return {k: v for k, v in (attributes or {}).items() if k not in dropped} or None

    return replace(
        data, case_attributes=rest(data.case_attributes), step_attributes=rest(data.step_attributes)
    )


def _blanked(texts: np.ndarray) -> np.ndarray:
    """With "" for every way of writing that a value is missing."""
    coded = Coded.of(texts.tolist())
    return np.array(["" if is_missing(text) else text for text in coded.values], object)[
        coded.codes
    ]


def _scope(values: np.ndarray, data: Sequences) -> str:
    """A case's attribute is there from its first event, and never changes."""
    is_blank = values == "" if values.dtype == object else np.isnan(values)
    is_as_first = values == np.repeat(values[data.starts], data.lengths)
    return "case" if (is_as_first | is_blank).all() else "step"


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
